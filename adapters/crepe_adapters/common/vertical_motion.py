"""Validation of the `elevation` (metres) and `vertical_speed` (m/s) of top-down launches."""

import math

from numpy.typing import ArrayLike

from crepe import Floats, check
from crepe_adapters.common.limits import MAX_SPEED


def check_scalar_or_array(
    name: str, value: ArrayLike, count: int, low: float, high: float
) -> Floats:
    """Return `value` as an array of shape () or (`count`,), with values from `low` to `high`."""
    values = check.array(name, value, low, high)
    if values.shape not in ((), (count,)):
        raise ValueError(f"{name} must be one number or {count}, not of shape {values.shape}")
    return values


def check_vertical_motions(
    elevation: ArrayLike | None, vertical_speed: ArrayLike, count: int
) -> tuple[ArrayLike, ArrayLike]:
    """`check_vertical_motion` for `count` launches. Each argument is a scalar or an array."""
    if elevation is None and isinstance(vertical_speed, float):
        return check_vertical_motion(None, vertical_speed)
    speeds = check_scalar_or_array("vertical_speed", vertical_speed, count, -MAX_SPEED, MAX_SPEED)
    if elevation is None:
        return check_vertical_motion(None, float(abs(speeds).max(initial=0.0)))
    return check_scalar_or_array("elevation", elevation, count, 0.0, check.MAX_MAGNITUDE), speeds


def check_vertical_motion(elevation: float | None, vertical_speed: float) -> tuple[float, float]:
    """Return `elevation`, or NaN if it is None, and `vertical_speed`, which must then be 0."""
    vertical_speed = check.number("vertical_speed", vertical_speed, -MAX_SPEED, MAX_SPEED)
    if elevation is not None:
        return check.non_negative("elevation", elevation), vertical_speed
    if vertical_speed:
        raise ValueError(f"vertical_speed={vertical_speed:g} needs an elevation")
    return math.nan, 0.0


def require_start_elevation(elevation: object, target_elevation: object) -> None:
    """Raise ValueError if `target_elevation` is given without `elevation`."""
    if elevation is None and target_elevation is not None:
        raise ValueError(f"target_elevation={target_elevation!r} needs an elevation")
