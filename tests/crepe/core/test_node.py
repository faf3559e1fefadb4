"""The hierarchy, activation and destruction of objects."""

import pytest

from crepe import BoxCollider, Fill, HingeJoint, Joint, Rigidbody, Script
from crepe.core.context import get_context
from crepe.graphics.batch_builder import BatchBuilder


def test_parent_cycle_is_rejected(scene):
    parent = scene.spawn()
    child = scene.spawn(parent=parent)
    with pytest.raises(ValueError, match="loop"):
        parent.parent = child
    assert parent.parent is None


def test_disabled_parent_suspends_its_child_and_keeps_its_velocity(zero_gravity_scene):
    scene = zero_gravity_scene
    parent = scene.spawn()
    child = scene.spawn(Rigidbody(velocity=(6, 0)), BoxCollider(1, 1), parent=parent)
    parent.enabled = False
    scene.step(10)
    assert child.position == (0, 0)
    assert not child.active
    assert scene.objects_at((0, 0)) == []
    parent.enabled = True
    scene.step(10)
    assert child.position == pytest.approx((1, 0))


def test_destroy_removes_descendants_and_shapes_and_is_idempotent(scene):
    parent = scene.spawn(Rigidbody(), BoxCollider(1, 1))
    child = scene.spawn(BoxCollider(1, 1), at=(2, 0), parent=parent)
    scene.step()
    parent.destroy()
    parent.destroy()
    assert not child.alive
    assert scene.objects_in_circle((0, 0), 9) == []
    scene.step()
    assert not scene.pymunk.shapes


def test_destroy_completes_when_on_destroy_raises(scene):
    class FailingScript(Script):
        def on_destroy(self):
            raise KeyError("hook failure")

    obj = scene.spawn(FailingScript(), BoxCollider(1, 1))
    with pytest.raises(KeyError, match="hook failure"):
        obj.destroy()
    assert not obj.alive
    assert scene.objects_at((0, 0)) == []


def test_child_survives_when_on_destroy_of_its_parent_unparents_it(scene):
    class ChildDetacher(Script):
        def on_destroy(self):
            child.parent = None

    anchor = scene.spawn()
    parent = scene.spawn(ChildDetacher())
    child = scene.spawn(Rigidbody(), HingeJoint(anchor), parent=parent)
    parent.destroy()
    anchor.destroy()
    assert scene.objects == [child]
    assert Joint not in child
    child.destroy()
    assert not child.alive


def test_child_is_destroyed_when_it_unparents_itself_in_on_destroy(scene):
    class SelfDetacher(Script):
        def on_destroy(self):
            self.owner.parent = None

    parent = scene.spawn()
    scene.spawn(SelfDetacher(), parent=parent)
    parent.destroy()
    assert scene.objects == []


def test_on_destroy_may_destroy_the_parent_of_a_jointed_object(scene):
    class ParentDestroyer(Script):
        def on_destroy(self):
            self.owner.parent.destroy()

    child = scene.spawn(ParentDestroyer(), Rigidbody(), HingeJoint(), parent=scene.spawn())
    child.destroy()
    scene.step()
    assert scene.objects == []


def test_later_components_are_disabled_when_on_disable_steps_during_a_destroy(scene):
    class Stepper(Script):
        def on_disable(self):
            self.scene.step()

    obj = scene.spawn(Stepper(), Rigidbody(), BoxCollider(1, 1))
    scene.step()
    obj.destroy()
    scene.step()
    assert not scene.pymunk.shapes


def test_scene_steps_after_on_disable_enables_a_script_that_is_being_removed(scene):
    class SelfEnabler(Script):
        def on_disable(self):
            self.enabled = True

        def fixed_update(self, dt):
            pass

    obj = scene.spawn(SelfEnabler())
    scene.step()
    obj.remove(SelfEnabler)
    scene.step()
    assert obj.components == ()


def test_scene_steps_after_on_enable_raises_between_a_collider_and_its_rigidbody(scene):
    class FailingScript(Script):
        def on_enable(self):
            raise KeyError("hook failure")

    with pytest.raises(KeyError, match="hook failure"):
        scene.spawn(BoxCollider(1, 1), FailingScript(), Rigidbody())
    obj = scene.spawn(at=(5, 5))
    scene.step(5)
    assert obj.position == (5, 5)


def test_drawable_whose_on_enable_raises_does_not_affect_others(scene):
    class FailingFill(Fill):
        def on_enable(self):
            raise KeyError("hook failure")

    with pytest.raises(KeyError, match="hook failure"):
        scene.spawn(FailingFill())
    scene.spawn(Fill("red", BoxCollider(1, 1)))
    assert len(BatchBuilder(get_context(scene)).build_frame((64, 64)).instances) == 1
