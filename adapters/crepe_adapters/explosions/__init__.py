"""Explosions: radial impulse and damage with occlusion, explosives and chain reactions."""
