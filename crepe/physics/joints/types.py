"""The joint types. Angles and translations are of the joint's own object, from its first pose."""

import math
from typing import Any, ClassVar, Unpack

from crepe import check
from crepe.core.game_object import GameObject
from crepe.core.saved_fields import SavedField
from crepe.core.setting import Setting
from crepe.physics.chipmunk.constraints import (
    DAMPED_SPRING,
    GEAR_JOINT,
    PIN_JOINT,
    PIVOT_JOINT,
    ROTARY_LIMIT,
    ROTARY_SPRING,
    SIMPLE_MOTOR,
    SLIDE_JOINT,
    ConstraintDefinition,
    define_projected,
)
from crepe.physics.joints.base import Joint, JointOptions
from crepe.physics.joints.state import JointDefinition, JointFrames
from crepe.physics.rigidbody import Rigidbody
from crepe.vec import Vec2, VecLike

_REMOTE_DISTANCE = 1e7
"""Metres. A distance constraint to a point this far away acts in a constant direction."""
_MOUSE_ACCELERATION = 300.0  # m/s²
_MIN_ROD_LENGTH = 1e-6  # metres; a shorter rod has no direction


def _check_limits(name: str, value: Any) -> Vec2 | None:
    if value is None:
        return None
    lower, upper = (check.number(name, bound, -1e5, 1e5) for bound in check.pair(name, value))
    if lower > upper:
        raise ValueError(
            check.format_error(name, "a pair (lower, upper) with lower <= upper", value)
        )
    return Vec2(lower, upper)


def _check_axis(value: VecLike) -> Vec2:
    axis = check.vector("axis", value)
    check.positive("the length of axis", axis.length)
    return axis.normalized()


def _check_damping_ratio(name: str, value: Any) -> float:
    return check.number(name, value, 0, 1000)


def _check_motor_speed(name: str, value: Any) -> float:
    return check.number(name, value, -1000, 1000)


class _SpringJointBase(Joint):
    hertz = Setting(check.non_negative, 0.0)
    """The spring's frequency in Hz, or 0 for none. The maximum is about `scene.rate / 4`."""
    damping_ratio = Setting(_check_damping_ratio, 0.7)
    """The spring's damping: 0 is undamped, and 1 is critically damped."""

    def _get_spring_parameters(self, frames: JointFrames) -> tuple[float, float]:
        return frames.get_angular_frequency(self.hertz), self.damping_ratio

    def _define_rotary_spring(self, frames: JointFrames) -> list[ConstraintDefinition]:
        parameters = -frames.reference_angle, *self._get_spring_parameters(frames)
        return [ConstraintDefinition(ROTARY_SPRING, parameters)] if self.hertz else []


class _MotorJointBase(Joint):
    motor_speed = Setting(_check_motor_speed, 0.0)
    """The motor's target angular velocity, in rad/s counter-clockwise."""
    max_torque = Setting(check.non_negative, 0.0)
    """The motor's maximum torque, in N·m. 0 disables it. With a speed of 0 it is a brake."""

    @property
    def angle(self) -> float:
        """The rotation relative to the other object since it was attached, in radians."""
        (_, _, angle), (_, _, other_angle) = self._get_anchor_poses()
        return angle - other_angle

    @property
    def _is_driven(self) -> bool:
        return bool(self.motor_speed and self.max_torque)

    def _define_motor(self) -> list[ConstraintDefinition]:
        motor = ConstraintDefinition(SIMPLE_MOTOR, (-self.motor_speed,), self.max_torque)
        return [motor] if self.max_torque else []


class _PrismaticJointBase(_SpringJointBase):
    limits = Setting(_check_limits, None)
    """The lower and upper limit of `travel`, in metres, or None."""

    @property
    def travel(self) -> float:
        """The translation along the axis since it was attached, in metres."""
        (x, y, _), (other_x, other_y, other_angle) = self._get_anchor_poses()
        return Vec2(x - other_x, y - other_y).dot(self._engine_state.axis.rotated(other_angle))

    def _define_axis_constraints(self, frames: JointFrames) -> list[ConstraintDefinition]:
        """Use distances to remote points, since Chipmunk's GrooveJoint diverges on a long lever."""
        axis = frames.axis
        anchor = frames.anchor_b
        distance = _REMOTE_DISTANCE
        axial_point = frames.anchor_a - axis * distance
        lateral_point = frames.anchor_a + Vec2(-axis.y, axis.x) * distance
        definitions = []
        if self.hertz:
            parameters = axial_point, anchor, distance, *self._get_spring_parameters(frames)
            definitions.append(ConstraintDefinition(DAMPED_SPRING, parameters))
        if self.limits:
            bounds = self.limits + (distance, distance)
            definitions.append(ConstraintDefinition(SLIDE_JOINT, (axial_point, anchor, *bounds)))
        return [*definitions, ConstraintDefinition(PIN_JOINT, (lateral_point, anchor, distance))]


class HingeJoint(_MotorJointBase, _SpringJointBase):
    """A revolute joint: pins its object to `other` at the world point `at`.

    `at` defaults to its object's position. The other parameters are its attributes.
    """

    limits = Setting(_check_limits, None)
    """The lower and upper limit of `angle`, in radians, or None."""

    def __init__(
        self,
        other: GameObject | None = None,
        at: VecLike | None = None,
        *,
        limits: VecLike | None = None,
        motor_speed: float = 0.0,
        max_torque: float = 0.0,
        hertz: float = 0.0,
        damping_ratio: float = 0.7,
        **options: Unpack[JointOptions],
    ) -> None:
        super().__init__(other, at, **options)
        self.limits = limits
        self.motor_speed = motor_speed
        self.max_torque = max_torque
        self.hertz = hertz
        self.damping_ratio = damping_ratio

    def _define_joint(self, frames: JointFrames) -> JointDefinition:
        definitions = self._define_rotary_spring(frames) + self._define_motor()
        if self.limits:
            bounds = self.limits + (frames.reference_angle, frames.reference_angle)
            definitions.append(ConstraintDefinition(ROTARY_LIMIT, bounds))
        pivot = define_projected(PIVOT_JOINT, (frames.anchor_a, frames.anchor_b))
        return JointDefinition([*definitions, pivot], self._is_driven)


class WeldJoint(_SpringJointBase):
    """Fixes the pose of its object relative to `other`.

    With `hertz` and `damping_ratio`, it flexes about the world point `at` on a rotary spring.
    """

    def __init__(
        self,
        other: GameObject | None = None,
        at: VecLike | None = None,
        *,
        hertz: float = 0.0,
        damping_ratio: float = 0.7,
        **options: Unpack[JointOptions],
    ) -> None:
        super().__init__(other, at, **options)
        self.hertz = hertz
        self.damping_ratio = damping_ratio

    def _define_joint(self, frames: JointFrames) -> JointDefinition:
        angle_lock = define_projected(GEAR_JOINT, (frames.reference_angle, 1.0))
        pivot = define_projected(PIVOT_JOINT, (frames.anchor_a, frames.anchor_b))
        return JointDefinition([*(self._define_rotary_spring(frames) or [angle_lock]), pivot])


class SliderJoint(_PrismaticJointBase):
    """A prismatic joint: its object translates along `axis`, and does not rotate.

    `axis` is given in the world's frame, and then rotates with `other`. The other parameters are
    its attributes.
    """

    motor_speed = Setting(_check_motor_speed, 0.0)
    """The motor's target velocity along the axis, in m/s."""
    max_force = Setting(check.non_negative, 0.0)
    """The motor's maximum force, in newtons. 0 disables it. With a speed of 0 it is a brake."""

    def __init__(
        self,
        other: GameObject | None = None,
        axis: VecLike = (1, 0),
        *,
        limits: VecLike | None = None,
        motor_speed: float = 0.0,
        max_force: float = 0.0,
        hertz: float = 0.0,
        damping_ratio: float = 0.7,
        **options: Unpack[JointOptions],
    ) -> None:
        super().__init__(other, None, **options)
        self._engine_state.axis = _check_axis(axis)
        self.limits = limits
        self.motor_speed = motor_speed
        self.max_force = max_force
        self.hertz = hertz
        self.damping_ratio = damping_ratio

    def _define_linear_motor(self, frames: JointFrames) -> list[ConstraintDefinition]:
        """Emulate a linear motor, which Chipmunk lacks, by a PinJoint of unreachable length.

        Its error correction moves the body at `max_bias`.
        """
        axial_point = frames.anchor_a - frames.axis * _REMOTE_DISTANCE
        length = 2 * _REMOTE_DISTANCE if self.motor_speed > 0 else 0.0
        motor = ConstraintDefinition(
            PIN_JOINT,
            (axial_point, frames.anchor_b, length),
            self.max_force,
            max_bias=abs(self.motor_speed),
            bias_factor=1.0,
        )
        return [motor] if self.max_force else []

    def _define_joint(self, frames: JointFrames) -> JointDefinition:
        definitions = [
            *self._define_linear_motor(frames),
            ConstraintDefinition(GEAR_JOINT, (frames.reference_angle, 1.0)),
            *self._define_axis_constraints(frames),
        ]
        return JointDefinition(definitions, bool(self.motor_speed and self.max_force))


class WheelJoint(_MotorJointBase, _PrismaticJointBase):
    """Added to a wheel: it rotates freely, on a suspension spring along `axis`.

    `axis` is given in the world's frame, and then rotates with the chassis `other`. The other
    parameters are its attributes.
    """

    def __init__(
        self,
        other: GameObject | None = None,
        axis: VecLike = (0, 1),
        *,
        limits: VecLike | None = (-0.25, 0.25),
        motor_speed: float = 0.0,
        max_torque: float = 0.0,
        hertz: float = 5.0,
        damping_ratio: float = 0.7,
        **options: Unpack[JointOptions],
    ) -> None:
        super().__init__(other, None, **options)
        self._engine_state.axis = _check_axis(axis)
        self.limits = limits
        self.motor_speed = motor_speed
        self.max_torque = max_torque
        self.hertz = hertz
        self.damping_ratio = damping_ratio

    def _define_joint(self, frames: JointFrames) -> JointDefinition:
        definitions = self._define_motor() + self._define_axis_constraints(frames)
        return JointDefinition(definitions, self._is_driven)


class DistanceJoint(Joint):
    """A rigid rod of `length` from the world point `at` on its object to `to` on `other`.

    Each point defaults to its object's position, and `collide` defaults to True.
    """

    length = Setting(check.optional(check.non_negative), None)
    """The rest length, in metres. None is the distance when it was attached."""

    _has_shared_anchor = False

    _initial_length: float | None = None
    """Set when it is first attached."""
    saved_fields: ClassVar[tuple[SavedField, ...]] = (
        SavedField("initial_length", check.optional(check.non_negative)),
    )

    def __init__(
        self,
        other: GameObject | None = None,
        at: VecLike | None = None,
        to: VecLike | None = None,
        *,
        length: float | None = None,
        **options: Unpack[JointOptions],
    ) -> None:
        options.setdefault("collide", True)
        super().__init__(other, at, to, **options)
        self.length = length

    def _on_attach(self) -> None:
        super()._on_attach()
        if self._initial_length is None:
            self._initial_length = math.dist(*self.ends)
            self.length = self._get_length()

    def _get_length(self) -> float:
        return (self._initial_length or 0.0) if self.length is None else self.length

    def _define_joint(self, frames: JointFrames) -> JointDefinition:
        anchors = (frames.anchor_a, frames.anchor_b)
        length = self._get_length()
        if length < _MIN_ROD_LENGTH:
            return JointDefinition([define_projected(PIVOT_JOINT, anchors)])
        return JointDefinition([define_projected(PIN_JOINT, (*anchors, length))])


class RopeJoint(DistanceJoint):
    """Keeps the world points `at`, on its object, and `to`, on `other`, within `length` metres.

    `max_force` sets the attribute of the same name.
    """

    max_force = Setting(check.limit, math.inf)
    """The tension, in newtons, above which it stretches. Afterwards it contracts again."""

    def __init__(
        self,
        other: GameObject | None = None,
        at: VecLike | None = None,
        to: VecLike | None = None,
        *,
        length: float | None = None,
        max_force: float = math.inf,
        **options: Unpack[JointOptions],
    ) -> None:
        super().__init__(other, at, to, length=length, **options)
        self.max_force = max_force

    def _define_joint(self, frames: JointFrames) -> JointDefinition:
        parameters = frames.anchor_a, frames.anchor_b, 0.0, self._get_length()
        if self.max_force < math.inf:
            return JointDefinition([ConstraintDefinition(SLIDE_JOINT, parameters, self.max_force)])
        return JointDefinition([define_projected(SLIDE_JOINT, parameters)])


class SpringJoint(DistanceJoint, _SpringJointBase):
    """A damped spring between the world points `at`, on its object, and `to`, on `other`.

    The other parameters are its attributes.
    """

    limits = Setting(_check_limits, None)
    """The minimum and maximum length, in metres, or None."""

    def __init__(
        self,
        other: GameObject | None = None,
        at: VecLike | None = None,
        to: VecLike | None = None,
        *,
        length: float | None = None,
        hertz: float = 2.0,
        damping_ratio: float = 0.3,
        limits: VecLike | None = None,
        **options: Unpack[JointOptions],
    ) -> None:
        super().__init__(other, at, to, length=length, **options)
        self.hertz = hertz
        self.damping_ratio = damping_ratio
        self.limits = limits

    def _define_joint(self, frames: JointFrames) -> JointDefinition:
        anchors = frames.anchor_a, frames.anchor_b
        parameters = *anchors, self._get_length(), *self._get_spring_parameters(frames)
        definitions = [ConstraintDefinition(DAMPED_SPRING, parameters)]
        if self.limits:
            definitions.append(ConstraintDefinition(SLIDE_JOINT, (*anchors, *self.limits)))
        return JointDefinition(definitions)


class MouseJoint(Joint):
    """Pulls the world point `at` of its object to `target`, with at most `max_force` newtons.

    `MouseDrag` drives one by mouse.
    """

    target = Setting(check.optional(check.vector), None)
    """The point to pull to, in the world's frame. None is where it was attached."""
    max_force = Setting(check.optional(check.non_negative), None)
    """Newtons. None is enough to accelerate the body at 30 times the Earth's gravity."""

    def __init__(
        self,
        at: VecLike | None = None,
        *,
        max_force: float | None = None,
        **options: Unpack[JointOptions],
    ) -> None:
        super().__init__(None, at, **options)
        self.max_force = max_force

    def _define_joint(self, frames: JointFrames) -> JointDefinition:
        max_force = self.max_force
        if max_force is None:
            rigidbody = self.owner.get(Rigidbody)
            max_force = _MOUSE_ACCELERATION * (rigidbody.mass if rigidbody else 10.0)
        anchors = self.target or frames.anchor_a, frames.anchor_b
        pivot = ConstraintDefinition(PIVOT_JOINT, anchors, max_force)
        return JointDefinition([pivot], is_driven=True)
