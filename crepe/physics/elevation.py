"""The third axis of a top-down scene: ranges of elevation, and landings."""

import math
from dataclasses import dataclass
from typing import Any

from crepe import check
from crepe.core.game_object import GameObject

UNBOUNDED = (-math.inf, math.inf)
VERTICAL_GRAVITY = 9.81


@dataclass(frozen=True, slots=True)
class Landing:
    """A body with an `elevation` landed on the ground or on top of a collider."""

    object: GameObject
    """The object that landed."""
    other: GameObject | None
    """The object that it landed on, or None for the ground."""
    speed: float
    """The downward speed at impact, in m/s."""


def check_elevation_range(name: str, value: Any) -> tuple[float, float]:
    """Return `(low, high)` in metres. Either may be infinite."""
    try:
        low, high = value
    except TypeError, ValueError:
        raise TypeError(check.format_error(name, "a pair (low, high) in metres", value)) from None
    low, high = (end if end in UNBOUNDED else check.number(name, end) for end in (low, high))
    if not low < high:
        raise ValueError(check.format_error(name, "a pair (low, high) with low < high", value))
    return float(low), float(high)
