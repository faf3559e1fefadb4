"""The drag of Liquid on hitscan shots, bullets and arrows."""

import math

import pytest

import crepe
from crepe import BoxCollider
from crepe.materials import STEEL
from crepe_adapters import Arrow, Bullets, Water, fire, launch_bullets, shoot_arrow
from crepe_adapters.liquid import Liquid


def create_pool_scene(spacing, density=50):
    """Return a pool from x = 1 to 2.5, without gravity. It is Water if `spacing` is None."""
    scene = crepe.Scene(gravity=(0, 0))
    if spacing is None:
        scene.spawn(Water(1.5, 2, density=density), at=(1.75, 0))
    else:
        scene.spawn(Liquid(spacing, density=density))[Liquid].fill((1, -1), (2.5, 1))
    return scene


def measure_hitscan_speed(scene, start=(0, 0), toward=(1, 0)):
    return fire(scene, start, toward, dry_run=True).passes[0].speed_in


@pytest.mark.parametrize("slope", [0, 0.3])
@pytest.mark.parametrize(("spacing", "density"), [(0.03, 50), (0.07, 100), (0.25, 20)])
def test_hitscan_speed_decays_exponentially_with_the_path_length(spacing, density, slope):
    scene = create_pool_scene(spacing, density)
    scene.spawn(BoxCollider(1, 9, material=STEEL), at=(5, 0))
    expected_loss = 1.5 * math.hypot(1, slope) * 0.001 * density * 20 / 1.2
    speed = measure_hitscan_speed(scene, toward=(1, slope))
    assert math.log(360 / speed) == pytest.approx(expected_loss, rel=0.03)


@pytest.mark.parametrize("bullet_count", [1, 500])
def test_bullets_and_arrows_are_slowed_as_in_water(bullet_count):
    speeds = []
    for spacing in (None, 0.1):
        scene = create_pool_scene(spacing)
        launch_bullets(scene, [(0, 0.3)] * bullet_count, [(400, 0)] * bullet_count)
        arrow = shoot_arrow(scene, (0, -0.3), (70, 0))[Arrow]
        scene.step(12)
        speeds.append([*scene.system(Bullets).velocities[:, 0], arrow.velocity.x])
    assert speeds[1] == pytest.approx(speeds[0], rel=0.05)


def test_shot_drag_follows_changes_to_the_particles_on_its_path(zero_gravity_scene):
    zero_gravity_scene.spawn(BoxCollider(1, 9, material=STEEL), at=(5, 0))
    liquid = zero_gravity_scene.spawn(Liquid(0.1))[Liquid]
    liquid.fill((1, 1), (2, 2))
    liquid.fill((1, -2), (2, -1))
    assert measure_hitscan_speed(zero_gravity_scene) == pytest.approx(360)
    liquid.fill((1, -0.3), (2, 0.3))
    assert measure_hitscan_speed(zero_gravity_scene) < 180
    liquid.remove((1.5, 0), 0.8)
    assert measure_hitscan_speed(zero_gravity_scene) == pytest.approx(360)
    liquid.fill((3, -0.3), (4, 0.3), velocity=(0, 6))
    assert measure_hitscan_speed(zero_gravity_scene) < 180
    zero_gravity_scene.step(10)
    assert measure_hitscan_speed(zero_gravity_scene) == pytest.approx(360)
    assert measure_hitscan_speed(zero_gravity_scene, (0, -1.5), (1, -1.5)) < 180
    liquid.owner.destroy()
    zero_gravity_scene.step()
    assert measure_hitscan_speed(zero_gravity_scene, (0, -1.5), (1, -1.5)) == pytest.approx(360)


def test_distant_particle_does_not_change_the_drag():
    scene = create_pool_scene(0.1)
    scene.spawn(BoxCollider(1, 9, material=STEEL), at=(5, 0))
    scene.components(Liquid)[0].add([(1e5, 1e5)])
    assert measure_hitscan_speed(scene) == pytest.approx(360 * math.exp(-1.25), rel=0.05)
