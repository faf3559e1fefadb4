"""Grid scan and bisection over the launch angle for a given speed, or the speed for a given angle.

This is the launch solver's fallback among fluid volumes, for launches in the plane. In water, the
launch velocity is not a smooth function of the flight time. But the signed miss distance still
changes sign as the launch varies, so each sign change is bracketed and bisected.
"""

import math

from crepe.kit import cross, dot, helper, length, rotation
from crepe_adapters.aiming.kernels.flight import (
    Flight,
    Motion,
    get_angular_decay,
    get_target_position,
    step_flight,
)
from crepe_adapters.aiming.kernels.layout import BY_ANGLE, HIGH_ARC, TargetMotion

_SAMPLE_COUNT = 180
_BISECTION_COUNT = 45
_MAX_FLIGHT_TIME = 6.0  # seconds
_MIN_SPEED = 0.5  # m/s, of the scan for a given angle
_SPEED_RATIO = 400.0  # of that scan's maximum speed to its minimum
_MISS_TOLERANCE = 1e-8  # metres
_MAX_BRACKET_MISS = 1.0  # metres. A sign change between two larger misses is a discontinuity.


@helper
def _get_velocity(mode: int, constraint: complex, parameter: float) -> complex:
    """Map `parameter`, from 0 to 1, to a launch velocity that satisfies `constraint`."""
    if mode == BY_ANGLE:
        return constraint * (_MIN_SPEED * math.pow(_SPEED_RATIO, parameter))
    return constraint.real * rotation(math.tau * (parameter - 0.25))


@helper
def _get_closest_approach(
    flight: Flight, start: complex, target: TargetMotion, velocity: complex, is_first_descent: bool
) -> tuple[float, float]:
    """Return the miss distance, signed by the target's side of the path, and its time in steps."""
    angular_decay = get_angular_decay(flight)
    motion = Motion(start, velocity, 0.0)
    offset = get_target_position(target, 0.0) - start
    miss = math.inf
    steps = 0.0
    for step in range(int(_MAX_FLIGHT_TIME / flight.dt)):
        was_falling = dot(motion.velocity, flight.gravity) > 0.0
        motion = step_flight(flight, motion, angular_decay)
        next_offset = get_target_position(target, (step + 1) * flight.dt) - motion.position
        translation = offset - next_offset
        length_squared = max(dot(translation, translation), 1e-300)
        fraction = min(max(dot(offset, translation) / length_squared, 0.0), 1.0)
        distance = length(offset - translation * fraction)
        if distance < abs(miss):
            # A buoyant ball ascends beside its descent, and both must give the same sign.
            side = cross(translation, offset) * math.copysign(1.0, dot(translation, flight.gravity))
            miss = math.copysign(distance, side)
            steps = step + fraction
        offset = next_offset
        if is_first_descent and was_falling and dot(motion.velocity, flight.gravity) <= 0.0:
            break
    return miss, steps


@helper
def scan_launches(
    flight: Flight,
    start: complex,
    target: TargetMotion,
    mode: int,
    constraint: complex,
    is_first_descent: bool,
) -> tuple[complex, float]:
    """Return the velocity and the steps of the earliest hit, or of the latest for HIGH_ARC.

    The steps are 0 if there is no hit. With `is_first_descent`, a path ends where a buoyant ball
    starts to ascend, so it never doubles back.
    """
    best_velocity = 0j
    best_steps = 0.0
    previous_miss = math.nan
    for index in range(_SAMPLE_COUNT + 1):
        lower, upper = (index - 1) / _SAMPLE_COUNT, index / _SAMPLE_COUNT
        velocity = _get_velocity(mode, constraint, upper)
        miss, steps = _get_closest_approach(flight, start, target, velocity, is_first_descent)
        lower_miss, previous_miss = previous_miss, miss
        if not lower_miss * miss <= 0.0 or min(abs(lower_miss), abs(miss)) > _MAX_BRACKET_MISS:
            continue
        for _ in range(_BISECTION_COUNT):
            if abs(miss) < _MISS_TOLERANCE:
                break
            midpoint = 0.5 * (lower + upper)
            velocity = _get_velocity(mode, constraint, midpoint)
            miss, steps = _get_closest_approach(flight, start, target, velocity, is_first_descent)
            lower, upper = (midpoint, upper) if miss * lower_miss > 0.0 else (lower, midpoint)
        is_better = steps > best_steps if mode == HIGH_ARC else steps < best_steps
        if abs(miss) < _MISS_TOLERANCE and (is_better or not best_steps):
            best_velocity = velocity
            best_steps = steps
    return best_velocity, best_steps
