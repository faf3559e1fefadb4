"""The Numba kernel that interpolates the poses of shadow casters."""
