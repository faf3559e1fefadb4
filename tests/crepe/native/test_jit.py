"""The complex arithmetic of kernels."""

import math

import numba
from hypothesis import given
from hypothesis import strategies as st

from crepe.kit import kernel

VECTORS = st.complex_numbers(max_magnitude=1e100)


@kernel("c16(c16, c16, f8)")
def multiply_vectors(a, b, scale):
    a *= b
    return a * scale


@given(VECTORS, VECTORS, st.floats(-1e6, 1e6))
def test_kernel_complex_product_equals_that_of_python(a, b, scale):
    assert multiply_vectors(a, b, scale) == a * b * scale


def test_only_kernels_omit_the_c99_recovery_of_complex_infinities():
    a, b = complex(math.inf, math.nan), 1 + 1j
    assert math.isnan(multiply_vectors(a, b, 1.0).real)
    assert numba.njit(lambda a, b: a * b)(a, b) == a * b == complex(math.inf, math.inf)
