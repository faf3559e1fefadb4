"""Validation, record layouts and base classes that several adapters share."""
