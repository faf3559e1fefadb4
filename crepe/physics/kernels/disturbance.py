"""Reachability test: whether a body with unpredictable motion may intersect a predicted path.

The inputs are a path and the awake bodies. A dynamic body is assumed to move in any direction at
its current speed, and to accelerate at the rate of gravity unless it rests on something. So is a
kinematic body under `move_to`, without gravity. The test is meant to err towards True.
"""

import math

from crepe.native.jit import Record, helper, row
from crepe.native.vector_math import dot, length, unit
from crepe.physics.kernels.accessors import (
    get_array_item,
    get_body,
    get_body_state,
    get_elevation_range,
    get_shape,
    get_space,
    is_dynamic,
)
from crepe.physics.kernels.chipmunk_layout import CP_ARRAY
from crepe.physics.kernels.extrapolation import get_body_row, get_bounding_radius
from crepe.physics.kernels.layout import BODY, PATH_POINT
from crepe.physics.kernels.obstruction import get_path_bounds, get_path_position
from crepe.physics.kernels.spatial_queries import Filter, get_filtered_shape_index

_MARGIN = 0.5  # metres
_RISE_MARGIN = 2.0  # metres above the height to which a body's own speed could take it


@helper
def _has_filtered_shape(world: Record, query_filter: Filter, body: Record) -> bool:
    """Return whether any shape of `body` passes `query_filter`."""
    shape = body.first_shape
    while shape and not get_filtered_shape_index(world, shape, query_filter):
        shape = get_shape(shape).next_shape
    return bool(shape)


@helper
def _get_clear_elevation(world: Record, body_state: Record) -> float:
    """Return the elevation above which the prediction body misses this body at any position."""
    prediction_state = get_body_state(world, world.prediction_shape)
    if body_state.has_elevation or not prediction_state.has_elevation:
        return math.inf
    max_elevation = 0.0
    shape = get_body(body_state.body).first_shape
    while shape:
        _, high = get_elevation_range(world, shape)
        max_elevation = max(max_elevation, high)
        shape = get_shape(shape).next_shape
    return float(max_elevation + prediction_state.min_extent)


@helper
def _may_intersect_path(
    world: Record,
    body_state: Record,
    path: int,
    step_count: int,
    path_centre: complex,
    path_half_size: complex,
) -> bool:
    body, space = get_body(body_state.body), get_space(world)
    speed = length(body.velocity)
    gravity = space.gravity * (body_state.gravity_scale * is_dynamic(body))
    max_point_speed = speed + abs(body.spin) * body_state.max_extent
    is_resting = body.first_arbiter and max_point_speed < space.idle_speed
    acceleration = 0.0 if is_resting else length(gravity)
    prediction_radius = get_body_state(world, world.prediction_shape).min_extent
    margin = _MARGIN + get_bounding_radius(body_state) + prediction_radius
    offset = body.centre - path_centre
    duration = step_count * world.dt
    distance = max(abs(offset.real) - path_half_size.real, abs(offset.imag) - path_half_size.imag)
    if distance > margin + (speed + 0.5 * acceleration * duration) * duration:
        return False
    max_rise = math.inf
    if gravity != 0j and not body.first_constraint:
        max_rise = margin + _RISE_MARGIN + speed**2 / (2.0 * length(gravity))
    clear_elevation = _get_clear_elevation(world, body_state)
    for step in range(step_count):
        start, end = row(PATH_POINT, path, step), row(PATH_POINT, path, step + 1)
        if min(start.elevation, end.elevation) > clear_elevation:
            continue
        offset = get_path_position(path, step) - body.centre
        time = (step + 1) * world.dt
        step_length = length(end.position - start.position)
        max_distance = margin + step_length + (speed + 0.5 * acceleration * time) * time
        if (
            dot(offset, offset) < max_distance**2
            and -dot(offset, unit(gravity)) < max_rise + step_length
        ):
            return True
    return False


@helper
def may_be_disturbed(world: Record, query_filter: Filter, path: int, step_count: int) -> bool:
    """Return whether an unpredictable body may intersect the first `step_count` steps of `path`.

    Only bodies with a shape that passes `query_filter` count. Call `begin_prediction` first.
    """
    bodies = row(CP_ARRAY, get_space(world).awake_bodies, 0)
    centre, half_size = get_path_bounds(path, 0, step_count if bodies.count else 0)
    for index in range(bodies.count):
        body = get_body(get_array_item(bodies, index))
        body_state = row(BODY, world.bodies, get_body_row(world, body))
        is_unpredictable = body_state.body and (body_state.is_steered or is_dynamic(body))
        if (
            is_unpredictable
            and _may_intersect_path(world, body_state, path, step_count, centre, half_size)
            and _has_filtered_shape(world, query_filter, body)
        ):
            return True
    return False
