"""Ragdolls, and soft bodies made of point masses: jelly, cloth and rope."""
