"""Forwards a window's keyboard and mouse events to a scene's Input."""

from pyglet.window import key, mouse

from crepe._pyglet.keys import KEY_NAMES, MODIFIER_NAMES
from crepe.core.context import get_context
from crepe.gameplay.debug_overlay import Debug
from crepe.graphics.camera import View
from crepe.input.controls import KEYS, MOUSE_CONTROLS, FocusChanged, WindowResized
from crepe.input.state import get_input_state
from crepe.scene import Scene
from crepe.vec import Vec2

_BUTTON_NAMES = {mouse.LEFT: "left", mouse.MIDDLE: "middle", mouse.RIGHT: "right"}


class WindowInput:
    """Handlers for pyglet's window events."""

    def __init__(self, scene: Scene, view: View, size: tuple[int, int]) -> None:
        self.view = view
        """The view of the displayed frame, which converts the pointer's pixel to the world."""
        self._scene = scene
        self._input_state = get_input_state(get_context(scene))
        self._size = size
        self._pointer_pixel: tuple[float, float] | None = None
        self._held_symbols: set[int] = set()
        self._held_buttons: set[str] = set()

    def update_pointer(self) -> None:
        """Update the pointer's world position, which also changes when the camera moves."""
        if self._pointer_pixel is not None:
            self._scene.input.move_mouse(self._track_pointer(*self._pointer_pixel))

    def _track_pointer(self, x: float, y: float) -> Vec2:
        """Store the pointer's pixel, and return its world position."""
        self._pointer_pixel = x, y
        return self.view.to_world((x + 0.5, y + 0.5))

    def release_stale_controls(self) -> None:
        """Release what a restored snapshot holds but the player does not, or it would stay down."""
        held_names = self._input_state.held_names
        scene_input = self._scene.input
        for name in sorted(held_names & KEYS - set(map(KEY_NAMES.get, self._held_symbols))):
            scene_input.release(name)
        for button, name in MOUSE_CONTROLS.items():
            if name in held_names and button not in self._held_buttons:
                scene_input.release_mouse(scene_input.mouse, button)

    def on_close(self) -> bool:
        if self._scene.replaying or not self._input_state.request_close():
            self._scene.quit()
        return True

    def on_resize(self, width: int, height: int) -> None:
        if (width, height) != self._size:
            self._size = width, height
            self._input_state.enqueue_event(WindowResized(width, height))

    def on_activate(self) -> None:
        self._input_state.enqueue_event(FocusChanged(True))

    def on_key_press(self, symbol: int, _modifiers: int) -> bool:
        if symbol in KEY_NAMES and not self._scene.system(Debug).press(KEY_NAMES[symbol]):
            self._held_symbols.add(symbol)
            self._scene.input.press(KEY_NAMES[symbol])
        return True  # or pyglet closes the window on Escape

    def on_key_release(self, symbol: int, _modifiers: int) -> None:
        if symbol in (key.LCOMMAND, key.RCOMMAND):
            # macOS sends no release for other keys while Command is held.
            for held_symbol in sorted(self._held_symbols):
                if KEY_NAMES[held_symbol] not in MODIFIER_NAMES:
                    self.on_key_release(held_symbol, 0)
        self._held_symbols.discard(symbol)
        name = KEY_NAMES.get(symbol)
        if name and name not in map(KEY_NAMES.get, self._held_symbols):
            self._scene.input.release(name)

    def on_deactivate(self) -> None:
        """Release every key and mouse button: their release events go to another window."""
        for symbol in sorted(self._held_symbols):
            self.on_key_release(symbol, 0)
        for name in sorted(self._held_buttons):
            self._input_state.cancel_mouse_press(name)
        self._held_buttons.clear()
        self._input_state.enqueue_event(FocusChanged(False))

    def on_mouse_motion(self, x: float, y: float, *_: int) -> None:
        self._pointer_pixel = x, y

    on_mouse_drag = on_mouse_motion

    def on_mouse_press(self, x: float, y: float, button: int, _modifiers: int) -> None:
        if name := _BUTTON_NAMES.get(button):
            self._held_buttons.add(name)
            self._scene.input.press_mouse(self._track_pointer(x, y), name)

    def on_mouse_release(self, x: float, y: float, button: int, _modifiers: int) -> None:
        if (name := _BUTTON_NAMES.get(button)) in self._held_buttons:
            self._held_buttons.remove(name)
            self._scene.input.release_mouse(self._track_pointer(x, y), name)

    def on_mouse_scroll(self, x: float, y: float, _horizontal: float, amount: float) -> None:
        self._scene.input.move_mouse(self._track_pointer(x, y))
        self._scene.input.scroll(amount)
