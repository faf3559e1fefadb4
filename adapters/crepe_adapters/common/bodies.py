"""The relation between an object and the Rigidbody that moves it."""

import math

from crepe import Collider, Component, GameObject, Rigidbody


class MultiBodyComponent(Component):
    """Internal: a component whose bodies are child objects, so its owner may have no Rigidbody."""

    excludes = (Rigidbody,)


def find_ancestor_body(
    obj: GameObject | None, *, include_inactive: bool = False
) -> Rigidbody | None:
    """Return the Rigidbody of `obj`, or of its nearest ancestor that has one."""
    while obj is not None:
        if (body := obj.get(Rigidbody)) and (body.active or include_inactive):
            return body
        obj = obj.parent
    return None


def get_object_elevation(obj: GameObject, default: float) -> float:
    """Return the midpoint of its collider's elevation range, its body's elevation, or `default`."""
    body = find_ancestor_body(obj)
    elevation = body.elevation if body else None
    collider = obj.get(Collider)
    if collider and collider.elevation and math.isfinite(midpoint := sum(collider.elevation) / 2):
        return (elevation or 0.0) + midpoint
    return default if elevation is None else elevation
