"""A Rope at rest, under load, and after it is cut."""

import math

import numpy as np
import pytest

import crepe
from crepe import BoxCollider, CharacterController, HingeJoint, Rigidbody, RopeJoint
from crepe_adapters import Rope


def measure_length(rope):
    return np.hypot(*np.diff(rope.positions, axis=0).T).sum()


@pytest.mark.parametrize("has_posts", [False, True])
@pytest.mark.parametrize(("length", "mass"), [(6, 70), (6.5, 70), (6, 300)])
def test_span_supports_a_walking_character_without_stretching(length, mass, has_posts):
    scene = crepe.Scene(gravity=(0, -24))
    ends = [(-3, 0), (3, 0)]
    if has_posts:
        ends = [scene.spawn(BoxCollider(0.2, 0.2), at=point) for point in ends]
    rope = scene.spawn(Rope(*ends, length=length))[Rope]
    character = scene.spawn(CharacterController(mass=mass, speed=2), at=(0, 1))
    scene.step(180)
    assert measure_length(rope) == pytest.approx(length, rel=0.02)
    assert character.position.y - 0.8 == pytest.approx(-math.sqrt(length**2 / 4 - 9), abs=0.15)
    character[CharacterController].move(1)
    scene.step(60)
    assert character.position.x > 1.5
    assert character[CharacterController].grounded


CUTS = {
    "destroy a mass": lambda masses: masses[5].destroy(),
    "remove a link": lambda masses: masses[5].remove(masses[5][RopeJoint]),
    "detach the start": lambda masses: masses[0].remove(masses[0][HingeJoint]),
}


@pytest.mark.parametrize("cut", CUTS)
def test_cut_rope_releases_its_load(scene, cut):
    load = scene.spawn(Rigidbody(50), BoxCollider(0.5, 0.5), at=(0, -3))
    rope = scene.spawn(Rope((0, 0), load))[Rope]
    scene.step(30)
    CUTS[cut](rope.masses)
    scene.step(60)
    assert load.position.y < -7


@pytest.mark.parametrize("cut", CUTS)
def test_cut_span_hangs_from_its_other_end(scene, cut):
    rope = scene.spawn(Rope((-2, 0), (2, 0)))[Rope]
    scene.step(30)
    CUTS[cut](rope.masses)
    scene.step(1200)
    assert rope.masses[6].position == pytest.approx((2, -4 * 19 / 25), abs=0.3)


def test_rope_supports_a_heavy_end_load_without_stretching(scene):
    load = scene.spawn(Rigidbody(500), BoxCollider(0.5, 0.5), at=(9, -3))
    scene.spawn(Rope((9, 0), load))
    scene.step(1200)
    assert load.position.y == pytest.approx(-3, abs=0.02)


def test_slack_rope_hangs_as_a_catenary(scene):
    rope = scene.spawn(Rope((-2, 0), (2, 0), length=4 * math.sinh(1)))[Rope]
    scene.step(1200)
    assert rope.positions[:, 1].min() == pytest.approx(2 - 2 * math.cosh(1), abs=0.08)


def test_rope_hangs_from_its_start_if_its_end_is_destroyed_before_it_is_enabled(scene):
    owner = scene.spawn()
    end = scene.spawn(at=(2, 0))
    owner.enabled = False
    rope = owner.add(Rope((0, 0), end))
    end.destroy()
    owner.enabled = True
    scene.step(2400)
    assert rope.positions[[0, -1]] == pytest.approx(np.array([(0, 0), (0, -2)]), abs=0.25)
