"""The base class of everything that is attached to a GameObject."""

import copy
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Self, SupportsIndex

import numpy as np

from crepe import check
from crepe.core.attributes import StrictAttributes, check_overrides, get_assigned_names, is_built_in
from crepe.core.component_state import ComponentState
from crepe.core.guard import Guard, exclusive
from crepe.core.saved_fields import SavedField

if TYPE_CHECKING:
    from crepe.core.context import Context
    from crepe.core.game_object import GameObject
    from crepe.scene import Scene


class Component(StrictAttributes):
    """Data and small methods that belong to one object. A subclass may be a dataclass."""

    unique: ClassVar[bool] = False
    """Set this in a subclass to allow at most one component of that class on an object."""

    excludes: ClassVar[tuple[type, ...]] = ()
    """The component classes that cannot be on the same object as this one."""

    outlives_parent: ClassVar[bool] = False
    """Set this to have its object unparented, instead of destroyed, when the parent is."""

    transient: ClassVar[bool] = False
    """Set this to keep its object, with the descendants, out of scene files."""
    transient_attributes: ClassVar[tuple[str, ...]] = ()
    """The names of attributes that a restore leaves alone, and that scene files omit."""
    shallow_attributes: ClassVar[tuple[str, ...]] = ()
    """The names of attributes of which a snapshot keeps the reference, but not the contents."""

    saved_fields: ClassVar[tuple[SavedField, ...]] = ()
    """Internal: what a scene file stores for a built-in class, besides its Settings."""
    saved_methods: ClassVar[tuple[str, ...]] = ()
    """Internal: the undocumented methods of a built-in class that a scene file may name."""

    _state_type: ClassVar[type[ComponentState[Any]]] = ComponentState
    _engine_state: ComponentState[Any]

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        check_overrides(cls)

    def __new__(cls, /, *args: Any, **kwargs: Any) -> Self:
        # The state is created here, so that a subclass need not call __init__.
        if (args or kwargs) and cls.__init__ is object.__init__:
            raise TypeError(f"{cls.__name__}() takes no arguments")
        component = super().__new__(cls)
        object.__setattr__(component, "_engine_state", cls._state_type())
        return component

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        self._require_unattached()
        return super().__reduce_ex__(protocol)

    def __copy__(self) -> Self:
        """Copy the built-in attributes. Those that a game's subclass adds are shared, as usual."""
        self._require_unattached()
        built_in_names = get_assigned_names(filter(is_built_in, type(self).__mro__))
        return _copy_instance(self, object.__getstate__, built_in_names | {"_engine_state"})

    def _require_unattached(self) -> None:
        if self.attached:
            raise TypeError(
                f"the {type(self).__name__} of {self.owner} cannot be copied or pickled; "
                "copy a component before it is attached"
            )

    @property
    def owner(self) -> GameObject:
        """The object that it is attached to. Raises RuntimeError if there is none."""
        if not self._engine_state.is_attached:
            raise self._create_unattached_error()
        return self._engine_state.owner

    @property
    def attached(self) -> bool:
        """False before it is added to an object and after it is removed, as a broken joint is."""
        self._engine_state.sync_attachment()
        return self._engine_state.is_attached

    @property
    def scene(self) -> Scene:
        """The scene of its `owner`. Raises RuntimeError if it is not attached."""
        return self._engine_context.scene

    @property
    def enabled(self) -> bool:
        """Enables or disables this component only. See also `active`."""
        return self._engine_state.is_enabled

    @enabled.setter
    @exclusive
    def enabled(self, value: bool) -> None:
        value = check.flag("enabled", value)
        self._require_alive()
        self._engine_state.is_enabled = value
        self._engine_state.sync_activation()

    @property
    def active(self) -> bool:
        """True while it is attached, and it, its object and all their ancestors are enabled."""
        return self._engine_state.is_active

    def on_enable(self) -> None:
        """Called when it becomes active: when it is attached, and when it is enabled again."""

    def on_disable(self) -> None:
        """Called when it stops being active: when it is disabled, removed or destroyed."""

    def on_change(self) -> None:
        """Called after a `Setting` is assigned while the component is active."""

    def on_destroy(self) -> None:
        """Called once, just before it is removed or its object is destroyed."""

    def on_reparent(self, old: GameObject | None, lost: bool) -> None:
        """Called after its object leaves the parent `old`. `lost` if that is being destroyed."""

    def on_load(self) -> None:
        """Called after `load_scene` has restored the entire scene. No other hook is called."""

    def hash_state(self) -> object:
        """Return values whose `repr` is added to `Scene.state_hash`, or None to add nothing."""
        return None

    # Hooks and helpers for crepe's own subclasses.

    def finish_loading(self) -> None:
        """Internal: derive the rest of its state from its `saved_fields`, before it is attached."""

    def _check_attachment(self, context: Context, node_components: tuple[Component, ...]) -> None:
        """Raise if it cannot be attached beside `node_components`. Nothing has changed yet."""

    def _on_attach(self) -> None:
        """Called once it has an owner, whether or not it is active."""

    def _on_detach(self) -> None:
        """Called before it is removed or its object is destroyed."""
        self.on_destroy()

    @property
    def _engine_context(self) -> Context:
        if not self._engine_state.is_attached:
            raise self._create_unattached_error()
        return self._engine_state.node.context

    @property
    def _scene_guard(self) -> Guard | None:
        state = self._engine_state
        return state.node.context.guard if state.is_attached else None

    def _require_alive(self) -> None:
        self._engine_state.require_alive()

    def _create_unattached_error(self) -> RuntimeError:
        return RuntimeError(
            f"this {type(self).__name__} is not attached to an object: "
            "it was never added, or has been removed"
        )


def _copy_instance[T](
    instance: T, get_state: Callable[[Any], Any], copied_names: set[str] | None
) -> T:
    """Copy the attributes in `copied_names`, or all if that is None, and share the others."""
    duplicate = object.__new__(type(instance))
    state = get_state(instance)  # a dict, or a pair of them if there are slots
    for attributes in filter(None, state if isinstance(state, tuple) else (state,)):
        for name, value in attributes.items():
            is_copied = copied_names is None or name in copied_names
            object.__setattr__(duplicate, name, _copy_value(value) if is_copied else value)
    return duplicate


def _copy_value(value: Any) -> Any:
    """Copy containers, arrays and unattached components, recursively. Share everything else."""
    if type(value) is dict:
        return {key: _copy_value(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_copy_value, value))
    if isinstance(value, ComponentState):
        return _copy_instance(value, ComponentState.__getstate__, None)
    if isinstance(value, Component):
        return value if value.attached else copy.copy(value)
    return copy.copy(value) if isinstance(value, set | np.ndarray) else value
