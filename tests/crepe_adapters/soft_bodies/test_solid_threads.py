"""Thin bodies and rays do not pass between the masses of a rope or a cloth."""

import math
import random

import pytest
import shapely

from crepe import BoxCollider, Rigidbody
from crepe.materials import STEEL
from crepe_adapters import Cloth, Rope


def spawn_rope(scene):
    """Spawn a span, and return a function that returns its top edge."""
    rope = scene.spawn(Rope((-2, 0), (2, 0), length=4.2))[Rope]
    return lambda: rope.positions


def spawn_cloth(scene):
    """Spawn a strip, and return a function that returns its top edge."""
    cloth = scene.spawn(Cloth(4, 0.4, pinned="corners", tears_at=math.inf), at=(0, -0.2))[Cloth]
    return lambda: cloth.positions[:21]


@pytest.mark.parametrize("spawn_soft_body", [spawn_rope, spawn_cloth])
@pytest.mark.parametrize("size", [(0.01, 0.5), (0.02, 0.02), (1, 0.02)])
@pytest.mark.parametrize("speed", [0, 10, 25])
def test_thin_body_does_not_pass_between_masses(scene, spawn_soft_body, size, speed):
    get_top_edge = spawn_soft_body(scene)
    scene.step(60)
    box = scene.spawn(
        Rigidbody(velocity=(0, -speed)),
        BoxCollider(*size, material=STEEL),
        at=(random.Random(speed).uniform(-0.5, 0.5), 1),
    )
    for _ in range(90):
        scene.step()
        if abs(box.position.x) > 1.8 or box.position.y > 3:
            break
        region_above = shapely.make_valid(shapely.Polygon([*get_top_edge(), (2, 9), (-2, 9)]))
        assert region_above.distance(shapely.Point(box.position)) < 0.05


@pytest.mark.parametrize("spawn_soft_body", [spawn_rope, spawn_cloth])
def test_rays_do_not_pass_between_masses(scene, spawn_soft_body):
    spawn_soft_body(scene)
    scene.step(200)
    assert all(scene.raycast((x / 100, 3), (x / 100, -3)) for x in range(-190, 190))


def test_edge_of_a_tear_becomes_solid(zero_gravity_scene):
    cloth = zero_gravity_scene.spawn(Cloth(2, 2, pinned="none", spacing=0.5))[Cloth]
    zero_gravity_scene.step()
    assert zero_gravity_scene.raycast((0.25, 0.25), (0.75, 0.25)) is None
    cloth.masses[12].destroy()  # the centre
    zero_gravity_scene.step(2)
    hit = zero_gravity_scene.raycast((0.25, 0.25), (0.75, 0.25))
    assert hit.point.x == pytest.approx(0.5, abs=0.17)
    assert zero_gravity_scene.raycast((-0.25, 0.01), (0.25, 0.01)) is None
