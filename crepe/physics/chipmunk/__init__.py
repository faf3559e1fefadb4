"""Thin wrappers of Chipmunk's C API. Only this package uses `ffi` and `lib`."""
