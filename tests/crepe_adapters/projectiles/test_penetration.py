from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from shapely import affinity

from crepe import BoxCollider, Material, Scene
from crepe.materials import CONCRETE, STEEL, WOOD
from crepe_adapters import Ammo, Rule, fire
from crepe_adapters.ammo import RIFLE_556
from tests.crepe_adapters.projectiles.helpers import PROBE_AMMO, get_penetrated_length, spawn_plank


def test_energy_loss_is_proportional_to_path_length(scene):
    spawn_plank(scene, -1)
    spawn_plank(scene, 1, width=0.05)
    spawn_plank(scene, 2, width=0.05)
    lengths = [
        get_penetrated_length(fire(scene, (0, 0), toward, PROBE_AMMO))
        for toward in ((-1, 0), (1, 0), (-1, 1))
    ]
    assert lengths == pytest.approx([0.1, 0.1, 0.1 * 2**0.5])


@given(st.integers(0, 10**6))
def test_energy_loss_in_overlapping_boxes_equals_loss_in_their_union(seed):
    rng = np.random.default_rng(seed)
    scene = Scene()
    outlines = []
    for _ in range(10):
        position = rng.uniform(-3, 3, 2)
        angle = rng.uniform(0, 7)
        scene.spawn(BoxCollider(3, 1, material=WOOD), at=position, angle=angle)
        rotated = affinity.rotate(shapely.box(-1.5, -0.5, 1.5, 0.5), angle, (0, 0), True)
        outlines.append(affinity.translate(rotated, *position))
    start, toward = rng.uniform(-4, 4, (2, 2))
    shot = fire(scene, start, toward, PROBE_AMMO)
    path = shapely.LineString([start, shot.end])
    expected_length = (shapely.union_all(outlines) & path).length
    assert get_penetrated_length(shot) == pytest.approx(expected_length, abs=1e-6)
    chord_lengths = sorted(chord.length for outline in outlines if (chord := outline & path))
    assert sorted(hit.thickness for hit in shot.passes) == pytest.approx(chord_lengths, abs=1e-6)


def test_bullet_stopped_by_plate_inside_wall_exits_neither(scene):
    spawn_plank(scene, 2, width=1)
    spawn_plank(scene, 1.7, width=0.1, material=STEEL)
    shot = fire(scene, (0, 0), (1, 0), RIFLE_556)
    assert [hit.exit for hit in shot.passes] == [None, None]
    assert shot.end.x == pytest.approx(1.65 + 0.6 / 60)


def spawn_steel_tiles(scene):
    for x in range(-20, 20):
        scene.spawn(BoxCollider(1, 1, material=STEEL), at=(x + 0.5, -0.5))


@pytest.mark.parametrize("direction", [1, -1])
def test_bullet_ricochets_at_grazing_angle_even_on_seam(scene, direction):
    spawn_steel_tiles(scene)
    shot = fire(scene, (-10 * direction, 1), (0, 0))
    (hit,) = shot.passes
    assert (hit.ricochet, hit.normal) == (True, (0, 1))
    assert shot.end.y > 0 < shot.end.x * direction
    assert 0 < hit.speed_out < hit.speed_in


@pytest.mark.parametrize("direction", [1, -1])
def test_bullet_does_not_ricochet_at_steep_angle(scene, direction):
    spawn_steel_tiles(scene)
    assert fire(scene, (-direction, 1), (0, 0)).reason == "stopped"


THIN, MEDIUM, THICK = (Material(name=name) for name in ("thin wood", "wood", "thick wood"))
RULES = {
    THIN: Rule(0.2, 0.1, 0),
    MEDIUM: Rule(0.4, 0.4, 0.2),
    THICK: Rule(0.6, 0.7, 0.3),
    CONCRETE: Rule(1, 1, 1.1),
}


@pytest.mark.parametrize(
    ("materials", "expected_damages", "expected_speeds"),
    [
        ([THIN] * 6, [100, 80, 60, 40, 20], [90, 80, 70, 60, 0]),
        ([MEDIUM] * 3, [100, 60], [60, 0]),
        ([THIN, MEDIUM, THIN, THIN], [100, 80, 40, 20], [90, 50, 40, 0]),
        ([THICK, THIN], [100], [0]),
        ([CONCRETE, THIN], [100], [0]),
    ],
)
def test_rule_losses_ignore_thickness(scene, materials, expected_damages, expected_speeds):
    for x, material in enumerate(materials, 1):
        spawn_plank(scene, x, width=0.01 + x / 10, material=replace(material))
    passes = fire(scene, (0, 0), (1, 0), Ammo(speed=100, damage=100, rules=RULES)).passes
    assert [hit.damage for hit in passes] == pytest.approx(expected_damages)
    assert [hit.speed_out for hit in passes] == pytest.approx(expected_speeds)
