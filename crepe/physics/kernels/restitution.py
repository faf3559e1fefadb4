"""Restitution: its mixing rule and threshold, and sequential two-body impacts before the solver.

The inputs are the arbiters of the current step. Chipmunk solves for the rebound of every contact at
once, which can gain energy, and does not converge far enough to keep a level box level. A two-body
impact never gains energy, and a sequence of them propagates along a row of balls as a real one
does. A body with a joint, or with a contact that has no restitution, is not a free body, so its
impacts are left to Chipmunk.
"""

import numpy as np

from crepe.native.jit import Record, helper, row
from crepe.native.vector_math import cross, dot, length, unit
from crepe.physics.kernels.accessors import (
    get_arbiter,
    get_array_item,
    get_body,
    get_body_state,
    get_point_velocity,
    get_shape,
    get_shape_body,
    get_solved_arbiters,
    get_space,
    is_dynamic,
)
from crepe.physics.kernels.chipmunk_layout import CP_ARBITER, CP_CONTACT
from crepe.physics.kernels.layout import HAS_RESTITUTION

STATIC_THRESHOLD_STEPS = 2.5
"""The restitution threshold against a static or kinematic shape, in steps of gravity."""
_DYNAMIC_THRESHOLD_STEPS = 6.0  # between two dynamic bodies
_LOADED_THRESHOLD_FACTOR = 4.0  # for a contact that had a load, without which a pile never settles
_MIN_IMPACT_SPEED = 1e-6  # m/s
_MAX_ITERATIONS = 32


@helper
def combine_restitution(shape_a: int, shape_b: int) -> float:
    """Return the restitution of a contact, which is the larger of its shapes' (`Material.bounce`).

    This is the only place where restitution is combined. It overrides Chipmunk's product.
    """
    return float(max(get_shape(shape_a).restitution, get_shape(shape_b).restitution))


@helper
def _get_gravity_approach_speed(
    world: Record, shape_a: int, shape_b: int, normal: complex
) -> float:
    """Return the approach speed along `normal`, from a to b, that one step of gravity adds."""
    scale_a = get_body_state(world, shape_a).gravity_scale * is_dynamic(get_shape_body(shape_a))
    scale_b = get_body_state(world, shape_b).gravity_scale * is_dynamic(get_shape_body(shape_b))
    return float(dot(get_space(world).gravity, normal) * world.dt * (scale_a - scale_b))


@helper
def _get_restitution_threshold(world: Record, shape_a: int, shape_b: int, normal: complex) -> float:
    """Return the approach speed below which a contact is resting, and a bounce would be jitter."""
    if not (is_dynamic(get_shape_body(shape_a)) and is_dynamic(get_shape_body(shape_b))):
        gravity_speed = _get_gravity_approach_speed(world, shape_a, shape_b, normal)
        return STATIC_THRESHOLD_STEPS * abs(gravity_speed)
    a, b = get_body_state(world, shape_a), get_body_state(world, shape_b)
    gravity_speed = length(get_space(world).gravity) * world.dt
    max_gravity_scale = max(abs(a.gravity_scale), abs(b.gravity_scale))
    return float(_DYNAMIC_THRESHOLD_STEPS * gravity_speed * max_gravity_scale)


@helper
def compute_effective_restitution(
    world: Record, shape_a: int, shape_b: int, normal: complex, restitution: float, speed: float
) -> float:
    """Return `restitution` corrected for the discrete step, or 0 below the restitution threshold.

    `speed` is the approach speed along `normal`. With the result, a dropped body rebounds to
    `restitution` squared times its height.
    """
    threshold = _get_restitution_threshold(world, shape_a, shape_b, normal)
    if speed <= threshold or min(speed, restitution) <= 0.0:
        return 0.0
    gravity_speed = _get_gravity_approach_speed(world, shape_a, shape_b, normal)
    dynamic_shape = shape_a if is_dynamic(get_shape_body(shape_a)) else shape_b
    toi_fraction: float = get_body_state(world, dynamic_shape).toi_fraction
    # A velocity is constant for a whole step, so it is exact half a step after the position's time.
    impact_speed = speed + gravity_speed * (toi_fraction - 0.5)
    return max(restitution * impact_speed - 0.5 * gravity_speed, 0.0) / speed


@helper
def _get_relative_velocity(a: Record, b: Record, point: complex) -> complex:
    return get_point_velocity(b, point) - get_point_velocity(a, point)


@helper
def _get_inverse_effective_mass(
    a: Record, b: Record, point: complex, other: complex, axis: complex
) -> float:
    """Return the change of relative speed along `axis` at `point` per unit impulse at `other`."""
    angular = a.inverse_moment * cross(point - a.centre, axis) * cross(other - a.centre, axis)
    angular += b.inverse_moment * cross(point - b.centre, axis) * cross(other - b.centre, axis)
    return float(a.inverse_mass + b.inverse_mass + angular)


@helper
def _apply_impulse(a: Record, b: Record, point: complex, impulse: complex) -> None:
    a.velocity -= impulse * a.inverse_mass
    b.velocity += impulse * b.inverse_mass
    a.spin -= cross(point - a.centre, impulse) * a.inverse_moment
    b.spin += cross(point - b.centre, impulse) * b.inverse_moment


@helper
def _get_contact_point(arbiter: Record, index: int) -> complex:
    a, b = get_body(arbiter.body_a), get_body(arbiter.body_b)
    contact = row(CP_CONTACT, arbiter.contacts, index)
    return complex((a.centre + contact.offset_a + b.centre + contact.offset_b) * 0.5)


@helper
def _get_min_impact_speed(world: Record, arbiter: Record) -> float:
    """Return the restitution threshold of `arbiter`.

    It is at least that of a floor, because in a pile gravity presses bodies against walls too.
    """
    shape_a, shape_b = arbiter.shape_a, arbiter.shape_b
    threshold = max(
        _get_restitution_threshold(world, shape_a, shape_b, arbiter.normal),
        _get_restitution_threshold(world, shape_a, shape_b, unit(get_space(world).gravity)),
    )
    load = row(CP_CONTACT, arbiter.contacts, 0).normal_impulse
    load += row(CP_CONTACT, arbiter.contacts, arbiter.count - 1).normal_impulse
    return max(threshold * (_LOADED_THRESHOLD_FACTOR if load else 1.0), _MIN_IMPACT_SPEED)


@helper
def _resolve_impact(world: Record, arbiter: Record) -> bool:
    """Apply one impact with friction. Return False if the approach is too slow to bounce."""
    a, b = get_body(arbiter.body_a), get_body(arbiter.body_b)
    normal = arbiter.normal
    point, other = _get_contact_point(arbiter, 0), _get_contact_point(arbiter, arbiter.count - 1)
    speed = -dot(_get_relative_velocity(a, b, point), normal)
    other_speed = -dot(_get_relative_velocity(a, b, other), normal)
    if other_speed > speed:
        point, other = other, point
        speed, other_speed = other_speed, speed
    if speed <= _get_min_impact_speed(world, arbiter):
        return False
    restitution = combine_restitution(arbiter.shape_a, arbiter.shape_b)
    if arbiter.restitution:
        # Its first impact uses the effective restitution, plus the gravity still to be applied.
        gravity_speed = _get_gravity_approach_speed(world, arbiter.shape_a, arbiter.shape_b, normal)
        restitution = arbiter.restitution + gravity_speed / speed
        arbiter.restitution = 0.0
    # The block solver: two points are solved together, if both impulses are then positive.
    k11 = _get_inverse_effective_mass(a, b, point, point, normal)
    k12 = _get_inverse_effective_mass(a, b, point, other, normal)
    k22 = _get_inverse_effective_mass(a, b, other, other, normal)
    impulse = speed / k11
    determinant = k11 * k22 - k12**2
    if determinant > 1e-9 * k11 * k22:
        point_impulse = (k22 * speed - k12 * other_speed) / determinant
        other_impulse = (k11 * other_speed - k12 * speed) / determinant
        if point_impulse > 0.0 and other_impulse > 0.0:
            impulse = point_impulse + other_impulse
            point += (other - point) * (other_impulse / impulse)
    impulse *= 1.0 + restitution
    _apply_impulse(a, b, point, normal * impulse)
    tangent = 1j * normal
    slip = dot(_get_relative_velocity(a, b, point) + arbiter.surface_velocity, tangent)
    tangent_impulse = -slip / _get_inverse_effective_mass(a, b, point, point, tangent)
    max_friction = arbiter.friction * impulse
    _apply_impulse(a, b, point, tangent * min(max(tangent_impulse, -max_friction), max_friction))
    for index in range(arbiter.count):
        contact = row(CP_CONTACT, arbiter.contacts, index)
        contact.normal_impulse = contact.tangent_impulse = 0.0  # no warm starting
    return True


@helper
def _is_unconstrained(world: Record, shape: int, body: Record) -> bool:
    """Return False for a dynamic body with a joint, a sleeping contact or an inelastic contact."""
    is_constrained = body.first_constraint or (body.sleeping and body.first_arbiter)
    return not (
        is_dynamic(body) and (is_constrained or get_body_state(world, shape).has_inelastic_contact)
    )


@helper
def resolve_impacts(world: Record) -> None:
    """Resolve the impacts of free bodies. Call it between Chipmunk's narrow phase and solver."""
    arbiters = get_solved_arbiters(world)
    for index in range(arbiters.count):
        arbiter = get_arbiter(arbiters, index)
        for shape in (arbiter.shape_a, arbiter.shape_b):
            body_state = get_body_state(world, shape)
            if body_state.body and not arbiter.flags & HAS_RESTITUTION:
                body_state.has_inelastic_contact = True
    impact_arbiters = np.empty(arbiters.count, np.int64)
    impact_count = 0
    for index in range(arbiters.count):
        arbiter = get_arbiter(arbiters, index)
        if (
            arbiter.flags & HAS_RESTITUTION
            and _is_unconstrained(world, arbiter.shape_a, get_body(arbiter.body_a))
            and _is_unconstrained(world, arbiter.shape_b, get_body(arbiter.body_b))
        ):
            impact_arbiters[impact_count] = get_array_item(arbiters, index)
            impact_count += 1
    for _ in range(_MAX_ITERATIONS):
        has_bounced = False
        for index in range(impact_count):
            has_bounced |= _resolve_impact(world, row(CP_ARBITER, impact_arbiters[index], 0))
        if not has_bounced:
            break
    for index in range(impact_count):
        row(CP_ARBITER, impact_arbiters[index], 0).restitution = 0.0
