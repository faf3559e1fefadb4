"""Hovering over and clicking a Button, in world space and in screen space."""

from types import SimpleNamespace

import pytest

import crepe
from crepe import Button, Camera
from tests.crepe.graphics.rendering import render_pixels

SIZE = 400, 400
CAMERA_POSITION = 50, 50


@pytest.fixture(params=[None, "top-left"])
def menu(request, scene):
    """A rendered button, its position in the world's frame, and a log of clicks and events."""
    screen = request.param
    log = []
    camera = scene.spawn(Camera(10), at=CAMERA_POSITION)[Camera]
    button = Button("Go", lambda: log.append("on_click"), screen=screen)
    scene.spawn(button, at=(100, -100) if screen else (48, 52))
    for event_type in (crepe.Click, crepe.MouseUp):
        scene.on(event_type, lambda event: log.append(type(event).__name__))
    position = camera.view(SIZE).to_world((100, 300)) if screen else crepe.Vec2(48, 52)
    idle_pixels = render_pixels(scene, SIZE)
    return SimpleNamespace(button=button, position=position, log=log, idle_pixels=idle_pixels)


def test_button_consumes_its_click(scene, menu):
    scene.input.click(menu.position)
    scene.advance(1 / 60)
    assert menu.log == ["on_click"]


def test_hovered_button_is_highlighted(scene, menu):
    scene.input.click(menu.position)
    scene.advance(1 / 60)
    assert menu.button.hovered
    assert render_pixels(scene, SIZE).sum() > menu.idle_pixels.sum()


def test_release_outside_the_button_does_not_click_it(scene, menu):
    scene.input.press_mouse(menu.position)
    scene.input.release_mouse(CAMERA_POSITION)
    scene.step()
    assert menu.log == []


def test_disabled_button_passes_clicks_to_the_scene(scene, menu):
    scene.input.press_mouse(menu.position)
    scene.input.release_mouse(CAMERA_POSITION)
    menu.button.enabled = False
    scene.input.click(menu.position)
    scene.step()
    assert menu.log == ["Click", "MouseUp"]
