"""pyglet's window, with corrections to key symbols, vertical sync and drawing under Wine."""

import contextlib
import functools
import sys
from collections.abc import Callable
from typing import Any

import pyglet.window

from crepe._pyglet.keys import resolve_symbol

_X11_NUM_LOCK_MASK = 0x10
_X11_KEY_CODE_OFFSET = 8  # from the PC scan code


class _GuardedWindow(pyglet.window.Window):  # type: ignore[misc]
    error_guard: Callable[[], contextlib.AbstractContextManager[None]] = contextlib.nullcontext
    """Encloses each event handler. Windows and macOS call them from ctypes callbacks."""

    def dispatch_event(self, *arguments: Any) -> None:
        with self.error_guard():
            super().dispatch_event(*arguments)


if sys.platform == "win32":
    import ctypes

    from pyglet.libs.win32 import _user32

    _IS_WINE = hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")

    class NativeWindow(_GuardedWindow):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            self._scan_code: int | None = None
            """The scan code of the current key message, with the extended-key flag as bit 8."""
            self._pressed_symbols: dict[int, int] = {}
            super().__init__(*arguments, **options)

        def _update_view_location(self, width: int, height: int) -> None:
            """pyglet calls this just before it attaches the context to `_dc`, a child window's.

            Wine 8 with software OpenGL shows nothing that is drawn to a child window.
            """
            super()._update_view_location(width, height)
            if _IS_WINE and not self._wgl_context:
                self._dc = _user32.GetDC(self._hwnd)

        def set_vsync(self, vsync: bool) -> None:
            """From Windows 8 on, pyglet sets a swap interval of 0 and does not call DwmFlush."""
            super().set_vsync(vsync)
            self.context.set_vsync(self.vsync)

        # `wraps` copies the list of the messages that the method handles.
        @functools.wraps(_GuardedWindow._event_key)  # noqa: SLF001 - the overridden method
        def _event_key(self, message: int, virtual_key: int, flags: int) -> Any:
            self._scan_code = flags >> 16 & 0x1FF
            try:
                return super()._event_key(message, virtual_key, flags)
            finally:
                self._scan_code = None

        def dispatch_event(self, *arguments: Any) -> None:
            """Release the symbol that was pressed: Shift or the layout may have changed since."""
            match arguments:
                case ("on_key_press", symbol, modifiers) if self._scan_code:
                    symbol = resolve_symbol(self._scan_code, symbol)
                    self._pressed_symbols[self._scan_code] = symbol
                    arguments = "on_key_press", symbol, modifiers
                case ("on_key_release", symbol, modifiers) if self._scan_code:
                    symbol = self._pressed_symbols.pop(self._scan_code, symbol)
                    arguments = "on_key_release", symbol, modifiers
            super().dispatch_event(*arguments)

else:

    class NativeWindow(_GuardedWindow):
        def _event_text_symbol(self, event: Any) -> tuple[None, int | None]:
            """X11 only: look the key up without Shift, and in the first layout."""
            event.xkey.state &= _X11_NUM_LOCK_MASK
            _, symbol = super()._event_text_symbol(event)
            return None, resolve_symbol(event.xkey.keycode - _X11_KEY_CODE_OFFSET, symbol or 0)

        def on_deactivate(self) -> None:
            """X11 only: pyglet would take the next press of a key held now for an auto-repeat."""
            getattr(self, "pressed_keys", set()).clear()
