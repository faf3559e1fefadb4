"""Numba kernels for steering and for the debug overlay."""
