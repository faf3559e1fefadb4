"""The subscription and dispatch of events."""

from dataclasses import dataclass

import pytest


@dataclass
class Ping:
    number: int = 0


class DerivedPing(Ping):
    pass


def test_event_is_dispatched_to_subscribers_of_its_class_and_then_its_bases(scene):
    received = []
    subscription = scene.on(Ping, received.append)
    scene.on(DerivedPing, lambda ping: received.append("derived"))
    scene.emit(Ping(1))
    scene.emit(DerivedPing(2))
    subscription.cancel()
    scene.emit(Ping(3))
    assert received == [Ping(1), "derived", DerivedPing(2)]


def test_handler_error_propagates_and_later_events_stay_queued(scene):
    received = []
    scene.on(Ping, lambda ping: received.append(1 / ping.number))
    scene.after(0, lambda: (scene.emit(Ping(0)), scene.emit(Ping(2))))
    with pytest.raises(ZeroDivisionError, match="division by zero"):
        scene.step()
    scene.step()
    assert received == [0.5]
