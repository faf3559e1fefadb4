"""Voronoi fracture: cuts the outlines of colliders into the cells of random seed points."""

import math
import random
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from crepe import Collider, Floats
from crepe.vec import to_complex, to_points
lazy from crepe_adapters.destruction.kernels import voronoi

_MIN_THICKNESS = 1e-3  # metres; a fragment with a lower mean thickness is discarded


class ColliderOutline(NamedTuple):
    collider: Collider
    region: BaseGeometry
    """In a frame that is common to all the colliders of one fracture."""


class Fragment(NamedTuple):
    collider: Collider
    """The collider that it was cut from."""
    outline: Floats | shapely.Polygon
    """Relative to `centroid`. It is a Polygon only if it has a hole."""
    area: float
    perimeter: float
    centroid: complex
    """In the frame of the input outlines."""


def _get_vertices(region: BaseGeometry) -> NDArray[np.complex128]:
    return to_complex(shapely.get_coordinates(region))


def fracture_colliders(
    outlines: list[ColliderOutline], seed_count: int, rng: random.Random
) -> list[Fragment]:
    """Return about `seed_count` fragments. An overlap belongs to the earlier of `outlines`."""
    disjoint_outlines = []
    union = None
    for collider, region in outlines:
        disjoint_region = region if union is None else region - union
        disjoint_outlines.append(ColliderOutline(collider, disjoint_region))
        union = region if union is None else region | union
    if union is None or union.is_empty:
        return []
    # Sampling a triangulation puts every seed inside the union, even if it is thin or concave.
    triangles = _get_vertices(shapely.constrained_delaunay_triangles(union)).reshape(-1, 4)
    uniform_samples = np.array([rng.random() for _ in range(3 * seed_count)]).reshape(-1, 3)
    seeds = voronoi.sample_points(triangles, uniform_samples)
    return [
        fragment
        for collider, region in disjoint_outlines
        for fragment in _iter_fragments(collider, region, seeds)
        if fragment.area > _MIN_THICKNESS * fragment.perimeter / 2
    ]


def _iter_fragments(
    collider: Collider, region: BaseGeometry, seeds: NDArray[np.complex128]
) -> Iterator[Fragment]:
    hull = region.convex_hull
    hull_ring = _get_vertices(hull)
    cells = [voronoi.compute_cell(hull_ring, seeds, index) for index in range(len(seeds))]
    is_convex = math.isclose(hull.area, region.area)
    if is_convex:
        for vertices, area, perimeter, centroid in cells:
            yield Fragment(collider, to_points(vertices), area, perimeter, centroid)
    else:
        rings = [to_points(vertices + centroid) for vertices, area, _, centroid in cells if area]
        yield from _iter_clipped_cells(collider, region, rings)


def _iter_clipped_cells(
    collider: Collider, region: BaseGeometry, cell_rings: list[Floats]
) -> Iterator[Fragment]:
    """Clip cells to a concave `region`. A result may be concave, have a hole or be disconnected."""
    cells = np.array([shapely.polygons(ring) for ring in cell_rings], object)
    polygons = shapely.get_parts(shapely.intersection(cells, region))
    polygons = polygons[shapely.area(polygons) > 0]
    for polygon, area, perimeter, centroid in zip(
        polygons,
        shapely.area(polygons).tolist(),
        shapely.length(polygons).tolist(),
        shapely.get_coordinates(shapely.centroid(polygons)),
        strict=True,
    ):
        if shapely.get_num_interior_rings(polygon):
            outline: Any = affinity.translate(polygon, *-centroid)
        else:
            outline = shapely.get_coordinates(polygon)[:-1] - centroid
        yield Fragment(collider, outline, area, perimeter, complex(*centroid))
