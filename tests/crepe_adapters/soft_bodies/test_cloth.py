import pytest

from crepe import BoxCollider, CircleCollider, Rigidbody
from crepe.materials import STEEL
from crepe_adapters import Cloth


@pytest.fixture
def cloth_in_wind(scene):
    cloth = scene.spawn(Cloth(2, 2), at=(0, 3))[Cloth]
    scene.wind = (3, 0)
    scene.step(300)
    return cloth


def test_wind_deflects_hanging_cloth(cloth_in_wind):
    assert cloth_in_wind.torn == 0
    assert cloth_in_wind.positions[-1, 0] > 1.3


def test_heavy_ball_tears_through_cloth(scene, cloth_in_wind):
    ball = scene.spawn(Rigidbody(None, (15, 2)), CircleCollider(0.3, material=STEEL), at=(-3, 3.2))
    scene.step(90)
    assert cloth_in_wind.torn > 3
    assert ball.position.x > 5


@pytest.mark.parametrize("box_count", [0, 20])
def test_cloth_tears_at_any_substep_count(scene, floor, box_count):
    for index in range(box_count):  # a tall stack increases the substep count
        scene.spawn(Rigidbody(can_sleep=False), BoxCollider(0.5, 0.5), at=(-50, 0.25 + index / 2))
    cloth = scene.spawn(Cloth(2, 2), at=(0, 3))[Cloth]
    scene.step(60)
    assert cloth.torn == 0
    scene.spawn(Rigidbody(None, (20, 0)), CircleCollider(0.3, material=STEEL), at=(-3, 3.2))
    scene.step(90)
    assert cloth.torn > 3


@pytest.mark.parametrize("pinned", ["top", "corners", "left"])
@pytest.mark.parametrize("size", [(1, 1), (6, 1), (1, 5)])
def test_cloth_does_not_tear_in_light_wind(scene, pinned, size):
    scene.wind = (4, 0)
    cloth = scene.spawn(Cloth(*size, pinned=pinned))[Cloth]
    scene.step(300)
    assert cloth.torn == 0


def test_torn_is_zero_before_cloth_is_enabled():
    assert Cloth(1, 1).torn == 0
