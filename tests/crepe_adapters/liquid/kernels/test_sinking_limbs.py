"""Ragdolls in Liquid, which must float or sink as they do in Water."""

import numpy as np
import pytest

import crepe
from crepe import CapsuleCollider, Rigidbody
from crepe_adapters import Ragdoll, Water, ragdoll
from tests.crepe_adapters.liquid.scenes import create_tank_scene, fill_tank, get_surface_height
from tests.substep_scenes import force_substeps, get_substep_count


def measure_neutral_mass():
    """Return the mass of the fluid, at the default density, that a submerged ragdoll displaces."""
    limbs = ragdoll(crepe.Scene(), (0, 0))[Ragdoll].limbs.values()
    return 50 * sum(limb[CapsuleCollider].area for limb in limbs)


def simulate_ragdoll(spacing, feet, mass):
    """Return the limbs and the surface height after 20 s in Liquid, or Water for no `spacing`."""
    scene = create_tank_scene(3)
    limbs = list(ragdoll(scene, feet, mass=mass)[Ragdoll].limbs.values())
    if spacing is None:
        scene.spawn(Water(3, 7), at=(1.5, 0))
        scene.step(1200)
        return limbs, 3.5
    liquid = fill_tank(scene, 3, 3.5, spacing)
    scene.step(1200)
    return limbs, get_surface_height(liquid, 3)


def get_height_range(limbs):
    """Return the heights of the lowest and the highest point of any limb."""
    heights = [
        limb.to_world((0, side * limb[CapsuleCollider].length / 2)).y
        + direction * limb[CapsuleCollider].radius
        for limb in limbs
        for side in (-1, 1)
        for direction in (-1, 1)
    ]
    return min(heights), max(heights)


RAGDOLL_CASES = pytest.mark.parametrize(
    ("spacing", "feet"),
    [(None, (1.5, 1)), (0.1, (1.3, 3.6)), (0.1, (1.5, 0.3)), (0.1, (1.73, 1)), (0.15, (1.6, 3.6))],
)


@RAGDOLL_CASES
@pytest.mark.parametrize("mass_ratio", [None, 0.98])
def test_ragdoll_lighter_than_the_fluid_floats_at_the_surface(spacing, feet, mass_ratio):
    mass = mass_ratio and mass_ratio * measure_neutral_mass()
    limbs, surface_height = simulate_ragdoll(spacing, feet, mass)
    assert get_height_range(limbs)[1] == pytest.approx(surface_height + 0.1, abs=0.2)


@RAGDOLL_CASES
@pytest.mark.parametrize("mass_ratio", [1.02, 1.27])
def test_ragdoll_denser_than_the_fluid_rests_on_the_floor(spacing, feet, mass_ratio):
    limbs, _ = simulate_ragdoll(spacing, feet, mass_ratio * measure_neutral_mass())
    assert get_height_range(limbs)[0] == pytest.approx(0.02, abs=0.01)  # the floor's radius
    velocities = []
    for _ in range(120):
        limbs[0].scene.step()
        velocities.append([limb[Rigidbody].velocity for limb in limbs])
    assert np.sqrt(np.square(velocities).sum(2).mean()) < 0.05


def test_sunken_ragdoll_rises_when_its_buoyancy_is_increased():
    limbs, surface_height = simulate_ragdoll(0.1, (1.5, 1), 42)
    for limb in limbs:
        limb[Rigidbody].buoyancy = 1.6
        limb[Rigidbody].wake()
    limbs[0].scene.step(600)
    assert get_height_range(limbs)[1] == pytest.approx(surface_height + 0.1, abs=0.2)


@pytest.mark.parametrize("feet_height", [2.6, 0.1])
def test_ragdoll_floats_with_rigid_body_substeps(feet_height):
    scene = create_tank_scene(3)
    force_substeps(scene)
    limbs = ragdoll(scene, (1.5, feet_height))[Ragdoll].limbs.values()
    liquid = fill_tank(scene, 3, 2.5, 0.1)
    scene.step(720)
    assert get_substep_count(scene) > 1

    water_scene = create_tank_scene(3)
    water_limbs = ragdoll(water_scene, (1.5, feet_height))[Ragdoll].limbs.values()
    water_scene.spawn(Water(3, 2 * get_surface_height(liquid, 3)), at=(1.5, 0))
    water_scene.step(1200)
    expected_height = max(limb.position.y for limb in water_limbs)
    assert max(limb.position.y for limb in limbs) == pytest.approx(expected_height, abs=0.15)
