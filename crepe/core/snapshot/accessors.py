"""For each type of object: how to copy its own state, find its children, and restore it.

A copy is shallow. The children are captured separately, so identity and aliasing are kept.
"""

import array
import collections
import functools
import gc
import itertools
import operator
import random
import types
from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy as np
import PIL.Image

from crepe.core.attributes import cache_by_class
from crepe.core.kernels import keyframe_layout as layout
from crepe.core.snapshot.byte_image import ByteImage, create_byte_image
from crepe.core.snapshot.declarations import (
    BOOKMARK_TYPES,
    get_declared_names,
    get_slot_names,
    has_native_state,
    is_opaque,
)

type Capture = tuple[Any, Iterable[Any]]
"""An object's content, and its children."""

_UNSET = object()
"""The content of an empty slot or cell."""
_NO_KEYS: frozenset[Any] = frozenset()
_KEPT = object()
"""The content of something that a restore leaves alone."""


def holds_bookmark(values: Iterable[Any]) -> bool:
    return not BOOKMARK_TYPES.isdisjoint(map(type, values))


def _is_same_sequence(first: Collection[Any], second: Collection[Any]) -> bool:
    return len(first) == len(second) and all(map(operator.is_, first, second, strict=False))


class Accessor:
    """By default, an object has no state of its own, and is taken to have changed."""

    def get_comparison(self, obj: Any) -> int:
        """Return how the change detection kernel compares `obj` with its keyframe."""
        return layout.VOLATILE

    def capture_state(self, obj: Any, previous: Any) -> Capture:
        """`previous` is its content in the keyframe, or None."""
        return None, ()

    def restore_state(self, obj: Any, content: Any) -> None:
        pass


UNSUPPORTED = Accessor()
"""For an object whose state cannot be captured."""


class _ImmutableAccessor(Accessor):
    def __init__(self, get_children: Callable[[Any], Iterable[Any]]) -> None:
        self._get_children = get_children

    def get_comparison(self, obj: Any) -> int:
        return layout.IMMUTABLE

    def capture_state(self, obj: Any, previous: Any) -> Capture:
        return None, self._get_children(obj)


class _ValueAccessor(Accessor):
    """For a native object with no children, whose state two functions read and write."""

    def __init__(
        self,
        get_state: Callable[[Any], Any],
        set_state: Callable[[Any, Any], object],
        comparison: int = layout.VOLATILE,
    ) -> None:
        self._get_state = get_state
        self._set_state = set_state
        self._comparison = comparison

    def get_comparison(self, obj: Any) -> int:
        return self._comparison

    def capture_state(self, obj: Any, previous: Any) -> Capture:
        return self._get_state(obj), ()

    def restore_state(self, obj: Any, content: Any) -> None:
        self._set_state(obj, content)


class _CollectionAccessor(Accessor):
    """For a list, a deque or a set. One that is unchanged may be being iterated, so it is left."""

    def __init__(self, base: Any, add_items: Callable[[Any, Any], object]) -> None:
        self._base = base
        self._add_items = add_items

    def get_comparison(self, obj: Any) -> int:
        if self._base is list:
            return layout.LIST
        return layout.VOLATILE if obj else layout.EMPTY

    def capture_state(self, obj: Any, previous: Any) -> Capture:
        items = tuple(self._base.__iter__(obj))
        return _KEPT if holds_bookmark(items) else items, items

    def restore_state(self, obj: Any, content: Any) -> None:
        if not (content is _KEPT or _is_same_sequence(obj, content) or holds_bookmark(obj)):
            self._base.clear(obj)
            self._add_items(obj, content)


class _PartialItems(dict[Any, Any]):
    """The content of a dict in which some values are _KEPT."""


def _copy_items(items: dict[Any, Any]) -> dict[Any, Any]:
    content = dict.copy(items)
    if not holds_bookmark(content.values()):
        return content
    return _PartialItems(
        {key: _KEPT if type(value) in BOOKMARK_TYPES else value for key, value in content.items()}
    )


def _restore_items(
    items: dict[Any, Any], content: dict[Any, Any], kept_keys: frozenset[Any]
) -> None:
    """Restore all but `kept_keys`, and the keys that hold a bookmark now or did then."""
    if kept_keys or type(content) is _PartialItems or holds_bookmark(items.values()):
        kept_items = {
            key: value
            for key, value in items.items()
            if key in kept_keys or content.get(key) is _KEPT or type(value) in BOOKMARK_TYPES
        }
        content = {
            key: value
            for key, value in (content | kept_items).items()
            if key in kept_items or not (value is _KEPT or key in kept_keys)
        }
    base: Any = collections.OrderedDict if isinstance(items, collections.OrderedDict) else dict
    if not _is_same_sequence(items, content):  # otherwise an iteration over it can continue
        base.clear(items)
    base.update(items, content)


class _DictAccessor(Accessor):
    def get_comparison(self, obj: Any) -> int:
        return layout.DICT

    def capture_state(self, obj: Any, previous: Any) -> Capture:
        return _copy_items(obj), (*obj, *obj.values())

    def restore_state(self, obj: Any, content: Any) -> None:
        _restore_items(obj, content, _NO_KEYS)


class _CellAccessor(Accessor):
    """For a closure variable."""

    def get_comparison(self, obj: Any) -> int:
        return layout.INSTANCE

    def capture_state(self, obj: Any, previous: Any) -> Capture:
        values = gc.get_referents(obj)  # it is empty while the variable is unbound
        return _KEPT if holds_bookmark(values) else values, values

    def restore_state(self, obj: Any, content: Any) -> None:
        values = gc.get_referents(obj)
        if content is _KEPT or holds_bookmark(values):
            return
        if content:
            (obj.cell_contents,) = content
        elif values:
            del obj.cell_contents


def view_bytes(values: np.ndarray) -> np.ndarray:
    """Return the memory of the contiguous array `values`."""
    return np.frombuffer(values, np.uint8)


class _ArrayAccessor(Accessor):
    def get_comparison(self, obj: Any) -> int:
        if not (obj.flags.writeable and obj.size):
            return layout.IMMUTABLE
        is_flat = obj.flags.c_contiguous and not obj.dtype.hasobject
        return layout.BUFFER if is_flat else layout.VOLATILE

    def capture_state(self, obj: Any, previous: Any) -> Capture:
        comparison = self.get_comparison(obj)
        if comparison == layout.BUFFER:
            image = previous if isinstance(previous, ByteImage) else None
            return create_byte_image(view_bytes(obj).data, image), ()
        content = np.array(obj) if comparison == layout.VOLATILE else None
        return content, obj.ravel().tolist() if obj.dtype.hasobject else ()

    def restore_state(self, obj: Any, content: Any) -> None:
        if isinstance(content, ByteImage):
            content.write_to(view_bytes(obj).data)
        elif content is not None:
            np.asarray(obj)[...] = content


class InstanceAccessor(Accessor):
    """For the slots and the `__dict__` of the class `cls`."""

    def __init__(self, cls: type) -> None:
        self._cls = cls
        self._has_dict = bool(cls.__dictoffset__)
        self._transient_names = get_declared_names(cls, "transient_attributes")
        self._skipped_names = self._transient_names | get_declared_names(cls, "shallow_attributes")
        self._slot_names = [
            name for name in get_slot_names(cls) if name not in self._transient_names
        ]

    def get_comparison(self, obj: Any) -> int:
        return layout.INSTANCE_WITH_DICT if self._has_dict else layout.INSTANCE

    def capture_state(self, obj: Any, previous: Any) -> Capture:
        attributes = vars(obj) if self._has_dict else {}
        if self._slot_names:
            attributes = attributes | {
                name: getattr(obj, name, _UNSET) for name in self._slot_names
            }
        content = _copy_items(attributes)
        if not self._skipped_names:
            return content, attributes.values()
        for name in self._transient_names:
            content.pop(name, None)
        skipped_names = self._skipped_names
        return content, [value for name, value in attributes.items() if name not in skipped_names]

    def restore_state(self, obj: Any, content: Any) -> None:
        if type(obj) is not self._cls:
            object.__setattr__(obj, "__class__", self._cls)
        if self._slot_names:
            content = content.copy()
            for name in self._slot_names:
                _restore_slot(obj, name, content.pop(name))
        if self._has_dict:
            _restore_items(vars(obj), content, self._transient_names)


def _restore_slot(obj: Any, name: str, value: Any) -> None:
    current_value = getattr(obj, name, _UNSET)
    if value is current_value or value is _KEPT or type(current_value) in BOOKMARK_TYPES:
        return
    if value is _UNSET:
        object.__delattr__(obj, name)
    else:
        object.__setattr__(obj, name, value)


class _SubclassAccessor(Accessor):
    """For a subclass of a native class, which may have attributes as well."""

    def __init__(self, base: Accessor, attributes: InstanceAccessor) -> None:
        self._base = base
        self._attributes = attributes

    def capture_state(self, obj: Any, previous: Any) -> Capture:
        base_content, base_children = self._base.capture_state(obj, None)
        content, children = self._attributes.capture_state(obj, None)
        return (base_content, content), [*base_children, *children]

    def restore_state(self, obj: Any, content: Any) -> None:
        base_content, attributes = content
        self._base.restore_state(obj, base_content)
        self._attributes.restore_state(obj, attributes)


def _get_function_children(function: Any) -> Iterable[Any]:
    """Its globals are not among them."""
    keyword_defaults = (function.__kwdefaults__ or {}).values()
    return (*(function.__closure__ or ()), *(function.__defaults__ or ()), *keyword_defaults)


def _assign_slice(target: Any, values: Any) -> None:
    target[:] = values


def _get_mapping_children(mapping: Any) -> Iterable[Any]:
    return itertools.chain.from_iterable(mapping.items())


_ACCESSORS: dict[type, Accessor] = {
    list: _CollectionAccessor(list, list.extend),
    set: _CollectionAccessor(set, set.update),
    collections.deque: _CollectionAccessor(collections.deque, collections.deque.extend),
    dict: _DictAccessor(),
    collections.defaultdict: _DictAccessor(),
    types.CellType: _CellAccessor(),
    np.ndarray: _ArrayAccessor(),
    tuple: _ImmutableAccessor(tuple),
    frozenset: _ImmutableAccessor(tuple),
    frozendict: _ImmutableAccessor(_get_mapping_children),
    types.MappingProxyType: _ImmutableAccessor(gc.get_referents),
    types.FunctionType: _ImmutableAccessor(_get_function_children),
    types.MethodType: _ImmutableAccessor(lambda method: (method.__self__, method.__func__)),
    types.BuiltinFunctionType: _ImmutableAccessor(lambda method: (method.__self__,)),
    types.MethodWrapperType: _ImmutableAccessor(lambda method: (method.__self__,)),
    functools.partial: _ImmutableAccessor(lambda call: (call.func, call.args, call.keywords)),
    np.void: _ImmutableAccessor(lambda record: (record.base,)),
    np.random.Generator: _ImmutableAccessor(lambda rng: (rng.bit_generator,)),
    np.random.BitGenerator: _ValueAccessor(
        operator.attrgetter("state"), lambda rng, state: setattr(rng, "state", state)
    ),
    np.random.RandomState: _ValueAccessor(
        np.random.RandomState.get_state, np.random.RandomState.set_state
    ),
    # Its state is inside the instance, so the kernel can compare it.
    random.Random: _ValueAccessor(
        random.Random.getstate, random.Random.setstate, layout.INSTANCE_WITH_DICT
    ),
    bytearray: _ValueAccessor(bytes, _assign_slice),
    array.array: _ValueAccessor(lambda values: values[:], _assign_slice),
    PIL.Image.Image: _ValueAccessor(PIL.Image.Image.copy, PIL.Image.Image.paste),
}


@cache_by_class
def find_accessor(cls: type) -> Accessor | None:
    """Return None for a class whose instances are held by reference only."""
    if is_opaque(cls):
        return None
    base = next((base for base in cls.__mro__ if base in _ACCESSORS), None)
    if base is None:
        return UNSUPPORTED if has_native_state(cls) else InstanceAccessor(cls)
    has_attributes = cls.__dictoffset__ or get_slot_names(cls)
    if base is cls or base is PIL.Image.Image or not has_attributes:
        return _ACCESSORS[base]
    return _SubclassAccessor(_ACCESSORS[base], InstanceAccessor(cls))
