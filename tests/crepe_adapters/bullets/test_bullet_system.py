import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crepe import BodyType, BoxCollider, CircleCollider, Rigidbody, Scene, Vec2
from crepe.materials import CONCRETE, STEEL, WOOD
from crepe_adapters import Ammo, BulletHit, Bullets, Health, fire, launch_bullet, launch_bullets
from tests.crepe_adapters.projectiles.helpers import record_events

LINEAR_AMMO = Ammo(drag=0, gravity_scale=0, penetration=1)


def test_bullet_follows_reference_trajectory():
    """The baseball in Downey, Modeling and Simulation in Python, chapter 22."""
    scene = Scene((0, -9.8))
    scene.spawn(BoxCollider(400, 2), at=(0, -1))
    events = record_events(scene, BulletHit)
    launch_bullet(scene, (0, 1), Vec2.polar(40, math.pi / 4), Ammo(drag=0.0057152))
    while not events:
        scene.step()
    assert (events[0].hit.entry.x, scene.time) == pytest.approx((99.305, 5.0045), rel=0.005)


def test_wind_accelerates_bullet():
    scene = Scene((0, 0), wind=(5, 0))
    launch_bullet(scene, (0, 0), (0, 0), Ammo(drag=1))
    scene.step(119)
    assert scene.system(Bullets).velocities[0, 0] == pytest.approx(5 - 5 / 11, abs=0.02)


def test_bullet_is_removed_after_its_lifetime(scene):
    launch_bullet(scene, (0, 0), (0, 0), Ammo(lifetime=2))
    scene.step(119)
    assert len(scene.system(Bullets)) == 1
    scene.step()
    assert len(scene.system(Bullets)) == 0


@given(st.integers(0, 10**6), st.sampled_from([20, 1000]))
def test_bullet_hits_match_hitscan_with_and_without_grid_culling(seed, bullet_count):
    rng = np.random.default_rng(seed)
    scene = Scene((0, 0))
    for index in range(60):
        material = [WOOD, WOOD, STEEL, CONCRETE][index % 4]
        collider = (
            BoxCollider(0.1, 4, material=material)
            if index % 3
            else CircleCollider(0.3, material=material)
        )
        scene.spawn(collider, at=rng.uniform(-20, 20, 2), angle=rng.uniform(0, 7))
    starts = rng.uniform(-25, 25, (bullet_count, 2))
    angles = rng.uniform(0, 7, bullet_count)
    velocities = 360 * np.column_stack([np.cos(angles), np.sin(angles)])
    events = record_events(scene, BulletHit)
    ids = launch_bullets(scene, starts, velocities, LINEAR_AMMO)
    scene.step(240)
    for bullet_id, start, velocity in zip(ids[:20], starts, velocities, strict=False):
        expected = fire(scene, start, start + velocity, LINEAR_AMMO, dry_run=True).passes
        actual = [event.hit for event in events if event.bullet == bullet_id]
        assert [hit.object for hit in actual] == [hit.object for hit in expected]
        assert [hit.speed_out for hit in actual] == pytest.approx(
            [hit.speed_out for hit in expected], abs=1e-3
        )


@pytest.mark.parametrize("count", [50, 2000])
@pytest.mark.parametrize("wall_speed", [-1000, -20, 0, 20])
@pytest.mark.parametrize("speed", [30, 900])
def test_bullets_do_not_tunnel_through_moving_wall(zero_gravity_scene, count, wall_speed, speed):
    body = Rigidbody(type=BodyType.KINEMATIC, velocity=(wall_speed, 0))
    zero_gravity_scene.spawn(body, BoxCollider(0.02, 9, material=STEEL), at=(5, 0))
    events = record_events(zero_gravity_scene, BulletHit)
    starts = np.random.default_rng(0).uniform(-4, 4, (count, 2))
    ids = launch_bullets(zero_gravity_scene, starts, np.tile((speed, 0), (count, 1)), LINEAR_AMMO)
    zero_gravity_scene.step(90)
    assert sorted(event.bullet for event in events) == ids.tolist()
    assert [event.hit.speed_in for event in events] == pytest.approx([speed - wall_speed] * count)


@pytest.mark.parametrize("spin", [3, 40])
def test_rotating_blade_hits_every_bullet_in_its_swept_area(zero_gravity_scene, spin):
    zero_gravity_scene.spawn(
        Rigidbody(type=BodyType.KINEMATIC, spin=spin), BoxCollider(6, 0.02, material=STEEL)
    )
    starts = [Vec2.polar(0.3 + index / 200, index) for index in range(500)]
    events = record_events(zero_gravity_scene, BulletHit)
    launch_bullets(zero_gravity_scene, starts, np.zeros((500, 2)), LINEAR_AMMO)
    zero_gravity_scene.step(70)
    assert len({event.bullet for event in events}) == 500


def test_bullet_moving_with_enclosing_body_still_hits_wall(zero_gravity_scene):
    scene = zero_gravity_scene
    train = scene.spawn(Rigidbody(type=BodyType.KINEMATIC, velocity=(100, 0)), BoxCollider(4000, 1))
    wall = scene.spawn(BoxCollider(0.1, 5, material=STEEL), at=(1001, 0))
    events = record_events(scene, BulletHit)
    launch_bullet(scene, (1000, 0), (100, 0), LINEAR_AMMO)
    scene.step()
    assert [event.hit.object for event in events] == [train, wall]


def test_bullets_apply_impulse_and_damage_to_target_but_not_to_instigator(zero_gravity_scene):
    shooter = zero_gravity_scene.spawn(BoxCollider(2, 2), Health(100))
    target = zero_gravity_scene.spawn(Rigidbody(100), BoxCollider(3, 2), Health(100), at=(9, 0))
    events = record_events(zero_gravity_scene, BulletHit)
    launch_bullets(zero_gravity_scene, [(0, 0)] * 3, [(300, 0)] * 3, LINEAR_AMMO, by=shooter)
    zero_gravity_scene.step(5)
    assert (shooter[Health].value, target[Health].value) == pytest.approx((100, 25))
    assert target[Rigidbody].velocity.x == pytest.approx(3 * 0.008 * 300 / 100)
    assert {(event.by, event.ammo) for event in events} == {(shooter, LINEAR_AMMO)}
    assert len(zero_gravity_scene.system(Bullets)) == 0


def test_bullets_that_remain_after_removal_keep_their_ids_and_can_be_steered(zero_gravity_scene):
    ammo = replace(LINEAR_AMMO, lifetime=99)
    ids = launch_bullets(zero_gravity_scene, [(0, y) for y in range(4)], [(60, 0)] * 4, ammo)
    bullets = zero_gravity_scene.system(Bullets)
    bullets.remove(bullets.positions[:, 1] > 2.5)
    bullets.remove([ids[0]])
    bullets.velocities = bullets.velocities[:, ::-1]
    zero_gravity_scene.step(700)
    assert bullets.ids.tolist() == ids[1:3].tolist()
    assert bullets.positions == pytest.approx(np.array([(0, 701), (0, 702)]))


def test_velocities_array_is_read_only(scene):
    launch_bullet(scene, (0, 0), (60, 0))
    with pytest.raises(ValueError, match="read-only"):
        scene.system(Bullets).velocities[0] = 0


@pytest.mark.parametrize(
    ("positions", "velocities", "message"),
    [
        ([(0, 0)], [(1, 0), (1, 0)], "equally long"),
        ([(0, 0, 0)], [(1, 0, 0)], "shape"),
        ((0, 0), (1, 0), "shape"),
        ([(0, 0), (0, 0)], [(1, 0), (math.nan, 0)], r"velocities\[1\]\[0\]"),
    ],
)
def test_launch_bullets_rejects_invalid_arrays_atomically(scene, positions, velocities, message):
    with pytest.raises(ValueError, match=message):
        launch_bullets(scene, positions, velocities)
    assert len(scene.system(Bullets)) == 0
