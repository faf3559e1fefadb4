"""Keeps a native window and a scene's WindowSettings in agreement."""

from typing import Any

import pyglet.image

from crepe._pyglet.native_window import NativeWindow
from crepe.graphics.window_settings import MAX_FRAME_DIMENSION, SETTING_CHECKS, WindowSettings

_MAX_ICON_SIZE = 256, 256


class SettingsSync:
    """`window` has been created with the title, the size and the vsync of `settings`."""

    def __init__(self, window: NativeWindow, settings: WindowSettings) -> None:
        self._window = window
        self._settings = settings
        self._applied = {name: getattr(WindowSettings, name) for name in SETTING_CHECKS}
        self._applied |= {name: getattr(settings, name) for name in ("title", "size", "vsync")}

    def on_resize(self, width: int, height: int) -> None:
        if not self._applied["fullscreen"] and min(width, height) > 0:
            size = min(width, MAX_FRAME_DIMENSION), min(height, MAX_FRAME_DIMENSION)
            if self._settings.size == self._applied["size"]:  # or the game has just set it
                self._settings.size = self._applied["size"] = size

    def apply_settings(self, settings: WindowSettings) -> None:
        """Apply those that have changed. From now on, `settings` follows the window's size."""
        self._settings = settings
        for name in SETTING_CHECKS:
            if (value := getattr(settings, name)) != self._applied[name]:
                self._applied[name] = value
                self._apply_setting(name, value)
                if name == "fullscreen":  # on X11, that has replaced the native window
                    for other_name in ("icon", "cursor", "cursor_visible"):
                        self._apply_setting(other_name, getattr(settings, other_name))
                    self._window.activate()

    def _apply_setting(self, name: str, value: Any) -> None:
        window = self._window
        match name:
            case "title":
                window.set_caption(value)
            case "icon" if value is not None:
                pixels = value.pixels.copy()
                pixels.thumbnail(_MAX_ICON_SIZE)
                width, height = pixels.size
                pitch = -4 * width  # the first row is the top one
                image = pyglet.image.ImageData(width, height, "RGBA", pixels.tobytes(), pitch)
                window.set_icon(image)
            case "size" if not window.fullscreen:
                window.set_size(*value)
            case "fullscreen" if value:
                window.set_size(*window.get_size())  # pyglet returns to the last size that was set
                window.set_fullscreen(True)
            case "fullscreen":
                size = self._settings.size
                window.set_fullscreen(False)
                window.set_size(*size)
            case "vsync":
                window.set_vsync(value)
            case "cursor":
                shape = window.CURSOR_DEFAULT if value == "default" else value
                window.set_mouse_cursor(window.get_system_mouse_cursor(shape))
            case "cursor_visible":
                window.set_mouse_visible(value)
