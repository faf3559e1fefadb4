"""Rendering of Fill."""

import math

import pytest

from crepe import (
    BoxCollider,
    CapsuleCollider,
    ChainCollider,
    CircleCollider,
    Fill,
    PolygonCollider,
)
from tests.crepe.graphics.rendering import render_pixels


@pytest.mark.parametrize(
    ("create_collider", "expected_area"),
    [
        (lambda: BoxCollider(4, 3), 12),
        (lambda: CircleCollider(3), 9 * math.pi),
        (lambda: CapsuleCollider(4, 1), 8 + math.pi),
        (lambda: PolygonCollider([(-3, -3), (3, -3), (3, 0), (0, 0), (0, 3), (-3, 3)]), 27),
        (lambda: ChainCollider([(-3, 0), (0, 0), (3, 0)], 0.5), 6 + math.pi / 4),
    ],
)
def test_fill_covers_the_collider_with_antialiasing(camera_scene, create_collider, expected_area):
    camera_scene.spawn(create_collider(), Fill("white"), angle=0.3)
    coverage = render_pixels(camera_scene)[..., 0] / 255
    assert coverage.sum() / 400 == pytest.approx(expected_area, rel=0.03)
    assert ((coverage > 0.1) & (coverage < 0.9)).sum() > 50


@pytest.mark.parametrize("outline", [None, "black"])
def test_fill_color_change_appears_in_the_next_frame(camera_scene, outline):
    fill = camera_scene.spawn(Fill("red", BoxCollider(4, 4), outline=outline))[Fill]
    render_pixels(camera_scene)
    fill.color = (10, 200, 30)
    assert render_pixels(camera_scene)[100, 100].tolist() == [10, 200, 30]
