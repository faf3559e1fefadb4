"""A scene to interrupt, and the invariants that must hold afterwards."""

import pymunk

import crepe
from crepe import BoxCollider, CircleCollider, Fill, HingeJoint, Rigidbody, Scene
from crepe.core.context import get_context
from crepe.graphics.batch_builder import BatchBuilder
from crepe_adapters import Terrain, Water


class ContactListener(crepe.Script):
    def on_collision_enter(self, collision):
        self.last_hit = collision.other


def create_test_scene():
    scene = Scene()
    scene.spawn(BoxCollider(60, 1), Fill(), at=(0, -0.5), name="floor")
    scene.spawn(Terrain([(20, 0), (24, 0), (24, 1), (20, 1)]), name="hill")
    for index in range(5):
        components = Rigidbody(), BoxCollider(1, 1), Fill(), ContactListener()
        scene.spawn(*components, at=(2 * index, 0.5), name=f"box {index}")
    scene.find("box 1").add(HingeJoint(scene.find("box 2")))
    scene.spawn(Water(1, 1), at=(-20, 1), name="pond")
    scene.step(3)
    return scene


def assert_consistent(scene):
    # Overwrite any freed memory, so that a dangling pointer is detected.
    filler_blocks = [b"\xff" * size for size in range(64, 512, 8)]
    scene.step(2)
    scene.spawn(Rigidbody(), CircleCollider(0.2), at=(25, 0.2)).add(Fill())
    scene.step(20)
    BatchBuilder(get_context(scene)).build_frame((32, 32))
    colliders = [collider for collider in scene.components(crepe.Collider) if collider.active]
    for collider in colliders:
        assert collider.owner in scene.objects_at(collider.owner.position)
    assert all(obj.alive for obj in scene.objects_in_circle((0, 0), 1000))
    assert len({obj.row for obj in scene.objects}) == len(scene.objects)
    if scene.find("floor"):
        assert all(body.owner.position.y > 0 for body in scene.components(Rigidbody))
    for obj in scene.objects:
        obj.destroy()
    scene.step(6)
    space = scene.pymunk
    assert not space.bb_query(pymunk.BB(-1e3, -1e3, 1e3, 1e3), pymunk.ShapeFilter())
    assert (len(space.bodies), len(space.shapes), len(space.constraints)) == (0, 0, 0)
    assert not len(BatchBuilder(get_context(scene)).build_frame((32, 32)).instances)
    del filler_blocks
