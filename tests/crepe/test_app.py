"""How `crepe.run` starts and ends, with a real window on a virtual screen."""

import signal
import textwrap

import pytest

import crepe
from tests.window_driver import WINE_PYTHON

pytestmark = pytest.mark.window
wine_only = pytest.mark.skipif(not WINE_PYTHON, reason="needs the Windows build of Python")

PRELUDE = """
import sys, threading
import crepe

def run_in_window(build, **options):
    return crepe.run(build, "under test", (200, 200), **options)

def schedule_quit(scene):
    scene.after(0.05, scene.quit)

def get_open_window():
    (window,) = sys.modules["pyglet.app"].windows
    return window
"""


@pytest.fixture
def start_program(start_game):
    return lambda code: start_game(PRELUDE + textwrap.dedent(code))


def test_run_returns_the_scene_or_raises_and_can_be_called_again(start_program, tmp_path):
    game = start_program("""
        hook = sys.unraisablehook
        for error in ValueError("from the game"), SystemExit(3), KeyboardInterrupt():
            def raise_error():
                raise error
            try:
                run_in_window(lambda scene: scene.after(0.05, raise_error), save_replay="replay")
            except BaseException as caught:
                print(caught is error)
            print(run_in_window(schedule_quit).steps >= 3)
        print((len(sys.modules["pyglet.app"].windows), sys.unraisablehook is hook))
    """)
    assert game.read_values(7) == [True] * 6 + [(0, True)]
    assert game.wait_for_exit() == 0
    assert isinstance(crepe.Replay.load(tmp_path / "replay"), crepe.Replay)


def test_run_propagates_an_exception_from_a_hit_test(start_program):
    """On Windows, the hit test of a click runs inside the window procedure."""
    game = start_program("""
        from types import SimpleNamespace
        def raise_error(position):
            raise ValueError("from the hit test")
        def build(scene):
            scene.input._state.widget_layer = SimpleNamespace(find_widget_at=raise_error)
            scene.after(0.05, lambda: print("'ready'"))
        try:
            run_in_window(build)
        except ValueError as error:
            print(repr(str(error)))
    """)
    assert game.read_value() == "ready"
    game.focus_window("under test")
    game.run_xdotool("mousemove", 100, 100, "click", 1)
    assert game.read_value() == "from the hit test"


def test_ctrl_c_ends_run_and_saves_the_replay(start_program, tmp_path):
    game = start_program("""
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
        def build(scene):
            scene.after(0.05, lambda: print("'ready'"))
        try:
            run_in_window(build, save_replay="replay")
        except KeyboardInterrupt:
            print("'interrupted'")
    """)
    assert game.read_value() == "ready"
    game.process.send_signal(signal.SIGINT)
    assert game.read_value() == "interrupted"
    assert isinstance(crepe.Replay.load(tmp_path / "replay"), crepe.Replay)


def test_ctrl_c_inside_a_ctypes_callback_ends_run(start_program):
    game = start_program("""
        import ctypes
        @ctypes.CFUNCTYPE(None)
        def interrupted_callback():
            raise KeyboardInterrupt
        try:
            run_in_window(lambda scene: scene.after(0.05, lambda: interrupted_callback()))
        except KeyboardInterrupt:
            print("'interrupted'")
    """)
    assert game.read_value() == "interrupted"


def test_nested_run_raises_display_error(start_program):
    game = start_program("""
        try:
            run_in_window(lambda scene: scene.after(0.05, lambda: run_in_window(schedule_quit)))
        except crepe.DisplayError as error:
            print(repr(str(error)))
    """)
    assert "crepe.run was called while its window is open" in game.read_value()


def test_run_works_after_another_thread_has_drawn(start_program):
    game = start_program("""
        thread = threading.Thread(target=crepe.screenshot, args=(crepe.Scene(), (8, 8)))
        thread.start()
        thread.join()
        print(run_in_window(schedule_quit).steps >= 3)
    """)
    assert game.read_value() is True


def test_screenshot_leaves_the_open_window_unchanged(start_program):
    game = start_program("""
        def build(scene):
            scene.spawn(crepe.Camera(10, background="blue"))
            box = scene.spawn(crepe.BoxCollider(2, 2), crepe.Fill("red"), at=(-3, 0))

            def take_screenshots():
                view = scene.view
                image = crepe.screenshot(scene, (64, 32), ratio=2)
                print((image.getpixel((22, 16)), scene.view == view, view.size))
                thread = threading.Thread(target=take_screenshot_on_thread)
                thread.start()
                thread.join()
                box.position = 3, 0

            def take_screenshot_on_thread():
                try:
                    crepe.screenshot(scene)
                except crepe.DisplayError as error:
                    print(repr(str(error)))

            scene.after(0.05, take_screenshots)
        run_in_window(build)
    """)
    assert game.read_value() == ((255, 0, 0), True, (200, 200))
    assert "while thread 'MainThread' has a window open" in game.read_value()
    game.focus_window("under test")
    game.wait_for_pixel((160, 100), (255, 0, 0))
    game.wait_for_pixel((40, 100), (0, 0, 255))


@pytest.mark.skipif(bool(WINE_PYTHON), reason="select_devices is part of the X11 event loop")
def test_run_continues_after_a_simulated_gamepad_read_error(start_program):
    game = start_program("""
        def add_failing_device():
            import pyglet.app
            from pyglet.input.linux.evdev import EvdevControllerManager

            class FailingManager(EvdevControllerManager):
                def __init__(self): pass
                def __del__(self): pass
                def poll(self): return True
                def _get_device_names(self):
                    print("'failed'")
                    raise OSError("no such directory")

            pyglet.app.platform_event_loop.select_devices.add(FailingManager())

        def build(scene):
            scene.after(0.05, add_failing_device)
            scene.after(0.5, scene.quit)
        print(run_in_window(build).steps >= 30)
    """)
    assert game.read_values(2) == ["failed", True]


@wine_only
def test_windows_requests_vsync_and_starts_the_gamepad_backend(start_program):
    game = start_program("""
        def print_backend_state():
            from pyglet.gl import wglext_arb
            from pyglet.input.win32 import _di_device_manager as devices
            print((wglext_arb.wglGetSwapIntervalEXT(), devices.window is get_open_window()))
        def build(scene):
            scene.after(0.02, print_backend_state)
            schedule_quit(scene)
        for _ in range(2):
            run_in_window(build)
    """)
    assert game.read_values(2) == [(1, True)] * 2


@wine_only
def test_windows_runs_frames_and_reports_errors_during_a_simulated_move(start_program):
    """A nested message loop simulates the one that runs while the title bar is dragged."""
    game = start_program("""
        import ctypes, ctypes.wintypes
        user32 = ctypes.windll.user32
        WM_ENTERSIZEMOVE, WM_EXITSIZEMOVE, WM_APP = 561, 562, 0x8000
        state = []

        def run_modal_loop(*_):
            handle = get_open_window()._hwnd
            message = ctypes.wintypes.MSG()
            state.append("moving")
            user32.SendMessageW(handle, WM_ENTERSIZEMOVE, 0, 0)
            while "failed" not in state:
                user32.GetMessageW(ctypes.byref(message), None, 0, 0)
                user32.DispatchMessageW(ctypes.byref(message))
            user32.SendMessageW(handle, WM_EXITSIZEMOVE, 0, 0)
            state.append("moved")

        def start_move():
            window = get_open_window()
            window._event_handlers[WM_APP] = run_modal_loop
            user32.PostMessageW(window._hwnd, WM_APP, 0, 0)

        def raise_error():
            state.append("failed")
            raise ValueError

        def build(scene):
            scene.after(0.05, start_move)
            scene.after(1, raise_error)

        try:
            run_in_window(build)
        except ValueError:
            print(state)
    """)
    assert game.read_value() == ["moving", "failed", "moved"]


@wine_only
def test_windows_releases_the_pressed_key_with_simulated_messages(start_program):
    """Shift turns keypad 4 into Left, and a Cyrillic layout has no ASCII character for [."""
    game = start_program("""
        import ctypes
        WM_KEYDOWN, WM_KEYUP, VK_NUMPAD4, VK_LEFT, VK_UNMAPPED = 0x100, 0x101, 0x64, 0x25, 0xE9

        def post_keys():
            for message, virtual_key, scan_code in (
                (WM_KEYDOWN, VK_NUMPAD4, 0x4B), (WM_KEYUP, VK_LEFT, 0x4B),
                (WM_KEYDOWN, VK_UNMAPPED, 0x1A), (WM_KEYUP, VK_UNMAPPED, 0x1A),
            ):
                flags = scan_code << 16 | (message == WM_KEYUP) << 30 | 1
                handle = get_open_window()._hwnd
                ctypes.windll.user32.PostMessageW(handle, message, virtual_key, flags)

        def build(scene):
            scene.on(crepe.KeyDown, lambda event: print((event.key, "down")))
            scene.on(crepe.KeyUp, lambda event: print((event.key, "up")))
            scene.after(0.05, post_keys)
        run_in_window(build)
    """)
    assert game.read_values(4) == [("4", "down"), ("4", "up"), ("[", "down"), ("[", "up")]
