"""Converts Tiled's shapes to collider geometry. Tiled's points are pixels with Y down."""

import cmath
import math
from collections.abc import Callable, Iterator

import numpy as np
import shapely
from numpy.typing import NDArray

from crepe.geometry import polygons
from crepe.geometry.polygons import ConvexPart, Geometry
from crepe.physics.colliders import Collider
from crepe.tiled.properties import Properties
from crepe.tiled.records import FLIP_DIAGONAL, FLIP_X, FLIP_Y, MapObject, Tile
from crepe.tiled.settings import ColliderSettings
from crepe.vec import to_complex

type Transform = Callable[[complex], complex]
type PartsBySettings = dict[ColliderSettings, list[ConvexPart]]
_LINE_RADIUS = 0.02  # metres
_ELLIPSE_VERTEX_COUNT = 24


def get_vertices(record: MapObject) -> list[complex]:
    """Return an object's outline relative to its origin, before its rotation."""
    width, height = record.size.real, record.size.imag
    match record.shape.type:
        case "polygon" | "polyline":
            return list(record.shape.vertices)
        case "ellipse":
            angles = (
                index * math.tau / _ELLIPSE_VERTEX_COUNT for index in range(_ELLIPSE_VERTEX_COUNT)
            )
            return [
                complex(width * (1 + math.cos(angle)), height * (1 + math.sin(angle))) / 2
                for angle in angles
            ]
        case "capsule" if (radius := min(width, height) / 2) > 0:
            axis = shapely.LineString([(radius, radius), (width - radius, height - radius)])
            outline = shapely.get_coordinates(axis.buffer(radius, 6))[:-1]
            return [complex(vertex) for vertex in to_complex(outline)]
        case _:
            return get_box_vertices(record.size)


def get_box_vertices(size: complex) -> list[complex]:
    return [0j, complex(size.real), size, size.imag * 1j]


def create_geometry(record: MapObject, transform: Transform) -> Geometry:
    """Return the shape of `record` under `transform`, with no convex parts if it has no extent."""
    points = [transform(point) for point in get_vertices(record)]
    if len(set(points)) < 2:
        return Geometry(())
    centre = sum(points) / len(points)
    with record.location.annotate_errors():
        if record.shape.type == "polyline" or len(set(points)) == 2:
            return polygons.create_chain(points, _LINE_RADIUS, False)
        if record.shape.type == "ellipse" and np.ptp([abs(p - centre) for p in points]) < 1e-9:
            return polygons.create_capsule(centre, centre, abs(points[0] - centre))
        outline = shapely.Polygon([(point.real, point.imag) for point in points])
        return polygons.from_region(
            shapely.make_valid(outline, method="structure", keep_collapsed=False)
        )


def get_half_axes(gid: int, size: complex) -> tuple[complex, complex]:
    """Return the right and up half-axes of a tile of `size`, after the flips in `gid`."""
    right, up = complex(size.real / 2), size.imag * 0.5j
    if gid & FLIP_DIAGONAL:
        right, up = -1j * right, 1j * up
    if gid & FLIP_X:
        right, up = -right.conjugate(), -up.conjugate()
    return (right.conjugate(), up.conjugate()) if gid & FLIP_Y else (right, up)


def create_tile_parts(
    tile: Tile,
    right: complex,
    up: complex,
    get_settings: Callable[[Properties], ColliderSettings | None],
) -> PartsBySettings | None:
    """Return a tile's collision shapes about its centre, or None if it has none with an extent.

    `right` and `up` are its half-axes, in metres. `get_settings` receives the properties of each
    shape, merged over the tile's.
    """
    parts_by_settings: PartsBySettings = {}
    has_extent = False
    for shape in tile.collision_shapes:

        def transform(point: complex, shape: MapObject = shape) -> complex:
            pixel = shape.position + point * cmath.rect(1, math.radians(shape.rotation))
            x = 2 * pixel.real / tile.image.width - 1
            y = 1 - 2 * pixel.imag / tile.image.height
            return right * x + up * y

        if (settings := get_settings(tile.properties | shape.properties)) is None:
            has_extent |= len(set(get_vertices(shape))) > 1
        elif tile.has_isometric_grid:
            rule = "'orthogonal' for a collision shape"
            raise shape.location.create_value_error(
                "the tileset's grid orientation", rule, "isometric"
            )
        elif parts := create_geometry(shape, transform).parts:
            parts_by_settings.setdefault(settings, []).extend(parts)
    return parts_by_settings if parts_by_settings or has_extent else None


def create_colliders(parts_by_settings: PartsBySettings) -> list[Collider]:
    return [
        settings.create_collider(Geometry(tuple(parts)))
        for settings, parts in parts_by_settings.items()
    ]


def iter_merged_rectangles(
    filled: NDArray[np.bool_], merge_rows: bool
) -> Iterator[tuple[int, int, int, int]]:
    """Greedy meshing: yield the left, top, right and bottom of rectangles that cover `filled`.

    Each horizontal run of cells is a rectangle. With `merge_rows`, it includes the identical runs
    in the rows below. The right and the bottom are exclusive.
    """
    open_runs: dict[tuple[int, int], int] = {}
    for row, transitions in enumerate(np.diff(np.pad(filled, ((0, 1), (1, 1))), axis=1)):
        boundaries = np.flatnonzero(transitions).tolist()
        runs = {
            run: open_runs.pop(run, row) if merge_rows else row
            for run in zip(boundaries[::2], boundaries[1::2], strict=True)
        }
        yield from ((left, top, right, row) for (left, right), top in open_runs.items())
        open_runs = runs
