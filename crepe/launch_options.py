"""Validates the arguments that `run`, `record` and `screenshot` have in common."""

from collections.abc import Callable
from typing import TypedDict

from crepe.core.attributes import reject_keywords
from crepe.vec import VecLike


class SceneOptions(TypedDict, total=False):
    """The keyword arguments that are forwarded to `Scene`."""

    gravity: VecLike
    wind: VecLike
    rate: float
    seed: int
    vertical_gravity: float


def check_scene_options(function: Callable[..., object], options: SceneOptions) -> None:
    """Raise TypeError, in the name of `function`, if `options` has an unknown keyword."""
    known_names = SceneOptions.__optional_keys__
    reject_keywords(function, [name for name in options if name not in known_names], known_names)
