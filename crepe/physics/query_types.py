"""The keywords and the results of spatial queries. Points are in metres, in the world's frame."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from crepe.core.game_object import GameObject
from crepe.physics.colliders import Collider
from crepe.vec import Floats, Vec2


class QueryOptions(TypedDict, total=False):
    """The keywords that filter every query."""

    layers: str | Iterable[str] | None
    """Find only colliders on these layers."""
    meets: str | None
    """Find only what a collider on this layer would collide with."""
    ignore: GameObject | Iterable[GameObject] | None
    """Skip these objects and their descendants."""
    sensors: bool
    """Find sensors too."""
    elevation: float | tuple[float, float] | None
    """Find only colliders at this elevation, or within this range of elevations."""


class Hit(NamedTuple):
    """The intersection of a query with a collider, in the world's frame."""

    object: GameObject
    """The object of the collider."""
    point: Vec2
    """The point on the surface. For a ray that starts inside, its start."""
    normal: Vec2
    """The outward unit normal. For a ray that starts inside, the reverse of its direction."""
    distance: float
    """How many metres the ray, or the centre of the swept circle, travelled."""
    collider: Collider
    """The collider that was hit."""


class Crossing(NamedTuple):
    """One solid interval of a ray, within one object and one material, in the world's frame."""

    object: GameObject
    """The object that the ray passes through."""
    entry: Vec2
    """The entry point, or the ray's start if that is inside."""
    exit: Vec2 | None
    """The exit point, or None if the ray ends inside."""
    normal: Vec2
    """The outward unit normal at the entry."""
    exit_normal: Vec2 | None
    """The outward unit normal at the exit, or None if there is no exit."""
    distance: float
    """Metres from the ray's start to the entry."""
    thickness: float
    """Metres from the entry to the exit, or to the ray's end."""
    collider: Collider
    """The collider that was entered first."""


@dataclass(frozen=True, slots=True)
class Hits:
    """The first hit of each of many rays, as arrays with a row for each ray."""

    hit: NDArray[np.bool_]
    """Whether the ray hit anything."""
    points: Floats
    """The hit points, in the world's frame. For a miss, the ray's end."""
    normals: Floats
    """The outward unit normals. Zero for a miss."""
    distances: Floats
    """Metres from the ray's start. Infinite for a miss."""
    objects: NDArray[np.object_]
    """The objects that were hit. None for a miss."""
