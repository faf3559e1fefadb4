"""Arrows, shattering, terrain, water, ragdolls and blasts in one scene."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import crepe
from crepe import BoxCollider, HingeJoint, Replay, Rigidbody
from crepe.materials import WOOD
from crepe_adapters import (
    Arrow,
    Breakable,
    Health,
    Ragdoll,
    Terrain,
    Water,
    explode,
    ragdoll,
    shoot_arrow,
)

SHATTER_KEY, ARROW_KEY, CARVE_KEY, RAGDOLL_KEY, BLAST_KEY = "s", "a", "c", "r", "b"


def build_level(scene):
    """Bind each key to one action. The ground is at y = 0, under 3 m of water on the right."""
    terrain = scene.spawn(Terrain([(-20, -8), (20, -8), (20, 0), (-20, 0)]))[Terrain]
    scene.spawn(Water(12, 11), at=(10, -2.5))
    crate = scene.spawn(Rigidbody(), BoxCollider(2, 2, material=WOOD), Breakable(2), at=(-10, 1))
    anchor = scene.spawn(BoxCollider(0.4, 0.4), Health(10), at=(-3, 6), name="anchor")
    scene.spawn(
        Rigidbody(), BoxCollider(0.5, 1), HingeJoint(anchor, (-3, 6)), at=(-3, 4), name="pendulum"
    )
    actions = {
        SHATTER_KEY: crate[Breakable].shatter,
        ARROW_KEY: lambda: shoot_arrow(scene, (-10.4, 5), (0, -70)),
        CARVE_KEY: lambda: terrain.carve((10, 0), 2.5),
        RAGDOLL_KEY: lambda: ragdoll(scene, (10, 0.5), mass=90),
        BLAST_KEY: lambda: explode(scene, (-3, 7), 1.5, 10, 100),
    }
    scene.on(crepe.KeyDown, lambda event: actions[event.key]())


def tap_keys(scene, *keys, steps_per_key):
    for key in keys:
        scene.input.tap(key)
        scene.step(steps_per_key)


def test_arrow_stays_attached_to_a_shard_until_the_shard_is_destroyed(scene):
    build_level(scene)
    tap_keys(scene, SHATTER_KEY, ARROW_KEY, steps_per_key=60)
    arrow = scene.components(Arrow)[0]
    shard = arrow.stuck_in
    assert shard.tag == "shard"
    initial_tip = arrow.tip
    local_tip = shard.to_local(initial_tip)
    shard[Rigidbody].velocity = (-3, 12)
    shard[Rigidbody].spin = 2
    scene.step(40)
    assert arrow.tip.distance(initial_tip) > 3
    assert shard.to_local(arrow.tip) == pytest.approx(local_tip, abs=1e-9)
    shard.destroy()
    assert arrow.flying


def test_heavy_ragdoll_sinks_slowly_into_an_underwater_crater(scene):
    build_level(scene)
    tap_keys(scene, CARVE_KEY, RAGDOLL_KEY, steps_per_key=20)
    limbs = scene.components(Ragdoll)[0].limbs.values()
    assert np.mean([limb[Rigidbody].velocity.y for limb in limbs]) > -0.7 * 9.81 / 3
    scene.step(600)
    assert all(limb.position.y < -1.3 and limb.position.distance((10, 0)) < 2.5 for limb in limbs)
    assert max(limb[Rigidbody].velocity.length for limb in limbs) < 0.05


def test_blast_that_destroys_an_anchor_releases_the_jointed_body(scene):
    build_level(scene)
    scene.step(60)
    pendulum = scene.find("pendulum")
    assert pendulum.position.y == pytest.approx(4, abs=0.01)
    tap_keys(scene, BLAST_KEY, steps_per_key=120)
    assert scene.find("anchor") is None
    assert HingeJoint not in pendulum
    assert pendulum.position.y < 0.51


def test_replay_of_all_actions_matches_at_every_step(scene, tmp_path):
    recording = Replay.record(scene)
    build_level(scene)
    tap_keys(scene, SHATTER_KEY, ARROW_KEY, CARVE_KEY, RAGDOLL_KEY, BLAST_KEY, steps_per_key=50)
    recording.save(tmp_path / "run")
    replay = Replay.load(tmp_path / "run")
    assert len(replay.checks) == 250
    assert replay.play(build_level).state_hash() == scene.state_hash()


@given(angle=st.floats(-3, 3))
def test_rotated_terrain_is_carved_by_a_crater_with_a_sliver(angle):
    terrain = Terrain([(-9, -9), (9, -9), (9, 9), (-9, 9)])
    scene = crepe.Scene()
    scene.spawn(terrain, at=(0.3, 0.7), angle=angle)
    terrain.carve([(0, 0), (3, 0), (1, 1e-17), (1, 1), (0, 1)])
    assert terrain.area == pytest.approx(18**2 - 1)
