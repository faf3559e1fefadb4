"""Input: the public class that polls, binds and injects a scene's input."""

from crepe import check
from crepe.core.attributes import StrictAttributes, Uncopyable
from crepe.input.controls import (
    BINDABLE_CONTROLS,
    CONTROLS,
    DEVICE_CONTROLS,
    GAMEPAD_CONTROLS,
    KEYS,
    MAX_GAMEPADS,
    MOUSE_BUTTONS,
    MOUSE_CONTROLS,
    KeyDown,
    KeyUp,
    PadConnected,
    PadDisconnected,
    PadMove,
    check_device_index,
)
from crepe.input.state import InputState
from crepe.vec import Vec2, VecLike


def _check_key(key: str) -> str:
    return check.choice("key", check.text("key", key).lower(), sorted(KEYS))


def _check_button(button: str) -> str:
    return check.choice("button", button, MOUSE_BUTTONS)


class Input(StrictAttributes, Uncopyable):
    """The keyboard, mouse and gamepads of a scene, as `scene.input`.

    A window, a test or an AI injects input, which takes effect at the start of the next step.
    A `name` is that of a bound action or of a control, such as "space", "mouse left" or "pad a".
    A mouse `button` is "left", "middle" or "right". An unknown name, key, control or button
    raises ValueError. A `device_index` limits a gamepad control to that gamepad; without it, the
    control has its maximum over all of them.
    """

    def __init__(self, state: InputState) -> None:
        """Internal: each Scene creates its Input."""
        self._state = state

    def bind(self, action: str, *controls: str, device_index: int | None = None) -> None:
        """Map keys, mouse buttons and gamepad `controls` to `action`, replacing its earlier ones.

        `device_index` applies to the gamepad controls among them. Raises ValueError if `action` is
        the name of a control.
        """
        if check.text("action", action).lower() in BINDABLE_CONTROLS:
            raise ValueError(check.format_error("action", "a name that no control has", action))
        names = (check.text("controls", control).lower() for control in controls)
        controls = tuple(check.choice("controls", name, sorted(CONTROLS)) for name in names)
        if device_index is not None:
            index = check_device_index("device_index", device_index)
            controls = tuple(
                DEVICE_CONTROLS[name][index] if name in GAMEPAD_CONTROLS else name
                for name in controls
            )
        self._state.set_binding(action, self._state.resolve_binding(action, controls))

    # Polling

    def _resolve_name(self, name: str, device_index: int | None) -> str:
        """Return `name` if it is a control or an action, and otherwise its lower-case form."""
        if device_index is not None:
            control = self._resolve_name(name, None)
            if control not in GAMEPAD_CONTROLS:
                raise ValueError(
                    f"device_index applies to a gamepad's control, not to {name!r}; "
                    "for an action, pass it to `bind`"
                )
            return DEVICE_CONTROLS[control][check_device_index("device_index", device_index)]
        bindings = self._state.bindings
        if type(name) is str and (name in CONTROLS or name in bindings):
            return name
        lowercase_name = check.text("name", name).lower()
        if lowercase_name in CONTROLS or lowercase_name in bindings:
            return lowercase_name
        known_names = ", ".join([*bindings, *sorted(CONTROLS)])
        raise ValueError(f"{name!r} is neither a control nor a bound action: {known_names}")

    @property
    def mouse(self) -> Vec2:
        """The pointer's position, in metres in the world's frame."""
        return self._state.mouse_position

    def held(self, name: str, *, device_index: int | None = None) -> bool:
        """Return whether the control or action `name` is down: its value is at least 0.5."""
        return self._resolve_name(name, device_index) in self._state.held_names

    def pressed(self, name: str, *, device_index: int | None = None) -> bool:
        """Return whether `name` was pressed at the start of this step, even if also released."""
        return self._resolve_name(name, device_index) in self._state.pressed_names

    def released(self, name: str, *, device_index: int | None = None) -> bool:
        """Return whether `name` was released at the start of this step."""
        return self._resolve_name(name, device_index) in self._state.released_names

    def value(self, name: str, *, device_index: int | None = None) -> float:
        """Return the value of `name`, from 0 to 1. Only sticks and triggers are analogue."""
        return self._state.values.get(self._resolve_name(name, device_index), 0.0)

    def axis(self, negative: str, positive: str, *, device_index: int | None = None) -> float:
        """Return the value of `positive` minus that of `negative`, from -1 to 1."""
        positive_value = self.value(positive, device_index=device_index)
        return positive_value - self.value(negative, device_index=device_index)

    def mouse_held(self, button: str = "left") -> bool:
        """Return whether the mouse `button` is down."""
        return MOUSE_CONTROLS[_check_button(button)] in self._state.held_names

    def mouse_pressed(self, button: str = "left") -> bool:
        """Return whether the mouse `button` was pressed at the start of this step."""
        return MOUSE_CONTROLS[_check_button(button)] in self._state.pressed_names

    def mouse_released(self, button: str = "left") -> bool:
        """Return whether the mouse `button` was released at the start of this step."""
        return MOUSE_CONTROLS[_check_button(button)] in self._state.released_names

    # Gamepads

    @property
    def pad_indices(self) -> tuple[int, ...]:
        """The device index of each connected gamepad, in ascending order."""
        return self._state.pad_indices

    @property
    def dead_zone(self) -> float:
        """The travel of a real stick's axis or a trigger that counts as 0. It is up to 0.9."""
        return self._state.dead_zone

    @dead_zone.setter
    def dead_zone(self, value: float) -> None:
        self._state.dead_zone = check.number("dead_zone", value, 0, 0.9)

    def start_rumble(
        self, strength: float = 1.0, seconds: float = 0.2, *, device_index: int | None = None
    ) -> None:
        """Vibrate a gamepad, or all, at `strength` from 0 to 1, for up to 60 `seconds`.

        It replaces any earlier rumble, so a `strength` of 0 stops that.
        """
        request = check.fraction("strength", strength), check.number("seconds", seconds, 0, 60)
        indices = (
            range(MAX_GAMEPADS)
            if device_index is None
            else [check_device_index("device_index", device_index)]
        )
        self._state.rumble_requests |= dict.fromkeys(indices, request)

    # Injection

    def press(self, key: str) -> None:
        """Inject a press of `key`, which stays held until `release`."""
        self._state.enqueue_event(KeyDown(_check_key(key)))

    def release(self, key: str) -> None:
        """Inject a release of `key`."""
        self._state.enqueue_event(KeyUp(_check_key(key)))

    def tap(self, key: str) -> None:
        """Inject a press and a release of `key`, in the same step."""
        self.press(key)
        self.release(key)

    def move_pad(self, control: str, value: float, *, device_index: int = 0) -> None:
        """Inject the `value`, from 0 to 1, of `control` on the gamepad `device_index`."""
        control = check.choice("control", control, sorted(GAMEPAD_CONTROLS))
        device_index = check_device_index("device_index", device_index)
        self._state.enqueue_event(PadMove(control, check.fraction("value", value), device_index))

    def connect_pad(self, device_index: int) -> None:
        """Inject the connection of the gamepad `device_index`."""
        self._state.enqueue_event(PadConnected(check_device_index("device_index", device_index)))

    def disconnect_pad(self, device_index: int) -> None:
        """Inject the release of all controls of the gamepad `device_index`, and its removal."""
        for control in sorted(GAMEPAD_CONTROLS):
            self.move_pad(control, 0.0, device_index=device_index)
        self._state.enqueue_event(PadDisconnected(device_index))

    def move_mouse(self, position: VecLike) -> None:
        """Inject a pointer motion to `position`, in metres in the world's frame."""
        self._state.enqueue_mouse_move(check.vector("position", position))

    def press_mouse(self, position: VecLike, button: str = "left") -> None:
        """Inject a press of the mouse `button` at `position`, in metres in the world's frame."""
        _check_button(button)
        self.move_mouse(position)
        self._state.enqueue_mouse_press(button)

    def release_mouse(self, position: VecLike, button: str = "left") -> None:
        """Inject a release of the mouse `button` at `position`, in metres in the world's frame."""
        _check_button(button)
        self.move_mouse(position)
        self._state.enqueue_mouse_release(button)

    def click(self, position: VecLike, button: str = "left") -> None:
        """Inject a press and a release of `button` at `position`, in the world's frame."""
        self.press_mouse(position, button)
        self.release_mouse(position, button)

    def scroll(self, amount: float) -> None:
        """Inject a wheel rotation of `amount` notches, positive away from the user."""
        self._state.enqueue_scroll(check.number("amount", amount))
