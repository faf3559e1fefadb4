"""Argument validators, each named for what it accepts. They also serve as a Setting's `checker`.

A validator is called as `validator(name, value)`, and returns `value` converted to a standard
type. It raises TypeError for a wrong type and ValueError for a wrong value, with a message that
contains `name`. A bool is not accepted as a number.

>>> number("mass", float("nan"))
Traceback (most recent call last):
ValueError: mass must be a finite number from -1e+12 to 1e+12, not nan
"""

import difflib
import functools
import inspect
import math
import reprlib
import types
from collections.abc import Callable, Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from crepe.vec import Floats, Vec2

__all__ = [
    "array",
    "callback",
    "choice",
    "flag",
    "format_error",
    "fraction",
    "function",
    "instance",
    "limit",
    "non_negative",
    "number",
    "optional",
    "pair",
    "points",
    "positive",
    "same_length",
    "text",
    "vector",
    "whole",
]

type Check[T] = Callable[[str, Any], T]
"""A validator: it takes the argument's name and its value, and returns the converted value."""

MAX_MAGNITUDE = 1e12
"""The maximum absolute value of an argument, so that products of arguments stay finite."""
MIN_POSITIVE = 1e-9
"""The minimum value of an argument that must be positive, so that quotients stay finite."""

_BUILT_IN_NUMBER_TYPES = (float, int)
_RESUMABLE_CODE_FLAGS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_MAX_OPTIONS_WITHOUT_SUGGESTION = 8


def format_error(name: str, requirement: str, value: object) -> str:
    """Return the message "`name` must be `requirement`, not `value`". A long value is elided."""
    format_value = reprlib.repr if isinstance(value, list | tuple | str | dict) else repr
    return f"{name} must be {requirement}, not {format_value(value)}"


def _is_number(value: object, number_type: type) -> bool:
    return isinstance(value, number_type) and not isinstance(value, bool)


def number(
    name: str, value: Any, low: float = -MAX_MAGNITUDE, high: float = MAX_MAGNITUDE
) -> float:
    """Accept a real number from `low` to `high` inclusive, and return it as a float."""
    if type(value) is float and low <= value <= high:
        return value
    if type(value) not in _BUILT_IN_NUMBER_TYPES and not _is_number(value, Real):
        raise TypeError(format_error(name, "a number", value))
    if not low <= value <= high:
        raise ValueError(format_error(name, f"a finite number from {low:g} to {high:g}", value))
    return float(value)


def positive(name: str, value: Any) -> float:
    """Accept a number from `MIN_POSITIVE` to `MAX_MAGNITUDE`, and return it as a float."""
    return number(name, value, MIN_POSITIVE)


def non_negative(name: str, value: Any) -> float:
    """Accept a number from 0 to `MAX_MAGNITUDE`, and return it as a float."""
    return number(name, value, 0.0)


def fraction(name: str, value: Any) -> float:
    """Accept a number from 0 to 1, and return it as a float."""
    return number(name, value, 0.0, 1.0)


def limit(name: str, value: Any) -> float:
    """Accept an upper bound: a non-negative number, or `math.inf` for none. Return a float."""
    return math.inf if isinstance(value, float) and value == math.inf else number(name, value, 0.0)


def whole(name: str, value: Any, low: float = 0, high: float = math.inf) -> int:
    """Accept an integer from `low` to `high` inclusive, and return it as an int."""
    if type(value) is not int and not _is_number(value, Integral):
        raise TypeError(format_error(name, "an integer", value))
    if not low <= value <= high:
        requirement = f"at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
        raise ValueError(format_error(name, requirement, value))
    return int(value)


def flag(name: str, value: Any) -> bool:
    """Accept a Python or NumPy boolean, and return it as a bool. 0 and 1 are rejected."""
    if type(value) is not bool and not isinstance(value, np.bool_):
        raise TypeError(format_error(name, "True or False", value))
    return bool(value)


def text(name: str, value: Any) -> str:
    """Accept a str, and return it unchanged."""
    return value if type(value) is str else instance(name, value, str)


def instance[T](name: str, value: Any, expected_type: type[T]) -> T:
    """Accept an instance of `expected_type` or of a subclass, and return it unchanged."""
    if not isinstance(value, expected_type):
        requirement = "a class" if expected_type is type else f"of type {expected_type.__name__}"
        raise TypeError(format_error(name, requirement, value))
    return value


def function[T](name: str, value: T) -> T:
    """Accept any callable, and return it unchanged."""
    if not callable(value):
        raise TypeError(format_error(name, "a function", value))
    return value


def callback[T](name: str, value: T) -> T:
    """Accept a callable that is called for its side effects, and return it unchanged.

    A generator or coroutine function is rejected, because calling one does not run its body.
    """
    target: Any = function(name, value)
    while isinstance(target, functools.partial):
        target = target.func
    code = getattr(target, "__code__", None) or getattr(target.__call__, "__code__", None)
    if type(code) is types.CodeType and code.co_flags & _RESUMABLE_CODE_FLAGS:
        raise TypeError(
            f"{name} must be a plain function, but {code.co_qualname} has `yield` or `async`, so "
            "its body would never run; to wait, use `after` or `every`"
        )
    return value


def callback_result(function: object, result: object) -> None:
    """Raise TypeError if `result`, which `function` returned, is a generator or a coroutine.

    This detects one behind a lambda or a decorator, which `callback` cannot inspect.
    """
    if type(result) is types.GeneratorType or type(result) is types.CoroutineType:
        name = getattr(function, "__qualname__", "a callback")
        raise TypeError(
            f"{name} returned {result.__qualname__}(...), which has `yield` or `async`, so its "
            "body would never run; to wait, use `after` or `every`"
        )


def choice(name: str, value: Any, options: Collection[str]) -> str:
    """Accept a string in `options`, and return it as a str."""
    if not isinstance(value, str) or value not in options:
        message = format_error(name, "one of " + ", ".join(map(repr, options)), value)
        if not isinstance(value, str):
            raise TypeError(message)
        needs_suggestion = len(options) > _MAX_OPTIONS_WITHOUT_SUGGESTION
        if needs_suggestion and (matches := difflib.get_close_matches(value, options, 1)):
            message += f"; did you mean {matches[0]!r}?"
        raise ValueError(message)
    return str(value)


def optional[T](validator: Check[T]) -> Check[T | None]:
    """Return a validator that accepts None, and passes any other value to `validator`."""
    return lambda name, value: None if value is None else validator(name, value)


def of_type[T](expected_type: type[T]) -> Check[T]:
    """Return a validator that accepts an instance of `expected_type` or of a subclass."""
    return lambda name, value: instance(name, value, expected_type)


def list_of[T](validator: Check[T]) -> Check[list[T]]:
    """Return a validator for a list or a tuple whose items pass `validator`. It returns a list."""

    def check_list(name: str, value: Any) -> list[T]:
        items = value if isinstance(value, tuple) else instance(name, value, list)
        return [validator(f"an item of {name}", item) for item in items]

    return check_list


def dict_of[K, V](key_validator: Check[K], value_validator: Check[V]) -> Check[dict[K, V]]:
    """Return a validator for a dict whose items pass `key_validator` and `value_validator`."""
    return lambda name, value: {
        key_validator(f"a key of {name}", key): value_validator(f"a value of {name}", item)
        for key, item in instance(name, value, dict).items()
    }


def tuple_of(*validators: Check[Any]) -> Check[tuple[Any, ...]]:
    """Return a validator for a tuple that has one item for each of `validators`."""

    def check_tuple(name: str, value: Any) -> tuple[Any, ...]:
        if len(instance(name, value, tuple)) != len(validators):
            raise ValueError(format_error(name, f"a tuple of {len(validators)} items", value))
        pairs = zip(validators, value, strict=True)
        return tuple([validator(f"an item of {name}", item) for validator, item in pairs])

    return check_tuple


def pair(name: str, value: Any) -> tuple[float, float]:
    """Accept two numbers within ±`MAX_MAGNITUDE`, and return them as a tuple of floats."""
    try:
        x, y = value
    except TypeError, ValueError:
        raise TypeError(format_error(name, "a pair of numbers", value)) from None
    # The exact types are tested first, because `isinstance` is slow for an abstract class.
    is_built_in = type(x) in _BUILT_IN_NUMBER_TYPES and type(y) in _BUILT_IN_NUMBER_TYPES
    if not is_built_in and not (_is_number(x, Real) and _is_number(y, Real)):
        raise TypeError(format_error(name, "a pair of numbers", value))
    if not (-MAX_MAGNITUDE <= x <= MAX_MAGNITUDE and -MAX_MAGNITUDE <= y <= MAX_MAGNITUDE):
        raise ValueError(format_error(name, f"finite and within ±{MAX_MAGNITUDE:g}", value))
    return float(x), float(y)


def vector(name: str, value: Any) -> Vec2:
    """Accept two numbers within ±`MAX_MAGNITUDE`, and return them as a Vec2 of floats."""
    if type(value) is Vec2:
        x, y = value
        if type(x) is float and type(y) is float and abs(x) + abs(y) <= MAX_MAGNITUDE:
            return value
    x, y = pair(name, value)
    return Vec2(x, y)


def array(
    name: str, value: Any, low: float = -MAX_MAGNITUDE, high: float = MAX_MAGNITUDE
) -> Floats:
    """Accept an array of any shape, of numbers from `low` to `high` inclusive.

    Return a C-contiguous float64 copy. An error names the index of the first invalid element.
    """
    try:
        source = np.asarray(value)
    except ValueError:
        raise ValueError(format_error(name, "a rectangular array", value)) from None
    if source.dtype.kind not in "fiu":
        raise TypeError(format_error(name, "numbers", value))
    values = np.array(source, np.float64, order="C")
    if values.size and not low <= values.min() <= values.max() <= high:
        index = np.argwhere(~((values >= low) & (values <= high)))[0]
        number(name + "".join(f"[{i}]" for i in index), float(values[tuple(index)]), low, high)
    return values


def points(name: str, value: Any) -> Floats:
    """Accept a sequence of pairs of numbers, and return a float64 copy of shape (n, 2)."""
    values = array(name, value)
    if values.shape == (0,):
        return values.reshape(0, 2)
    if values.ndim != 2 or values.shape[1] != 2:
        raise ValueError(f"{name} must have the shape (n, 2), not {values.shape}")
    return values


def same_length(**arrays: Collection[Any]) -> None:
    """Raise ValueError unless all `arrays` have the same length. The keywords are their names."""
    if len({len(values) for values in arrays.values()}) > 1:
        lengths = " and ".join(str(len(values)) for values in arrays.values())
        raise ValueError(f"{' and '.join(arrays)} must be equally long, not {lengths}")
