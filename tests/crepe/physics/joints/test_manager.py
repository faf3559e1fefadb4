"""The lifecycle of joints: breaking, and changes to the objects at their ends."""

import pytest

from crepe import (
    BodyType,
    BoxCollider,
    DistanceJoint,
    HingeJoint,
    Joint,
    JointBroke,
    Rigidbody,
    RopeJoint,
    SliderJoint,
)
from crepe.physics.chipmunk.constraints import GEAR_JOINT, define_projected
from crepe.physics.joints.state import JointDefinition
from tests.crepe.physics.body_helpers import spawn_point_mass


def test_joint_breaks_above_break_force_and_emits_an_event(scene):
    events = []
    scene.on(JointBroke, events.append)
    light = spawn_point_mass(scene, (0, 0), HingeJoint(break_force=100), mass=10)
    heavy = spawn_point_mass(scene, (3, 0), HingeJoint(break_force=100), mass=10.5)
    scene.step(30)
    assert [(event.object, round(event.force)) for event in events] == [(heavy, 103)]
    assert HingeJoint in light
    assert HingeJoint not in heavy
    assert heavy.position.y < -1


@pytest.mark.parametrize("step_count", [50, 900], ids=["awake", "sleeping"])
@pytest.mark.parametrize(
    "create_components",
    [list, lambda: [BoxCollider(1, 1)], lambda: [Rigidbody(type=BodyType.KINEMATIC)]],
    ids=["no body", "static", "kinematic"],
)
def test_joint_follows_its_other_end_until_that_is_destroyed(scene, step_count, create_components):
    anchor = scene.spawn(*create_components(), at=(0, 5))
    bob = spawn_point_mass(scene, (0, 3), DistanceJoint(anchor), damping=3)
    spawn_point_mass(scene, (0, 2), DistanceJoint(anchor), damping=3).destroy()
    anchor.position = (1, 6)
    scene.step(step_count)
    assert bob.position.distance((1, 6)) == pytest.approx(2, abs=0.02)
    anchor.destroy()
    assert DistanceJoint not in bob
    scene.step(60)
    assert bob.position.y < 2.5


def test_anchors_of_a_removed_joint_raise_that_it_is_unattached(scene):
    anchor = scene.spawn()
    joint = spawn_point_mass(scene, (0, 0), HingeJoint(anchor))[HingeJoint]
    anchor.destroy()
    with pytest.raises(RuntimeError, match="HingeJoint is not attached"):
        _ = joint.ends


def test_joint_resumes_after_an_end_is_enabled_and_changes_type(scene):
    anchor = spawn_point_mass(scene, (0, 5), type=BodyType.STATIC)
    bob = spawn_point_mass(scene, (0, 3), RopeJoint(anchor))
    anchor.enabled = False
    scene.step(20)
    assert bob.position.y < 2.6
    anchor.enabled = True
    for body_type in (BodyType.STATIC, BodyType.KINEMATIC, BodyType.DYNAMIC):
        bob[Rigidbody].type = body_type
        scene.step(5)
    scene.step(200)
    assert bob.position.y == pytest.approx(3, abs=0.02)


def test_jointed_bodies_and_members_of_a_group_do_not_collide(zero_gravity_scene):
    a = zero_gravity_scene.spawn(Rigidbody(), BoxCollider(1, 1, group=7))
    b = zero_gravity_scene.spawn(Rigidbody(), BoxCollider(1, 1), SliderJoint(a), at=(0.5, 0))
    c = zero_gravity_scene.spawn(Rigidbody(), BoxCollider(1, 1, group=7), at=(-0.7, 0))
    zero_gravity_scene.step(30)
    assert (b.position.x, c.position.x) == pytest.approx((0.5, -0.7))


def test_joint_type_with_an_unsupported_projection_raises(scene):
    class AngleLock(Joint):
        def _define_joint(self, frames):
            return JointDefinition([define_projected(GEAR_JOINT, (frames.reference_angle, 1.0))])

    scene.spawn(Rigidbody(), AngleLock(None, None))
    with pytest.raises(NotImplementedError, match=r"no kernel projects \['GearJoint'\]"):
        scene.step()
