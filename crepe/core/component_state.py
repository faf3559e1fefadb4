"""The engine's side of a component: its attachment to a node, and its activation."""

import weakref
from typing import TYPE_CHECKING, Any, cast

from crepe.core.guard import ASYNC_EXCEPTIONS

if TYPE_CHECKING:
    from crepe.core.component import Component
    from crepe.core.game_object import GameObject
    from crepe.core.node import Node


class ComponentState[C: Component]:
    """Each Component has one, so that the engine's bookkeeping is not in the public class.

    Scripts, rigidbodies, colliders, joints and drawables have subclasses of it.
    """

    __slots__ = ("component", "is_active", "is_attached", "is_enabled", "node", "owner")

    component: C
    """A strong reference from attachment until `release_component`, and then a weak proxy."""
    node: Node
    owner: GameObject
    """`node` and `owner` are set while `is_attached`, which stays true on a destroyed object."""

    def __init__(self) -> None:
        self.is_attached = False
        self.is_enabled = True
        self.is_active = False

    def __getstate__(self) -> object:
        """A copy or a pickle is of an unattached component, so it has no references back."""
        attributes, slots = cast(tuple[Any, dict[str, Any]], object.__getstate__(self))
        return attributes, {name: slots[name] for name in slots if name != "component"}

    def set_node(self, node: Node) -> None:
        self.node = node
        self.owner = node.game_object
        self.is_attached = True

    def clear_node(self) -> None:
        self.is_attached = False
        del self.node, self.owner
        self.release_component()

    def release_component(self) -> None:
        """Make `component` a weak proxy, so that it is freed without a garbage collection."""
        # An active one still has a hook to run. A repair may release one a second time.
        if not self.is_active and type(self.component) not in weakref.ProxyTypes:
            self.component = weakref.proxy(self.component)

    def sync_activation(self) -> None:
        """Recompute `is_active`, and call `on_enable` or `on_disable` if it has changed."""
        should_be_active = self.is_attached and self.node.is_active and self.is_enabled
        if should_be_active != self.is_active:
            component = self.component
            node = self.node if self.is_attached else None
            try:
                self.is_active = should_be_active
                if should_be_active:
                    component.on_enable()
                else:
                    component.on_disable()
            except ASYNC_EXCEPTIONS:
                if node is not None:
                    node.context.guard.interrupted_components.append(component)
                raise

    def deactivate_and_detach(self) -> None:
        """`is_enabled` keeps its value, for when the component is attached again."""
        was_enabled = self.is_enabled
        self.is_enabled = False
        try:
            self.sync_activation()
        finally:
            self.is_enabled = was_enabled
            self.clear_node()

    def discard_state(self) -> None:
        """Become inactive with no hook, because a restore has removed what it had in the scene."""
        self.is_active = False

    def sync_attachment(self) -> None:
        """Detach it if a restore has revived its destroyed object, from before it was added.

        The restore cannot do so, since a destroyed node does not refer to its components.
        """
        is_released = self.is_attached and type(self.component) in weakref.ProxyTypes
        if is_released and self.node.is_alive and self not in self.node.component_states:
            self.clear_node()

    def require_alive(self) -> None:
        """Raise if the component's object is destroyed, or another thread is stepping it."""
        if self.is_attached:
            self.node.require_alive()


def get_component_state[C: Component](component: C) -> ComponentState[C]:
    return component._engine_state  # noqa: SLF001 - the engine's only way from one to the other
