"""Light vessels of liquid, with and without substeps of the rigid body solver."""

import numpy as np
import pytest

from crepe import BoxCollider, ChainCollider, Rigidbody
from crepe_adapters.liquid import Liquid
from tests.crepe_adapters.liquid.scenes import (
    DRUM_HALF_SIZE,
    get_max_local_coordinate,
    get_rms_speed,
    spawn_drum,
)
from tests.substep_scenes import force_substeps, get_substep_count


@pytest.mark.parametrize("has_substeps", [False, True])
@pytest.mark.parametrize("size", [0.3, 0.6])
def test_light_cup_on_a_dynamic_table_comes_to_rest(scene, floor, has_substeps, size):
    if has_substeps:
        force_substeps(scene)
    table = scene.spawn(Rigidbody(20), BoxCollider(2, 0.6), at=(0, 0.3))
    half_size = size / 2
    walls = ChainCollider(
        [(-half_size, size), (-half_size, 0), (half_size, 0), (half_size, size)], 0.01
    )
    cup = scene.spawn(Rigidbody(0.5), walls, at=(0.2, 0.62))
    liquid = scene.spawn(Liquid(size / 12))[Liquid]
    liquid.fill((0.2 - half_size, 0.63), (0.2 + half_size, 0.63 + 0.6 * size))
    scene.step(600)
    assert get_rms_speed(liquid) < 0.01
    assert cup.position == pytest.approx((0.2, 0.61), abs=0.02)
    assert cup[Rigidbody].sleeping
    assert table[Rigidbody].sleeping
    assert np.abs(liquid.positions[:, 0] - cup.position.x).max() < half_size


@pytest.mark.parametrize(
    ("mass", "has_substeps"), [(0.5, False), (1, False), (3, False), (0.5, True), (3, True)]
)
def test_light_vessel_comes_to_rest(scene, floor, mass, has_substeps):
    if has_substeps:
        force_substeps(scene)
    drum, liquid = spawn_drum(scene, Rigidbody(mass, (6, 0), spin=3), spacing=0.06)
    scene.step(780)
    if has_substeps:
        assert get_substep_count(scene) > 1
    assert get_rms_speed(liquid) < 0.01
    assert drum[Rigidbody].sleeping
    assert get_max_local_coordinate(drum, liquid) < DRUM_HALF_SIZE
