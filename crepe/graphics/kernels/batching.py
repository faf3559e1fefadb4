"""Sprite batching with viewport culling: converts draw primitives to instanced quads.

The inputs are the DRAWABLE table with its rows in draw order, the TRANSFORM table, the view and
the ATLAS_REGION table. Instances keep the draw order, and each batch is a contiguous range of them
that needs at most one atlas page. The caller provides the capacity for one instance per mark.

A point `p` of a drawable's frame maps to the pixel `origin + basis * p`. The complex number
`basis` is a rotation times `scale`, which is in pixels per unit.
"""

import math
from typing import Any

from numpy.typing import NDArray

from crepe.core.kernels.poses import interpolate_pose
from crepe.graphics.kernels.layout import (
    ANTIALIAS_EDGE,
    ATLAS_REGION,
    BOX,
    DRAWABLE,
    INSTANCE,
    MARK,
    POINT_SPRITES,
    STROKE,
    STYLE_ANTIALIAS_EDGE,
    STYLE_ROUNDED_BOX,
    STYLE_SOLID_QUAD,
    STYLE_TEXTURE_LINEAR,
    STYLE_TEXTURE_NEAREST,
    STYLE_TRIANGLE,
    TEXTURED_QUAD,
    TEXTURED_QUAD_NEAREST,
)
from crepe.native.jit import Record, helper, kernel, row
from crepe.native.vector_math import length, rotation, unit

_COARSE_CULLING_THRESHOLD = 16  # a drawable with more marks is first culled by its bounding circle
_MAX_POINT_SPRITE_HALF_EXTENT = 8.0  # pixels
_MIN_POINT_SPRITE_BATCH = 200  # the number of consecutive point sprites that justifies a draw call
_MIN_STROKE_RADIUS = 0.4  # pixels
_WHITE = 0xFFFFFFFF

# The columns of `batches`.
_FIRST_INSTANCE = 0
_PAGE = 1


@helper
def _multiply_colors(color: int, tint: int) -> int:
    if color == _WHITE or tint == _WHITE:
        return color & tint
    product = 0
    for shift in (0, 8, 16, 24):
        product |= ((color >> shift & 255) * (tint >> shift & 255) // 255) << shift
    return product


@helper
def _compute_mark_aabb(
    mark: Record, origin: complex, basis: complex, scale: float
) -> tuple[complex, complex]:
    """Return the centre and the half extents of the transformed `mark`'s AABB."""
    a, b, c = basis * mark.a, basis * mark.b, basis * mark.c
    if mark.primitive_type in (BOX, TEXTURED_QUAD, TEXTURED_QUAD_NEAREST):
        return origin + a, complex(abs(b.real) + abs(c.real), abs(b.imag) + abs(c.imag))
    if mark.primitive_type in (STROKE, ANTIALIAS_EDGE):
        c = a
    lower = complex(min(a.real, b.real, c.real), min(a.imag, b.imag, c.imag))
    upper = complex(max(a.real, b.real, c.real), max(a.imag, b.imag, c.imag))
    return origin + (lower + upper) * 0.5, (upper - lower) * 0.5 + mark.radius * scale * (1 + 1j)


@helper
def _write_quad(instance: Record, centre: complex, half_x: complex, half_y: complex) -> None:
    instance.lower_left = centre - half_x - half_y
    instance.lower_right = centre + half_x - half_y
    instance.upper_left = centre - half_x + half_y


@helper
def _write_rounded_box(
    instance: Record, centre: complex, x_axis: complex, half_extents: complex, radius: float
) -> None:
    """The quad is half a pixel larger than the box on each side, for anti-aliasing."""
    half_x = x_axis * (half_extents.real + 0.5)
    half_y = 1j * x_axis * (half_extents.imag + 0.5)
    _write_quad(instance, centre, half_x, half_y)
    instance.style = STYLE_ROUNDED_BOX
    instance.parameters[0] = half_extents.real
    instance.parameters[1] = half_extents.imag
    instance.parameters[2] = radius


@helper
def _write_geometry(
    instance: Record, mark: Record, origin: complex, basis: complex, scale: float
) -> None:
    """Write the vertices and the style of the instance that draws `mark`."""
    a = origin + basis * mark.a
    b, c = basis * mark.b, basis * mark.c  # not translated, since they may be axes
    if mark.primitive_type == BOX:
        half_extents = complex(length(b), length(c))
        if (
            min(abs(b.real), abs(b.imag)) < 1e-3
            and min(half_extents.real, half_extents.imag) >= 1.0
            and not mark.radius
        ):
            # An axis-aligned box needs no anti-aliasing, which would leave seams between tiles.
            instance.style = STYLE_SOLID_QUAD
            _write_quad(instance, a, b, c)
        else:
            _write_rounded_box(instance, a, unit(b), half_extents, mark.radius * scale)
    elif mark.primitive_type == STROKE:
        segment = origin + b - a
        segment_length = length(segment)
        radius = max(mark.radius * scale, _MIN_STROKE_RADIUS)
        direction = segment * (1.0 / segment_length) if segment_length else 1 + 0j
        half_extents = complex(segment_length * 0.5 + radius, radius)
        _write_rounded_box(instance, a + segment * 0.5, direction, half_extents, radius)
    elif mark.primitive_type == ANTIALIAS_EDGE:
        instance.style = STYLE_ANTIALIAS_EDGE
        instance.lower_left = a
        instance.lower_right = origin + b
        instance.upper_left = a - 1j * unit(origin + b - a)
    elif mark.primitive_type in (TEXTURED_QUAD, TEXTURED_QUAD_NEAREST):
        instance.style = (
            STYLE_TEXTURE_LINEAR if mark.primitive_type == TEXTURED_QUAD else STYLE_TEXTURE_NEAREST
        )
        _write_quad(instance, a, b, c)
    else:
        instance.style = STYLE_TRIANGLE
        instance.lower_left = a
        instance.lower_right = origin + b
        instance.upper_left = origin + c


@helper
def _may_be_visible(
    drawable: Record, origin: complex, basis: complex, viewport_size: complex
) -> bool:
    """Test the drawable's bounding circle, which is cached in its row, against the viewport's."""
    if not drawable.has_bounds:
        middle_mark = row(MARK, drawable.marks_address, drawable.mark_count // 2)
        drawable.bounds_centre, _ = _compute_mark_aabb(middle_mark, 0j, 1 + 0j, 1.0)
        drawable.bounds_radius = 0.0
        drawable.has_bounds = True
        for mark_index in range(drawable.mark_count):
            mark = row(MARK, drawable.marks_address, mark_index)
            centre, half_extents = _compute_mark_aabb(mark, 0j, 1 + 0j, 1.0)
            radius = length(centre - drawable.bounds_centre) + length(half_extents)
            drawable.bounds_radius = max(drawable.bounds_radius, radius)
    distance = length(origin + basis * drawable.bounds_centre - viewport_size * 0.5)
    return bool(distance < drawable.bounds_radius * length(basis) + length(viewport_size) * 0.5 + 2)


@helper
def _fits_point_sprite(instance: Record) -> bool:
    """A point sprite's orientation is derived from its first two vertices, so they must differ."""
    return bool(
        instance.style == STYLE_ROUNDED_BOX
        and max(instance.parameters[0], instance.parameters[1]) <= _MAX_POINT_SPRITE_HALF_EXTENT
        and instance.lower_left != instance.lower_right
    )


@helper
def _select_batch(batches: NDArray[Any], batch_index: int, first_instance: int, page: int) -> int:
    """Return the index of the batch for the instances from `first_instance` on, which need `page`.

    That is the current batch if it is empty, has that page or has no page yet, or else a new one.
    """
    if (
        batches[batch_index, _FIRST_INSTANCE] < first_instance
        and batches[batch_index, _PAGE] != page
        and (batches[batch_index, _PAGE] or page == POINT_SPRITES)
    ):
        batch_index += 1
        batches[batch_index, _FIRST_INSTANCE] = first_instance
    batches[batch_index, _PAGE] = page
    return batch_index


@kernel("UniTuple(i8, 3)(i8, i8, i8[::1], f8, c16, c16, c16, f8, i8, i8, i8[:, ::1], i8[::1])")
def build_batches(
    transforms_address: int,
    drawables_address: int,
    draw_order: NDArray[Any],
    blend: float,
    view_centre: complex,
    view_basis: complex,
    viewport_size: complex,
    pixel_ratio: float,
    regions_address: int,
    instances_address: int,
    batches: NDArray[Any],
    missing_image_ids: NDArray[Any],
) -> tuple[int, int, int]:
    """Fill the instances, `batches` and `missing_image_ids`, and return the length of each.

    `view_basis` converts an offset from `view_centre` in metres to pixels. A visible mark whose
    image is not in the atlas is omitted, and listed in `missing_image_ids`.
    """
    instance_count = missing_count = batch_index = point_sprite_count = 0
    batches[0, _FIRST_INSTANCE] = batches[0, _PAGE] = 0
    view_scale = length(view_basis)
    for drawable_row in draw_order:
        drawable = row(DRAWABLE, drawables_address, drawable_row)
        position, angle = interpolate_pose(transforms_address, drawable.transform_row, blend)
        if drawable.is_screen_space:
            anchor = complex(
                drawable.anchor.real * viewport_size.real, drawable.anchor.imag * viewport_size.imag
            )
            origin = anchor + position * pixel_ratio
            basis = rotation(angle) * pixel_ratio
            scale = pixel_ratio
        else:
            parallax_centre = complex(
                view_centre.real * drawable.parallax.real, view_centre.imag * drawable.parallax.imag
            )
            origin = (position - parallax_centre) * view_basis + viewport_size * 0.5
            basis = rotation(angle) * view_basis
            scale = view_scale
        if (
            drawable.mark_count > _COARSE_CULLING_THRESHOLD
            and drawable.transform_row
            and not _may_be_visible(drawable, origin, basis, viewport_size)
        ):
            continue
        first_mark = max(drawable.selected_mark - 1, 0)
        for mark_index in range(first_mark, drawable.selected_mark or drawable.mark_count):
            mark = row(MARK, drawable.marks_address, mark_index)
            centre, half_extents = _compute_mark_aabb(mark, origin, basis, scale)
            offset = centre - viewport_size * 0.5
            max_offset = half_extents + viewport_size * 0.5 + (2 + 2j)
            if not (abs(offset.real) < max_offset.real and abs(offset.imag) < max_offset.imag):
                continue
            instance = row(INSTANCE, instances_address, instance_count)
            _write_geometry(instance, mark, origin, basis, scale)
            instance.color = _multiply_colors(int(mark.color), int(drawable.tint))
            if mark.image:
                region = row(ATLAS_REGION, regions_address, mark.image)
                if not region.page:
                    missing_image_ids[missing_count] = mark.image
                    missing_count += 1
                    continue
                instance.parameters[0], instance.parameters[1] = region.left, region.bottom
                instance.parameters[2], instance.parameters[3] = region.right, region.top
                batch_index = _select_batch(batches, batch_index, instance_count, region.page)
            point_sprite_count = point_sprite_count + 1 if _fits_point_sprite(instance) else 0
            if point_sprite_count == _MIN_POINT_SPRITE_BATCH:
                first_instance = instance_count + 1 - _MIN_POINT_SPRITE_BATCH
                batch_index = _select_batch(batches, batch_index, first_instance, POINT_SPRITES)
            elif not point_sprite_count and batches[batch_index, _PAGE] == POINT_SPRITES:
                batch_index = _select_batch(batches, batch_index, instance_count, 0)
            instance_count += 1
    return instance_count, batch_index + 1, missing_count


@kernel("void(i8, i8, i8[::1], f8, f8[:, ::1])")
def compute_world_aabbs(
    transforms_address: int,
    drawables_address: int,
    draw_order: NDArray[Any],
    blend: float,
    aabbs: NDArray[Any],
) -> None:
    """Write each drawable's left, bottom, right and top in the world's frame to `aabbs`.

    They are infinite for a drawable that has no marks or no transform, or is in screen space.
    """
    for index in range(len(draw_order)):
        drawable = row(DRAWABLE, drawables_address, draw_order[index])
        position, angle = interpolate_pose(transforms_address, drawable.transform_row, blend)
        left, bottom, right, top = math.inf, math.inf, -math.inf, -math.inf
        if drawable.transform_row and not drawable.is_screen_space:
            for mark_index in range(drawable.mark_count):
                mark = row(MARK, drawable.marks_address, mark_index)
                centre, half_extents = _compute_mark_aabb(mark, position, rotation(angle), 1.0)
                left = min(left, centre.real - half_extents.real)
                bottom = min(bottom, centre.imag - half_extents.imag)
                right = max(right, centre.real + half_extents.real)
                top = max(top, centre.imag + half_extents.imag)
        aabbs[index, 0], aabbs[index, 1] = left, bottom
        aabbs[index, 2], aabbs[index, 3] = right, top
