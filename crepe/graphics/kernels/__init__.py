"""Kernels that build a frame's instances and simulate particles, and their record layouts."""
