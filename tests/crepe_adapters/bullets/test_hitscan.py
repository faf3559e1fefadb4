import math

import pytest

from crepe import BoxCollider, Rigidbody
from crepe.materials import WOOD
from crepe_adapters import Health, Traces, fire
from crepe_adapters.ammo import BUCKSHOT, PISTOL_9MM
from tests.crepe_adapters.projectiles.helpers import spawn_plank


def test_fire_reports_each_pass_until_bullet_stops(scene):
    planks = [spawn_plank(scene, x) for x in range(1, 12)]
    shot = fire(scene, (0, 0), (0.5, 0), PISTOL_9MM)
    first, second = shot.passes
    assert [first.object, second.object] == planks[:2]
    assert (*first.entry, *first.exit, *first.normal, *first.exit_normal) == pytest.approx(
        (0.95, 0, 1.05, 0, -1, 0, 1, 0)
    )
    assert (second.exit, second.speed_out, shot.reason) == (None, 0, "stopped")
    assert (*shot.end, second.damage) == pytest.approx((2, 0, 25 / 3))


def test_fire_transfers_lost_momentum_to_sleeping_bodies(scene, floor):
    bodies = [
        scene.spawn(Rigidbody(2), BoxCollider(0.1, 1, material=WOOD), at=(x, 0.5))[Rigidbody]
        for x in (1, 2)
    ]
    scene.step(90)
    fire(scene, (0, 0.7), (1, 0.7))
    exit_speed = 360 / 3**0.5
    assert [body.velocity.x for body in bodies] == pytest.approx(
        [0.004 * (360 - exit_speed), 0.004 * exit_speed], rel=1e-3
    )
    assert all(body.spin < 0 and not body.sleeping for body in bodies)


def spawn_shooter_and_target(scene):
    return spawn_plank(scene, 0), spawn_plank(scene, 5, Rigidbody(), Health(1000))


def test_dry_run_predicts_next_shot_without_changing_scene(zero_gravity_scene):
    scene = zero_gravity_scene
    shooter, _ = spawn_shooter_and_target(scene)
    initial_hash = scene.state_hash()
    prediction = fire(scene, (0, 0), (1, 0), BUCKSHOT, by=shooter, dry_run=True)
    assert scene.state_hash() == initial_hash
    assert len(scene.system(Traces).holes) == 0
    assert fire(scene, (0, 0), (1, 0), BUCKSHOT, by=shooter) == prediction


def test_each_pellet_hits_separately_within_spread(zero_gravity_scene):
    shooter, target = spawn_shooter_and_target(zero_gravity_scene)
    shot = fire(zero_gravity_scene, (0, 0), (1, 0), BUCKSHOT, by=shooter)
    entries = {hit.entry for hit in shot.passes if hit.object is target}
    assert len(entries) == len(shot.pellets) == 9
    assert all(abs(hit.entry.angle) <= BUCKSHOT.spread for hit in shot.passes)
    assert target[Health].value == pytest.approx(1000 - 9 * 12)


@pytest.mark.parametrize(
    ("toward", "spread", "message"),
    [
        ((1, 1), None, "toward must be a point other than start"),
        ((math.nan, 1), None, "toward"),
        ((2, 2), -1, "spread must be"),
    ],
)
def test_fire_rejects_invalid_arguments(scene, toward, spread, message):
    with pytest.raises(ValueError, match=message):
        fire(scene, (1, 1), toward, spread=spread)
