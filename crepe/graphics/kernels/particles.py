"""Explicit Euler integration of particles, and their conversion to draw primitives.

The input is an array of PARTICLE in the world's frame. Every particle in it has an `age` of at
least 0 and less than 1. Integration compacts the array in place, and preserves its order.
"""

import math
from typing import Any

from numpy.typing import NDArray

from crepe.graphics.kernels.layout import MARK, PARTICLE, STROKE
from crepe.native.jit import get_array_signature, helper, kernel

_PARTICLES = get_array_signature(PARTICLE)


@helper
def _collide_with_interval(
    position: float, velocity: float, low: float, high: float, restitution: float
) -> tuple[float, float]:
    """Return the position and the velocity on one axis, after any collision with its limits."""
    if low <= position <= high:
        return position, velocity
    return min(max(position, low), high), -velocity * restitution


@kernel(f"i8({_PARTICLES}, f8, c16, f8, UniTuple(f8, 4), f8)")
def integrate_particles(
    particles: NDArray[Any],
    dt: float,
    acceleration: complex,
    damping: float,
    bounds: tuple[float, ...],
    restitution: float,
) -> int:
    """Advance `particles` by `dt`, move the survivors to the front, and return their count.

    If `restitution` is negative, a particle that leaves the AABB `bounds` is removed.
    """
    left, bottom, right, top = bounds
    damping_factor = math.exp(-damping * dt)
    alive_count = 0
    for particle in particles:
        position = particle.position + particle.velocity * dt
        velocity = particle.velocity * damping_factor + acceleration * dt
        age = particle.age + particle.inverse_lifetime * dt
        if not (left <= position.real <= right and bottom <= position.imag <= top):
            x, vx = _collide_with_interval(position.real, velocity.real, left, right, restitution)
            y, vy = _collide_with_interval(position.imag, velocity.imag, bottom, top, restitution)
            position = complex(x, y)
            velocity = complex(vx, vy)
            if restitution < 0.0:
                age = 1.0
        if age < 1.0 - 1e-5:
            survivor = particles[alive_count]
            survivor.position = position
            survivor.velocity = velocity
            survivor.age = age
            survivor.inverse_lifetime = particle.inverse_lifetime
            alive_count += 1
    return alive_count


@kernel(f"void({_PARTICLES}, f8, u4[::1], f8[::1], f8, {get_array_signature(MARK)})")
def write_particle_marks(
    particles: NDArray[Any],
    render_lag: float,
    color_ramp: NDArray[Any],
    radius_ramp: NDArray[Any],
    streak_seconds: float,
    marks: NDArray[Any],
) -> None:
    """Write a stroke for each particle, at its position `render_lag` seconds before the step's end.

    The two ramps are lookup tables over `age`, and have the same length.
    """
    for index in range(len(particles)):
        particle = particles[index]
        ramp_index = int(particle.age * len(color_ramp))
        mark = marks[index]
        mark.primitive_type = STROKE
        mark.image = 0
        mark.color = color_ramp[ramp_index]
        mark.radius = radius_ramp[ramp_index]
        mark.a = particle.position - particle.velocity * render_lag * (particle.age > 0.0)
        mark.b = mark.a - particle.velocity * streak_seconds
