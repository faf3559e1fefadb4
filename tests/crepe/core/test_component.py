"""Attaching, copying, pickling and subclassing components."""

import copy
import pickle
from dataclasses import dataclass

import pytest

import crepe
from crepe import BoxCollider, Component, Rigidbody, Scene, Script
from tests.crepe.core.builtin_classes import CONSTRUCTIBLE_CLASSES, CONSTRUCTOR_ARGUMENTS


@dataclass
class Loot(Component):
    coins: int = 1


def test_attached_component_cannot_be_attached_again(scene):
    loot = Loot()
    scene.spawn(loot)
    with pytest.raises(ValueError, match="already belongs"):
        scene.spawn(loot)


def simulate_two_scenes(create_component):
    """Return the hashes of two scenes that each have a component from `create_component`."""
    scenes = Scene(), Scene()
    for scene in scenes:
        scene.spawn(BoxCollider(20, 1), at=(0, -2))
        component = create_component()
        needs_body = isinstance(component, crepe.Joint | crepe.Collider)
        scene.spawn(*[Rigidbody(velocity=(1, 0))] * needs_body, component)
    for _ in range(40):
        for scene in scenes:
            scene.step()
    return [scene.state_hash() for scene in scenes]


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
@pytest.mark.parametrize("cls", CONSTRUCTIBLE_CLASSES)
def test_copy_of_an_unattached_component_behaves_as_a_new_one(cls, duplicate):
    template = cls(*CONSTRUCTOR_ARGUMENTS[cls.__name__])
    expected = simulate_two_scenes(lambda: cls(*CONSTRUCTOR_ARGUMENTS[cls.__name__]))
    assert simulate_two_scenes(lambda: duplicate(template)) == expected


def test_shallow_copy_shares_the_attributes_of_a_game_subclass():
    @dataclass(slots=True)
    class Inventory(Component):
        items: list

    template = Inventory(["key"])
    assert copy.copy(template).items is template.items


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_unattached_component_can_be_pickled_with_any_protocol(scene, protocol):
    obj = scene.spawn(*pickle.loads(pickle.dumps([Loot(5), Rigidbody(mass=3)], protocol)))
    assert obj[Loot].coins == 5
    assert obj[Rigidbody].mass == 3


def test_subclass_may_also_inherit_from_a_builtin_container(scene):
    class Inventory(Component, dict):
        pass

    assert scene.spawn(Inventory(keys=2))[Inventory]["keys"] == 2


def test_subclass_may_have_a_parameter_named_cls():
    @dataclass
    class Spawner(Component):
        cls: type

    assert Spawner(cls=Loot).cls is Loot


def test_subclass_may_have_a_private_attribute_named_context(scene):
    class Dialogue(Script):
        def start(self):
            self._context = "tavern"
            self.after(0, self.owner.destroy)

    obj = scene.spawn(Dialogue())
    scene.step()
    assert not obj.alive
