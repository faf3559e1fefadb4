"""Limits that several adapters and their kernels share."""

MAX_SPEED = 1e6
"""The maximum launch speed, in m/s. A launch that needs more has no solution."""
