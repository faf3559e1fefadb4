"""Trajectory prediction by forward simulation, in free flight alone or with contacts.

The inputs are a Launch and an array that receives a PATH_POINT for the start and for each step.
Free flight is integrated and shape-cast in chunks, and a step with contacts runs the simulation's
own solver on the prediction body. A path is exact if nothing unpredictable can reach it.
"""

import math
from typing import NamedTuple

from crepe.kit import (
    FILTER,
    PATH_POINT,
    WORLD,
    Filter,
    ProjectileParameters,
    Record,
    dot,
    find_first_path_hit,
    find_kinematic_path_hit,
    get_address,
    get_array_signature,
    get_body,
    get_body_state,
    get_path_bounds,
    get_path_position,
    get_shape_body,
    get_shape_index,
    get_transform_body_state,
    helper,
    is_prediction_in_contact,
    kernel,
    length,
    may_be_disturbed,
    reset_prediction_contacts,
    row,
    set_prediction_motion,
    step_prediction,
    truncate_path,
)
from crepe.vec import Floats
from crepe_adapters.aiming.kernels.flight import (
    Flight,
    get_projectile_state,
    get_world,
    has_volumes,
    initialize_path,
    integrate_path,
    prepare_flight,
)
from crepe_adapters.aiming.kernels.layout import (
    BALL_SIGNATURE,
    LAUNCH_SIGNATURE,
    PATH_SIGNATURE,
    Launch,
    LaunchTuple,
)
from crepe_adapters.fluid_volumes.kernels.body_forces import apply_swept_forces
from crepe_adapters.fluid_volumes.kernels.layout import FLUID_VOLUME
from crepe_adapters.fluid_volumes.kernels.queries import FluidVolumeArray, get_volume, overlaps_aabb


class TraceState(NamedTuple):
    """The progress of a trajectory with contacts."""

    step: int  # the index of the last valid point
    bounce_count: int
    hit_shape: int  # the address of the dynamic shape that ends the path, or 0
    next_rest_test_step: int
    is_contact_pending: bool  # the next step is known to have a contact


_CHUNK_STEPS = 16  # steps of free flight that share one shape cast
_MIN_BOUNCE_SPEED = 1.0  # m/s. A slower impact counts as rolling.
_REST_SPEED = 1e-7  # m/s
_GROUND_TOLERANCE = 1e-7  # metres
_LIQUID_MARGIN = 1.0  # metres
_LIQUID_SPEED = 3.0  # m/s at which a liquid is assumed to spread, sideways and down


@helper
def _find_ground_step(
    world: Record, path: int, first_step: int, last_step: int, margin: float
) -> int:
    """Return the first step that ends less than `margin` above the ground, or else `last_step`."""
    body_state = get_body_state(world, world.prediction_shape)
    min_elevation = margin + (0.0 if world.is_point_prediction else body_state.min_extent)
    for step in range(first_step, last_step if body_state.has_elevation else first_step):
        if row(PATH_POINT, path, step + 1).elevation < min_elevation:
            return step
    return last_step


@helper
def _skip_rest_steps(
    world: Record, query_filter: Filter, path: int, rest_step: int, last_step: int
) -> int:
    """Copy point `rest_step` to the end of `path`.

    Returns the step in which a kinematic shape hits the resting ball, or else `last_step`.
    """
    rest = row(PATH_POINT, path, rest_step)
    for step in range(rest_step + 1, last_step + 1):
        point = row(PATH_POINT, path, step)
        point.position, point.velocity, point.spin = rest.position, rest.velocity, rest.spin
        point.elevation, point.vertical_speed = rest.elevation, rest.vertical_speed
    no_hit = last_step - 1, 0, math.inf
    hit_step, hit_shape, _ = find_kinematic_path_hit(world, query_filter, path, rest_step, no_hit)
    return hit_step if hit_shape else last_step


@helper
def _is_at_rest(world: Record, path: int, step: int) -> bool:
    previous, point = row(PATH_POINT, path, step - 1), row(PATH_POINT, path, step)
    speed = length(previous.velocity) + length(point.velocity) + abs(point.vertical_speed)
    speed += length(get_shape_body(world.prediction_shape).bias_velocity) + abs(
        previous.vertical_speed
    )
    speed += abs(point.spin) * get_body_state(world, world.prediction_shape).min_extent
    return is_prediction_in_contact(world) and speed < _REST_SPEED


@helper
def start_trajectory(world: Record, path: int, launch: Launch) -> TraceState:
    reset_prediction_contacts(world, True)
    initialize_path(path, launch)
    return TraceState(0, 0, 0, 0, False)


@helper
def extend_trajectory(
    flight: Flight, query_filter: Filter, path: int, last_step: int, state: TraceState
) -> TraceState:
    """Extend a ball's path by a chunk of free flight, or by one step with contacts."""
    world = get_world(flight)
    step, bounce_count, _, next_rest_test_step, is_contact_pending = state
    if not (is_contact_pending or is_prediction_in_contact(world)):
        chunk_end = min(step + _CHUNK_STEPS, last_step)
        integrate_path(flight, path, step, chunk_end)
        clear_end = _find_ground_step(world, path, step, chunk_end, _GROUND_TOLERANCE)
        if clear_end > step:
            clear_end, _, _ = find_first_path_hit(world, query_filter, path, step, clear_end)
        if clear_end > step:
            reset_prediction_contacts(world, False)
            is_contact_pending = clear_end < chunk_end
            return TraceState(clear_end, bounce_count, 0, next_rest_test_step, is_contact_pending)
    start = row(PATH_POINT, path, step)
    set_prediction_motion(world, start.position, start.velocity, start.spin)
    if has_volumes(flight):
        apply_swept_forces(world, flight.volumes, world.prediction_shape, True)
    impact_speed, hit_shape = step_prediction(world, query_filter, path, step)
    bounce_count += impact_speed > _MIN_BOUNCE_SPEED
    step += 1
    if not hit_shape and next_rest_test_step <= step < last_step and _is_at_rest(world, path, step):
        next_rest_test_step = 2 * step
        step = _skip_rest_steps(world, query_filter, path, step, last_step)
    return TraceState(step, bounce_count, hit_shape, next_rest_test_step, False)


@helper
def _trace_point_projectile(
    flight: Flight, query_filter: Filter, path: int, last_step: int
) -> tuple[int, int]:
    """End `path` at the first shape or the ground. Returns its last step, and that shape or 0."""
    world = get_world(flight)
    integrate_path(flight, path, 0, last_step)
    ground_step = _find_ground_step(world, path, 0, last_step, 0.0)
    hit = find_first_path_hit(world, query_filter, path, 0, min(ground_step + 1, last_step))
    hit_step, hit_shape, hit_fraction = hit
    if ground_step < last_step:
        start, end = row(PATH_POINT, path, ground_step), row(PATH_POINT, path, ground_step + 1)
        ground_fraction = start.elevation / (start.elevation - end.elevation)
        if (hit_step, hit_fraction) > (ground_step, ground_fraction):
            end.position = start.position + (end.position - start.position) * ground_fraction
            end.elevation = 0.0
            return ground_step + 1, 0
    if not hit_shape:
        return last_step, 0
    truncate_path(world, path, hit)
    return hit_step + 1, hit_shape


@helper
def _get_half_height(volume: Record, gravity: complex) -> float:
    """Return the half extent of the volume's AABB along `gravity`."""
    half_size = volume.aabb_max - volume.position
    projection = abs(gravity.real) * half_size.real + abs(gravity.imag) * half_size.imag
    return float(projection) / length(gravity)


@helper
def _may_intersect_moving_volume(flight: Flight, path: int, last_step: int) -> bool:
    """Return whether a liquid, or a volume on a moving body, may reach `path`."""
    world = get_world(flight)
    gravity = flight.gravity
    for index in range(flight.volumes.row_count):
        volume = get_volume(flight.volumes, index)
        body_address = (
            get_transform_body_state(world, volume.transform).body if volume.transform else 0
        )
        speed = _LIQUID_SPEED
        margin = _LIQUID_MARGIN
        if body_address:
            body = get_body(body_address)
            radius = length(volume.position - body.centre) + length(volume.half_extents)
            speed = length(body.velocity) + abs(body.spin) * radius
            margin = 0.0
        is_moving = volume.grid or (body_address and speed and volume.density + flight.drag > 0.0)
        for step in range(last_step if is_moving else 0):
            centre, half_size = get_path_bounds(path, step, step + 1)
            half_size += (margin + get_projectile_state(flight).min_extent) * (1 + 1j)
            if volume.grid:  # a liquid does not spread upwards
                min_height = length(half_size) + _get_half_height(volume, gravity)
                offset = volume.position - get_path_position(path, step)
                if dot(offset, gravity) > min_height * length(gravity):
                    continue
            max_distance = speed * flight.dt * (step + 1)
            if overlaps_aabb(volume, centre, half_size + max_distance * (1 + 1j)):
                return True
    return False


@helper
def is_predictable(
    flight: Flight, query_filter: Filter, thrower_count: int, path: int, last_step: int
) -> bool:
    """Return whether no unpredictable body or volume may reach `path`.

    `query_filter` ignores `thrower_count` throwers and then any target. The target is included in
    this test, because it may move.
    """
    layer_mask, includes_sensors, _, min_elevation, max_elevation = query_filter
    filter_with_target = layer_mask, includes_sensors, thrower_count, min_elevation, max_elevation
    is_disturbed = may_be_disturbed(get_world(flight), filter_with_target, path, last_step)
    return not (is_disturbed or _may_intersect_moving_volume(flight, path, last_step))


@kernel(
    f"b1(i8, {FILTER}, {get_array_signature(FLUID_VOLUME)}, {BALL_SIGNATURE},"
    f" {LAUNCH_SIGNATURE}, {PATH_SIGNATURE}, i8)"
)
def trace_free_flight(
    world_address: int,
    query_filter: Filter,
    volume_array: FluidVolumeArray,
    ball: ProjectileParameters,
    launch_values: LaunchTuple,
    points: Floats,
    thrower_count: int,
) -> bool:
    """Fill `points` with a path that ignores obstacles. Returns whether it is exact."""
    world = row(WORLD, world_address, 0)
    launch = Launch(*launch_values)
    path = get_address(points)
    last_step = len(points) - 1
    has_elevation = not math.isnan(launch.elevation)
    flight = prepare_flight(world_address, query_filter, volume_array, ball, has_elevation)
    initialize_path(path, launch)
    integrate_path(flight, path, 0, last_step)
    if _find_ground_step(world, path, 0, last_step, -_GROUND_TOLERANCE) < last_step:
        return False
    _, hit_shape, _ = find_first_path_hit(world, query_filter, path, 0, last_step)
    return not hit_shape and is_predictable(flight, query_filter, thrower_count, path, last_step)


@kernel(
    f"Tuple((i8, i8, i8, b1))(i8, {FILTER}, {get_array_signature(FLUID_VOLUME)}, {BALL_SIGNATURE},"
    f" {LAUNCH_SIGNATURE}, {PATH_SIGNATURE})"
)
def trace_trajectory(
    world_address: int,
    query_filter: Filter,
    volume_array: FluidVolumeArray,
    ball: ProjectileParameters,
    launch_values: LaunchTuple,
    points: Floats,
) -> tuple[int, int, int, bool]:
    """Fill `points` with a path that has contacts.

    Returns its step count, its bounce count, the index of the shape that ends it or 0, and whether
    it is exact.
    """
    world = row(WORLD, world_address, 0)
    launch = Launch(*launch_values)
    path = get_address(points)
    last_step = len(points) - 1
    has_elevation = not math.isnan(launch.elevation)
    flight = prepare_flight(world_address, query_filter, volume_array, ball, has_elevation)
    state = start_trajectory(world, path, launch)
    if world.is_point_prediction:
        step_count, hit_shape = _trace_point_projectile(flight, query_filter, path, last_step)
    else:
        while state.step < last_step and not state.hit_shape:
            state = extend_trajectory(flight, query_filter, path, last_step, state)
        step_count, hit_shape = state.step, state.hit_shape
    shape_index = get_shape_index(world, hit_shape) if hit_shape else 0
    _, _, thrower_count, _, _ = query_filter  # it ignores no target
    is_exact = is_predictable(flight, query_filter, thrower_count, path, step_count)
    return step_count, state.bounce_count, shape_index, is_exact
