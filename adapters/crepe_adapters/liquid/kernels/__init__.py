"""Numba kernels of the SPH liquid, which are compiled only for a game that imports the adapter."""
