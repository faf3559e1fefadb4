"""Bodies, colliders, joints and queries. The only package that imports pymunk."""
