"""Mutually exclusive components, checked attributes, and the resources of a script."""

from dataclasses import dataclass

import pytest

import crepe
from crepe import BoxCollider, Rigidbody
from crepe_adapters import Cloth, shoot_arrow

components_that_create_bodies = pytest.mark.parametrize(
    "create_component", [crepe.CharacterController, lambda: Cloth(1, 1)]
)


@components_that_create_bodies
def test_component_that_creates_bodies_excludes_rigidbody_while_disabled(scene, create_component):
    obj = scene.spawn()
    obj.enabled = False
    obj.add(create_component())
    with pytest.raises(ValueError, match=r"cannot have both \w+ and Rigidbody"):
        obj.add(Rigidbody())
    obj.add(crepe.Steering())
    obj.enabled = True
    assert scene.has(Rigidbody)


@components_that_create_bodies
def test_arrow_excludes_components_that_exclude_rigidbody(scene, create_component):
    with pytest.raises(ValueError, match="cannot have both Arrow and"):
        shoot_arrow(scene, (0, 0), (9, 0)).add(create_component())


def test_setting_validates_a_dataclass_field():
    @dataclass
    class Magnet(crepe.Component):
        strength: float = crepe.Setting(crepe.check.non_negative, 5.0)

    assert Magnet().strength == 5
    assert Magnet(3).strength == 3
    with pytest.raises(ValueError, match="strength"):
        Magnet(-1)


@pytest.mark.parametrize("name", ["friction", "bounce", "elasticity", "density", "is_trigger"])
def test_collider_rejects_attribute_names_from_other_engines(name):
    with pytest.raises(AttributeError, match=r"use (material|sensor)"):
        setattr(BoxCollider(1, 1), name, 1)


def test_scene_rejects_a_damping_attribute(scene):
    with pytest.raises(AttributeError, match="Rigidbody's damping"):
        scene.damping = 0.5


def test_cancelled_timers_and_subscriptions_do_not_accumulate(scene):
    script = scene.spawn(crepe.Script())[crepe.Script]
    for _ in range(1000):
        script.after(1e6, print).cancel()
        script.on(int, print).cancel()
    assert len(scene._context.timers.get_pending_calls()) < 100
    assert not script._engine_state.resources
