import pytest

from crepe import BoxCollider, PolygonCollider
from crepe.materials import WOOD
from crepe_adapters import Traces, fire
from tests.crepe_adapters.projectiles.helpers import PROBE_AMMO, get_penetrated_length, spawn_plank


def test_touching_shapes_of_concave_object_merge_into_one_interval(scene):
    vertices = [(1, -2), (6, -2), (6, 2), (4, 2.5), (4, -1), (3, -1), (3, 2), (2, 3), (1, 2)]
    scene.spawn(
        PolygonCollider(vertices, material=WOOD), BoxCollider(2, 2, offset=(6.5, 0), material=WOOD)
    )
    passes = fire(scene, (0, 0.3), (1, 0.3), PROBE_AMMO).passes
    assert [(hit.entry.x, hit.exit.x) for hit in passes] == [
        pytest.approx((1, 3)),
        pytest.approx((4, 7.5)),
    ]
    assert len(scene.system(Traces).holes) == 4


def test_interval_starts_at_origin_of_ray_that_starts_inside_shape(scene):
    spawn_plank(scene, 0, width=2)
    (hit,) = fire(scene, (0.5, 0), (9, 0), PROBE_AMMO).passes
    assert (hit.entry, hit.thickness) == ((0.5, 0), pytest.approx(0.5))


@pytest.mark.parametrize(
    ("start", "toward", "expected_length", "expected_count"),
    [
        ((-1, 1), (0, 1), 3, 3),
        ((5, 2), (0, 2), 3, 3),
        ((1, 9), (1, 0), 3, 3),
        ((-1, -1), (0, 0), 3 * 2**0.5, 3),
        ((-1, 4), (0, 3), 3 * 2**0.5, 3),
        ((-1, 3), (0, 3), 0, 0),
        ((5, 3), (0, 3), 0, 0),
        ((-1, 1), (0, 0), 0, 0),
    ],
)
def test_ray_is_inside_tile_block_along_seams_but_not_along_its_boundary(
    scene, start, toward, expected_length, expected_count
):
    for x in range(3):
        for y in range(3):
            scene.spawn(BoxCollider(1, 1, material=WOOD), at=(x + 0.5, y + 0.5))
    shot = fire(scene, start, toward, PROBE_AMMO)
    assert get_penetrated_length(shot) == pytest.approx(expected_length)
    assert len(shot.passes) == expected_count
