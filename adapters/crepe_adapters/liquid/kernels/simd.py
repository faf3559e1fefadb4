"""SIMD 4x4 matrices, which hold one value for each pairing of two blocks of four particles.

This module uses Numba's internals (`numba.core.cgutils`, data models and lowering) and llvmlite to
define the type as a 16-lane LLVM vector. Check it when upgrading Numba.

Block `n` of a contiguous array is its elements 4n to 4n + 3, and is not bounds-checked. A matrix's
rows are the particles of one block, and its columns those of the other. A matrix supports
element-wise +, -, * and /, with a matrix or a scalar on the right. The difference of two int32
matrices wraps, and is a float32 matrix.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import boolean, float32, int64, types, void
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Matrix4x4 = Any

_FLOAT_VECTOR = ir.VectorType(ir.FloatType(), 16)
_LANES = range(16)
_LANE_ROWS = [lane // 4 for lane in _LANES]
_LANE_COLUMNS = [lane % 4 for lane in _LANES]


class _MatrixType(types.Type):  # type: ignore[misc]
    def __init__(self, element_type: Any) -> None:
        super().__init__(f"Matrix4x4({element_type})")
        self.element_type = element_type


@register_model(_MatrixType)
class _MatrixModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, matrix_type: _MatrixType) -> None:
        element_type = manager.lookup(matrix_type.element_type).get_value_type()
        super().__init__(manager, matrix_type, ir.VectorType(element_type, 16))


_FLOAT_MATRIX = _MatrixType(float32)


def _emit_shuffle(builder: Any, vector: Any, lanes: Sequence[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, vector, mask)


def _emit_pointer(context: Any, builder: Any, signature: Any, arguments: Any, width: int) -> Any:
    """Return a pointer to a vector of `width` elements. `arguments` start with (array, index)."""
    array, index, *_ = arguments
    data = context.make_array(signature.args[0])(context, builder, array).data
    vectors = builder.bitcast(data, ir.VectorType(data.type.pointee, width).as_pointer())
    return builder.gep(vectors, [index])


def _emit_splat(builder: Any, scalar: Any) -> Any:
    vector = builder.insert_element(_FLOAT_VECTOR(None), scalar, ir.IntType(32)(0))
    return _emit_shuffle(builder, vector, [0] * 16)


def _emit_sqrt(builder: Any, matrix: Any) -> Any:
    function_type = ir.FunctionType(_FLOAT_VECTOR, [_FLOAT_VECTOR])
    function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.sqrt.v16f32")
    return builder.call(function, [matrix])


def _emit_has_negative(builder: Any, matrix: Any) -> Any:
    mask = builder.bitcast(builder.fcmp_ordered("<", matrix, _FLOAT_VECTOR(None)), ir.IntType(16))
    return builder.icmp_unsigned("!=", mask, mask.type(0))


def _emit_minimum(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), left, right)


def _create_loader(lane_sources: Sequence[int]) -> Any:
    """Return an intrinsic that fills each lane from the element that `lane_sources` gives."""

    def define_load(_: Any, array: Any, index: Any) -> Any:
        def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pointer = _emit_pointer(context, builder, signature, arguments, max(lane_sources) + 1)
            return _emit_shuffle(builder, builder.load(pointer, align=4), lane_sources)

        return _MatrixType(array.dtype)(array, int64), generate_code

    return intrinsic(define_load)


def _define_store(_: Any, array: Any, index: Any, matrix: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        _, _, vector = arguments
        builder.store(vector, _emit_pointer(context, builder, signature, arguments, 16), align=4)

    return void(array, int64, _FLOAT_MATRIX), generate_code


def _create_reducer(lane_targets: Sequence[int], emit_update: Callable[..., Any]) -> Any:
    """Return an intrinsic that sums the lanes of each target, and updates a block with the sums."""
    lanes_by_target = (
        [lane for lane in _LANES if lane_targets[lane] == target] for target in range(4)
    )
    first, second, third, fourth = zip(*lanes_by_target, strict=True)

    def define_reduction(_: Any, array: Any, block: Any, matrix: Any) -> Any:
        def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            _, _, vector = arguments
            partial_sums = builder.fadd(
                _emit_shuffle(builder, vector, first + second),
                _emit_shuffle(builder, vector, third + fourth),
            )
            sums = builder.fadd(
                _emit_shuffle(builder, partial_sums, range(4)),
                _emit_shuffle(builder, partial_sums, range(4, 8)),
            )
            pointer = _emit_pointer(context, builder, signature, arguments, 4)
            updated = emit_update(builder, builder.load(pointer, align=4), sums)
            builder.store(updated, pointer, align=4)

        return void(array, int64, _FLOAT_MATRIX), generate_code

    return intrinsic(define_reduction)


def _create_unary_intrinsic(signature: Any, emit_operation: Callable[[Any, Any], Any]) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit_operation(builder, *arguments)

    def define_operation(_: Any, operand: Any) -> Any:
        return signature, generate_code

    return intrinsic(define_operation)


def _register_binary_operation(operation: Any, emit_operation: Callable[..., Any]) -> None:
    def get_result_type(left: Any, right: Any) -> Any:
        return _FLOAT_MATRIX if isinstance(left, _MatrixType) else None

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = arguments
        _, right_type = signature.args
        if not isinstance(right_type, _MatrixType):
            right = _emit_splat(builder, context.cast(builder, right, right_type, float32))
        elif right_type != _FLOAT_MATRIX and operation is operator.sub:
            return builder.sitofp(builder.sub(left, right), _FLOAT_VECTOR)
        return emit_operation(builder, left, right)

    type_callable(operation)(lambda _: get_result_type)
    for operand_type in (_MatrixType, types.Number):
        lower_builtin(operation, _MatrixType, operand_type)(generate_code)


def compute_minimum(left: Matrix4x4, right: Matrix4x4) -> Matrix4x4:
    """Return the element-wise minimum. It is implemented only in compiled code."""


_register_binary_operation(operator.add, ir.IRBuilder.fadd)
_register_binary_operation(operator.sub, ir.IRBuilder.fsub)
_register_binary_operation(operator.mul, ir.IRBuilder.fmul)
_register_binary_operation(operator.truediv, ir.IRBuilder.fdiv)
_register_binary_operation(compute_minimum, _emit_minimum)

type _Loader = Callable[[Any, int], Matrix4x4]
type _Writer = Callable[[Any, int, Matrix4x4], None]

splat_scalar: Callable[[float], Matrix4x4] = _create_unary_intrinsic(
    _FLOAT_MATRIX(float32), _emit_splat
)
compute_sqrt: Callable[[Matrix4x4], Matrix4x4] = _create_unary_intrinsic(
    _FLOAT_MATRIX(_FLOAT_MATRIX), _emit_sqrt
)
has_negative: Callable[[Matrix4x4], bool] = _create_unary_intrinsic(
    boolean(_FLOAT_MATRIX), _emit_has_negative
)

load_rows: _Loader = _create_loader(_LANE_ROWS)
"""`load_rows(array, block)`: broadcast element i of `block` across row i."""
load_columns: _Loader = _create_loader(_LANE_COLUMNS)
"""`load_columns(array, block)`: broadcast element i of `block` down column i."""
add_row_sums: _Writer = _create_reducer(_LANE_ROWS, ir.IRBuilder.fadd)
"""`add_row_sums(array, block, matrix)`: add the sum of row i to element i of `block`."""
add_column_sums: _Writer = _create_reducer(_LANE_COLUMNS, ir.IRBuilder.fadd)
subtract_column_sums: _Writer = _create_reducer(_LANE_COLUMNS, ir.IRBuilder.fsub)
store_matrix: _Writer = intrinsic(_define_store)
"""`store_matrix(array, index, matrix)`: write the 16 elements from `16 * index`."""
load_matrix: _Loader = _create_loader(_LANES)
