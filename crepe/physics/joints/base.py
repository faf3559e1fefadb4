"""The base class of joints: two anchors, a reaction load, and a load at which it breaks.

A new joint type subclasses Joint, in types.py, and overrides `_define_joint`.
"""

import math
from typing import ClassVar, TypedDict

from crepe import check
from crepe.core.attributes import reject_keywords
from crepe.core.component import Component
from crepe.core.context import Context
from crepe.core.game_object import GameObject, check_node, get_node
from crepe.core.saved_fields import SavedField
from crepe.core.setting import Setting
from crepe.core.transforms import IDENTITY, Pose, to_local_pose, to_world_pose
from crepe.physics.joints.manager import JointManager
from crepe.physics.joints.state import JointDefinition, JointFrames, JointState
from crepe.physics.world import get_world
from crepe.vec import Vec2, VecLike

_check_point = check.optional(check.vector)
_check_pose = check.tuple_of(check.number, check.number, check.number)


class JointOptions(TypedDict, total=False):
    """The keywords that every joint takes. Each is an attribute of Joint."""

    collide: bool
    break_force: float
    break_torque: float


class Joint(Component):
    """Constrains its object to `other`, or to the world. It is removed if either is destroyed.

    The anchors `at` and `to` are in the world's frame, at the poses that the objects have when it
    is first attached. Every joint takes `collide`, `break_force` and `break_torque` as keywords.
    """

    collide = Setting(check.flag, False)
    """Whether the two connected bodies collide with each other."""
    break_force = Setting(check.limit, math.inf)
    """The reaction force, in newtons, above which it is removed and JointBroke is emitted."""
    break_torque = Setting(check.limit, math.inf)
    """The reaction torque, in N·m, above which it is removed and JointBroke is emitted."""

    _state_type = JointState
    _engine_state: JointState
    _has_shared_anchor = True
    """Whether `to` defaults to `at`, and not to the other object's position."""

    saved_fields: ClassVar[tuple[SavedField, ...]] = (
        SavedField("other", check.optional(check.of_type(GameObject)), default=None),
        SavedField(
            "anchors",
            check.optional(check.tuple_of(_check_pose, _check_pose)),
            "_engine_state.anchors",
        ),
        SavedField("axis", check.vector, "_engine_state.axis", default=Vec2(1.0, 0.0)),
        SavedField("at", _check_point, "_initial_point", default=None),
        SavedField("to", _check_point, "_other_initial_point", default=None),
    )

    def __init__(
        self,
        other: GameObject | None,
        at: VecLike | None,
        to: VecLike | None = None,
        *,
        collide: bool = False,
        break_force: float = math.inf,
        break_torque: float = math.inf,
        **unknown: object,
    ) -> None:
        reject_keywords(type(self), unknown)
        if isinstance(other, tuple):
            raise TypeError(
                check.format_error("other", "an object", other) + "; pass a point as at="
            )
        self._other = None if other is None else check.instance("other", other, GameObject)
        self._initial_point = _check_point("at", at)
        self._other_initial_point = _check_point("to", to)
        self.collide = collide
        self.break_force = break_force
        self.break_torque = break_torque

    @property
    def other(self) -> GameObject | None:
        """The object at its other end, or None for the world."""
        return self._other

    @property
    def ends(self) -> tuple[Vec2, Vec2]:
        """Its anchors on its own object and on the other, in the world's frame."""
        (x, y, _), (other_x, other_y, _) = self._get_anchor_poses()
        return Vec2(x, y), Vec2(other_x, other_y)

    @property
    def force(self) -> float:
        """The magnitude of its reaction force in the last step, in newtons."""
        force, _ = self._manager.get_load(self._engine_state)
        return force

    @property
    def torque(self) -> float:
        """The magnitude of its reaction torque in the last step, in N·m."""
        _, torque = self._manager.get_load(self._engine_state)
        return torque

    def on_enable(self) -> None:
        self.on_change()

    def on_change(self) -> None:
        self._manager.mark_joints_dirty((self._engine_state,))

    def on_disable(self) -> None:
        self._manager.remove_constraints(self._engine_state)

    def _define_joint(self, frames: JointFrames) -> JointDefinition:
        """Return its Chipmunk constraints. It is called again after every change."""
        raise NotImplementedError

    @property
    def _manager(self) -> JointManager:
        return get_world(self._engine_context).joints

    def _get_object_poses(self) -> tuple[Pose, Pose]:
        pose = get_node(self.owner).get_pose()
        return pose, IDENTITY if self._other is None else get_node(self._other).get_pose()

    def _get_anchor_poses(self) -> tuple[Pose, Pose]:
        """Return both anchors in the world's frame. Their angles were 0 at first."""
        pose, other_pose = self._get_object_poses()
        anchor, other_anchor = self._engine_state.get_anchors()
        return to_world_pose(pose, anchor), to_world_pose(other_pose, other_anchor)

    def _compute_anchors(self) -> tuple[Pose, Pose]:
        pose, other_pose = self._get_object_poses()
        point = self._initial_point or self.owner.position
        is_shared = self._has_shared_anchor or self._other is None
        other_point = self._other_initial_point or (point if is_shared else other_pose[:2])
        return to_local_pose(pose, (*point, 0.0)), to_local_pose(other_pose, (*other_point, 0.0))

    def _check_attachment(self, context: Context, node_components: tuple[Component, ...]) -> None:
        if self._other is not None:
            check_node(context, "other", self._other)
            if any(item.attached and item.owner is self._other for item in node_components):
                raise ValueError(f"a joint cannot connect {self._other} to itself")

    def _on_attach(self) -> None:
        self._engine_state.get_anchors()
        self._manager.register_joint(self._engine_state)

    def _on_detach(self) -> None:
        self._manager.unregister_joint(self._engine_state)
        super()._on_detach()
