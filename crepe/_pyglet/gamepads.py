"""Forwards the events of every connected gamepad to a scene's Input, with hot-plugging."""

import contextlib
import logging
from collections.abc import Iterator
from typing import Any

from crepe._pyglet import gamepad_backend
from crepe.input.controls import GAMEPAD_CONTROLS, MAX_GAMEPADS
from crepe.input.input import Input

_LOGGER = logging.getLogger("crepe")
_CONTROL_NAMES = {
    **{name: f"pad {name}" for name in ("a", "b", "x", "y", "start", "back")},
    "leftshoulder": "pad lb",
    "rightshoulder": "pad rb",
    "lefttrigger": "pad lt",
    "righttrigger": "pad rt",
}


@contextlib.contextmanager
def _log_errors(operation: str) -> Iterator[None]:
    """Log and suppress a backend's error. They have no common base class."""
    try:
        yield
    except Exception as error:
        _LOGGER.warning("crepe: cannot %s: %r", operation, error)


class Gamepads:
    """Handlers for pyglet's controller events. Each controller has a device index."""

    def __init__(self, scene_input: Input) -> None:
        self._input = scene_input
        self._manager: Any = None
        self._values: dict[Any, dict[str, float]] = {}
        """The value of each control, for each connected controller."""
        self._indices: dict[Any, int] = {}

    def open(self) -> None:
        """Open the connected gamepads, and subscribe to connections. This never raises."""
        with _log_errors("detect gamepads"):
            self._manager = gamepad_backend.get_controller_manager()
            if self._manager is not None:
                self._manager.push_handlers(self)
                for controller in self._manager.get_controllers():
                    self.on_connect(controller)

    def close(self) -> None:
        """Close every gamepad, so that the next window can open it."""
        if self._manager is not None:
            self._manager.remove_handlers(self)
        for controller in list(self._values):
            self.on_disconnect(controller)

    def recover_from_error(self, error: Exception) -> bool:
        """If the backend raised `error`, stop reading the device that failed and return True."""
        sources = gamepad_backend.find_error_sources(error)
        if not sources:
            return False
        _LOGGER.warning("crepe: cannot read a gamepad: %r", error)
        for controller in list(self._values):
            if controller.device in sources:
                self.on_disconnect(controller)
        gamepad_backend.stop_polling(sources[0])
        return True

    def on_connect(self, controller: Any) -> None:
        if controller not in self._values and len(self._values) < MAX_GAMEPADS:
            with _log_errors(f"open the gamepad {controller.name!r}"):
                controller.open()
                self._values[controller] = {}
                index = min(set(range(MAX_GAMEPADS)) - set(self._indices.values()))
                self._indices[controller] = index
                self._input.connect_pad(index)
                controller.push_handlers(self)

    def on_disconnect(self, controller: Any) -> None:
        if controller in self._values:
            self._input.disconnect_pad(self._indices.pop(controller))
            del self._values[controller]
            controller.remove_handlers(self)
            with contextlib.suppress(Exception):  # an unplugged device may fail to close
                controller.close()

    def attach_input(self, scene_input: Input) -> None:
        """Forward to `scene_input` from now on. Correct what it has from a snapshot or a reload."""
        self._input = scene_input
        values_by_index = {index: self._values[item] for item, index in self._indices.items()}
        for index in scene_input.pad_indices:
            if index not in values_by_index:
                scene_input.disconnect_pad(index)
        for index, values in values_by_index.items():
            if index not in scene_input.pad_indices:
                scene_input.connect_pad(index)
            for control in sorted(GAMEPAD_CONTROLS):
                value = values.get(control, 0.0)
                if value < scene_input.value(control, device_index=index):
                    scene_input.move_pad(control, value, device_index=index)

    def play_rumbles(self, requests: dict[int, tuple[float, float]]) -> None:
        """`requests` has a strength and a duration for some device indices."""
        for controller, index in self._indices.items():
            if index in requests:
                strength, seconds = requests[index]
                with contextlib.suppress(OSError):  # it has no motors
                    if strength and seconds:
                        controller.rumble_play_strong(strength, seconds)
                        controller.rumble_play_weak(strength, seconds)
                    else:
                        controller.rumble_stop_strong()
                        controller.rumble_stop_weak()

    def _set_value(self, controller: Any, control: str | None, raw_value: float) -> None:
        if control is None:
            return
        dead_zone = self._input.dead_zone
        value = round(min(max((raw_value - dead_zone) / (1 - dead_zone), 0.0), 1.0), 2)
        if value != self._values[controller].get(control, 0.0):
            self._values[controller][control] = value
            self._input.move_pad(control, value, device_index=self._indices[controller])

    def _set_directions(self, controller: Any, prefix: str, vector: Any) -> None:
        for direction, value in (
            ("left", -vector.x),
            ("right", vector.x),
            ("down", -vector.y),
            ("up", vector.y),
        ):
            self._set_value(controller, f"{prefix} {direction}", value)

    def on_button_press(self, controller: Any, name: str) -> None:
        self._set_value(controller, _CONTROL_NAMES.get(name), 1.0)

    def on_button_release(self, controller: Any, name: str) -> None:
        self._set_value(controller, _CONTROL_NAMES.get(name), 0.0)

    def on_trigger_motion(self, controller: Any, name: str, value: float) -> None:
        self._set_value(controller, _CONTROL_NAMES.get(name), value)

    def on_stick_motion(self, controller: Any, name: str, vector: Any) -> None:
        self._set_directions(controller, "stick" if name == "leftstick" else "aim", vector)

    def on_dpad_motion(self, controller: Any, vector: Any) -> None:
        self._set_directions(controller, "pad", vector)
