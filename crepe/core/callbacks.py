"""Looks inside the callbacks that a game passes to crepe."""

import functools
import types
import zlib
from collections.abc import Callable
from typing import Any

from crepe.core.attributes import is_built_in


def unwrap_callback(callback: Callable[..., object]) -> Any:
    """Return the function or callable object under any `partial` and bound method."""
    function: Any = callback
    while isinstance(function, functools.partial | types.MethodType):
        function = function.func if isinstance(function, functools.partial) else function.__func__
    return function


def get_callback_name(callback: Callable[..., object]) -> str:
    function = unwrap_callback(callback)
    return getattr(function, "__qualname__", type(function).__qualname__)


def get_callback_fingerprint(callback: Callable[..., object]) -> int:
    """Return a checksum that tells most lambdas apart, and is the same in every Python version."""
    code = getattr(unwrap_callback(callback), "__code__", None)
    return _compute_fingerprint(code) if isinstance(code, types.CodeType) else 0


@functools.lru_cache(maxsize=256)
def _compute_fingerprint(code: types.CodeType) -> int:
    constants = [item for value in code.co_consts for item in _flatten_constant(value)]
    words = {*code.co_names, *code.co_freevars, *constants}
    return zlib.crc32(ascii(sorted(words)).encode())


def _flatten_constant(value: object) -> list[str]:
    """Return its strings. Whether a number is a constant depends on the compiler."""
    if isinstance(value, tuple | frozenset):
        return [item for part in value for item in _flatten_constant(part)]
    return [value] if isinstance(value, str) else []


def is_built_in_callback(callback: Callable[..., object]) -> bool:
    function = unwrap_callback(callback)
    return isinstance(function, types.FunctionType) and is_built_in(function)
