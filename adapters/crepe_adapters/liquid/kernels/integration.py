"""Semi-implicit Euler integration of the particles over one substep.

The inputs are the sorted PARTICLE array, its copy `soa` and the boundary clearances. Velocities
are integrated in `soa` and positions in the PARTICLE array; `integrate_positions` leaves the two
consistent. A particle with a negative clearance is moved by a sweep, and no other is.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crepe.kit import Record, dot, helper, length
from crepe_adapters.liquid.kernels.boundaries import sweep_particle
from crepe_adapters.liquid.kernels.layout import (
    ACCELERATION_X,
    ACCELERATION_Y,
    DENSITY,
    FIXED_POINT_SCALE,
    VELOCITY_X,
    VELOCITY_Y,
    X,
    Y,
)

type Array = NDArray[Any]

# Damping of compressed particles, which brings a pool to rest.
_SETTLING_RATE = 2.0  # 1/s
_MAX_SETTLING_DECELERATION = 0.01  # as a fraction of gravity


@helper
def _store_position(soa: Array, index: int, position: complex, scale: float) -> None:
    soa[X, index] = np.int32(np.int64(position.real * scale)).view(np.float32)
    soa[Y, index] = np.int32(np.int64(position.imag * scale)).view(np.float32)


@helper
def _load_velocity(soa: Array, index: int) -> complex:
    return complex(np.float64(soa[VELOCITY_X, index]), np.float64(soa[VELOCITY_Y, index]))


@helper
def copy_to_soa(particles: Array, soa: Array, smoothing_radius: float) -> None:
    """Write the position and velocity rows of `soa`. `smoothing_radius` is in metres."""
    scale = FIXED_POINT_SCALE / smoothing_radius
    for index in range(len(particles)):
        _store_position(soa, index, particles[index].position, scale)
        velocity = particles[index].velocity
        soa[VELOCITY_X, index], soa[VELOCITY_Y, index] = velocity.real, velocity.imag
    for index in range(len(particles), soa.shape[1]):  # padding, half the int32 range away
        _store_position(soa, index, particles[-1].position + 2**31 / scale * (1 + 1j), scale)
        soa[VELOCITY_X, index] = soa[VELOCITY_Y, index] = 0.0


@helper
def integrate_velocities(soa: Array, dt: float, gravity_magnitude: float, max_speed: float) -> None:
    """Apply the accelerations, the settling damping and `max_speed`.

    The loop uses only float32, so that it is vectorised.
    """
    velocity_x, velocity_y = soa[VELOCITY_X], soa[VELOCITY_Y]
    acceleration_x, acceleration_y = soa[ACCELERATION_X], soa[ACCELERATION_Y]
    compressions = soa[DENSITY]
    dt32 = np.float32(dt)
    max_deceleration = np.float32(_MAX_SETTLING_DECELERATION * gravity_magnitude)
    for index in range(len(compressions)):
        x = velocity_x[index] + acceleration_x[index] * dt32
        y = velocity_y[index] + acceleration_y[index] * dt32
        speed = np.sqrt(x * x + y * y) + np.float32(1e-30)
        speed_loss = min(max_deceleration, np.float32(_SETTLING_RATE) * speed) * dt32
        damped_speed = speed - speed_loss * np.float32(compressions[index] > 0)
        scale = min(damped_speed, np.float32(max_speed)) / speed
        velocity_x[index], velocity_y[index] = x * scale, y * scale


@helper
def sweep_near_boundaries(
    state: Record,
    particles: Array,
    soa: Array,
    proxies: Array,
    runs: Array,
    shapes: Array,
    clearances: Array,
    dt: float,
) -> float:
    """Reduce `clearances` by this substep's motion, and sweep the particles that go below 0.

    Returns the maximum speed of those particles.
    """
    max_speed = 0.0
    for run in runs:
        run_shapes = shapes[run.shape_start : run.shape_end]
        boundary_speed = 0.0
        for shape in run_shapes:
            proxy = proxies[shape.proxy]
            max_lever_arm = (
                length(particles[run.start].position - proxy.centre) + 16 * state.spacing
            )
            tangential_speed = (
                abs(proxy.angular_velocity + proxy.bias_angular_velocity) * max_lever_arm
            )
            linear_speed = length(proxy.velocity + proxy.bias_velocity)
            boundary_speed = max(boundary_speed, linear_speed + tangential_speed)
        for index in range(run.start, run.end):
            particle = particles[index]
            clearances[index] -= (length(_load_velocity(soa, index)) + boundary_speed) * dt
            if clearances[index] < 0.0:
                start = particle.position
                particle.velocity = _load_velocity(soa, index)
                sweep_particle(state, particle, proxies, run_shapes, dt)
                soa[VELOCITY_X, index] = particle.velocity.real
                soa[VELOCITY_Y, index] = particle.velocity.imag
                max_speed = max(max_speed, length(particle.position - start) / dt)
    return max_speed


@helper
def integrate_positions(
    particles: Array, soa: Array, clearances: Array, smoothing_radius: float, dt: float
) -> float:
    """Move the particles that were not swept. Return the maximum speed of all particles."""
    max_speed_squared = 0.0
    scale = FIXED_POINT_SCALE / smoothing_radius
    for index in range(len(particles)):
        particle = particles[index]
        particle.velocity = velocity = _load_velocity(soa, index)
        if clearances[index] >= 0.0:
            particle.position += complex(velocity.real * dt, velocity.imag * dt)
        _store_position(soa, index, particle.position, scale)
        if dot(velocity, velocity) > max_speed_squared:
            max_speed_squared = dot(velocity, velocity)
    return math.sqrt(max_speed_squared)
