"""Continuous collision detection (CCD) by motion clamping at the time of impact (TOI).

The inputs are the bodies' velocities before a step or substep. Where a body would tunnel, its
motion is clamped through its bias velocity. The step then ends with the shapes just touching and
the true velocity intact, and Chipmunk's solver handles the impact like any other contact.

Obstacles are found in the two AABB trees and in `world.swept_aabbs`. Every body either has swept
AABBs, or moves by at most `world.max_travel`, by which searches of the dynamic tree are enlarged.
"""

import math
from typing import NamedTuple

from crepe.native.jit import Record, helper, row
from crepe.native.vector_math import dot, length, rotation, unit
from crepe.physics.kernels.accessors import (
    ConvexProxy,
    can_collide,
    get_body,
    get_body_state,
    get_convex_proxy,
    get_deep_penetration,
    get_shape,
    get_shape_body,
    get_shape_index,
    get_shape_state,
    get_space,
    get_step_rotation,
    get_step_translation,
    get_tree_roots,
    intersects_swept_box,
    is_dynamic,
    is_ignoring,
    is_static,
    traverse_tree,
)
from crepe.physics.kernels.ccd_candidates import (
    extend_translation_bounds,
    get_safe_travel,
    mark_ccd_candidates,
)
from crepe.physics.kernels.chipmunk_layout import CP_ARBITER, CP_CONSTRAINT
from crepe.physics.kernels.contact_events import enqueue_contact_event, has_contact_listener
from crepe.physics.kernels.convex_distance import get_edge, get_edge_count
from crepe.physics.kernels.free_aabb import stays_in_free_aabb
from crepe.physics.kernels.layout import (
    BODY,
    DEEP_PENETRATION,
    LINEAR_SLOP,
    PASS_THROUGH,
    SHAPE,
    SWEPT_AABB,
)
from crepe.physics.kernels.one_way import passes_one_way
from crepe.physics.kernels.restitution import combine_restitution
from crepe.physics.kernels.time_of_impact import NO_IMPACT, compute_time_of_impact
from crepe.table import get_field_offset

FAST_BODY_DISTANCE = 0.5
"""A body that travels farther in a step, in metres, gets swept AABBs."""
MAX_SWEPT_KINEMATIC_SHAPES = 64
"""Up to this many, kinematic shapes all get swept AABBs, which avoids a dynamic tree search."""
MAX_CLAMPS = 8
"""The most times that one body's motion is clamped in one pass."""
MAX_CCD_PASSES = 4

STATIC_SCOPE, KINEMATIC_SCOPE, DYNAMIC_SCOPE, SENSOR_SCOPE = range(4)
"""The obstacles of a search. Each of the first three includes those before it."""
STATIC_TREE, DYNAMIC_TREE, SWEPT_LIST = range(3)
"""The sources of candidate shapes, in the order in which they are searched."""

_BOUNCE_DEPTH_FRACTION = 0.005  # of `min_extent`: shallow enough to keep a bounce's direction
_SHAPE_ROW_SIZE = SHAPE.itemsize
_CENTROID_OFFSET = get_field_offset(SHAPE, "centroid")


class Impact(NamedTuple):
    time: float
    """As a fraction of the step, or NO_IMPACT."""
    normal: complex
    """Of the obstacle, in the world frame."""
    initial_separation: float
    obstacle: int
    centroid_shape_index: int
    """If the impact is that of a shape's centroid, and not of its surface, the shape's row."""


@helper
def get_max_travel(body_state: Record, dt: float) -> float:
    """Return an upper bound on the distance that any point of the body moves in the step."""
    body = get_body(body_state.body)
    rotation_travel = min(abs(get_step_rotation(body, dt)), 2.0) * body_state.max_extent
    return float(length(get_step_translation(body, dt)) + rotation_travel)


@helper
def may_penetrate_deeply(body_state: Record, travel: float) -> bool:
    """Return whether moving by `travel` could leave the body deep in a stationary shape."""
    return bool(body_state.deeply_penetrating or travel > get_deep_penetration(body_state))


@helper
def _get_rotated_aabb(body_state: Record, shape: int, dt: float) -> tuple[complex, complex]:
    """Return the shape's AABB, enlarged by the most that the step's rotation can add to it."""
    aabb = get_shape(shape)
    angle = min(abs(get_step_rotation(get_shape_body(shape), dt)), 2.0)
    padding = angle * body_state.max_extent * (1 + 1j)
    return aabb.low - padding, aabb.high + padding


@helper
def count_kinematic_shapes(body: Record) -> int:
    """Return the number of shapes of `body`, or 0 if it is dynamic."""
    count = 0
    shape = 0 if is_dynamic(body) else body.first_shape
    while shape:
        count += 1
        shape = get_shape(shape).next_shape
    return count


@helper
def add_swept_aabbs(world: Record, body_state: Record) -> None:
    """Append a SWEPT_AABB for the coming step for each of the body's shapes."""
    body = get_body(body_state.body)
    translation = get_step_translation(body, world.dt)
    first_index = world.swept_aabb_count
    shape = body.first_shape
    while shape:
        if get_shape_index(world, shape):
            low, high = _get_rotated_aabb(body_state, shape, world.dt)
            swept = row(SWEPT_AABB, world.swept_aabbs, world.swept_aabb_count)
            swept.shape, swept.body = shape, body_state.body
            swept.low = low + complex(min(translation.real, 0.0), min(translation.imag, 0.0))
            swept.high = high + complex(max(translation.real, 0.0), max(translation.imag, 0.0))
            world.swept_aabb_count += 1
        shape = get_shape(shape).next_shape
    for index in range(first_index, world.swept_aabb_count):
        row(SWEPT_AABB, world.swept_aabbs, index).next_body_index = world.swept_aabb_count


@helper
def classify_ccd_body(world: Record, body_state: Record) -> None:
    """Set the body's `needs_ccd`, and add it to either the swept AABBs or `world.max_travel`."""
    is_body_dynamic = is_dynamic(get_body(body_state.body))
    travel = get_max_travel(body_state, world.dt)
    if travel > FAST_BODY_DISTANCE or not (world.kinematic_list_overflow or is_body_dynamic):
        add_swept_aabbs(world, body_state)
    else:
        world.max_travel = max(world.max_travel, travel)
    if is_body_dynamic:
        extend_translation_bounds(world, body_state)
    body_state.needs_ccd = (
        is_body_dynamic
        and may_penetrate_deeply(body_state, travel)
        and not stays_in_free_aabb(world, body_state, travel)
    )


@helper
def _compute_impact(world: Record, shape: int, obstacle: int) -> Impact:
    """Return where to stop `shape` if it, or its centroid, would go too deep into `obstacle`."""
    body, other = get_shape_body(shape), get_shape_body(obstacle)
    proxy, other_proxy = get_convex_proxy(shape, False), get_convex_proxy(obstacle, False)
    min_extent = get_shape_state(world, shape).min_extent
    dt = world.dt
    impact = Impact(NO_IMPACT, 0j, 0.0, obstacle, 0)
    if not other_proxy.vertex_count:
        return impact
    if is_dynamic(other) and combine_restitution(shape, obstacle):
        depth = min(_BOUNCE_DEPTH_FRACTION * min_extent, 0.5 * LINEAR_SLOP)
        time, normal, separation = compute_time_of_impact(
            body, proxy, other, other_proxy, dt, -depth, depth
        )
        if separation > 0.0:
            return Impact(time, normal, separation, obstacle, 0)
    # Each of the two tests has a depth that triggers clamping, and a shallower one to clamp at.
    # Resting and sliding contacts lie between the two, and so are not clamped.
    time, normal, separation = compute_time_of_impact(
        body, proxy, other, other_proxy, dt, -DEEP_PENETRATION, 0.2 * DEEP_PENETRATION
    )
    if time < NO_IMPACT:
        # A body that a script drives into a wall in every step must not creep in.
        tolerance = 0.2 * LINEAR_SLOP if separation > -LINEAR_SLOP else 1e-5
        time, normal, separation = compute_time_of_impact(
            body, proxy, other, other_proxy, dt, -0.5 * LINEAR_SLOP, tolerance
        )
        impact = Impact(time, normal, separation, obstacle, 0)
    # The depth that the first test allows can exceed a thin shape's inscribed radius.
    if max(DEEP_PENETRATION, 0.2 * DEEP_PENETRATION - separation) > 0.75 * min_extent:
        shape_index = get_shape_index(world, shape)
        centroid_address = world.shapes + shape_index * _SHAPE_ROW_SIZE + _CENTROID_OFFSET
        centroid = ConvexProxy(centroid_address, 1, 0.0)
        time, normal, centroid_separation = compute_time_of_impact(
            body, centroid, other, other_proxy, dt, 0.25 * min_extent, 1e-9
        )
        if time < NO_IMPACT and centroid_separation > 0.0:
            time, normal, _ = compute_time_of_impact(
                body, centroid, other, other_proxy, dt, 0.5 * min_extent, 1e-9
            )
            if time < impact.time:
                impact = Impact(time, normal, separation, obstacle, shape_index)
    return impact


@helper
def _report_pass_through(world: Record, shape: int, other: int) -> None:
    """Queue a PASS_THROUGH event if the shapes, one a sensor, begin to overlap in this step."""
    proxy, other_proxy = get_convex_proxy(shape, False), get_convex_proxy(other, False)
    time, _, separation = compute_time_of_impact(
        get_shape_body(shape), proxy, get_shape_body(other), other_proxy, world.dt, 0.0, 1e-4
    )
    if time < NO_IMPACT and separation > 0.0:
        enqueue_contact_event(world, PASS_THROUGH, shape, other, 0j, 0j, 0.0)


@helper
def _has_separating_edge(world: Record, shape: int, obstacle: int) -> bool:
    """Return whether the body's bounding circle stays outside one of the obstacle's edges."""
    body, other = get_shape_body(shape), get_shape_body(obstacle)
    other_proxy = get_convex_proxy(obstacle, True)
    dt = world.dt
    travel = length(get_step_translation(body, dt) - get_step_translation(other, dt))
    travel += abs(get_step_rotation(other, dt)) * (length(body.centre - other.centre) + travel)
    min_distance = travel + get_body_state(world, shape).max_extent
    min_distance = min_distance + get_convex_proxy(shape, True).radius + other_proxy.radius
    for index in range(get_edge_count(other_proxy)):
        edge = get_edge(other_proxy.vertices, index)
        if dot(edge.normal, body.centre - edge.point) > min_distance:
            return True
    return False


@helper
def _bounding_circles_miss(world: Record, shape: int, obstacle: int, max_time: float) -> bool:
    """Return whether the bounding circles of two moving bodies stay apart until `max_time`."""
    body, other = get_shape_body(shape), get_shape_body(obstacle)
    offset = body.centre - other.centre
    translation = get_step_translation(body, world.dt) - get_step_translation(other, world.dt)
    closest_time = -dot(offset, translation) / max(dot(translation, translation), 1e-18)
    closest_time = min(max(closest_time, 0.0), max_time, 1.0)
    radii = get_body_state(world, shape).max_extent + get_convex_proxy(shape, True).radius
    radii += get_body_state(world, obstacle).max_extent + get_convex_proxy(obstacle, True).radius
    return bool(length(offset + translation * closest_time) > radii)


@helper
def _are_jointed(body_address: int, other_address: int) -> bool:
    address = get_body(body_address).first_constraint
    while address:
        constraint = row(CP_CONSTRAINT, address, 0)
        if other_address in (constraint.a, constraint.b):
            return True
        address = constraint.next_of_a if constraint.a == body_address else constraint.next_of_b
    return False


@helper
def _is_discrete_pair(world: Record, shape: int, obstacle: int) -> bool:
    """Return whether two dynamic bodies need no CCD: they are slow or jointed, and no bullet."""
    if get_body_state(world, shape).is_bullet:
        return False
    body, other = get_shape_body(shape), get_shape_body(obstacle)
    safe_travel = get_safe_travel(
        get_shape_state(world, shape).min_extent + get_shape_state(world, obstacle).min_extent,
        combine_restitution(shape, obstacle),
    )
    travel = length(get_step_translation(body, world.dt) - get_step_translation(other, world.dt))
    return travel <= safe_travel or _are_jointed(get_shape(shape).body, get_shape(obstacle).body)


@helper
def _is_contact_rejected(world: Record, shape: int, obstacle: int) -> bool:
    """Return whether a pymunk handler rejected the contact of two shapes that overlap."""
    if not get_body_state(world, shape).has_rejected_contact:
        return False
    body_address = get_shape(shape).body
    address = get_body(body_address).first_arbiter
    while address:
        arbiter = row(CP_ARBITER, address, 0)
        if obstacle in (arbiter.shape_a, arbiter.shape_b):
            return False
        address = arbiter.next_of_a if arbiter.body_a == body_address else arbiter.next_of_b
    return True


@helper
def _test_obstacle(world: Record, shape: int, obstacle: int, scope: int, first: Impact) -> Impact:
    """Return the earlier of `first` and the impact with `obstacle`, if that is in `scope`."""
    if not can_collide(world, shape, obstacle):
        return first
    is_sensor = get_shape(shape).sensor or get_shape(obstacle).sensor
    if scope == SENSOR_SCOPE:
        if is_sensor and has_contact_listener(world, shape, obstacle):
            _report_pass_through(world, shape, obstacle)
        return first
    other = get_shape_body(obstacle)
    obstacle_scope = (
        DYNAMIC_SCOPE
        if is_dynamic(other)
        else STATIC_SCOPE
        if is_static(other)
        else KINEMATIC_SCOPE
    )
    if is_sensor or obstacle_scope > scope:
        return first
    if obstacle_scope == DYNAMIC_SCOPE:
        if _is_discrete_pair(world, shape, obstacle):
            return first
        if _bounding_circles_miss(world, shape, obstacle, first.time):
            return first
    elif get_body_state(world, shape).is_ballistic:
        return first  # its motion is already clamped for the whole step
    if _has_separating_edge(world, shape, obstacle):
        return first
    if is_ignoring(world, shape, obstacle) or is_ignoring(world, obstacle, shape):
        return first
    impact = _compute_impact(world, shape, obstacle)
    if (
        impact.time >= first.time
        or passes_one_way(world, obstacle, impact.normal, impact.initial_separation)
        or (impact.initial_separation < 0.0 and _is_contact_rejected(world, shape, obstacle))
        or passes_one_way(world, shape, -impact.normal, impact.initial_separation)
    ):
        return first
    return impact


@helper
def _find_first_impact(
    world: Record, body_state: Record, scope: int, searches_static_tree: bool
) -> Impact:
    """Return the body's first impact with an obstacle in `scope`."""
    body = get_body(body_state.body)
    translation = get_step_translation(body, world.dt)
    static_root, dynamic_root = get_tree_roots(world)
    are_kinematics_unlisted = world.kinematic_list_overflow and not world.is_predicting
    searches_dynamic_tree = scope >= DYNAMIC_SCOPE or (
        are_kinematics_unlisted and scope == KINEMATIC_SCOPE
    )
    first = Impact(NO_IMPACT, 0j, 0.0, 0, 0)
    shape = body.first_shape
    while shape:
        low, high = _get_rotated_aabb(body_state, shape, world.dt)
        centre, half_size = (low + high) * 0.5, (high - low) * 0.5
        for source in range(SWEPT_LIST + 1 if get_shape_index(world, shape) else 0):
            node = index = 0
            if source == STATIC_TREE and searches_static_tree:
                node = static_root
            if source == DYNAMIC_TREE and searches_dynamic_tree:
                node = dynamic_root
            margin = world.max_travel * (1 + 1j) * (source == DYNAMIC_TREE)
            searches_list = source == SWEPT_LIST and scope != STATIC_SCOPE
            while node or (searches_list and index < world.swept_aabb_count):
                if node:
                    obstacle, node = traverse_tree(
                        node, centre, translation, half_size + margin, 0j
                    )
                else:
                    swept = row(SWEPT_AABB, world.swept_aabbs, index)
                    obstacle = swept.shape * intersects_swept_box(
                        swept.low, swept.high, centre, translation, half_size
                    )
                    # Skip the body's own rows, or its cost would be quadratic in its shape count.
                    index = swept.next_body_index if swept.body == body_state.body else index + 1
                if obstacle:
                    first = _test_obstacle(world, shape, obstacle, scope, first)
        shape = get_shape(shape).next_shape
    return first


@helper
def _set_step_motion(body: Record, translation: complex, angle: float, dt: float) -> None:
    """Set the bias velocities so that the step moves `body` by `translation` and `angle`."""
    body.bias_velocity = translation * (1.0 / dt) - body.velocity
    body.bias_spin = angle / dt - body.spin


@helper
def _remove_gravity_work(world: Record, body_state: Record, lost_translation: complex) -> None:
    """Remove from the velocity the work that gravity would have done over `lost_translation`.

    Without this, clamping would change the energy of a bounce.
    """
    body = get_body(body_state.body)
    direction = unit(lost_translation)
    speed = dot(body.velocity, direction)
    work = dot(get_space(world).gravity, lost_translation) * body_state.gravity_scale
    if work < 0.0 and speed**2 < -20.0 * work:
        return  # energy cannot always be removed from a slow body, so it is never added to one
    new_speed = math.copysign(math.sqrt(max(speed**2 - 2.0 * work, 0.0)), speed)
    change = direction * (new_speed - speed)
    body.velocity += change
    body_state.free_velocity += change


@helper
def _clamp_motion(world: Record, body_state: Record, impact: Impact, may_slide: bool) -> None:
    """Clamp the body's motion at `impact`. With `may_slide`, an overlap keeps tangential motion."""
    time, normal, separation, obstacle, centroid_shape_index = impact
    dt = world.dt
    body, other = get_body(body_state.body), get_shape_body(obstacle)
    other_state = get_body_state(world, obstacle)
    translation = get_step_translation(body, dt)
    other_translation, other_angle = get_step_translation(other, dt), get_step_rotation(other, dt)
    if is_dynamic(other) and other_state.body:
        other_state.needs_wake = other.sleeping != 0  # so that its contacts take part in the impact
    if is_dynamic(other) and length(other_translation) > FAST_BODY_DISTANCE:
        # Both bodies stop at the time of impact.
        if other_state.body:
            _remove_gravity_work(world, other_state, other_translation * (1.0 - time))
        _set_step_motion(other, other_translation * time, other_angle * time, dt)
        clamped = translation * time
        angle = get_step_rotation(body, dt) * time
    else:
        # From the time of impact on, the body moves with the obstacle.
        arm = body.centre - other.centre + (translation - other_translation) * time
        carried_angle = other_angle * (1.0 - time)
        clamped = (
            translation * time
            + other_translation * (1.0 - time)
            + arm * (rotation(carried_angle) - 1.0)
        )
        angle = get_step_rotation(body, dt) * time + (carried_angle if body.inverse_moment else 0.0)
    if separation < 0.0 and may_slide:
        remainder = translation - clamped
        clamped += remainder - normal * min(dot(remainder, normal), 0.0)
        if centroid_shape_index:
            # A thin shape has one end in the air, where the solver has no contact. Unless it may
            # rotate about its centroid, it stays in that pose indefinitely and gains speed.
            centroid = row(SHAPE, world.shapes, centroid_shape_index).centroid
            arm = (centroid - body.local_centre) * body.rotation
            # A larger rotation could skip past the pose in which it lies flat.
            max_angle = max(0.8 * body_state.min_extent / body_state.max_extent, abs(angle))
            angle = min(max(get_step_rotation(body, dt), -max_angle), max_angle)
            clamped -= normal * min(angle * dot(1j * arm, normal), 0.0)
    if combine_restitution(body.first_shape, obstacle):
        lost_translation = translation - clamped
        if not is_dynamic(other):  # `compute_effective_restitution` corrects the normal component
            lost_translation -= normal * dot(lost_translation, normal)
        _remove_gravity_work(world, body_state, lost_translation)
    _set_step_motion(body, clamped, angle, dt)
    travel = get_max_travel(body_state, dt)
    world.max_travel = min(max(world.max_travel, travel), FAST_BODY_DISTANCE)
    body_state.toi_fraction *= time
    body_state.is_ballistic = False
    body_state.needs_wake = body.sleeping != 0


@helper
def solve_body_ccd(
    world: Record, body_state: Record, scope: int, searches_static_tree: bool
) -> int:
    """Clamp the body's motion until it has no impact in `scope`. Return the number of clamps.

    After a clamp, the static tree is searched regardless of `searches_static_tree`.
    """
    for clamp_count in range(MAX_CLAMPS):
        # A body that is crushed has no valid motion. Static obstacles then take priority.
        search_scope = STATIC_SCOPE if clamp_count == MAX_CLAMPS - 1 else scope
        impact = _find_first_impact(
            world, body_state, search_scope, searches_static_tree or clamp_count > 0
        )
        if impact.time >= NO_IMPACT:
            return clamp_count
        _clamp_motion(world, body_state, impact, clamp_count < MAX_CLAMPS // 2)
    return MAX_CLAMPS


@helper
def solve_ccd(world: Record, body_count: int) -> None:
    """Clamp the motion of every dynamic body that would tunnel, after `classify_ccd_body`.

    The first pass tests static and kinematic obstacles, and later passes dynamic ones too. It sets
    `needs_wake` on sleeping bodies that are hit, and reports the sensors that fast bodies pass.
    """
    mark_ccd_candidates(world, body_count)
    any_dynamic_ccd = False
    any_moving_obstacle = world.swept_aabb_count > 0 or world.kinematic_list_overflow
    for pass_index in range(MAX_CCD_PASSES):
        is_first_pass = pass_index == 0
        has_clamped = False
        for index in range(1, body_count):
            body_state = row(BODY, world.bodies, index)
            uses_dynamic_ccd = body_state.is_bullet or body_state.needs_dynamic_ccd
            if not (any_moving_obstacle or body_state.needs_ccd or uses_dynamic_ccd):
                continue
            if not (body_state.body and is_dynamic(get_body(body_state.body))):
                continue
            any_dynamic_ccd |= uses_dynamic_ccd
            is_fast = body_state.needs_ccd
            if not is_first_pass:
                is_fast = may_penetrate_deeply(body_state, get_max_travel(body_state, world.dt))
            is_awake = not get_body(body_state.body).sleeping
            if not is_first_pass and uses_dynamic_ccd and (is_awake or world.swept_aabb_count):
                # After a pass that does not clamp it, only a bullet is searched again.
                clamp_count = solve_body_ccd(world, body_state, DYNAMIC_SCOPE, is_fast)
                body_state.needs_dynamic_ccd = clamp_count > 0
                has_clamped |= clamp_count > 0
            elif (is_fast and is_first_pass) or any_moving_obstacle:
                solve_body_ccd(world, body_state, KINEMATIC_SCOPE, is_fast)
        if not (any_dynamic_ccd if is_first_pass else has_clamped):
            break
    for index in range(1, body_count if world.has_listeners else 0):
        body_state = row(BODY, world.bodies, index)
        min_travel = max(body_state.min_extent, DEEP_PENETRATION)
        if body_state.body and get_max_travel(body_state, world.dt) > min_travel:
            _find_first_impact(world, body_state, SENSOR_SCOPE, True)
