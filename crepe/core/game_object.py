"""GameObject: the public handle to a node of the scene graph."""

from typing import TYPE_CHECKING

from crepe import check
from crepe.core.attributes import Uncopyable
from crepe.core.component import Component
from crepe.core.node import Node
from crepe.core.transforms import to_local_pose, to_world_pose
from crepe.vec import Vec2, VecLike

if TYPE_CHECKING:
    from crepe.core.context import Context
    from crepe.scene import Scene

_check_label = check.optional(check.text)


class GameObject(Uncopyable):
    """Made by `Scene.spawn`: a pose in a hierarchy, with components.

    Once it is destroyed, its members raise DestroyedError unless they say otherwise.
    """

    __slots__ = ("__weakref__", "_node")

    def __init__(self, node: Node) -> None:
        """Internal: `Scene.spawn` creates it."""
        self._node = node

    def __repr__(self) -> str:
        return repr(self._node)

    @property
    def scene(self) -> Scene:
        """The scene that spawned it."""
        return self._node.context.scene

    @property
    def serial(self) -> int:
        """An identifier that is unique in its scene, and is never reused."""
        return self._node.serial

    @property
    def row(self) -> int:
        """For kernels: its row of TRANSFORM, which is reused after it is destroyed."""
        self._node.require_readable()
        return self._node.row

    @property
    def alive(self) -> bool:
        """False once destroyed. After that only `alive`, `name`, `tag` and `scene` may be used."""
        return self._node.is_alive

    @property
    def name(self) -> str | None:
        """The name by which `Scene.find` looks it up. It need not be unique."""
        return self._node.name

    @name.setter
    def name(self, value: str | None) -> None:
        node = self._node
        node.require_alive()
        node.context.registry.set_labels(node, _check_label("name", value), node.tag)

    @property
    def tag(self) -> str | None:
        """A category by which `Scene.find_all` looks it up."""
        return self._node.tag

    @tag.setter
    def tag(self, value: str | None) -> None:
        node = self._node
        node.require_alive()
        node.context.registry.set_labels(node, node.name, _check_label("tag", value))

    @property
    def enabled(self) -> bool:
        """A disabled object and its descendants are not simulated, scripted or drawn."""
        self._node.require_readable()
        return self._node.is_enabled

    @enabled.setter
    def enabled(self, value: bool) -> None:
        self._node.require_alive()
        self._node.set_enabled(check.flag("enabled", value))

    @property
    def persistent(self) -> bool:
        """Whether `Scene.switch` keeps it and its descendants."""
        return self._node.is_persistent

    @persistent.setter
    def persistent(self, value: bool) -> None:
        self._node.require_alive()
        self._node.is_persistent = check.flag("persistent", value)

    @property
    def active(self) -> bool:
        """True while it is alive, and it and all its ancestors are enabled."""
        return self._node.is_active

    @property
    def position(self) -> Vec2:
        """Metres, in the world's frame. Setting it does not collide with what lies between."""
        x, y, _ = self._node.get_pose()
        return Vec2(x, y)

    @position.setter
    def position(self, value: VecLike) -> None:
        x, y = check.pair("position", value)
        _, _, angle = self._node.get_pose()
        self._node.set_pose((x, y, angle))

    @property
    def angle(self) -> float:
        """Radians counter-clockwise, in the world's frame."""
        _, _, angle = self._node.get_pose()
        return angle

    @angle.setter
    def angle(self, value: float) -> None:
        x, y, _ = self._node.get_pose()
        self._node.set_pose((x, y, check.number("angle", value)))

    @property
    def local_position(self) -> Vec2:
        """Metres, in the parent's frame."""
        x, y, _ = self._node.get_local_pose()
        return Vec2(x, y)

    @local_position.setter
    def local_position(self, value: VecLike) -> None:
        x, y = check.pair("local_position", value)
        self._node.set_pose((x, y, self.local_angle), is_local=True)

    @property
    def local_angle(self) -> float:
        """Radians counter-clockwise, in the parent's frame."""
        _, _, angle = self._node.get_local_pose()
        return angle

    @local_angle.setter
    def local_angle(self, value: float) -> None:
        x, y, _ = self._node.get_local_pose()
        self._node.set_pose((x, y, check.number("local_angle", value)), is_local=True)

    @property
    def drawn_position(self) -> Vec2:
        """The world position in this frame, interpolated between the last two steps."""
        x, y, _ = self._node.get_interpolated_pose()
        return Vec2(x, y)

    def teleport(self, position: VecLike, angle: float | None = None) -> None:
        """Set the world `position` in metres, and `angle` in radians, with no interpolation."""
        angle = self.angle if angle is None else check.number("angle", angle)
        self._node.set_pose((*check.pair("position", position), angle), teleport=True)

    def to_world(self, point: VecLike) -> Vec2:
        """Return `point`, which is in this object's frame, in the world's frame."""
        x, y, _ = to_world_pose(self._node.get_pose(), (*check.pair("point", point), 0.0))
        return Vec2(x, y)

    def to_local(self, point: VecLike) -> Vec2:
        """Return `point`, which is in the world's frame, in this object's frame."""
        x, y, _ = to_local_pose(self._node.get_pose(), (*check.pair("point", point), 0.0))
        return Vec2(x, y)

    @property
    def parent(self) -> GameObject | None:
        """Setting it keeps the world pose, and raises ValueError if it would form a cycle."""
        self._node.require_readable()
        parent = self._node.parent
        return None if parent is None else parent.game_object

    @parent.setter
    def parent(self, parent: GameObject | None) -> None:
        node = self._node
        node.require_alive()
        node.set_parent(None if parent is None else check_node(node.context, "parent", parent))

    @property
    def children(self) -> tuple[GameObject, ...]:
        """The objects whose parent it is, in the order in which they became so."""
        self._node.require_readable()
        return tuple([child.game_object for child in self._node.children])

    @property
    def components(self) -> tuple[Component, ...]:
        """Its components, in the order in which they were attached."""
        self._node.require_readable()
        return self._node.get_components()

    def get[C: Component](self, kind: type[C]) -> C | None:
        """Return its first component of the class `kind` or a subclass, or None.

        Raises TypeError unless `kind` is a class.
        `obj[kind]` raises KeyError instead of returning None, and `kind in obj` tests for one.
        """
        node = self._node
        if not node.row:
            raise node.create_destroyed_error()
        if not isinstance(kind, type):
            raise TypeError(check.format_error("kind", "a class of component", kind))
        for state in node.component_states:
            if isinstance(state.component, kind):
                return state.component
        return None

    def get_all[C: Component](self, kind: type[C]) -> list[C]:
        """Return all its components of the class `kind` or a subclass."""
        self._node.require_readable()
        states = self._node.component_states
        return [state.component for state in states if isinstance(state.component, kind)]

    def __getitem__[C: Component](self, kind: type[C]) -> C:
        component = self.get(kind)
        if component is None:
            raise KeyError(f"{self} has no {kind.__name__}")
        return component

    __iter__ = None  # or Python would iterate by calling __getitem__ with 0, 1, 2

    def __contains__(self, kind: type[Component]) -> bool:
        return self.get(kind) is not None

    def add[C: Component](self, component: C) -> C:
        """Attach `component` and return it.

        Raises ValueError if it is already attached, or if `unique` or `excludes` forbids it.
        """
        self._node.add_component(component)
        return component

    def remove(self, component: Component | type[Component]) -> None:
        """Remove `component`, or the first one of that class.

        Raises ValueError for an instance, and KeyError for a class, that it does not have.
        """
        self._node.require_alive()
        instance = self[component] if isinstance(component, type) else component
        check.instance("component", instance, Component)
        if not instance.attached or instance.owner is not self:
            raise ValueError(f"{self} does not hold this {type(instance).__name__}")
        if not self._node.is_pending_destruction:
            self._node.remove_component(instance)

    def destroy(self) -> None:
        """Remove it and its descendants from the scene. It is safe anywhere, and idempotent."""
        self._node.destroy_subtree()


def get_node(obj: GameObject) -> Node:
    return obj._node  # noqa: SLF001 - the engine's only way from one to the other


def check_node(context: Context, name: str, value: object) -> Node:
    """Return the node of the argument `name`, which must be a living object of that scene."""
    node = get_node(check.instance(name, value, GameObject))
    node.require_alive()
    if node.context is not context:
        raise ValueError(f"{name} is {node}, which belongs to another scene")
    return node
