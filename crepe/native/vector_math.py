"""2D vector functions for kernels, where a vector is a complex number."""

import math

from crepe.native.jit import helper


@helper
def dot(a: complex, b: complex) -> float:
    """Return the dot product of `a` and `b`."""
    return a.real * b.real + a.imag * b.imag


@helper
def cross(a: complex, b: complex) -> float:
    """Return the 2D cross product, which is positive if `b` is counter-clockwise of `a`."""
    return a.real * b.imag - a.imag * b.real


@helper
def length(a: complex) -> float:
    """Return the norm of `a`, several times as fast as `abs`, which guards against overflow."""
    return math.sqrt(a.real * a.real + a.imag * a.imag)


@helper
def unit(a: complex) -> complex:
    """Return the unit vector along `a`, or 0 for the zero vector."""
    norm = length(a)
    return a * (1.0 / norm) if norm > 0.0 else 0j


@helper
def rotation(angle: float) -> complex:
    """Return the factor that rotates a vector by `angle` radians."""
    return complex(math.cos(angle), math.sin(angle)) if angle != 0.0 else 1 + 0j
