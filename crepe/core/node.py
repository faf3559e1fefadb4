"""The engine's side of a GameObject: a node of the scene graph, with its lifecycle.

A node is alive from `enter_scene` until `finalize_destruction`. It then stays readable, for event
handlers, until `release_resources`. Hooks may destroy or reparent any node at any point.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from crepe.core.component import Component
from crepe.core.component_state import ComponentState, get_component_state
from crepe.core.composition import check_components
from crepe.core.guard import ASYNC_EXCEPTIONS, call_all, exclusive
from crepe.core.transforms import POSE_STRUCT, ROW_SIZE, Pose, to_local_pose, to_world_pose
from crepe.errors import DestroyedError

if TYPE_CHECKING:
    from crepe.core.context import Context
    from crepe.core.game_object import GameObject

_NO_CHILDREN: dict[Node, None] = {}
"""Shared by all leaf nodes, and so never written to."""


class Node:
    __slots__ = (
        "_scene_guard",
        "children",
        "component_states",
        "context",
        "fixed_step_pose",
        "game_object",
        "inherits_transform",
        "is_active",
        "is_alive",
        "is_enabled",
        "is_pending_destruction",
        "is_persistent",
        "is_simulated",
        "name",
        "parent",
        "row",
        "serial",
        "tag",
    )

    def __init__(
        self, context: Context, name: str | None, tag: str | None, parent: Node | None
    ) -> None:
        self.context = context
        self._scene_guard = context.guard
        self.serial = context.registry.allocate_serial()
        self.name = name
        self.tag = tag
        self.parent = parent
        self.children = _NO_CHILDREN
        self.component_states: tuple[ComponentState[Any], ...] = ()
        self.is_alive = True
        self.is_enabled = True
        self.is_active: bool = parent is None or parent.is_active
        self.is_pending_destruction = False
        self.is_persistent = False
        self.is_simulated = False
        """Whether a simulation, and not its parent, moves it. Physics sets this."""
        self.inherits_transform = parent is not None
        """Whether its stored pose is in its parent's frame."""

    def __repr__(self) -> str:
        name = f" {self.name!r}" if self.name is not None else ""
        tag = f" tag={self.tag!r}" if self.tag is not None else ""
        return f"<GameObject #{self.serial}{name}{tag}{'' if self.is_alive else ' destroyed'}>"

    def enter_scene(
        self, game_object: GameObject, pose: Pose, components: tuple[Component, ...]
    ) -> None:
        """Register the node at `pose`, in its parent's frame. If a hook raises, destroy it."""
        context = self.context
        parent = self.parent
        self.game_object = game_object
        self.fixed_step_pose = None if context.schedule.is_in_frame else pose
        """The last pose that was set outside a frame, since frames are not deterministic."""
        self.row: int = context.transforms.add_pose(pose, parent.row if parent else 0, self.serial)
        """Its row of TRANSFORM, or 0 once it has been released."""
        context.registry.add_node(self)
        if parent is not None:
            parent.add_child(self)
        try:
            self.attach_components(components)
        except ASYNC_EXCEPTIONS:
            self.is_pending_destruction = True  # the repair destroys it
            raise
        except BaseException:
            self.finalize_destruction()
            raise

    def require_alive(self) -> None:
        """Raise if it has been destroyed, or if another thread is stepping the scene."""
        if not self.is_alive:
            raise self.create_destroyed_error()
        if self._scene_guard.stepping_thread:
            self._scene_guard.check_thread()

    def require_readable(self) -> None:
        if not self.row:
            raise self.create_destroyed_error()

    def create_destroyed_error(self) -> DestroyedError:
        return DestroyedError(f"{self} was used after it had been destroyed")

    # Hierarchy

    def add_child(self, child: Node) -> None:
        self.children = self.children or {}
        self.children[child] = None

    def get_subtree(self) -> list[Node]:
        """Return this node and its descendants, parents first."""
        subtree = [self]
        for node in subtree:
            subtree += node.children
        return subtree

    @exclusive
    def set_parent(self, parent: Node | None) -> None:
        """Keep the world pose. Raises ValueError if `parent` is in this node's subtree."""
        ancestor = parent
        while ancestor is not None:
            if ancestor is self:
                raise ValueError(f"{parent} cannot be the parent of {self}: it would be a loop")
            ancestor = ancestor.parent
        old_parent = self.parent
        if parent is old_parent:
            return
        pose = self.get_pose()
        if old_parent is not None:
            del old_parent.children[self]
        self.parent = parent
        if parent is not None:
            parent.add_child(self)
        self.update_parent_link(pose)
        self.context.node_reparented.emit(self)
        old_object = old_parent.game_object if old_parent else None
        is_lost = old_parent is not None and old_parent.is_pending_destruction
        hooks = [partial(item.on_reparent, old_object, is_lost) for item in self.get_components()]
        call_all([self._sync_activation, *hooks])

    @exclusive
    def set_enabled(self, is_enabled: bool) -> None:
        self.is_enabled = is_enabled
        self._sync_activation()

    def update_is_active(self) -> None:
        is_parent_active = self.parent is None or self.parent.is_active
        self.is_active = self.is_alive and self.is_enabled and is_parent_active

    def _sync_activation(self) -> None:
        subtree = self.get_subtree()
        self.context.subtree_activation_changing.emit(subtree)
        for node in subtree:
            node.update_is_active()
        call_all([state.sync_activation for node in subtree for state in node.component_states])

    # Pose

    def get_pose(self) -> Pose:
        """Return the pose in the world's frame."""
        if not self.row:
            raise self.create_destroyed_error()
        if self.inherits_transform:
            return self.context.transforms.compute_world_pose(self.row)
        return POSE_STRUCT.unpack_from(self.context.transforms.bytes, self.row * ROW_SIZE)

    def get_local_pose(self) -> Pose:
        """Return the pose in the parent's frame."""
        if self.parent is not None and not self.inherits_transform:
            return to_local_pose(self.parent.get_pose(), self.get_pose())
        self.require_readable()
        return self.get_stored_pose()

    def get_stored_pose(self) -> Pose:
        """Return the pose in the parent's frame if `inherits_transform`, or else in the world's."""
        return POSE_STRUCT.unpack_from(self.context.transforms.bytes, self.row * ROW_SIZE)

    def get_interpolated_pose(self) -> Pose:
        """Return the world pose at which this frame draws it."""
        self.require_readable()
        return self.context.transforms.compute_world_pose(self.row, self.context.clock.blend)

    @exclusive
    def set_pose(self, pose: Pose, *, is_local: bool = False, teleport: bool = False) -> None:
        """Move the subtree. Unless `teleport`, drawing may interpolate from the last pose."""
        if not self.is_alive:
            raise self.create_destroyed_error()
        transforms = self.context.transforms
        schedule = self.context.schedule
        if self.parent is not None and is_local != self.inherits_transform:
            convert_pose = to_world_pose if is_local else to_local_pose
            pose = convert_pose(self.parent.get_pose(), pose)
        subtree = self.get_subtree() if self.children else [self]
        # A simulated descendant stores a world pose, so it has to be moved separately.
        local_poses = [
            (node, node.get_local_pose()) for node in subtree[1:] if not node.inherits_transform
        ]
        if teleport or self.is_simulated or not schedule.is_in_step:
            transforms.teleport_row(self.row, pose)
        else:
            transforms.set_stored_pose(self.row, pose)
        if self.fixed_step_pose is not None and not schedule.is_in_frame:
            self.fixed_step_pose = pose
        for node, local_pose in local_poses:
            if node.parent is not None:
                transforms.teleport_row(node.row, to_world_pose(node.parent.get_pose(), local_pose))
        self.context.subtree_moved.emit(subtree)

    def update_parent_link(self, pose: Pose) -> None:
        """Store the world `pose` again, after a change of `parent` or of `is_simulated`."""
        parent_row = self.parent.row if self.parent else 0
        self.inherits_transform = self.parent is not None and not self.is_simulated
        if self.parent and self.inherits_transform:
            pose = to_local_pose(self.parent.get_pose(), pose)
        frame_row = parent_row if self.inherits_transform else 0
        self.context.transforms.set_parent_rows(self.row, pose, frame_row, parent_row)

    # Components

    def get_components(self) -> tuple[Component, ...]:
        return tuple([state.component for state in self.component_states])

    @exclusive
    def add_component(self, component: Component) -> None:
        self.require_alive()
        check_components(self.context, (component,), self.get_components())
        try:
            self.attach_components((component,))
        except ASYNC_EXCEPTIONS:
            raise  # the repair completes the attachment
        except BaseException:
            state = get_component_state(component)
            if self.is_alive and state.is_attached and state.node is self:
                self.remove_component(component)
            raise

    def attach_components(self, components: tuple[Component, ...]) -> None:
        """Attach all `components` before any is activated. They must have been checked."""
        states = []
        for component in components:
            state = get_component_state(component)
            state.component = component
            states.append(state)
        self.component_states += tuple(states)
        self.context.registry.add_components(states)
        for state in states:
            state.set_node(self)
            state.component._on_attach()  # noqa: SLF001 - a hook hidden from games
        for state in states:
            state.sync_activation()

    @exclusive
    def remove_component(self, component: Component) -> None:
        if self.unregister_component(component):
            state = get_component_state(component)
            call_all((_get_detach_hook(component), state.deactivate_and_detach))

    def unregister_component(self, component: Component) -> bool:
        """Call no hook. Return False if its removal had already begun."""
        state = get_component_state(component)
        self.component_states = tuple(item for item in self.component_states if item is not state)
        return self.context.registry.discard_component(state)

    # Destruction

    @exclusive
    def destroy_subtree(self) -> None:
        if not self.is_pending_destruction:
            self.is_pending_destruction = True
            call_all(self._iter_destroy_callbacks())

    def _iter_destroy_callbacks(self) -> Iterator[Callable[[], None]]:
        """Children are read after their parent's hooks, which may save them by reparenting."""
        pending_nodes = [self]
        for node in pending_nodes:
            yield from [_get_detach_hook(state.component) for state in node.component_states]
            for child in list(node.children):
                if any(state.component.outlives_parent for state in child.component_states):
                    yield partial(node.detach_child, child)
                elif not child.is_pending_destruction:
                    child.is_pending_destruction = True
                    pending_nodes.append(child)
        for node in pending_nodes:
            if node.is_alive:
                yield node.finalize_destruction

    def detach_child(self, child: Node) -> None:
        if child.is_alive and child.parent is self:
            child.set_parent(None)

    def finalize_destruction(self) -> None:
        """Remove the subtree from the scene, and deactivate its components."""
        context = self.context
        subtree = self.get_subtree()
        if self.parent is not None:
            self.parent.children.pop(self, None)
        callbacks: list[Callable[[], None]] = []
        for node in subtree:
            if node.is_alive:
                node.is_alive = node.is_active = False
                node.is_pending_destruction = True
                context.registry.remove_node(node)
                callbacks += [state.sync_activation for state in node.component_states]
                callbacks.append(partial(context.node_destroyed.emit, node))
        with context.defer_events():  # or a destroy in a hook would release these nodes too soon
            call_all(callbacks)

    def release_resources(self) -> None:
        """Free its row and break its reference cycles. A repair may call this a second time."""
        row = self.row
        self.row = 0
        self.context.transforms.free_row(row)
        self._clear_references()

    def discard_node(self) -> None:
        """Become destroyed with no hook, because a restore has removed it from the scene."""
        self.is_alive = self.is_active = self.is_simulated = False
        self.is_pending_destruction = True
        self.row = 0
        self.component_states = tuple(
            state for state in self.component_states if state.is_attached and state.node is self
        )
        self._clear_references()

    def _clear_references(self) -> None:
        states = self.component_states
        self.parent = None
        self.component_states = ()
        self.children = _NO_CHILDREN
        for state in states:
            state.release_component()
        if hasattr(self, "game_object"):
            del self.game_object


def _get_detach_hook(component: Component) -> Callable[[], None]:
    return component._on_detach  # noqa: SLF001 - a hook hidden from games
