"""A hidden window that provides the OpenGL context for offscreen rendering."""

import contextlib
import ctypes
import functools
import importlib
from collections.abc import Iterator
from typing import Any

import pyglet.app
import pyglet.display
import pyglet.window
from pyglet import gl


class _HiddenWindow(pyglet.window.Window):  # type: ignore[misc]
    _enable_event_queue = True  # its events are never dispatched, even while an event loop runs

    def close(self) -> None:
        """Close without `on_window_close`, whose default handler calls `EventLoop.exit`.

        On Linux each such call writes to a pipe, which fills and blocks if no loop reads it.
        """
        if self.context is None:
            return
        pyglet.app.event_loop.push_handlers(on_window_close=lambda _: True)
        try:
            super().close()
        finally:
            pyglet.app.event_loop.pop_handlers()
        if pyglet.options.headless:  # pyglet does not destroy the pbuffer
            egl = importlib.import_module("pyglet.libs.egl.egl")
            egl.eglDestroySurface(self._egl_display_connection, self._egl_surface)


@functools.cache
def _get_display() -> Any:
    """Return pyglet's display, with a reference that outlasts interpreter shutdown.

    A headless display's finalizer calls eglTerminate. That would invalidate another thread's
    context, and in a forked process it waits for driver threads that do not exist.
    """
    display = pyglet.display.get_display()
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(display))
    return display


@contextlib.contextmanager
def open_hidden_window() -> Iterator[Any]:
    """Make a new context current. On exit, destroy it and make the previous one current."""
    with contextlib.ExitStack() as stack:
        if gl.current_context is not None:
            stack.callback(gl.current_context.set_current)
        window = _HiddenWindow(16, 16, visible=False, display=_get_display())
        stack.callback(window.close)
        yield window
