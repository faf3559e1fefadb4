"""Converts values to the JSON of a scene file. decoder.py is its inverse."""

import dataclasses
import enum
import functools
import inspect
import io
import math
import types
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from crepe.core.attributes import is_built_in
from crepe.core.callbacks import get_callback_name, unwrap_callback
from crepe.core.component import Component
from crepe.core.component_state import get_component_state
from crepe.core.events import Subscription, get_subscriber
from crepe.core.game_object import GameObject, get_node
from crepe.core.saved_fields import REQUIRED
from crepe.core.snapshot.declarations import has_native_state, is_opaque
from crepe.core.snapshot.paths import describe_owner
from crepe.core.system import System
from crepe.core.timers import Timer, get_scheduled_call
from crepe.errors import SnapshotError
from crepe.persistence.scene_file.class_layout import get_class_layout, is_saveable_method
from crepe.persistence.scene_file.codecs import Codec, find_codec
from crepe.persistence.scene_file.type_names import (
    get_definition_name,
    is_built_in_dataclass,
    is_public_class,
)
from crepe.scene import Scene

type Json = Any

MAX_DEPTH = 100
"""Of containers inside each other. The instances of a game's classes do not count."""

_JSON_TYPES = frozenset({type(None), bool, int, str})
_CLOSURE_ADVICE = "use a method, a module's function or a `functools.partial` of one"
_TRANSIENT_ADVICE = "list the attribute in the `transient_attributes` of its class"


class UnstorableValueError(Exception):
    def __init__(self, value: object, description: str, advice: str = _TRANSIENT_ADVICE) -> None:
        super().__init__(description)
        self.value = value
        self.advice = advice
        self.inner_location = ""


def is_deferred(cls: type) -> bool:
    """Return whether a game's instance can be filled in later, which keeps a long chain flat."""
    hash_method: object = cls.__hash__
    return hash_method in (None, object.__hash__) and not any(map(is_built_in, cls.__mro__))


class Encoder:
    """`references` has the JSON of what the document lists elsewhere, by `id`."""

    def __init__(self, scene: Scene, references: dict[int, Json]) -> None:
        self.values: list[Json] = []
        """The table of the values that have an identity."""
        self.data = bytearray()
        self.definitions: dict[str, Any] = {}
        self._scene = scene
        self._references = references
        self._kept_alive: list[object] = []  # so that no `id` is reused
        self._deferred: deque[tuple[Json, object, Callable[[], str]]] = deque()
        self._describe_location: Callable[[], str] = str
        self._visited_cells: set[int] = set()
        self._depth = 0
        self._get_method: Callable[[type], Callable[[Any], Json]] = functools.cache(
            self._choose_method
        )

    def encode_at(
        self, describe_location: Callable[[], str], encode: Callable[[Any], Json], value: object
    ) -> Json:
        """Call `encode(value)`. For what it cannot store, raise SnapshotError with the location."""
        self._describe_location = describe_location
        try:
            return encode(value)
        except UnstorableValueError as error:
            location = error.inner_location + self._describe_location()
            message = f"a scene file cannot store {error}, which is in {location}; {error.advice}"
            raise SnapshotError(message) from None

    def finish_deferred(self) -> None:
        while self._deferred:
            entry, instance, describe_location = self._deferred.popleft()
            entry.append(self.encode_at(describe_location, self.encode_state, instance))

    def encode_value(self, value: Any) -> Json:
        value_type = type(value)
        if value_type in _JSON_TYPES:
            return value
        if value_type is float:
            return value if -math.inf < value < math.inf else ["float", repr(value)]
        if (reference := self._references.get(id(value))) is not None:
            return reference
        if self._depth >= MAX_DEPTH:
            raise UnstorableValueError(value, f"over {MAX_DEPTH} levels of nesting", "flatten it")
        self._depth += 1
        try:
            return self._get_method(value_type)(value)
        finally:
            self._depth -= 1

    def _choose_method(self, cls: type) -> Callable[[Any], Json]:
        if codec := find_codec(cls):
            return functools.partial(self._encode_parts, codec)
        for base, method in (
            (GameObject, self._encode_destroyed_object),
            (Component, self._encode_detached_component),
            (enum.Enum, self._encode_enum),
            (type | types.FunctionType, self._encode_definition),
            (types.MethodType, self._encode_method),
            (Timer | Subscription, self._encode_handle),
        ):
            if issubclass(cls, base):
                return method
        if cls is bytes:
            return self._encode_bytes
        if cls is functools.partial:
            return self._encode_partial
        if issubclass(cls, tuple) and hasattr(cls, "_fields"):
            return self._encode_named_tuple
        if is_built_in_dataclass(cls):
            return self._encode_dataclass
        is_internal = any(map(is_built_in, cls.__mro__)) and not get_class_layout(cls).fields
        if is_internal or is_opaque(cls) or has_native_state(cls) or issubclass(cls, System):
            return self._reject_value
        return self._encode_instance

    def _reject_value(self, value: object) -> Json:
        is_foreign = isinstance(value, Scene | System)
        description = "part of another scene" if is_foreign else f"a {type(value).__name__}"
        raise UnstorableValueError(value, description)

    def _add_entry(self, value: object, entry: Json) -> Json:
        """The caller then completes `entry`, which may refer to `value` itself."""
        reference = self._references[id(value)] = ["ref", len(self.values)]
        self.values.append(entry)
        self._kept_alive.append(value)
        return reference

    def _encode_parts(self, codec: Codec, value: object) -> Json:
        try:
            parts = codec.get_parts(value)
        except TypeError as error:
            raise UnstorableValueError(value, str(error)) from None
        entry = [codec.tag]
        result = self._add_entry(value, entry) if codec.is_shared else entry
        entry += parts if codec.is_json else map(self.encode_value, parts)
        return result

    def _encode_bytes(self, data: bytes) -> Json:
        self.data += data
        return ["bytes", len(self.data) - len(data), len(data)]

    def get_name(self, definition: Any) -> str:
        name = get_definition_name(definition)
        if self.definitions.setdefault(name, definition) is not definition:
            raise UnstorableValueError(definition, f"two classes named {name}", "rename one")
        return name

    def _encode_definition(self, definition: Any) -> Json:
        if inspect.isfunction(definition) and (
            definition.__closure__ or "<" in definition.__qualname__ or is_built_in(definition)
        ):
            description = f"the function {definition.__qualname__}"
            raise UnstorableValueError(definition, description, _CLOSURE_ADVICE)
        return ["definition", self.get_name(definition)]

    def _encode_enum(self, member: enum.Enum) -> Json:
        name = self.get_name(type(member))
        return (
            ["flag", name, member.value]
            if isinstance(member, enum.Flag)
            else ["enum", name, member.name]
        )

    def _encode_method(self, method: Any) -> Json:
        owner, name = method.__self__, method.__name__
        if name.startswith("__") and not name.endswith("__"):  # Python has mangled it
            name = f"_{method.__qualname__.split('.')[-2].lstrip('_')}{name}"
        if not (is_saveable_method(type(owner), name) and getattr(owner, name) == method):
            raise UnstorableValueError(method, f"the method {method.__qualname__}", _CLOSURE_ADVICE)
        return ["method", self.encode_value(owner), name]

    def _encode_partial(self, call: functools.partial[Any]) -> Json:
        keywords = {name: self.encode_value(value) for name, value in call.keywords.items()}
        return ["partial", *map(self.encode_value, (call.func, call.args)), keywords]

    def _encode_handle(self, handle: Timer | Subscription) -> Json:
        """One that is not listed has ended."""
        if isinstance(handle, Timer):
            return self._references.get(id(get_scheduled_call(handle)), ["timer", None])
        return self._references.get(id(get_subscriber(handle)), ["subscription", None])

    def _encode_named_tuple(self, value: Any) -> Json:
        cls = type(value)
        if is_built_in(cls) and not is_public_class(cls):
            return self.encode_value(tuple(value))
        items = zip(cls._fields, map(self.encode_value, value), strict=True)
        return ["record", self.get_name(cls), dict(items)]

    def _encode_dataclass(self, value: Any) -> Json:
        names = [field.name for field in dataclasses.fields(value) if field.init]
        items = {name: self.encode_value(getattr(value, name)) for name in names}
        return self._add_entry(value, ["record", self.get_name(type(value)), items])

    def _encode_instance(self, instance: object) -> Json:
        entry: Json = ["instance", self.get_name(type(instance))]
        reference = self._add_entry(instance, entry)
        if is_deferred(type(instance)):
            self._deferred.append((entry, instance, self._describe_location))
        else:
            entry.append(self.encode_state(instance))
        return reference

    def _encode_destroyed_object(self, obj: GameObject) -> Json:
        node = get_node(obj)
        if obj.scene is not self._scene:
            raise UnstorableValueError(obj, f"{obj} of another scene")
        if node.is_alive:
            raise UnstorableValueError(obj, f"a reference to the transient {obj}")
        pose = node.get_pose() if node.row else None  # a queued event may still read it
        return self._add_entry(obj, ["destroyed", node.serial, node.name, node.tag, pose])

    def _encode_detached_component(self, component: Component) -> Json:
        """It is unattached, is on a destroyed object, or is a patch of a PatchCollider."""
        state = get_component_state(component)
        owner = self.encode_value(state.owner) if state.is_attached else None
        entry: Json = ["detached", self.get_name(type(component))]
        entry.append(None if state.is_attached and state.node.is_alive else owner)
        reference = self._add_entry(component, entry)
        entry.append(self.encode_state(component) | {"enabled": state.is_enabled})
        return reference

    def encode_state(self, instance: Any, *, is_from_setup: bool = False) -> dict[str, Json]:
        """Return its `fields`, which crepe validates on loading, and the game's `attributes`."""
        layout = get_class_layout(type(instance))
        describe_location = self._describe_location
        is_outermost = not self._depth and isinstance(instance, Component | System)
        state: dict[str, dict[str, Json]] = {}
        for group, name, value in _iter_saved_values(instance):
            if is_outermost:
                self._describe_location = functools.partial(_describe_attribute, instance, name)
            try:
                is_left_to_build = is_from_setup and name in layout.fields and callable(value)
                encode = self.encode_setup_callback if is_left_to_build else self.encode_value
                state.setdefault(group, {})[name] = encode(value)
            except UnstorableValueError as error:
                if not (is_outermost or error.inner_location):
                    error.inner_location = f"`{type(instance).__name__}.{name}`, in "
                raise
        self._describe_location = describe_location
        return state

    def encode_setup_callback(self, callback: Any) -> Json:
        """`build` makes it again, so only the variables of its closure are stored."""
        function = callback
        while isinstance(function, functools.partial):
            function = function.func
        if inspect.ismethod(function):
            return self.encode_value(callback)
        variables: dict[str, Json] = {}
        for name, cell in iter_cells(callback):
            if id(cell) not in self._visited_cells:
                self._visited_cells.add(id(cell))
                variables |= self._encode_variable(name, cell)
        return ["build", get_callback_name(callback), variables]

    def _encode_variable(self, name: str, cell: types.CellType) -> dict[str, Json]:
        """A variable that holds a module, a Store or the like keeps its value from `build`."""
        try:
            value = cell.cell_contents
        except ValueError:  # it is unbound
            return {}
        try:
            is_function = isinstance(value, types.FunctionType | functools.partial)
            return {name: (self.encode_setup_callback if is_function else self.encode_value)(value)}
        except UnstorableValueError as error:
            if error.value is value and not is_stateful_iterator(value):
                return {}
            error.inner_location += f"the variable `{name}` of "
            raise


def is_stateful_iterator(value: object) -> bool:
    """An open file is an iterator too, but `build` opens it again."""
    return isinstance(value, Iterator) and not isinstance(value, io.IOBase)


def iter_cells(callback: Any) -> Iterator[tuple[str, types.CellType]]:
    """Yield the names and the cells of the closure variables of `callback`."""
    function = unwrap_callback(callback)
    if inspect.isfunction(function):
        yield from zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)


def _describe_attribute(owner: object, name: str) -> str:
    return f"the attribute `{name}` of {describe_owner(owner)}"


def _iter_saved_values(instance: Any) -> Iterator[tuple[str, str, Any]]:
    layout = get_class_layout(type(instance))
    for name, field in layout.fields.items():
        value = field.read(instance)
        if field.default is REQUIRED or value != field.default:
            yield "fields", name, value
    for name, value in getattr(instance, "__dict__", {}).items():
        if name in layout.transient_names:
            continue
        if setting_name := layout.settings_by_storage_name.get(name):
            yield "fields", setting_name, value
        elif layout.is_game_attribute(name):
            yield "attributes", name, value
    for name in layout.slot_names:
        if name not in layout.transient_names and hasattr(instance, name):
            yield "attributes", name, getattr(instance, name)
