"""Ballistic integrator: explicit Euler with gravity, linear damping and quadratic drag.

The inputs are a velocity, the parameters of those terms and the step's length.

A step first moves a body by its velocity, and then updates the velocity with `integrate_velocity`.
The simulation and every prediction share this function, which is why they agree.
"""

import math

from crepe.native.jit import helper
from crepe.native.vector_math import length

type FlightParameters = tuple[complex, complex, float, float, float]
"""`gravity, wind, damping, drag, dt`: the arguments of `integrate_velocity` after the first."""


@helper
def integrate_velocity(
    velocity: complex, gravity: complex, wind: complex, damping: float, drag: float, dt: float
) -> complex:
    """Return `velocity` (m/s) after a step of `dt` seconds.

    `gravity` (m/s²) includes the body's gravity scale. `damping` is in 1/s. `drag` is in 1/m, and
    acts on the velocity relative to `wind` (m/s).
    """
    damped = velocity * math.exp(-damping * dt) if damping else velocity
    if drag == 0.0:
        return damped + gravity * dt
    drag_fraction = drag * length(velocity - wind) * dt
    result = damped + gravity * dt - (damped - wind) * min(drag_fraction, 0.5)
    if drag_fraction <= 0.5:
        return result
    # Drag above 0.5 is integrated implicitly, which cannot overshoot and keeps the terminal speed.
    return wind + (result - wind) * (1.0 / (0.5 + drag_fraction))


@helper
def get_vertical_flight_parameters(
    parameters: FlightParameters, vertical_gravity: float
) -> FlightParameters:
    """Return `parameters` for the elevation axis, with a downward `vertical_gravity` in m/s².

    With the result, the vertical speed is the imaginary part of a velocity.
    """
    _, _, damping, drag, dt = parameters
    return -1j * vertical_gravity, 0j, damping, drag, dt
