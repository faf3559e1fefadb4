"""Drawable components, cameras, and the instance arrays built from them. It has no GPU objects."""
