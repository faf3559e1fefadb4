"""Numba kernels for fluid volume queries, buoyancy, drag and lift."""
