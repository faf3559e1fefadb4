"""Buoyancy of overlapping shapes, and the `buoyancy` multiplier."""

import pytest

from crepe import BoxCollider, Rigidbody, WeldJoint
from tests.crepe_adapters.liquid.scenes import create_tank_scene, fill_tank, get_surface_height


@pytest.mark.parametrize(
    ("construction", "multiplier"), [("single", 2), ("compound", 1), ("weld", 1)]
)
def test_overlapping_shapes_and_buoyancy_multiply_the_displacement(construction, multiplier):
    """Each raft is 0.4 m high and displaces twice its outline, so it floats half submerged."""
    scene = create_tank_scene(3)
    mass = 50 * 1.2 * 0.4
    raft = scene.spawn(Rigidbody(mass, buoyancy=multiplier), BoxCollider(1.2, 0.4), at=(1.5, 1.2))
    if construction == "compound":
        raft.add(BoxCollider(1.2, 0.4))
    elif construction == "weld":
        raft[Rigidbody].mass = mass / 2
        scene.spawn(Rigidbody(mass / 2), BoxCollider(1.2, 0.4), WeldJoint(raft), at=(1.5, 1.2))
    liquid = fill_tank(scene, 3, 1, 0.08)
    scene.step(480)
    assert raft.position.y == pytest.approx(get_surface_height(liquid, 3), abs=0.04)
