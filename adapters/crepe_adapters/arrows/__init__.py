"""Arrows: projectiles that are GameObjects and stick in what they hit."""
