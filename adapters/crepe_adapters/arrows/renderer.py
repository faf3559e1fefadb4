"""The default drawable of an arrow."""

import functools
from typing import NamedTuple

import numpy as np

from crepe import Drawable, Marks, SavedField, check, marks


class _Stroke(NamedTuple):
    """In units of the arrow's length, with the tip at the origin."""

    start: tuple[float, float]
    end: tuple[float, float]
    radius: float
    color: str


_SHAFT = [_Stroke((-1, 0), (-0.05, 0), 0.018, "#6b4423")]
_HEAD = [_Stroke((-0.1, y), (0, 0), 0.014, "#3c4450") for y in (0.035, -0.035)]
_FLETCHING = [
    _Stroke((x - 0.07, y), (x, 0), 0.016, "#d6402f")
    for x in (-0.95, -0.89, -0.83)
    for y in (-0.06, 0.06)
]


class ArrowRenderer(Drawable):
    """Draws a shaft, a head and fletching, `length` metres long in total."""

    saved_fields = (SavedField("length", check.positive, "length", is_hashed=False),)

    def __init__(self, length: float = 0.7) -> None:
        super().__init__(order=-1)  # behind the object that the arrow is stuck in
        self.length = check.positive("length", length)

    def marks(self) -> Marks:
        return _build_primitives(self.length)


@functools.lru_cache(16)
def _build_primitives(length: float) -> Marks:
    starts, ends, radii, colors = zip(*_SHAFT, *_HEAD, *_FLETCHING, strict=True)
    return marks.strokes(
        np.array(starts) * length, np.array(ends) * length, np.array(radii) * length, list(colors)
    )
