import math
import random

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from crepe import Rigidbody, Scene, Vec2
from crepe_adapters import (
    ARROW,
    Ball,
    NoThrow,
    Water,
    Wind,
    aim,
    aim_many,
    launch_velocity,
    max_range,
    predict,
)
from tests.crepe_adapters.aiming.simulation import (
    get_last_step_miss,
    simulate_end_position,
    simulate_path,
)

POINTS = st.tuples(st.floats(-30, 30), st.floats(-30, 30))
BALLS = st.builds(
    Ball,
    gravity_scale=st.sampled_from([1, 0.4, 2]),
    damping=st.sampled_from([0, 1e-9, 0.3]),
    drag=st.sampled_from([0, 0.005, 0.03]),
)
WINDS = st.sampled_from([(0, 0), (6, 0), (-4, 1)])


def simulate_miss_distance(throw, target):
    return shapely.LineString(simulate_path(throw)).distance(shapely.Point(target))


@given(POINTS, POINTS, POINTS, st.sampled_from([7, 30, 60, 240]), st.floats(0.01, 5), BALLS, WINDS)
def test_aim_by_time_reaches_target_at_that_time(start, target, gravity, rate, time, ball, wind):
    throw = aim(Scene(gravity, wind, rate), start, target, time, ball)
    assert throw.time == max(round(time * rate), 1) / rate
    path = simulate_path(throw)
    assert math.dist(path[-1], target) < 1e-6
    np.testing.assert_allclose(path, throw.path, rtol=0, atol=1e-7, equal_nan=False, strict=True)


@given(POINTS, st.floats(5, 60), st.sampled_from(["low", "high"]), BALLS, WINDS)
def test_aim_by_speed_hits_unless_every_flight_time_needs_more(target, speed, arc, ball, wind):
    scene = Scene(wind=wind)
    throw = aim(scene, (0, 0), target, speed=speed, arc=arc, ball=ball)
    assert (throw or throw.closest).velocity.length == pytest.approx(speed)
    if throw:
        assert simulate_miss_distance(throw, target) < 1e-6
    else:
        times = np.arange(1, 400) / 60
        aims = aim_many(scene, [(0, 0)] * 399, [target] * 399, times, ball)
        assert np.hypot(*aims.velocities.T).min() > speed


def test_aim_by_speed_matches_closed_form_angles():
    scene = Scene((0, -10), rate=2000)
    low_angle = math.asin(20 * 10 / 20**2) / 2
    angles = [
        aim(scene, (0, 0), (20, 0), speed=20, arc=arc).velocity.angle for arc in ("low", "high")
    ]
    assert angles == pytest.approx([low_angle, math.pi / 2 - low_angle], abs=1e-3)


@given(POINTS, st.floats(0, 9), BALLS, WINDS)
def test_aim_by_apex_hits_with_that_apex(target, clearance, ball, wind):
    apex = max(target[1], 0) + clearance
    throw = aim(Scene(wind=wind), (0, 0), target, apex=apex, ball=ball)
    assert throw.path[:, 1].max() == pytest.approx(apex, abs=1e-3 if clearance > 0.5 else 0.6)
    assert simulate_miss_distance(throw, target) < 1e-6


@given(st.floats(2, 20), st.sampled_from([1, -1]), st.floats(0.1, 0.8), BALLS, WINDS)
def test_aim_by_angle_hits_with_that_angle(distance, sign, angle, ball, wind):
    throw = aim(Scene(wind=wind), (0, 0), (sign * distance, -1), angle=angle, ball=ball)
    assert throw.velocity.normalized() == pytest.approx((sign * math.cos(angle), math.sin(angle)))
    assert simulate_miss_distance(throw, (sign * distance, -1)) < 1e-6


@pytest.mark.parametrize("constraint", [{"speed": 3}, {"apex": 1}, {"angle": 0.1}])
def test_aim_returns_no_throw_when_target_is_out_of_range(scene, constraint):
    failure = aim(scene, (0, 0), (10, 5), **constraint)
    assert isinstance(failure, NoThrow)
    assert not failure
    assert failure.reason.startswith("out of range")
    assert np.isfinite(failure.closest.path).all()
    with pytest.raises(ValueError, match="out of range"):
        failure.launch()


@pytest.mark.parametrize("gravity", [(0, 0), (0, -9.81), (3, 4)])
@pytest.mark.parametrize("target", [(0, 0), (0, 3), (0, -3)])
@pytest.mark.parametrize(
    "constraint", [{"speed": 9}, {"speed": 9, "arc": "high"}, {"apex": 4}, {"angle": 1}]
)
def test_aim_hits_or_returns_no_throw_in_degenerate_cases(gravity, target, constraint):
    throw = aim(Scene(gravity), (0, 0), target, **constraint)
    assert np.isfinite((throw or throw.closest).path).all()
    if throw:
        assert simulate_miss_distance(throw, target) < 1e-6
    else:
        assert "speed" not in constraint or target == (0, 0)


@pytest.mark.parametrize("constraint", [{"time": 1.5}, {"speed": 20}, {"apex": 4}])
def test_aim_leads_moving_target(constraint):
    scene = Scene(wind=(3, 0))
    cart = scene.spawn(Rigidbody(velocity=(2, 1), gravity_scale=0), at=(9, 0))
    throw = aim(scene, (0, 0), cart, ball=Ball(drag=0.02), **constraint)
    relative_path = simulate_path(throw) - np.outer(np.arange(throw.steps + 1) / 60, (2, 1))
    assert shapely.LineString(relative_path).distance(shapely.Point(9, 0)) < 1e-6


def test_aim_ignores_water_that_does_not_collide_with_ball_layer(scene):
    scene.spawn(Water(99, 4), at=(0, -2))
    scene.set_collides("waterproof", "fluid", False)
    throw = aim(scene, (0, 1.5), (6, -3), 1, Ball(layer="waterproof"))
    assert simulate_end_position(throw).distance((6, -3)) < 1e-6


@pytest.mark.parametrize("ball", [Ball(), Ball(mass=3), ARROW])
@pytest.mark.parametrize("constraint_name", ["time", "speed", "angle"])
def test_aim_solves_reachable_targets_under_water(scene, ball, constraint_name):
    scene.spawn(Water(80, 4), at=(0, -2))
    rng = random.Random(0)
    solved_count = 0
    for _ in range(20):
        speed, angle = rng.uniform(8, 18), rng.uniform(0, 1.2)
        path = predict(scene, (0, 1.5), Vec2.polar(speed, angle), 5, ball).path
        entry_step = np.flatnonzero(path[:, 1] < 0)[0]
        step = entry_step + rng.randrange(20)
        target = path[step]
        if ball == Ball() and constraint_name != "time":  # it floats, so aim before it ascends
            target = (path[entry_step - 1] + 3 * path[entry_step]) / 4
        value = {"time": step / 60, "speed": speed, "angle": angle}[constraint_name]
        if throw := aim(scene, (0, 1.5), target, ball=ball, **{constraint_name: value}):
            assert get_last_step_miss(throw, target) < 1e-6
            solved_count += 1
    assert solved_count >= 19


def aim_top_down(scene, **constraint):
    return aim(scene, (0, 0), (6, 8), elevation=1.5, target_elevation=1.5, **constraint)


def test_aim_with_elevation_constrains_3d_speed(zero_gravity_scene):
    throw = aim_top_down(zero_gravity_scene, speed=15)
    assert math.hypot(throw.velocity.length, throw.vertical_speed) == pytest.approx(15)
    assert not aim_top_down(zero_gravity_scene, speed=9)


def test_aim_with_elevation_constrains_angle_above_ground(zero_gravity_scene):
    throw = aim_top_down(zero_gravity_scene, angle=0.7)
    assert math.atan2(throw.vertical_speed, throw.velocity.length) == pytest.approx(0.7)
    assert throw.velocity.length == pytest.approx(math.sqrt(49.05 / math.tan(0.7)), rel=0.01)


def test_aim_with_elevation_constrains_apex_above_start(zero_gravity_scene):
    assert aim_top_down(zero_gravity_scene, apex=3).elevations.max() == pytest.approx(4.5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"time": 0}, "time must be"),
        ({"time": math.nan}, "time must be"),
        ({"time": 1e9}, "time must be"),
        ({"speed": -1}, "speed must be"),
        ({"time": 1, "apex": 2}, "not time and apex"),
        ({"arc": "mid"}, "arc must be"),
        ({"arc": "high", "apex": 2}, "arc='high' requires speed, not apex"),
        ({"elevation": 0}, "elevation must be"),
        ({"target_elevation": 1}, "target_elevation=1 needs an elevation"),
    ],
)
def test_aim_rejects_invalid_argument(scene, arguments, message):
    with pytest.raises(ValueError, match=message):
        aim(scene, (0, 0), (1, 1), **arguments)


def test_aim_many_equals_individual_aims(scene):
    targets = np.random.default_rng(0).uniform(-30, 30, (40, 2))
    aims = aim_many(scene, np.zeros((40, 2)), targets, speed=15, arc="high")
    throws = [aim(scene, (0, 0), target, speed=15, arc="high") for target in targets]
    assert aims.found.tolist() == list(map(bool, throws))
    assert aims.velocities.tolist() == [list((throw or throw.closest).velocity) for throw in throws]


def test_aim_many_takes_elevation_for_each_launch(zero_gravity_scene):
    starts, targets = [(0, 0)] * 2, [(6, 8)] * 2
    aims = aim_many(
        zero_gravity_scene, starts, targets, speed=15, elevation=[1.5, 9], target_elevation=1.5
    )
    expected = aim_top_down(zero_gravity_scene, speed=15).vertical_speed
    assert aims.vertical_speeds[0] == pytest.approx(expected)
    assert aims.vertical_speeds[1] < 0


def test_aim_many_compensates_for_wind_volume(scene):
    scene.spawn(Wind(6, 40, (-8, 0)), at=(5, 5))
    ball = Ball(drag=0.02)
    targets = [(x, 1) for x in (-5, 6, 12, 20)]
    aims = aim_many(scene, [(0, 1.5)] * 4, targets, time=2, ball=ball)
    for velocity, target in zip(aims.velocities, targets, strict=True):
        projectile = predict(scene, (0, 1.5), velocity, 2, ball).launch()
        scene.step(120)
        assert projectile.position.distance(target) < 1e-6
        projectile.destroy()


def test_max_range_in_vacuum_matches_closed_form():
    assert max_range(Scene((0, -9.8)), 40) == pytest.approx(40**2 / 9.8, rel=0.005)


def test_max_range_with_drag_matches_published_baseball_range():
    """The baseball is from Downey, Modeling and Simulation in Python, chapter 22."""
    assert 99.305 < max_range(Scene((0, -9.8)), 40, Ball(drag=0.0057152), height=-1) < 101


def test_max_range_is_limit_of_aim():
    scene = Scene((0, -9.8))
    ball = Ball(drag=0.0057152)
    distance = max_range(scene, 40, ball, height=-1)
    assert aim(scene, (0, 1), (distance - 0.01, 0), speed=40, ball=ball)
    assert not aim(scene, (0, 1), (distance + 0.01, 0), speed=40, ball=ball)


def test_max_range_is_zero_for_unreachable_height():
    assert max_range(Scene((0, -9.8)), 1, height=5) == 0


def test_max_range_from_elevation_matches_closed_form():
    expected = 15 / 9.81 * math.sqrt(15**2 + 2 * 9.81 * 2)
    distance = max_range(Scene((0, 0), rate=2000), 15, elevation=2.1)
    assert distance == pytest.approx(expected, abs=0.01)


def test_max_range_in_wind_volume_matches_angle_scan(scene):
    ball = Ball(drag=0.03)
    range_without_wind = max_range(scene, 20, ball)
    scene.spawn(Wind(10, 40, (12, 0)), at=(105, 0))
    ranges = []
    for angle in np.linspace(0.3, 1.2, 90):
        x, y = predict(scene, (100, 0), Vec2.polar(20, angle), 6, ball).path.T
        step = np.flatnonzero(y < 0)[0]
        ranges.append(np.interp(0, y[[step, step - 1]], x[[step, step - 1]]) - 100)
    assert max_range(scene, 20, ball, start=(100, 0)) == pytest.approx(max(ranges), abs=0.005)
    assert max(ranges) > range_without_wind + 2


def test_launch_velocity_solves_constant_acceleration_motion():
    velocity = Vec2(*launch_velocity((1, 2), (7, -3), 1.5, (0, -9.81)))
    assert (1, 2) + velocity * 1.5 + Vec2(0, -9.81) * 1.125 == pytest.approx((7, -3))


def test_launch_velocity_rejects_mixed_dimensions():
    with pytest.raises(ValueError, match="must all be 2D or all 3D"):
        launch_velocity((0, 0), (1, 1, 1), 1, (0, -9))
