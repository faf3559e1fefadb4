"""Compiled routines for convex decomposition and polygon mass properties."""
