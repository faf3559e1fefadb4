"""A level simulates identically after `Scene.switch` and in a new Scene."""

import random

import pytest

import crepe
import crepe_adapters as adapters
from crepe import BoxCollider, CircleCollider, Rigidbody, Scene
from crepe_adapters import liquid


class LateSpawner(crepe.Script):
    def start(self):
        for index in range(12):
            self.scene.spawn(Rigidbody(), CircleCollider(0.2), at=(index / 10, 9 + index / 2))


def create_level_builder(seed):
    def build_level(scene):
        rng = random.Random(seed)

        def sample_point():
            return rng.uniform(-3, 3), rng.uniform(1, 8)

        def spawn_crate(*components, layer="default"):
            box = BoxCollider(0.8, 0.8, layer=layer)
            return scene.spawn(Rigidbody(), box, *components, at=sample_point(), angle=rng.random())

        features = [
            lambda: spawn_crate(adapters.Breakable()),
            lambda: spawn_crate(adapters.Grenade(0.5, shrapnel=20, flow=seed % 2 == 0)),
            lambda: spawn_crate(crepe.HingeJoint(spawn_crate())),
            lambda: spawn_crate(crepe.Steering())[crepe.Steering].seek(sample_point()),
            lambda: spawn_crate(adapters.Wing(1), layer="debris"),
            lambda: scene.set_collides("debris", "default", False),
            lambda: scene.spawn(adapters.Water(4, 2), at=sample_point()),
            lambda: scene.spawn(adapters.Wind(6, 6, (5, 0)), at=sample_point()),
            lambda: scene.spawn(adapters.Blob(0.5), at=sample_point()),
            lambda: scene.spawn(crepe.CharacterController(), at=sample_point()),
            lambda: scene.spawn(liquid.Liquid(0.2))[liquid.Liquid].fill((-1, 0), (1, 1)),
            lambda: scene.spawn(LateSpawner()),
            lambda: adapters.ragdoll(scene, sample_point()),
            lambda: adapters.shoot_arrow(scene, (-9, 3), (30, 2)),
            lambda: adapters.launch_bullet(scene, (-9, 2), (60, 0)),
            lambda: scene.after(0.3, lambda: adapters.fire(scene, (-9, 1), (0, 2), spread=0.2)),
        ]
        scene.spawn(adapters.Terrain.from_heights([0] * 21, bottom=-3), at=(-10, 0))
        for add_feature in rng.choices(features, k=14):
            add_feature()

    return build_level


def simulate_level(scene):
    events = []
    for event_type in (crepe.CollisionEnter, crepe.CollisionExit):
        scene.on(event_type, lambda event: events.append((type(event), event.point)))
    scene.step(100)
    return [(obj.position, obj.angle) for obj in scene.find_all(Rigidbody)], events


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("is_deferred", [False, True])
def test_level_is_independent_of_earlier_levels(seed, is_deferred):
    new_scene, reused_scene = Scene(), Scene()
    create_level_builder(seed)(new_scene)
    reused_scene.spawn(crepe.Script(), name="score").persistent = True
    for earlier_seed in (seed + 100, seed + 200):
        reused_scene.switch(create_level_builder(earlier_seed))
        reused_scene.step(37)
    if is_deferred:
        reused_scene.after(0, lambda: reused_scene.switch(create_level_builder(seed)))
        reused_scene.step()
    else:
        reused_scene.switch(create_level_builder(seed))
    assert simulate_level(reused_scene) == simulate_level(new_scene)
