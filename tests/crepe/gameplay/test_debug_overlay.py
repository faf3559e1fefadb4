"""The debug overlay's drawing and its keys."""

import pytest

import crepe
from crepe import BoxCollider, Camera, Rigidbody

CONTACT_COLOR = 255, 48, 48


@pytest.fixture
def debug(scene, floor):
    scene.spawn(Camera(4, background="black"))
    scene.spawn(Rigidbody(), BoxCollider(1, 1), at=(0, 0.5))
    return scene.system(crepe.Debug)


def render_color_set(scene):
    return {color for _, color in crepe.screenshot(scene, (900, 200)).getcolors(10**6)}


def test_hidden_overlay_ignores_the_pause_key(debug):
    assert not debug.press("f4")


def test_f3_toggles_the_drawing_of_colliders_and_contacts(scene, debug):
    debug.press("f3")
    scene.step(5)
    colors = render_color_set(scene)
    assert CONTACT_COLOR in colors
    assert any(green > 2 * red > 0 for red, green, _ in colors)
    debug.press("f3")
    assert render_color_set(scene) == {(0, 0, 0)}


def test_visible_overlay_records_timings(scene, debug):
    debug.press("f3")
    scene.step(5)
    assert "physics" in debug.timings


def test_f5_runs_one_step_and_pauses(scene, debug):
    debug.press("f3")
    debug.press("f5")
    scene.advance(0.1)
    scene.advance(0.1)
    assert scene.steps == 1
    assert scene.paused


def test_f4_and_f6_resume_in_slow_motion(scene, debug):
    debug.press("f3")
    debug.press("f5")
    scene.advance(0.1)
    debug.press("f4")
    debug.press("f6")
    scene.advance(0.1)
    assert scene.steps == 2
