"""Seeded physics scenes, run on several engines with the same pass criteria."""
