"""The cpConstraints that joints are built from, in memory that crepe owns.

Only Chipmunk's own types are used, because any other disables its SIMD contact solver.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from crepe.physics.chipmunk.bindings import BYTES, ffi, get_pointer_address, lib
from crepe.physics.chipmunk.body import ChipmunkBody
from crepe.physics.chipmunk.constraint_sizes import STRUCT_SIZES
from crepe.physics.chipmunk.space import Space, get_space_pointer
lazy from crepe.physics.kernels import joints


@dataclass(frozen=True, eq=False)
class ConstraintType:
    name: str
    """In Chipmunk's API, without the prefix `cp`."""
    parameter_names: tuple[str, ...]
    impulse_offset: int = 0
    impulse_count: int = 0
    """The number of doubles in the accumulated impulse. A spring has none."""
    is_angular: bool = False

    @property
    def size(self) -> int:
        """Of the struct, in bytes."""
        return STRUCT_SIZES[self.name]

    @property
    def is_spring(self) -> bool:
        return not self.impulse_count


_ANCHORS = "AnchorA", "AnchorB"
_SPRING = "Stiffness", "Damping"
PIVOT_JOINT = ConstraintType("PivotJoint", _ANCHORS, 200, 2)
PIN_JOINT = ConstraintType("PinJoint", (*_ANCHORS, "Dist"), 200, 1)
SLIDE_JOINT = ConstraintType("SlideJoint", (*_ANCHORS, "Min", "Max"), 208, 1)
DAMPED_SPRING = ConstraintType("DampedSpring", (*_ANCHORS, "RestLength", *_SPRING))
GEAR_JOINT = ConstraintType("GearJoint", ("Phase", "Ratio"), 144, 1, is_angular=True)
"""It maintains `ratio * angle_b - angle_a = phase`."""
ROTARY_LIMIT = ConstraintType("RotaryLimitJoint", ("Min", "Max"), 136, 1, is_angular=True)
SIMPLE_MOTOR = ConstraintType("SimpleMotor", ("Rate",), 120, 1, is_angular=True)
ROTARY_SPRING = ConstraintType("DampedRotarySpring", ("RestAngle", *_SPRING), is_angular=True)


class ConstraintDefinition(NamedTuple):
    type: ConstraintType
    parameters: tuple[Any, ...]
    """In the order of `type.parameter_names`. Anchors are in their bodies' frames.

    A spring takes an angular frequency and a damping ratio; kernels/joints.py scales them by mass.
    """
    max_force: float = math.inf
    max_bias: float = 30.0
    """The maximum speed of position correction, in m/s, for when one end is teleported."""
    bias_factor: float = 0.1
    """The Baumgarte factor: the fraction of the error corrected per step.

    Long chains diverge if it is higher.
    """

    @property
    def is_projected(self) -> bool:
        return self.max_bias == 0 and self.max_force == math.inf


def define_projected(
    constraint_type: ConstraintType, parameters: tuple[Any, ...]
) -> ConstraintDefinition:
    """Define a constraint whose position error kernels/joint_projection.py corrects.

    That kernel handles only the combinations in `_PROJECTION_TYPES` of joints/record.py.
    """
    return ConstraintDefinition(constraint_type, parameters, max_bias=0.0, bias_factor=1.0)


class Constraint:
    __slots__ = ("_memory", "_pointer", "address", "definition")

    def __init__(
        self, definition: ConstraintDefinition, a: ChipmunkBody, b: ChipmunkBody, dt: float
    ) -> None:
        constraint_type = definition.type
        parameters = definition.parameters
        self._memory = ffi.new(BYTES, constraint_type.size)
        self._pointer = pointer = ffi.cast("cpConstraint*", self._memory)
        self.address = get_pointer_address(self._memory)
        initialize = getattr(lib, f"cp{constraint_type.name}Init")
        struct = ffi.cast(f"cp{constraint_type.name}*", self._memory)
        if constraint_type is PIN_JOINT:  # its constructor takes no distance
            *anchors, distance = parameters
            initialize(struct, a.pointer, b.pointer, *anchors)
            lib.cpPinJointSetDist(pointer, distance)
        else:
            initialize(struct, a.pointer, b.pointer, *parameters)
        if constraint_type is DAMPED_SPRING:
            force_function = ffi.cast("cpDampedSpringForceFunc", joints.compute_spring_force)
            lib.cpDampedSpringSetSpringForceFunc(pointer, force_function)
        elif constraint_type is ROTARY_SPRING:
            torque_function = ffi.cast(
                "cpDampedRotarySpringTorqueFunc", joints.compute_spring_torque
            )
            lib.cpDampedRotarySpringSetSpringTorqueFunc(pointer, torque_function)
        self._set_limits(definition, dt)

    def update_parameters(self, definition: ConstraintDefinition, dt: float) -> None:
        """Apply a `definition` of the same type in place, which keeps the warm-start impulse."""
        if definition != self.definition:
            names = definition.type.parameter_names
            for name, value in zip(names, definition.parameters, strict=True):
                getattr(lib, f"cp{definition.type.name}Set{name}")(self._pointer, value)
            self._set_limits(definition, dt)

    def _set_limits(self, definition: ConstraintDefinition, dt: float) -> None:
        self.definition = definition
        error_after_one_second = (1 - definition.bias_factor) ** min(1 / dt, 1000)
        lib.cpConstraintSetMaxForce(self._pointer, definition.max_force)
        lib.cpConstraintSetMaxBias(self._pointer, definition.max_bias)
        lib.cpConstraintSetErrorBias(self._pointer, error_after_one_second)

    def set_collide_bodies(self, collide: bool) -> None:
        lib.cpConstraintSetCollideBodies(self._pointer, collide)

    def add_to_space(self, space: Space) -> None:
        lib.cpSpaceAddConstraint(get_space_pointer(space), self._pointer)

    def remove_from_space(self, space: Space) -> None:
        if lib.cpConstraintGetSpace(self._pointer):
            lib.cpSpaceRemoveConstraint(get_space_pointer(space), self._pointer)
