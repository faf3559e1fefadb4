"""Numba kernels for field of view."""
