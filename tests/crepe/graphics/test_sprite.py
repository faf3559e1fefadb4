"""Rendering of Sprite, and validation of its arguments."""

import numpy as np
import pytest

from crepe import Line, Sprite
from tests.crepe.graphics.rendering import render_pixels

PIXELS = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (9, 9, 9)]], np.uint8)


@pytest.fixture
def sprite(camera_scene):
    """A sprite that fills the view, on top of a white line across its bottom row."""
    sprite = camera_scene.spawn(Sprite(PIXELS, 10, crisp=True, order=1))[Sprite]
    camera_scene.spawn(Line([(-9, -2.5), (9, -2.5)], "white", 1))
    return sprite


def test_sprite_is_drawn_upright_over_a_lower_order(sprite):
    assert render_pixels(sprite.scene)[50::100, 50::100].tolist() == PIXELS.tolist()


def test_sprite_setting_changes_appear_in_the_next_frame(sprite):
    render_pixels(sprite.scene)
    sprite.flip_x = True
    sprite.order = -1
    assert render_pixels(sprite.scene)[50::100, 50].tolist() == [[0, 255, 0], [255, 255, 255]]


@pytest.mark.parametrize(
    ("name", "value"),
    [("image", None), ("order", 0.0), ("layer", False), ("flip_x", 0), ("crisp", None)],
)
def test_sprite_rejects_a_falsy_argument_of_the_wrong_type(name, value):
    with pytest.raises(TypeError, match=f"{name} must be .*, not {value}"):
        Sprite(**{"image": PIXELS, name: value})
