import numpy as np
import pytest

from crepe import BoxCollider, CircleCollider, Rigidbody, Scene
from crepe_adapters import Grenade, Water, aim, predict
from tests.crepe_adapters.aiming.simulation import simulate_end_position


def sample_angle_errors(seed):
    throw = aim(Scene(seed=seed), (0, 0), (9, 0))
    return [throw.with_error(0.05).velocity.angle - throw.velocity.angle for _ in range(900)]


def test_with_error_is_determined_by_scene_seed():
    assert sample_angle_errors(1) == sample_angle_errors(1) != sample_angle_errors(2)


def test_with_error_has_requested_standard_deviation():
    assert np.std(sample_angle_errors(1)) == pytest.approx(0.05, rel=0.1)


def test_launched_ball_ignores_thrower_only_during_flight_time(scene):
    thrower = scene.spawn(CircleCollider(0.5))
    throw = aim(scene, (0, 0), (0, 2), 1, by=thrower)
    ball = throw.launch()
    scene.step(throw.steps)
    assert ball.position == pytest.approx((0, 2))
    for _ in range(60):
        scene.step()
        assert ball.position.y > 0.55


def test_launched_ball_does_not_tunnel_through_thin_dynamic_body(zero_gravity_scene):
    plank = zero_gravity_scene.spawn(Rigidbody(), BoxCollider(0.02, 2), at=(7, 0))
    throw = aim(zero_gravity_scene, (0, 0), (50, 0), 0.1)
    assert simulate_end_position(throw).x < plank.position.x


def test_launched_grenade_follows_predicted_path_in_water_before_sinking(scene):
    scene.spawn(Water(99, 40), at=(0, -20))
    throw = predict(scene, (0, 1.5), (5, 0), 2)
    grenade = throw.launch(Grenade(fuse=None))
    scene.step(throw.steps)
    assert grenade.position.distance(throw.end) < 1e-3
    scene.step(120)
    assert grenade.position.y < -1
