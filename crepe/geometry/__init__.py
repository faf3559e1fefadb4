"""Collider geometry: convex decomposition of polygons, and the mass properties of the parts."""
