"""Starts pyglet's gamepad backend, and identifies the errors that come from it."""

import functools
import importlib
import os
import sys
import traceback
from typing import Any

import pyglet

_LINUX_DEVICE_PATHS = "/dev/input", "/proc/bus/input/devices"  # a container may have neither


@functools.cache
def _create_manager() -> Any:
    """Create the one ControllerManager of the process. pyglet has no way to close one."""
    try:
        backend = importlib.import_module("pyglet.input")
    except Exception:
        if sys.platform != "win32":
            raise
        # Wine's XInput lacks a function that pyglet binds on import. DirectInput remains.
        pyglet.options.win32_disable_xinput = True
        backend = importlib.import_module("pyglet.input")
    return backend.ControllerManager()


def get_controller_manager() -> Any | None:
    """Return pyglet's ControllerManager for the open window, or None if there are no devices."""
    if sys.platform == "linux" and not all(map(os.path.exists, _LINUX_DEVICE_PATHS)):
        return None
    manager = _create_manager()
    if sys.platform == "win32":
        # DirectInput receives connection events through a window, which may be a closed one.
        device_manager = importlib.import_module("pyglet.input.win32")._di_device_manager  # noqa: SLF001 - pyglet does not export it
        if device_manager.registered:
            device_manager._unregister_device_events()  # noqa: SLF001 - it has no public equivalent
        device_manager.register_device_events()
    return manager


def find_error_sources(error: Exception) -> list[object]:
    """Return `self` of each call in `pyglet.input` that `error` propagated through."""
    return [
        frame.f_locals.get("self")
        for frame, _ in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").startswith("pyglet.input.")
    ]


def stop_polling(source: object) -> None:
    """Remove a device or a manager from the set that the X11 event loop polls."""
    getattr(pyglet.app.platform_event_loop, "select_devices", set()).discard(source)
