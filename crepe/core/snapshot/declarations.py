"""What a class declares about its state, and which classes have none."""

import datetime
import decimal
import enum
import fractions
import functools
import operator
import pathlib
import random
import struct
import types
import uuid
import weakref

import numpy as np

from crepe import check
from crepe.core.setting import get_storage_name
from crepe.vec import Vec2

_STATELESS_TYPES = (
    *(types.NoneType, types.EllipsisType, types.NotImplementedType, sentinel),
    *(int, float, complex, str, bytes, range, slice, Vec2, np.number, np.bool_, np.dtype),
    *(decimal.Decimal, fractions.Fraction, uuid.UUID, pathlib.PurePath, enum.Enum),
    *(datetime.date, datetime.time, datetime.timedelta, datetime.tzinfo),
    *(type, types.ModuleType, types.CodeType, types.GenericAlias, property),
    *(types.MethodDescriptorType, types.WrapperDescriptorType, np.ufunc, type(np.sum)),
    *(operator.attrgetter, operator.itemgetter, operator.methodcaller, struct.Struct),
    *(type(functools.cache(int)), memoryview, random.SystemRandom, weakref.ref),
    *weakref.ProxyTypes,
)
_EXTERNAL_PACKAGES = frozenset(
    {"_cffi_backend", "numba", "re", "shapely", "typing"}  # their objects are immutable
    | {"_queue", "_thread", "logging", "queue", "threading"}  # other threads use theirs
)


BOOKMARK_TYPES: set[type] = set()


class Opaque:
    """The base class of engine objects that a snapshot does not look into."""

    __slots__ = ()


class Bookmark(Opaque):
    """The base class of Snapshot. A restore leaves alone whatever directly holds one.

    Otherwise a restore would lose the game's own snapshots, and each would retain the last.
    """

    __slots__ = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        BOOKMARK_TYPES.add(cls)


def is_opaque(cls: type) -> bool:
    """Return whether an instance is held by reference only, and is never changed by a restore."""
    packages = {base.__module__.partition(".")[0] for base in cls.__mro__ if base is not object}
    if issubclass(cls, _STATELESS_TYPES) or issubclass(cls, Opaque) or cls is object:
        return True
    # A game's generic class derives from typing.Generic.
    is_generic = cls.__module__ != "typing" and packages & _EXTERNAL_PACKAGES == {"typing"}
    return bool(packages & _EXTERNAL_PACKAGES) and not is_generic


def get_declared_names(cls: type, declaration: str) -> frozenset[str]:
    """Return the names that `cls` and its bases list in the class attribute `declaration`."""
    names: set[str] = set()
    for base in cls.__mro__:
        declared = vars(base).get(declaration, ())
        if not isinstance(declared, tuple | list | set | frozenset):
            label = f"{base.__name__}.{declaration}"
            raise TypeError(check.format_error(label, "a tuple of names", declared))
        names.update(declared)
    return frozenset(names | set(map(get_storage_name, names)))


def get_slot_names(cls: type) -> list[str]:
    return [
        name
        for base in cls.__mro__
        if "__slots__" in vars(base)
        for name, member in vars(base).items()
        if isinstance(member, types.MemberDescriptorType)
    ]


def has_native_state(cls: type) -> bool:
    """Return whether its instances hold more than attributes, as a file or a generator does."""
    expected_size = object.__basicsize__ + 8 * len(get_slot_names(cls))
    is_plain = cls.__basicsize__ == expected_size and not cls.__itemsize__
    return not (is_plain or issubclass(cls, types.SimpleNamespace | BaseException))
