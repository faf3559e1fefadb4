"""Compiled loops over the transform table."""
