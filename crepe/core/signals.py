"""Synchronous notifications between the engine's layers. Games use events instead."""

from collections.abc import Callable


class Signal[*Arguments]:
    """Calls its listeners at once, in the order in which they were connected."""

    __slots__ = ("_listeners",)

    def __init__(self) -> None:
        self._listeners: tuple[Callable[[*Arguments], object], ...] = ()

    def connect(self, listener: Callable[[*Arguments], object]) -> None:
        """Add `listener`, unless it is already connected."""
        if listener not in self._listeners:
            self._listeners += (listener,)

    def emit(self, *arguments: *Arguments) -> None:
        for listener in self._listeners:
            listener(*arguments)
