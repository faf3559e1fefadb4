"""The signal through which Terrain reports a carve to adapters that it does not import."""

import bisect
from collections.abc import Callable
from enum import IntEnum, auto
from typing import NamedTuple

lazy from shapely.geometry.base import BaseGeometry

from crepe import GameObject, Scene, System

type CarveListener = Callable[[GameObject, BaseGeometry], None]
"""Receives the terrain's object, and the removed region in that object's frame."""


class CarvePriority(IntEnum):
    """The order of listeners, which must not depend on which adapter a scene used first."""

    SIMULATION = auto()
    DECALS = auto()


class _Subscription(NamedTuple):
    priority: CarvePriority
    listener: CarveListener


class CarveSignal(System):
    """Calls its listeners synchronously, before `Terrain.carve` returns.

    A scene event cannot do this: during a step it is dispatched later, and `Scene.switch` cancels
    its subscriptions. These listeners last as long as the scene.
    """

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._subscriptions: list[_Subscription] = []

    def add_listener(self, listener: CarveListener, priority: CarvePriority) -> None:
        subscription = _Subscription(priority, listener)
        bisect.insort(self._subscriptions, subscription, key=lambda other: other.priority)

    def notify_listeners(self, terrain_object: GameObject, local_region: BaseGeometry) -> None:
        for subscription in self._subscriptions:
            subscription.listener(terrain_object, local_region)
