"""Bank shot search by quasi-Monte Carlo sampling with Levenberg-Marquardt refinement.

The inputs are a ThrowSearch, a bounce limit and a miss tolerance. Each round samples launches from
a low-discrepancy sequence that is biased towards the target, and refines the best by damped
Gauss-Newton steps. Some samples lie around the best launch so far, which lets the search cross the
discontinuities that bounces cause. The search is deterministic. It has a budget of launches and a
budget of work, whose unit is one contact step or one chunk of free flight.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crepe.kit import (
    FILTER,
    PATH_POINT,
    Filter,
    ProjectileParameters,
    dot,
    get_address,
    get_array_signature,
    get_path_position,
    get_shape,
    helper,
    kernel,
    length,
    rotation,
    row,
    unit,
)
from crepe.vec import Floats
from crepe_adapters.aiming.kernels.flight import (
    Flight,
    get_projectile_state,
    get_target_position,
    get_world,
    prepare_flight,
    unpack_search,
)
from crepe_adapters.aiming.kernels.layout import (
    BALL_SIGNATURE,
    BANK_SHOT_LOG,
    PATH_SIGNATURE,
    SEARCH_SIGNATURE,
    BankShotRules,
    Launch,
    ThrowSearch,
    ThrowSearchTuple,
)
from crepe_adapters.aiming.kernels.trajectory import extend_trajectory, start_trajectory
from crepe_adapters.fluid_volumes.kernels.layout import FLUID_VOLUME
from crepe_adapters.fluid_volumes.kernels.queries import FluidVolumeArray


class _Problem(NamedTuple):
    flight: Flight
    query_filter: Filter
    search: ThrowSearch
    path: int  # the address of the PATH_POINT rows that every trial reuses
    last_step: int
    max_bounces: int
    has_fuse: bool  # the miss is measured at `last_step`, rather than at the closest approach
    log: int  # the address of BANK_SHOT_LOG rows


class _Candidate(NamedTuple):
    velocity: complex
    vertical_speed: float


class _Outcome(NamedTuple):
    """A trial launch, evaluated at `step`."""

    step: int
    offset: complex  # from the ball to the target
    vertical_offset: float
    cost: float  # the distance, plus a penalty for an invalid path


_SAMPLES_PER_ROUND = 64
_REFINEMENTS_PER_ROUND = 2
_MAX_ITERATIONS = 12  # of one refinement, each of up to four launches
_MAX_LAUNCHES_PER_ROUND = _SAMPLES_PER_ROUND + _REFINEMENTS_PER_ROUND * (4 * _MAX_ITERATIONS + 1)
_WORK_PER_LAUNCH = 3.0  # on average, at 60 steps per second
_TOP_DOWN_WORK_FACTOR = 2.0  # without gravity, the energy bound prunes fewer launches
_STALL_RATIO = 0.95  # a refinement ends if an iteration leaves over this fraction of the cost
_EPSILON = 1e-3  # m/s, for finite differences
_PRUNE_DISTANCE = 2.5  # metres: a launch that must miss by more is abandoned
_MIN_REBOUND_FRACTION = 0.35  # of its speed, that a ball is assumed to keep towards the target
_LOCAL_RADIUS = 0.35  # of the samples around the best launch, as a fraction of the speed limit
_MODAL_SLOPE = 1.6  # the tangent of the most probable launch angle, under gravity
_PLASTIC_RATIO = 1.324717957244746  # the generator of the R2 low-discrepancy sequence
_MIN_PITCH = -0.3  # radians above the ground, for a launch with an elevation
_PITCH_RANGE = 1.6


@helper
def _get_miss_lower_bound(problem: _Problem, step: int, rebound_fraction: float) -> float:
    """Bound the final miss by the ball's energy at `step`.

    The bound is conservative if `rebound_fraction` is 1, and heuristic otherwise.
    """
    flight = problem.flight
    gravity = problem.flight.gravity
    point = row(PATH_POINT, problem.path, step)
    target_position = get_target_position(problem.search.target, problem.last_step * flight.dt)
    offset = target_position - point.position
    surface_speed = point.spin * get_projectile_state(flight).min_extent
    speed_squared = dot(point.velocity, point.velocity) + 0.5 * surface_speed**2
    speed = math.sqrt(speed_squared + 2 * max(dot(gravity, offset), 0.0))
    horizontal_offset = offset - unit(gravity) * dot(unit(gravity), offset)
    approach_speed = max(dot(point.velocity, unit(horizontal_offset)), 0.0)
    speed = min(speed, approach_speed + rebound_fraction * speed)
    speed += length(flight.wind) * (flight.drag > 0.0)
    return float(length(offset) - speed * (problem.last_step - step) * flight.dt)


@helper
def _get_miss(problem: _Problem, step: int) -> tuple[complex, float, float]:
    """Return the target's planar and vertical offsets from the ball, and the squared distance."""
    target = problem.search.target
    offset = get_target_position(target, step * problem.flight.dt) - get_path_position(
        problem.path, step
    )
    vertical_offset = 0.0
    if not math.isnan(problem.search.start_elevation):
        vertical_offset = target.elevation - row(PATH_POINT, problem.path, step).elevation
    return offset, vertical_offset, dot(offset, offset) + vertical_offset * vertical_offset


@helper
def _evaluate_candidate(
    problem: _Problem, candidate: _Candidate, cutoff: float, rebound_fraction: float
) -> _Outcome:
    """Trace and log a launch, until it has too many bounces or must miss by more than `cutoff`."""
    flight, query_filter, search, path, last_step, max_bounces, has_fuse, log = problem
    totals = row(BANK_SHOT_LOG, log, 0)
    totals.count += 1
    row(BANK_SHOT_LOG, log, totals.count).velocity = candidate.velocity
    launch = Launch(
        search.start, candidate.velocity, search.start_elevation, candidate.vertical_speed
    )
    state = start_trajectory(get_world(flight), path, launch)
    while state.step < last_step and not state.hit_shape and state.bounce_count <= max_bounces:
        state = extend_trajectory(flight, query_filter, path, last_step, state)
        totals.work += 1
        if _get_miss_lower_bound(problem, state.step, rebound_fraction) > cutoff:
            break
    best_step = state.step
    offset, vertical_offset, min_distance_squared = _get_miss(problem, best_step)
    for step in range(1, 0 if has_fuse else state.step):
        step_offset, step_vertical_offset, distance_squared = _get_miss(problem, step)
        if distance_squared < min_distance_squared:
            best_step = step
            min_distance_squared = distance_squared
            offset, vertical_offset = step_offset, step_vertical_offset
    is_invalid = state.bounce_count > max_bounces or state.hit_shape != 0
    if has_fuse:
        is_penalized = is_invalid or state.step < last_step
    else:
        is_penalized = is_invalid and best_step == state.step
    cost = math.sqrt(min_distance_squared) + _PRUNE_DISTANCE * is_penalized
    return _Outcome(best_step, offset, vertical_offset, cost)


@helper
def _limit_speed(max_speed: float, velocity: complex, vertical_speed: float) -> _Candidate:
    scale = min(1.0, max_speed / (math.hypot(length(velocity), vertical_speed) + 1e-12))
    return _Candidate(velocity * scale, vertical_speed * scale)


@helper
def _get_gauss_newton_step(
    problem: _Problem, candidate: _Candidate, outcome: _Outcome
) -> _Candidate:
    """Return the change to `candidate`. Elevation is assumed to depend on vertical speed alone."""
    velocity, vertical_speed = candidate
    residual = outcome.offset
    vertical_delta = 0.0
    if abs(outcome.vertical_offset) > _EPSILON:
        trial = _Candidate(velocity, vertical_speed + _EPSILON)
        perturbed = _evaluate_candidate(problem, trial, _PRUNE_DISTANCE, 1.0)
        slope = (outcome.vertical_offset - perturbed.vertical_offset) / _EPSILON
        vertical_delta = min(max(outcome.vertical_offset * slope / (slope**2 + 1e-3), -1.0), 1.0)
        residual += (perturbed.offset - outcome.offset) * (vertical_delta / _EPSILON)
    trial = _Candidate(velocity + _EPSILON, vertical_speed)
    perturbed = _evaluate_candidate(problem, trial, _PRUNE_DISTANCE, 1.0)
    jacobian_x = (outcome.offset - perturbed.offset) / _EPSILON
    trial = _Candidate(velocity + 1j * _EPSILON, vertical_speed)
    perturbed = _evaluate_candidate(problem, trial, _PRUNE_DISTANCE, 1.0)
    jacobian_y = (outcome.offset - perturbed.offset) / _EPSILON

    # Solve the normal equations. They are damped because a rolling ball's Jacobian has rank 1.
    damping = 1e-3 * (dot(jacobian_x, jacobian_x) + dot(jacobian_y, jacobian_y)) + 1e-12
    xx = dot(jacobian_x, jacobian_x) + damping
    xy = dot(jacobian_x, jacobian_y)
    yy = dot(jacobian_y, jacobian_y) + damping
    x, y = dot(jacobian_x, residual), dot(jacobian_y, residual)
    delta = complex(yy * x - xy * y, xx * y - xy * x) * (1.0 / (xx * yy - xy * xy))
    max_delta = 0.2 * problem.search.max_speed
    return _Candidate(delta * min(1.0, max_delta / (length(delta) + 1e-12)), vertical_delta)


@helper
def _refine_candidate(
    problem: _Problem, candidate: _Candidate, tolerance: float
) -> tuple[_Candidate, _Outcome]:
    """Improve `candidate` by damped Gauss-Newton steps with a backtracking line search."""
    outcome = _evaluate_candidate(problem, candidate, _PRUNE_DISTANCE, 1.0)
    delta = _Candidate(0j, 0.0)
    step_scale = 1.0
    for _ in range(_MAX_ITERATIONS):
        if outcome.cost < 0.4 * tolerance or step_scale < 0.1:
            break
        if step_scale == 1.0:
            delta = _get_gauss_newton_step(problem, candidate, outcome)
        trial = _limit_speed(
            problem.search.max_speed,
            candidate.velocity + delta.velocity * step_scale,
            candidate.vertical_speed + delta.vertical_speed * step_scale,
        )
        trial_outcome = _evaluate_candidate(problem, trial, _PRUNE_DISTANCE, 1.0)
        if not trial_outcome.cost < outcome.cost:
            step_scale *= 0.4
            continue
        is_stalled = trial_outcome.cost > _STALL_RATIO * outcome.cost
        candidate = trial
        outcome = trial_outcome
        step_scale = 1.0
        if is_stalled:
            break
    return candidate, outcome


@helper
def _sample_candidate(
    problem: _Problem, index: int, best: _Candidate, best_cost: float
) -> tuple[_Candidate, float]:
    """Return sample `index`, and the rebound fraction with which to prune it."""
    world = get_world(problem.flight)
    gravity = problem.flight.gravity
    start, start_elevation, target, max_speed = problem.search
    angle_sample = 2.0 * (index / _PLASTIC_RATIO % 1.0) - 1.0
    speed_sample = (0.5 + index / _PLASTIC_RATIO**2) % 1.0
    pitch_sample = index * math.sqrt(2.0) % 1.0
    if index % 4 == 0 and best_cost < 2 * _PRUNE_DISTANCE:
        delta = rotation(math.pi * angle_sample) * (_LOCAL_RADIUS * max_speed * speed_sample**2)
        vertical_delta = 0.0
        if not math.isnan(start_elevation):
            vertical_delta = length(delta) * (2.0 * pitch_sample - 1.0)
        vertical_speed = best.vertical_speed + vertical_delta
        return _limit_speed(max_speed, best.velocity + delta, vertical_speed), 1.0
    direction = unit(get_target_position(target, 0.0) - start) - unit(gravity) * _MODAL_SLOPE
    direction = unit(direction) if direction != 0j else 1 + 0j
    rebound_fraction = max(_MIN_REBOUND_FRACTION, get_shape(world.prediction_shape).restitution)
    # Some samples are unbiased and pruned conservatively, in case the solution starts backwards.
    if index % (2 if world.any_shape_restitution or gravity == 0j else 8) == 1:
        rebound_fraction = 1.0
    else:
        angle_sample = 0.3 * angle_sample + 0.7 * angle_sample**5
    velocity = direction * rotation(math.pi * angle_sample) * (max_speed * speed_sample**0.7)
    if math.isnan(start_elevation):
        return _Candidate(velocity, 0.0), rebound_fraction
    pitch = _MIN_PITCH + _PITCH_RANGE * pitch_sample
    candidate = _Candidate(velocity * math.cos(pitch), length(velocity) * math.sin(pitch))
    return candidate, rebound_fraction


@kernel(
    f"Tuple((c16, f8, f8, i8))(i8, {FILTER}, {get_array_signature(FLUID_VOLUME)}, {BALL_SIGNATURE},"
    f" {SEARCH_SIGNATURE}, Tuple((i8, b1, f8)), {PATH_SIGNATURE},"
    f" {get_array_signature(BANK_SHOT_LOG)})"
)
def find_bank_shot(
    world_address: int,
    query_filter: Filter,
    volume_array: FluidVolumeArray,
    ball: ProjectileParameters,
    search_values: ThrowSearchTuple,
    rules: BankShotRules,
    points: Floats,
    log: NDArray[Any],
) -> tuple[complex, float, float, int]:
    """Search until a launch is within the tolerance, or a budget that `len(log)` sets is spent.

    Returns the best velocity and vertical speed, their cost, and the step at which it is measured.
    """
    search = unpack_search(search_values)
    max_bounces, has_fuse, tolerance = rules
    has_elevation = not math.isnan(search.start_elevation)
    flight = prepare_flight(world_address, query_filter, volume_array, ball, has_elevation)
    path = get_address(points)
    last_step = len(points) - 1
    problem = _Problem(
        flight, query_filter, search, path, last_step, max_bounces, has_fuse, get_address(log)
    )
    max_work = _WORK_PER_LAUNCH * len(log) * max(1.0 / (60.0 * flight.dt), 1.0)
    if flight.gravity == 0j:
        max_work *= _TOP_DOWN_WORK_FACTOR
    totals = log[0]
    totals.count = totals.work = 0
    best = _Candidate(0j, 0.0)
    best_cost = math.inf
    best_step = 1
    sample_count = 0
    # The best samples of a round, in order of cost. The last slot receives a rejected sample.
    costs = np.empty(_REFINEMENTS_PER_ROUND + 1)
    velocities = np.zeros(_REFINEMENTS_PER_ROUND + 1, np.complex128)
    vertical_speeds = np.zeros(_REFINEMENTS_PER_ROUND + 1)
    while (
        best_cost > tolerance
        and totals.count + _MAX_LAUNCHES_PER_ROUND < len(log)
        and totals.work < max_work
    ):
        costs[:] = math.inf
        for index in range(sample_count + 1, sample_count + _SAMPLES_PER_ROUND + 1):
            candidate, rebound_fraction = _sample_candidate(problem, index, best, best_cost)
            cutoff = min(costs[_REFINEMENTS_PER_ROUND - 1], _PRUNE_DISTANCE)
            cost = _evaluate_candidate(problem, candidate, cutoff, rebound_fraction).cost
            rank = _REFINEMENTS_PER_ROUND
            while rank and cost < costs[rank - 1]:
                costs[rank] = costs[rank - 1]
                velocities[rank] = velocities[rank - 1]
                vertical_speeds[rank] = vertical_speeds[rank - 1]
                rank -= 1
            costs[rank] = cost
            velocities[rank], vertical_speeds[rank] = candidate
        sample_count += _SAMPLES_PER_ROUND
        for rank in range(_REFINEMENTS_PER_ROUND):
            is_too_far = best_cost < math.inf and costs[rank] > 2 * _PRUNE_DISTANCE
            if best_cost <= tolerance or is_too_far:
                break
            candidate = _Candidate(velocities[rank], vertical_speeds[rank])
            candidate, outcome = _refine_candidate(problem, candidate, tolerance)
            if outcome.cost < best_cost:
                best = candidate
                best_cost = outcome.cost
                best_step = outcome.step
    return best.velocity, best.vertical_speed, best_cost, best_step
