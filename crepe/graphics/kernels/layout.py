"""Record layouts from the drawable to the GPU. Colours are RGBA8, with red in the low byte."""

from crepe.table import record

BOX, STROKE, TRIANGLE, ANTIALIAS_EDGE, TEXTURED_QUAD, TEXTURED_QUAD_NEAREST = range(6)

MARK = record(primitive_type="i4", image="i4", a="c8", b="c8", c="c8", radius="f4", color="u4")
"""A draw primitive, in its object's frame. `image` is an `Image.id`, or 0 for no texture.

- BOX and the textured quads: `a` is the centre, and `b` and `c` are the half axes that point right
  and up. `radius` rounds the corners of a BOX.
- STROKE: a capsule of `radius` around the segment from `a` to `b`.
- TRIANGLE: `a`, `b` and `c` are the vertices.
- ANTIALIAS_EDGE: an alpha ramp, one pixel wide, on the right of the segment from `a` to `b`.
"""

DRAWABLE = record(
    transform_row="i8",  # 0 if the marks are in the world's frame
    sort_key="i8",  # the draw order; 0 in an unused row
    marks_address="i8",  # of an array of MARK
    mark_count="i8",
    anchor="c16",  # in screen space: the origin, as fractions of the window's size
    parallax="c16",
    tint="u4",
    is_screen_space="?",
    has_bounds="?",  # whether the bounding circle has been computed for the current marks
    is_sorted="?",  # whether the row is in the render list's draw order
    selected_mark="i8",  # the 1-based index of the only mark to draw, or 0 to draw all
    bounds_centre="c16",
    bounds_radius="f8",
)
"""A row of the render list."""

ATLAS_REGION = record(page="i4", left="f4", bottom="f4", right="f4", top="f4")
"""An image's texture coordinates. `page` is 0 if the image is not in the atlas."""

(
    STYLE_SOLID_QUAD,
    STYLE_TRIANGLE,
    STYLE_ROUNDED_BOX,
    STYLE_ANTIALIAS_EDGE,
    STYLE_TEXTURE_LINEAR,
    STYLE_TEXTURE_NEAREST,
) = range(6)

INSTANCE = record(
    lower_left="c8", lower_right="c8", upper_left="c8", parameters=("f4", 4), color="u4", style="f4"
)
"""The vertex attributes of one instanced quad: three of its vertices, in pixels, and its shading.

`parameters` holds a rounded box's half extents and corner radius, or the left, bottom, right and
top texture coordinates of a textured quad.
"""

POINT_SPRITES = -1
"""Replaces the atlas page of a batch of small rounded boxes, which is drawn as GL points."""

PARTICLE = record(position="c8", velocity="c8", age="f4", inverse_lifetime="f4")
"""`age` is the elapsed fraction of the lifetime. `inverse_lifetime` is in 1/s."""
