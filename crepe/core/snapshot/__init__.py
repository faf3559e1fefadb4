"""Captures a graph of Python objects, and restores it in place."""
