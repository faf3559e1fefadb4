"""The engine's side of a scene's input: the event queue, bindings, control state and UI capture."""

import copy
from collections.abc import Callable
from typing import Any, Protocol

from crepe.core.context import Context
from crepe.core.events import EventBus
from crepe.input.controls import (
    DEVICE_CONTROLS,
    MOUSE_CONTROLS,
    ActionDown,
    ActionUp,
    ButtonUse,
    Click,
    CloseRequested,
    FocusChanged,
    InputEvent,
    KeyDown,
    KeyUp,
    MouseMove,
    MouseUp,
    PadConnected,
    PadDisconnected,
    PadMove,
    Scroll,
)
from crepe.vec import Vec2

type Controls = tuple[str, ...]

NO_WIDGET = 0
"""The widget id that no widget has."""
_PRESS_THRESHOLD = 0.5
"""The minimum value at which a control or an action is held."""


class WidgetLayer(Protocol):
    """The UI, which receives mouse presses before the game does."""

    def find_widget_at(self, position: Vec2) -> int:
        """Return the id of the topmost widget at the world `position`, or `NO_WIDGET`."""

    def activate_widget(self, widget_id: int) -> None: ...


class InputState:
    """Injected events wait in a queue. The game loop applies them as one batch for each step."""

    transient_attributes = ("resolve_binding", "dead_zone")

    def __init__(self, events: EventBus) -> None:
        self._events = events
        self._queue: list[InputEvent] = []

        self.bindings: dict[str, Controls] = {}
        self.resolve_binding: Callable[[str, Controls], Controls] = lambda _, controls: controls
        """A replay records the controls that `bind` receives, or substitutes the recorded ones."""

        # These four are keyed by the name of a control or an action.
        self.values: dict[str, float] = {}
        self.held_names: set[str] = set()
        self.pressed_names: set[str] = set()
        self.released_names: set[str] = set()

        self.mouse_position = Vec2(0.0, 0.0)
        """The pointer's world position as of the last applied batch."""
        self.queued_mouse_position = Vec2(0.0, 0.0)
        """The pointer's world position after the queued events."""

        self.is_focused = True
        self.pad_indices: tuple[int, ...] = ()
        self.dead_zone = 0.2
        self.rumble_requests: dict[int, tuple[float, float]] = {}
        """The strength and the seconds for each device index, until a window takes them."""

        self.widget_layer: WidgetLayer | None = None
        self.mouse_captures: dict[str, int] = {}
        """For each mouse button that was pressed on a widget and is held, that widget's id."""

    # Queueing

    def enqueue_event(self, event: InputEvent) -> None:
        self._queue.append(event)

    def enqueue_mouse_move(self, position: Vec2) -> None:
        if position != self.queued_mouse_position:
            self.queued_mouse_position = position
            self._queue.append(MouseMove(position))

    def enqueue_mouse_press(self, button: str) -> None:
        """Queue a Click, unless a widget under the pointer captures `button`."""
        widget_id = self.find_hovered_widget()
        if widget_id == NO_WIDGET:
            self._queue.append(Click(self.queued_mouse_position, button))
        else:
            self.mouse_captures[button] = widget_id

    def enqueue_mouse_release(self, button: str) -> None:
        """Queue a MouseUp, or end the capture of `button`.

        A release of the left button over the widget that captured it activates that widget.
        """
        widget_id = self.mouse_captures.pop(button, NO_WIDGET)
        if widget_id == NO_WIDGET:
            self._queue.append(MouseUp(self.queued_mouse_position, button))
        elif button == "left" and widget_id == self.find_hovered_widget():
            self._queue.append(ButtonUse(widget_id))

    def cancel_mouse_press(self, button: str) -> None:
        """Release `button` without activating a widget that has captured it."""
        if self.mouse_captures.pop(button, NO_WIDGET) == NO_WIDGET:
            self.enqueue_mouse_release(button)

    def request_close(self) -> bool:
        """Queue a CloseRequested if the game has an active handler for it, and return whether."""
        is_handled = any(
            item.event_type is CloseRequested and (item.script is None or item.script.is_active)
            for item in self._events.get_subscribers(CloseRequested)
        )
        if is_handled:
            self._queue.append(CloseRequested())
        return is_handled

    def enqueue_scroll(self, amount: float) -> None:
        self._queue.append(Scroll(self.queued_mouse_position, amount))

    def find_hovered_widget(self) -> int:
        """Return the id of the topmost widget under the pointer, or `NO_WIDGET`."""
        if self.widget_layer is None:
            return NO_WIDGET
        return self.widget_layer.find_widget_at(self.queued_mouse_position)

    @property
    def has_queued_press(self) -> bool:
        return any(
            isinstance(event, KeyDown | Click | ButtonUse | CloseRequested)
            or (isinstance(event, PadMove) and event.value >= _PRESS_THRESHOLD)
            for event in self._queue
        )

    def drain_queue(self) -> list[InputEvent]:
        batch = self._queue.copy()
        self._queue.clear()
        return batch

    # State changes

    def copy_controls(self) -> dict[str, Any]:
        """Return the held controls, the pointer, the queue and the bindings."""
        names = "values", "held_names", "mouse_position", "queued_mouse_position", "mouse_captures"
        other_names = "_queue", "bindings", "pad_indices", "is_focused"
        return {name: copy.copy(getattr(self, name)) for name in (*names, *other_names)}

    def apply_controls(self, controls: dict[str, Any]) -> None:
        """After a restore, go on with the result of `copy_controls` from before it."""
        vars(self).update(controls, bindings=self.bindings | controls["bindings"])

    def set_binding(self, action: str, controls: Controls) -> None:
        self.bindings[action] = controls
        self._update_action(action)

    def apply_batch(self, batch: list[InputEvent]) -> None:
        """Update the state from one step's input, and dispatch the resulting events."""
        self.pressed_names.clear()
        self.released_names.clear()
        for event in batch:
            match event:
                case KeyDown(key):
                    self._update_control(key, 1.0, event)
                case KeyUp(key):
                    self._update_control(key, 0.0, event)
                case Click(_, button):
                    self._update_control(MOUSE_CONTROLS[button], 1.0, event)
                case MouseUp(_, button):
                    self._update_control(MOUSE_CONTROLS[button], 0.0, event)
                case PadMove(control, value, device_index):
                    names = DEVICE_CONTROLS[control]
                    self._update_control(names[device_index], value, event)
                    self._update_control(control, max(self.values.get(name, 0.0) for name in names))
                case PadConnected(device_index) | PadDisconnected(device_index):
                    if (device_index in self.pad_indices) == isinstance(event, PadDisconnected):
                        self.pad_indices = tuple(sorted(set(self.pad_indices) ^ {device_index}))
                        self._events.enqueue_event(event)
                case FocusChanged(is_focused):
                    if is_focused != self.is_focused:
                        self.is_focused = is_focused
                        self._events.enqueue_event(event)
                case ButtonUse(widget_id):
                    if self.widget_layer is not None:
                        self.widget_layer.activate_widget(widget_id)
                case MouseMove(position):
                    self.mouse_position = position
                    self._events.enqueue_event(event)
                case _:
                    self._events.enqueue_event(event)
        self._events.dispatch_events()

    def _update_control(self, control: str, value: float, event: InputEvent | None = None) -> None:
        """If `value` is a change, store it, emit any `event` and update the bound actions."""
        if value != self.values.get(control, 0.0):
            self._set_value(control, value)
            if event is not None:
                self._events.enqueue_event(event)
            for action, controls in self.bindings.items():
                if control in controls:
                    self._update_action(action)

    def _update_action(self, action: str) -> None:
        """An action's value is the maximum over its controls."""
        control_values = (self.values.get(control, 0.0) for control in self.bindings[action])
        if self._set_value(action, max(control_values, default=0.0)):
            event_type = ActionDown if action in self.held_names else ActionUp
            self._events.enqueue_event(event_type(action))

    def _set_value(self, name: str, value: float) -> bool:
        """Return whether the new `value` presses or releases the control or action `name`."""
        self.values[name] = value
        is_held = value >= _PRESS_THRESHOLD
        if is_held == (name in self.held_names):
            return False
        if is_held:
            self.held_names.add(name)
            self.pressed_names.add(name)
        else:
            self.held_names.remove(name)
            self.released_names.add(name)
        return True


def get_input_state(context: Context) -> InputState:
    input_state: InputState = context.services[InputState]
    return input_state
