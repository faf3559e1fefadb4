"""pymunk's cffi bindings, and conversions between pointers, addresses and record views."""

from typing import Any

import numpy as np
import pymunk
from pymunk._chipmunk_cffi import ffi, lib

__all__ = [
    "BYTES",
    "Memory",
    "ffi",
    "get_pointer_address",
    "get_struct_address",
    "lib",
    "view_struct",
]

if pymunk.version != "7.5.0":
    raise ImportError(f"crepe reads the structs of pymunk 7.5.0, but {pymunk.version} is installed")

Memory = Any
"""The bytes of a Chipmunk struct. They have no destructor, so they may outlive the space."""
BYTES = ffi.typeof("char[]")
_INTEGER = ffi.typeof("intptr_t")
_POINTER_ATTRIBUTES = {
    pymunk.Space: "_space",
    pymunk.Body: "_body",
    pymunk.Shape: "_shape",
    pymunk.Constraint: "_constraint",
}


def get_pointer_address(pointer: Any) -> int:
    return int(ffi.cast(_INTEGER, pointer))


def get_struct_address(wrapper: object) -> int:
    """Return the address of the C struct of a pymunk object, which pymunk keeps private."""
    (name,) = (name for base, name in _POINTER_ATTRIBUTES.items() if isinstance(wrapper, base))
    return get_pointer_address(getattr(wrapper, name))


def view_struct(address: int, record_type: np.dtype[np.void]) -> Any:
    """Return a writable view of the C struct at `address`."""
    buffer = ffi.buffer(ffi.cast("char*", address), record_type.itemsize)
    return np.frombuffer(buffer, record_type)[0]
