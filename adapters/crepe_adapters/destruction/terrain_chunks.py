"""The chunks of a terrain: a grid of quadtrees, whose leaves each hold a region of few vertices.

An edit rebuilds only the leaves that it overlaps, so its cost does not depend on earlier edits.
"""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import shapely
from shapely.geometry.base import BaseGeometry, BaseMultipartGeometry

from crepe import SavedField, check, check_region

MAX_CHUNKS = 250_000
"""The maximum number of grid cells that one added region may span."""
CHUNK_SIZE = 4.0
"""The side of a grid cell, in metres, before it is rounded to an integer number of pixels."""
_MAX_VERTICES = 96  # a leaf with more is split
_MIN_LEAF_SIZE = 0.1  # metres
_MIN_THICKNESS = 0.004  # metres; a thinner polygon is a sliver


class Bounds(NamedTuple):
    """An AABB in the terrain's frame. A chunk's bounds are also its key."""

    left: float
    bottom: float
    right: float
    top: float


def check_bounds(name: str, value: Any) -> Bounds:
    return Bounds(*check.tuple_of(*[check.number] * 4)(name, value))


def _flatten_geometry(region: BaseGeometry) -> list[Any]:
    if isinstance(region, BaseMultipartGeometry):
        return [geometry for child in region.geoms for geometry in _flatten_geometry(child)]
    return [region]


def remove_slivers(region: BaseGeometry) -> BaseGeometry:
    """Return the polygons of `region` whose mean thickness exceeds `_MIN_THICKNESS`."""
    polygons = [
        geometry
        for geometry in _flatten_geometry(region)
        if geometry.area > _MIN_THICKNESS * geometry.length / 2
    ]
    return polygons[0] if len(polygons) == 1 else shapely.MultiPolygon(polygons)


def _overlaps_query(chunk: Bounds, query: Bounds) -> bool:
    """A chunk includes its left and bottom edges, but not its right and top edges."""
    return (
        chunk.left <= query.right
        and query.left < chunk.right
        and chunk.bottom <= query.top
        and query.bottom < chunk.top
    )


class ChunkTree:
    """A sparse grid of quadtrees. Every chunk edge is at a multiple of `pixel_size` metres."""

    saved_fields = (
        SavedField("regions", check.dict_of(check_bounds, check_region), "regions"),
        SavedField("pixel_size", check.positive),
        SavedField("cell_size", lambda name, value: check.number(name, value, 1, 1000)),
        SavedField("children", check.dict_of(check_bounds, check.list_of(check_bounds))),
    )

    def __init__(self, pixel_size: float = CHUNK_SIZE / 64) -> None:
        self.regions: dict[Bounds, BaseGeometry] = {}
        """The solid region of each non-empty leaf."""
        self._pixel_size = pixel_size
        self._cell_size = max(round(CHUNK_SIZE / pixel_size), 1) * pixel_size
        self._children: dict[Bounds, list[Bounds]] = {}

    def find_leaves_by_column(self, query: Bounds) -> list[list[Bounds]]:
        """For each grid column, return the leaves that `query` overlaps, including empty ones.

        Raises ValueError if `query` spans more than `MAX_CHUNKS` cells.
        """
        columns, rows = self._get_grid_ranges(query)
        size = self._cell_size
        if len(columns) * len(rows) > MAX_CHUNKS:
            span = f"{len(columns) * size:g} x {len(rows) * size:g} m"
            raise ValueError(f"terrain may span {MAX_CHUNKS * CHUNK_SIZE**2:,.0f} m², not {span}")
        return [
            [
                leaf
                for y in rows
                for leaf in self._iter_leaves(
                    Bounds(x * size, y * size, (x + 1) * size, (y + 1) * size), query
                )
            ]
            for x in columns
        ]

    def find_solid_leaves(self, query: Bounds) -> list[Bounds]:
        """Return the non-empty leaves that `query` overlaps. `query` may be of any size."""
        columns, rows = self._get_grid_ranges(query)
        if len(columns) * len(rows) > min(len(self.regions), MAX_CHUNKS):
            return sorted(leaf for leaf in self.regions if _overlaps_query(leaf, query))
        leaves = itertools.chain.from_iterable(self.find_leaves_by_column(query))
        return [leaf for leaf in leaves if leaf in self.regions]

    def contains_point(self, x: float, y: float) -> bool:
        leaves = self.find_solid_leaves(Bounds(x, y, x, y))
        return any(shapely.intersects_xy(self.regions[leaf], x, y) for leaf in leaves)

    def set_region(self, leaf: Bounds, region: BaseGeometry) -> list[Bounds]:
        """Set the region of `leaf`, and split it if necessary. Return the chunks that changed."""
        region = remove_slivers(region)
        is_divisible = leaf.right - leaf.left >= 2 * max(_MIN_LEAF_SIZE, self._pixel_size) - 1e-9
        if is_divisible and shapely.get_num_coordinates(region) > _MAX_VERTICES:
            children = self._split_into_quadrants(leaf)
            regions = shapely.intersection(region, [shapely.box(*child) for child in children])
            changed_chunks = [
                chunk
                for child, child_region in zip(children, regions, strict=True)
                for chunk in self.set_region(child, child_region)
            ]
            self._children[leaf] = children
            self.regions.pop(leaf, None)
            return [*changed_chunks, leaf]
        if region.is_empty:
            self.regions.pop(leaf, None)
        else:
            self.regions[leaf] = region
        return [leaf]

    def _get_grid_ranges(self, query: Bounds) -> tuple[range, range]:
        """Return the indices of the columns and of the rows that `query` overlaps."""
        left, bottom, right, top = (math.floor(edge / self._cell_size) for edge in query)
        return range(left, right + 1), range(bottom, top + 1)

    def _iter_leaves(self, node: Bounds, query: Bounds) -> Iterator[Bounds]:
        if node not in self._children:
            yield node
        for child in self._children.get(node, ()):
            if _overlaps_query(child, query):
                yield from self._iter_leaves(child, query)

    def _split_into_quadrants(self, leaf: Bounds) -> list[Bounds]:
        left, bottom, right, top = leaf
        x = round((left + right) / 2 / self._pixel_size) * self._pixel_size
        y = round((bottom + top) / 2 / self._pixel_size) * self._pixel_size
        return [
            Bounds(left, bottom, x, y),
            Bounds(x, bottom, right, y),
            Bounds(left, y, x, top),
            Bounds(x, y, right, top),
        ]
