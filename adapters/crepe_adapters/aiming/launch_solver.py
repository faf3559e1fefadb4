"""Ballistic launch solvers that match the simulation's integrator. They ignore obstacles."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crepe import Floats, GameObject, PointsLike, Scene, VecLike, check
from crepe.table import Records
from crepe.vec import to_complex, to_points
from crepe_adapters.aiming.kernels.layout import (
    BY_ANGLE,
    BY_APEX,
    BY_TIME,
    HIGH_ARC,
    LAUNCH_REQUEST,
    LOW_ARC,
    Launch,
)
from crepe_adapters.aiming.targets import Target
from crepe_adapters.aiming.throws import PLAIN_BALL, Ball, NoThrow, PathTracer, Throw
from crepe_adapters.aiming.validation import (
    MAX_STEPS,
    check_elevation,
    check_elevation_gains,
    check_target,
    check_throw_arguments,
    get_ground_elevation,
)
from crepe_adapters.common.limits import MAX_SPEED
from crepe_adapters.common.vertical_motion import check_scalar_or_array
lazy from crepe_adapters.aiming.kernels import launch_solver

_DEFAULT_TIME = 2.0  # seconds
_STEP_TOLERANCE = 1e-9  # a flight time that exceeds an integer step count by less is rounded down


@dataclass(frozen=True, slots=True)
class Aims:
    """The result of `aim_many`: arrays with one row for each launch."""

    velocities: Floats
    """The (n, 2) launch velocities, in m/s in the world frame; the closest attempt if unsolved."""
    times: Floats
    """The flight times in seconds, rounded up to integer step counts."""
    found: NDArray[np.bool_]
    """Whether each launch has a solution."""
    vertical_speeds: Floats
    """The initial rates of change of the elevation, in m/s; 0 without an `elevation`."""


def _get_up_direction(scene: Scene) -> complex:
    return complex(*-scene.gravity.normalized()) or 1j


def _select_constraint(**constraints: Any) -> tuple[str, Any]:
    """Return the name and the value of the one constraint that is not None, or else the default."""
    given = {name: value for name, value in constraints.items() if value is not None}
    if len(given) > 1:
        raise ValueError(f"give one of time, speed, apex and angle, not {' and '.join(given)}")
    return given.popitem() if given else ("time", _DEFAULT_TIME)


def _set_constraint(scene: Scene, requests: Records, name: str, value: Any, arc: str) -> int:
    """Validate a constraint and write it to each LAUNCH_REQUEST row. Returns the solver's mode."""
    is_high_arc = check.choice("arc", arc, ("low", "high")) == "high"
    if is_high_arc and name != "speed":
        raise ValueError(f"arc={arc!r} requires speed, not {name}")
    mode, minimum, maximum = {
        "time": (BY_TIME, check.MIN_POSITIVE, MAX_STEPS / scene.rate),
        "speed": (HIGH_ARC if is_high_arc else LOW_ARC, check.MIN_POSITIVE, MAX_SPEED),
        "apex": (BY_APEX, 0.0, check.MAX_MAGNITUDE),
        "angle": (BY_ANGLE, -math.tau, math.tau),
    }[name]
    values = check_scalar_or_array(name, value, len(requests), minimum, maximum)
    if mode == BY_ANGLE:
        # In the plane, this is a world direction on the target's side. Otherwise it is a profile.
        up = _get_up_direction(scene)
        offsets = requests["target_pivot"] + requests["target_offset"] - requests["start"]
        cosines, sines = np.abs(np.cos(values)), np.sin(values)
        directions = up * (np.where((offsets / up).imag > 0, 1j, -1j) * cosines + sines)
        is_planar = np.isnan(requests["elevation_gain"])
        requests["constraint"] = np.where(is_planar, directions, cosines + 1j * sines)
    elif mode == BY_TIME:
        requests["constraint"] = np.maximum(np.rint(values * scene.rate), 1)
    else:
        requests["constraint"] = values
    return mode


@overload
def aim(
    scene: Scene,
    start: VecLike,
    target: Target,
    time: float = 2.0,
    ball: Ball = PLAIN_BALL,
    *,
    target_velocity: VecLike | None = None,
    by: GameObject | None = None,
    elevation: float | None = None,
    target_elevation: float | None = None,
) -> Throw: ...
@overload
def aim(
    scene: Scene,
    start: VecLike,
    target: Target,
    *,
    ball: Ball = PLAIN_BALL,
    speed: float | None = None,
    arc: str = "low",
    apex: float | None = None,
    angle: float | None = None,
    target_velocity: VecLike | None = None,
    by: GameObject | None = None,
    elevation: float | None = None,
    target_elevation: float | None = None,
) -> Throw | NoThrow: ...
def aim(
    scene: Scene,
    start: VecLike,
    target: Target,
    time: float | None = None,
    ball: Ball = PLAIN_BALL,
    *,
    speed: float | None = None,
    arc: str = "low",
    apex: float | None = None,
    angle: float | None = None,
    target_velocity: VecLike | None = None,
    by: GameObject | None = None,
    elevation: float | None = None,
    target_elevation: float | None = None,
) -> Throw | NoThrow:
    """Return the Throw of `ball` from `start` to `target` in `scene`, or a NoThrow if out of range.

    It ignores obstacles. `start` is a world point. `target` is a world point, or an object, which
    is led by its velocity; `target_velocity` (m/s, world frame) overrides that. Give at most one
    constraint: the flight `time` in seconds, which is rounded to steps and defaults to 2; the
    `speed` in m/s, on the "low" or the "high" `arc`; the `apex` in metres above the start; or the
    `angle` in radians above the horizontal, on the target's side. The ball does not collide with
    the thrower (instigator) `by`.

    In a top-down scene, `elevation` and `target_elevation` are in metres above the ground. The
    latter defaults to the middle of an object's collider, or for a point to where the ball touches
    the ground or the cover there. Raises ValueError or TypeError for an invalid argument, such as
    two constraints or `target_elevation` without `elevation`.

    >>> aim(Scene(), (0, 0), (10, 0), time=1.004).time
    1.0
    """
    check_throw_arguments(scene, ball, by)
    origin = complex(*check.pair("start", start))
    start_elevation = check_elevation("elevation", elevation, ball)
    motion = check_target(scene, target, target_velocity, ball, elevation, target_elevation)
    name, value = _select_constraint(time=time, speed=speed, apex=apex, angle=angle)
    requests = np.zeros(1, LAUNCH_REQUEST)
    request = requests[0]
    request["start"] = origin
    request["target_pivot"] = motion.pivot
    request["target_velocity"] = motion.velocity
    request["target_offset"] = motion.offset
    request["target_angular_velocity"] = motion.angular_velocity
    request["elevation_gain"] = motion.elevation - start_elevation
    mode = _set_constraint(scene, requests, name, value, arc)

    target_object = target if isinstance(target, GameObject) else None
    tracer = PathTracer(scene, ball, by, target_object)
    launch_solver.solve_requests(*tracer.kernel_arguments, mode, requests)
    velocity = complex(request["velocity"])
    vertical_speed = float(request["vertical_speed"])
    launch = Launch(origin, velocity, start_elevation, vertical_speed)
    step_count = max(math.ceil(float(request["steps"]) - _STEP_TOLERANCE), 1)
    if request["is_solved"]:
        return tracer.trace_free_flight(launch, step_count)
    if target_object is not None:  # it is an obstacle to an attempt that misses it
        tracer = PathTracer(scene, ball, by)
    closest = tracer.trace_free_flight(launch, step_count)
    return NoThrow(f"out of range with {name} {value:g}", closest)


def aim_many(
    scene: Scene,
    starts: PointsLike,
    targets: PointsLike,
    time: ArrayLike | None = None,
    ball: Ball = PLAIN_BALL,
    *,
    speed: ArrayLike | None = None,
    arc: str = "low",
    apex: ArrayLike | None = None,
    angle: ArrayLike | None = None,
    target_velocities: PointsLike | None = None,
    elevation: ArrayLike | None = None,
    target_elevation: ArrayLike | None = None,
) -> Aims:
    """Solve n launches of `ball` in `scene` as `aim` does, and return them as an Aims.

    `starts` and `targets` (metres) and `target_velocities` (m/s) are (n, 2) arrays in the world
    frame. `time`, `speed`, `apex`, `angle`, `elevation` and `target_elevation` are each one number
    or n, and with `arc` are as for `aim`, except that `target_elevation` defaults to ground level.
    Raises ValueError or TypeError for an invalid argument, such as arrays of different lengths.
    """
    check_throw_arguments(scene, ball, None)
    starts = check.points("starts", starts)
    targets = check.points("targets", targets)
    check.same_length(starts=starts, targets=targets)
    requests = np.zeros(len(starts), LAUNCH_REQUEST)
    requests["start"] = to_complex(starts)
    requests["target_pivot"] = to_complex(targets)
    if target_velocities is not None:
        target_velocities = check.points("target_velocities", target_velocities)
        check.same_length(targets=targets, target_velocities=target_velocities)
        requests["target_velocity"] = to_complex(target_velocities)
    requests["elevation_gain"] = check_elevation_gains(
        elevation, target_elevation, ball, len(starts)
    )
    name, value = _select_constraint(time=time, speed=speed, apex=apex, angle=angle)
    mode = _set_constraint(scene, requests, name, value, arc)
    launch_solver.solve_requests(*PathTracer(scene, ball, None).kernel_arguments, mode, requests)
    return Aims(
        to_points(requests["velocity"]),
        np.maximum(np.ceil(requests["steps"] - _STEP_TOLERANCE), 1) / scene.rate,
        requests["is_solved"].copy(),
        requests["vertical_speed"].copy(),
    )


def max_range(
    scene: Scene,
    speed: float,
    ball: Ball = PLAIN_BALL,
    *,
    height: float = 0.0,
    left: bool = False,
    start: VecLike = (0, 0),
    elevation: float | None = None,
) -> float:
    """Return the maximum horizontal range in metres of `ball` at `speed` m/s in `scene`.

    The range ends where the ball descends through `height` metres above its start, and is 0 if it
    cannot. `left` selects the leftward direction. The world point `start` matters only among fluid
    volumes. In a top-down scene, the range is along X from `elevation` metres, and `height` is
    above the ground. Raises ValueError if gravity does not pull the ball down, and ValueError or
    TypeError for an invalid argument.
    """
    check_throw_arguments(scene, ball, None)
    speed = check.number("speed", speed, 0, MAX_SPEED)
    height = check.number("height", height)
    up = _get_up_direction(scene)
    gravity = scene.gravity.length
    if elevation is not None:
        height += get_ground_elevation(ball) - check_elevation("elevation", elevation, ball)
        up = 1j
        gravity = scene.vertical_gravity
    if gravity == 0 or ball.gravity_scale <= 0:
        raise ValueError(
            f"max_range needs a ball that falls, but the magnitude of gravity is {gravity:g}"
            f" and ball.gravity_scale is {ball.gravity_scale:g}"
        )
    origin = complex(*check.pair("start", start))
    forward = up * (1j if check.flag("left", left) else -1j)
    tracer = PathTracer(scene, ball, None)
    distance = launch_solver.find_max_range(
        *tracer.kernel_arguments, origin, forward, up, speed, height, elevation is not None
    )
    return max(distance, 0.0)


def launch_velocity(
    start: Sequence[float], target: Sequence[float], time: float, gravity: Sequence[float]
) -> tuple[float, ...]:
    """Return the velocity in m/s that reaches `target` from `start` (metres) in `time` seconds.

    This is the closed form for a constant acceleration `gravity` (m/s²), in 2D or 3D. A scene
    integrates in discrete steps, so use `aim` there. Raises ValueError unless `time` is positive
    and the three vectors are all 2D or all 3D.

    >>> launch_velocity((0, 0, 0), (10, 0, 4), 2, gravity=(0, -10, 0))
    (5.0, 10.0, 2.0)
    """
    time = check.positive("time", time)
    arguments = {"start": start, "target": target, "gravity": gravity}
    vectors = [check.array(name, value) for name, value in arguments.items()]
    if {vector.shape for vector in vectors} not in ({(2,)}, {(3,)}):
        raise ValueError(f"start, target and gravity must all be 2D or all 3D, not {arguments}")
    start_point, target_point, acceleration = vectors
    return tuple(((target_point - start_point) / time - acceleration * time / 2).tolist())
