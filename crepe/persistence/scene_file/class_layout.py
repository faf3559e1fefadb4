"""Which of an instance's state a scene file stores, and how a new field gets its default."""

import annotationlib
import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

from crepe.core.attributes import cache_by_class, get_assigned_names, is_built_in, is_reserved_name
from crepe.core.component import Component
from crepe.core.saved_fields import SavedField, get_saved_fields
from crepe.core.setting import get_setting_names, get_storage_name
from crepe.core.snapshot.declarations import get_declared_names, get_slot_names
from crepe.persistence.scene_file.type_names import is_public_class


class ClassLayout(NamedTuple):
    cls: type
    fields: dict[str, SavedField]
    settings_by_storage_name: dict[str, str]
    slot_names: list[str]
    transient_names: frozenset[str]
    initialized_names: frozenset[str]
    """The attributes that the game's constructors assign."""
    is_game_attribute: Callable[[str], bool]
    """Whether an instance's attribute is the game's own, and not a field, a Setting or derived."""

    def get_attributes(self, instance: object) -> dict[str, Any]:
        """Return the game's own, including the transient ones."""
        attributes = getattr(instance, "__dict__", {})
        slots = {
            name: getattr(instance, name) for name in self.slot_names if hasattr(instance, name)
        }
        is_game_attribute = self.is_game_attribute
        return {name: attributes[name] for name in attributes if is_game_attribute(name)} | slots

    def create_defaults(self, instance: Any, names: set[str], saved: dict[str, Any]) -> None:
        """Give the new `instance` at least the attributes `names`, as its constructor would.

        The constructor's arguments are the `saved` values of the same names, or else None.
        """
        fields = getattr(self.cls, "__dataclass_fields__", {})
        for name in names & fields.keys():
            if fields[name].default_factory is not dataclasses.MISSING:
                object.__setattr__(instance, name, fields[name].default_factory())
            elif fields[name].default is not dataclasses.MISSING:
                object.__setattr__(instance, name, fields[name].default)
        if names <= self.get_attributes(instance).keys():
            return
        signature = inspect.signature(
            instance.__init__, annotation_format=annotationlib.Format.STRING
        )
        arguments = {}
        for name, parameter in signature.parameters.items():
            is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
            if is_variadic:
                continue
            if (saved_name := name if name in saved else f"_{name}") in saved:
                arguments[name] = saved[saved_name]
            elif parameter.default is parameter.empty:
                if name in names - self.transient_names:
                    raise ValueError(f"{self.cls.__name__} has gained `{name}`, with no default")
                arguments[name] = None
        bound = inspect.BoundArguments(signature, arguments)
        instance.__init__(*bound.args, **bound.kwargs)


def _get_initialized_names(cls: type) -> frozenset[str]:
    names = (
        {field.name for field in dataclasses.fields(cls)}
        if dataclasses.is_dataclass(cls)
        else set()
    )
    for base in cls.__mro__:
        for constructor in map(vars(base).get, ("__init__", "__post_init__")):
            if inspect.isfunction(constructor) and not is_built_in(base):
                used_names = inspect.unwrap(constructor).__code__.co_names
                names |= get_assigned_names([base]).intersection(used_names)
    return frozenset(name for name in names if not isinstance(getattr(cls, name, None), property))


@cache_by_class
def get_class_layout(cls: type) -> ClassLayout:
    fields = get_saved_fields(cls)
    settings = {get_storage_name(name): name for name in get_setting_names(cls)}
    other_names = {field.attribute for field in fields} | settings.keys()

    @functools.cache
    def is_game_attribute(name: str) -> bool:
        return not (name in other_names or is_reserved_name(cls, name))

    return ClassLayout(
        cls,
        {field.name: field for field in fields},
        settings,
        get_slot_names(cls),
        get_declared_names(cls, "transient_attributes"),
        frozenset(filter(is_game_attribute, _get_initialized_names(cls))),
        is_game_attribute,
    )


def is_saveable_method(cls: type, name: str) -> bool:
    """A file may name any method of the game's, but of crepe's only those that a game may call."""
    method = inspect.getattr_static(cls, name, None)
    if not inspect.isfunction(method) or name.startswith("__"):
        return False
    if not is_built_in(method) or name in get_declared_names(cls, "saved_methods"):
        return True
    is_internal = name.startswith("_") or (method.__doc__ or "").startswith("Internal:")
    owner = next(base for base in cls.__mro__ if name in vars(base))
    return not is_internal and (issubclass(owner, Component) or is_public_class(owner))
