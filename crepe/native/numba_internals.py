"""Every use of Numba's unstable interfaces in crepe. Check this file when upgrading Numba."""

import contextlib
import operator
import sys
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, event
from numba.cpython.numbers import complex_mul_impl
from numba.extending import intrinsic, lower_builtin

Record = Any
"""A view of one record of a structured dtype, whose fields are attributes."""

_IS_COMPILING_KERNEL = ContextVar("is_compiling_kernel", default=False)


class _CompilationNotice(event.Listener):  # type: ignore[misc]
    """Prints once, at a terminal, why the first start is slow."""

    has_printed = False

    def on_start(self, _: object) -> None:
        if not self.has_printed and sys.stderr is not None and sys.stderr.isatty():
            print("crepe: compiling for this machine. This happens once.", file=sys.stderr)
        self.has_printed = True

    def on_end(self, _: object) -> None:
        pass


_NOTICE = _CompilationNotice()


@contextlib.contextmanager
def configure_compiler() -> Iterator[None]:
    """Apply crepe's settings to what is compiled in the block, and not to a game's own code."""
    with event.install_listener("numba:compile", _NOTICE), _IS_COMPILING_KERNEL.set(True):
        yield


def _lower_complex_product(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Numba's own product recovers infinities from NaNs, which makes it too long to inline."""
    if not _IS_COMPILING_KERNEL.get():
        return complex_mul_impl(context, builder, signature, arguments)
    a, b, c, d = (builder.extract_value(vector, axis) for vector in arguments for axis in (0, 1))
    real = builder.fsub(builder.fmul(a, c), builder.fmul(b, d))
    imag = builder.fadd(builder.fmul(a, d), builder.fmul(b, c))
    return builder.insert_value(builder.insert_value(arguments[0], real, 0), imag, 1)


for _operator in (operator.mul, operator.imul):
    lower_builtin(_operator, numba.complex128, numba.complex128)(_lower_complex_product)


def _define_row(_: Any, record_type: Any, address: Any, index: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        _, base_address, row_index = arguments
        offset = builder.mul(row_index, row_index.type(record_type.dtype.size))
        pointer = context.get_value_type(signature.return_type)
        return builder.inttoptr(builder.add(base_address, offset), pointer)

    return record_type.dtype(record_type, numba.int64, numba.int64), generate_code


row: Callable[[np.dtype[Any], int, int], Record] = intrinsic(_define_row)
"""`row(record_type, address, index)`: a writable view of a record of the array at `address`."""


def _create_c_caller(return_type: Any) -> Any:
    def define_call(_: Any, function: Any, *values: Any) -> Any:
        def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            function_address, packed_operands = arguments
            operands = cgutils.unpack_tuple(builder, packed_operands)
            operand_types = [operand.type for operand in operands]
            function_type = ir.FunctionType(context.get_value_type(return_type), operand_types)
            pointer = builder.inttoptr(function_address, function_type.as_pointer())
            return builder.call(pointer, operands)

        value_types = [value if value == numba.float64 else numba.int64 for value in values]
        signature = return_type(numba.int64, numba.types.StarArgTuple.from_types(value_types))
        return signature, generate_code

    return intrinsic(define_call)


call_c: Callable[..., int] = _create_c_caller(numba.uint32)
"""`call_c(address, *values)`: call a C function of pointers and doubles. Returns 32 bits."""
call_c_float: Callable[..., float] = _create_c_caller(numba.float64)
"""The same, for a function that returns a double."""
call_c_pointer: Callable[..., int] = _create_c_caller(numba.int64)
"""The same, for a function that returns a pointer or a 64-bit integer."""
