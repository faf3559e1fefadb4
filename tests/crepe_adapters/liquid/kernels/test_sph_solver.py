"""The SPH solver, against experiments and closed forms."""

import math

import numpy as np
import pytest

from crepe import BoxCollider
from crepe_adapters.liquid import Liquid
from tests.crepe_adapters.liquid.scenes import get_rms_speed, spawn_tank

# Martin and Moyce (1952), table 2: the dimensionless time T and position Z of the surge front.
# Their time origin is chosen so that Z is 1.44 at T = 1.19.
T = [0.41, 0.84, 1.19, 1.43, 1.63, 1.83, 1.98, 2.2, 2.32, 2.51, 2.65, 2.83, 2.98, 3.11, 3.33]
Z = [1.11, 1.22, 1.44, 1.67, 1.89, 2.11, 2.33, 2.56, 2.78, 3.0, 3.22, 3.44, 3.67, 3.89, 4.11]
# Their figure 3, as digitised in PySPH.
SURGE_T = [4.418, 5.091, 6.306, 7.439, 9.237]
SURGE_Z = [5.881, 6.98, 8.966, 10.963, 13.97]


@pytest.mark.parametrize("column_width", [0.2, 0.5, 1, 2])
def test_dam_break_front_matches_martin_and_moyce(scene, column_width):
    water = spawn_tank(scene, 60)
    times, fronts = [0], [1]
    water.fill((0, 0), (column_width, 2 * column_width))
    while times[-1] < 9.3:
        scene.step()
        times.append(scene.time * math.sqrt(2 * 9.81 / column_width))
        fronts.append((water.positions[:, 0].max() + 0.02) / column_width)
    for time_offset in (0, np.interp(1.44, fronts, times) - 1.19):
        assert np.interp(np.add(T, time_offset), times, fronts) == pytest.approx(Z, rel=0.1)
    if column_width >= 0.5:
        assert np.interp(SURGE_T, times, fronts) == pytest.approx(SURGE_Z, rel=0.1)


@pytest.mark.parametrize(
    ("width", "fill_size"), [(2, (1, 1)), (0.6, (0.6, 3)), (1.33, (0.91, 0.57))]
)
def test_pool_comes_to_rest_and_preserves_its_volume(scene, width, fill_size):
    water = spawn_tank(scene, width)
    water.fill((0, 0), fill_size)
    scene.step(720)
    assert get_rms_speed(water) < 0.01
    assert 2 * water.positions[:, 1].mean() * width == pytest.approx(math.prod(fill_size), rel=0.03)


def simulate_spreading(scene, step_count, **liquid_options):
    """Return the particle positions of water and of another liquid, released from equal blocks."""
    liquids = spawn_tank(scene, 20), spawn_tank(scene, 20, **liquid_options)
    for liquid in liquids:
        liquid.fill((0, 0), (0.5, 0.5))
    scene.step(step_count)
    return [liquid.positions for liquid in liquids]


def test_viscosity_slows_spreading(scene):
    water, honey = simulate_spreading(scene, 60, viscosity=0.2)
    assert honey[:, 0].max() < 0.6 * water[:, 0].max()


def test_surface_tension_keeps_liquid_in_a_bead(scene):
    water, mercury = simulate_spreading(scene, 460, tension=2)
    assert np.median(mercury[:, 1]) > 2 * np.median(water[:, 1])


@pytest.mark.parametrize("viscosity", [0.02, 0.2, 0.5])
def test_viscous_gravity_current_matches_huppert(scene, viscosity):
    """Huppert (1982): an area A against a wall spreads to 1.411 (g A³ t / 3 viscosity)^0.2."""
    scene.spawn(BoxCollider(40, 1), at=(0, -0.5))
    syrup = scene.spawn(Liquid(viscosity=viscosity))[Liquid]
    syrup.fill((-0.5, 0), (0.5, 1))
    scene.step(240)
    expected_length = 1.411 * (9.81 * 0.5**3 * 4 / (3 * viscosity)) ** 0.2
    assert np.ptp(syrup.positions[:, 0]) / 2 == pytest.approx(expected_length, rel=0.08)
