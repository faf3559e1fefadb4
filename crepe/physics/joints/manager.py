"""Keeps each joint's constraints on the bodies that its two objects currently have."""

import math
from collections.abc import Iterable
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from crepe.core.guard import call_all
from crepe.core.node import Node
from crepe.core.transforms import IDENTITY, Pose
from crepe.physics.body import Body, BodyType
from crepe.physics.chipmunk.body import ChipmunkBody
from crepe.physics.chipmunk.constraints import Constraint, ConstraintDefinition
from crepe.physics.joints.events import JointBroke
from crepe.physics.joints.record import write_joint_row
from crepe.physics.joints.state import JointState
from crepe.physics.kernels.layout import JOINT
from crepe.table import Table
lazy from crepe.physics.kernels import joints

if TYPE_CHECKING:
    from crepe.physics.world import World

_INTERLEAVE_WIDTH = 8  # constraints that share no body; enough to fill the processor's pipeline
_MAX_BATCH_SIZE = 1024  # constraints that are interleaved together, so that they stay in the cache


class JointAttachment(NamedTuple):
    body: Body | None
    frame: Pose
    """The pose of the object in the frame of `body`, or in the world's if there is none."""
    can_translate: bool
    can_rotate: bool


class JointManager(Table):
    def __init__(self, world: World) -> None:
        super().__init__(JOINT)
        self.joints_by_node: dict[Node, dict[JointState, None]] = {}
        """Each attached joint, under the nodes of both its ends."""
        self._world = world
        self._joints_by_body: dict[ChipmunkBody, dict[JointState, None]] = {}
        self._joints_by_row: dict[int, JointState] = {}
        self._dirty_joints: dict[JointState, None] = {}
        self._new_joints: list[JointState] = []
        self._monitored_rows: set[int] = set()
        """The joints that can break or are driven, which a kernel checks after each step."""
        self._spring_counts: dict[Body, int] = {}
        self._dirty_spring_bodies: dict[Body, None] = {}

    def register_joint(self, joint: JointState) -> None:
        for node in filter(None, (joint.node, joint.other_node)):
            self.joints_by_node.setdefault(node, {})[joint] = None

    def unregister_joint(self, joint: JointState) -> None:
        for node in filter(None, (joint.node, joint.other_node)):
            _remove_from_index(self.joints_by_node, node, joint)

    def remove_node_joints(self, node: Node) -> None:
        """Remove the joints that have an end at `node`, which has been destroyed."""
        if node in self.joints_by_node:
            call_all([partial(self._remove_joint, joint) for joint in self.joints_by_node[node]])

    def _remove_joint(self, joint: JointState) -> None:
        if joint.is_attached:
            self.unregister_joint(joint)
            if joint.node.is_alive:
                joint.owner.remove(joint.component)

    def mark_joints_dirty(self, changed_joints: Iterable[JointState]) -> None:
        for joint in changed_joints:
            self._dirty_joints[joint] = None
            self._world.is_dirty = True

    def mark_nodes_dirty(self, nodes: Iterable[Node]) -> None:
        """These `nodes` have moved, or may have changed their bodies or been deactivated."""
        if self.joints_by_node:
            for node in nodes:
                self.mark_joints_dirty(self.joints_by_node.get(node, ()))

    def mark_body_dirty(self, body: Body) -> None:
        if body in self._joints_by_body:
            self.mark_joints_dirty(self._joints_by_body[body])

    def remove_body_constraints(self, body: Body) -> None:
        """They are created again at the next flush, on whichever bodies the objects then have."""
        for joint in list(self._joints_by_body.get(body, ())):
            self.remove_constraints(joint)
            self.mark_joints_dirty([joint])

    def remove_constraints(self, joint: JointState) -> None:
        if joint.row:
            space = self._world.space
            space.call_when_unlocked(self._remove_from_space, joint.constraints, joint.bodies)
            self._update_spring_counts(joint, -1)
            for body in joint.bodies:
                _remove_from_index(self._joints_by_body, body, joint)
            self.free_row(joint.row)
            self._monitored_rows.discard(joint.row)
            del self._joints_by_row[joint.row]
            joint.clear_constraints()
            self._world.is_dirty |= space.is_locked

    def _remove_from_space(self, constraints: Iterable[Constraint], _bodies: object) -> None:
        """`_bodies` keeps the joint's static anchor bodies alive while this call is deferred."""
        for constraint in constraints:
            constraint.remove_from_space(self._world.space)

    def remove_all_constraints(self) -> None:
        """Leave nothing in the space, before this manager is replaced."""
        for joint in self._joints_by_row.values():
            self._remove_from_space(joint.constraints, joint.bodies)

    def _update_spring_counts(self, joint: JointState, change: int) -> None:
        if any(constraint.definition.type.is_spring for constraint in joint.constraints):
            for body in joint.bodies:
                if isinstance(body, Body) and body.row:
                    self._dirty_spring_bodies[body] = None
                    self._world.is_dirty = True
                    if count := self._spring_counts.pop(body, 0) + change:
                        self._spring_counts[body] = count

    def flush_changes(self) -> None:
        # A new spring changes the frequency limit of the others on its bodies, hence the loop.
        while self._dirty_joints or self._dirty_spring_bodies:
            for body in self._dirty_spring_bodies:
                self.mark_body_dirty(body)
            self._dirty_spring_bodies = {}
            dirty_joints, self._dirty_joints = self._dirty_joints, {}
            for joint in dirty_joints:
                self._update_constraints(joint)
            self._add_new_constraints()

    def _add_new_constraints(self) -> None:
        """Interleave those that share no body, so that the processor can overlap their solving."""
        pending_joints, self._new_joints = self._new_joints[::-1], []
        while pending_joints:
            body_levels: dict[ChipmunkBody, int] = {}
            batch: list[tuple[int, Constraint]] = []
            depth = 1
            while pending_joints and len(batch) < min(_INTERLEAVE_WIDTH * depth, _MAX_BATCH_SIZE):
                joint = pending_joints.pop()
                level = max(body_levels.get(body, 0) for body in joint.bodies)
                batch += enumerate(joint.constraints, level)
                level += len(joint.constraints)
                body_levels.update(dict.fromkeys(joint.bodies, level))
                depth = max(depth, level)
            for _, constraint in sorted(batch, key=itemgetter(0)):
                constraint.add_to_space(self._world.space)

    def find_attachment(self, node: Node | None) -> JointAttachment:
        if node is None:
            return JointAttachment(None, IDENTITY, False, False)
        ancestor: Node | None = node
        while ancestor is not None and not ancestor.is_simulated:
            ancestor = ancestor.parent
        body = self._world.bodies_by_node.get(ancestor or node)
        if body is None:
            return JointAttachment(None, node.get_pose(), False, False)
        frame = body.get_relative_pose(node)
        rigidbody = body.rigidbody
        if rigidbody is None or rigidbody.body_type is not BodyType.DYNAMIC:
            return JointAttachment(body, frame, False, False)
        return JointAttachment(body, frame, True, not rigidbody.component.lock_rotation)

    def _update_constraints(self, joint: JointState) -> None:
        other_node = joint.other_node if joint.is_active else None
        if not joint.is_active or (other_node is not None and not other_node.is_active):
            self.remove_constraints(joint)
            return
        dt = self._world.dt
        a, b = self.find_attachment(other_node), self.find_attachment(joint.node)
        spring_count = max(
            self._spring_counts.get(end.body, 1) if end.body else 1 for end in (a, b)
        )
        definitions, is_driven = joint.create_definition(a.frame, b.frame, dt, spring_count)
        # A constraint between two infinite masses divides by zero, and the NaN spreads.
        can_rotate = a.can_rotate or b.can_rotate
        can_translate = a.can_translate or b.can_translate
        definitions = [
            item for item in definitions if (can_rotate if item.type.is_angular else can_translate)
        ]
        if not definitions or a.body is b.body:
            self.remove_constraints(joint)
            return
        current_types = [constraint.definition.type for constraint in joint.constraints]
        current_bodies = [body if isinstance(body, Body) else None for body in joint.bodies]
        has_same_types = current_types == [definition.type for definition in definitions]
        if has_same_types and current_bodies == [a.body, b.body]:
            for constraint, definition in zip(joint.constraints, definitions, strict=True):
                constraint.update_parameters(definition, dt)
        else:
            # An end with no body gets a static one, at the origin and in no space.
            body_a, body_b = a.body or ChipmunkBody(), b.body or ChipmunkBody()
            self._create_constraints(joint, definitions, body_a, body_b)
        self._apply_options(joint, is_driven)

    def _create_constraints(
        self,
        joint: JointState,
        definitions: list[ConstraintDefinition],
        a: ChipmunkBody,
        b: ChipmunkBody,
    ) -> None:
        self.remove_constraints(joint)
        joint.row = self.allocate_row()
        joint.bodies = a, b
        joint.constraints = tuple([Constraint(item, a, b, self._world.dt) for item in definitions])
        self._joints_by_row[joint.row] = joint
        self._new_joints.append(joint)
        for body in joint.bodies:
            self._joints_by_body.setdefault(body, {})[joint] = None
        self._update_spring_counts(joint, 1)

    def _apply_options(self, joint: JointState, is_driven: bool) -> None:
        component = joint.component
        for constraint in joint.constraints:
            constraint.set_collide_bodies(component.collide)
        write_joint_row(self, joint, is_driven)
        if is_driven or min(component.break_force, component.break_torque) < math.inf:
            self._monitored_rows.add(joint.row)
        else:
            self._monitored_rows.discard(joint.row)

    def get_load(self, joint: JointState) -> tuple[float, float]:
        """Return the reaction force and torque of the last step."""
        return joints.get_joint_load(self._world.address, self.address, joint.row)

    def break_overloaded_joints(self) -> None:
        row = 0
        while self._monitored_rows and (
            row := joints.find_overloaded_joint(
                self._world.address, self.address, row + 1, self.count
            )
        ):
            state = self._joints_by_row[row]
            joint = state.component
            event = JointBroke(joint, joint.owner, joint.other, *self.get_load(state))
            self._world.context.scene.emit(event)
            joint.owner.remove(joint)


def _remove_from_index(
    index: dict[Any, dict[JointState, None]], key: object, joint: JointState
) -> None:
    group = index.get(key, {})
    group.pop(joint, None)
    if not group:
        index.pop(key, None)
