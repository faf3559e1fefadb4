"""The view of a scene that has no Camera."""

import numpy as np
from numpy.typing import NDArray

from crepe.graphics.camera import View
from crepe.vec import Floats, Vec2

_MARGIN_FACTOR = 1.15


def _merge_aabbs(aabbs: Floats) -> Floats:
    return np.concatenate([aabbs[:, :2].min(axis=0), aabbs[:, 2:].max(axis=0)])


class AutoFitView:
    """Fits the view to where the drawables first appear, and expands it as they move.

    A drawable that moves far from there, such as one that falls off the level, is ignored unless
    all have. Each AABB is an array of left, bottom, right and top, in the world's frame.
    """

    def __init__(self) -> None:
        self._spawn_aabb: Floats | None = None
        self._visible_aabb = np.array([-5.0, -5.0, 5.0, 5.0])

    def include_aabbs(self, aabbs: Floats, is_new: NDArray[np.bool_]) -> None:
        """Update it from one or more drawables. `is_new` marks those in their first frame."""
        if self._spawn_aabb is not None:
            self._spawn_aabb = _merge_aabbs(np.vstack([self._spawn_aabb, aabbs[is_new]]))
            lower, upper = self._spawn_aabb[:2], self._spawn_aabb[2:]
            margin = (upper - lower).max() / 2
            is_near = ((aabbs[:, :2] >= lower - margin) & (aabbs[:, 2:] <= upper + margin)).all(1)
            if is_near.any():
                self._visible_aabb = _merge_aabbs(np.vstack([self._visible_aabb, aabbs[is_near]]))
                return
        self._spawn_aabb = self._visible_aabb = _merge_aabbs(aabbs)

    def get_view(self, size: tuple[int, int]) -> View:
        lower, upper = self._visible_aabb[:2], self._visible_aabb[2:]
        scale = float((np.array(size) / np.maximum(_MARGIN_FACTOR * (upper - lower), 1e-3)).min())
        return View(Vec2(*((lower + upper) / 2).tolist()), scale, size)
