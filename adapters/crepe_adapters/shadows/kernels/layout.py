"""The record that the shadow system shares with its kernel."""

from crepe.table import record

SHADOW = record(transform="i8", radius="f8")
"""A shadow caster: its TRANSFORM row index, which is 0 in a free row, and its radius in metres."""
