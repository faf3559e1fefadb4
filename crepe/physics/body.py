"""A body of the world, and the engine's side of the Rigidbody that configures it."""

from enum import Enum
from typing import TYPE_CHECKING, Any

import pymunk

from crepe.core.component_state import ComponentState
from crepe.core.node import Node
from crepe.core.transforms import IDENTITY, Pose, to_local_pose
from crepe.physics.chipmunk.body import ChipmunkBody
from crepe.physics.fixture import Fixture
from crepe.physics.mass import MassProperties, compute_mass_properties
from crepe.table import Table
from crepe.vec import Vec2

if TYPE_CHECKING:
    from crepe.physics.rigidbody import Rigidbody  # noqa: F401 - used in a base class's string


class BodyType(Enum):
    """What moves a Rigidbody."""

    DYNAMIC = pymunk.Body.DYNAMIC
    """Moved by gravity, forces and collisions."""
    KINEMATIC = pymunk.Body.KINEMATIC
    """Moved by its velocity or by `move_to`. It pushes dynamic bodies, and nothing pushes it."""
    STATIC = pymunk.Body.STATIC
    """Moved only by setting its object's position."""


_AT_REST = Vec2(0.0, 0.0)


class Body(ChipmunkBody):
    """The body of a Rigidbody, or the static body of colliders that have no Rigidbody."""

    __slots__ = ("_table", "fixtures", "node", "rigidbody", "row")

    def __init__(self, node: Node, rigidbody: RigidbodyState | None, table: Table) -> None:
        body_type = rigidbody.body_type if rigidbody else BodyType.STATIC
        super().__init__(body_type.value)
        self.node = node
        self.rigidbody = rigidbody
        self.fixtures: dict[Fixture, None] = {}
        self.row = 0 if body_type is BodyType.STATIC else table.allocate_row()
        """Its row of BODY in `table`, or 0 if it is static."""
        self._table = table

    def get_record(self) -> Any:
        """Return a writable view of its row of BODY. It must not be static."""
        return self._table.rows[self.row]

    def get_relative_pose(self, node: Node) -> Pose:
        """Return the pose of `node` in this body's frame."""
        if node is self.node:
            return IDENTITY
        return to_local_pose(self.node.get_pose(), node.get_pose())

    def get_mass_properties(self) -> MassProperties:
        shapes = []
        for fixture in self.fixtures:
            collider = fixture.component
            density = 0.0 if collider.sensor else collider.material.density
            shapes.append((collider.geometry, density, self.get_relative_pose(fixture.node)))
        return compute_mass_properties(*shapes)


class RigidbodyState(ComponentState["Rigidbody"]):
    """It holds the motion while there is no body, and passes it from one body to the next."""

    __slots__ = (
        "angular_velocity",
        "body",
        "body_type",
        "elevation",
        "mass",
        "velocity",
        "vertical_speed",
    )

    def __init__(self) -> None:
        super().__init__()
        self.body: Body | None = None
        self.body_type = BodyType.DYNAMIC
        self.mass: float | None = None
        """None if it is computed from the colliders."""
        self.velocity = _AT_REST
        self.angular_velocity = 0.0
        self.elevation: float | None = None
        self.vertical_speed = 0.0

    def get_velocity(self) -> Vec2:
        return self.body.get_velocity() if self.body else self.velocity

    def get_angular_velocity(self) -> float:
        return self.body.get_angular_velocity() if self.body else self.angular_velocity

    def get_elevation(self) -> float | None:
        if self.elevation is None or not (self.body and self.body.row):
            return self.elevation
        return float(self.body.get_record()["elevation"])

    def get_vertical_speed(self) -> float:
        if not (self.body and self.body.row):
            return self.vertical_speed
        return float(self.body.get_record()["vertical_speed"])

    def bind_body(self, body: Body) -> None:
        self.body = body
        if self.velocity is not _AT_REST or self.angular_velocity:
            body.set_velocity(self.velocity)
            body.set_angular_velocity(self.angular_velocity)

    def discard_state(self) -> None:
        super().discard_state()
        self.body = None

    def unbind_body(self) -> None:
        if self.body is not None:
            self.velocity = self.body.get_velocity()
            self.angular_velocity = self.body.get_angular_velocity()
            if self.elevation is not None:
                self.elevation = self.get_elevation()
                self.vertical_speed = self.get_vertical_speed()
            self.body = None
