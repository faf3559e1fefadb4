"""pymunk callbacks and objects that a game adds through `scene.pymunk`."""

import copy
import pickle

import pymunk
import pytest

from crepe import BodyType, BoxCollider, CircleCollider, HingeJoint, Rigidbody
from tests.crepe.physics.body_helpers import spawn_typed_box


def reject_contact(arbiter, *_):
    arbiter.process_collision = False


@pytest.mark.parametrize("phase", ["begin", "pre_solve", "post_solve", "separate"])
def test_handler_may_spawn_destroy_and_remove_a_joint(scene, floor, phase):
    box = spawn_typed_box(scene, (0, 0.45), velocity=(0, 2))
    pendulum = scene.spawn(Rigidbody(), CircleCollider(0.2), HingeJoint(at=(5, 3)), at=(6, 3))
    second_pendulum = scene.spawn(Rigidbody(), CircleCollider(0.2), HingeJoint(pendulum), at=(7, 3))
    spawned = []

    def change_scene(*_):
        if not spawned:
            for x in range(100):  # enough to reallocate the tables
                spawned.append(scene.spawn(Rigidbody(), CircleCollider(0.2), at=(-60 + x / 2, 1)))
            second_pendulum.destroy()
            pendulum.remove(HingeJoint)
            box[Rigidbody].type = BodyType.KINEMATIC
            assert scene.raycast((20, 1), (20, -1)).object is floor

    scene.pymunk.on_collision(1, None, **{phase: change_scene})
    scene.step(120)
    assert not second_pendulum.alive
    assert [obj.position.y for obj in (*spawned, pendulum)] == pytest.approx([0.2] * 101, abs=0.01)


def test_separate_handler_may_spawn_during_shape_removal(scene, floor):
    box = spawn_typed_box(scene, (0, 0.49))
    spawned = []

    def spawn_ball(*_):
        spawned.append(scene.spawn(Rigidbody(), CircleCollider(0.2), at=(0, 1)))

    scene.pymunk.on_collision(1, None, separate=spawn_ball)
    scene.step(2)
    box.destroy()
    scene.step(60)
    assert [ball.position.y for ball in spawned] == pytest.approx([0.2], abs=0.01)


def test_velocity_function_may_spawn(scene, floor):
    box = spawn_typed_box(scene, (0, 5))
    spawned = []

    def update_velocity(*args):
        spawned.append(scene.spawn(Rigidbody(), CircleCollider(0.2), at=(len(spawned) + 2, 0.2)))
        pymunk.Body.update_velocity(*args)

    box[Rigidbody].pymunk.velocity_func = update_velocity
    scene.step(10)
    assert scene.objects_at((10, 0.2)) == [spawned[8]]


def test_handler_error_propagates_to_the_caller_of_step(scene, floor):
    box = spawn_typed_box(scene, (0, 0.6))
    scene.pymunk.on_collision(1, None, begin=lambda *_: scene.step())
    with pytest.raises(RuntimeError, match="cannot be stepped"):
        scene.step(60)
    scene.step(60)
    assert box.position.y == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("phase", ["begin", "pre_solve"])
@pytest.mark.parametrize("speed", [0, 30])
@pytest.mark.parametrize("body_type", [BodyType.STATIC, BodyType.KINEMATIC])
def test_rejected_contact_does_not_block_a_body_but_others_do(scene, phase, speed, body_type):
    for x in (-5, 5):
        tile = scene.spawn(Rigidbody(type=body_type), BoxCollider(10, 1), at=(x, -0.5))
        tile[BoxCollider].pymunk[0].collision_type = 2
    scene.spawn(BoxCollider(20, 0.05), at=(0, -1.525))
    box = spawn_typed_box(scene, (0, 1), velocity=(0, -speed), bullet=bool(speed))
    scene.pymunk.on_collision(1, 2, **{phase: reject_contact})
    scene.step(120)
    assert box.position == pytest.approx((0, -1), abs=0.02)


def test_handler_may_reject_a_contact_that_a_one_way_platform_has_skipped(scene):
    scene.spawn(BoxCollider(10, 1, one_way=True), at=(0, 1.5))
    box = spawn_typed_box(scene, (0, 0), velocity=(0, 7.1))
    scene.pymunk.on_collision(1, None, pre_solve=reject_contact)
    scene.step(120)
    assert box.position.y < -4


def test_post_step_callback_runs_once(scene):
    calls = []
    scene.pymunk.add_post_step_callback(lambda *_: calls.append(scene.steps), "key")
    scene.step(3)
    assert calls == [1]


def test_pymunk_body_without_mass_is_rejected(scene):
    scene.pymunk.add(pymunk.Body())
    with pytest.raises(ValueError, match="positive mass"):
        scene.step()


@pytest.mark.parametrize("duplicate", [pymunk.Space.copy, copy.copy, copy.deepcopy, pickle.dumps])
def test_space_cannot_be_copied(scene, floor, duplicate):
    with pytest.raises(TypeError, match="Space cannot be copied"):
        duplicate(scene.pymunk)


def test_switch_preserves_the_space_object_and_removes_added_shapes(scene):
    space = scene.pymunk
    space.add(pymunk.Segment(space.static_body, (-5, 0), (5, 0), 0.5))
    scene.switch(lambda scene: scene.spawn(Rigidbody(), CircleCollider(0.2), at=(0, 1)))
    scene.step(60)
    assert scene.pymunk is space
    assert scene.components(Rigidbody)[0].owner.position.y < -3
