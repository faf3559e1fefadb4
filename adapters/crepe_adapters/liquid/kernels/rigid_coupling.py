"""Two-way fluid-rigid coupling through body proxies, which are integrated in the SPH substeps.

The inputs are the world's bodies and one BODY_PROXY for each. A step calls `activate_proxies`,
then `integrate_proxy` in each substep, then `apply_to_body`. Only that last one changes a Chipmunk
body. A proxy is valid while its `active_step` equals the solver's `step_count`. `dt` is the
duration of a substep wherever a function also has `step_dt`.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crepe.kit import (
    BODY,
    TRANSFORM,
    Record,
    cross,
    dot,
    get_body,
    get_shape,
    helper,
    is_dynamic,
    length,
    rotation,
    row,
    unit,
    wake_body,
)
from crepe_adapters.liquid.kernels.ground_contacts import (
    find_ground_contacts,
    solve_ground_contacts,
    sum_ground_impulses,
)
from crepe_adapters.liquid.kernels.layout import MAX_SPEED

type Array = NDArray[Any]

_TELEPORT_DISTANCE = 0.05  # metres beyond `max_deviation`, at which a proxy is reset to its body
_MAX_BODY_SPEED = 2 * MAX_SPEED  # that of a light body after an elastic impact with a particle
_WAKE_THRESHOLD = 0.1  # a change in force, as a fraction of max(weight, force_at_sleep)


@helper
def _estimate_external_acceleration(
    proxy: Record, body: Record, gravity: complex, dt: float
) -> None:
    """Extrapolate the last step's acceleration from all but the liquid, clamped against impacts."""
    impulse, angular_impulse = sum_ground_impulses(proxy, True)
    separated_impulse, separated_angular_impulse = sum_ground_impulses(proxy, False)
    acceleration = (proxy.liquid_force + (impulse + separated_impulse) / dt) * body.inverse_mass
    residual = (body.velocity - proxy.previous_velocity) / dt - acceleration - gravity
    max_residual = length(gravity + acceleration) + length(gravity)
    scale = max_residual / length(residual) if length(residual) > max_residual else 1.0
    proxy.external_acceleration = gravity + residual * scale

    torque = proxy.liquid_torque + (angular_impulse + separated_angular_impulse) / dt
    angular_acceleration = torque * body.inverse_moment
    angular_residual = (body.spin - proxy.previous_angular_velocity) / dt - angular_acceleration
    limit = abs(angular_acceleration)
    proxy.external_angular_acceleration = min(max(angular_residual, -limit), limit)

    if impulse != 0j:  # shift the ground's reaction from this estimate to the ground contacts
        free_acceleration = gravity + proxy.correction_force * body.inverse_mass
        proxy.external_acceleration = (proxy.external_acceleration + free_acceleration) / 2
        proxy.external_angular_acceleration /= 2


@helper
def _get_deviation(proxy: Record, body: Record) -> float:
    """Return an upper bound on the distance between corresponding points of the two poses."""
    angular_deviation = abs(body.angle - proxy.angle) * proxy.bounding_radius
    return float(length(body.centre - proxy.centre) + angular_deviation)


@helper
def _update_unresolved_flag(proxy: Record, body: Record, spacing: float, was_active: bool) -> None:
    """Set `is_unresolved` from the body's size, and consume the last step's sinking flags."""
    # Bodies in a collision group, such as a jelly's masses, form a larger surface together.
    is_ungrouped = body.first_shape != 0 and get_shape(body.first_shape).group == 0
    is_small = proxy.bounding_radius < spacing or (was_active and proxy.is_sinking_plate)
    is_sinking_limb = was_active and proxy.is_sinking_limb
    proxy.is_unresolved = is_dynamic(body) and ((is_ungrouped and is_small) or is_sinking_limb)
    proxy.is_sinking_plate = proxy.is_sinking_limb = False


@helper
def _reset_proxy(proxy: Record, body: Record, dt: float) -> None:
    """Take the body's velocity, aim the bias velocity at its pose, and clear the accumulators."""
    proxy.bias_velocity = (body.centre - proxy.centre) / dt
    proxy.bias_angular_velocity = (body.angle - proxy.angle) / dt
    proxy.velocity = proxy.previous_velocity = body.velocity
    proxy.angular_velocity = proxy.previous_angular_velocity = body.spin
    proxy.rotation = rotation(proxy.angle)
    proxy.origin = proxy.centre - proxy.rotation * body.local_centre
    proxy.impulse = proxy.liquid_force = proxy.correction_force = 0j
    proxy.angular_impulse = proxy.liquid_torque = proxy.correction_torque = 0.0
    proxy.impulse_magnitude_sum = proxy.contact_mass = proxy.contact_moment = 0.0
    proxy.ground_contact_count = 0


@helper
def activate_proxies(
    world: Record, state: Record, proxies: Array, low: complex, high: complex, gravity: complex
) -> Array:
    """Prepare the proxy of each body that may enter the AABB in this step. Return their indices."""
    dt = world.dt
    active_indices = np.empty(world.body_capacity, np.int64)
    active_count = 0
    proxies[0].rotation = proxies[0].next_rotation = 1 + 0j
    proxies[0].active_step = state.step_count
    for index in range(1, world.body_capacity):
        body_state = row(BODY, world.bodies, index)
        if not body_state.body:
            continue
        proxy = proxies[index]
        body = get_body(body_state.body)
        radius = proxy.bounding_radius = body_state.max_extent + min(body_state.min_extent, 1e3)
        max_point_speed = length(body.velocity) + abs(body.spin) * radius
        offset = body.centre - (low + high) / 2
        size = high - low
        aabb_distance = max(abs(offset.real) - size.real / 2, abs(offset.imag) - size.imag / 2)
        if aabb_distance > 2 * radius + max_point_speed * dt:
            continue

        serial = row(TRANSFORM, world.transforms, body_state.transform).serial
        was_active = proxy.serial == serial and proxy.active_step == state.step_count - 1
        proxy.serial = serial
        proxy.active_step = state.step_count
        proxy.body = body_state.body
        deviation = _get_deviation(proxy, body)
        if not was_active or deviation > _TELEPORT_DISTANCE + proxy.max_deviation:
            proxy.centre, proxy.angle = body.centre, body.angle
            deviation = 0.0
        proxy.max_deviation = deviation + (max_point_speed + 1.0) * dt
        if not was_active:
            proxy.force_at_sleep = 0j
            proxy.blocked_sides = 0

        proxy.external_acceleration = 0j
        proxy.external_angular_acceleration = 0.0
        if is_dynamic(body) and not body.sleeping:
            proxy.external_acceleration = gravity * body_state.gravity_scale
            if was_active:
                _estimate_external_acceleration(proxy, body, proxy.external_acceleration, dt)
        _update_unresolved_flag(proxy, body, state.spacing, was_active)

        # A vessel is a body of several shapes, with a load of liquid above its own weight.
        is_loaded = was_active and proxy.impulse_magnitude_sum > body.mass * length(gravity) * dt
        is_compound = body.first_shape != 0 and get_shape(body.first_shape).next_shape != 0
        _reset_proxy(proxy, body, dt)
        if is_loaded and is_compound and is_dynamic(body) and body_state.ignore_steps <= 0.0:
            find_ground_contacts(world, proxy, body, -unit(gravity))
        active_indices[active_count] = index
        active_count += 1
    return active_indices[:active_count]


@helper
def get_proxy_velocity(proxy: Record, point: complex) -> complex:
    """Return the velocity of the proxy's material point at `point`, in the world frame."""
    return complex(proxy.velocity + 1j * proxy.angular_velocity * (point - proxy.centre))


@helper
def accumulate_impulse(
    proxy: Record,
    impulse: complex,
    point: complex,
    normal: complex,
    particle_mass: float,
    friction_fraction: float,
) -> None:
    """Add one particle's `impulse` at `point`, and its inertia, to the sums for this substep.

    `friction_fraction` is the fraction of the particle's tangential velocity that it removes.
    """
    lever_arm = point - proxy.centre
    proxy.impulse += impulse
    proxy.angular_impulse += cross(lever_arm, impulse)
    proxy.contact_mass += particle_mass
    proxy.contact_moment += particle_mass * (
        cross(lever_arm, normal) ** 2 + 3 * friction_fraction * dot(lever_arm, normal) ** 2
    )
    proxy.impulse_magnitude_sum += length(impulse)


@helper
def _clamp_velocity_change(velocity: complex, change: complex, max_speed: float) -> complex:
    """Limit `change`, so that it does not raise the speed above `max_speed`.

    Otherwise two bodies that crush liquid between them could accelerate each other without bound.
    """
    limit = max(max_speed, length(velocity))
    new_speed = length(velocity + change)
    return change if new_speed <= limit else (velocity + change) * (limit / new_speed) - velocity


@helper
def _apply_ground_contacts(proxy: Record, body: Record, dt: float, step_dt: float) -> None:
    """Solve the ground contacts. The impulse that stops the added mass counts as the liquid's."""
    mass = max(body.mass, proxy.contact_mass)
    moment = max(body.moment, proxy.contact_moment)
    velocity, angular_velocity = proxy.velocity, proxy.angular_velocity
    solve_ground_contacts(proxy, 1 / mass, 1 / moment if body.inverse_moment else 0.0, dt)
    proxy.liquid_force -= (proxy.velocity - velocity) * ((mass - body.mass) / step_dt)
    if body.inverse_moment:
        change = proxy.angular_velocity - angular_velocity
        proxy.liquid_torque -= change * ((moment - body.moment) / step_dt)


@helper
def integrate_proxy(proxy: Record, dt: float, step_dt: float) -> None:
    """Apply the accumulated impulses, and compute the proxy's pose at the end of the substep.

    A body that is lighter than the particles in contact with it would oscillate, so its inertia is
    raised to theirs (added mass).
    """
    body = get_body(proxy.body)
    if body.sleeping:
        proxy.liquid_force += proxy.impulse / step_dt
    elif is_dynamic(body):
        impulse = proxy.impulse + proxy.external_acceleration * (body.mass * dt)
        change = impulse / max(body.mass, proxy.contact_mass)
        external_change = proxy.external_acceleration * dt
        change = external_change + _clamp_velocity_change(
            proxy.velocity + external_change, change - external_change, _MAX_BODY_SPEED
        )
        proxy.velocity += change
        proxy.liquid_force += (change - external_change) * (body.mass / step_dt)
        if body.inverse_moment:
            angular_acceleration = proxy.external_angular_acceleration
            angular_impulse = proxy.angular_impulse + angular_acceleration * body.moment * dt
            angular_change = _clamp_velocity_change(
                complex(proxy.angular_velocity),
                complex(angular_impulse / max(body.moment, proxy.contact_moment)),
                _MAX_BODY_SPEED / proxy.bounding_radius,
            ).real
            proxy.angular_velocity += angular_change
            liquid_change = angular_change - angular_acceleration * dt
            proxy.liquid_torque += liquid_change * (body.moment / step_dt)
        if proxy.ground_contact_count:
            _apply_ground_contacts(proxy, body, dt, step_dt)
    proxy.impulse = 0j
    proxy.angular_impulse = proxy.contact_mass = proxy.contact_moment = 0.0
    proxy.centre += (proxy.velocity + proxy.bias_velocity) * dt
    proxy.angle += (proxy.angular_velocity + proxy.bias_angular_velocity) * dt
    # The liquid may have accelerated it beyond the estimate of `activate_proxies`.
    proxy.max_deviation = max(proxy.max_deviation, _get_deviation(proxy, body))
    proxy.next_rotation = rotation(proxy.angle)
    proxy.next_origin = proxy.centre - proxy.next_rotation * body.local_centre


@helper
def apply_to_body(world: Record, proxy: Record, gravity: complex) -> None:
    """Apply the step's force, torque and displacement to the Chipmunk body, which may wake."""
    body = get_body(proxy.body)
    dt = world.dt
    force = proxy.liquid_force + proxy.correction_force
    torque = proxy.liquid_torque + proxy.correction_torque
    if not is_dynamic(body) or not length(force) + abs(torque) < math.inf:
        return
    if not body.sleeping:
        proxy.force_at_sleep = force
    else:
        reference_force = max(body.mass * length(gravity), length(proxy.force_at_sleep))
        if length(force - proxy.force_at_sleep) > _WAKE_THRESHOLD * reference_force:
            wake_body(world, proxy.body)
        if proxy.ground_contact_count:  # they were not solved, so nothing balances the force
            proxy.liquid_force = 0j
            proxy.liquid_torque = 0.0
            return
    if not body.sleeping and (proxy.impulse_magnitude_sum or proxy.correction_force != 0j):
        # Chipmunk solves the contacts that still touch, but may not see those that have separated.
        impulse, angular_impulse = sum_ground_impulses(proxy, False)
        body.force += force + impulse / dt
        body.torque += torque + angular_impulse / dt
    if not body.sleeping and proxy.impulse_magnitude_sum:
        # Chipmunk integrates the pose with the old velocity. The bias moves it to the proxy's pose.
        body.bias_velocity += (proxy.centre - body.centre) / dt - body.velocity
        body.bias_spin += (proxy.angle - body.angle) / dt - body.spin
