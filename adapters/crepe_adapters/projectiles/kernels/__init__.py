"""Numba kernels for projectile flight and penetration."""
