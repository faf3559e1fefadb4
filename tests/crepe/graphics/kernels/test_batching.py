"""A long sequence of small marks is drawn as point sprites, which must match the same quads."""

import numpy as np
import PIL.Image
import pytest

import crepe
from crepe.core.context import get_context
from crepe.graphics.batch_builder import BatchBuilder
from crepe.graphics.kernels.layout import BOX, POINT_SPRITES
from tests.crepe.graphics.rendering import render_pixels

SIZE = 200, 200
IMAGE = crepe.Image(PIL.Image.new("RGB", (4, 4), "red"))
DEGENERATE_TRIANGLE = crepe.marks.triangles(np.zeros((1, 3, 2)))
RED_QUAD = crepe.marks.create_textured_quad(IMAGE, 0j, 4 + 4j)
DISC = crepe.marks.strokes(np.ones((1, 2)), np.ones((1, 2)), 2, "#0000ff80")


class FixedMarks(crepe.Drawable):
    def __init__(self, mark_arrays):
        super().__init__()
        self._marks = np.concatenate(mark_arrays)

    def marks(self):
        return self._marks


def create_small_marks(seed, count=400):
    """Return strokes, discs and boxes. Some cross the edges of the view, and some have no size."""
    rng = np.random.default_rng(seed)
    starts = rng.uniform(-5.2, 5.2, (count, 2))
    offsets = rng.uniform(-0.2, 0.2, (count, 2))
    offsets[::7] = 0
    radii = rng.uniform(0, 0.1, count)
    colors = rng.integers(60, 255, (count, 4), np.uint8)
    marks = crepe.marks.strokes(starts, starts + offsets, radii, colors)
    convert_to_boxes(marks[1::7], offsets[1::7] @ (1, 1j))
    return marks


def convert_to_boxes(marks, half_x):
    marks["primitive_type"] = BOX
    marks["b"] = half_x
    marks["c"] = 0.4j * half_x
    marks["radius"] = 0


def render_marks(mark_arrays):
    """Return the number of point sprite batches, and the pixels."""
    scene = crepe.Scene()
    scene.spawn(crepe.Camera(10), FixedMarks(mark_arrays))
    pages = [page for _, page in BatchBuilder(get_context(scene)).build_frame(SIZE).batches]
    return pages.count(POINT_SPRITES), render_pixels(scene, SIZE)


@pytest.mark.parametrize(
    ("mark_arrays", "expected_batch_count"),
    [
        ([create_small_marks(0)], 1),
        (
            [
                RED_QUAD,
                create_small_marks(1),
                RED_QUAD,
                create_small_marks(2),
                DISC,
                create_small_marks(3, 50),
            ],
            2,
        ),
        ([create_small_marks(4, 50), DISC, create_small_marks(5, 5000), DISC, RED_QUAD], 1),
    ],
)
def test_point_sprites_match_quads_and_keep_the_draw_order(mark_arrays, expected_batch_count):
    batch_count, point_sprite_pixels = render_marks(mark_arrays)
    assert batch_count == expected_batch_count

    # An invisible triangle after about every 100 marks prevents a point sprite batch.
    marks = np.concatenate(mark_arrays)
    chunks = np.array_split(marks, len(marks) // 100)
    interleaved = [array for chunk in chunks for array in (chunk, DEGENERATE_TRIANGLE)]
    batch_count, quad_pixels = render_marks(interleaved)
    assert batch_count == 0
    assert abs(point_sprite_pixels - quad_pixels).max() <= 3


def test_many_boxes_of_zero_size_draw_nothing():
    marks = create_small_marks(0)
    convert_to_boxes(marks, 0)
    _, pixels = render_marks([marks])
    assert np.ptp(pixels, axis=(0, 1)).max() == 0
