"""Validation of the `by` argument: the instigator, to which damage is attributed."""

from crepe import GameObject, Scene, check


def validate_instigator(scene: Scene, by: GameObject | None) -> GameObject | None:
    """Return `by`, or raise TypeError or ValueError unless it is None or an object of `scene`.

    A destroyed object is valid, since a projectile or a fuse can outlive its instigator.
    """
    if by is not None and check.instance("by", by, GameObject).scene is not scene:
        raise ValueError(f"by is {by}, which belongs to another scene")
    return by
