"""Builds collider geometry, and decomposes polygons into the convex parts that Chipmunk requires.

Points are complex numbers, in metres. Exterior rings are counter-clockwise.
"""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, cast

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from crepe import check
from crepe.vec import to_complex
lazy from crepe.geometry.kernels import convex_parts

type Ring = tuple[complex, ...]
"""A polygon's vertices. The first is not repeated at the end."""
type VertexArray = NDArray[np.complex128]

MIN_SIZE = 1e-4
"""The minimum width of a collider, in metres."""
MAX_SIZE = 1e6
"""The maximum size of a collider, in metres."""
MAX_POINTS = 100_000
"""The maximum number of points in a polygon or a chain."""
_COLLINEAR_TOLERANCE = 1e-9  # metres from the line through a vertex's neighbours
MAX_CONVEX_VERTICES = 1000  # Chipmunk computes a polygon's convex hull recursively, on the stack


class ConvexPart(NamedTuple):
    """A convex shape: a point, a segment or a polygon, inflated by `radius`."""

    points: Ring
    radius: float
    area: float
    centroid: complex
    inertia: float
    """The moment of inertia about the centroid, at a density of 1."""
    min_extent: float
    """The radius of the largest inscribed circle that is centred on the centroid."""


@dataclass(frozen=True, eq=False, slots=True, weakref_slot=True)
class Geometry:
    """A collider's shape, in the local frame of its GameObject."""

    parts: tuple[ConvexPart, ...]
    rings: tuple[Ring, ...] = ()
    """Each polygon's exterior ring, followed by its holes, which are clockwise."""
    is_box: bool = False

    shallow_attributes: ClassVar = ("parts", "rings")


def iter_edges(ring: Sequence[complex]) -> Iterator[tuple[complex, complex]]:
    """Yield the endpoints of each edge of `ring`, including the closing edge."""
    return itertools.pairwise((*ring, ring[0]))


def _create_capsule_part(start: complex, end: complex, radius: float) -> ConvexPart:
    """Return a capsule, or a circle if `start` equals `end`."""
    length = abs(end - start)
    circle_area = math.pi * radius**2
    box_area = length * 2 * radius
    cap_inertia = circle_area * (
        radius**2 / 2 + length**2 / 4 + length * 4 * radius / (3 * math.pi)
    )
    inertia = box_area * (length**2 + 4 * radius**2) / 12 + cap_inertia
    points = (start, end) if length else (start,)
    return ConvexPart(points, radius, box_area + circle_area, (start + end) / 2, inertia, radius)


@functools.lru_cache(1024)
def create_box(width: float, height: float, centre: complex, angle: float) -> Geometry:
    """Return a rectangle, rotated counter-clockwise about `centre` by `angle` radians."""
    rotation = complex(math.cos(angle), math.sin(angle))
    right, up = rotation * width / 2, rotation * 1j * height / 2
    ring = (centre - right - up, centre + right - up, centre + right + up, centre - right + up)
    area = width * height
    inertia = area * (width**2 + height**2) / 12
    part = ConvexPart(ring, 0.0, area, centre, inertia, min(width, height) / 2)
    return Geometry((part,), (ring,), is_box=True)


@functools.lru_cache(1024)
def create_capsule(start: complex, end: complex, radius: float) -> Geometry:
    """Return a capsule, or a circle if `start` equals `end`."""
    return Geometry((_create_capsule_part(start, end, radius),))


def create_chain(points: Sequence[complex], radius: float, is_closed: bool) -> Geometry:
    """Return a capsule for each segment of a polyline, except those of zero length."""
    segments = iter_edges(points) if is_closed else itertools.pairwise(points)
    parts = tuple(
        _create_capsule_part(start, end, radius)
        for start, end in segments
        if abs(end - start) > 1e-9
    )
    if not parts:
        raise ValueError(f"points must hold two that differ, not only {_to_pair(points[0])}")
    return Geometry(parts)


@functools.lru_cache(256)
def create_polygon(points: Ring) -> Geometry:
    """Return a simple polygon from `points`, in either winding order.

    Raises ValueError if they are collinear, or if the outline intersects itself.
    """
    closed_ring = np.array((*points, points[0]))
    is_clockwise, is_convex, min_deviation = convex_parts.classify_ring(closed_ring)
    if is_convex and min_deviation > _COLLINEAR_TOLERANCE and len(points) <= MAX_CONVEX_VERTICES:
        # Fast path: a convex polygon that is wide enough needs no validation by Shapely.
        vertices = closed_ring[:0:-1].copy() if is_clockwise else closed_ring[:-1]
        parts = _create_polygon_parts(vertices, [len(vertices)])
        if parts and parts[0].min_extent > MIN_SIZE:
            return Geometry(parts, (parts[0].points,))
    outline = shapely.Polygon([_to_pair(point) for point in points])
    if outline.convex_hull.area <= MIN_SIZE * outline.length / 4:
        raise ValueError(
            f"points must enclose an area, not lie on a line from {_to_pair(points[0])}"
        )
    if not outline.is_valid:
        reason = shapely.is_valid_reason(outline)
        raise ValueError(f"points must form an outline that does not cross itself: {reason}")
    return from_shapely(outline)


def check_region(name: str, value: Any) -> BaseGeometry:
    """Validate an argument that describes an area, and return it as a Shapely geometry.

    `value` is a polygon's vertices as (x, y) pairs, or a Shapely Polygon or MultiPolygon. `name` is
    the argument's name, for errors. Raises TypeError for any other type, and ValueError if there
    are fewer than three vertices or the outline intersects itself.
    """
    if not isinstance(value, BaseGeometry):
        points = check.points(name, value)
        if len(points) < 3:
            raise ValueError(f"{name} must have three points or more, not {len(points)}")
        value = shapely.Polygon(points)
    if not value.is_empty and not isinstance(value, shapely.Polygon | shapely.MultiPolygon):
        raise TypeError(f"{name} must be polygons, not a {value.geom_type}")
    if not value.is_valid:
        raise ValueError(f"{name} must not cross itself: {shapely.is_valid_reason(value)}")
    return cast(BaseGeometry, value)


def from_region(source: BaseGeometry) -> Geometry:
    """Convert a valid Shapely Polygon or MultiPolygon, without its degenerate polygons."""
    outlines: Any = getattr(source, "geoms", [source])
    geometries = [from_shapely(outline) for outline in outlines if outline.area > 1e-12]
    parts = tuple(part for geometry in geometries for part in geometry.parts)
    rings = tuple(ring for geometry in geometries for ring in geometry.rings)
    return Geometry(parts, rings)


@functools.lru_cache(256)
def to_region(geometry: Geometry) -> BaseGeometry:
    """Return the union of the parts. A rounded part becomes a polygon of the same area."""
    outlines = []
    for part in geometry.parts:
        outline = shapely.convex_hull(shapely.multipoints(list(map(_to_pair, part.points))))
        if part.radius:
            outline = outline.buffer(part.radius, 8)
            scale = math.sqrt(part.area / outline.area)
            outline = affinity.scale(outline, scale, scale, origin="centroid")
        outlines.append(outline)
    return outlines[0] if len(outlines) == 1 else shapely.union_all(outlines)


def from_shapely(outline: shapely.Polygon, is_simplified: bool = False) -> Geometry:
    """Convert a valid polygon, which may have holes.

    Collinear vertices are removed first, unless `is_simplified` is set.
    """
    boundaries = (
        shapely.get_rings(outline) if shapely.get_num_interior_rings(outline) else [outline]
    )
    ring_arrays: list[VertexArray] = []
    for closed_ring in map(_get_vertices, boundaries):
        is_clockwise, is_convex, min_deviation = convex_parts.classify_ring(closed_ring)
        if min_deviation <= _COLLINEAR_TOLERANCE and not is_simplified:
            simplified = cast(shapely.Polygon, outline.simplify(_COLLINEAR_TOLERANCE))
            return from_shapely(simplified, is_simplified=True)
        is_hole = bool(ring_arrays)
        ring_arrays.append(
            closed_ring[:-1] if is_clockwise == is_hole else closed_ring[:0:-1].copy()
        )
    rings = tuple([tuple(ring.tolist()) for ring in ring_arrays])
    if len(rings) == 1 and is_convex and len(rings[0]) <= MAX_CONVEX_VERTICES:
        parts = _create_polygon_parts(ring_arrays[0], [len(rings[0])])
    else:
        parts = _decompose_polygon(outline)
    return Geometry(parts, rings)


def _create_polygon_parts(vertices: VertexArray, end_indices: list[int]) -> tuple[ConvexPart, ...]:
    """Split `vertices` into convex parts at `end_indices`, and omit the degenerate parts."""
    points = vertices.tolist()
    parts = []
    for start, end in itertools.pairwise([0, *end_indices]):
        area, centroid, inertia, min_extent = convex_parts.compute_mass_properties(
            vertices, start, end
        )
        if area > 1e-14:
            parts.append(
                ConvexPart(tuple(points[start:end]), 0.0, area, centroid, inertia, min_extent)
            )
    return tuple(parts)


def _decompose_polygon(outline: shapely.Polygon) -> tuple[ConvexPart, ...]:
    """Triangulate `outline`, and merge the triangles across their longest diagonals first."""
    triangles = _get_vertices(shapely.constrained_delaunay_triangles(outline)).reshape(-1, 4)
    starts, ends = triangles[:, :3].ravel(), triangles[:, 1:].ravel()
    edge_order = np.lexsort((starts + ends, -abs(ends - starts)))  # twins have equal keys
    vertices, end_indices = convex_parts.merge_triangles(triangles, edge_order)
    return _create_polygon_parts(vertices, end_indices.tolist())


def _to_pair(point: complex) -> tuple[float, float]:
    return point.real, point.imag


def _get_vertices(outline: Any) -> VertexArray:
    return to_complex(shapely.get_coordinates(outline))
