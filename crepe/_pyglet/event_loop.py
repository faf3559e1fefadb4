"""Runs frames on pyglet's event loop, and propagates exceptions from its native callbacks."""

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import pyglet.app
import pyglet.window

MIN_EVENT_INTERVAL = 0.00025
"""Seconds between the end of a frame and the next. On Windows, one iteration serves either one
gamepad or the message queue, so a single iteration for each frame would starve the queue."""


class FrameLoop(pyglet.app.EventLoop):  # type: ignore[misc, name-defined]
    """An event loop that calls `run_frame` until that returns False or an exception is captured.

    On macOS, and on Windows while the window is moved or resized, frames run inside a ctypes
    callback, which cannot propagate an exception. `run_frames` raises it after the loop has ended.
    """

    def __init__(self, run_frame: Callable[[], bool]) -> None:
        super().__init__()
        self.frame_limit = 240.0
        """Frames per second. It caps the rate where the driver ignores vsync."""
        self._run_frame = run_frame
        self._error: BaseException | None = None
        self._next_frame_time = 0.0
        self._is_in_frame = False
        self._is_finished = False

    def run_frames(self, recover: Callable[[Exception], bool]) -> None:
        """Run the loop. It resumes after an error in pyglet for which `recover` returns True."""
        with self._install_globally():
            while not self.has_exit:
                try:
                    pyglet.app.run(None)  # None: pyglet schedules no drawing of its own
                    break
                except Exception as error:
                    if not recover(error):
                        raise
        if self._error is not None:
            try:
                raise self._error
            finally:
                self._error = None  # its traceback refers to this object

    @contextlib.contextmanager
    def capture_errors(self) -> Iterator[None]:
        """Store the first exception of the enclosed code, which ends the loop."""
        try:
            yield
        except BaseException as error:
            self._store_error(error)

    def _store_error(self, error: BaseException) -> None:
        if self._error is None:
            self._error = error

    @contextlib.contextmanager
    def _install_globally(self) -> Iterator[None]:
        """Make this pyglet's event loop, and restore the global state afterwards."""
        previous_loop = pyglet.app.event_loop
        previous_hook = sys.unraisablehook
        was_queue_enabled = pyglet.window.Window._enable_event_queue  # noqa: SLF001 - pyglet's loop clears it

        def handle_unraisable(unraisable: Any) -> None:
            # A signal handler can raise in any of pyglet's own callbacks.
            if isinstance(unraisable.exc_value, KeyboardInterrupt | SystemExit):
                self._store_error(unraisable.exc_value)
            else:
                previous_hook(unraisable)

        try:
            pyglet.app.event_loop = self
            sys.unraisablehook = handle_unraisable
            yield
        finally:
            pyglet.app.event_loop = previous_loop
            pyglet.window.Window._enable_event_queue = was_queue_enabled  # noqa: SLF001 - pyglet does not restore it
            if sys.unraisablehook is handle_unraisable:
                sys.unraisablehook = previous_hook

    def idle(self) -> float:
        """Run a frame if one is due. Return the seconds for which pyglet may wait for events."""
        if self._is_in_frame:  # on macOS, closing a screenshot's hidden window dispatches events
            return 0.0
        start_time = time.perf_counter()
        if start_time >= self._next_frame_time and not self._should_exit():
            with self.capture_errors():
                try:
                    self._is_in_frame = True
                    super().idle()  # the functions scheduled on pyglet's clock
                    self._is_finished = not self._run_frame()
                finally:
                    self._is_in_frame = False
            self._next_frame_time = max(
                start_time + 1 / self.frame_limit, time.perf_counter() + MIN_EVENT_INTERVAL
            )
        if self._should_exit():
            self.exit()
        return max(self._next_frame_time - time.perf_counter(), 0.0)

    def _should_exit(self) -> bool:
        return self._is_finished or self._error is not None

    def _blocking_timer(self) -> None:
        """Windows calls this during a move or resize. pyglet's version does not call `idle`."""
        self.idle()


def bind_platform_loop() -> None:
    """Let this thread run the loop. On Windows it belongs to the thread that imported pyglet."""
    thread_id = threading.get_native_id()
    if getattr(pyglet.app.platform_event_loop, "_event_thread", thread_id) != thread_id:
        pyglet.app.platform_event_loop = type(pyglet.app.platform_event_loop)()
