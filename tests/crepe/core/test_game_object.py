"""The component lookup and the pose of a GameObject."""

import math
from dataclasses import dataclass

import pytest

from crepe import BoxCollider, Component, DestroyedError, Rigidbody


@dataclass
class Loot(Component):
    coins: int = 1


class RareLoot(Loot):
    pass


def test_component_is_found_by_its_base_class(scene):
    assert scene.spawn(RareLoot(5))[Loot].coins == 5


def test_missing_component_is_none_or_a_key_error(scene):
    obj = scene.spawn(Loot())
    assert obj.get(Rigidbody) is None
    with pytest.raises(KeyError, match="Rigidbody"):
        obj[Rigidbody]


def test_remove_by_base_class_unregisters_the_component(scene):
    obj = scene.spawn(RareLoot(5))
    obj.remove(Loot)
    assert Loot not in obj
    assert scene.components(Loot) == []


def test_child_pose_is_relative_to_its_parent(scene):
    parent = scene.spawn(at=(1, 2), angle=math.pi / 2)
    child = scene.spawn(at=(3, 0), parent=parent)
    assert child.position == pytest.approx((1, 5))
    parent.angle = math.pi
    assert (*child.position, child.angle) == pytest.approx((-2, 2, math.pi))
    child.position = (1, 3)
    assert child.local_position == pytest.approx((0, -1))
    child.parent = None
    assert child.position == pytest.approx((1, 3))


def test_to_local_inverts_to_world(scene):
    obj = scene.spawn(at=(1, 2), angle=math.pi)
    assert obj.to_local(obj.to_world((4, 5))) == pytest.approx((4, 5))


@pytest.mark.parametrize(
    "use",
    [
        lambda obj, body: obj.position,
        lambda obj, body: body.velocity,
        lambda obj, body: obj.add(Loot()),
        lambda obj, body: body.wake(),
    ],
    ids=["position", "velocity", "add", "wake"],
)
def test_use_after_destroy_raises_with_the_object_name(scene, use):
    obj = scene.spawn(Rigidbody(), BoxCollider(1, 1), name="tank")
    body = obj[Rigidbody]
    scene.step()
    obj.destroy()
    scene.step()
    with pytest.raises(DestroyedError, match="tank"):
        use(obj, body)
