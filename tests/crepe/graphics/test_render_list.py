"""Which drawables are drawn, and in what order."""

from crepe import BoxCollider, Camera, Drawable, Fill, marks
from tests.crepe.graphics.rendering import render_centre_pixel, render_pixels


def test_disabled_and_destroyed_objects_are_not_drawn(camera_scene):
    disabled = camera_scene.spawn(BoxCollider(1, 1), Fill("white"), at=(-2, 0))
    destroyed = camera_scene.spawn(BoxCollider(1, 1), Fill("white"), at=(2, 0))
    assert render_pixels(camera_scene).any()
    disabled.enabled = False
    destroyed.destroy()
    assert not render_pixels(camera_scene).any()


def test_layer_takes_precedence_over_order(camera_scene):
    camera_scene.spawn(Fill("red", BoxCollider(1, 1), layer=1, order=-9))
    camera_scene.spawn(Fill("blue", BoxCollider(9, 9), order=999))
    assert render_centre_pixel(camera_scene) == (255, 0, 0)


def test_parallax_scales_the_camera_position(scene):
    scene.spawn(Camera(4), at=(100, 0))
    scene.spawn(Fill("red", BoxCollider(1, 1), parallax=0.25), at=(25, 0))
    assert render_centre_pixel(scene) == (255, 0, 0)


def test_marks_returned_as_temporary_array_views_are_not_mixed_between_drawables(camera_scene):
    class Dot(Drawable):
        def __init__(self, x):
            super().__init__()
            self.all_marks = marks.strokes([(x, 0)] * 4, [(x, 0)] * 4, 0.4)

        def marks(self):
            return self.all_marks[::2]

    for x in (-3, 0, 3):
        camera_scene.spawn(Dot(x))
    assert render_centre_pixel(camera_scene) == (255, 255, 255)
