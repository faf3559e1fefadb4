"""Weakly compressible smoothed-particle hydrodynamics (WCSPH), with adaptive substeps.

The inputs are the physics world, a SOLVER_STATE row, a non-empty PARTICLE array and a BODY_PROXY
for each row of BODY. The equation of state is linear, with a speed of sound chosen in each step
for about 2% compression. The CFL condition and the viscosity set the substep count. A particle's
speed is limited to one spacing per substep, and the neighbour search is repeated when one may have
moved by a spacing.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crepe.kit import (
    FILTER,
    WORLD,
    Filter,
    Record,
    dot,
    get_array_signature,
    get_flight_parameters,
    helper,
    kernel,
    length,
    row,
    unit,
)
from crepe_adapters.liquid.kernels import (
    boundaries,
    buoyancy_correction,
    integration,
    neighbour_search,
    pair_forces,
    rigid_coupling,
)
from crepe_adapters.liquid.kernels.interpolation import ParticleField
from crepe_adapters.liquid.kernels.layout import (
    ACCELERATION_X,
    ACCELERATION_Y,
    BODY_PROXY,
    BOUNDARY_CONTACT,
    DENSITY,
    FALL_TIMEOUT,
    MAX_SPEED,
    PARTICLE,
    SMOOTHING_RADIUS,
    SOA_ROW_COUNT,
    SOLVER_STATE,
)
from crepe_adapters.liquid.kernels.pair_forces import DENSITY_PER_COMPRESSION

type Array = NDArray[Any]

_PARTICLES = get_array_signature(PARTICLE)
_BUFFERS = (
    "Tuple((i4[::1], u4[::1], u4[::1], f4[::1], "
    f"{get_array_signature(BOUNDARY_CONTACT)}, f8[::1], f4[::1]))"
)

_LATTICE_DENSITY = 0.6  # of the square lattice that `Liquid.fill` creates
_DISORDERED_DENSITY = 0.585  # of the same liquid after it has moved
_SOUND_TO_WAVE_SPEED = 5.0  # the ratio for a mean compression of 2%
_COURANT_NUMBER = 1.0
_VISCOSITY_TO_DAMPING = 11  # times viscosity / spacing², it is the pairwise damping in 1/s
_MAX_DAMPING_PER_SUBSTEP = 0.7  # the stability limit, for which a viscous liquid adds substeps
_MIN_SUBSTEPS, _MAX_SUBSTEPS = 4, 400
# Times depth and the speed of sound. It is fitted, with the boundary friction, to Martin and
# Moyce's dam break, and it brings a pool to rest.
_ARTIFICIAL_VISCOSITY = 0.02


@helper
def _measure_depth(particles: Array, gravity: complex, spacing: float) -> tuple[float, float]:
    """Return the maximum depth and the mean over particles, from columns 4 spacings wide."""
    column_counts = np.zeros(4096, np.int32)
    column_axis = 1j * unit(gravity) / (4 * spacing)
    for index in range(len(particles)):
        column_counts[math.floor(dot(particles[index].position, column_axis)) & 4095] += 1
    sum_of_squares = 0.0
    for count in column_counts:
        sum_of_squares += float(count) ** 2
    return float(column_counts.max() * spacing / 4), sum_of_squares / len(particles) * spacing / 4


@helper
def _update_rest_density(
    state: Record, max_depth: float, mean_depth: float, gravity_magnitude: float, dt: float
) -> None:
    """Lower the rest density to offset hydrostatic compression, so that the volume is preserved.

    The change is low-pass filtered, and begins once a new fill has had time to settle.
    """
    crossings = state.sound_speed * dt / max(max_depth, state.spacing)
    state.sound_crossings += crossings
    compression = min(gravity_magnitude * mean_depth / (2 * state.sound_speed**2), 0.05)
    target = _DISORDERED_DENSITY - DENSITY_PER_COMPRESSION * compression
    blend = min(0.15 * crossings, 1.0) * (state.sound_crossings > 3.0)
    state.rest_density = (state.rest_density or _LATTICE_DENSITY) * (1 - blend) + target * blend


@helper
def _adapt_parameters(
    state: Record, particles: Array, gravity: complex, dt: float
) -> tuple[int, float]:
    """Set the lowest speed of sound that the depth and the flow allow, and the rest density.

    Returns the substep count and the maximum depth.
    """
    max_speed_squared = speed_squared_sum = 0.0
    for index in range(len(particles)):
        speed_squared = dot(particles[index].velocity, particles[index].velocity)
        max_speed_squared = max(max_speed_squared, speed_squared)
        speed_squared_sum += speed_squared * particles[index].is_compressed
    max_depth, mean_depth = _measure_depth(particles, gravity, state.spacing)
    wave_speed = math.sqrt(length(gravity) * max_depth)
    rms_speed = math.sqrt(speed_squared_sum / len(particles))
    grid_speed = state.spacing / dt
    state.sound_speed = max(
        max(_SOUND_TO_WAVE_SPEED * wave_speed, 2.0 * rms_speed),
        0.99 * state.sound_speed,
        0.999 * _MIN_SUBSTEPS * _COURANT_NUMBER * grid_speed,
    )
    state.sound_speed = min(state.sound_speed, _MAX_SUBSTEPS * _COURANT_NUMBER * grid_speed)
    _update_rest_density(state, max_depth, mean_depth, length(gravity), dt)
    max_speed = min(math.sqrt(max_speed_squared), MAX_SPEED)
    cfl_substeps = max(state.sound_speed / _COURANT_NUMBER, 1.2 * max_speed) / grid_speed
    viscous_substeps = (
        _VISCOSITY_TO_DAMPING * state.viscosity * dt / (_MAX_DAMPING_PER_SUBSTEP * state.spacing**2)
    )
    return math.ceil(min(max(cfl_substeps, viscous_substeps), _MAX_SUBSTEPS)), max_depth


@helper
def _get_pair_coefficients(state: Record, depth: float, dt: float) -> tuple[float, float, float]:
    """Return the stiffness, damping and cohesion for `add_pair_accelerations`."""
    spacing = state.spacing
    sound_speed = state.sound_speed
    stiffness = 3 * sound_speed**2 / (DENSITY_PER_COMPRESSION * SMOOTHING_RADIUS * spacing)
    artificial_viscosity = _ARTIFICIAL_VISCOSITY * max(depth, 4 * spacing) * sound_speed
    viscosity = artificial_viscosity + _VISCOSITY_TO_DAMPING * state.viscosity
    damping = min(viscosity / spacing**2, 0.9 / dt)
    cohesion = min(5 * state.surface_tension / state.particle_mass, 0.05 * stiffness)
    return stiffness, damping, cohesion


@kernel(
    f"b1(i8, {FILTER}, {get_array_signature(SOLVER_STATE)}, {_PARTICLES}, {_PARTICLES}, "
    f"{get_array_signature(BODY_PROXY)}, {_BUFFERS})"
)
def step_liquid(
    world_address: int,
    query_filter: Filter,
    states: Array,
    particles: Array,
    back_buffer: Array,
    proxies: Array,
    buffers: tuple[Array, ...],
) -> bool:
    """Advance by the world's time step. Return whether the result is in `back_buffer`.

    Each neighbour search sorts the particles from one of the two arrays into the other.
    """
    world = row(WORLD, world_address, 0)
    state = states[0]
    cell_starts, pairs, pair_ends, distances, contacts, clearances, soa_buffer = buffers
    block_count = (len(particles) + 3) // 4
    pair_ends = pair_ends[:block_count]
    soa = soa_buffer[: 4 * block_count * SOA_ROW_COUNT].reshape(SOA_ROW_COUNT, -1)
    gravity, _, _, _, _ = get_flight_parameters(world, 1.0, 0.0, 0.0)
    spacing = state.spacing
    smoothing_radius = SMOOTHING_RADIUS * spacing

    substep_count, max_depth = _adapt_parameters(state, particles, gravity, world.dt)
    dt = world.dt / substep_count
    stiffness, damping, cohesion = _get_pair_coefficients(state, max_depth, dt)
    max_speed = min(spacing / dt, MAX_SPEED)
    state.step_count += 1

    low, high = neighbour_search.compute_particle_bounds(particles)
    margin = (max_speed * world.dt + 3 * spacing) * (1 + 1j)
    active_indices = rigid_coupling.activate_proxies(
        world, state, proxies, low - margin, high + margin, gravity
    )

    is_swapped = False
    distance_since_search = math.inf
    for _ in range(substep_count):
        if distance_since_search > spacing:
            grid = neighbour_search.sort_particles(
                particles, back_buffer, cell_starts, smoothing_radius
            )
            particles, back_buffer = back_buffer, particles
            is_swapped = not is_swapped
            integration.copy_to_soa(particles, soa, smoothing_radius)
            neighbour_search.find_block_pairs(particles, grid, soa, pairs, pair_ends)
            runs, shapes = boundaries.find_boundary_shapes(
                world, query_filter, state, particles, proxies, active_indices
            )
            clearances[:] = 0.0
            distance_since_search = 0.0

        pair_forces.compute_densities(soa, pairs, pair_ends, distances, state.rest_density)
        contact_count = boundaries.find_boundary_contacts(
            state, particles, soa[DENSITY], proxies, runs, shapes, contacts, clearances
        )
        pair_forces.convert_to_compressions(soa[DENSITY])

        soa[ACCELERATION_X], soa[ACCELERATION_Y] = gravity.real, gravity.imag
        pair_forces.add_pair_accelerations(
            soa, pairs, pair_ends, distances, stiffness, damping, cohesion
        )
        boundaries.apply_boundary_forces(
            state, particles, soa, proxies, contacts[:contact_count], dt, length(gravity)
        )

        for index in active_indices:
            rigid_coupling.integrate_proxy(proxies[index], dt, world.dt)
        integration.integrate_velocities(soa, dt, length(gravity), max_speed)
        swept_speed = integration.sweep_near_boundaries(
            state, particles, soa, proxies, runs, shapes, clearances, dt
        )
        speed = integration.integrate_positions(particles, soa, clearances, smoothing_radius, dt)
        distance_since_search += max(swept_speed, speed) * dt
        for index in active_indices:
            proxy = proxies[index]
            proxy.rotation, proxy.origin = proxy.next_rotation, proxy.next_origin

    liquid = ParticleField(particles, grid, spacing)
    buoyancy_correction.compute_buoyancy_corrections(
        world, query_filter, state, liquid, proxies, active_indices, gravity
    )
    for index in active_indices:
        rigid_coupling.apply_to_body(world, proxies[index], gravity)

    state.expired_count = 0
    for index, particle in enumerate(particles):
        particle.is_compressed = soa[DENSITY, index] > 0.0
        is_falling = dot(particle.velocity, unit(gravity)) > 0.9 * max_speed
        particle.fall_time = particle.fall_time + world.dt if is_falling else 0.0
        state.expired_count += particle.fall_time > FALL_TIMEOUT
    return is_swapped


@kernel("i8(i8)")
def get_body_capacity(world_address: int) -> int:
    """Return the number of BODY rows, which is the number of proxies that a step needs."""
    return int(row(WORLD, world_address, 0).body_capacity)
