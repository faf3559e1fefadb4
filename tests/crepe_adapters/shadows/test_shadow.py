import pytest

from crepe import Camera, screenshot
from crepe_adapters import Ball, Shadows, predict, shoot_arrow


@pytest.fixture
def shadow_scene(zero_gravity_scene):
    """A top-down scene with a ball and an arrow above the ground."""
    zero_gravity_scene.spawn(Camera(10, background="white"))
    predict(zero_gravity_scene, (0, 2), (0, 0), ball=Ball(0.3), elevation=6.3).launch()
    shoot_arrow(zero_gravity_scene, (3, 2), (1, 0), elevation=4)
    return zero_gravity_scene


def test_shadow_offset_is_proportional_to_elevation(shadow_scene):
    image = screenshot(shadow_scene, size=(800, 800)).convert("L")

    def is_shaded(x, y):
        return image.getpixel((round(400 + 80 * x), round(400 - 80 * y))) < 240

    assert [is_shaded(0.9, -0.1), is_shaded(3.4, 0.6), is_shaded(0, 2)] == [True, True, False]


def test_offset_of_none_hides_shadows(shadow_scene):
    shadow_scene.system(Shadows).offset = None
    assert shadow_scene.system(Shadows).marks() is None
