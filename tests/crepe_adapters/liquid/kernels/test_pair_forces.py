"""The neighbour search and the SIMD pair loops, against a brute-force sum."""

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crepe_adapters.liquid.kernels import integration, layout, neighbour_search, pair_forces

STIFFNESS = 3.0
DAMPING = 2.0
COHESION = 0.5
REST_DENSITY = 0.6


@numba.njit
def run_pair_kernels(particles, sorted_particles, cell_starts, soa, pairs, pair_ends, distances):
    grid = neighbour_search.sort_particles(particles, sorted_particles, cell_starts, 1.0)
    integration.copy_to_soa(sorted_particles, soa, 1.0)
    neighbour_search.find_block_pairs(sorted_particles, grid, soa, pairs, pair_ends)
    pair_forces.compute_densities(soa, pairs, pair_ends, distances, REST_DENSITY)
    pair_forces.add_pair_accelerations(
        soa, pairs, pair_ends, distances, STIFFNESS, DAMPING, COHESION
    )


def compute_by_brute_force(positions, velocities):
    """Return the excess densities and the accelerations, for a smoothing radius of 1."""
    offsets = positions[:, None] - positions
    distances = abs(offsets) + 9 * np.eye(len(positions))
    proximities = np.maximum(1 - distances, 0)
    densities = (proximities**3).sum(1) - REST_DENSITY
    directions = offsets / distances * proximities
    pressures = STIFFNESS * (densities[:, None] + densities) + 1.5 * COHESION
    magnitudes = proximities * pressures - COHESION
    magnitudes -= DAMPING * ((velocities[:, None] - velocities) * directions.conj()).real
    return densities, (magnitudes * directions).sum(1)


@given(
    count=st.integers(1, 150),
    size=st.tuples(st.integers(2, 40), st.integers(2, 40)),
    clusters=st.lists(st.complex_numbers(max_magnitude=5e4), min_size=1, max_size=3, unique=True),
    origin=st.sampled_from([0, -3e7 + 1e7j]),
    cell_count=st.sampled_from([64, 512]),
    seed=st.integers(0, 99),
)
def test_each_pair_is_counted_once_when_cells_wrap(count, size, clusters, origin, cell_count, seed):
    rng = np.random.default_rng(seed)
    particles = np.zeros(count, layout.PARTICLE)
    offsets, velocities = rng.random((2, count, 2))
    particles["position"] = origin + rng.choice(clusters, count) + offsets * size @ (0.25, 0.25j)
    particles["velocity"] = velocities @ (1, 1j)
    sorted_particles = np.empty_like(particles)
    block_count = (count + 3) // 4
    cell_starts = np.empty(cell_count + 2, "i4")
    soa = np.zeros((layout.SOA_ROW_COUNT, 4 * block_count), "f4")
    pairs = np.empty(block_count**2 + 1, "u4")
    pair_ends = np.empty(block_count, "u4")
    distances = np.empty(16 * len(pairs), "f4")
    run_pair_kernels(particles, sorted_particles, cell_starts, soa, pairs, pair_ends, distances)

    expected_densities, expected_accelerations = compute_by_brute_force(
        sorted_particles["position"], sorted_particles["velocity"]
    )
    assert np.array_equal(np.sort(sorted_particles["position"]), np.sort(particles["position"]))
    assert soa[layout.DENSITY, :count] == pytest.approx(expected_densities, rel=1e-3, abs=1e-3)
    accelerations = soa[layout.ACCELERATION_X, :count] + 1j * soa[layout.ACCELERATION_Y, :count]
    errors = abs(accelerations - expected_accelerations)
    scale = 1 + abs(expected_accelerations).max()
    assert np.median(errors) <= 1e-3 * scale
    assert errors.max() <= 0.05 * scale
