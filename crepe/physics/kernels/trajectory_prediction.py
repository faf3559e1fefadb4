"""Trajectory prediction: a proxy body, which is in no space, runs through the step's own code.

The inputs are a projectile's parameters and a path: the address of PATH_POINT rows, one for the
start and one for the end of each step. The prediction body shares the integrator, CCD and the
circle contact solver with the simulation, and leaves every other body as it found it.
"""

import math

from crepe.native.jit import Record, helper, row
from crepe.native.vector_math import dot, length
from crepe.physics.kernels.accessors import (
    elevations_overlap,
    get_body_state,
    get_shape_body,
    get_shape_state,
    get_space,
    get_step_translation,
    get_tree_roots,
    is_dynamic,
    is_static,
    traverse_tree,
)
from crepe.physics.kernels.ballistics import FlightParameters
from crepe.physics.kernels.ccd import (
    KINEMATIC_SCOPE,
    MAX_CCD_PASSES,
    MAX_CLAMPS,
    SWEPT_LIST,
    get_max_travel,
    may_penetrate_deeply,
    solve_body_ccd,
)
from crepe.physics.kernels.chipmunk_layout import CP_CIRCLE
from crepe.physics.kernels.circle_contact_solver import (
    add_circle_contact,
    get_contact_constraint,
    solve_circle_contacts,
)
from crepe.physics.kernels.convex_distance import DISTANCE_EPSILON
from crepe.physics.kernels.elevation import (
    Clearance,
    get_ground_clearance,
    integrate_elevation,
    limit_clearance,
)
from crepe.physics.kernels.extrapolation import (
    advance_swept_bodies,
    collect_kinematic_bodies,
    collect_nearby_swept_aabbs,
    restore_swept_geometry,
    save_swept_geometry,
)
from crepe.physics.kernels.integration import apply_flight_forces
from crepe.physics.kernels.layout import IGNORED_SERIAL, PATH_POINT, SWEPT_AABB
from crepe.physics.kernels.obstruction import (
    PathHit,
    get_path_hit_fraction,
    get_path_position,
    truncate_path,
)
from crepe.physics.kernels.spatial_queries import Filter, get_filtered_shape_index

type ProjectileParameters = tuple[float, float, float, float, float, float, float, float, float]
"""`radius, gravity_scale, damping, drag, angular_damping, restitution, friction, mass, is_point`.

`is_point` is 1.0 for a point projectile, and 0.0 for a circular rigid body.
"""

_SWEPT_AABB_SIZE = SWEPT_AABB.itemsize
_KINEMATIC_MARGIN = 0.5  # metres by which one kinematic body may push the body towards another


@helper
def get_flight_parameters(
    world: Record, gravity_scale: float, damping: float, drag: float
) -> FlightParameters:
    """Return the world's parameters for this `gravity_scale`, `damping` (1/s) and `drag` (1/m)."""
    return get_space(world).gravity * gravity_scale, world.wind, damping, drag, world.dt


@helper
def begin_prediction(
    world: Record, query_filter: Filter, projectile: ProjectileParameters, has_elevation: bool
) -> None:
    """Give the prediction body the parameters of `projectile`, and an elevation if it has one.

    It collides with the layers of `query_filter`, and passes through its first ignored object.
    """
    radius, gravity_scale, damping, drag, angular_damping = projectile[:5]
    restitution, friction, mass, is_point = projectile[5:]
    layer_mask, _, ignored_count, _, _ = query_filter
    shape = row(CP_CIRCLE, world.prediction_shape, 0)
    shape.radius = radius
    shape.restitution, shape.friction = restitution, math.sqrt(friction)
    shape.mask = layer_mask
    body = get_shape_body(world.prediction_shape)
    moment = mass * radius**2 / 2
    body.mass, body.inverse_mass = mass, 1 / mass
    body.moment, body.inverse_moment = moment, 1 / moment
    body_state = get_body_state(world, world.prediction_shape)
    body_state.gravity_scale = gravity_scale
    body_state.damping, body_state.angular_damping = damping, angular_damping
    body_state.drag = drag
    body_state.min_extent = get_shape_state(world, world.prediction_shape).min_extent = radius
    body_state.buoyancy = 1.0
    body_state.has_elevation = has_elevation
    body_state.ignored_serial = row(IGNORED_SERIAL, world.ignored_serials, 0).serial
    body_state.ignore_steps = ignored_count
    world.is_point_prediction = is_point != 0.0
    world.any_elevation |= has_elevation
    collect_kinematic_bodies(world)
    reset_prediction_contacts(world, True)


@helper
def reset_prediction_contacts(world: Record, is_launch: bool) -> None:
    """Reset the contact state to that after free flight; with `is_launch`, that of a new body."""
    body = get_shape_body(world.prediction_shape)
    body_state = get_body_state(world, world.prediction_shape)
    body.bias_velocity, body.bias_spin = 0j, 0.0
    body_state.deeply_penetrating = is_launch
    body_state.used_circle_solver = body_state.is_landed = body_state.is_on_ground = False


@helper
def is_prediction_in_contact(world: Record) -> bool:
    """Return whether the prediction body touched a shape or the ground in its last step."""
    body_state = get_body_state(world, world.prediction_shape)
    return bool(body_state.used_circle_solver or body_state.is_landed)


@helper
def _set_prediction_position(world: Record, centre: complex) -> None:
    shape = row(CP_CIRCLE, world.prediction_shape, 0)
    get_shape_body(world.prediction_shape).centre = shape.world_centre = centre
    shape.low, shape.high = centre - shape.radius * (1 + 1j), centre + shape.radius * (1 + 1j)


@helper
def set_prediction_motion(world: Record, position: complex, velocity: complex, spin: float) -> None:
    """Set the prediction body's world `position`, `velocity` and `spin`, and clear its forces."""
    body = get_shape_body(world.prediction_shape)
    body.velocity, body.spin = velocity, spin
    body.force, body.torque = 0j, 0.0
    _set_prediction_position(world, position)


@helper
def _integrate_position(world: Record, body_state: Record, body: Record) -> None:
    """Move the prediction body, as `solve_ccd` and Chipmunk's position update move a bullet."""
    body_state.body = row(CP_CIRCLE, world.prediction_shape, 0).body
    body_state.toi_fraction = 1.0
    for _ in range(MAX_CCD_PASSES):
        is_fast = may_penetrate_deeply(body_state, get_max_travel(body_state, world.dt))
        clamp_count = 0
        if is_fast or world.swept_aabb_count:
            clamp_count = solve_body_ccd(world, body_state, KINEMATIC_SCOPE, is_fast)
        if clamp_count < MAX_CLAMPS - 1:  # its last search found nothing, and so would another pass
            break
    body_state.body = 0  # so that the real step skips its row
    body_state.deeply_penetrating = False
    _set_prediction_position(world, body.centre + get_step_translation(body, world.dt))


@helper
def _collect_contacts(
    world: Record, query_filter: Filter, path: int, step: int
) -> tuple[int, Clearance, PathHit]:
    """Return the contact count, the vertical clearance, and the first hit on a dynamic shape."""
    circle = world.prediction_shape
    body_state = get_body_state(world, circle)
    start = get_path_position(path, step)
    translation = get_path_position(path, step + 1) - start
    half_size = (body_state.min_extent + DISTANCE_EPSILON) * (1 + 1j)
    contact_count = 0
    clearance = get_ground_clearance(world, circle)
    hit_shape, hit_fraction = 0, math.inf
    roots = get_tree_roots(world)
    for source in range(SWEPT_LIST + 1):
        node = roots[source] if source < SWEPT_LIST else 0
        index = 0
        while node or (source == SWEPT_LIST and index < world.swept_aabb_count):
            if node:
                shape, node = traverse_tree(node, start, translation, half_size, 0j)
            else:
                shape = row(SWEPT_AABB, world.swept_aabbs, index).shape
                index += 1
            if not get_filtered_shape_index(world, shape, query_filter):
                continue
            if is_dynamic(get_shape_body(shape)):
                fraction = get_path_hit_fraction(world, shape, path, step)
                if fraction < hit_fraction:
                    hit_shape, hit_fraction = shape, fraction
            elif source == SWEPT_LIST or is_static(get_shape_body(shape)):
                if elevations_overlap(world, circle, shape):
                    contact_count = add_circle_contact(world, circle, shape, contact_count)
                elif body_state.has_elevation:
                    clearance = limit_clearance(world, circle, shape, clearance)
    return contact_count, clearance, (step, hit_shape, hit_fraction)


@helper
def _simulate_step(world: Record, query_filter: Filter, path: int, step: int) -> tuple[float, int]:
    """Do the work of `step_prediction`, with the kinematic bodies at their poses for `step`."""
    body = get_shape_body(world.prediction_shape)
    body_state = get_body_state(world, world.prediction_shape)
    end = row(PATH_POINT, path, step + 1)
    _integrate_position(world, body_state, body)
    advance_swept_bodies(world, world.dt)
    end.position = body.centre
    end.elevation = body_state.elevation + body_state.vertical_speed * world.dt
    contact_count, clearance, hit = _collect_contacts(world, query_filter, path, step)
    _, dynamic_shape, _ = hit
    if dynamic_shape:
        truncate_path(world, path, hit)
        return 0.0, dynamic_shape
    solve_circle_contacts(world, world.prediction_shape, contact_count)
    body_state.used_circle_solver = contact_count > 0
    impact_speed = 0.0
    for index in range(contact_count):
        contact = get_contact_constraint(world, index)
        speed = dot(contact.surface_velocity - body_state.start_velocity, contact.normal)
        impact_speed = max(impact_speed, speed)
    if body_state.has_elevation:
        integrate_elevation(world, body_state, body, clearance)
        impact_speed = max(impact_speed, body_state.landing_speed)
    end.velocity, end.spin = body.velocity, body.spin
    end.elevation, end.vertical_speed = body_state.elevation, body_state.vertical_speed
    return impact_speed, 0


@helper
def step_prediction(world: Record, query_filter: Filter, path: int, step: int) -> tuple[float, int]:
    """Fill point `step + 1` of `path`, with contacts against shapes that pass `query_filter`.

    First call `set_prediction_motion`, and add any forces. Return the impact speed in m/s or 0,
    and the shape of a dynamic body that was hit or 0. After such a hit, nothing can be predicted.
    """
    body = get_shape_body(world.prediction_shape)
    body_state = get_body_state(world, world.prediction_shape)
    start = row(PATH_POINT, path, step)
    body_state.elevation, body_state.vertical_speed = start.elevation, start.vertical_speed
    apply_flight_forces(world, body_state, body, get_space(world).gravity)
    # Point projectiles still need the last step's swept AABBs, so use the buffer's second half.
    swept_aabbs, swept_aabb_count = world.swept_aabbs, world.swept_aabb_count
    world.swept_aabbs = swept_aabbs + world.shape_capacity * _SWEPT_AABB_SIZE
    world.is_predicting = True
    travel = length(body.velocity + body.bias_velocity) * world.dt
    max_distance = body_state.min_extent + travel + _KINEMATIC_MARGIN
    collect_nearby_swept_aabbs(world, step, body.centre, max_distance)
    if world.swept_aabb_count:
        saved_geometry = save_swept_geometry(world)
        advance_swept_bodies(world, step * world.dt)
        result = _simulate_step(world, query_filter, path, step)
        restore_swept_geometry(world, saved_geometry)
    else:
        result = _simulate_step(world, query_filter, path, step)
    world.swept_aabbs, world.swept_aabb_count = swept_aabbs, swept_aabb_count
    world.is_predicting = False
    return result
