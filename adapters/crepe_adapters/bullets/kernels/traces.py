"""Ring buffers of bullet hole decals and tracers, and their conversion to draw primitives.

The inputs are HIT rows, or PROJECTILE rows for bullets in flight. In a full buffer the newest
record overwrites the oldest. A hole is valid while its transform row still has its `serial`.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crepe.kit import (
    MARK,
    SHAPE,
    STROKE,
    TRANSFORM,
    WORLD,
    Record,
    get_array_signature,
    helper,
    interpolate_pose,
    kernel,
    length,
    rotation,
    row,
)
from crepe_adapters.bullets.kernels.layout import HOLE, RING_BUFFER, TRACER_SEGMENT
from crepe_adapters.projectiles.kernels.layout import HIT, PENETRATED, PROJECTILE, RICOCHETED

_MAX_HOLE_DEPTH = 0.03  # metres
_HOLE_COLOR = 0xFF0D1115  # 0xAABBGGRR
_TRACER_GRADIENT = np.column_stack(
    [
        np.interp(range(256), (0, 127.5, 255), channel)
        for channel in ((235, 255, 40), (40, 200, 225), (30, 30, 70))
    ]
).astype(np.int64) @ (1, 1 << 8, 1 << 16)
"""256 colours, packed as 0xBBGGRR, from red through yellow to green."""


@helper
def _allocate_ring_index(ring: Record) -> int:
    ring.write_count += 1
    return int((ring.write_count - 1) % ring.capacity)


@helper
def _add_hole(
    world: Record, ring: Record, shape_index: int, surface_point: complex, depth_vector: complex
) -> None:
    """`surface_point` and `depth_vector` are in the world frame."""
    hole = row(HOLE, ring.rows_address, _allocate_ring_index(ring))
    hole.transform = row(SHAPE, world.shapes, shape_index).transform
    hole.serial = row(TRANSFORM, world.transforms, hole.transform).serial
    position, angle = interpolate_pose(world.transforms, hole.transform, 1.0)
    hole.surface_point = (surface_point - position) * rotation(-angle)
    hole.depth_vector = depth_vector * rotation(-angle)


@kernel(f"void(i8, i8, {get_array_signature(HIT)})")
def add_holes(world_address: int, ring_address: int, hits: NDArray[Any]) -> None:
    """Add an entry hole for each hit but a ricochet, and an exit hole for each penetration."""
    world = row(WORLD, world_address, 0)
    ring = row(RING_BUFFER, ring_address, 0)
    if not ring.capacity:
        return
    for hit in hits:
        depth_vector = hit.direction * min(_MAX_HOLE_DEPTH, 0.5 * hit.thickness)
        if hit.outcome != RICOCHETED:
            _add_hole(world, ring, hit.shape_index, hit.entry, depth_vector)
        if hit.outcome == PENETRATED:
            _add_hole(world, ring, hit.shape_index, hit.exit, -depth_vector)


@helper
def _add_tracer_segment(
    ring: Record, start: complex, end: complex, speed_fraction: float, fire_time: float
) -> None:
    segment = row(TRACER_SEGMENT, ring.rows_address, _allocate_ring_index(ring))
    segment.start = start
    segment.end = end
    segment.speed_fraction = speed_fraction
    segment.fire_time = fire_time


@kernel(f"void(i8, {get_array_signature(HIT)}, c16, c16, f8, f8)")
def add_tracer(
    ring_address: int,
    hits: NDArray[Any],
    start: complex,
    end: complex,
    muzzle_speed: float,
    fire_time: float,
) -> None:
    """Add the segments of the polyline from `start`, through the entries of `hits`, to `end`."""
    ring = row(RING_BUFFER, ring_address, 0)
    speed_fraction = 1.0
    for hit in hits:
        _add_tracer_segment(ring, start, hit.entry, speed_fraction, fire_time)
        start = hit.entry
        speed_fraction = hit.speed_out / muzzle_speed
    _add_tracer_segment(ring, start, end, speed_fraction, fire_time)


@kernel(f"i8(i8, {get_array_signature(HOLE)}, f8, c16[::1], c16[::1])")
def transform_holes(
    world_address: int,
    holes: NDArray[Any],
    blend: float,
    surface_points: NDArray[Any],
    inner_points: NDArray[Any],
) -> int:
    """Write both ends of each valid hole in world coordinates, and return the number of holes.

    `blend` is the interpolation factor between the previous and the current pose.
    """
    world = row(WORLD, world_address, 0)
    count = 0
    for hole in holes:
        if hole.serial and row(TRANSFORM, world.transforms, hole.transform).serial == hole.serial:
            position, angle = interpolate_pose(world.transforms, hole.transform, blend)
            surface_points[count] = position + hole.surface_point * rotation(angle)
            inner_points[count] = surface_points[count] + hole.depth_vector * rotation(angle)
            count += 1
    return count


@helper
def _write_stroke(
    primitive: Record, start: complex, end: complex, radius: float, color: int
) -> None:
    primitive.primitive_type = STROKE
    primitive.image = 0
    primitive.a = start
    primitive.b = end
    primitive.c = 0j
    primitive.radius = radius
    primitive.color = color


@helper
def _get_tracer_color(speed_fraction: float, opacity: float) -> int:
    """Return a packed colour: green at a `speed_fraction` of 1, yellow at 0.5 and red at 0."""
    gradient_index = int(255 * speed_fraction) if speed_fraction < 1.0 else 255
    return int(_TRACER_GRADIENT[gradient_index]) | int(255 * opacity) << 24


@kernel(
    f"i8({get_array_signature(TRACER_SEGMENT)}, f8, f8, f8, c16[::1], c16[::1], f8, "
    f"{get_array_signature(MARK)})"
)
def draw_tracers_and_holes(
    segments: NDArray[Any],
    scene_time: float,
    tracer_seconds: float,
    tracer_width: float,
    surface_points: NDArray[Any],
    inner_points: NDArray[Any],
    hole_radius: float,
    primitives: NDArray[Any],
) -> int:
    """Write a stroke for each unexpired tracer segment, then for each hole. Return their count."""
    count = 0
    for segment in segments:
        age = scene_time - segment.fire_time
        if segment.start != segment.end and 0.0 <= age < tracer_seconds:
            color = _get_tracer_color(segment.speed_fraction, 1.0 - (age / tracer_seconds) ** 2)
            _write_stroke(primitives[count], segment.start, segment.end, tracer_width / 2, color)
            count += 1
    for index in range(len(surface_points)):
        start, end = surface_points[index], inner_points[index]
        _write_stroke(primitives[count], start, end, hole_radius, _HOLE_COLOR)
        count += 1
    return count


@kernel(f"void({get_array_signature(PROJECTILE)}, f8, f8, f8, {get_array_signature(MARK)})")
def draw_bullets(
    bullets: NDArray[Any], dt: float, blend: float, tracer_width: float, primitives: NDArray[Any]
) -> None:
    """Write a stroke for each bullet, as long as the distance that it travels in half a step."""
    for index in range(len(bullets)):
        bullet = bullets[index]
        head = bullet.position - bullet.velocity * (dt * (1.0 - blend))
        tail = head - bullet.velocity * (dt / 2)
        color = _get_tracer_color(length(bullet.velocity) / bullet.muzzle_speed, 1.0)
        _write_stroke(primitives[index], tail, head, tracer_width / 2, color)
