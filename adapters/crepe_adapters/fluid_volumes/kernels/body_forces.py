"""Buoyancy by Sutherland-Hodgman polygon clipping, with implicit water drag and wind drag.

The inputs are the world and an array of FLUID_VOLUME rows. Forces are added to the Chipmunk
bodies' accumulators before the step. Each body gets the wind force at most once per step, and drag
never reverses a body's velocity relative to the flow.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crepe.kit import (
    BODY,
    FILTER,
    TRANSFORM,
    WORLD,
    Filter,
    Record,
    cross,
    dot,
    get_array_signature,
    get_body,
    get_body_state,
    get_convex_proxy,
    get_extent,
    get_filtered_shape_index,
    get_flight_parameters,
    get_previous_vertex,
    get_shape,
    get_shape_body,
    get_tree_roots,
    get_vertex,
    helper,
    integrate_velocity,
    is_dynamic,
    kernel,
    length,
    rotation,
    row,
    traverse_tree,
    unit,
    wake_body,
)
from crepe_adapters.fluid_volumes.kernels.layout import FLUID_VOLUME, WATER_DAMPING
from crepe_adapters.fluid_volumes.kernels.queries import (
    FluidVolumeArray,
    FluidVolumeSpan,
    get_mean_wind,
    get_volume,
    overlaps_swept_aabb,
    prepare_volumes,
)

_CAP_EDGE_COUNT = 8  # edges of the polygon that approximates a semicircle
_CAP_DIRECTIONS = np.exp(
    1j * math.pi / _CAP_EDGE_COUNT * (np.arange(2 * _CAP_EDGE_COUNT) + 0.5 - _CAP_EDGE_COUNT / 2)
)
_EQUAL_AREA_SCALE = math.sqrt(math.pi / _CAP_EDGE_COUNT / math.sin(math.pi / _CAP_EDGE_COUNT))
POLYGON_RADIUS_FACTOR = 1.02
"""The equal-area polygon of a circle lies within this multiple of the circle's radius."""
_CLIP_PLANE_COUNT = 4  # each can add one vertex


@helper
def _create_polygon_buffers() -> NDArray[Any]:
    return np.empty((2, 4 * _CAP_EDGE_COUNT), np.complex128)


@helper
def _polygonize_shape(shape: int, vertices: NDArray[Any]) -> int:
    """Fill `vertices` with a world-frame polygon of the area of `shape`. Returns their count."""
    convex_proxy = get_convex_proxy(shape, True)
    _, vertex_count, radius = convex_proxy
    if not radius:
        for index in range(vertex_count):
            vertices[index] = get_vertex(convex_proxy, index)
        return vertex_count
    start, end = get_vertex(convex_proxy, 0), get_previous_vertex(convex_proxy, 0)
    cap_axis = (unit(end - start) if start != end else 1 + 0j) * radius * _EQUAL_AREA_SCALE
    for index in range(2 * _CAP_EDGE_COUNT):
        cap_centre = end if index < _CAP_EDGE_COUNT else start
        vertices[index] = cap_centre + cap_axis * _CAP_DIRECTIONS[index]
    return 2 * _CAP_EDGE_COUNT


@helper
def _clip_polygon(
    vertices: NDArray[Any], count: int, output: NDArray[Any], normal: complex, offset: float
) -> int:
    """Clip to the half-plane `dot(point, normal) <= offset`. Returns the count in `output`."""
    output_count = 0
    for index in range(count):
        start, end = vertices[index - 1 if index else count - 1], vertices[index]
        start_distance, end_distance = dot(start, normal) - offset, dot(end, normal) - offset
        if start_distance * end_distance < 0.0:
            fraction = start_distance / (start_distance - end_distance)
            output[output_count] = start + (end - start) * fraction
            output_count += 1
        if end_distance <= 0.0:
            output[output_count] = end
            output_count += 1
    return output_count


@helper
def _apply_water_forces(world: Record, volume: Record, shape: int, buffers: NDArray[Any]) -> None:
    """Add the buoyancy and the drag on the submerged area of `shape` to its body."""
    body = get_shape_body(shape)
    body_state = get_body_state(world, shape)
    if body_state.has_elevation and not body_state.is_on_ground:
        return
    convex_proxy = get_convex_proxy(shape, True)
    _, vertex_count, radius = convex_proxy
    if vertex_count + _CLIP_PLANE_COUNT > buffers.shape[1]:
        buffers = np.empty((2, vertex_count + _CLIP_PLANE_COUNT), np.complex128)
    vertices, clipped = buffers[0], buffers[1]
    count = _polygonize_shape(shape, vertices)

    # Chipmunk integrates position before it applies forces, so clip at the end-of-step pose.
    volume_centre = volume.position - body.velocity * world.dt
    step_rotation = rotation(body.spin * world.dt)
    for index in range(count):
        vertices[index] = body.centre + (vertices[index] - body.centre) * step_rotation
    bounding_radius = body_state.max_extent + POLYGON_RADIUS_FACTOR * radius
    for axis, half_size in (
        (volume.rotation, volume.half_extents.real),
        (volume.rotation * 1j, volume.half_extents.imag),
    ):
        for normal in (axis, -axis):
            plane_offset = dot(volume_centre, normal) + half_size
            if dot(body.centre, normal) + bounding_radius > plane_offset:
                count = _clip_polygon(vertices, count, clipped, normal, plane_offset)
                vertices, clipped = clipped, vertices

    # The shoelace formula gives the submerged area and the centre of buoyancy.
    area = 0.0
    first_moment = 0j
    for index in range(count):
        start = vertices[index - 1 if index else count - 1] - body.centre
        end = vertices[index] - body.centre
        area += cross(start, end) / 2
        first_moment += (start + end) * (cross(start, end) / 6)
    if area < 1e-12:
        return
    lever_arm = first_moment / area
    displaced_mass = volume.density * area * body_state.buoyancy

    # Quadratic drag acts on the submerged width, measured perpendicular to the relative velocity.
    flow_velocity = volume.flow_velocity * volume.rotation
    relative_velocity = body.velocity + 1j * body.spin * lever_arm - flow_velocity
    lateral = 1j * unit(relative_velocity)
    shape_width = get_extent(convex_proxy, lateral) + get_extent(convex_proxy, -lateral)
    half_width = 0.0
    for index in range(count):
        half_width = max(half_width, abs(dot(vertices[index] - body.centre - lever_arm, lateral)))
    quadratic = volume.density * min(2 * half_width, shape_width) * length(relative_velocity) / 2
    drag = volume.drag * (WATER_DAMPING * displaced_mass + quadratic)  # kg/s

    # Both drags are integrated by backward Euler, so that they cannot reverse a light body.
    inverse_effective_mass = body.inverse_mass + dot(lever_arm, lever_arm) * body.inverse_moment
    gravity, _, _, _, _ = get_flight_parameters(world, 1.0, 0.0, 0.0)
    drag_force = relative_velocity * drag / (1 + drag * inverse_effective_mass * world.dt)
    force = -gravity * displaced_mass - drag_force
    angular_drag = (
        volume.drag * displaced_mass * body.inverse_mass * (WATER_DAMPING + 0.2 * abs(body.spin))
    )
    body.force += force
    body.torque += cross(lever_arm, force)
    if body.inverse_moment:
        body.torque -= body.spin * body.moment * angular_drag / (1 + angular_drag * world.dt)


@helper
def _apply_wind_force(world: Record, volumes: FluidVolumeSpan, shape: int) -> None:
    """Add the difference between the drag in the local wind and that in the scene's wind."""
    body = get_shape_body(shape)
    body_state = get_body_state(world, shape)
    gravity, scene_wind, damping, drag, dt = get_flight_parameters(
        world, body_state.gravity_scale, body_state.damping, body_state.drag
    )
    local_wind = get_mean_wind(world, volumes, body.centre, body.centre + body.velocity * dt)
    with_local_wind = integrate_velocity(body.velocity, gravity, local_wind, damping, drag, dt)
    with_scene_wind = integrate_velocity(body.velocity, gravity, scene_wind, damping, drag, dt)
    velocity_change = with_local_wind - with_scene_wind
    body.force += velocity_change * (body.mass / dt)
    if velocity_change != 0j and not body.first_arbiter and not body.sleeping:
        body.idle_time = 0.0


@helper
def apply_swept_forces(
    world: Record, volumes: FluidVolumeSpan, shape: int, include_wind: bool
) -> None:
    """Add the forces of the volumes that `shape` overlaps at any time in the next step.

    These forces are continuous in the body's motion. The prediction body gets the same ones.
    """
    body = get_shape_body(shape)
    body_state = get_body_state(world, shape)
    shape_record = get_shape(shape)
    rotation_margin = abs(body.spin) * body_state.max_extent * world.dt
    radius = length(shape_record.high - shape_record.low) / 2 + rotation_margin
    start = (shape_record.low + shape_record.high) / 2
    end = start + body.velocity * world.dt
    has_overlap = False
    for index in range(volumes.row_count):
        volume = get_volume(volumes, index)
        if volume.transform and overlaps_swept_aabb(volume, start, end, radius):
            has_overlap = True
            if volume.density:
                _apply_water_forces(world, volume, shape, _create_polygon_buffers())
    if has_overlap and include_wind and body_state.drag:
        _apply_wind_force(world, volumes, shape)


@helper
def _apply_bullet_body_forces(
    world: Record, query_filter: Filter, volumes: FluidVolumeSpan
) -> None:
    for index in range(1, world.body_capacity):
        body_state = row(BODY, world.bodies, index)
        body = get_body(body_state.body)
        is_bullet = body_state.is_bullet and body_state.body and is_dynamic(body)
        shape = body.first_shape if is_bullet else 0
        include_wind = True
        while shape:
            if get_filtered_shape_index(world, shape, query_filter):
                apply_swept_forces(world, volumes, shape, include_wind)
                include_wind = False
            shape = get_shape(shape).next_shape


@kernel(f"void(i8, {FILTER}, {get_array_signature(FLUID_VOLUME)})")
def apply_volume_forces(
    world_address: int, query_filter: Filter, volume_array: FluidVolumeArray
) -> None:
    """Apply each volume's forces, and wake the bodies in a volume that has moved or changed.

    A body in bullet mode gets them in the step in which it enters a volume; any other, in the next.
    """
    world = row(WORLD, world_address, 0)
    buffers = _create_polygon_buffers()
    has_wind_force = np.zeros(world.body_capacity, np.bool_)
    bodies_to_wake = np.zeros(world.body_capacity, np.int64)  # an address or 0, by BODY row index
    volumes = prepare_volumes(world, volume_array)
    _apply_bullet_body_forces(world, query_filter, volumes)
    for volume_index in range(volumes.row_count):
        volume = get_volume(volumes, volume_index)
        if not volume.transform:
            continue
        pose = row(TRANSFORM, world.transforms, volume.transform)
        is_dirty = volume.is_dirty or pose.position != volume.centre or pose.angle != volume.angle
        volume.is_dirty = False
        volume.centre, volume.angle = pose.position, pose.angle
        half_size = volume.aabb_max - volume.position
        for node in get_tree_roots(world):
            while node:
                shape, node = traverse_tree(node, volume.position, 0j, half_size, 0j)
                if not (
                    get_filtered_shape_index(world, shape, query_filter)
                    and is_dynamic(get_shape_body(shape))
                ):
                    continue
                body_state = get_body_state(world, shape)
                body_index = row(TRANSFORM, world.transforms, body_state.transform).body
                bodies_to_wake[body_index] |= get_shape(shape).body * is_dirty
                if body_state.is_bullet:
                    continue
                if volume.density:
                    _apply_water_forces(world, volume, shape, buffers)
                if body_state.drag and not has_wind_force[body_index]:
                    has_wind_force[body_index] = True
                    _apply_wind_force(world, volumes, shape)
    for body_address in bodies_to_wake:
        if body_address:
            wake_body(world, body_address)
