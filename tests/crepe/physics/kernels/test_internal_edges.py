"""Bodies do not collide with the internal edges between adjacent static shapes."""

import math

import pytest

from crepe import (
    BoxCollider,
    ChainCollider,
    CircleCollider,
    Material,
    PolygonCollider,
    Rigidbody,
    Scene,
)

FRICTIONLESS = Material(friction=0)


def spawn_floor(scene, floor_type):
    if floor_type == "chain":
        scene.spawn(
            ChainCollider([(0.64 * index, -0.02) for index in range(-2, 60)], material=FRICTIONLESS)
        )
    for index in range(-2, 60 if floor_type != "chain" else 0):
        for depth in (-0.32, -0.96):
            scene.spawn(BoxCollider(0.64, 0.64, material=FRICTIONLESS), at=(0.64 * index, depth))


@pytest.mark.parametrize("floor_type", ["tiles", "chain"])
@pytest.mark.parametrize("speed", [0.5, 4, 30])
def test_a_sliding_box_is_not_slowed_by_internal_edges(floor_type, speed):
    for offset in range(20):
        scene = Scene(gravity=(0, -18))
        spawn_floor(scene, floor_type)
        position = offset * 0.032, 0.3 + 0.01 * offset
        box = scene.spawn(Rigidbody(velocity=(speed, 0)), BoxCollider(0.6, 0.6), at=position)
        scene.step(60)
        assert box[Rigidbody].velocity.x == pytest.approx(speed, rel=0.01)
        assert box.position.x - position[0] == pytest.approx(speed, rel=0.03)


@pytest.mark.parametrize("floor_type", ["tiles", "chain"])
def test_a_ball_dropped_on_an_internal_edge_is_not_deflected(floor_type):
    for offset in range(32):
        scene = Scene(gravity=(0, -18))
        spawn_floor(scene, floor_type)
        position = offset * 0.02 + 0.003, 0.2 + offset % 5
        ball = scene.spawn(
            Rigidbody(), CircleCollider(0.16, material=Material(bounce=0.5)), at=position
        )
        scene.step(120)
        assert ball.position.x == pytest.approx(position[0], abs=1e-3)


def test_a_low_step_is_not_an_internal_edge(scene):
    scene.spawn(BoxCollider(20, 1, material=FRICTIONLESS), at=(0, -0.5))
    scene.spawn(BoxCollider(1, 1, material=FRICTIONLESS), at=(3, -0.47))
    box = scene.spawn(
        Rigidbody(velocity=(2, 0), lock_rotation=True), BoxCollider(1, 1), at=(0, 0.5)
    )
    scene.step(120)
    assert box.position.x == pytest.approx(2, abs=0.02)


@pytest.mark.parametrize("degrees", [40, 52.5, 70])
def test_a_box_does_not_stick_at_an_internal_edge_of_a_slope(degrees):
    rise = 3 * math.tan(math.radians(degrees))
    for index in range(60):
        scene = Scene(gravity=(0, -24))
        scene.spawn(PolygonCollider([(0, 0), (-3, rise), (-3, 0)]))
        scene.spawn(PolygonCollider([(0, 0), (-3, 0), (-3, -rise), (3, -rise)]))
        position = 0.3 - 0.002 * (index % 6), 0.85 + index // 6 * 0.137
        box = scene.spawn(Rigidbody(70, lock_rotation=True), BoxCollider(0.6, 1.6), at=position)
        scene.step(90)
        assert box.position.y < 0.5, position
