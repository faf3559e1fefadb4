"""The exposure of targets to a direct blast."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crepe import Rigidbody, Scene, Vec2
from crepe_adapters import explode
from tests.crepe_adapters.explosions.helpers import get_damage, spawn_target, spawn_wall


def test_fully_occluded_target_is_not_hit(zero_gravity_scene):
    target = spawn_target(zero_gravity_scene, (5, 0))
    spawn_wall(zero_gravity_scene, 2, -1, 2.001, 1)
    assert explode(zero_gravity_scene, (0, 0), 9, 100, 100).hits == []
    assert get_damage(target) == 0
    assert target[Rigidbody].velocity == (0, 0)


def test_half_occluded_target_receives_half_the_blast_off_centre(zero_gravity_scene):
    target = spawn_target(zero_gravity_scene, (-5, 0))
    spawn_wall(zero_gravity_scene, -3, -2, -2.9, 0)
    (hit,) = explode(zero_gravity_scene, (0, 0), 9, 100, 100).hits
    assert hit.object is target
    assert hit.exposure == pytest.approx(0.5)
    assert get_damage(target) == pytest.approx(25)
    assert target[Rigidbody].velocity.x == pytest.approx(-25, rel=0.01)
    assert target[Rigidbody].spin == pytest.approx(25 * 0.25 * 6, rel=0.02)


@given(st.integers(0, 10**6))
def test_exposure_matches_dense_raycasts(seed):
    rng = np.random.default_rng(seed)
    scene = Scene()
    targets = [
        spawn_target(scene, Vec2.polar(rng.uniform(1, 6), rng.uniform(0, 7)), 0.9, index % 2)
        for index in range(25)
    ]
    hits = explode(scene, (0, 0), 9, damage=1, dry_run=True).hits
    exposures = {hit.object: hit.exposure for hit in hits}
    angles = np.linspace(0, math.tau, 20_000, endpoint=False)
    ends = 9 * np.column_stack([np.cos(angles), np.sin(angles)])
    starts = np.zeros_like(ends)
    first_hits = scene.raycast_many(starts, ends).objects.tolist()
    for target in targets[:6]:
        others = [other for other in targets if other is not target]
        unoccluded_count = scene.raycast_many(starts, ends, ignore=others).hit.sum()
        expected = first_hits.count(target) / unoccluded_count
        assert exposures.get(target, 0) == pytest.approx(expected, abs=0.08)
