"""Dragging dynamic bodies with a mouse joint."""

from crepe import check
from crepe.core.context import get_context
from crepe.core.game_object import GameObject, get_node
from crepe.core.saved_fields import SavedField
from crepe.core.script import Script
from crepe.core.setting import Setting
from crepe.input.controls import Click
from crepe.physics.body import Body
from crepe.physics.joints.types import MouseJoint
from crepe.physics.rigidbody import Rigidbody
from crepe.physics.world import get_world

_MAX_ACCELERATION = 150.0  # m/s²: the joint's maximum force for each kilogram
_ANGULAR_DAMPING = 4.0  # 1/s


def _find_dynamic_body(obj: GameObject) -> Body | None:
    node = get_node(obj)
    attachment = get_world(node.context).joints.find_attachment(node)
    return attachment.body if attachment.can_translate else None


def _compute_connected_mass(root: GameObject) -> float:
    """Return the mass of `root` and of the dynamic bodies that joints connect to it.

    The joint's force is scaled by this, so that dragging one limb lifts an entire ragdoll.
    """
    joints_by_node = get_world(get_context(root.scene)).joints.joints_by_node
    visited = {root}
    queue = [root]
    total_mass = 0.0
    for obj in queue:  # a breadth-first search, which appends to `queue`
        if (rigidbody := obj.get(Rigidbody)) and _find_dynamic_body(obj):
            total_mass += rigidbody.mass
            for joint in joints_by_node.get(get_node(obj), ()):
                for neighbor in (joint.owner, joint.component.other):
                    if neighbor and neighbor not in visited:
                        visited.add(neighbor)
                        queue.append(neighbor)
    return total_mass


class MouseDrag(Script):
    """`scene.spawn(MouseDrag())` lets the mouse drag any dynamic body, with a MouseJoint.

    `button` and `reach` are the attributes of those names.
    """

    reach = Setting(check.non_negative, 0.2)
    """The pick radius: the maximum distance from a click to a collider, in metres."""

    saved_fields = (
        SavedField("button", check.text, "button"),
        SavedField("joint", check.optional(check.of_type(MouseJoint))),
    )
    saved_methods = ("_begin_drag",)

    def __init__(self, button: str = "left", reach: float = 0.2) -> None:
        self.button = check.choice("button", button, ("left", "middle", "right"))
        """The mouse button that drags: "left", "middle" or "right"."""
        self.reach = reach
        self._joint: MouseJoint | None = None

    @property
    def held(self) -> GameObject | None:
        """The object that is being dragged, or None."""
        return self._joint.owner if self._joint and self._joint.active else None

    def start(self) -> None:
        self.on(Click, self._begin_drag)

    def _begin_drag(self, click: Click) -> None:
        if click.button != self.button:
            return
        point = click.position
        self._end_drag()
        for radius in (0.0, self.reach):  # a body under the pointer takes priority
            for obj in reversed(self.scene.objects_in_circle(point, radius)):
                if body := _find_dynamic_body(obj):
                    dragged_object = body.node.game_object
                    max_force = _MAX_ACCELERATION * _compute_connected_mass(dragged_object)
                    self._joint = dragged_object.add(MouseJoint(point, max_force=max_force))
                    return

    def fixed_update(self, dt: float) -> None:
        if not (self._joint and self.scene.input.mouse_held(self.button)):
            self._end_drag()
        elif dragged_object := self.held:
            self._joint.target = self.scene.input.mouse
            if (rigidbody := dragged_object.get(Rigidbody)) and _find_dynamic_body(dragged_object):
                rigidbody.spin /= 1 + _ANGULAR_DAMPING * dt

    def _end_drag(self) -> None:
        joint = self._joint
        self._joint = None
        if joint and joint.attached and joint.owner.alive:
            joint.owner.remove(joint)

    def on_disable(self) -> None:
        self._end_drag()
