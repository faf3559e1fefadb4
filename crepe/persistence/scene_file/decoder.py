"""Converts the JSON of a scene file to values. It trusts nothing in the file.

It raises ValueError, TypeError, LookupError or the like for what is malformed.
"""

import contextlib
import enum
import functools
import gc
import inspect
import math
from collections import deque
from collections.abc import Callable
from typing import Any

from crepe import check
from crepe.core.attributes import is_built_in, is_reserved_name
from crepe.core.callbacks import get_callback_name
from crepe.core.component import Component
from crepe.core.component_state import get_component_state
from crepe.core.context import get_context
from crepe.core.game_object import GameObject, get_node
from crepe.core.node import Node
from crepe.core.saved_fields import REQUIRED
from crepe.core.setting import get_storage_name
from crepe.core.snapshot.declarations import has_native_state, is_opaque
from crepe.core.system import System
from crepe.core.transforms import Pose
from crepe.errors import DestroyedError
from crepe.persistence.scene_file.archive import Archive
from crepe.persistence.scene_file.class_layout import (
    ClassLayout,
    get_class_layout,
    is_saveable_method,
)
from crepe.persistence.scene_file.codecs import CODECS_BY_TAG
from crepe.persistence.scene_file.encoder import MAX_DEPTH, Json, is_deferred, iter_cells
from crepe.persistence.scene_file.type_names import TypeResolver, is_built_in_dataclass
from crepe.scene import Scene

MAX_SERIAL = 2**62

_NON_FINITE_NUMBERS = {"inf": math.inf, "-inf": -math.inf, "nan": math.nan}
_IN_PROGRESS = object()
check_label = check.optional(check.text)


def check_pose(name: str, value: Json) -> Pose:
    x, y, angle = value
    return check.number(name, x), check.number(name, y), check.number(name, angle, -1e300, 1e300)


def get_item[T](items: list[T], index: Json) -> T:
    return items[check.whole("an index", index, 0, len(items) - 1)]


class Decoder:
    def __init__(self, scene: Scene, archive: Archive, resolver: TypeResolver) -> None:
        self.lists: dict[str, list[Any]] = {}
        """What the document lists elsewhere, such as the objects, by tag."""
        self.outer_cell_ids: set[int] = set()
        """The closure variables that exist outside `build`. They are left alone, as globals are."""
        self.has_build_run = True
        self._scene = scene
        self._data = archive.data
        self._entries: list[Json] = check.instance("values", archive.document["values"], list)
        self._saved_names: dict[str, Json] = archive.document["types"]
        self._resolver = resolver
        self._values: dict[int, Any] = {}
        self._reused_instances: dict[int, Any] = {}
        self._deferred: deque[tuple[Any, Json]] = deque()
        self._depth = 0
        self._methods: dict[str, Callable[..., Any]] = {
            "ref": self._decode_reference,
            "float": _NON_FINITE_NUMBERS.__getitem__,
            "bytes": self._decode_bytes,
            "scene": self._decode_scene_member,
            "system": lambda name: scene.system(resolver.resolve_class(name, System)),
            "definition": resolver.resolve_definition,
            "enum": lambda name, member: resolver.resolve_class(name, enum.Enum)[member],
            "flag": lambda name, value: resolver.resolve_class(name, enum.Flag)(value),
            "method": self._decode_method,
            "partial": self._decode_partial,
            "record": self._decode_record,
        }

    def decode_value(self, value: Json) -> Any:
        if type(value) is not list:
            if type(value) is dict:
                raise TypeError(check.format_error("a value", "a scalar or a list", value))
            return value
        tag, *parts = value
        if (items := self.lists.get(tag)) is not None:
            (index,) = parts
            return (
                items[-1]
                if index is None and tag in ("timer", "subscription")
                else get_item(items, index)
            )
        self._depth += 1
        try:
            # A reference is a level of its own here, and a deferred instance is entered elsewhere.
            check.whole("the depth of nesting", self._depth, 0, 2 * MAX_DEPTH)
            if method := self._methods.get(tag):
                return method(*parts)
            return self._decode_parts(None, tag, parts)
        finally:
            self._depth -= 1

    def finish_deferred(self) -> None:
        while self._deferred:
            self.fill_instance(*self._deferred.popleft())

    def reuse_instance(self, value: Json, instance: object) -> None:
        """If `value` refers to an instance of the class of `instance`, fill in that one."""
        match value:
            case ["ref", int(index)] if instance not in self._reused_instances.values():
                self._reused_instances.setdefault(index, instance)

    def _decode_parts(self, index: int | None, tag: str, parts: list[Json]) -> Any:
        codec = CODECS_BY_TAG[check.choice("a value's tag", tag, CODECS_BY_TAG)]
        if codec.fill_value is None:
            return codec.create_value(*(parts if codec.is_json else map(self.decode_value, parts)))
        container = codec.create_value(*map(self.decode_value, parts[: codec.argument_count]))
        if index is not None:
            self._values[index] = container
        codec.fill_value(container, list(map(self.decode_value, parts[codec.argument_count :])))
        return container

    def _decode_reference(self, index: Json) -> Any:
        tag, *parts = get_item(self._entries, index)
        if index not in self._values:
            self._values[index] = _IN_PROGRESS
            if tag == "instance":
                self._decode_instance(index, *parts)
            elif tag == "detached":
                self._decode_detached_component(index, *parts)
            elif tag == "destroyed":
                self._values[index] = self._decode_destroyed_object(*parts)
            elif tag == "record":
                self._values[index] = self._decode_record(*parts)
            else:
                self._values[index] = self._decode_parts(index, tag, parts)
        if self._values[index] is _IN_PROGRESS:
            raise ValueError(f"the immutable value {index} contains itself")
        return self._values[index]

    def _decode_bytes(self, offset: Json, size: Json) -> bytes:
        offset = check.whole("an offset", offset, 0, len(self._data))
        return self._data[
            offset : offset + check.whole("a size", size, 0, len(self._data) - offset)
        ]

    def _decode_scene_member(self, name: Json = None) -> Any:
        if name is None:
            return self._scene
        return getattr(
            self._scene,
            check.choice("a member", name, ["input", "window", "random", "level_random"]),
        )

    def _decode_method(self, owner: Json, name: Json) -> Any:
        instance = self.decode_value(owner)
        if not is_saveable_method(type(instance), check.text("a method's name", name)):
            raise ValueError(f"it cannot call {name!r} of a {type(instance).__name__}")
        return getattr(type(instance), name).__get__(instance)

    def _decode_partial(self, function: Json, arguments: Json, keywords: Json) -> Any:
        return functools.partial(
            self.decode_value(function),
            *self.decode_value(arguments),
            **self._decode_items(keywords),
        )

    def _decode_items(self, items: Json) -> dict[str, Any]:
        return {name: self.decode_value(value) for name, value in items.items()}

    def _decode_record(self, name: Json, items: Json) -> Any:
        """A NamedTuple, or one of crepe's dataclasses, whose constructor validates the fields."""
        cls: Any = self._resolver.resolve_class(name, object)
        arguments = self._decode_items(items)
        if issubclass(cls, tuple):
            return cls(**{name: arguments[name] for name in cls._fields if name in arguments})
        if not is_built_in_dataclass(cls):
            raise TypeError(f"{name} is not a record")
        return _get_shared_instance(cls(**arguments))

    def _decode_instance(self, index: int, name: Json, state: Json) -> None:
        cls = self._resolver.resolve_class(name, object)
        is_internal = any(map(is_built_in, cls.__mro__)) and not get_class_layout(cls).fields
        if (
            is_internal
            or is_opaque(cls)
            or has_native_state(cls)
            or issubclass(cls, Component | System)
        ):
            raise TypeError(f"it cannot create a {name} as a value")
        instance: Any = self._reused_instances.get(index)
        instance = self._values[index] = instance if type(instance) is cls else object.__new__(cls)
        if is_deferred(cls):
            self._deferred.append((instance, state))
            return
        self.fill_instance(instance, state)
        if hasattr(instance, "finish_loading"):
            instance.finish_loading()
        self._values[index] = _get_shared_instance(instance)

    def _decode_destroyed_object(
        self, serial: Json, name: Json, tag: Json, pose: Json
    ) -> GameObject:
        context = get_context(self._scene)
        node = Node(context, check_label("name", name), check_label("tag", tag), None)
        context.registry.last_serial -= 1
        node.serial = check.whole("a serial", serial, 1, MAX_SERIAL)
        node.fixed_step_pose = None
        node.discard_node()
        obj = GameObject(node)
        if pose is not None:
            node.game_object = obj
            node.row = context.transforms.add_pose(check_pose("a pose", pose), 0, node.serial)
            context.registry.destroyed_nodes.append(node)
        return obj

    def _decode_detached_component(self, index: int, name: Json, owner: Json, state: Json) -> None:
        cls = self._resolver.resolve_class(name, Component)
        component = self._values[index] = Component.__new__(cls)
        self.fill_instance(component, state)
        component.finish_loading()
        if owner is not None:
            obj = check.instance("an owner", self.decode_value(owner), GameObject)
            if obj.alive:
                raise ValueError(f"the detached {name} belongs to {obj}")
            engine_state = get_component_state(component)
            engine_state.component = component
            engine_state.node, engine_state.owner = get_node(obj), obj
            engine_state.is_attached = True
            engine_state.release_component()

    def fill_instance(self, instance: Any, state: Json, *, is_new: bool = True) -> None:
        """Unless `is_new`, `build` has made it, and it keeps the attributes that the file lacks."""
        layout = get_class_layout(type(instance))
        attributes = self._decode_items(state.get("attributes", {}))
        fields = dict(state.get("fields", {}))
        if is_new and layout.initialized_names:
            self._create_defaults(instance, layout, attributes)
        old_attributes = _reset_engine_state(instance, layout)
        for name, field in layout.fields.items():
            if name in fields:
                value = self.decode_callback(fields.pop(name), old_attributes.get(field.attribute))
                field.write_value(instance, field.checker(name, value))
            elif field.default is REQUIRED:
                raise ValueError(f"a {type(instance).__name__} lacks its field {name!r}")
            else:
                field.write_value(instance, field.default)
        for name, value in fields.items():
            _write_setting(instance, layout, name, self.decode_value(value))
        for name, value in attributes.items():
            _write_attribute(instance, layout, name, value)
        if isinstance(instance, Component):
            get_component_state(instance).is_enabled = check.flag(
                "enabled", state.get("enabled", True)
            )

    def _create_defaults(self, instance: Any, layout: ClassLayout, saved: dict[str, Any]) -> None:
        """Initialize the attributes that are transient, or that the class has gained since."""
        old_names = set(self._saved_names.get(layout.cls.__name__, ())) - layout.transient_names
        if names := set(layout.initialized_names - old_names - saved.keys()):
            layout.create_defaults(instance, names, saved)

    def decode_callback(self, value: Json, built_callback: Any) -> Any:
        """`value` may stand for `built_callback`, which `build` has made, and set its variables."""
        if not (type(value) is list and value[:1] == ["build"]):
            return self.decode_value(value)
        _, name, variables = value
        if not self.has_build_run:
            return lambda *_: None
        if built_callback is None or get_callback_name(built_callback) != name:
            function = self._resolver.find_definition(name)
            if not inspect.isfunction(function):
                raise ValueError(f"it needs the function {name}, which `build` has not set up")
            return function
        for variable, cell in iter_cells(built_callback):
            if variable in variables and id(cell) not in self.outer_cell_ids:
                current_value = next(iter(gc.get_referents(cell)), None)
                cell.cell_contents = self.decode_callback(variables[variable], current_value)
        return built_callback


def _get_shared_instance(instance: Any) -> Any:
    return instance.get_shared_instance() if hasattr(instance, "get_shared_instance") else instance


def _reset_engine_state(instance: Any, layout: ClassLayout) -> dict[str, Any]:
    """Remove what crepe's classes have stored in a component, and return all that it had."""
    attributes = getattr(instance, "__dict__", {})
    old_attributes = dict(attributes)
    if isinstance(instance, Component) and (len(attributes) > 1 or instance.attached):
        for name in old_attributes:
            if is_reserved_name(layout.cls, name):
                del attributes[name]
        attributes |= vars(Component.__new__(type(instance)))
    return old_attributes


def _write_setting(instance: Any, layout: ClassLayout, name: str, value: Any) -> None:
    """One that a game's class no longer has is dropped. A target may since have been destroyed."""
    storage_name = get_storage_name(name)
    if storage_name not in layout.settings_by_storage_name:
        if is_built_in(layout.cls):
            raise ValueError(f"a {layout.cls.__name__} has no field {name!r}")
    elif isinstance(value, GameObject) and not value.alive:
        with contextlib.suppress(DestroyedError):
            setattr(instance, name, value)  # any other error shows that it takes no object
        setattr(instance, storage_name, value)
    else:
        setattr(instance, name, value)


def _write_attribute(instance: Any, layout: ClassLayout, name: str, value: Any) -> None:
    if not layout.is_game_attribute(name):
        raise ValueError(f"it cannot set the attribute {name!r} of a {layout.cls.__name__}")
    if name in layout.slot_names:
        object.__setattr__(instance, name, value)
    elif hasattr(instance, "__dict__") and name not in layout.transient_names:
        vars(instance)[name] = value
