"""Hitscan shots, simulated bullets, and their bullet holes and tracers."""
