"""The camera's projection and tracking, and the view of a scene that has no camera."""

import pytest

from crepe import BoxCollider, Camera, CircleCollider, Fill, Rigidbody
from tests.crepe.graphics.rendering import get_bright_bounds, render_pixels


@pytest.mark.parametrize("size", [(200, 200), (500, 200), (120, 400)])
def test_camera_scales_both_axes_equally_at_any_aspect_ratio(camera_scene, size):
    camera_scene.spawn(CircleCollider(1), Fill("white"))
    left, top, right, bottom = get_bright_bounds(render_pixels(camera_scene, size))
    assert right - left == bottom - top == size[1] // 5


def test_zoomed_camera_keeps_its_target_centred(zero_gravity_scene):
    ball = zero_gravity_scene.spawn(Rigidbody(velocity=(30, 9)), CircleCollider(1), Fill("white"))
    zero_gravity_scene.spawn(Camera(10, follow=ball, zoom=2, background="black"))
    zero_gravity_scene.advance(0.095)
    assert get_bright_bounds(render_pixels(zero_gravity_scene)) == (60, 60, 140, 140)


def test_view_fits_the_drawables_without_a_camera(scene):
    for position in ((1000, -300), (1080, -280)):
        scene.spawn(BoxCollider(9, 9), Fill("white"), at=position)
    left, _, right, _ = get_bright_bounds(render_pixels(scene))
    assert 0 < left < 20 < 180 < right < 200
