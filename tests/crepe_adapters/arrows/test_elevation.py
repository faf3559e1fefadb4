"""Arrows in a top-down scene."""

import pytest

from crepe import Landing, Rigidbody
from crepe_adapters import ARROW, Arrow, aim, shoot_arrow
from tests.crepe_adapters.top_down_scenes import spawn_barricade


@pytest.fixture
def scene(zero_gravity_scene):
    return zero_gravity_scene


@pytest.fixture
def barricade(scene):
    return spawn_barricade(scene)


def shoot_at(scene, x, target_elevation):
    throw = aim(scene, (0, 0), (x, 0), 2, ARROW, elevation=1.5, target_elevation=target_elevation)
    return throw.launch()[Arrow]


@pytest.fixture
def landings(scene):
    events = []
    scene.on(Landing, events.append)
    return events


def test_arrow_sticks_in_ground(scene, barricade, landings):
    arrow = shoot_at(scene, 9, 0)
    scene.step(150)
    assert (arrow.flying, arrow.elevation) == (False, 0)
    assert arrow.tip.x == pytest.approx(9)
    assert [landing.object for landing in landings] == [arrow.owner]


def test_arrow_sticks_in_top_of_cover_until_it_is_destroyed(scene, barricade, landings):
    arrow = shoot_at(scene, 5, 1)
    scene.step(150)
    assert arrow.stuck_in is barricade
    assert (arrow.elevation, arrow.tip.x) == pytest.approx((1, 5))
    assert landings == []
    barricade.destroy()
    scene.step(60)
    assert (arrow.flying, arrow.elevation) == (False, 0)


def test_spent_arrow_falls_to_ground(scene, barricade):
    arrow = shoot_arrow(scene, (4, 0), (30, 0), elevation=0.8)[Arrow]
    scene.step(120)
    assert Rigidbody in arrow.owner
    assert arrow.elevation < 0.02
