"""An action that is bound to several input devices."""

from types import SimpleNamespace
from unittest.mock import Mock

import crepe
from crepe._pyglet.gamepads import Gamepads


def test_action_combines_keyboard_mouse_and_gamepad(scene):
    controls = scene.input
    gamepads = Gamepads(controls)
    controller = Mock()
    events = []
    controls.bind("go", "D", "mouse right", "stick right")
    scene.on(crepe.ActionDown, events.append)
    scene.on(crepe.ActionUp, events.append)

    gamepads.on_connect(controller)
    gamepads.on_stick_motion(controller, "leftstick", SimpleNamespace(x=0.4, y=0.1))
    scene.step()
    assert controls.value("go") == 0.25
    assert not controls.held("go")
    assert controls.value("stick up") == 0

    controls.press("d")
    controls.click((0, 0), "right")
    scene.step()
    assert controls.pressed("go")
    assert controls.held("go")
    assert controls.axis("left", "go") == 1

    controls.release("d")
    gamepads.on_disconnect(controller)
    scene.step()
    assert events == [crepe.ActionDown("go"), crepe.ActionUp("go")]
    assert controls.value("go") == 0
