"""The Liquid component: adding and removing particles, determinism and blasts."""

import numpy as np
import pytest

import crepe
from crepe import BoxCollider, PolygonCollider, Rigidbody
from crepe_adapters import Terrain, explode
from crepe_adapters.liquid import Liquid
from tests.crepe_adapters.liquid.scenes import get_rms_speed, spawn_tank


def test_add_accepts_one_of_several_coincident_points(zero_gravity_scene):
    water = zero_gravity_scene.spawn(Liquid())[Liquid]
    assert water.add([(5, 5)] * 3) == 1


def test_add_keeps_a_minimum_distance_between_particles(zero_gravity_scene):
    water = zero_gravity_scene.spawn(Liquid())[Liquid]
    water.add(np.random.default_rng(0).uniform(0, 0.3, (500, 2)))
    positions = water.positions @ (1, 1j)
    assert np.sort(abs(positions[:, None] - positions))[:, 1].min() > 0.7 * 0.04
    assert water.count == pytest.approx((0.3 / 0.04) ** 2, rel=0.25)


def test_fill_skips_positions_occupied_by_colliders_or_particles(scene):
    water = spawn_tank(scene, 2)
    scene.spawn(BoxCollider(1, 1), at=(1.5, 0.5))
    assert water.fill((0, 0), (2, 1)) == 625
    assert water.fill((0, 0), (2, 1)) == 0
    assert water.count == 625


def test_fill_over_the_particle_limit_raises_and_adds_nothing(scene):
    water = spawn_tank(scene, 2)
    water.fill((0, 0), (1, 1))
    with pytest.raises(ValueError, match="limit is 500,000"):
        water.fill((0, 0), (1e6, 1e6))
    assert water.count == 625


def test_particles_added_singly_are_in_free_fall_at_every_buffer_size():
    """The count passes through every remainder modulo the SIMD width, and fills each capacity."""
    scene = crepe.Scene()
    water = scene.spawn(Liquid())[Liquid]
    for index in range(100):
        water.add([(index, 0)])
        scene.step()
    assert water.velocities[:, 1] == pytest.approx(-9.81 / 60 * np.arange(100, 0, -1), rel=1e-4)


def test_particles_are_removed_after_the_fall_timeout(scene):
    water = scene.spawn(Liquid())[Liquid]
    water.fill((0, 0), (0.3, 0.3))
    scene.step(420)
    assert water.count == 0


def simulate_dam_break_with_box():
    scene = crepe.Scene()
    water = spawn_tank(scene, 2)
    water.fill((0, 0), (1, 1))
    scene.spawn(Rigidbody(), BoxCollider(0.3, 0.3), at=(1.5, 0.2))
    scene.step(61)
    return water


def test_simulation_is_deterministic():
    first, second = simulate_dam_break_with_box(), simulate_dam_break_with_box()
    assert first.scene.state_hash() == second.scene.state_hash()


def test_positions_keep_their_order_across_a_step():
    water = simulate_dam_break_with_box()
    previous_positions = water.positions
    water.scene.step()
    assert np.abs(water.positions - previous_positions).max() < 0.2


def explode_in_pool(scene):
    """Return the terrain and the pool on it, immediately after a blast that carves a crater."""
    terrain = scene.spawn(Terrain([(-1, -3), (4, -3), (4, 0), (-1, 0)]))[Terrain]
    for x in (-0.1, 3.1):
        scene.spawn(PolygonCollider([(-0.1, -3), (0.1, -3), (0.1, 30), (-0.1, 30)]), at=(x, 0))
    water = scene.spawn(Liquid())[Liquid]
    water.fill((0, 0), (3, 0.4))
    scene.step(200)
    explode(scene, (1.5, 0.1), 1.2, 200, 100)
    return terrain, water


def test_blast_accelerates_particles(scene):
    _, water = explode_in_pool(scene)
    assert get_rms_speed(water) > 1


def test_liquid_fills_a_new_crater(scene):
    terrain, water = explode_in_pool(scene)
    scene.step(400)
    crater_area = 15 - terrain.area
    assert (water.positions[:, 1] < 0).sum() * 0.04**2 == pytest.approx(crater_area, rel=0.08)
    assert crater_area > 0.2
