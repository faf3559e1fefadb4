"""Validated attributes of components."""

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from crepe import check
from crepe.core.component import Component
from crepe.core.component_state import get_component_state
from crepe.vec import Vec2

_VALUE_TYPES = frozenset({type(None), bool, int, float, str, Vec2})


def get_storage_name(name: str) -> str:
    return f"_{name}_setting"


class Setting[T](property):
    """A component attribute that starts as `default`, and is validated by `checker` when set.

    `checker(name, value)` returns the value to store, or raises; `crepe.check` has many such
    functions. An assignment to an active component then calls its `on_change`.

    >>> class Fuel(Component):
    ...     litres = Setting(check.non_negative, 10.0)
    >>> Fuel().litres = -1
    Traceback (most recent call last):
    ValueError: litres must be a finite number from 0 to 1e+12, not -1
    """

    def __init__(self, checker: check.Check[T], default: T) -> None:
        super().__init__()
        self._checker = checker
        self._default = default

    def __set_name__(self, component_type: type, name: str) -> None:
        storage_name = get_storage_name(name)
        read_value = operator.attrgetter(storage_name)  # so that a read runs no Python

        def write_value(component: Component, value: Any) -> None:
            state = get_component_state(component)
            if state.is_attached:
                value = self._checker(name, value)
                state.node.require_alive()
                setattr(component, storage_name, value)
                if state.is_active:
                    component.on_change()
            # A dataclass passes the Setting itself, as the field's default.
            elif value is not self and not _is_same_value(value, read_value(component)):
                setattr(component, storage_name, self._checker(name, value))

        setattr(component_type, storage_name, self._default)
        super().__init__(read_value, write_value, doc="")

    if TYPE_CHECKING:

        def __get__(self, component: object, owner: type | None = None) -> T: ...  # type: ignore[override]


def _is_same_value(value: object, current: object) -> bool:
    """A constructor's default needs no validation, and no storage in the instance."""
    if type(value) not in _VALUE_TYPES:
        return value is current
    return type(value) is type(current) and value == current


def create_settings_reader(*names: str) -> Callable[[Any], tuple[Any, ...]]:
    """Return a function that reads these Settings of a component in one call."""
    return operator.attrgetter(*map(get_storage_name, names))


def get_setting_names(component_type: type) -> list[str]:
    names = dir(component_type)
    return [name for name in names if isinstance(getattr(component_type, name, None), Setting)]
