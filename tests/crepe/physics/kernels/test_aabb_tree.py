"""Chipmunk's AABB trees stay shallow, in whatever order their leaves are inserted."""

import math

import pytest

from crepe import BodyType, BoxCollider, CircleCollider, Rigidbody
from crepe.physics.chipmunk.bindings import get_pointer_address, view_struct
from crepe.physics.kernels.chipmunk_layout import CP_NODE, CP_SPACE, CP_TREE

SHAPE_COUNT = 1000
MAX_DEPTH = 3 * math.log2(SHAPE_COUNT)


def measure_depth(scene, tree_name):
    tree = view_struct(get_pointer_address(scene._world.space._space), CP_SPACE)[tree_name]
    level = [view_struct(tree, CP_TREE)["root"]]
    depth = 0
    while level:
        nodes = [view_struct(address, CP_NODE) for address in level]
        level = [node[side] for node in nodes if not node["shape"] for side in "ab"]
        depth += 1
    return depth


@pytest.mark.parametrize("column_count", [1, 30, SHAPE_COUNT])
@pytest.mark.parametrize("tree_name", ["static_tree", "dynamic_tree"])
def test_the_tree_stays_shallow_when_shapes_are_added_one_at_a_time(scene, column_count, tree_name):
    objects = {}
    for index in range(SHAPE_COUNT):
        position = divmod(index, column_count)
        body = [Rigidbody()] if tree_name == "dynamic_tree" else []
        assert not scene.objects_at(position)
        objects[position] = scene.spawn(*body, BoxCollider(1, 1), at=position)
    assert all(scene.objects_at(position) == [obj] for position, obj in objects.items())
    assert measure_depth(scene, tree_name) < MAX_DEPTH


def test_the_static_tree_stays_shallow_when_shapes_are_moved_one_at_a_time(scene):
    tiles = [scene.spawn(BoxCollider(1, 1), at=(x, 0)) for x in range(SHAPE_COUNT)]
    for x, tile in enumerate(tiles, SHAPE_COUNT):
        tile.position = x, 0
        assert scene.objects_at((x, 0)) == [tile]
    assert measure_depth(scene, "static_tree") < MAX_DEPTH


def test_the_static_tree_stays_shallow_when_a_row_of_bodies_falls_asleep(scene):
    scene.spawn(BoxCollider(5 * SHAPE_COUNT, 1), at=(0, -0.5))
    boxes = [
        scene.spawn(Rigidbody(), BoxCollider(1, 1), at=(2 * x, 0.5)) for x in range(SHAPE_COUNT)
    ]
    scene.step(60)
    assert all(box[Rigidbody].sleeping and scene.objects_at(box.position) == [box] for box in boxes)
    assert measure_depth(scene, "static_tree") < MAX_DEPTH


@pytest.mark.parametrize("body_type", list(BodyType))
@pytest.mark.parametrize("existing_count", range(12))
def test_a_batch_of_coincident_shapes_is_added_to_existing_ones(scene, body_type, existing_count):
    balls = []
    for count in (existing_count, 40):
        balls += [scene.spawn(Rigidbody(type=body_type), CircleCollider(1)) for _ in range(count)]
        assert scene.objects_at((0, 0)) == balls
