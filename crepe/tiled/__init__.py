"""Loads TMX and JSON maps from the Tiled editor."""
