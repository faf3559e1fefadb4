"""The names of the controls, and the input events.

A replay stores each `InputEvent` as its class name and its fields in order, so a change to either
changes the file format.
"""

import string
from dataclasses import dataclass
from typing import Any

from crepe import check
from crepe.vec import Vec2

KEYS = frozenset(
    (
        *string.ascii_lowercase,
        *string.digits,
        *"`-=[]\\;',./",
        *(f"f{number}" for number in range(1, 13)),
        *("left", "right", "up", "down", "space", "enter", "escape", "tab", "backspace"),
        *("shift", "ctrl", "alt", "insert", "delete", "home", "end", "pageup", "pagedown"),
    )
)
"""The key names, in lower case. `Input` accepts them in any case."""
MOUSE_BUTTONS = ("left", "middle", "right")
_DIRECTIONS = ("left", "right", "up", "down")
_GAMEPAD_BUTTONS = ("a", "b", "x", "y", "start", "back", "lb", "rb", "lt", "rt", *_DIRECTIONS)
GAMEPAD_CONTROLS = frozenset(
    (
        *(f"pad {button}" for button in _GAMEPAD_BUTTONS),
        *(f"{stick} {direction}" for stick in ("stick", "aim") for direction in _DIRECTIONS),
    )
)
"""The prefix "stick" is the left stick, and "aim" the right stick."""
MOUSE_CONTROLS = {button: f"mouse {button}" for button in MOUSE_BUTTONS}
"""The control name of each mouse button."""
CONTROLS = KEYS | GAMEPAD_CONTROLS | set(MOUSE_CONTROLS.values())
MAX_GAMEPADS = 16
DEVICE_CONTROLS = {
    control: tuple(f"{control}@{index}" for index in range(MAX_GAMEPADS))
    for control in GAMEPAD_CONTROLS
}
"""For each gamepad control, its internal name on each device. Bindings in files use these."""
BINDABLE_CONTROLS = CONTROLS.union(*DEVICE_CONTROLS.values())


def check_device_index(name: str, value: Any) -> int:
    return check.whole(name, value, 0, MAX_GAMEPADS - 1)


def check_bindable_control(name: str, value: Any) -> str:
    """Validate a control that a file has stored in a binding."""
    if check.text(name, value) not in BINDABLE_CONTROLS:
        raise ValueError(check.format_error(name, "a key, a button or a gamepad's control", value))
    return str(value)


@dataclass(frozen=True, slots=True)
class KeyDown:
    """The event of a key press. There is no auto-repeat."""

    key: str
    """The key's name in lower case, such as "a" or "space"."""


@dataclass(frozen=True, slots=True)
class KeyUp:
    """The event of a key release."""

    key: str
    """The key's name in lower case, such as "a" or "space"."""


@dataclass(frozen=True, slots=True)
class Click:
    """The event of a mouse button press (mouse down), unless a Button consumes it."""

    position: Vec2
    """The pointer's position, in metres in the world's frame."""
    button: str = "left"
    """The mouse button: "left", "middle" or "right"."""


@dataclass(frozen=True, slots=True)
class MouseUp:
    """The event of a mouse button release, unless a Button consumed the press."""

    position: Vec2
    """The pointer's position, in metres in the world's frame."""
    button: str = "left"
    """The mouse button: "left", "middle" or "right"."""


@dataclass(frozen=True, slots=True)
class MouseMove:
    """The event of a change in the pointer's world position, by mouse or camera motion."""

    position: Vec2
    """The pointer's new position, in metres in the world's frame."""


@dataclass(frozen=True, slots=True)
class Scroll:
    """The event of a mouse wheel rotation."""

    position: Vec2
    """The pointer's position, in metres in the world's frame."""
    amount: float
    """The rotation in notches, positive away from the user."""


@dataclass(frozen=True, slots=True)
class PadMove:
    """The event of a change in the value of a gamepad's button, trigger or stick direction."""

    control: str
    """The control's name, such as "pad a" or "stick left"."""
    value: float
    """The new value on that gamepad, from 0 to 1."""
    device_index: int = 0
    """The gamepad's index."""


@dataclass(frozen=True, slots=True)
class PadConnected:
    """The event of a gamepad's connection. It is also emitted for each one at the start."""

    device_index: int
    """The lowest index that no other connected gamepad has."""


@dataclass(frozen=True, slots=True)
class PadDisconnected:
    """The event of a gamepad's disconnection, after the release of its controls."""

    device_index: int
    """The index that it had."""


@dataclass(frozen=True, slots=True)
class FocusChanged:
    """The event of the window's gain or loss of the keyboard focus."""

    focused: bool
    """Whether the window has the focus now."""


@dataclass(frozen=True, slots=True)
class WindowResized:
    """The event of a change in the window's size, including one to or from fullscreen."""

    width: int
    """The new width, in pixels."""
    height: int
    """The new height, in pixels."""


@dataclass(frozen=True, slots=True)
class CloseRequested:
    """The event of the player's request to close the window.

    While it has a handler, the window stays open until the game calls `Scene.quit`.
    """


@dataclass(frozen=True, slots=True)
class ActionDown:
    """The event of an action's press: one of its controls is held, and none was before."""

    action: str
    """The name that was passed to `Input.bind`."""


@dataclass(frozen=True, slots=True)
class ActionUp:
    """The event of an action's release: none of its controls is held any longer."""

    action: str
    """The name that was passed to `Input.bind`."""


@dataclass(frozen=True, slots=True)
class ButtonUse:
    """A Button's activation. It is recorded as input, so that playback needs no hit test."""

    number: int
    """The Button's widget id."""


InputEvent = (
    KeyDown
    | KeyUp
    | Click
    | MouseUp
    | MouseMove
    | Scroll
    | ButtonUse
    | PadMove
    | PadConnected
    | PadDisconnected
    | FocusChanged
    | WindowResized
    | CloseRequested
)
