"""Gamepads, with simulated controllers. No physical device is involved."""

from types import SimpleNamespace

import pytest
from pyglet.event import EventDispatcher

import crepe
from crepe._pyglet import gamepad_backend
from crepe._pyglet.gamepads import Gamepads


class SimulatedController(EventDispatcher):
    event_types = ("on_stick_motion", "on_button_press", "on_button_release")

    def __init__(self, open_error=None):
        self.name = "simulated"
        self.device = object()
        self.is_open = False
        self.open_error = open_error
        self.rumbles = []

    def open(self):
        if self.open_error:
            raise self.open_error
        self.is_open = True

    def close(self):
        self.is_open = False

    def rumble_play_strong(self, strength, seconds):
        self.rumbles.append((strength, seconds))

    def rumble_play_weak(self, strength, seconds):
        raise OSError("it has no such motor")

    def move_stick(self, x):
        self.dispatch_event("on_stick_motion", self, "leftstick", SimpleNamespace(x=x, y=0.0))

    def press(self, name):
        self.dispatch_event("on_button_press", self, name)

    def release(self, name):
        self.dispatch_event("on_button_release", self, name)


class SimulatedManager(EventDispatcher):
    event_types = ("on_connect", "on_disconnect")

    def __init__(self):
        self.controllers = [SimulatedController(), SimulatedController()]

    def get_controllers(self):
        return self.controllers


@pytest.fixture
def manager(monkeypatch):
    manager = SimulatedManager()
    monkeypatch.setattr(gamepad_backend, "get_controller_manager", lambda: manager)
    return manager


@pytest.fixture
def gamepads(scene, manager):
    gamepads = Gamepads(scene.input)
    gamepads.open()
    return gamepads


def step_and_get_values(scene, *controls):
    scene.step()
    return [scene.input.value(control) for control in controls]


@pytest.mark.usefixtures("gamepads")
def test_idle_gamepad_does_not_release_the_controls_of_another(scene, manager):
    active, idle = manager.controllers
    active.move_stick(1.0)
    active.press("a")
    idle.move_stick(0.03)
    idle.press("a")
    idle.release("a")
    assert step_and_get_values(scene, "stick right", "pad a") == [1, 1]
    active.move_stick(0.0)
    active.release("a")
    assert step_and_get_values(scene, "stick right", "pad a") == [0, 0]


@pytest.mark.usefixtures("gamepads")
def test_disconnection_releases_only_the_controls_of_that_gamepad(scene, manager):
    unplugged, remaining = manager.controllers
    unplugged.move_stick(1.0)
    unplugged.press("a")
    remaining.move_stick(0.6)
    remaining.press("b")
    manager.dispatch_event("on_disconnect", unplugged)
    unplugged.press("x")
    assert step_and_get_values(scene, "stick right", "pad a", "pad b", "pad x") == [0.5, 0, 1, 0]
    manager.dispatch_event("on_connect", unplugged)
    unplugged.press("x")
    assert step_and_get_values(scene, "pad a", "pad x") == [0, 1]


def test_close_releases_the_controllers_and_ignores_later_connections(manager, gamepads):
    assert [controller.is_open for controller in manager.controllers] == [True, True]
    gamepads.close()
    manager.dispatch_event("on_connect", manager.controllers[0])
    assert [controller.is_open for controller in manager.controllers] == [False, False]


def test_open_skips_a_controller_that_fails_to_open(scene, manager, caplog):
    manager.controllers[0].open_error = OSError("access denied")
    gamepads = Gamepads(scene.input)
    gamepads.open()
    manager.controllers[1].press("a")
    assert step_and_get_values(scene, "pad a") == [1]
    assert "access denied" in caplog.text


def test_open_logs_a_backend_that_fails_to_start(scene, monkeypatch, caplog):
    def raise_backend_error():
        raise AttributeError("function ordinal 108 not found")

    monkeypatch.setattr(gamepad_backend, "get_controller_manager", raise_backend_error)
    gamepads = Gamepads(scene.input)
    gamepads.open()
    gamepads.close()
    assert "cannot detect gamepads: AttributeError" in caplog.text


def test_read_error_disconnects_only_the_gamepad_that_failed(scene, manager, gamepads):
    failing, working = manager.controllers
    failing.press("a")
    working.press("b")
    with pytest.raises(ZeroDivisionError, match="division by zero") as backend_error:
        exec("1 / 0", {"__name__": "pyglet.input.simulated", "self": failing.device})
    with pytest.raises(ZeroDivisionError, match="division by zero") as other_error:
        exec("1 / 0", {"__name__": "pyglet.window", "self": working.device})
    assert gamepads.recover_from_error(backend_error.value)
    assert not gamepads.recover_from_error(other_error.value)
    assert step_and_get_values(scene, "pad a", "pad b") == [0, 1]


@pytest.mark.usefixtures("gamepads")
def test_a_gamepad_keeps_its_index_and_a_new_one_takes_the_lowest_free_index(scene, manager):
    events = []
    for event_type in (crepe.PadConnected, crepe.PadDisconnected, crepe.PadMove):
        scene.on(event_type, events.append)
    first, second = manager.controllers
    manager.dispatch_event("on_disconnect", first)
    second.press("a")
    manager.dispatch_event("on_connect", third := SimulatedController())
    third.press("b")
    scene.step()
    assert events == [
        *(crepe.PadConnected(0), crepe.PadConnected(1), crepe.PadDisconnected(0)),
        *(crepe.PadMove("pad a", 1, 1), crepe.PadConnected(0), crepe.PadMove("pad b", 1, 0)),
    ]
    assert scene.input.pad_indices == (0, 1)


@pytest.mark.usefixtures("gamepads")
@pytest.mark.parametrize(("dead_zone", "expected_value"), [(0, 0.4), (0.25, 0.2), (0.5, 0)])
def test_dead_zone_rescales_the_remaining_travel(scene, manager, dead_zone, expected_value):
    scene.input.dead_zone = dead_zone
    manager.controllers[0].move_stick(0.4)
    assert step_and_get_values(scene, "stick right") == [expected_value]


def test_rumble_reaches_only_its_gamepad_and_not_from_a_lookahead(scene, manager, gamepads):
    scene.input.start_rumble(0.5, 0.1, device_index=1)
    with scene.begin_lookahead():
        scene.input.start_rumble()
    gamepads.play_rumbles(scene.input._state.rumble_requests)
    assert [controller.rumbles for controller in manager.controllers] == [[], [(0.5, 0.1)]]


def test_attach_input_corrects_a_restored_snapshot(scene, manager, gamepads):
    first, second = manager.controllers
    first.press("a")
    second.press("b")
    scene.step()
    snapshot = scene.create_snapshot()
    first.release("a")
    manager.dispatch_event("on_disconnect", second)
    scene.step()
    scene.restore_snapshot(snapshot)
    gamepads.attach_input(scene.input)
    assert step_and_get_values(scene, "pad a", "pad b") == [0, 0]
    assert scene.input.pad_indices == (0,)
