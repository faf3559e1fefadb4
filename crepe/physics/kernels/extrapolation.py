"""Extrapolation (dead reckoning) of kinematic bodies at constant linear and angular velocity.

The inputs are the kinematic bodies' current poses and velocities.

Call `collect_kinematic_bodies` once before a prediction. To run the step's own contact code at a
future step, the kinematic bodies near the prediction body are moved there in place.
`restore_swept_geometry` then restores them bit for bit.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crepe.native.jit import Record, helper, row
from crepe.native.vector_math import dot, rotation
from crepe.physics.kernels.accessors import (
    get_array_item,
    get_body,
    get_body_state,
    get_convex_proxy,
    get_shape,
    get_shape_body,
    get_shape_state,
    get_space,
    is_dynamic,
)
from crepe.physics.kernels.ccd import add_swept_aabbs, get_max_travel
from crepe.physics.kernels.chipmunk_layout import CP_ARRAY, VERTEX
from crepe.physics.kernels.layout import BODY, KINEMATIC, SWEPT_AABB


@helper
def get_body_row(world: Record, body: Record) -> int:
    """Return the row of BODY of `body`, or 0 if it has none of crepe's shapes."""
    shape = body.first_shape
    while shape and not get_shape_state(world, shape).body:
        shape = get_shape(shape).next_shape
    return int(get_shape_state(world, shape).body) if shape else 0


@helper
def get_bounding_radius(body_state: Record) -> float:
    """Return the body's `max_extent` plus the largest rounding radius of its shapes."""
    max_radius = 0.0
    shape = get_body(body_state.body).first_shape
    while shape:
        max_radius = max(max_radius, get_convex_proxy(shape, False).radius)
        shape = get_shape(shape).next_shape
    return float(body_state.max_extent + max_radius)


@helper
def collect_kinematic_bodies(world: Record) -> None:
    """Fill `world.kinematics`."""
    bodies = row(CP_ARRAY, get_space(world).awake_bodies, 0)
    world.kinematic_count = 0
    for index in range(bodies.count):
        body = get_body(get_array_item(bodies, index))
        body_row = 0 if is_dynamic(body) else get_body_row(world, body)
        if body_row:
            entry = row(KINEMATIC, world.kinematics, world.kinematic_count)
            entry.body_row = body_row
            entry.radius = get_bounding_radius(row(BODY, world.bodies, body_row))
            world.kinematic_count += 1


@helper
def get_kinematic_body(world: Record, entry: Record) -> Record:
    """Return the Chipmunk body of the KINEMATIC record `entry`."""
    return get_body(row(BODY, world.bodies, entry.body_row).body)


@helper
def comes_within_distance(
    body: Record, start_time: float, end_time: float, point: complex, distance: float
) -> bool:
    """Return whether the body's centre comes within `distance` of `point` between the two times."""
    offset = point - body.centre
    closest_time = dot(offset, body.velocity) / max(dot(body.velocity, body.velocity), 1e-300)
    offset -= body.velocity * min(max(closest_time, start_time), end_time)
    return bool(dot(offset, offset) <= distance * distance)


@helper
def to_present_frame(body: Record, point: complex, seconds: float) -> complex:
    """Return the current position of the point of `body` that is at `point` after `seconds`."""
    offset = point - body.centre - body.velocity * seconds
    return complex(body.centre + (offset * rotation(-body.spin * seconds) if body.spin else offset))


@helper
def to_future_frame(body: Record, point: complex, seconds: float) -> complex:
    """Return the position after `seconds` of the point of `body` that is now at `point`."""
    offset = (point - body.centre) * rotation(body.spin * seconds)
    return complex(body.centre + body.velocity * seconds + offset)


@helper
def collect_nearby_swept_aabbs(world: Record, step: int, point: complex, distance: float) -> None:
    """Replace the swept AABBs by those of kinematic bodies near `point` during `step`."""
    world.swept_aabb_count = 0
    start_time, end_time = step * world.dt, (step + 1) * world.dt
    for index in range(world.kinematic_count):
        entry = row(KINEMATIC, world.kinematics, index)
        body_state = row(BODY, world.bodies, entry.body_row)
        body = get_kinematic_body(world, entry)
        max_distance = entry.radius + distance + get_max_travel(body_state, world.dt)
        if comes_within_distance(body, start_time, end_time, point, max_distance):
            add_swept_aabbs(world, body_state)


@helper
def _copy_swept_geometry(world: Record, buffer: NDArray[Any], is_restoring: bool) -> int:
    """Copy what `advance_swept_bodies` changes to or from `buffer`. Return the row count.

    Each shape has a row for its AABB, one for its body's pose, and one for each vertex. With an
    empty `buffer`, it only counts the rows.
    """
    row_count = 0
    for index in range(world.swept_aabb_count):
        shape = row(SWEPT_AABB, world.swept_aabbs, index).shape
        aabb, body = get_shape(shape), get_shape_body(shape)
        proxy = get_convex_proxy(shape, True)
        has_normals = proxy.vertex_count > 1
        if is_restoring:
            aabb.low, aabb.high = buffer[row_count, 0], buffer[row_count, 1]
            body.centre, body.rotation = buffer[row_count + 1, 0], buffer[row_count + 1, 1]
        elif len(buffer):
            buffer[row_count, 0], buffer[row_count, 1] = aabb.low, aabb.high
            buffer[row_count + 1, 0], buffer[row_count + 1, 1] = body.centre, body.rotation
        for vertex_index in range(proxy.vertex_count if len(buffer) else 0):
            vertex = row(VERTEX, proxy.vertices, vertex_index)
            vertex_row = row_count + 2 + vertex_index
            if is_restoring:
                vertex.point = buffer[vertex_row, 0]
                if has_normals:
                    vertex.normal = buffer[vertex_row, 1]
            else:
                buffer[vertex_row, 0] = vertex.point
                buffer[vertex_row, 1] = vertex.normal if has_normals else 0j
        row_count += 2 + proxy.vertex_count
    return row_count


@helper
def save_swept_geometry(world: Record) -> NDArray[Any]:
    row_count = _copy_swept_geometry(world, np.empty((0, 2), np.complex128), False)
    buffer = np.empty((row_count, 2), np.complex128)
    _copy_swept_geometry(world, buffer, False)
    return buffer


@helper
def restore_swept_geometry(world: Record, buffer: NDArray[Any]) -> None:
    _copy_swept_geometry(world, buffer, True)


@helper
def _update_world_geometry(shape: int) -> None:
    """Recompute the world-frame vertices and the AABB of `shape` from its body's pose."""
    aabb, body = get_shape(shape), get_shape_body(shape)
    proxy, local_proxy = get_convex_proxy(shape, True), get_convex_proxy(shape, False)
    low, high = complex(np.inf, np.inf), complex(-np.inf, -np.inf)
    for index in range(proxy.vertex_count):
        vertex = row(VERTEX, proxy.vertices, index)
        local_vertex = row(VERTEX, local_proxy.vertices, index)
        point = body.centre + (local_vertex.point - body.local_centre) * body.rotation
        vertex.point = point
        if proxy.vertex_count > 1:
            vertex.normal = local_vertex.normal * body.rotation
        low = complex(min(low.real, point.real), min(low.imag, point.imag))
        high = complex(max(high.real, point.real), max(high.imag, point.imag))
    aabb.low, aabb.high = low - proxy.radius * (1 + 1j), high + proxy.radius * (1 + 1j)


@helper
def advance_swept_bodies(world: Record, seconds: float) -> None:
    """Advance the bodies that have swept AABBs by `seconds`, and recompute those AABBs in place."""
    total_count = world.swept_aabb_count
    world.swept_aabb_count = 0
    while world.swept_aabb_count < total_count:
        swept = row(SWEPT_AABB, world.swept_aabbs, world.swept_aabb_count)
        body_state = get_body_state(world, swept.shape)
        body = get_body(body_state.body)
        body.centre += body.velocity * seconds
        body.rotation *= rotation(body.spin * seconds)
        for index in range(world.swept_aabb_count, swept.next_body_index):
            _update_world_geometry(row(SWEPT_AABB, world.swept_aabbs, index).shape)
        add_swept_aabbs(world, body_state)
