"""Hitscan shots and bullets in a top-down scene."""

import pytest

from crepe import BoxCollider
from crepe_adapters import Bullets, fire, launch_bullet, launch_bullets
from tests.crepe_adapters.top_down_scenes import spawn_barricade, spawn_person


@pytest.fixture
def scene(zero_gravity_scene):
    return zero_gravity_scene


@pytest.fixture
def barricade(scene):
    return spawn_barricade(scene)


def test_low_cover_stops_only_shot_below_its_top(scene, barricade):
    crouching = spawn_person(scene, (6, 0), 0.9)
    standing = spawn_person(scene, (6, 3), 1.8)
    for person, elevation, expected in (
        (crouching, 0.5, [barricade]),
        (crouching, 1.5, []),
        (standing, 1.5, [standing]),
    ):
        shot = fire(scene, (0, person.position.y), person.position, elevation=elevation)
        assert [hit.object for hit in shot.passes] == expected


def test_fire_aims_at_elevation_of_target_object(scene, barricade):
    crouching = spawn_person(scene, (6, 0), 0.9)
    assert fire(scene, (0, 0), crouching, elevation=1.5).passes[0].object is barricade
    assert fire(scene, (0, 0), crouching, elevation=9).passes[0].object is crouching


@pytest.mark.parametrize("layers", ["enemy", ["enemy"]])
def test_fire_hits_only_given_layers(scene, layers):
    for x, layer in ((2, "fence"), (4, "enemy")):
        scene.spawn(BoxCollider(0.01, 1, layer=layer), at=(x, 0), name=layer)
    shot = fire(scene, (0, 0), (1, 0), layers=layers)
    assert [hit.object.name for hit in shot.passes] == ["enemy"]


@pytest.mark.parametrize("bullet_count", [1, 1000])
def test_bullet_falls_until_ground_removes_it(scene, barricade, bullet_count):
    launch_bullets(scene, [(0, 0)] * bullet_count, [(20, 0)] * bullet_count, elevation=5)
    bullets = scene.system(Bullets)
    scene.step(60)
    assert bullets.positions[0, 0] > 15
    assert bullets.elevations[0] == pytest.approx(5 - 9.81 / 2, abs=0.1)
    scene.step(3)
    assert len(bullets) == 0


def test_bullet_ricochets_off_ground_at_shallow_angle(scene):
    launch_bullet(scene, (0, 0), (300, 0), elevation=0.1, vertical_speed=-10)
    scene.step()
    assert scene.system(Bullets).elevations[0] > 0
    assert scene.system(Bullets).velocities[0, 0] < 250


def test_fire_rejects_target_elevation_without_elevation(scene):
    with pytest.raises(ValueError, match="needs an elevation"):
        fire(scene, (0, 0), (1, 1), target_elevation=1)


def test_launch_bullet_rejects_negative_elevation(scene):
    with pytest.raises(ValueError, match="elevation must be"):
        launch_bullet(scene, (0, 0), (1, 1), elevation=-1)
