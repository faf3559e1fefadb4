"""The decorators with which kernels are written.

In a kernel, a 2D vector is a complex number and a record is accessed through its address.
"""

import zlib
from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
import numpy.ma  # or Numba imports it at the first call with an array, during play
from numba.extending import register_jitable

from crepe.native.fingerprint import compute_fingerprint
from crepe.native.numba_internals import (
    Record,
    call_c,
    call_c_float,
    call_c_pointer,
    configure_compiler,
    row,
)

__all__ = [
    "Record",
    "call_c",
    "call_c_float",
    "call_c_pointer",
    "callback",
    "get_address",
    "get_array_signature",
    "helper",
    "kernel",
    "row",
]

_ARRAY_TYPES: dict[str, Any] = {}


def _compile_function(
    compiler: Callable[..., Any], function: Callable[..., Any], signature: str
) -> Any:
    package = function.__globals__.get("__package__") or ""
    # Numba names the cache file after `__qualname__`.
    function.__qualname__ += f"_{compute_fingerprint(function.__code__.co_filename, package):08x}"
    with configure_compiler():
        types = eval(signature, vars(numba.types) | _ARRAY_TYPES)  # as Numba parses a signature
        return compiler(types, cache=True, error_model="numpy")(function)


def _unwrap_interrupts(dispatcher: Any) -> Callable[..., Any]:
    """Numba runs Python code to box an array, and in a tuple it turns a Ctrl-C into SystemError."""

    def call_kernel(*args: Any) -> Any:
        try:
            return dispatcher(*args)
        except SystemError as error:
            raise error.__cause__ or error from None

    return call_kernel


def kernel[F: Callable[..., Any]](signature: str) -> Callable[[F], F]:
    """Decorate a function that Python calls. It is compiled at once, for `signature` only."""

    def compile_kernel(function: F) -> F:
        dispatcher = _compile_function(numba.njit, function, signature)
        return_type = dispatcher.nopython_signatures[0].return_type
        is_tuple = isinstance(return_type, numba.types.BaseTuple)
        if is_tuple and any(isinstance(item, numba.types.Array) for item in return_type):
            return cast(F, _unwrap_interrupts(dispatcher))
        return cast(F, dispatcher)

    return compile_kernel


def callback(signature: str) -> Callable[[Callable[..., Any]], int]:
    """Decorate a function that C calls. The decorated name is its address."""

    def compile_callback(function: Callable[..., Any]) -> int:
        # The attribute keeps the machine code alive.
        compiled = vars(function)["compiled"] = _compile_function(numba.cfunc, function, signature)
        return int(compiled.address)

    return compile_callback


def helper[F: Callable[..., Any]](function: F) -> F:
    """Decorate a function that kernels call. It remains a plain Python function too."""
    return cast(F, register_jitable(error_model="numpy", no_cfunc_wrapper=True)(function))


def get_array_signature(record_type: np.dtype[Any]) -> str:
    """Return the name, in a kernel's signature, of a contiguous array of `record_type`."""
    name = f"rows_{zlib.crc32(repr(record_type.descr).encode())}"
    _ARRAY_TYPES[name] = numba.from_dtype(record_type)[::1]
    return name


@helper
def get_address(array: Any) -> int:
    """Return the address of `array` as a signed integer, like every other address in kernels."""
    address: int = numba.int64(array.ctypes.data)
    return address
