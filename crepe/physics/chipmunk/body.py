"""A cpBody, in memory that crepe owns."""

import functools
from typing import TYPE_CHECKING, Any

from crepe.core.transforms import Pose
from crepe.physics.chipmunk.bindings import BYTES, ffi, get_pointer_address, lib
from crepe.physics.chipmunk.space import Space, get_space_pointer
from crepe.physics.kernels.chipmunk_layout import CP_BODY
from crepe.table import create_record_struct
from crepe.vec import Vec2

if TYPE_CHECKING:
    import pymunk

BODY_SIZE = CP_BODY.itemsize + 8  # the solver's index follows the described fields
_BODY_POINTER = ffi.typeof("cpBody*")
_VELOCITY_STRUCT = create_record_struct(CP_BODY, "velocity")
_DYNAMICS_STRUCT = create_record_struct(CP_BODY, "force", "torque", "sleeping", "idle_time")


@functools.cache
def _get_template(body_type: int) -> bytes:
    """Return the struct of a new body at the origin."""
    memory = ffi.new(BYTES, BODY_SIZE)
    lib.cpBodySetType(lib.cpBodyInit(ffi.cast(_BODY_POINTER, memory), 1.0, 1.0), body_type)
    return bytes(ffi.buffer(memory))


class ChipmunkBody:
    """Vectors and points are in the world's frame."""

    __slots__ = ("address", "axis_lock", "memory", "pointer", "wrapper")
    shallow_attributes = ("memory",)  # a SpaceImage has its contents

    def __init__(self, body_type: int = lib.CP_BODY_TYPE_STATIC) -> None:
        self.memory = bytearray(_get_template(body_type))
        """The struct. It is never resized, so it never moves."""
        self.pointer = ffi.cast(_BODY_POINTER, ffi.from_buffer(self.memory))
        self.address = get_pointer_address(self.pointer)
        self.wrapper: pymunk.Body | None = None
        self.axis_lock: pymunk.Constraint | None = None

    @property
    def is_in_space(self) -> bool:
        return bool(lib.cpBodyGetSpace(self.pointer))

    @property
    def is_sleeping(self) -> bool:
        return bool(lib.cpBodyIsSleeping(self.pointer))

    def read_dynamics(self) -> tuple[float, float, float, float, bool]:
        """Return the pending force along X and Y, the torque, the idle time, and if it sleeps."""
        force_x, force_y, torque, island, idle_time = _DYNAMICS_STRUCT.unpack_from(self.memory)
        return force_x, force_y, torque, idle_time, island != 0

    def get_type(self) -> int:
        return int(lib.cpBodyGetType(self.pointer))

    def add_to_space(self, space: Space) -> None:
        if not lib.cpBodyGetSpace(self.pointer):
            lib.cpSpaceAddBody(get_space_pointer(space), self.pointer)

    def remove_from_space(self, space: Space) -> None:
        if lib.cpBodyGetSpace(self.pointer):
            lib.cpSpaceRemoveBody(get_space_pointer(space), self.pointer)

    def wake_island(self) -> None:
        lib.cpBodyActivate(self.pointer)

    def set_pose(self, pose: Pose) -> None:
        x, y, angle = pose
        # The angle first: it rotates the body about its centre of mass, which moves the origin.
        lib.cpBodySetAngle(self.pointer, angle)
        lib.cpBodySetPosition(self.pointer, (x, y))

    def get_centre_of_mass(self) -> Vec2:
        centre = self._get_centre_struct()
        return Vec2(centre.x, centre.y)

    def _get_centre_struct(self) -> Any:
        return lib.cpBodyLocalToWorld(self.pointer, lib.cpBodyGetCenterOfGravity(self.pointer))

    def get_velocity(self) -> Vec2:
        x, y = _VELOCITY_STRUCT.unpack_from(self.memory)  # faster than cpBodyGetVelocity
        return Vec2(x, y)

    def set_velocity(self, velocity: tuple[float, float]) -> None:
        lib.cpBodySetVelocity(self.pointer, velocity)

    def get_angular_velocity(self) -> float:
        return float(lib.cpBodyGetAngularVelocity(self.pointer))

    def set_angular_velocity(self, angular_velocity: float) -> None:
        lib.cpBodySetAngularVelocity(self.pointer, angular_velocity)

    def apply_force(self, force: tuple[float, float], point: tuple[float, float] | None) -> None:
        """`point` defaults to the centre of mass."""
        lib.cpBodyApplyForceAtWorldPoint(self.pointer, force, point or self._get_centre_struct())

    def apply_impulse(
        self, impulse: tuple[float, float], point: tuple[float, float] | None
    ) -> None:
        """`point` defaults to the centre of mass."""
        point = point or self._get_centre_struct()
        lib.cpBodyApplyImpulseAtWorldPoint(self.pointer, impulse, point)

    def apply_torque(self, torque: float) -> None:
        lib.cpBodySetTorque(self.pointer, lib.cpBodyGetTorque(self.pointer) + torque)
