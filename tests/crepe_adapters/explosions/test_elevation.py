"""Explosions and grenades in a top-down scene."""

import math

import pytest

from crepe import BoxCollider, CircleCollider
from crepe.materials import CONCRETE
from crepe_adapters import Blast, Grenade, Health, explode, find_throw
from tests.crepe_adapters.top_down_scenes import spawn_barricade, spawn_person


@pytest.fixture
def scene(zero_gravity_scene):
    return zero_gravity_scene


@pytest.fixture
def barricade(scene):
    return spawn_barricade(scene)


def test_impact_grenade_explodes_at_its_landing_elevation(scene, barricade):
    person = spawn_person(scene, (6.5, 0), 0.9)
    blasts = []
    scene.on(Blast, blasts.append)
    find_throw(scene, (0, 0), (6, 1), elevation=1.5).launch(Grenade(fuse=None, impact=1))
    scene.step(120)
    assert [blast.elevation for blast in blasts] == [pytest.approx(0.1)]
    assert person[Health].value < 950


def test_low_cover_occludes_ground_burst_but_not_air_burst(scene, barricade):
    person = spawn_person(scene, (6, 0), 0.9)

    def get_exposure(elevation):
        blast = explode(scene, (3, 0), 9, damage=100, elevation=elevation, dry_run=True)
        return {hit.object: hit.exposure for hit in blast.hits}.get(person, 0)

    assert [get_exposure(elevation) for elevation in (None, 0.1)] == [0, 0]
    assert get_exposure(7) == 1
    # The ray over the far edge of the cover intersects the front of the target at 0.6 m.
    assert get_exposure(3) == pytest.approx(0.5, abs=0.15)


def test_air_burst_falloff_includes_vertical_distance(scene, barricade):
    person = spawn_person(scene, (0, 0), 0.9)
    blast = explode(scene, (0, 0), 9, damage=90, elevation=3.9, dry_run=True)
    assert blast.damage_to(person) == pytest.approx(90 * (1 - 3 / 9))


def test_flood_fill_air_burst_passes_over_low_cover(scene, barricade):
    person = spawn_person(scene, (6, 0), 0.9)
    blasts = [
        explode(scene, (4, 0), 4, damage=100, flow=True, elevation=elevation, dry_run=True)
        for elevation in (0.1, 1.9)
    ]
    expected = [0, 100 * (1 - math.hypot(1.7, 1) / 4)]
    assert [blast.damage_to(person) for blast in blasts] == pytest.approx(expected, abs=2)


@pytest.mark.parametrize("flow", [False, True])
@pytest.mark.parametrize("x", [0, 1])
def test_roof_occludes_blast(scene, flow, x):
    scene.spawn(BoxCollider(20, 20, material=CONCRETE, elevation=(2, 2.3)))
    below = spawn_person(scene, (x, 0), 1.8)
    above = scene.spawn(CircleCollider(0.3, elevation=(2.3, 4)), Health(100), at=(x, 0))
    for elevation, expected in ((1, below), (3, above)):
        blast = explode(scene, (0, 0), 5, damage=50, flow=flow, elevation=elevation, dry_run=True)
        assert [hit.object for hit in blast.hits] == [expected]


def test_low_cover_stops_shrapnel_of_ground_burst(scene, barricade):
    covered = spawn_person(scene, (6, 0), 0.9)
    exposed = spawn_person(scene, (2, 0), 0.9)
    explode(scene, (4, 0), 4, shrapnel=300, elevation=0.1)
    scene.step(5)
    assert covered[Health].value == 1000 > exposed[Health].value


def test_shrapnel_of_air_burst_hits_object_below(scene):
    person = spawn_person(scene, (1, 0), 0.9)
    explode(scene, (0, 0), 4, shrapnel=1000, elevation=3)
    scene.step(5)
    assert person[Health].value < 950
