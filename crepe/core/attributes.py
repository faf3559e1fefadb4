"""Class-level checks for mistakes that Python accepts silently, or blames on the wrong class."""

import annotationlib
import difflib
import functools
import inspect
from collections.abc import Callable, Collection, Iterable
from typing import Any, ClassVar, NoReturn

from crepe import check

_BUILT_IN_PACKAGES = ("crepe", "crepe_adapters")
_set_attribute = object.__setattr__


def cache_by_class[T](function: Callable[[type], T]) -> Callable[[type], T]:
    """Cache a function of one class. The cache is bounded, since games may create classes."""
    return functools.lru_cache(1024)(function)


def is_built_in(definition: type | Callable[..., object]) -> bool:
    """Return whether the class or function `definition` is part of crepe or of its adapters."""
    return (definition.__module__ or "").partition(".")[0] in _BUILT_IN_PACKAGES


def format_suggestion(name: str, known_names: Iterable[str]) -> str:
    """Return the end of an error message: the `known_names` most similar to `name`, if any."""
    public_names = sorted(known for known in known_names if not known.startswith("_"))
    matches = difflib.get_close_matches(name.lower(), public_names, 2)
    return f"; did you mean {' or '.join(map(repr, matches))}?" if matches else ""


def reject_keywords(callee: Any, unknown: Collection[str], known: Iterable[str] = ()) -> None:
    """Raise TypeError, in the name of the class or function `callee`, for any `unknown` keyword.

    It suggests the nearest of `known` and of the parameters of `callee`, and of its bases if any.
    """
    for name in unknown:
        if isinstance(attribute := getattr(callee, name, None), UnsupportedAttribute):
            hint = f"use {attribute.replacement}"
            raise TypeError(f"{callee.__name__} takes no keyword {name!r}; {hint}")
        functions = [base.__init__ for base in getattr(callee, "__mro__", ())] or [callee]
        keywords = sorted(set(known).union(*map(_get_keywords, functions)) - {name, "self"})
        suggestion = format_suggestion(name, keywords) or f"; it takes {', '.join(keywords)}"
        raise TypeError(f"{callee.__name__} takes no keyword {name!r}{suggestion}")


def _get_keywords(function: Callable[..., object]) -> list[str]:
    signature = inspect.signature(function, annotation_format=annotationlib.Format.STRING)
    return [
        parameter.name
        for parameter in signature.parameters.values()
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    ]


def get_assigned_names(classes: Iterable[type]) -> set[str]:
    """Return the attributes that the methods of these classes assign to `self`."""
    return {name for cls in classes for name in vars(cls).get("__static_attributes__", ())}


@cache_by_class
def _get_reserved_names(cls: type) -> frozenset[str]:
    bases = [base for base in cls.__mro__ if is_built_in(base)]
    private_names = {name for base in bases for name in dir(base) if name.startswith("_")}
    return frozenset(get_assigned_names(bases) | private_names)


def is_reserved_name(cls: type, name: str) -> bool:
    """Return whether `name` is Python's, or is state of one of crepe's classes among the bases."""
    return name.startswith("__") or name == "_engine_state" or name in _get_reserved_names(cls)


def _get_attribute_names(cls: type) -> set[str]:
    return {*dir(cls), *getattr(cls, "__dataclass_fields__", ()), *get_assigned_names(cls.__mro__)}


def _check_assignment(cls: type[StrictAttributes], name: str, value: object) -> bool:
    """Raise AttributeError if it is invalid. Return whether `name` is valid for every value."""
    if is_built_in(cls) and not name.startswith("_"):
        if inspect.isfunction(getattr(cls, name, None)):
            if callable(value):  # a mock, for example
                return False
            raise AttributeError(f"{cls.__name__}.{name} is a method: call it, do not assign it")
        if name not in (known_names := _get_attribute_names(cls)):
            advice = format_suggestion(name, known_names)
            if name in _get_keywords(cls.__init__):
                advice = "; it is a constructor argument only"
            raise AttributeError(f"{cls.__name__} has no attribute {name!r}{advice}")
    return True


def _set_known_attribute(instance: StrictAttributes, name: str, value: object) -> None:
    valid_names = instance._assignable_names  # noqa: SLF001 - this is its __setattr__
    if name not in valid_names and _check_assignment(type(instance), name, value):
        valid_names.add(name)
    _set_attribute(instance, name, value)


class StrictAttributes:
    """crepe's own subclasses raise AttributeError on assignment to an unknown attribute.

    A game's subclasses accept any attribute, at no cost.
    """

    _assignable_names: ClassVar[set[str]]
    """A cache of the names that have passed the check."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls._assignable_names = set()
        setters = (vars(base).get("__setattr__") for base in cls.__mro__)
        standard_setters = None, _set_known_attribute, _set_attribute
        custom = (setter for setter in setters if setter not in standard_setters)
        default = _set_known_attribute if is_built_in(cls) else _set_attribute
        type.__setattr__(cls, "__setattr__", next(custom, default))


class UnsupportedAttribute:
    """Rejects an attribute that other engines have, and names crepe's `replacement` for it."""

    def __init__(self, replacement: str) -> None:
        self.replacement = replacement

    def __set__(self, instance: object, value: object) -> NoReturn:
        class_name = type(instance).__name__
        raise AttributeError(f"{class_name} has no such attribute; use {self.replacement}")

    def __get__(self, instance: object, owner: object = None) -> UnsupportedAttribute:
        return self if instance is None else self.__set__(instance, None)


class Uncopyable:
    """Rejects `copy.copy`, `copy.deepcopy` and `pickle`: the copy would share native memory."""

    __slots__ = ()

    def __reduce_ex__(self, protocol: object) -> NoReturn:
        raise TypeError(
            f"a {type(self).__name__} cannot be copied or pickled; "
            "run the function that built it again"
        )


def check_overrides(cls: type) -> None:
    """Raise TypeError if `cls` overrides a hook of crepe's with a generator or a coroutine."""
    for base in filter(is_built_in, cls.__mro__[1:]):
        for name, method in vars(base).items():
            is_hook = inspect.isfunction(method) and not name.startswith("_")
            if is_hook and callable(override := getattr(cls, name)):
                check.callback(f"the hook {cls.__name__}.{name}", override)
