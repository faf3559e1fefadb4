"""Complete games in a real window on a virtual screen, with real key and mouse events."""

import itertools
import re
from pathlib import Path

import PIL.ImageColor
import pytest

import crepe

pytestmark = pytest.mark.window

BUTTON_COLOR = 47, 111, 196


def test_first_readme_program_throws_a_grenade_on_a_click(start_game):
    readme = (Path(__file__).parents[2] / "README.md").read_text("utf-8")
    game = start_game(re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1])
    game.focus_window("Click to lob a grenade")
    olive, tan, orange = map(PIL.ImageColor.getrgb, ("olive", "tan", "orange"))
    top_crate_pixel = 940, 330  # (5, 5.5) m, at 60 pixels for each metre
    game.wait_for_pixel((640, 690), olive)
    game.wait_for_pixel(top_crate_pixel, tan)

    def is_grenade_visible(screen):
        return orange in {color for _, color in screen.crop((0, 0, 1280, 720)).getcolors(2**16)}

    assert not is_grenade_visible(game.grab_screen())
    game.run_xdotool("mousemove", 880, 560, "click", 1)
    game.wait_until(is_grenade_visible, "the grenade is drawn")
    game.wait_until(lambda image: image.getpixel(top_crate_pixel) != tan, "the tower has fallen")


def test_demo_recorded_with_real_input_replays_with_and_without_a_window(start_game, tmp_path):
    """It covers a menu's Button, audio, and the debug overlay's pause and single step."""
    program = "from crepe_demos.cli import main; main(); print('exited')"

    def read_final_line(game):
        lines = list(itertools.takewhile(lambda line: line != "exited\n", game.process.stdout))
        assert game.wait_for_exit() == 0
        return lines[-1]

    game = start_game(program, "platformer", "--save-replay", "replay", "--seconds", "100")
    game.focus_window("crepe: platformer")
    game.wait_for_pixel((535, 395), BUTTON_COLOR)
    game.run_xdotool("mousemove", 535, 395, "click", 1)
    game.wait_for_pixel((640, 640), (138, 99, 64), width=12)
    game.run_xdotool("keydown", "d", "sleep", 0.3, "key", "space", "click", 3)
    game.run_xdotool("key", "F3", "key", "F4", "sleep", 0.2, "key", "F5", "click", 1, "sleep", 0.2)
    game.run_xdotool("key", "F4", "sleep", 0.3, "keyup", "d", "key", "Escape")
    expected = read_final_line(game)
    inputs = crepe.Replay.load(tmp_path / "replay").inputs
    event_types = {type(event).__name__ for *_, events in inputs for event in events}
    assert {"ButtonUse", "KeyDown", "Click"} <= event_types
    for flags in ([], ["--headless"]):
        assert read_final_line(start_game(program, "--replay", "replay", *flags)) == expected
