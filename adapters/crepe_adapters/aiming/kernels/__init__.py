"""Numba kernels that integrate trajectories and solve for launch velocities."""
