"""The events that scripts and handlers receive when objects touch or overlap."""

from dataclasses import dataclass

from crepe.core.game_object import GameObject
from crepe.vec import Vec2


@dataclass(frozen=True, slots=True)
class _CollisionEvent:
    object: GameObject
    """In a script's hook, the object whose collider touched."""
    other: GameObject
    """The object that it touched."""
    point: Vec2
    """The contact point, in metres in the world's frame."""
    normal: Vec2
    """The unit direction in which `other` pushes `object`."""
    speed: float
    """The approach speed along the normal, in m/s. It is negative when they separate."""


class CollisionEnter(_CollisionEvent):
    """Two objects began to touch. A scene's handlers receive it once, and scripts once per side."""

    __slots__ = ()


class CollisionExit(_CollisionEvent):
    """Two objects stopped touching. Either may have been destroyed."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class _SensorEvent:
    sensor: GameObject
    """The object with the sensor collider."""
    other: GameObject
    """The object that overlaps it."""


class SensorEnter(_SensorEvent):
    """An object began to overlap a sensor (a trigger)."""

    __slots__ = ()


class SensorExit(_SensorEvent):
    """An object stopped overlapping a sensor. Either object may have been destroyed."""

    __slots__ = ()
