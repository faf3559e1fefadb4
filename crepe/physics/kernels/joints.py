"""Soft constraints (springs), reaction forces for breakable joints, and predictive joint limits.

The inputs are JOINT rows and their Chipmunk constraints. Springs are tuned by frequency and damping
ratio, so they are independent of the bodies' masses and of the step's length.
"""

import math

from crepe.native.jit import Record, call_c_float, callback, helper, kernel, row
from crepe.native.vector_math import length, rotation
from crepe.physics.kernels.accessors import get_body, get_step_rotation, get_step_translation
from crepe.physics.kernels.chipmunk_layout import (
    CP_CONSTRAINT,
    CP_CONSTRAINT_CLASS,
    CP_ROTARY_SPRING,
    CP_SPACE,
    CP_SPRING,
)
from crepe.physics.kernels.layout import ANGLE_LIMIT, JOINT, WORLD

_LIMIT_OVERSHOOT = 0.002  # metres or radians


@helper
def _tune_spring(spring: Record) -> float:
    """Set the spring's `damping_fraction` for this step, and return its stiffness per kilogram.

    crepe stores the angular frequency in the struct's `stiffness`, and the damping ratio in its
    `damping`. The results give that frequency for a step of any length.
    """
    dt = row(CP_SPACE, spring.space, 0).dt
    phase = spring.stiffness * dt
    decay = spring.damping * phase
    compensation = math.exp(min(decay, 0.25))
    spring.damping_fraction = 1.0 - 1.0 / (1.0 + 2.0 * decay * compensation)
    return float(compensation * (2.0 * math.sin(phase / 2.0) / dt) ** 2)


@callback("f8(i8, f8)")
def compute_spring_force(address: int, distance: float) -> float:
    spring = row(CP_SPRING, address, 0)
    return float((spring.rest_value - distance) * _tune_spring(spring) * spring.mass)


@callback("f8(i8, f8)")
def compute_spring_torque(address: int, angle: float) -> float:
    spring = row(CP_ROTARY_SPRING, address, 0)
    return float((angle - spring.rest_value) * _tune_spring(spring) * spring.moment)


@helper
def _get_impulses(joint: Record) -> tuple[float, float]:
    """Return the magnitudes of the linear and the angular impulse in Chipmunk's last step."""
    linear = angular = 0.0
    for index in range(joint.constraint_count):
        address = joint.constraints[index]
        functions = row(CP_CONSTRAINT_CLASS, row(CP_CONSTRAINT, address, 0).constraint_class, 0)
        impulse = abs(call_c_float(functions.get_impulse, address))
        if joint.angular_mask >> index & 1:
            angular = max(angular, impulse)
        else:
            linear = math.hypot(linear, impulse)
    return linear, angular


@helper
def accumulate_joint_loads(world: Record, substep: int) -> None:
    """After `substep`, add its impulses to the mean force and torque of each joint."""
    scale = 1.0 / (world.dt * world.substep_count)
    for index in range(1, world.joint_count):
        joint = row(JOINT, world.joints, index)
        linear, angular = _get_impulses(joint)
        joint.force = linear * scale + (joint.force if substep else 0.0)
        joint.torque = angular * scale + (joint.torque if substep else 0.0)


@helper
def get_mean_load(world: Record, joint: Record) -> tuple[float, float]:
    """Return the mean reaction force and torque of `joint` in the last step."""
    if world.substep_count > 1:
        return joint.force, joint.torque
    linear, angular = _get_impulses(joint)
    return linear / world.dt, angular / world.dt


@kernel("UniTuple(f8, 2)(i8, i8, i8)")
def get_joint_load(world_address: int, joints: int, index: int) -> tuple[float, float]:
    """Return `get_mean_load` for row `index` of the JOINT table at `joints`."""
    return get_mean_load(row(WORLD, world_address, 0), row(JOINT, joints, index))


@kernel("i8(i8, i8, i8, i8)")
def find_overloaded_joint(
    world_address: int, joints: int, first_index: int, joint_count: int
) -> int:
    """Return the first row from `first_index` on whose load exceeds its limit, or 0.

    It also keeps awake the bodies of each motor-driven joint that it visits.
    """
    for index in range(first_index, joint_count):
        joint = row(JOINT, joints, index)
        if joint.constraint_count and joint.is_driven:
            constraint = row(CP_CONSTRAINT, joint.constraints[0], 0)
            for body in (get_body(constraint.a), get_body(constraint.b)):
                if body.inverse_mass:
                    body.idle_time = 0.0
        if joint.constraint_count and min(joint.break_force, joint.break_torque) < math.inf:
            force, torque = get_mean_load(row(WORLD, world_address, 0), joint)
            if force > joint.break_force or torque > joint.break_torque:
                return index
    return 0


@helper
def _predict_joint_coordinate(joint: Record, a: Record, b: Record, dt: float) -> float:
    """Return the angle or the distance that the joint's limits bound, after `dt` seconds."""
    angle_a, angle_b = get_step_rotation(a, dt), get_step_rotation(b, dt)
    if joint.limit_type == ANGLE_LIMIT:
        return float(b.angle + angle_b - a.angle - angle_a)
    arm_a = (joint.anchor_a - a.local_centre) * (a.rotation * rotation(angle_a))
    arm_b = (joint.anchor_b - b.local_centre) * (b.rotation * rotation(angle_b))
    anchor_a = a.centre + get_step_translation(a, dt) + arm_a
    anchor_b = b.centre + get_step_translation(b, dt) + arm_b
    return length(anchor_b - anchor_a)


@helper
def clamp_to_joint_limits(joints: int, joint_count: int, dt: float) -> None:
    """Clamp the lighter body's motion so that the step ends just past any limit that it crosses.

    Chipmunk enforces a limit only once it has been passed.
    """
    for index in range(1, joint_count):
        joint = row(JOINT, joints, index)
        if not joint.limit_type:
            continue
        constraint = row(CP_CONSTRAINT, joint.constraints[0], 0)
        a, b = get_body(constraint.a), get_body(constraint.b)
        lower, upper = joint.lower_limit, joint.upper_limit
        current = _predict_joint_coordinate(joint, a, b, 0.0)
        predicted = _predict_joint_coordinate(joint, a, b, dt)
        clamped = min(max(predicted, lower - _LIMIT_OVERSHOOT), upper + _LIMIT_OVERSHOOT)
        if current <= upper < clamped < predicted or predicted < clamped < lower <= current:
            light, heavy = (a, b) if a.inverse_mass > b.inverse_mass else (b, a)
            excess_rate = (predicted - clamped) / (predicted - current) / dt
            heavy_angle = get_step_rotation(heavy, dt)
            arm = light.centre - heavy.centre
            carried = get_step_translation(heavy, dt) + arm * (rotation(heavy_angle) - 1.0)
            light.bias_velocity -= (get_step_translation(light, dt) - carried) * excess_rate
            if light.inverse_moment and joint.limit_type == ANGLE_LIMIT:
                light.bias_spin -= (get_step_rotation(light, dt) - heavy_angle) * excess_rate
