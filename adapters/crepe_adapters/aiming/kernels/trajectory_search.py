"""Linear scan over integer flight times for the shortest unobstructed arc, with shape casts.

The inputs are a ThrowSearch and a range of step counts. For each count, the launch is solved
without fluid volumes, corrected for the volumes near its arc, and tested against obstacles. The
scan ends at the first clear arc, or once the launch speed is over the limit and increasing.

A flight with no drag and no volumes is linear in its launch velocity. A table of basis terms then
determines both the launch and any point of its arc in closed form. `basis` is that table's address.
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
    find_first_path_hit,
    get_address,
    get_array_signature,
    get_path_hit_fraction,
    get_path_position,
    get_shape_index,
    helper,
    integrate_velocity,
    kernel,
    length,
    row,
)
from crepe.table import record
from crepe.vec import Floats
from crepe_adapters.aiming.kernels.flight import (
    Flight,
    exclude_volumes,
    get_projectile_state,
    get_target_position,
    get_vertical_flight,
    get_world,
    has_volumes,
    initialize_path,
    integrate_path,
    prepare_flight,
    replace_volumes,
    step_free_velocity,
    unpack_search,
)
from crepe_adapters.aiming.kernels.layout import (
    BALL_SIGNATURE,
    LAUNCH_SIGNATURE,
    OUT_OF_RANGE,
    PATH_SIGNATURE,
    SEARCH_SIGNATURE,
    Launch,
    LaunchTuple,
    ThrowSearch,
    ThrowSearchTuple,
)
from crepe_adapters.aiming.kernels.shooting_method import (
    FULL_PRECISION,
    Estimate,
    StopCriteria,
    get_vacuum_estimate,
    solve_launch,
    solve_vertical_speed,
)
from crepe_adapters.aiming.kernels.trajectory import is_predictable
from crepe_adapters.fluid_volumes.kernels.layout import FLUID_VOLUME
from crepe_adapters.fluid_volumes.kernels.queries import (
    FluidVolumeArray,
    FluidVolumeSpan,
    get_volume,
    overlaps_aabb,
    overlaps_swept_aabb,
)


class _Arc(NamedTuple):
    launch: Launch
    steps: int
    end: complex  # the target's position after `steps`


class _Obstruction(NamedTuple):
    """The first hit of a shape cast along a path."""

    step: int
    shape: int  # its address, or 0 if the path is clear
    fraction: float  # of that step


class _History(NamedTuple):
    """The solutions for the last two flight times."""

    latest: Estimate
    previous: Estimate


class _BasisVelocities(NamedTuple):
    """The time derivatives of the _BASIS fields."""

    drop: complex
    coast_time: complex  # the real part
    vertical_drop: complex  # the imaginary part


_BASIS = record(drop="c16", coast_time="f8", vertical_drop="f8")
"""After n steps, a linear flight's displacement is `drop + velocity * coast_time` of row n."""

_COARSE_TOLERANCE = 1e-4  # metres, to which an arc is solved until it is known to be clear
_VOLUME_SPEED_FACTOR = 1.5  # volumes are assumed to reduce the launch speed by at most this factor
_MAX_BACKOFF_TIME = 0.25  # seconds: bounds the flight times skipped after failures among volumes
_CHUNK_STEPS = 8  # steps of an arc that share one test against a volume
_VOLUME_SIZE = FLUID_VOLUME.itemsize
_NO_ESTIMATE = Estimate(complex(math.inf, 0.0), 0j, 0j)
_EMPTY_HISTORY = _History(_NO_ESTIMATE, _NO_ESTIMATE)
_NO_OBSTRUCTION = _Obstruction(0, 0, 0.0)


@helper
def _extend_basis(
    flight: Flight, basis: int, step: int, velocities: _BasisVelocities
) -> _BasisVelocities:
    """Write row `step` from the `velocities` at the previous row. Returns those at this row."""
    previous = row(_BASIS, basis, step - 1)
    terms = row(_BASIS, basis, step)
    terms.drop = previous.drop + velocities.drop * flight.dt
    terms.coast_time = previous.coast_time + velocities.coast_time.real * flight.dt
    terms.vertical_drop = previous.vertical_drop + velocities.vertical_drop.imag * flight.dt
    return _BasisVelocities(
        step_free_velocity(flight, velocities.drop),
        integrate_velocity(velocities.coast_time, 0j, 0j, flight.damping, 0.0, flight.dt),
        step_free_velocity(get_vertical_flight(flight), velocities.vertical_drop),
    )


@helper
def _evaluate_basis(path: int, basis: int, launch: Launch, step: int) -> None:
    """Write the position and the elevation of a linear flight to point `step` of `path`."""
    point = row(PATH_POINT, path, step)
    terms = row(_BASIS, basis, step)
    point.position = launch.position + terms.drop + launch.velocity * terms.coast_time
    point.elevation = (
        launch.elevation + terms.vertical_drop + launch.vertical_speed * terms.coast_time
    )


@helper
def _extrapolate_estimate(history: _History, fallback: Estimate) -> Estimate:
    """Extrapolate `history` linearly to the next flight time, if both of its solutions exist."""
    latest, previous = history
    if not length(latest.velocity) + length(previous.velocity) < math.inf:
        return fallback
    return Estimate(2 * latest.velocity - previous.velocity, latest.jacobian_x, latest.jacobian_y)


@helper
def _get_speed(launch: Launch) -> float:
    return math.sqrt(dot(launch.velocity, launch.velocity) + launch.vertical_speed**2)


@helper
def _limit_speed(launch: Launch, max_speed: float) -> Launch:
    """Scale a launch that is too fast down to `max_speed`."""
    speed = _get_speed(launch)
    velocity = launch.velocity * (max_speed / speed)
    vertical_speed = launch.vertical_speed * max_speed / speed
    return Launch(launch.position, velocity, launch.elevation, vertical_speed)


@helper
def _solve_free_arc(
    flight: Flight, search: ThrowSearch, basis: int, steps: int, history: _History
) -> tuple[_Arc, Estimate]:
    """Solve the arc of `steps` without volumes: in closed form, or with drag by shooting."""
    end = get_target_position(search.target, steps * flight.dt)
    displacement = end - search.start
    elevation_gain = search.target.elevation - search.start_elevation
    if flight.drag > 0.0:
        guess = _extrapolate_estimate(history, get_vacuum_estimate(flight, displacement, steps))
        criteria = StopCriteria(_COARSE_TOLERANCE, FULL_PRECISION.divergence_speed)
        estimate = solve_launch(
            exclude_volumes(flight), search.start, displacement, steps, guess, criteria
        )
        vertical_speed = solve_vertical_speed(flight, elevation_gain, steps)
    else:
        terms = row(_BASIS, basis, steps)
        velocity = (displacement - terms.drop) / terms.coast_time
        estimate = Estimate(velocity, complex(terms.coast_time), 1j * terms.coast_time)
        vertical_speed = 0.0
        if not math.isnan(elevation_gain):
            vertical_speed = (elevation_gain - terms.vertical_drop) / terms.coast_time
    launch = Launch(search.start, estimate.velocity, search.start_elevation, vertical_speed)
    return _Arc(launch, steps, end), estimate


@helper
def _refine_arc(
    flight: Flight, arc: _Arc, guess: Estimate, criteria: StopCriteria
) -> tuple[_Arc, Estimate]:
    """Solve `arc` again in `flight`. Volumes do not affect its vertical speed."""
    start, _, elevation, vertical_speed = arc.launch
    estimate = solve_launch(flight, start, arc.end - start, arc.steps, guess, criteria)
    launch = Launch(start, estimate.velocity, elevation, vertical_speed)
    return _Arc(launch, arc.steps, arc.end), estimate


@helper
def _may_overlap_water(flight: Flight, basis: int, arc: _Arc) -> bool:
    """Test the AABB of a linear arc, which is its chord plus a fraction of the negated drop."""
    start = arc.launch.position
    drop = row(_BASIS, basis, arc.steps).drop
    chord = arc.end - start
    half_size = complex(abs(chord.real) + abs(drop.real), abs(chord.imag) + abs(drop.imag)) * 0.5
    half_size += 2 * get_projectile_state(flight).min_extent * (1 + 1j)
    for index in range(flight.volumes.row_count):
        volume = get_volume(flight.volumes, index)
        if volume.density and overlaps_aabb(volume, (start + arc.end - drop) * 0.5, half_size):
            return True
    return False


@helper
def _select_nearby_volumes(
    flight: Flight, path: int, basis: int, arc: _Arc, last_step: int
) -> Flight:
    """Keep the shortest span of volumes with all that are near the free `arc` up to `last_step`."""
    if not (flight.drag > 0.0 or _may_overlap_water(flight, basis, arc)):
        return exclude_volumes(flight)
    initialize_path(path, arc.launch)
    if flight.drag > 0.0:
        integrate_path(exclude_volumes(flight), path, 0, arc.steps)
    else:
        for step in range(0, last_step + _CHUNK_STEPS, _CHUNK_STEPS):
            _evaluate_basis(path, basis, arc.launch, min(step, last_step))
    # The second term bounds the arc's deviation from the chord of a chunk.
    radius = get_projectile_state(flight).min_extent
    margin = 2 * radius + length(flight.gravity) * (_CHUNK_STEPS * flight.dt) ** 2 / 4
    lower = upper = get_path_position(path, last_step)
    for step in range(0, last_step, _CHUNK_STEPS):
        point = get_path_position(path, step)
        lower = complex(min(lower.real, point.real), min(lower.imag, point.imag))
        upper = complex(max(upper.real, point.real), max(upper.imag, point.imag))
    centre, half_size = (lower + upper) * 0.5, (upper - lower) * 0.5 + margin * (1 + 1j)
    first_index, end_index = flight.volumes.row_count, 0
    for index in range(flight.volumes.row_count):
        volume = get_volume(flight.volumes, index)
        if not (volume.density + flight.drag > 0.0 and overlaps_aabb(volume, centre, half_size)):
            continue
        for step in range(0, last_step, _CHUNK_STEPS):
            start = get_path_position(path, step)
            end = get_path_position(path, min(step + _CHUNK_STEPS, last_step))
            if overlaps_swept_aabb(volume, start, end, margin):
                first_index, end_index = min(first_index, index), index + 1
                break
    address = flight.volumes.address + first_index * _VOLUME_SIZE
    return replace_volumes(flight, FluidVolumeSpan(address, max(end_index - first_index, 0)))


@helper
def _find_obstruction(
    flight: Flight, query_filter: Filter, path: int, basis: int, arc: _Arc, previous: _Obstruction
) -> _Obstruction:
    """Shape-cast `arc`. If it is clear, `path` holds all of its points.

    The `previous` arc's obstruction is tested first, because it most likely blocks this arc at
    about the same step. `basis` is 0 unless the flight is linear.
    """
    world = get_world(flight)
    initialize_path(path, arc.launch)
    if previous.shape:
        first_step, last_step = max(previous.step - 1, 0), min(previous.step + 3, arc.steps)
        if basis:
            for step in range(first_step, last_step + 1):
                _evaluate_basis(path, basis, arc.launch, step)
        else:
            integrate_path(flight, path, 0, last_step)
        for step in range(first_step, last_step):
            fraction = get_path_hit_fraction(world, previous.shape, path, step)
            if fraction < math.inf:
                return _Obstruction(step, previous.shape, fraction)
        initialize_path(path, arc.launch)
    integrate_path(flight, path, 0, arc.steps)
    return _Obstruction(*find_first_path_hit(world, query_filter, path, 0, arc.steps))


@helper
def _get_remaining_distance(path: int, arc: _Arc, obstruction: _Obstruction) -> float:
    """Return the distance from the point of `obstruction` to the end of `arc`."""
    point = get_path_position(path, obstruction.step)
    translation = get_path_position(path, obstruction.step + 1) - point
    return length(arc.end - point - translation * obstruction.fraction)


@helper
def _scan_flight_times(
    flight: Flight,
    query_filter: Filter,
    search: ThrowSearch,
    path: int,
    basis: int,
    min_steps: int,
    max_steps: int,
) -> tuple[Launch, int, int]:
    """Return a launch, its step count, and its blocking shape: an address, 0 or OUT_OF_RANGE."""
    max_speed = search.max_speed
    max_free_speed = max_speed * (_VOLUME_SPEED_FACTOR if has_volumes(flight) else 1.0)
    volume_criteria = StopCriteria(_COARSE_TOLERANCE, 2.0 * max_free_speed)
    has_drag = flight.drag > 0.0
    velocities = _BasisVelocities(0j, 1 + 0j, 0j)
    free_history = volume_history = _EMPTY_HISTORY
    free_speed = math.inf
    obstruction = _NO_OBSTRUCTION
    backoff_steps = 0
    next_attempt = 0
    best = Launch(search.start, 0j, search.start_elevation, 0.0), min_steps, OUT_OF_RANGE
    min_speed = min_distance = math.inf
    is_any_in_range = False
    for steps in range(1, max_steps + 1):
        velocities = _extend_basis(flight, basis, steps, velocities)
        if steps < min_steps:
            continue

        # Solve without volumes. A linear arc is cheap enough to test for obstacles at once.
        arc, estimate = _solve_free_arc(flight, search, basis, steps, free_history)
        free_history = _History(estimate, free_history.latest)
        previous_speed, free_speed = free_speed, _get_speed(arc.launch)
        if free_speed > max_free_speed and free_speed > previous_speed * (1 + 1e-9):
            break
        local_flight = exclude_volumes(flight)
        last_step = steps
        if not has_drag and free_speed <= max_speed:
            obstruction = _find_obstruction(
                local_flight, query_filter, path, basis, arc, obstruction
            )
            if obstruction.shape:  # water beyond it is assumed not to make the arc clear it
                last_step = obstruction.step + 1

        # Correct for the nearby volumes, with exponential backoff after failures.
        if has_volumes(flight) and free_speed <= max_free_speed:
            local_flight = _select_nearby_volumes(flight, path, basis, arc, last_step)
        if not has_volumes(local_flight):
            volume_history = _EMPTY_HISTORY
        elif steps < next_attempt:
            continue
        else:
            guess = _extrapolate_estimate(volume_history, estimate)
            arc, estimate = _refine_arc(local_flight, arc, guess, volume_criteria)
            volume_history = _History(estimate, volume_history.latest)
            backoff_steps = min(2 * backoff_steps + 1, int(_MAX_BACKOFF_TIME / flight.dt))
            if length(estimate.velocity) != math.inf:
                backoff_steps = 0
            next_attempt = steps + 1 + backoff_steps // 2

        # Test a nonlinear arc. If it is clear, solve it exactly among all volumes and test again.
        if (has_drag or has_volumes(local_flight)) and _get_speed(arc.launch) <= max_speed:
            obstruction = _find_obstruction(local_flight, query_filter, path, 0, arc, obstruction)
            if not obstruction.shape:
                arc, estimate = _refine_arc(flight, arc, estimate, FULL_PRECISION)
                obstruction = _NO_OBSTRUCTION
                if not _get_speed(arc.launch) > max_speed:
                    obstruction = _find_obstruction(flight, query_filter, path, 0, arc, obstruction)

        # The best failure is the arc blocked nearest to the target, or else the slowest launch.
        speed = _get_speed(arc.launch)
        if speed > max_speed:
            if not is_any_in_range and speed < min_speed:
                best = _limit_speed(arc.launch, max_speed), steps, OUT_OF_RANGE
                min_speed = speed
        elif obstruction.shape:
            distance = _get_remaining_distance(path, arc, obstruction)
            if not is_any_in_range or distance < min_distance:
                best = arc.launch, steps, obstruction.shape
                min_distance = distance
            is_any_in_range = True
        else:
            return arc.launch, steps, 0
    return best


@kernel(
    f"Tuple(({LAUNCH_SIGNATURE}, i8, i8, b1))(i8, {FILTER}, {get_array_signature(FLUID_VOLUME)},"
    f" {BALL_SIGNATURE}, {SEARCH_SIGNATURE}, i8, {PATH_SIGNATURE}, i8)"
)
def find_clear_arc(
    world_address: int,
    query_filter: Filter,
    volume_array: FluidVolumeArray,
    ball: ProjectileParameters,
    search_values: ThrowSearchTuple,
    min_steps: int,
    points: Floats,
    thrower_count: int,
) -> tuple[LaunchTuple, int, int, bool]:
    """Return a launch, its step count, the index of its blocking shape, and whether it is exact.

    The index is 0 for a clear arc, and OUT_OF_RANGE if no arc is within the speed limit. Otherwise
    the arc is the one that is blocked nearest to the target. The length of `points` sets the
    maximum flight time, and it receives the arc.
    """
    search = unpack_search(search_values)
    has_elevation = not math.isnan(search.start_elevation)
    flight = prepare_flight(world_address, query_filter, volume_array, ball, has_elevation)
    path = get_address(points)
    basis: NDArray[Any] = np.empty(len(points), _BASIS)
    basis[0].drop, basis[0].coast_time, basis[0].vertical_drop = 0j, 0.0, 0.0
    launch, steps, shape = _scan_flight_times(
        flight, query_filter, search, path, get_address(basis), min_steps, len(points) - 1
    )
    basis[0].coast_time = 0.0  # keeps `basis` alive: Numba frees an array after its last use
    launch_values = launch.position, launch.velocity, launch.elevation, launch.vertical_speed
    if not shape:
        is_exact = is_predictable(flight, query_filter, thrower_count, path, steps)
        return launch_values, steps, 0, is_exact
    initialize_path(path, launch)
    integrate_path(flight, path, 0, steps)
    shape_index = (
        OUT_OF_RANGE if shape == OUT_OF_RANGE else get_shape_index(get_world(flight), shape)
    )
    return launch_values, steps, shape_index, False
