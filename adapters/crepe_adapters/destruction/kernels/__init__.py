"""Numba kernels for Voronoi fracture."""
