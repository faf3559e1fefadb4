"""The engine's side of a joint, and the frames in which its constraints are defined."""

import math
from typing import TYPE_CHECKING, NamedTuple

from crepe.core.component_state import ComponentState
from crepe.core.game_object import get_node
from crepe.core.node import Node
from crepe.core.transforms import Pose, to_world_pose
from crepe.physics.chipmunk.body import ChipmunkBody
from crepe.physics.chipmunk.constraints import Constraint, ConstraintDefinition
from crepe.vec import Vec2

if TYPE_CHECKING:
    from crepe.physics.joints.base import Joint  # noqa: F401 - used in a base class's string


class JointFrames(NamedTuple):
    """A joint in its bodies' frames. Body A is the other end's, and body B its own object's."""

    anchor_a: Vec2
    anchor_b: Vec2
    angle_a: float
    angle_b: float
    """The anchors' angles in their bodies' frames. Each is minus its body's first angle."""
    axis: Vec2
    """In the frame of body A."""
    dt: float
    spring_count: int
    """The most springs on either body."""

    @property
    def reference_angle(self) -> float:
        """The angle of body B minus that of body A, at rest."""
        return self.angle_a - self.angle_b

    def get_angular_frequency(self, hertz: float) -> float:
        """Convert `hertz`, clamped to what is stable for this step and this many springs."""
        return min(math.tau * hertz, 2 * math.asin(math.sqrt(0.6 / self.spring_count)) / self.dt)


class JointDefinition(NamedTuple):
    constraints: list[ConstraintDefinition]
    """At most five, in the order in which they are solved."""
    is_driven: bool = False
    """Whether a motor or a target keeps the bodies awake."""


class JointState(ComponentState["Joint"]):
    __slots__ = ("anchors", "axis", "bodies", "constraints", "row")

    def __init__(self) -> None:
        super().__init__()
        self.anchors: tuple[Pose, Pose] | None = None
        """In the frames of its own object and of the other, from when it is first attached."""
        self.axis = Vec2(1.0, 0.0)
        """In the frame of the other object's anchor."""
        self.clear_constraints()

    def discard_state(self) -> None:
        super().discard_state()
        self.clear_constraints()

    def clear_constraints(self) -> None:
        self.row = 0
        """Its row of JOINT, or 0 if it has no constraints."""
        self.constraints: tuple[Constraint, ...] = ()
        self.bodies: tuple[ChipmunkBody, ...] = ()

    @property
    def other_node(self) -> Node | None:
        other = self.component.other
        return None if other is None else get_node(other)

    def get_anchors(self) -> tuple[Pose, Pose]:
        if self.anchors is None:
            self.anchors = self.component._compute_anchors()  # noqa: SLF001 - hidden from games
        return self.anchors

    def create_definition(
        self, frame_a: Pose, frame_b: Pose, dt: float, spring_count: int
    ) -> JointDefinition:
        """`frame_a` and `frame_b` are the poses of the two objects in their bodies' frames."""
        anchor, other_anchor = self.get_anchors()
        x_a, y_a, angle_a = to_world_pose(frame_a, other_anchor)
        x_b, y_b, angle_b = to_world_pose(frame_b, anchor)
        axis = self.axis.rotated(angle_a)
        frames = JointFrames(
            Vec2(x_a, y_a), Vec2(x_b, y_b), angle_a, angle_b, axis, dt, spring_count
        )
        return self.component._define_joint(frames)  # noqa: SLF001 - a hook hidden from games
