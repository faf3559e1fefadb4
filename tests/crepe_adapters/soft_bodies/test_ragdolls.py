import math

import pytest

from crepe import BoxCollider, HingeJoint
from crepe.materials import WOOD
from crepe_adapters import Arrow, Health, Ragdoll, Water, explode, fire, ragdoll, shoot_arrow

heights = pytest.mark.parametrize("height", [0.3, 1.8, 12])
facings = pytest.mark.parametrize("facing", [1, -1])


def get_joints(chest):
    return [limb[HingeJoint] for limb in chest[Ragdoll].limbs.values() if limb is not chest]


def get_max_joint_separation(chest):
    return max(math.dist(*joint.ends) for joint in get_joints(chest))


@heights
@facings
def test_ragdoll_has_the_requested_height(scene, height, facing):
    ragdoll(scene, (0, 0), height=height, facing=facing)
    assert scene.raycast((0, 20), (0, 0)).point.y == pytest.approx(height)


@heights
@facings
def test_ragdoll_collapses_within_its_joint_limits(scene, floor, height, facing):
    chest = ragdoll(scene, (0, 0), height=height, facing=facing)
    scene.step(900)
    assert chest.position.y < 0.4 * height
    assert get_max_joint_separation(chest) < 0.01 * height
    for joint in get_joints(chest):
        lower, upper = joint.limits
        assert lower - 0.1 < joint.angle < upper + 0.1


@facings
def test_knee_limits_are_mirrored_by_facing(scene, facing):
    knee = ragdoll(scene, (0, 0), facing=facing)[Ragdoll].limbs["near shin"][HingeJoint]
    lower, upper = knee.limits
    assert (upper if facing > 0 else lower) == 0


def test_bullet_that_hits_a_limb_damages_the_chest(scene, floor):
    chest = ragdoll(scene, (0, 0), Health(500, keep=True))
    assert "shin" in fire(scene, (-5, 0.25), (0, 0.25)).passes[0].object.name
    assert chest[Health].value < 500


def test_blast_moves_a_ragdoll_without_separating_its_joints(scene, floor):
    chest = ragdoll(scene, (0, 0))
    explode(scene, (-1, 0.2), 4, 600)
    for _ in range(300):
        scene.step()
        assert get_max_joint_separation(chest) < 1  # one step of two limbs at their maximum speed
    assert chest.position.x > 2
    assert get_max_joint_separation(chest) < 0.02


def test_destroying_the_chest_destroys_every_limb(scene, floor):
    chest = ragdoll(scene, (0, 0))
    scene.step()
    chest.destroy()
    assert list(scene.objects) == [floor]


def test_arrow_pins_a_ragdoll_to_a_wall_until_it_is_destroyed(scene, floor):
    wall = scene.spawn(BoxCollider(1, 6, material=WOOD), at=(0.7, 3))
    chest = ragdoll(scene, (0, 1))
    arrow = shoot_arrow(scene, (-2, 2.35), (70, 0))
    scene.step(240)
    assert arrow[Arrow].stuck_in is wall
    assert chest.position.y > 2
    arrow.destroy()
    scene.step(180)
    assert chest.position.y < 1


def test_ragdoll_floats(scene):
    scene.spawn(Water(30, 20), at=(0, -10))
    chest = ragdoll(scene, (0, -2))
    scene.step(1200)
    assert chest.position.y > -0.7


def test_ragdoll_loads_no_adapter_kernels(run_python):
    output = run_python(
        """
        import sys
        import crepe
        from crepe_adapters import ragdoll

        ragdoll(crepe.Scene(), (0, 0))
        print([name for name in sys.modules if "crepe_adapters" in name and "kernels" in name])
        """
    )
    assert output.strip() == "[]"
