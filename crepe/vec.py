"""The 2D vector type, and conversions to and from the complex numbers that kernels use."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
"""A NumPy array of doubles."""
type VecLike = Sequence[float] | NDArray[Any]
"""Any pair of numbers."""
type PointsLike = Sequence[VecLike] | NDArray[Any]
"""A list of pairs, or an array of shape (n, 2)."""


class Vec2(NamedTuple):
    """A tuple of x and y with vector arithmetic.

    >>> Vec2(1, 2) + (2, 2)
    Vec2(x=3, y=4)
    >>> (2 * Vec2(3, 4)).length
    10.0
    """

    x: float
    """The horizontal component, positive to the right."""
    y: float
    """The vertical component, positive upwards."""

    @staticmethod
    def polar(length: float, angle: float) -> Vec2:
        """Return the vector of `length` at `angle` radians counter-clockwise from +X."""
        return Vec2(length * math.cos(angle), length * math.sin(angle))

    def __add__(self, other: VecLike) -> Vec2:  # type: ignore[override]
        x, y = other
        return Vec2(self[0] + x, self[1] + y)

    def __radd__(self, other: VecLike) -> Vec2:
        return self + other

    def __sub__(self, other: VecLike) -> Vec2:
        x, y = other
        return Vec2(self[0] - x, self[1] - y)

    def __rsub__(self, other: VecLike) -> Vec2:
        x, y = other
        return Vec2(x - self[0], y - self[1])

    def __mul__(self, factor: float) -> Vec2:  # type: ignore[override]
        if isinstance(factor, tuple):
            raise TypeError("a Vec2 is multiplied by a number; for two vectors, use dot or cross")
        return Vec2(self[0] * factor, self[1] * factor)

    def __rmul__(self, factor: float) -> Vec2:  # type: ignore[override]
        return self * factor

    def __truediv__(self, divisor: float) -> Vec2:
        return Vec2(self[0] / divisor, self[1] / divisor)

    def __neg__(self) -> Vec2:
        return Vec2(-self[0], -self[1])

    @property
    def length(self) -> float:
        """The Euclidean norm."""
        return math.hypot(self[0], self[1])

    @property
    def angle(self) -> float:
        """Radians counter-clockwise from +X, from -pi to pi."""
        return math.atan2(self[1], self[0])

    def normalized(self) -> Vec2:
        """Return the unit vector in this direction, or the zero vector for the zero vector."""
        length = self.length
        return self / length if length else self

    def limited(self, length: float) -> Vec2:
        """Return this vector with its norm clamped to `length`."""
        return self if self.length <= length else self.normalized() * length

    def rotated(self, angle: float) -> Vec2:
        """Return this vector rotated counter-clockwise by `angle` radians."""
        cos, sin = math.cos(angle), math.sin(angle)
        return Vec2(self[0] * cos - self[1] * sin, self[0] * sin + self[1] * cos)

    def dot(self, other: VecLike) -> float:
        """Return the dot product with `other`."""
        return self[0] * other[0] + self[1] * other[1]

    def cross(self, other: VecLike) -> float:
        """Return the 2D cross product, which is positive if `other` is counter-clockwise of it."""
        return self[0] * other[1] - self[1] * other[0]

    def distance(self, other: VecLike) -> float:
        """Return the distance to the point `other`."""
        return math.hypot(self[0] - other[0], self[1] - other[1])


def from_complex(number: complex) -> Vec2:
    """Convert a kernel's vector. As a complex number, it rotates by one multiplication."""
    return Vec2(number.real, number.imag)


def to_points(vectors: NDArray[Any]) -> Floats:
    """Copy an array of complex numbers, of any shape, into an (n, 2) array."""
    return np.array(vectors, np.complex128, order="C").reshape(-1, 1).view(np.float64)


def to_complex(points: PointsLike) -> NDArray[np.complex128]:
    """Convert a (..., 2) array to complex numbers, sharing its memory where the layout allows."""
    return np.ascontiguousarray(points, np.float64).view(np.complex128)[..., 0]
