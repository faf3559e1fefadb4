"""Shape cast along a path: the first shape that the prediction body hits in free flight.

The input is a path, which is the address of PATH_POINT rows, after `begin_prediction`. A kinematic
shape is tested in its own moving frame, and a dynamic one at its current pose. The tests are
conservative: they may report a hit that does not happen, but never miss one.
"""

import math

from crepe.native.jit import Record, helper, row
from crepe.native.vector_math import dot, length, unit
from crepe.physics.kernels.accessors import (
    ELEVATION_TOLERANCE,
    get_body_state,
    get_convex_proxy,
    get_elevation_range,
    get_prism_entry_fraction,
    get_shape,
    get_shape_body,
    get_shape_state,
    get_space,
    get_tree_roots,
    intersects_swept_box,
    is_kinematic,
    traverse_tree,
)
from crepe.physics.kernels.convex_distance import DISTANCE_EPSILON, intersect_line
from crepe.physics.kernels.extrapolation import (
    comes_within_distance,
    get_kinematic_body,
    to_future_frame,
    to_present_frame,
)
from crepe.physics.kernels.layout import KINEMATIC, PATH_POINT
from crepe.physics.kernels.one_way import MAX_LANDING_DEPTH, is_one_way
from crepe.physics.kernels.spatial_queries import (
    Filter,
    get_filtered_shape_index,
    get_point_separation,
)

type PathHit = tuple[int, int, float]
"""`step, shape, fraction`: the step of a hit, its shape or 0, and the fraction of that step."""

_BATCH_STEPS = 8  # steps of a path that share one tree traversal
_MIN_SOLID_COSINE = 0.4  # below that of `passes_one_way`, which gets the normal at a small depth


@helper
def get_path_position(path: int, step: int) -> complex:
    """Return the world position of point `step` of `path`."""
    return complex(row(PATH_POINT, path, step).position)


@helper
def _is_solid_side(world: Record, platform: int, normal: complex) -> bool:
    local_normal = get_shape_state(world, platform).one_way_normal
    return dot(local_normal * get_shape_body(platform).rotation, normal) > _MIN_SOLID_COSINE


@helper
def _may_land_on(
    world: Record, platform: int, point: complex, translation: complex, radius: float
) -> bool:
    """Return whether a one-way `platform` may support a circle that overlaps it at `point`."""
    separation, normal, _ = get_point_separation(world, platform, point)
    body_state = get_body_state(world, world.prediction_shape)
    is_shallow = body_state.min_extent - MAX_LANDING_DEPTH <= separation <= radius
    # Within the step, the forces on it may turn a slow rise into a fall.
    gravity = length(get_space(world).gravity * body_state.gravity_scale)
    max_rise = 2.0 * gravity * world.dt**2 + 0.1 * length(translation)
    return bool(
        is_shallow
        and dot(translation, normal) <= max_rise
        and _is_solid_side(world, platform, normal)
    )


@helper
def _get_elevation_hit_fraction(
    world: Record, shape: int, path: int, step: int, near: float, far: float
) -> float:
    """Return the fraction of `step` at which the path enters the prism of `shape`, or infinity.

    It overlaps the shape in the plane from fraction `near` to `far`.
    """
    low, high = get_elevation_range(world, shape)
    start, end = row(PATH_POINT, path, step).elevation, row(PATH_POINT, path, step + 1).elevation
    if world.is_point_prediction:
        return get_prism_entry_fraction((low, high), (start, end), near, far)
    margin = get_body_state(world, world.prediction_shape).min_extent - ELEVATION_TOLERANCE
    if low - margin < start < high + margin:
        return near
    is_crossed = low - margin < max(start, end) and min(start, end) < high + margin
    return 1.0 if is_crossed and far >= 1.0 else math.inf


@helper
def get_path_hit_fraction(world: Record, shape: int, path: int, step: int) -> float:
    """Return the fraction of `step` of `path` at which it hits `shape`, or infinity."""
    aabb, body = get_shape(shape), get_shape_body(shape)
    body_state = get_body_state(world, world.prediction_shape)
    start, end = get_path_position(path, step), get_path_position(path, step + 1)
    radius = body_state.min_extent
    if is_kinematic(body):
        start = to_present_frame(body, start, step * world.dt)
        end = to_present_frame(body, end, (step + 1) * world.dt)
        if not world.is_point_prediction:  # in a rotating frame, a straight path is curved
            angle = abs(body.spin) * world.dt
            arm_length = length(start - body.centre)
            radius += angle * (2.0 * length(end - start) + 3.0 * angle * arm_length) / 8.0
    translation = end - start
    half_size = (radius + DISTANCE_EPSILON) * (1 + 1j)
    if not intersects_swept_box(aabb.low, aabb.high, start, translation, half_size):
        return math.inf
    distance = length(translation)
    direction = unit(translation) if distance else 1 + 0j
    near, far, normal, _ = intersect_line(get_convex_proxy(shape, True), start, direction, radius)
    # A path may leave the shape that it starts on, and may end just touching one.
    is_leaving = step == 0 and far <= min(distance, -near)
    if near > far or near >= distance - DISTANCE_EPSILON or far <= DISTANCE_EPSILON or is_leaving:
        return math.inf
    if is_one_way(world, shape) and not world.is_point_prediction:
        is_stopped = near >= -DISTANCE_EPSILON and _is_solid_side(world, shape, normal)
        for point in (start, end):
            is_stopped |= _may_land_on(world, shape, point, translation, radius)
        if not is_stopped:
            return math.inf
    near_fraction = near / distance if near > 0.0 else 0.0
    if body_state.has_elevation:
        return _get_elevation_hit_fraction(world, shape, path, step, near_fraction, far / distance)
    return near_fraction


@helper
def _test_shape(world: Record, shape: int, path: int, first_step: int, hit: PathHit) -> PathHit:
    """Return the earlier of `hit` and the first hit on `shape` from `first_step` on."""
    hit_step, _, hit_fraction = hit
    for step in range(first_step, hit_step + 1):
        fraction = get_path_hit_fraction(world, shape, path, step)
        if fraction < (hit_fraction if step == hit_step else math.inf):
            return step, shape, fraction
    return hit


@helper
def get_path_bounds(path: int, first: int, last: int) -> tuple[complex, complex]:
    """Return the centre and the half size of the AABB of points `first` to `last` of `path`."""
    left = bottom = math.inf
    right = top = -math.inf
    for step in range(first, last + 1):
        point = get_path_position(path, step)
        left, right = min(left, point.real), max(right, point.real)
        bottom, top = min(bottom, point.imag), max(top, point.imag)
    return complex(left + right, bottom + top) * 0.5, complex(right - left, top - bottom) * 0.5


@helper
def find_kinematic_path_hit(
    world: Record, query_filter: Filter, path: int, first_step: int, hit: PathHit
) -> PathHit:
    """Return the earlier of `hit` and the first hit on a kinematic shape from `first_step` on.

    Only shapes that pass `query_filter` are tested.
    """
    if not world.kinematic_count:
        return hit
    dt = world.dt
    hit_step, hit_shape, hit_fraction = hit
    path_centre, path_half_size = get_path_bounds(path, first_step, hit_step + 1)
    path_radius = length(path_half_size)
    for index in range(world.kinematic_count):
        entry = row(KINEMATIC, world.kinematics, index)
        body = get_kinematic_body(world, entry)
        margin = get_body_state(world, world.prediction_shape).min_extent
        margin += entry.radius * (1.0 + abs(body.spin) * dt)
        if not comes_within_distance(
            body, first_step * dt, (hit_step + 1) * dt, path_centre, path_radius + margin
        ):
            continue
        for start in range(first_step, hit_step + 1, _BATCH_STEPS):
            end = min(start + _BATCH_STEPS, hit_step + 1)
            centre, half_size = get_path_bounds(path, start, max(start, end))
            is_near = comes_within_distance(
                body, start * dt, end * dt, centre, length(half_size) + margin
            )
            shape = body.first_shape if is_near else 0
            while shape:
                if get_filtered_shape_index(world, shape, query_filter):
                    limit = (end - 1, 0, math.inf)
                    if end > hit_step:
                        limit = (hit_step, hit_shape, hit_fraction)
                    step, found_shape, fraction = _test_shape(world, shape, path, start, limit)
                    if found_shape:
                        hit_step, hit_shape, hit_fraction = step, found_shape, fraction
                shape = get_shape(shape).next_shape
    return hit_step, hit_shape, hit_fraction


@helper
def _find_stationary_path_hit(
    world: Record, query_filter: Filter, path: int, first: int, last: int
) -> PathHit:
    """Return the first hit on a static or dynamic shape between points `first` and `last`."""
    radius = get_body_state(world, world.prediction_shape).min_extent
    for start in range(first, last, _BATCH_STEPS):
        end = min(start + _BATCH_STEPS, last)
        origin = get_path_position(path, start)
        chord = get_path_position(path, end) - origin
        max_x = max_y = 0.0  # of the path's deviation from the chord
        for step in range(start + 1, end):
            fraction = (step - start) / (end - start)
            deviation = get_path_position(path, step) - origin - chord * fraction
            max_x, max_y = max(max_x, abs(deviation.real)), max(max_y, abs(deviation.imag))
        half_size = complex(max_x, max_y) + (radius + DISTANCE_EPSILON) * (1 + 1j)
        hit = end - 1, 0, math.inf
        for node in get_tree_roots(world):
            while node:
                shape, node = traverse_tree(node, origin, chord, half_size, 0j)
                shape_index = get_filtered_shape_index(world, shape, query_filter)
                if shape_index and not is_kinematic(get_shape_body(shape)):
                    hit = _test_shape(world, shape, path, start, hit)
        _, hit_shape, _ = hit
        if hit_shape:
            return hit
    return last - 1, 0, math.inf


@helper
def find_first_path_hit(
    world: Record, query_filter: Filter, path: int, first: int, last: int
) -> PathHit:
    """Return the first hit between points `first` and `last` of `path`, or `(last, 0, 0.0)`.

    Only shapes that pass `query_filter` are tested.
    """
    hit = _find_stationary_path_hit(world, query_filter, path, first, last)
    step, shape, fraction = find_kinematic_path_hit(world, query_filter, path, first, hit)
    return (step, shape, fraction) if shape else (last, 0, 0.0)


@helper
def truncate_path(world: Record, path: int, hit: PathHit) -> None:
    """Move the end of the step of `hit` to the hit position, carried along by a kinematic shape."""
    step, shape, fraction = hit
    start, end = row(PATH_POINT, path, step), row(PATH_POINT, path, step + 1)
    body = get_shape_body(shape)
    end.elevation = start.elevation + (end.elevation - start.elevation) * fraction
    if not is_kinematic(body):
        end.position = start.position + (end.position - start.position) * fraction
        return
    end_time = (step + 1) * world.dt
    present_start = to_present_frame(body, start.position, step * world.dt)
    present_end = to_present_frame(body, end.position, end_time)
    present_hit = present_start + (present_end - present_start) * fraction
    end.position = to_future_frame(body, present_hit, end_time)
