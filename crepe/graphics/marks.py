"""Functions that create marks (draw primitives): `strokes`, `triangles` and `region`.

Each returns an array for the `marks` method of a Drawable or a System. Join the arrays with
`numpy.concatenate`.
"""

import functools
import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from crepe.geometry import polygons
from crepe.geometry.polygons import ConvexPart, Geometry, iter_edges
from crepe.graphics import colors
from crepe.graphics.colors import WHITE, Color, ColorLike, pack_colors
from crepe.graphics.images import Image
from crepe.graphics.kernels.layout import (
    ANTIALIAS_EDGE,
    BOX,
    MARK,
    STROKE,
    TEXTURED_QUAD,
    TEXTURED_QUAD_NEAREST,
    TRIANGLE,
)
from crepe.vec import Floats, PointsLike, to_complex

type Marks = NDArray[np.void]
"""A one-dimensional array of draw primitives, as the functions of `crepe.marks` return."""
type _MarkFields = tuple[object, ...]
"""The values of one MARK record, in the order of its fields."""

EMPTY: Marks = np.zeros(0, MARK)
"""An array of no marks."""


def strokes(
    starts: Floats,
    ends: Floats,
    radius: float | Floats,
    color: ColorLike | Sequence[ColorLike] = WHITE,
) -> Marks:
    """Return line segments with round caps, from the (n, 2) arrays `starts` and `ends`.

    `radius` is half the line width: one number, or n. A segment of zero length is a disc. `color`
    is one colour, a list of n, or an array of shape (n, 3) or (n, 4). Raises ValueError unless
    `starts` has two dimensions.
    """
    if np.ndim(starts) != 2:
        raise ValueError(f"starts must have the shape (n, 2), not {np.shape(starts)}")
    marks = np.zeros(len(starts), MARK)
    marks["primitive_type"] = STROKE
    marks["color"] = pack_colors("color", color, len(starts))
    marks["radius"] = radius
    marks["a"] = to_complex(starts)
    marks["b"] = to_complex(ends)
    return marks


def triangles(corners: Floats, color: ColorLike | Sequence[ColorLike] = WHITE) -> Marks:
    """Return filled triangles, from the (n, 3, 2) array of vertices `corners`.

    Adjacent triangles have no seam. `color` is as for `strokes`.
    """
    marks = np.zeros(len(corners), MARK)
    marks["primitive_type"] = TRIANGLE
    marks["color"] = pack_colors("color", color, len(corners))
    marks["a"], marks["b"], marks["c"] = to_complex(corners).T
    return marks


def region(area: PointsLike | BaseGeometry, color: ColorLike = WHITE) -> Marks:
    """Return `area`, which is a polygon's vertices or Shapely polygons, filled with `color`."""
    geometry = polygons.from_region(polygons.check_region("area", area))
    return _create_geometry_marks((geometry,), colors.check_color("color", color), None, 0.0)


def create_textured_quad(
    image: Image, centre: complex, size: complex, crisp: bool = False
) -> Marks:
    """Return an axis-aligned quad that shows `image`, which the caller must keep alive.

    A negative component of `size` mirrors it. `crisp` selects nearest-neighbour filtering.
    """
    primitive_type = TEXTURED_QUAD_NEAREST if crisp else TEXTURED_QUAD
    half_x, half_y = size.real / 2, size.imag * 0.5j
    return np.array([(primitive_type, image.id, centre, half_x, half_y, 0, WHITE.packed)], MARK)


def _tessellate_part(
    geometry: Geometry, convex_part: ConvexPart, color: Color, inset: float
) -> list[_MarkFields]:
    """Return the marks that fill `convex_part`. `inset` shrinks only a capsule or a box."""
    vertices = convex_part.points
    if convex_part.radius:
        radius = max(convex_part.radius - inset, 0)
        return [(STROKE, 0, vertices[0], vertices[-1], 0, radius, color.packed)]
    if geometry.is_box:
        half_axes = (vertices[1] - vertices[0]) / 2, (vertices[3] - vertices[0]) / 2
        half_x, half_y = (axis * max(1 - inset / abs(axis), 0) for axis in half_axes)
        return [(BOX, 0, convex_part.centroid, half_x, half_y, 0, color.packed)]
    fan_edges = itertools.pairwise(vertices[1:])
    return [(TRIANGLE, 0, vertices[0], b, c, 0, color.packed) for b, c in fan_edges]


def _create_geometry_marks(
    geometries: tuple[Geometry, ...], color: Color, outline: Color | None, outline_width: float
) -> Marks:
    """Fill `geometries` with `color`, and outline them unless `outline` is None.

    A polygon's outline is a stroke on each edge. A box or a capsule is instead filled with the
    outline colour, under an inset copy of itself.
    """
    rows: list[_MarkFields] = []
    for geometry in geometries:
        is_polygon = bool(geometry.rings) and not geometry.is_box
        if outline is None or is_polygon:
            fills = [(color, 0.0)]
        else:
            fills = [(outline, 0.0), (color, outline_width)]
        for fill_color, inset in fills:
            for convex_part in geometry.parts:
                rows += _tessellate_part(geometry, convex_part, fill_color, inset)
        if is_polygon:
            boundary = [edge for ring in geometry.rings for edge in iter_edges(ring)]
            if outline is None:
                rows += [(ANTIALIAS_EDGE, 0, a, b, 0, 0, color.packed) for a, b in boundary]
            else:
                rows += [
                    (STROKE, 0, a, b, 0, outline_width / 2, outline.packed) for a, b in boundary
                ]
    return np.array(rows, MARK)


get_cached_geometry_marks = functools.lru_cache(1024)(_create_geometry_marks)
