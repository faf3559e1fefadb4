"""Elevation, the third axis of a top-down scene: vertical motion, collisions and queries."""

import math

import pytest

from crepe import (
    BoxCollider,
    CircleCollider,
    Landing,
    Material,
    Rigidbody,
    Scene,
    SensorEnter,
    SensorExit,
)
from crepe.materials import CONCRETE


@pytest.fixture
def scene(zero_gravity_scene):
    return zero_gravity_scene


@pytest.fixture
def barricade(scene):
    """Low cover that is 1 m high and spans x = 4.75 to 5.25."""
    return scene.spawn(BoxCollider(0.5, 40, material=CONCRETE, elevation=(0, 1)), at=(5, 0))


def spawn_ball(scene, position, elevation, velocity=(0, 0), restitution=0.0):
    body = Rigidbody(1, velocity, elevation=elevation)
    return scene.spawn(
        body, CircleCollider(0.1, material=Material(bounce=restitution)), at=position
    )


def simulate_max_elevation(body, step_count):
    max_elevation = -math.inf
    for _ in range(step_count):
        body.scene.step()
        max_elevation = max(max_elevation, body.elevation)
    return max_elevation


def test_dropped_ball_sends_landing_at_free_fall_time():
    scene = Scene((0, 0), rate=240, vertical_gravity=5)
    ball = spawn_ball(scene, (0, 0), 10.1, restitution=0.5)
    landings = []
    scene.on(Landing, lambda landing: landings.append((scene.time, landing)))
    scene.step(490)
    ((time, landing),) = landings
    assert (time, landing.speed) == pytest.approx((2, 10), abs=0.02)
    assert (landing.object, landing.other) == (ball, None)


def test_dropped_ball_rebounds_by_square_of_restitution():
    scene = Scene((0, 0), rate=240, vertical_gravity=5)
    ball = spawn_ball(scene, (0, 0), 10.1, restitution=0.5)
    scene.step(490)
    assert simulate_max_elevation(ball[Rigidbody], 400) == pytest.approx(2.6, abs=0.02)


def test_ground_friction_brings_ball_to_sleep(scene):
    ball = spawn_ball(scene, (0, 0), 0.1, (6, 0))
    scene.step(200)
    assert ball.position.x == pytest.approx(6**2 / (2 * 0.6 * 9.81), abs=0.06)
    assert ball[Rigidbody].sleeping


def test_low_cover_blocks_only_ball_below_its_top(scene, barricade):
    high_ball = spawn_ball(scene, (4, 0), 2, (9, 0))
    low_ball = spawn_ball(scene, (4, 4), 0.5, (90, 0))
    scene.step(120)
    assert high_ball.position.x > 6
    assert low_ball.position.x < 4.66


def test_low_cover_supports_ball_until_destroyed(scene, barricade):
    body = spawn_ball(scene, (5, 2), 3)[Rigidbody]
    scene.step(120)
    assert body.elevation == pytest.approx(1.1)
    barricade.destroy()
    scene.step(60)
    assert body.elevation == pytest.approx(0.1)


def test_ceiling_limits_elevation(scene):
    scene.spawn(BoxCollider(9, 9, elevation=(2, 3)))
    body = spawn_ball(scene, (0, 0), 1)[Rigidbody]
    body.vertical_speed = 100
    assert simulate_max_elevation(body, 30) == pytest.approx(1.9)


def test_colliders_collide_only_if_elevation_ranges_overlap(scene):
    scene.spawn(BoxCollider(1, 40, elevation=(2, 3)), at=(3, 0))
    objects = [
        scene.spawn(Rigidbody(1, (5, 0)), CircleCollider(0.3, elevation=elevation), at=(0, index))
        for index, elevation in enumerate([(0, 2), (0, 2.1), None])
    ]
    scene.step(60)
    assert [obj.position.x > 4 for obj in objects] == [True, False, False]


def test_sensor_reports_ball_within_its_elevation_range(scene):
    scene.spawn(BoxCollider(9, 9, sensor=True, elevation=(2, 3)))
    body = spawn_ball(scene, (0, 0), 4)[Rigidbody]
    elevations = []
    for event_type in (SensorEnter, SensorExit):
        scene.on(event_type, lambda _: elevations.append(body.elevation))
    scene.step(90)
    assert elevations == pytest.approx([3, 1.8], abs=0.15)


def test_raycast_filters_by_elevation(scene, barricade):
    elevations = None, 0, 1.5, (0.5, 9)
    hits = [scene.raycast((0, 0), (9, 0), elevation=elevation) for elevation in elevations]
    assert [hit is not None for hit in hits] == [True, True, False, True]


def test_vertical_motion_is_preserved_while_body_is_disabled(scene):
    body = spawn_ball(scene, (0, 0), 5)[Rigidbody]
    scene.step(10)
    elevation, vertical_speed = body.elevation, body.vertical_speed
    body.enabled = False
    scene.step(10)
    body.enabled = True
    assert (body.elevation, body.vertical_speed) == (elevation, vertical_speed)
    scene.step()
    assert body.elevation < elevation < 5


@pytest.mark.parametrize(
    ("construct", "error_type", "message"),
    [
        (lambda: BoxCollider(1, 1, elevation=1), TypeError, "elevation must be a pair"),
        (lambda: BoxCollider(1, 1, elevation=(2, 1)), ValueError, "low < high"),
        (lambda: Rigidbody(elevation=math.nan), ValueError, "elevation must be"),
        (lambda: Scene(vertical_gravity=-1), ValueError, "vertical_gravity must be"),
    ],
)
def test_constructor_rejects_invalid_elevation_argument(construct, error_type, message):
    with pytest.raises(error_type, match=message):
        construct()
