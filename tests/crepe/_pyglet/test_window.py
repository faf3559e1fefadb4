"""A real window on a virtual screen, with real key and mouse events."""

import subprocess

import pytest

from tests.window_driver import WINE_PYTHON

pytestmark = pytest.mark.window

RED = 255, 0, 0
BLUE = 0, 0, 255
BUTTON_COLOR = 47, 111, 196
GAME = """
import crepe

def build(scene):
    scene.spawn(crepe.Camera(10, background="blue"), at=(100, 50))
    scene.spawn(crepe.CircleCollider(1), crepe.Fill("red"), at=(102, 53))
    scene.spawn(crepe.Button(" ", lambda: print("'button'"), width=2, height=2), at=(96, 50))
    scene.after(0.1, lambda: print("'ready'"))
    scene.on(crepe.Click, lambda click: print((click.button, *click.position)))
    scene.on(crepe.KeyDown, lambda event: print((event.key, scene.input.pressed(event.key))))
    scene.on(crepe.KeyUp, lambda event: scene.quit() if event.key == "q" else None)
    scene.on(crepe.Scroll, lambda scroll: print(scroll.amount))
    if REPORT_RELEASES:
        scene.on(crepe.KeyUp, lambda event: print((event.key, "up")))
        scene.on(crepe.MouseUp, lambda event: print((event.button, "up")))

crepe.run(build, title="under test", size=(600, 400))
"""
# X11 key codes, which xdotool sends as they are.
SHIFT, ONE, TAB, D, LEFT_BRACKET, SPACE = 50, 10, 23, 40, 34, 65


@pytest.fixture
def open_game(start_game):
    def open_window(prelude="", report_releases=False):
        game = start_game(f"{prelude}\nREPORT_RELEASES = {report_releases}\n{GAME}")
        assert game.read_value() == "ready"
        game.focus_window("under test")
        return game

    return open_window


@pytest.mark.parametrize("pixel_ratio", [1, 2], ids=["standard_dpi", "hidpi"])
def test_keys_and_clicks_reach_the_scene_before_and_after_a_resize(open_game, pixel_ratio):
    # A bare Xvfb has no way to set the X resource Xft.dpi, which gives the scale.
    module, screen = ("win32", "Win32Screen") if WINE_PYTHON else ("xlib", "XlibScreen")
    set_dpi = (
        f"from pyglet.display.{module} import {screen} as Screen\n"
        "for screen_class in Screen, *Screen.__subclasses__():\n"
        f"    screen_class.get_dpi = lambda _: {96 * pixel_ratio}\n"
    )
    game = open_game(set_dpi * (pixel_ratio > 1))
    game.wait_for_pixel((380 * pixel_ratio, 80 * pixel_ratio), RED)
    game.run_xdotool("mousemove", 380 * pixel_ratio, 80 * pixel_ratio, "click", 1)
    button, *position = game.read_value()
    assert (button, position) == ("left", pytest.approx([102, 53], abs=0.05))
    game.run_xdotool("key", "space", "key", "Left", "key", "3", "click", 4)
    assert game.read_values(4) == [("space", True), ("left", True), ("3", True), 1]

    game.run_xdotool("windowsize", "--sync", game.window, 1000, 1000)
    game.wait_for_pixel((700, 290), RED)
    game.wait_for_pixel((790, 200), RED)
    game.wait_for_pixel((810, 200), BLUE)
    game.run_xdotool("mousemove", 700, 200, "click", 3)
    button, *position = game.read_value()
    assert (button, position) == ("right", pytest.approx([102, 53], abs=0.05))
    game.run_xdotool("key", "q")
    assert game.wait_for_exit() == 0


def test_key_events_are_unaffected_by_shift_and_are_released_on_focus_loss(open_game):
    game = open_game(report_releases=True)
    game.run_xdotool("keydown", SHIFT, "key", ONE, "key", TAB, "keyup", SHIFT, "keydown", D)
    assert game.read_values(7) == [
        *[("shift", True), ("1", True), ("1", "up"), ("tab", True), ("tab", "up")],
        *[("shift", "up"), ("d", True)],
    ]
    game.remove_focus()
    assert game.read_value() == ("d", "up")
    game.run_xdotool("keyup", D)
    game.focus_window("under test")
    game.run_xdotool("key", D, "key", SPACE)
    assert game.read_value() == ("d", True)


@pytest.fixture
def cyrillic_layout(display):
    subprocess.run(["setxkbmap", "-display", display, "ru"], check=True)
    yield
    subprocess.run(["setxkbmap", "-display", display, "us"], check=True)


@pytest.mark.skipif(bool(WINE_PYTHON), reason="Wine invents scan codes for this layout")
@pytest.mark.usefixtures("cyrillic_layout")
def test_keys_of_a_cyrillic_layout_have_their_us_names(open_game):
    game = open_game(report_releases=True)
    game.run_xdotool("key", D, "key", LEFT_BRACKET, "key", SPACE)
    assert game.read_values(4) == [("d", True), ("d", "up"), ("[", True), ("[", "up")]


def test_focus_loss_releases_mouse_buttons_without_activating_a_button(open_game):
    game = open_game(report_releases=True)
    game.wait_for_pixel((140, 200), BUTTON_COLOR)
    game.run_xdotool("mousemove", 380, 80, "mousedown", 3, "mousemove", 140, 200, "mousedown", 1)
    game.run_xdotool("key", SPACE)
    assert [value[0] for value in game.read_values(3)] == ["right", "space", "space"]
    game.remove_focus()
    assert game.read_value() == ("right", "up")
    game.run_xdotool("mouseup", 1, "mouseup", 3)
    game.focus_window("under test")
    game.run_xdotool("key", SPACE)
    assert game.read_values(2) == [("space", True), ("space", "up")]
    game.run_xdotool("click", 1)
    assert game.read_value() == "button"
