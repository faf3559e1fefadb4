"""The pymunk objects of crepe's bodies and shapes."""

import copy
import gc

import pymunk
import pytest

from crepe import BoxCollider, CircleCollider, Rigidbody
from tests.crepe.physics.body_helpers import spawn_typed_box


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_copy_of_a_body_or_shape_is_independent_of_the_scene(scene, floor, duplicate):
    box = spawn_typed_box(scene, (0, 3))
    body, shape = duplicate(box[Rigidbody].pymunk), duplicate(box[BoxCollider].pymunk[0])
    assert (body.mass, shape.area) == pytest.approx((30, 1))
    del body, shape
    gc.collect()
    scene.step(120)
    assert box.position.y == pytest.approx(0.5, abs=0.01)


def test_pymunk_constraint_is_solved_and_is_removed_with_its_body(scene):
    bob = scene.spawn(Rigidbody(), CircleCollider(0.1), at=(2, 0))
    scene.spawn(CircleCollider(1), at=(9, 9))
    space = scene.pymunk
    space.add(pymunk.PinJoint(space.static_body, bob[Rigidbody].pymunk))
    scene.step(40)
    assert bob.position.length == pytest.approx(2, abs=0.05)
    bob.destroy()
    scene.step(60)
    assert (len(space.constraints), len(space.shapes)) == (0, 1)


def test_pymunk_query_finds_a_collider_spawned_after_the_space_was_exposed(scene):
    assert not scene.pymunk.shapes
    obj = scene.spawn(CircleCollider(1), at=(9, 9))
    shape = scene.pymunk.point_query_nearest((9, 9), 0, pymunk.ShapeFilter()).shape
    assert [shape] == obj[CircleCollider].pymunk
