"""Numba kernels that store and draw bullet holes and tracers."""
