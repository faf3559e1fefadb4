"""Validation of the arguments that the aiming functions share."""

import math

from numpy.typing import ArrayLike

from crepe import Floats, GameObject, Scene, VecLike, check
from crepe.vec import from_complex
from crepe_adapters.aiming.kernels.layout import TargetMotion
from crepe_adapters.aiming.targets import Target, find_floor_elevation, get_target_motion
from crepe_adapters.aiming.throws import Ball
from crepe_adapters.common.instigator import validate_instigator
from crepe_adapters.common.vertical_motion import check_scalar_or_array, require_start_elevation

MAX_STEPS = 1_000_000


def check_throw_arguments(scene: Scene, ball: Ball, by: GameObject | None) -> None:
    check.instance("scene", scene, Scene)
    check.instance("ball", ball, Ball)
    validate_instigator(scene, by)


def check_duration(scene: Scene, name: str, seconds: float) -> int:
    """Return `seconds` rounded to a step count from 1 to MAX_STEPS."""
    seconds = check.number(name, seconds, check.MIN_POSITIVE, MAX_STEPS / scene.rate)
    return max(round(seconds * scene.rate), 1)


def get_ground_elevation(ball: Ball) -> float:
    """Return the elevation of a ball's centre, or of an arrow's tip, that is on the ground."""
    return 0.0 if ball.sticks else ball.radius


def check_elevation(name: str, elevation: float | None, ball: Ball) -> float:
    """Return `elevation`, which must keep `ball` above the ground; or NaN for None."""
    if elevation is None:
        return math.nan
    return check.number(name, elevation, get_ground_elevation(ball))


def check_elevation_gains(
    elevation: ArrayLike | None, target_elevation: ArrayLike | None, ball: Ball, count: int
) -> Floats | float:
    """Return `target_elevation - elevation` for `count` launches, or NaN in the plane."""
    require_start_elevation(elevation, target_elevation)
    if elevation is None:
        return math.nan
    ground = get_ground_elevation(ball)
    start = check_scalar_or_array("elevation", elevation, count, ground, check.MAX_MAGNITUDE)
    if target_elevation is None:
        return ground - start
    return (
        check_scalar_or_array(
            "target_elevation", target_elevation, count, ground, check.MAX_MAGNITUDE
        )
        - start
    )


def check_target(
    scene: Scene,
    target: Target,
    target_velocity: VecLike | None,
    ball: Ball,
    elevation: float | None,
    target_elevation: float | None,
) -> TargetMotion:
    """Return the motion of `target`, with the default for `target_elevation` that `aim` states."""
    require_start_elevation(elevation, target_elevation)
    if elevation is None:
        return get_target_motion(scene, target, target_velocity, None)
    ground = get_ground_elevation(ball)
    motion = get_target_motion(scene, target, target_velocity, elevation if ball.sticks else ground)
    if target_elevation is not None:
        target_elevation = check_elevation("target_elevation", target_elevation, ball)
    elif isinstance(target, GameObject):
        target_elevation = max(motion.elevation, ground)
    else:
        floor = find_floor_elevation(scene, from_complex(motion.pivot), ball.layer)
        target_elevation = floor + ground
    return motion._replace(elevation=target_elevation)
