"""Root finding over the flight time (Illinois method and golden-section search) for free flight.

The input is an array of LAUNCH_REQUEST rows. The shooting method finds the launch for each flight
time, and the outer search finds the time at which that launch has the requested speed, apex or
angle. Times are in steps and may be fractional. Obstacles are ignored.

With an elevation, a constraint applies to the launch's profile: the complex number whose real part
is the ground speed and whose imaginary part is the vertical speed.
"""

import math
from typing import Any, NamedTuple

from numpy.typing import NDArray

from crepe.kit import (
    FILTER,
    Filter,
    ProjectileParameters,
    cross,
    dot,
    get_array_signature,
    helper,
    kernel,
    length,
    unit,
)
from crepe_adapters.aiming.kernels.flight import (
    Flight,
    Motion,
    exclude_volumes,
    get_angular_decay,
    get_displacement,
    get_target_position,
    get_vertical_flight,
    has_volumes,
    prepare_flight,
    step_flight,
)
from crepe_adapters.aiming.kernels.launch_scan import scan_launches
from crepe_adapters.aiming.kernels.layout import (
    BALL_SIGNATURE,
    BY_ANGLE,
    BY_APEX,
    BY_TIME,
    HIGH_ARC,
    LAUNCH_REQUEST,
    TargetMotion,
)
from crepe_adapters.aiming.kernels.shooting_method import (
    FULL_PRECISION,
    get_vacuum_estimate,
    solve_launch,
    solve_vertical_speed,
)
from crepe_adapters.common.limits import MAX_SPEED
from crepe_adapters.fluid_volumes.kernels.layout import FLUID_VOLUME
from crepe_adapters.fluid_volumes.kernels.queries import FluidVolumeArray


class _Problem(NamedTuple):
    flight: Flight
    start: complex
    target: TargetMotion
    elevation_gain: float  # NaN for a launch in the plane


class _Solution(NamedTuple):
    velocity: complex
    vertical_speed: float
    steps: float
    is_solved: bool  # otherwise this is the closest attempt


class _RangeProblem(NamedTuple):
    flight: Flight
    start: complex
    forward: complex  # a unit vector, as `up` is
    up: complex
    speed: float
    height: float  # of the landing above `start`
    has_elevation: bool


_MAX_FLIGHT_TIME = 300.0  # seconds
_MAX_FLIGHT_TIME_AMONG_VOLUMES = 15.0
_INVERSE_GOLDEN_RATIO = (math.sqrt(5) - 1) / 2
_MAX_RECOVERED_DEPTH = 100.0  # metres below the landing height, from which no volume lifts a ball
_RETRY_COUNT = 40
_RANGE_SAMPLE_COUNT = 90  # of the launch angle, because volumes may give the range several maxima


@helper
def _get_max_steps(flight: Flight) -> float:
    return (_MAX_FLIGHT_TIME_AMONG_VOLUMES if has_volumes(flight) else _MAX_FLIGHT_TIME) / flight.dt


@helper
def _get_target_offset(problem: _Problem, steps: float) -> complex:
    return get_target_position(problem.target, steps * problem.flight.dt) - problem.start


@helper
def _solve_for_time(problem: _Problem, steps: float) -> tuple[complex, float]:
    """Return the velocity and the vertical speed. Either is infinite if there is no solution."""
    flight = problem.flight
    offset = _get_target_offset(problem, steps)
    estimate = get_vacuum_estimate(flight, offset, steps)
    solution = solve_launch(flight, problem.start, offset, steps, estimate, FULL_PRECISION)
    return solution.velocity, solve_vertical_speed(flight, problem.elevation_gain, steps)


@helper
def _solve_profile(problem: _Problem, steps: float) -> complex:
    """Return the launch's profile, which for a launch in the plane is its velocity."""
    velocity, vertical_speed = _solve_for_time(problem, steps)
    if math.isnan(problem.elevation_gain):
        return velocity
    return complex(length(velocity), vertical_speed)


@helper
def _get_apex_height(problem: _Problem, profile: complex, steps: float) -> float:
    flight = problem.flight
    start = problem.start
    velocity = profile
    if not math.isnan(problem.elevation_gain):
        flight = get_vertical_flight(flight)
        start = 0j
        velocity = 1j * profile.imag
    up = -unit(flight.gravity)
    angular_decay = get_angular_decay(flight)
    motion = Motion(start, velocity, 0.0)
    max_height = 0.0
    for step in range(math.ceil(steps)):
        previous = motion.position
        motion = step_flight(flight, motion, angular_decay)
        position = previous + (motion.position - previous) * min(steps - step, 1.0)
        max_height = max(max_height, dot(up, position - start))
    return max_height


@helper
def _get_residual(problem: _Problem, steps: float, mode: int, constraint: complex) -> float:
    """Return the signed constraint error of the launch whose flight time is `steps`."""
    profile = _solve_profile(problem, steps)
    is_finite = length(profile) < math.inf
    if mode == BY_ANGLE:
        return cross(constraint, unit(profile)) if is_finite else math.nan
    if mode == BY_APEX:
        if not is_finite:
            return -math.inf
        return _get_apex_height(problem, profile, steps) - constraint.real - 1e-9
    return length(profile) - constraint.real


@helper
def _find_root(problem: _Problem, a: float, b: float, mode: int, constraint: complex) -> float:
    """Return the flight time of zero residual in the bracket [a, b], by the Illinois method."""
    residual_a = _get_residual(problem, a, mode, constraint)
    residual_b = _get_residual(problem, b, mode, constraint)
    for iteration in range(100):
        steps = (a * residual_b - b * residual_a) / (residual_b - residual_a)
        if not min(a, b) < steps < max(a, b) or iteration % 4 == 3:
            steps = 0.5 * (a + b)
        residual = _get_residual(problem, steps, mode, constraint)
        if (residual > 0.0) == (residual_b > 0.0):
            residual_a *= 0.5
        else:
            a, residual_a = b, residual_b
        b, residual_b = steps, residual
        if abs(residual) < 1e-12 or abs(a - b) < 1e-13 * b:
            break
    return b


@helper
def _find_min_speed_time(problem: _Problem, lower: float, upper: float) -> float:
    """Return the flight time in [lower, upper] of minimum speed, by golden-section search."""
    for _ in range(30):
        left = upper - _INVERSE_GOLDEN_RATIO * (upper - lower)
        right = lower + _INVERSE_GOLDEN_RATIO * (upper - lower)
        if length(_solve_profile(problem, left)) < length(_solve_profile(problem, right)):
            upper = right
        else:
            lower = left
    return 0.5 * (lower + upper)


@helper
def _find_time_for_speed(problem: _Problem, mode: int, speed: float) -> tuple[float, bool]:
    """Return the time of the arc `mode` and True, or that of the slowest launch and False."""
    max_steps = _get_max_steps(problem.flight)
    constraint = complex(speed)
    distance = length(_get_target_offset(problem, 0.0))

    # The launch speed falls and then rises with the flight time. Find a time within `speed`.
    steps = 1e-3 * min(distance / (speed * problem.flight.dt), 1.0) + 1e-12
    second_previous_steps = previous_steps = steps
    previous_speed = math.inf
    while steps < max_steps:
        required_speed = length(_solve_profile(problem, steps))
        if required_speed <= speed:
            break
        if required_speed > previous_speed * (1 + 1e-9):
            previous_steps = second_previous_steps
            steps = _find_min_speed_time(problem, second_previous_steps, steps)
            break
        second_previous_steps, previous_steps = previous_steps, steps
        previous_speed = required_speed
        steps *= 1.5
    if steps >= max_steps:
        return previous_steps, False
    if length(_solve_profile(problem, steps)) > speed * (1 + 1e-9):
        return steps, False

    # A target at the start has no low arc, and without gravity there is no high arc.
    lower = upper = steps
    while (mode == HIGH_ARC or previous_steps == steps) and upper < max_steps:
        lower, upper = upper, 1.5 * upper
        if length(_solve_profile(problem, upper)) > speed:
            return _find_root(problem, lower, upper, mode, constraint), True
    return _find_root(problem, previous_steps, steps, mode, constraint), previous_steps < steps


@helper
def _find_time_for_angle_or_apex(
    problem: _Problem, mode: int, constraint: complex
) -> tuple[float, bool]:
    """Return the shortest valid flight time and True, or that of the slowest launch and False."""
    previous_steps = 0.0
    previous_residual = math.nan
    steps = 1e-3
    while steps < _get_max_steps(problem.flight):
        residual = _get_residual(problem, steps, mode, constraint)
        if mode == BY_APEX and residual > 0.0 and not previous_steps:
            break
        if (residual > 0.0 >= previous_residual) or (residual <= 0.0 < previous_residual):
            root = _find_root(problem, previous_steps, steps, mode, constraint)
            profile = _solve_profile(problem, root)
            # The angle's residual is also 0 for a launch in the opposite direction.
            if mode == BY_APEX or dot(constraint, unit(profile)) > 1 - 1e-9:
                return root, True
        previous_steps = steps
        previous_residual = residual
        steps *= 1.3
    min_speed_steps, _ = _find_time_for_speed(problem, HIGH_ARC, 1e-9)
    return min_speed_steps, False


@helper
def _solve_problem(problem: _Problem, mode: int, constraint: complex) -> _Solution:
    if mode == BY_TIME:
        steps = constraint.real
        is_solved = True
    elif mode in (BY_ANGLE, BY_APEX):
        steps, is_solved = _find_time_for_angle_or_apex(problem, mode, constraint)
    else:
        steps, is_solved = _find_time_for_speed(problem, mode, constraint.real)
    velocity, vertical_speed = _solve_for_time(problem, steps)
    speed = math.hypot(length(velocity), vertical_speed)
    if not speed < math.inf:
        estimate = get_vacuum_estimate(problem.flight, _get_target_offset(problem, steps), steps)
        velocity, vertical_speed = unit(estimate.velocity) * MAX_SPEED, 0.0
        speed = length(velocity)
        is_solved = False
    if mode == BY_APEX and has_volumes(problem.flight):  # the search may end at a discontinuity
        is_solved &= abs(_get_residual(problem, steps, mode, constraint)) < 1e-6
    if mode in (BY_TIME, BY_ANGLE, BY_APEX):
        return _Solution(velocity, vertical_speed, steps, is_solved)
    if not speed:
        return _Solution(1j * constraint.real, 0.0, steps, is_solved)
    scale = constraint.real / speed
    is_solved &= abs(scale - 1.0) < 1e-7
    return _Solution(velocity * scale, vertical_speed * scale, steps, is_solved)


@helper
def _solve_among_volumes(problem: _Problem, mode: int, constraint: complex) -> _Solution:
    """Try `_solve_problem`, and then for a launch in the plane the fallbacks that water needs."""
    solution = _solve_problem(problem, mode, constraint)
    flight, start, target, elevation_gain = problem
    if solution.is_solved or mode == BY_APEX or not math.isnan(elevation_gain):
        return solution
    if mode != BY_TIME:
        for is_first_descent in (True, False):
            velocity, steps = scan_launches(
                flight, start, target, mode, constraint, is_first_descent
            )
            if steps:
                return _Solution(velocity, 0.0, steps, True)
        return solution
    steps = constraint.real
    offset = _get_target_offset(problem, steps)
    for index in range(1, _RETRY_COUNT):  # start from estimates that enter the water ever earlier
        estimate = get_vacuum_estimate(flight, offset, steps * (1.0 - index / _RETRY_COUNT))
        velocity = solve_launch(flight, start, offset, steps, estimate, FULL_PRECISION).velocity
        if length(velocity) < math.inf:
            return _Solution(velocity, 0.0, steps, True)
    return solution


@helper
def _is_deflected(flight: Flight, start: complex, solution: _Solution) -> bool:
    """Return whether the volumes change the end point of `solution`."""
    velocity = solution.velocity
    steps = solution.steps
    free_displacement = get_displacement(exclude_volumes(flight), start, velocity, steps)
    return length(get_displacement(flight, start, velocity, steps) - free_displacement) > 1e-9


@kernel(
    f"void(i8, {FILTER}, {get_array_signature(FLUID_VOLUME)}, {BALL_SIGNATURE},"
    f" i8, {get_array_signature(LAUNCH_REQUEST)})"
)
def solve_requests(
    world_address: int,
    query_filter: Filter,
    volume_array: FluidVolumeArray,
    ball: ProjectileParameters,
    mode: int,
    requests: NDArray[Any],
) -> None:
    """Write the outputs of each row of `requests`. Either all rows have an elevation, or none."""
    has_elevation = len(requests) > 0 and not math.isnan(requests[0].elevation_gain)
    flight = prepare_flight(world_address, query_filter, volume_array, ball, has_elevation)
    for request in requests:
        target = TargetMotion(
            request.target_pivot,
            request.target_velocity,
            request.target_offset,
            request.target_angular_velocity,
            0.0,
        )
        # A flight that intersects no volume is solved faster and more reliably without them.
        problem = _Problem(exclude_volumes(flight), request.start, target, request.elevation_gain)
        solution = _solve_problem(problem, mode, request.constraint)
        is_solved = solution.is_solved
        if len(volume_array) and (not is_solved or _is_deflected(flight, request.start, solution)):
            problem = _Problem(flight, request.start, target, request.elevation_gain)
            corrected = _solve_among_volumes(problem, mode, request.constraint)
            is_solved = corrected.is_solved
            if is_solved:
                solution = corrected
        request.velocity = solution.velocity
        request.vertical_speed = solution.vertical_speed
        request.steps = solution.steps
        request.is_solved = is_solved


@helper
def _get_range(problem: _RangeProblem, angle: float) -> float:
    """Return the forward distance at which a launch descends through `height`, or -infinity."""
    flight, start, forward, up, speed, height, has_elevation = problem
    vertical_flight = get_vertical_flight(flight)
    angular_decay = get_angular_decay(flight)
    up_speed = speed * math.sin(angle)
    forward_velocity = forward * (speed * math.cos(angle))
    velocity = forward_velocity if has_elevation else forward_velocity + up * up_speed
    motion = Motion(start, velocity, 0.0)
    vertical_motion = Motion(0j, 1j * up_speed, 0.0)
    clearance = -height  # the height above the landing
    for _ in range(int(_MAX_FLIGHT_TIME / flight.dt)):
        previous_position = motion.position
        previous_clearance = clearance
        motion = step_flight(flight, motion, angular_decay)
        if has_elevation:
            vertical_motion = step_flight(vertical_flight, vertical_motion, 1.0)
            clearance = vertical_motion.position.imag - height
        else:
            clearance = dot(up, motion.position - start) - height
        if clearance < min(previous_clearance, 0.0):
            if previous_clearance >= 0.0:
                fraction = previous_clearance / (previous_clearance - clearance)
                landing = previous_position + (motion.position - previous_position) * fraction
                return dot(forward, landing - start)
            if not has_volumes(flight):  # only a volume could lift it again
                return -math.inf
        if has_volumes(flight) and clearance < -_MAX_RECOVERED_DEPTH:
            return -math.inf
    return -math.inf if has_volumes(flight) else dot(forward, motion.position - start)


@kernel(
    f"f8(i8, {FILTER}, {get_array_signature(FLUID_VOLUME)}, {BALL_SIGNATURE},"
    " c16, c16, c16, f8, f8, b1)"
)
def find_max_range(
    world_address: int,
    query_filter: Filter,
    volume_array: FluidVolumeArray,
    ball: ProjectileParameters,
    start: complex,
    forward: complex,
    up: complex,
    speed: float,
    height: float,
    has_elevation: bool,
) -> float:
    """Maximise the range over the launch angle, by golden-section search."""
    flight = prepare_flight(world_address, query_filter, volume_array, ball, has_elevation)
    problem = _RangeProblem(flight, start, forward, up, speed, height, has_elevation)
    lower, upper = 0.0, 0.5 * math.pi
    max_distance = -math.inf
    spacing = upper / _RANGE_SAMPLE_COUNT
    for index in range(_RANGE_SAMPLE_COUNT + 1 if len(volume_array) else 0):
        distance = _get_range(problem, index * spacing)
        if distance > max_distance:
            lower, upper = (index - 1) * spacing, (index + 1) * spacing
            max_distance = distance
    for _ in range(40):
        left = upper - _INVERSE_GOLDEN_RATIO * (upper - lower)
        right = lower + _INVERSE_GOLDEN_RATIO * (upper - lower)
        left_distance, right_distance = _get_range(problem, left), _get_range(problem, right)
        lower, upper = (lower, right) if left_distance > right_distance else (left, upper)
        max_distance = max(max_distance, left_distance, right_distance)
    return max_distance
