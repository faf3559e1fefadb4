"""pyglet's Cocoa event loop and key lookup, with a simulated AppKit. Nothing here runs on macOS."""

import textwrap

import pytest

PRELUDE = """
import ctypes, os, signal, sys, types
from unittest.mock import MagicMock, Mock

import pyglet
from crepe._pyglet import cocoa, driver

driver.configure_pyglet()
import pyglet.app, pyglet.window

delegate_methods = {}


class Application(Mock):
    '''NSApplication. Its timer fires through a ctypes callback, as an NSTimer does.'''

    def isRunning(self):
        return False

    def run(self):
        self.is_stopped = False
        fire_timer = ctypes.CFUNCTYPE(None)(pyglet.app.platform_event_loop.nsapp_step)
        while not self.is_stopped:
            fire_timer()

    def stop_(self, sender):
        self.is_stopped = True

    def terminate_(self, sender):
        should_terminate = delegate_methods.get("applicationShouldTerminate_", lambda *_: 1)
        if should_terminate(None, self) == 1:
            print("terminated", flush=True)
            os._exit(0)


application = Application()
darwin = MagicMock(__path__=[os.path.join(pyglet.libs.__path__[0], "darwin")], __spec__=None)
darwin.PyObjectEncoding = b""
darwin.AutoReleasePool().__exit__.return_value = False
darwin.cocoapy.ObjCClass().sharedApplication.return_value = application
darwin.ObjCSubclass().method = lambda _: lambda f: delegate_methods.setdefault(f.__name__, f)
sys.modules["pyglet.libs.darwin"] = darwin
sys.modules["pyglet.libs.darwin.cocoapy.runtime"] = Mock(get_chip_model=lambda: "Apple M4")

signal.signal(signal.SIGINT, signal.default_int_handler)
pyglet.compat_platform = "darwin"
del sys.modules["pyglet.app"]
pyglet.app = sys.modules["pyglet.app.base"].app = types.SimpleNamespace()
cocoa.configure_application()
sys.modules["pyglet.app.base"].app = sys.modules["pyglet.app.cocoa"].app = pyglet.app

from crepe._pyglet.event_loop import FrameLoop

assert issubclass(FrameLoop, pyglet.app.cocoa.CocoaAlternateEventLoop)


def run_frames(run_frame):
    FrameLoop(run_frame).run_frames(recover=lambda error: False)
"""


@pytest.fixture
def run_with_simulated_appkit(run_python):
    return lambda code: run_python(PRELUDE + textwrap.dedent(code)).splitlines()


def test_run_frames_propagates_exceptions_from_the_timer_callback_and_can_run_again(
    run_with_simulated_appkit,
):
    output_lines = run_with_simulated_appkit("""
        for run_frame in lambda: 1 / 0, lambda: signal.raise_signal(signal.SIGINT) or True:
            try:
                run_frames(run_frame)
            except BaseException as error:
                print(type(error).__name__)
        results = [False, True, True]
        run_frames(results.pop)
        print(results, signal.getsignal(signal.SIGTERM) is signal.SIG_DFL)
    """)
    assert output_lines == ["ZeroDivisionError", "KeyboardInterrupt", "[] True"]


def test_command_q_closes_the_window_during_a_game_and_terminates_otherwise(
    run_with_simulated_appkit,
):
    output_lines = run_with_simulated_appkit("""
        window = Mock()
        pyglet.app.windows.add(window)
        run_frames(lambda: application.terminate_(None))
        print(*window.dispatch_event.call_args.args)
        application.terminate_(None)
    """)
    assert output_lines == ["on_close", "terminated"]


def test_every_key_name_has_a_physical_key_code(run_with_simulated_appkit):
    """pyglet's `getSymbol` reads the typed character only for a code that `keymap` lacks."""
    output_lines = run_with_simulated_appkit("""
        from pyglet.libs.darwin.quartzkey import keymap
        from crepe._pyglet.keys import KEY_NAMES
        from crepe.input.controls import KEYS
        print(sorted(KEYS - {KEY_NAMES.get(symbol) for symbol in keymap.values()}))
        print(*(KEY_NAMES[keymap[code]] for code in (0x0D, 0x00, 0x12, 0x21, 0x2C)))
    """)
    assert output_lines == ["[]", "w a 1 [ /"]
