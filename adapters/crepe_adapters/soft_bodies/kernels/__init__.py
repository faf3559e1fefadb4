"""Numba kernels for the point masses of soft bodies."""
