"""Packing of images into atlas pages, and the release of their memory."""

import gc
import weakref

import numpy as np
import pytest

import crepe
from crepe import Animator, Camera, Clip, Sprite
from crepe.capture import open_offscreen_renderer
from crepe.core.context import get_context
from crepe.graphics.batch_builder import BatchBuilder
from tests.crepe.graphics.rendering import RGB_SHEET


def test_many_small_images_are_drawn_in_one_batch(scene):
    for index in range(500):
        pixels = np.full((24, 24, 3), (index % 256, index // 256, 0), np.uint8)
        scene.spawn(Sprite(pixels), at=(index, 0))
    assert len(BatchBuilder(get_context(scene)).build_frame((800, 600)).batches) == 1


@pytest.mark.parametrize("side", [300, 1100])
def test_atlas_reclaims_the_space_of_freed_images(scene, side):
    scene.spawn(Camera(4), Sprite(np.full((8, 8, 3), (0, 0, 255), np.uint8), 1, order=1))
    background = scene.spawn(Sprite(RGB_SHEET, 4))[Sprite]
    with open_offscreen_renderer(scene, (50, 50)) as screen:
        for grey_level in range(45_000 // side):
            background.image = np.full((side, side, 3), grey_level, np.uint8)
            frame = screen.capture_image()
            assert frame.getpixel((25, 25)) == (0, 0, 255)
            assert frame.getpixel((5, 25)) == (grey_level,) * 3
            assert len(screen.renderer._pages) <= 2


@pytest.mark.parametrize(
    "create_drawable", [Sprite, lambda image: Animator({"idle": Clip([image])})]
)
def test_image_is_freed_with_the_last_object_that_draws_it(scene, create_drawable):
    image = crepe.load_image(np.full((7, 9, 3), 123, np.uint8))
    image_reference = weakref.ref(image)
    obj = scene.spawn(create_drawable(image))
    batch_builder = BatchBuilder(get_context(scene))
    batch_builder.build_frame((50, 50))
    obj.destroy()
    scene.step()
    del image, obj
    gc.collect()
    assert image_reference() is None
