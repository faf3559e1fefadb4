"""Substeps are taken only where a scene needs them, and change nothing else in it."""

import random

import numpy as np
import pytest

import crepe
from benchmarks.quality.runner import run_variation
from benchmarks.quality.scenes import SCENES
from crepe import BoxCollider, CircleCollider, DistanceJoint, Rigidbody, RopeJoint, SpringJoint
from crepe_adapters import Ball, aim, predict, ragdoll
from tests.substep_scenes import force_substeps, get_substep_count


@pytest.fixture
def substepped_scene(scene):
    force_substeps(scene)
    return scene


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("scene_name", SCENES)
def test_a_quality_scene_meets_its_criteria(scene_name, seed):
    result = run_variation(scene_name, "crepe", seed)
    assert result.passed, result.measurement


def spawn_pyramid(scene):
    for row in range(10):
        for column in range(10 - row):
            scene.spawn(Rigidbody(), BoxCollider(1, 1), at=(column + row / 2, row + 0.5))


def spawn_ragdolls(scene):
    for index in range(10):
        ragdoll(scene, (index, 1 + index % 3))


@pytest.mark.parametrize("build", [spawn_pyramid, spawn_ragdolls])
def test_a_simple_scene_takes_no_substeps(scene, floor, build):
    build(scene)
    for _ in range(90):
        scene.step()
        assert get_substep_count(scene) == 1


def test_the_substep_count_falls_once_the_column_is_destroyed(substepped_scene):
    for body in list(substepped_scene.components(Rigidbody)):
        body.owner.destroy()
    substepped_scene.step(300)
    assert get_substep_count(substepped_scene) == 1


def test_aim_is_exact_under_substeps(substepped_scene):
    rng = random.Random(1)
    substepped_scene.wind = (3, 0)
    for _ in range(10):
        ball = Ball(drag=rng.choice((0, 0.05)), damping=rng.choice((0, 0.3)), gravity_scale=0.8)
        target = rng.uniform(-20, 20), rng.uniform(-5, 5)
        throw = aim(substepped_scene, (0, 0), target, rng.uniform(0.5, 2), ball)
        projectile = throw.launch()
        substepped_scene.step(throw.steps)
        assert projectile.position.distance(target) < 1e-6
        projectile.destroy()


@pytest.mark.parametrize("seed", range(20))
def test_a_prediction_matches_the_bounces_under_substeps(substepped_scene, floor, seed):
    rng = random.Random(seed)
    for _ in range(12):
        box = BoxCollider(rng.uniform(0.3, 3), rng.uniform(0.3, 3), angle=rng.uniform(0, 3))
        substepped_scene.spawn(box, at=(rng.uniform(-12, 12), rng.uniform(0, 5)))
    throw = predict(substepped_scene, (0, 9), (rng.uniform(-12, 12), rng.uniform(-15, 3)), 4)
    projectile = throw.launch()
    for expected in throw.path[1:]:
        substepped_scene.step()
        assert projectile.position.distance(expected) < 1e-3


def test_a_force_lasts_the_whole_step(substepped_scene):
    substepped_scene.spawn(BoxCollider(100, 1, material=crepe.Material(friction=0)), at=(0, -0.5))
    body = substepped_scene.spawn(Rigidbody(2), BoxCollider(1, 1), at=(0, 0.499))[Rigidbody]
    for _ in range(60):
        body.apply_force((6, 0))
        substepped_scene.step()
    assert body.velocity.x == pytest.approx(3, rel=1e-3)


@pytest.mark.parametrize("joint_type", [DistanceJoint, RopeJoint])
def test_a_joint_reports_its_load_under_substeps(substepped_scene, joint_type):
    joint = joint_type(None, to=(0, 2))
    substepped_scene.spawn(Rigidbody(7, can_sleep=False), CircleCollider(0.2), joint)
    substepped_scene.step(120)
    assert joint.force == pytest.approx(7 * 9.81, rel=0.01)


def test_a_spring_keeps_its_frequency_under_substeps(substepped_scene):
    spring = SpringJoint(None, to=(-3, 0), length=2, hertz=2, damping_ratio=0)
    body = substepped_scene.spawn(Rigidbody(1, gravity_scale=0), CircleCollider(0.1), spring)
    offsets = []
    for _ in range(600):
        substepped_scene.step()
        offsets.append(body.position.x + 1)
    assert np.count_nonzero(np.diff(np.sign(offsets))) == 40


def test_a_heavy_box_dropped_on_a_light_one_rests_on_it(scene, floor):
    scene.spawn(Rigidbody(1), BoxCollider(1, 0.5), at=(0, 0.25))
    scene.step(90)
    heavy = scene.spawn(Rigidbody(100), BoxCollider(1, 1), at=(0.1, 2))
    scene.step(600)
    assert heavy.position.y == pytest.approx(1, abs=0.03)


def test_a_chain_supports_a_heavy_ball_at_a_low_step_rate():
    scene = crepe.Scene(rate=30)
    link = None
    for index in range(10):
        hinge = crepe.HingeJoint(link, at=(index / 2, 0))
        link = scene.spawn(Rigidbody(2), BoxCollider(0.5, 0.08), hinge, at=(index / 2 + 0.25, 0))
    ball = scene.spawn(Rigidbody(200), CircleCollider(0.2), crepe.HingeJoint(link), at=(5, 0))
    for _ in range(300):
        scene.step()
        assert ball.position.length < 5.2
