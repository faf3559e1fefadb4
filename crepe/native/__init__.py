"""The toolchain for Numba kernels. Importing one of these modules imports Numba."""
