"""Changes pyglet's application-wide behaviour on macOS. It is importable on every platform."""

import importlib
import signal
import string
from typing import Any

import pyglet

_TERMINATE_CANCEL, _TERMINATE_NOW = 0, 1  # NSApplicationTerminateReply
_KEY_CODE_NAMES = {
    **{character: character for character in string.ascii_lowercase + string.digits},
    "`": "BACKQUOTE",
    "-": "MINUS",
    "=": "EQUALS",
    "[": "LEFTBRACKET",
    "]": "RIGHTBRACKET",
    ";": "SEMICOLON",
    "'": "QUOTE",
    ",": "COMMA",
    ".": "PERIOD",
    "/": "SLASH",
}


def configure_application() -> None:
    """Call this on the main thread, before anything imports `pyglet.app`."""
    # NSApplication's own run loop. The other loop handles one event for each iteration, and
    # pyglet describes it as unreliable on Apple silicon.
    pyglet.options.osx_alt_loop = True
    # Importing pyglet.app installs handlers that terminate the process without unwinding.
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        application = importlib.import_module("pyglet.app")
    finally:
        for number, handler in handlers.items():
            if handler is not None:
                signal.signal(number, handler)
    _intercept_termination(application)
    _map_physical_keys()


def _intercept_termination(application: Any) -> None:
    """Turn Cmd+Q and the Dock's Quit into `on_close`, so that `run` returns to its caller."""

    def applicationShouldTerminate_(_delegate: object, _sender: object) -> int:
        if not application.event_loop.is_running:
            return _TERMINATE_NOW
        for window in list(application.windows):
            window.dispatch_event("on_close")
        return _TERMINATE_CANCEL

    # The function's name is the selector. "Q@": it returns an NSUInteger and takes an object.
    delegate_class = application.cocoa._AppDelegate_Implementation._AppDelegate  # noqa: SLF001 - pyglet has no termination hook
    delegate_class.method("Q@")(applicationShouldTerminate_)
    platform_loop = application.platform_event_loop
    if hasattr(platform_loop, "appdelegate"):  # absent if another toolkit started NSApplication
        # AppKit may cache which selectors a delegate implements when the delegate is set.
        platform_loop.NSApp.setDelegate_(None)
        platform_loop.NSApp.setDelegate_(platform_loop.appdelegate)


def _map_physical_keys() -> None:
    """Name each character key by its position on a US keyboard.

    pyglet names a key that is not in `keymap` by the typed character, which depends on Shift and
    on the layout, and so can differ between the press and the release.
    """
    quartzkey = importlib.import_module("pyglet.libs.darwin.quartzkey")
    for character, name in _KEY_CODE_NAMES.items():
        quartzkey.keymap[getattr(quartzkey, f"QZ_{name}")] = ord(character)
