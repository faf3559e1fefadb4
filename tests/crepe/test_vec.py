"""Conversions between arrays of complex numbers and arrays of points."""

import numpy as np
import pytest

from crepe.table import record
from crepe.vec import Vec2, to_complex, to_points

VECTORS = np.arange(12).reshape(3, 4) + 1j * np.arange(100, 112).reshape(3, 4)
POINTS = np.arange(24.0).reshape(3, 4, 2)


@pytest.mark.parametrize(
    "vectors",
    [VECTORS[0], VECTORS, VECTORS.T, VECTORS[:, 1], VECTORS[0, :0], VECTORS.astype(np.complex64)],
    ids=["1D", "2D", "transposed", "strided", "empty", "complex64"],
)
def test_to_points_copies_the_components_in_row_major_order(vectors):
    points = to_points(vectors)
    expected = np.column_stack([vectors.real.ravel(), vectors.imag.ravel()]).astype(np.float64)
    np.testing.assert_array_equal(points, expected, strict=True)
    assert not np.shares_memory(points, vectors)


def test_to_points_converts_a_field_of_records():
    rows = np.array([(7, 1 + 2j), (8, 3 - 4j)], record(identifier="i8", position="c16"))
    assert to_points(rows["position"]).tolist() == [[1, 2], [3, -4]]


@pytest.mark.parametrize(
    "points",
    [
        POINTS[0],
        POINTS,
        POINTS[:, 1],
        POINTS[0, :, ::-1],
        np.asfortranarray(POINTS[0]),
        POINTS[0, :0],
        POINTS.astype(np.int32),
    ],
    ids=["2D", "3D", "strided", "reversed", "column-major", "empty", "int32"],
)
def test_to_complex_maps_x_to_real_and_y_to_imaginary(points):
    expected = points[..., 0] + 1j * points[..., 1]
    np.testing.assert_array_equal(to_complex(points), expected, strict=True)


def test_to_complex_converts_a_list_of_pairs():
    assert to_complex([(1, 2), Vec2(3, -4)]).tolist() == [1 + 2j, 3 - 4j]


def test_to_complex_shares_memory_with_a_contiguous_float_array():
    points = np.zeros((2, 2))
    to_complex(points)[1] = 3 + 4j
    assert points.tolist() == [[0, 0], [3, 4]]
