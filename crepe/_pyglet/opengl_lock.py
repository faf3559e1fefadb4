"""Restricts OpenGL to one thread at a time, and to the process that first used it.

pyglet keeps the current context in a global variable. A driver's worker threads and the X11
connection do not survive a fork.
"""

import contextlib
import os
import sys
import threading
from collections.abc import Iterator
from typing import NamedTuple

from crepe.errors import DisplayError
from crepe.scene import Scene


class _Holder(NamedTuple):
    thread: threading.Thread
    scene: Scene
    is_window: bool


class OpenGLLock:
    """A reentrant lock that raises DisplayError where waiting would not end."""

    def __init__(self) -> None:
        self._process_id: int | None = None
        self._condition = threading.Condition()
        self._holders: list[_Holder] = []
        """Nested acquisitions, all by one thread, outermost first."""

    @contextlib.contextmanager
    def acquire(self, scene: Scene, *, is_window: bool) -> Iterator[bool]:
        """Hold the lock to draw `scene`. Yield whether an enclosing holder also draws it."""
        holder = _Holder(threading.current_thread(), scene, is_window)
        self._check_caller(holder.thread)
        with self._condition:
            self._condition.wait_for(lambda: self._is_available(holder))
            outer_holders = self._holders
            self._holders = [*outer_holders, holder]
            self._condition.notify_all()  # a waiting thread raises once a window is open
        try:
            yield any(outer.scene is scene for outer in outer_holders)
        finally:
            with self._condition:
                self._holders = outer_holders
                self._condition.notify_all()

    def _check_caller(self, thread: threading.Thread) -> None:
        if sys.platform == "darwin" and thread is not threading.main_thread():
            raise DisplayError(
                f"cannot draw on thread {thread.name!r}: macOS requires the main thread"
            )
        self._process_id = self._process_id or os.getpid()
        if self._process_id != os.getpid():
            raise DisplayError(
                "cannot draw in a process that was forked after its parent started OpenGL. "
                'Use multiprocessing.get_context("spawn"), or fork before the first '
                "screenshot, recording or window."
            )

    def _is_available(self, requester: _Holder) -> bool:
        for holder in self._holders:
            if holder.is_window and requester.is_window:
                raise DisplayError(
                    "crepe.run was called while its window is open. Use scene.switch to change "
                    "the level."
                )
            if holder.is_window and holder.thread is not requester.thread:
                raise DisplayError(
                    f"cannot draw on thread {requester.thread.name!r} while thread "
                    f"{holder.thread.name!r} has a window open. Take the screenshot in a script, "
                    "a timer or an event handler."
                )
        return all(holder.thread is requester.thread for holder in self._holders)


OPENGL_LOCK = OpenGLLock()
