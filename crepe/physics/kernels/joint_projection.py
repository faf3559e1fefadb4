"""Position projection of pivots, rods, ropes and welds, by split impulses.

The inputs are the JOINT rows with a `projection_type`, linearised at the current poses before each
step or substep. Chipmunk corrects a joint's position error with real velocity (Baumgarte
stabilisation), which it also warm-starts, so a loaded bridge gains energy indefinitely. Here the
error is removed through the bias velocities, which move the bodies for one step and carry no
momentum. Chipmunk's `max_bias` is limited to the centripetal correction, without which an orbiting
body would lose speed.
"""

import math

import numpy as np

from crepe.native.jit import Record, helper, row
from crepe.native.vector_math import cross, dot, length
from crepe.physics.kernels.accessors import get_arbiter, get_body, get_solved_arbiters
from crepe.physics.kernels.chipmunk_layout import (
    CP_ANCHORED,
    CP_CONTACT,
    CP_GEAR,
    CP_SLIDE,
    POINTER,
    VECTOR,
)
from crepe.physics.kernels.layout import ANGLE_LIMIT, JOINT, ROD, ROPE, WELD
from crepe.table import record

_MAX_CORRECTION_SPEED = 30.0  # m/s, so that teleporting one body does not launch the other
_MAX_ITERATIONS = 4
_WELD_ERROR_PER_SPIN = 1.0  # m·s: a weld with relative angular velocity has not converged
_TOLERANCE = 1e-4  # metres
_LIMIT_SLOP = 0.05  # radians past a hinge's limit, within which Chipmunk alone corrects it
_ROPE_SLOP = 5e-4  # metres. Chipmunk's velocity constraint acts only on a rope that is too long.
_CONSTRAINT = record(
    a=POINTER,
    b=POINTER,
    inverse_mass_a="f8",
    inverse_mass_b="f8",
    inverse_moment_a="f8",
    inverse_moment_b="f8",
    arm_a=VECTOR,  # from each centre of mass to its anchor
    arm_b=VECTOR,
    axis=VECTOR,  # the unit direction of a rod or a contact; 0 for a pivot
    target_velocity=VECTOR,  # the bias velocity of anchor b, relative to a, that removes the error
    mass_x=VECTOR,  # the columns of the effective mass matrix; for an axis, `mass_x` is a scalar
    mass_y=VECTOR,
    accumulated_speed="f8",  # of a unilateral constraint (a contact or a rope); otherwise infinity
    target_spin="f8",  # for a weld, or a hinge that is past its limits
    angular_mass="f8",  # 0 if there is no angular constraint
)


@helper
def _get_inverse_masses(body: Record) -> tuple[float, float]:
    """Return the inverse mass and moment that `body` would have with the square root of its mass.

    That reduces mass ratios, so that light links can move a heavy load.
    """
    scale = math.sqrt(body.mass) if body.inverse_mass else 0.0
    return body.inverse_mass * scale, body.inverse_moment * scale


@helper
def _initialize_constraint(
    constraint: Record, a: int, b: int, arm_a: complex, arm_b: complex, axis: complex
) -> None:
    """Set up a bilateral constraint along `axis`, or a point constraint if `axis` is 0."""
    linear_a, angular_a = _get_inverse_masses(get_body(a))
    linear_b, angular_b = _get_inverse_masses(get_body(b))
    constraint.a, constraint.b = a, b
    constraint.arm_a, constraint.arm_b = arm_a, arm_b
    constraint.inverse_mass_a, constraint.inverse_moment_a = linear_a, angular_a
    constraint.inverse_mass_b, constraint.inverse_moment_b = linear_b, angular_b
    constraint.axis = axis
    constraint.accumulated_speed = math.inf
    constraint.angular_mass = 0.0
    linear = linear_a + linear_b
    if axis != 0j:
        angular = angular_a * cross(arm_a, axis) ** 2 + angular_b * cross(arm_b, axis) ** 2
        constraint.mass_x = 1.0 / (linear + angular)
        return
    xx = linear + angular_a * arm_a.imag**2 + angular_b * arm_b.imag**2
    yy = linear + angular_a * arm_a.real**2 + angular_b * arm_b.real**2
    xy = -angular_a * arm_a.real * arm_a.imag - angular_b * arm_b.real * arm_b.imag
    scale = 1.0 / (xx * yy - xy * xy)
    constraint.mass_x, constraint.mass_y = complex(yy, -xy) * scale, complex(-xy, xx) * scale


@helper
def _get_relative_bias_velocity(constraint: Record) -> complex:
    a, b = get_body(constraint.a), get_body(constraint.b)
    angular = b.bias_spin * constraint.arm_b - a.bias_spin * constraint.arm_a
    return complex(b.bias_velocity - a.bias_velocity + 1j * angular)


@helper
def get_anchored_constraint(joint: Record) -> Record:
    """Return the pivot, pin or slide joint of a projected `joint`, which is its last constraint."""
    return row(CP_ANCHORED, joint.constraints[joint.constraint_count - 1], 0)


@helper
def get_rest_length(joint: Record) -> float:
    """Return the length to which a rod or a rope is projected."""
    if joint.projection_type == ROPE:
        return float(row(CP_SLIDE, joint.constraints[0], 0).max_length + _ROPE_SLOP)
    return float(row(CP_ANCHORED, joint.constraints[0], 0).length)


@helper
def _prepare_angle_limit(
    constraint: Record, joint: Record, a: Record, b: Record, dt: float
) -> None:
    """Constrain a hinge that would end the step well past its limits, as under a strong motor."""
    lower, upper = joint.lower_limit, joint.upper_limit
    angle = b.angle - a.angle + (b.spin - a.spin) * dt
    clamped = min(max(angle, lower - _LIMIT_SLOP), upper + _LIMIT_SLOP)
    if clamped != angle and not lower <= b.angle - a.angle <= upper:
        max_change = abs(b.spin - a.spin) + _MAX_CORRECTION_SPEED
        constraint.target_spin = min(max((clamped - angle) / dt, -max_change), max_change)
        constraint.angular_mass = 1.0 / (constraint.inverse_moment_a + constraint.inverse_moment_b)


@helper
def _prepare_joint(constraint: Record, joint: Record, dt: float) -> bool:
    """Fill `constraint` and the joint's `position_error`. Return False if a body is asleep."""
    anchored = get_anchored_constraint(joint)
    a, b = get_body(anchored.a), get_body(anchored.b)
    if a.sleeping or b.sleeping:
        return False
    arm_a = (anchored.anchor_a - a.local_centre) * a.rotation
    arm_b = (anchored.anchor_b - b.local_centre) * b.rotation
    error = b.centre + arm_b - a.centre - arm_a
    velocity = b.velocity + 1j * b.spin * arm_b - a.velocity - 1j * a.spin * arm_a
    centripetal_acceleration = length(arm_a * a.spin**2 - arm_b * b.spin**2)
    axis = 0j
    is_slack = False
    if joint.projection_type in (ROD, ROPE):
        distance, rest_length = length(error), get_rest_length(joint)
        axis = error * (-1.0 / distance) if distance else 1 + 0j  # the direction that shortens it
        error = axis * (rest_length - distance)
        centripetal_acceleration += cross(axis, velocity) ** 2 / rest_length
        is_slack = joint.projection_type == ROPE and distance < rest_length
    anchored.max_bias = min(0.5 * centripetal_acceleration * dt, _MAX_CORRECTION_SPEED)
    joint.position_error = 0.0 if is_slack else length(error)
    if joint.position_error > _MAX_CORRECTION_SPEED * dt:
        error *= _MAX_CORRECTION_SPEED * dt / joint.position_error
    _initialize_constraint(constraint, anchored.a, anchored.b, arm_a, arm_b, axis)
    constraint.target_velocity = -velocity - error * (1.0 / dt)
    if joint.projection_type == ROPE:
        constraint.accumulated_speed = 0.0
    if joint.projection_type == WELD:
        angle_error = b.angle - a.angle - row(CP_GEAR, joint.constraints[0], 0).phase
        correction = min(max(angle_error / dt, -_MAX_CORRECTION_SPEED), _MAX_CORRECTION_SPEED)
        joint.position_error += abs(b.spin - a.spin) * _WELD_ERROR_PER_SPIN
        constraint.target_spin = a.spin - b.spin - correction
        constraint.angular_mass = 1.0 / (constraint.inverse_moment_a + constraint.inverse_moment_b)
    elif joint.limit_type == ANGLE_LIMIT:
        _prepare_angle_limit(constraint, joint, a, b, dt)
    return True


@helper
def _prepare_contact(constraint: Record, arbiter: Record, index: int) -> None:
    """Fill `constraint` so that projection cannot undo Chipmunk's bias velocity at a contact."""
    contact = row(CP_CONTACT, arbiter.contacts, index)
    a, b = arbiter.body_a, arbiter.body_b
    _initialize_constraint(constraint, a, b, contact.offset_a, contact.offset_b, arbiter.normal)
    constraint.target_velocity = _get_relative_bias_velocity(constraint)
    constraint.accumulated_speed = 0.0


@helper
def _solve_constraint(constraint: Record) -> float:
    """Apply one bias impulse. Return the square of the relative speed that it corrected."""
    a, b = get_body(constraint.a), get_body(constraint.b)
    if constraint.angular_mass:
        spin_change = constraint.target_spin - b.bias_spin + a.bias_spin
        angular_impulse = spin_change * constraint.angular_mass
        a.bias_spin -= angular_impulse * constraint.inverse_moment_a
        b.bias_spin += angular_impulse * constraint.inverse_moment_b
    change = constraint.target_velocity - _get_relative_bias_velocity(constraint)
    if constraint.axis != 0j:
        speed = max(dot(change, constraint.axis), -constraint.accumulated_speed)
        constraint.accumulated_speed += speed
        change = constraint.axis * speed
        impulse = change * constraint.mass_x.real
    else:
        impulse = constraint.mass_x * change.real + constraint.mass_y * change.imag
    a.bias_velocity -= impulse * constraint.inverse_mass_a
    b.bias_velocity += impulse * constraint.inverse_mass_b
    a.bias_spin -= cross(constraint.arm_a, impulse) * constraint.inverse_moment_a
    b.bias_spin += cross(constraint.arm_b, impulse) * constraint.inverse_moment_b
    return dot(change, change)


@helper
def _is_jointed(body_address: int) -> bool:
    body = get_body(body_address)
    return bool(body.first_constraint and body.inverse_mass)


@helper
def project_joints(world: Record) -> None:
    """Set the bias velocities that remove the joints' position errors in the coming step.

    The contacts of jointed bodies are constraints too, or a plank would be pulled through its load.
    """
    arbiters = get_solved_arbiters(world)
    constraints = np.empty(world.joint_count + 2 * arbiters.count, _CONSTRAINT)
    constraint_count = 0
    for index in range(1, world.joint_count):
        joint = row(JOINT, world.joints, index)
        if joint.projection_type:
            constraint_count += _prepare_joint(constraints[constraint_count], joint, world.dt)
    for index in range(arbiters.count if constraint_count else 0):
        arbiter = get_arbiter(arbiters, index)
        if _is_jointed(arbiter.body_a) or _is_jointed(arbiter.body_b):
            for contact_index in range(arbiter.count):
                _prepare_contact(constraints[constraint_count], arbiter, contact_index)
                constraint_count += 1
    for _ in range(_MAX_ITERATIONS):
        max_squared_speed = 0.0
        for index in range(constraint_count):
            max_squared_speed = max(max_squared_speed, _solve_constraint(constraints[index]))
        if max_squared_speed * world.dt**2 < _TOLERANCE**2:
            break
