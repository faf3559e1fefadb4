"""The shooting method with Broyden updates: the launch velocity for a given displacement and time.

The inputs are a Flight, the displacement, the flight time in steps and an initial estimate. Each
trial flight updates the Jacobian. If that makes little progress, the Jacobian is recomputed by
finite differences, and then the step is shortened. An infinite velocity means no solution.
"""

import math
from typing import NamedTuple

from crepe.kit import cross, dot, helper, length
from crepe_adapters.aiming.kernels.flight import (
    Flight,
    get_displacement,
    get_vertical_flight,
    has_volumes,
)
from crepe_adapters.common.limits import MAX_SPEED


class Estimate(NamedTuple):
    """A launch velocity, and the derivatives of the displacement by its X and Y components."""

    velocity: complex
    jacobian_x: complex
    jacobian_y: complex


class StopCriteria(NamedTuple):
    tolerance: float  # metres: the residual at which the iteration has converged
    divergence_speed: float  # m/s: the launch speed at which it is abandoned


FULL_PRECISION = StopCriteria(1e-10, 1e3 * MAX_SPEED)
_MAX_ACCEPTED_RESIDUAL = 1e-7  # metres, for when rounding error prevents FULL_PRECISION
_MAX_ITERATIONS = 80
_MAX_ITERATIONS_AMONG_VOLUMES = 24  # water may leave no solution, and makes a step far costlier
_MIN_STEP_SCALE = 1e-2


@helper
def get_vacuum_estimate(flight: Flight, displacement: complex, steps: float) -> Estimate:
    """Return the closed-form solution for gravity alone."""
    full_steps = math.floor(steps)
    time = steps * flight.dt
    drop = flight.gravity * (flight.dt * flight.dt * full_steps * (steps - 0.5 * (full_steps + 1)))
    return Estimate((displacement - drop) * (1.0 / time), complex(time), 1j * time)


@helper
def solve_launch(
    flight: Flight,
    start: complex,
    displacement: complex,
    steps: float,
    estimate: Estimate,
    criteria: StopCriteria,
) -> Estimate:
    """Refine `estimate` until it moves by `displacement` in `steps`, or make its speed infinite."""
    velocity, jacobian_x, jacobian_y = estimate
    residual = displacement - get_displacement(flight, start, velocity, steps)
    step_scale = 1.0
    is_jacobian_current = False
    for _ in range(_MAX_ITERATIONS_AMONG_VOLUMES if has_volumes(flight) else _MAX_ITERATIONS):
        if (
            length(residual) < criteria.tolerance
            or step_scale < _MIN_STEP_SCALE
            or length(velocity) > criteria.divergence_speed
        ):
            break
        # A Newton step, by Cramer's rule.
        delta = complex(cross(residual, jacobian_y), cross(jacobian_x, residual)) * (
            step_scale / cross(jacobian_x, jacobian_y)
        )
        trial_residual = displacement - get_displacement(flight, start, velocity + delta, steps)
        residual_ratio = length(trial_residual) / length(residual)
        if residual_ratio < 1.0:
            error = residual - trial_residual - jacobian_x * delta.real - jacobian_y * delta.imag
            jacobian_x += error * (delta.real / dot(delta, delta))
            jacobian_y += error * (delta.imag / dot(delta, delta))
            velocity += delta
            residual = trial_residual
            step_scale = 1.0
            is_jacobian_current = False
        if residual_ratio < 0.5:
            continue
        if length(residual) < 0.1 * _MAX_ACCEPTED_RESIDUAL:
            break
        if is_jacobian_current:
            step_scale *= 0.4
        else:
            epsilon = 1e-6 * (1.0 + length(velocity))
            current = displacement - residual
            perturbed_x = get_displacement(flight, start, velocity + epsilon, steps)
            perturbed_y = get_displacement(flight, start, velocity + 1j * epsilon, steps)
            jacobian_x = (perturbed_x - current) / epsilon
            jacobian_y = (perturbed_y - current) / epsilon
            is_jacobian_current = True
    max_residual = max(criteria.tolerance, _MAX_ACCEPTED_RESIDUAL)
    is_solved = length(residual) < max_residual and length(velocity) <= MAX_SPEED
    return Estimate(velocity if is_solved else complex(math.inf, 0.0), jacobian_x, jacobian_y)


@helper
def solve_vertical_speed(flight: Flight, elevation_gain: float, steps: float) -> float:
    """Return the vertical speed that gains `elevation_gain` metres in `steps`.

    Returns 0 if `elevation_gain` is NaN, and infinity if there is no solution.
    """
    if math.isnan(elevation_gain):
        return 0.0
    vertical_flight = get_vertical_flight(flight)
    displacement = 1j * elevation_gain
    estimate = get_vacuum_estimate(vertical_flight, displacement, steps)
    solution = solve_launch(vertical_flight, 0j, displacement, steps, estimate, FULL_PRECISION)
    return solution.velocity.imag if length(solution.velocity) < math.inf else math.inf
