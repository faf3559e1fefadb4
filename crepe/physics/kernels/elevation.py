"""2.5D motion: integration and collision along the elevation axis of a top-down scene.

The inputs are a body's elevation, its vertical velocity and the shapes that it overlaps.

The simulation and predictions share it. It runs after each step in the plane, during which
elevations are constant. A shape is a prism over its 2D geometry. A body that was above a prism and
now overlaps it in the plane cannot sink below its top, and likewise for one that was below. The
ground is at elevation 0, and a body's weight exerts no force on what supports it.
"""

import math
from typing import NamedTuple

from crepe.native.jit import Record, helper
from crepe.native.vector_math import length
from crepe.physics.kernels.accessors import (
    ELEVATION_TOLERANCE,
    get_body,
    get_convex_proxy,
    get_elevation_range,
    get_point_velocity,
    get_shape,
    get_shape_body,
    get_shape_index,
    get_tree_roots,
    is_ignoring,
    passes_collision_filter,
    traverse_tree,
)
from crepe.physics.kernels.ballistics import get_vertical_flight_parameters, integrate_velocity
from crepe.physics.kernels.convex_distance import DISTANCE_EPSILON, compute_separation
from crepe.physics.kernels.restitution import STATIC_THRESHOLD_STEPS, combine_restitution

_GROUND_FRICTION = math.sqrt(0.6)  # that of the default material, as a Chipmunk shape stores it
_MAX_BOUNCE_SLIP_LOSS = 1 / 3  # the fraction of its speed that a sliding disc loses until it rolls


class Clearance(NamedTuple):
    """How far a body can move along the elevation axis, and the shapes that limit it."""

    floor_distance: float
    floor_shape: int
    """0 for the ground."""
    ceiling_distance: float
    ceiling_shape: int


@helper
def get_ground_clearance(world: Record, shape: int) -> Clearance:
    """Return the clearance of `shape` with the ground as the only obstacle."""
    low, _ = get_elevation_range(world, shape)
    return Clearance(low if low > -math.inf else math.inf, 0, math.inf, 0)


@helper
def limit_clearance(world: Record, shape: int, other: int, clearance: Clearance) -> Clearance:
    """Return `clearance`, reduced if `other` is under or over `shape`."""
    low, high = get_elevation_range(world, shape)
    other_low, other_high = get_elevation_range(world, other)
    floor_distance, floor_shape, ceiling_distance, ceiling_shape = clearance
    is_floor = -ELEVATION_TOLERANCE <= low - other_high <= floor_distance
    is_ceiling = -ELEVATION_TOLERANCE <= other_low - high < ceiling_distance
    if not (is_floor or is_ceiling):
        return clearance
    separation, _, _ = compute_separation(
        get_convex_proxy(shape, True), 0j, 1 + 0j, get_convex_proxy(other, True)
    )
    if separation > -DISTANCE_EPSILON:
        return clearance
    if is_floor:
        return Clearance(low - other_high, other, ceiling_distance, ceiling_shape)
    return Clearance(floor_distance, floor_shape, other_low - high, other)


@helper
def _apply_friction(body: Record, surface: int, impulse: float, max_fraction: float) -> None:
    """Apply Coulomb friction for a normal `impulse` per kilogram. `surface` is 0 for the ground.

    It removes at most `max_fraction` of the slip velocity.
    """
    friction, slip = _GROUND_FRICTION, body.velocity
    if surface:
        friction = get_shape(surface).friction
        slip -= get_shape(surface).surface_velocity
        slip -= get_point_velocity(get_shape_body(surface), body.centre)
    max_impulse = friction * get_shape(body.first_shape).friction * impulse
    fraction = min(max_impulse / length(slip), max_fraction) if slip != 0j else max_fraction
    body.velocity -= slip * fraction
    body.spin -= body.spin * fraction


@helper
def integrate_elevation(
    world: Record, body_state: Record, body: Record, clearance: Clearance
) -> None:
    """Advance the elevation by one step, and bounce or rest at the limits of `clearance`."""
    dt = world.dt
    gravity = world.vertical_gravity * body_state.gravity_scale
    parameters = get_vertical_flight_parameters(
        (0j, 0j, body_state.damping, body_state.drag, dt), gravity
    )
    start_speed = body_state.vertical_speed
    free_speed = integrate_velocity(1j * start_speed, *parameters).imag
    rise = start_speed * dt
    was_landed = body_state.is_landed
    is_landed = (
        rise <= ELEVATION_TOLERANCE - clearance.floor_distance
        and min(start_speed, free_speed) <= 0.0
    )
    body_state.is_landed = is_landed
    body_state.is_on_ground = is_landed and not clearance.floor_shape
    body_state.landing_speed = 0.0
    if not (is_landed or rise > clearance.ceiling_distance):
        body_state.elevation += rise
        body_state.vertical_speed = free_speed
        return
    surface = clearance.floor_shape if is_landed else clearance.ceiling_shape
    restitution = get_shape(body.first_shape).restitution
    if surface:
        restitution = combine_restitution(body.first_shape, surface)
    rise = -clearance.floor_distance if is_landed else clearance.ceiling_distance
    # The speed at the surface, from conservation of energy, so that a bounce gains none.
    speed = math.sqrt(max((start_speed + 0.5 * gravity * dt) ** 2 - 2.0 * gravity * rise, 0.0))
    is_impact = speed > STATIC_THRESHOLD_STEPS * abs(gravity) * dt
    rebound_speed = max(restitution * speed - 0.5 * abs(gravity) * dt, 0.0) if is_impact else 0.0
    body_state.elevation += rise
    body_state.vertical_speed = rebound_speed if is_landed else -rebound_speed
    impulse = abs(body_state.vertical_speed - free_speed)
    _apply_friction(body, surface, impulse, _MAX_BOUNCE_SLIP_LOSS if rebound_speed else 1.0)
    if is_landed and is_impact and not was_landed:
        body_state.landing_speed = speed
        body_state.landing_shape_index = get_shape_index(world, surface) if surface else 0


@helper
def step_elevation(world: Record, body_state: Record) -> None:
    """After Chipmunk's step, move an awake dynamic body that has an elevation."""
    body = get_body(body_state.body)
    shape = body.first_shape
    if not shape:
        return
    clearance = Clearance(math.inf, 0, math.inf, 0)
    while shape:
        shape_view = get_shape(shape)
        shape_index = get_shape_index(world, shape)
        ground_distance = get_ground_clearance(world, shape).floor_distance
        if shape_index and ground_distance < clearance.floor_distance:
            clearance = Clearance(
                ground_distance, 0, clearance.ceiling_distance, clearance.ceiling_shape
            )
        centre = (shape_view.low + shape_view.high) / 2
        half_size = (shape_view.high - shape_view.low) / 2
        for root in get_tree_roots(world):
            node = root if shape_index and not shape_view.sensor else 0
            while node:
                other, node = traverse_tree(node, centre, 0j, half_size, 0j)
                if (
                    other
                    and get_shape_index(world, other)
                    and not get_shape(other).sensor
                    and passes_collision_filter(shape, other)
                    and not is_ignoring(world, shape, other)
                ):
                    clearance = limit_clearance(world, shape, other, clearance)
        shape = shape_view.next_shape
    integrate_elevation(world, body_state, body, clearance)
    world.any_landing |= body_state.landing_speed > 0.0
    if body_state.vertical_speed or not body_state.is_on_ground:
        body.idle_time = 0.0
