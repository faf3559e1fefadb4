"""Numba kernels that compute the exposure of shapes to a blast."""
