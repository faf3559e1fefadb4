"""The propagation of a flowing blast."""

import math

import pytest

from crepe import ChainCollider, Rigidbody, Scene, Vec2
from crepe.materials import STEEL, STRAW
from crepe_adapters import explode
from tests.crepe_adapters.explosions.helpers import get_damage, spawn_target, spawn_wall


def test_flow_is_isotropic_in_open_space(zero_gravity_scene):
    positions = [Vec2.polar(4, index * math.tau / 23) for index in range(23)]
    ring = [spawn_target(zero_gravity_scene, point, 0.1, is_circle=True) for point in positions]
    out_of_range = spawn_target(zero_gravity_scene, (8.2, 0), 0.1)
    explode(zero_gravity_scene, (0, 0), 8, damage=100, flow=True)
    assert [get_damage(target) for target in ring] == pytest.approx([50.6] * 23, rel=0.02)
    assert get_damage(out_of_range) == 0


def test_flow_follows_a_bent_corridor_beyond_its_radius(zero_gravity_scene):
    corridor = [(-1, -0.5), (4, -0.5), (4, 30), (3, 30), (3, 0.5), (-1, 0.5)]
    zero_gravity_scene.spawn(ChainCollider(corridor, 0.001, loop=True))
    inside = spawn_target(zero_gravity_scene, (3.5, 7), 0.4)
    outside = spawn_target(zero_gravity_scene, (2.79, 2), 0.4)
    assert explode(zero_gravity_scene, (0, 0), 5, 100, 100).hits == []
    explode(zero_gravity_scene, (0, 0), 5, 100, 100, flow=True)
    assert get_damage(inside) > 30
    assert get_damage(outside) == 0
    assert inside[Rigidbody].velocity.angle == pytest.approx(math.pi / 2, abs=0.3)


def test_weak_walls_absorb_more_flow_than_strong_walls():
    def measure_range(material):
        scene = Scene()
        for y in (-0.5, 0.5):
            spawn_wall(scene, -99, y - 0.1, 99, y + 0.1, material=material)
        return explode(scene, (0, 0), 2, damage=1, flow=True, field=True).field.points[:, 0].max()

    assert 4 < measure_range(STRAW) < measure_range(STEEL) <= 8
