"""Force integration: a body's gravity scale, damping, drag, axis locks and speed limits.

The input is a BODY record, before each step. Chipmunk integrates only gravity and the body's force,
so the other terms of `integrate_velocity` are added as a force that gives the same velocity. This
module also keeps awake the slow bodies that Chipmunk would wrongly put to sleep.
"""

import math

from crepe.native.jit import Record, helper, row
from crepe.native.vector_math import length
from crepe.physics.kernels.ballistics import integrate_velocity
from crepe.physics.kernels.chipmunk_layout import CP_ARBITER

# The speeds, in m/s, above which a body stays awake.
_FREE_SLEEP_SPEED = 1e-6  # with no contact and no joint
_CONTACT_SLEEP_SPEED = 1e-4  # on a conveyor, or under the circle solver
_HANGING_SLEEP_SPEED = 2e-3  # with joints but no contact


@helper
def apply_velocity_limits(body_state: Record, body: Record) -> None:
    """Apply the body's axis locks, `max_speed` and `max_spin`."""
    if body_state.lock_x:
        body.velocity, body.bias_velocity = 1j * body.velocity.imag, 1j * body.bias_velocity.imag
    if body_state.lock_y:
        body.velocity, body.bias_velocity = body.velocity.real, body.bias_velocity.real
    if body_state.max_speed < math.inf and length(body.velocity) > body_state.max_speed:
        body.velocity *= body_state.max_speed / length(body.velocity)
    max_spin = body_state.max_spin
    body.spin = 0.0 if body_state.lock_rotation else min(max(body.spin, -max_spin), max_spin)


@helper
def _is_on_conveyor(body_state: Record, body: Record) -> bool:
    """Return whether a contact with a surface velocity moves the body, below the idle speed."""
    is_idle = body.idle_time > 0.0 and not body.sleeping
    address = body.first_arbiter if is_idle and length(body.velocity) > _CONTACT_SLEEP_SPEED else 0
    while address:
        arbiter = row(CP_ARBITER, address, 0)
        if arbiter.surface_velocity != 0j:
            return True
        address = arbiter.next_of_a if arbiter.body_a == body_state.body else arbiter.next_of_b
    return False


@helper
def _must_stay_awake(world: Record, body_state: Record, body: Record, gravity: complex) -> bool:
    """Return whether to prevent sleep. Chipmunk allows it for any slow body, even in free fall."""
    if body.first_arbiter or body.first_constraint:
        # A thrown ball keeps rolling to where it was predicted to stop.
        is_moving = body_state.used_circle_solver and length(body.velocity) > _CONTACT_SLEEP_SPEED
        # A pendulum is slow at the turning point of its swing.
        is_moving |= (
            not body.first_arbiter and length(body.velocity) + abs(body.spin) > _HANGING_SLEEP_SPEED
        )
        return bool(is_moving or not body_state.can_sleep or _is_on_conveyor(body_state, body))
    return bool(
        length(body.velocity) + abs(body.spin) > _FREE_SLEEP_SPEED
        or gravity != 0j
        or body_state.drag * length(world.wind)
        or not body_state.can_sleep
    )


@helper
def apply_flight_forces(world: Record, body_state: Record, body: Record, gravity: complex) -> None:
    """Add the force and torque that make Chipmunk's integrator match `integrate_velocity`.

    `gravity` is that of the space. A sleeping body gets the force too, in case the step wakes it;
    writing the field does not wake it.
    """
    dt = world.dt
    scaled_gravity = gravity * body_state.gravity_scale
    if body_state.gravity_scale != 1.0 or body_state.damping or body_state.drag:
        end_velocity = integrate_velocity(
            body.velocity, scaled_gravity, world.wind, body_state.damping, body_state.drag, dt
        )
        body.force += ((end_velocity - body.velocity) * (1.0 / dt) - gravity) * body.mass
    if body_state.angular_damping and body.inverse_moment:
        body.torque += body.spin * math.expm1(-body_state.angular_damping * dt) / dt * body.moment
    if body_state.is_bullet:
        body_state.start_velocity = body.velocity
        body_state.free_velocity = body.velocity + (gravity + body.force * body.inverse_mass) * dt
        body_state.free_spin = body.spin + body.torque * body.inverse_moment * dt
    if _must_stay_awake(world, body_state, body, scaled_gravity):
        body.idle_time = 0.0
