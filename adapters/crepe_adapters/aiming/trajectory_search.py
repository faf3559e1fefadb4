"""Obstacle-aware aiming: trajectory prediction, and the search for clear arcs and bank shots."""

import numpy as np

from crepe import GameObject, Scene, VecLike, check
from crepe.table import Records
from crepe_adapters.aiming.kernels.layout import (
    BANK_SHOT_LOG,
    OUT_OF_RANGE,
    BankShotRules,
    Launch,
    ThrowSearchTuple,
)
from crepe_adapters.aiming.targets import Target
from crepe_adapters.aiming.throws import (
    PLAIN_BALL,
    Ball,
    NoThrow,
    PathTracer,
    Throw,
    create_path_buffer,
)
from crepe_adapters.aiming.validation import (
    MAX_STEPS,
    check_duration,
    check_elevation,
    check_target,
    check_throw_arguments,
)
from crepe_adapters.common.limits import MAX_SPEED
from crepe_adapters.common.vertical_motion import check_vertical_motion
lazy from crepe_adapters.aiming.kernels import bank_shots, trajectory_search

BANK_TRIES = 4000
"""The default number of launches that a bank shot search may simulate."""
_MAX_ARC_TIME = 60.0  # seconds
_MAX_BANK_SHOT_TIME = 4.0  # seconds, without a fuse


def predict(
    scene: Scene,
    start: VecLike,
    velocity: VecLike,
    seconds: float = 3.0,
    ball: Ball = PLAIN_BALL,
    *,
    by: GameObject | None = None,
    elevation: float | None = None,
    vertical_speed: float = 0.0,
) -> Throw:
    """Return the trajectory of `ball` over `seconds`, with bounces, without changing `scene`.

    `start` (metres) and `velocity` (m/s) are in the world frame. The path ends early if the ball
    hits a dynamic body. It does not collide with the thrower (instigator) `by`. In a top-down
    scene, it starts `elevation` metres above the ground, rising at `vertical_speed` m/s. Raises
    ValueError or TypeError for an invalid argument, such as `vertical_speed` without `elevation`.
    """
    check_throw_arguments(scene, ball, by)
    start = check.vector("start", start)
    velocity = check.vector("velocity", velocity)
    check_elevation("elevation", elevation, ball)
    vertical_motion = check_vertical_motion(elevation, vertical_speed)
    launch = Launch(complex(*start), complex(*velocity), *vertical_motion)
    steps = check_duration(scene, "seconds", seconds)
    return PathTracer(scene, ball, by).trace_trajectory(launch, steps)


def find_throw(
    scene: Scene,
    start: VecLike,
    target: Target,
    max_speed: float = 25.0,
    ball: Ball = PLAIN_BALL,
    bounces: int = 0,
    fuse: float | None = None,
    *,
    by: GameObject | None = None,
    target_velocity: VecLike | None = None,
    min_time: float = 0.0,
    within: float = 0.25,
    tries: int = BANK_TRIES,
    elevation: float | None = None,
    target_elevation: float | None = None,
) -> Throw | NoThrow:
    """Return the unobstructed arc of `ball` with the shortest flight time, or else a NoThrow.

    It runs from the world point `start` in `scene` to `target`, a world point or an object, at up
    to `max_speed` m/s and in at least `min_time` seconds. `fuse` fixes the flight time in seconds;
    without one, a target object is not an obstacle. If no arc is clear and `bounces` or `fuse` is
    given, up to `tries` launches are searched for a bank shot: one that bounces at most `bounces`
    times, may roll, and comes `within` that many metres of the target, at the end of any fuse.
    `by`, `target_velocity`, `elevation` and `target_elevation` are as for `aim`. Raises ValueError
    or TypeError for an invalid argument.
    """
    check_throw_arguments(scene, ball, by)
    origin = complex(*check.pair("start", start))
    start_elevation = check_elevation("elevation", elevation, ball)
    motion = check_target(scene, target, target_velocity, ball, elevation, target_elevation)
    max_speed = check.number("max_speed", max_speed, check.MIN_POSITIVE, MAX_SPEED)
    bounces = check.whole("bounces", bounces, 0, 1000)
    within = check.positive("within", within)
    min_steps = 1
    if check.non_negative("min_time", min_time):
        min_steps = check_duration(scene, "min_time", min_time)
    max_steps = max(min(int(_MAX_ARC_TIME * scene.rate), MAX_STEPS), min_steps)
    tries = check.whole("tries", tries, 300, 10_000_000)
    has_fuse = fuse is not None
    if fuse is not None:
        min_steps = max_steps = check_duration(scene, "fuse", check.number("fuse", fuse, min_time))

    search = origin, start_elevation, motion[:], max_speed
    target_object = target if isinstance(target, GameObject) and not has_fuse else None
    tracer = PathTracer(scene, ball, by, target_object)
    points = create_path_buffer(max_steps)
    launch_values, steps, shape_index, is_exact = trajectory_search.find_clear_arc(
        *tracer.kernel_arguments, search, min_steps, points, tracer.thrower_count
    )
    hit_object = None if shape_index else target_object
    launch = Launch(*launch_values)
    throw = tracer.create_throw(launch, points[: steps + 1], 0, hit_object, is_exact)
    if not shape_index:
        return throw
    obstacle = None if shape_index == OUT_OF_RANGE else scene.collider_of(shape_index).owner

    if (bounces or has_fuse) and not ball.sticks:
        steps = max_steps if has_fuse else max(round(_MAX_BANK_SHOT_TIME * scene.rate), 1)
        rules = bounces, has_fuse, within
        log = np.empty(tries, BANK_SHOT_LOG)
        throw, miss = find_bank_shot(scene, search, ball, by, steps, rules, log)
        if miss <= within:
            return throw
    if obstacle is None:
        return NoThrow(f"out of range at {max_speed:g} m/s", throw)
    return NoThrow(f"blocked by {obstacle}", throw, obstacle)


def find_bank_shot(
    scene: Scene,
    search: ThrowSearchTuple,
    ball: Ball,
    by: GameObject | None,
    max_steps: int,
    rules: BankShotRules,
    log: Records,
) -> tuple[Throw, float]:
    """Return the best throw found, and its miss in metres, plus a penalty if it breaks `rules`.

    `log` has a BANK_SHOT_LOG row for each launch that the search may simulate.
    """
    tracer = PathTracer(scene, ball, by)
    velocity, vertical_speed, miss, closest_step = bank_shots.find_bank_shot(
        *tracer.kernel_arguments, search, rules, create_path_buffer(max_steps), log
    )
    start, start_elevation, _, _ = search
    _, has_fuse, _ = rules
    launch = Launch(start, velocity, start_elevation, vertical_speed)
    return tracer.trace_trajectory(launch, max_steps if has_fuse else closest_step), miss
