"""Selects pyglet's OpenGL backend, windowed or headless. First use fixes it for the process."""

import contextlib
import os
import sys
from collections.abc import Iterator

import pyglet

from crepe._pyglet import cocoa
from crepe.errors import DisplayError

_DEBIAN_PACKAGES = "xvfb libgl1 libglx-mesa0 libgl1-mesa-dri libegl1 libegl-mesa0 libfontconfig1"


def has_display() -> bool:
    return sys.platform in ("win32", "darwin") or bool(os.environ.get("DISPLAY"))


def configure_pyglet() -> None:
    """Call this before anything imports `pyglet.gl` or `pyglet.window`."""
    if "pyglet.gl" not in sys.modules:
        pyglet.options.shadow_window = False
        pyglet.options.debug_gl = False
        pyglet.options.headless = not has_display()
        pyglet.options.dpi_scaling = "scaled"
        if sys.platform == "darwin":
            cocoa.configure_application()


def require_display() -> None:
    """Raise DisplayError unless this process can show a window."""
    if not has_display():
        raise DisplayError(
            "there is no display for a window; scene.step and crepe.record need none"
        )
    if "pyglet.gl" in sys.modules and pyglet.options.headless:
        raise DisplayError(
            "cannot open a window: OpenGL was started in headless mode in this process. "
            "Set DISPLAY before the first screenshot or recording."
        )


@contextlib.contextmanager
def initialize_opengl() -> Iterator[None]:
    """Configure pyglet, and report a failure of the enclosed context creation as DisplayError."""
    try:
        configure_pyglet()
        yield
    except Exception as error:  # pyglet's errors for this have no common base
        advice = ""
        if sys.platform == "linux":
            advice = f" On Debian or Ubuntu: apt-get install {_DEBIAN_PACKAGES}"
        raise DisplayError(f"cannot start OpenGL 3.3: {error}.{advice}") from error
