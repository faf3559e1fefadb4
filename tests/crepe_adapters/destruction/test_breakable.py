import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crepe import BoxCollider, CapsuleCollider, CircleCollider, PolygonCollider, Rigidbody, Scene
from crepe.materials import GLASS
from crepe_adapters import Breakable, explode

L_SHAPE = [(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)]
COLLIDER_FACTORIES = [
    lambda: BoxCollider(3, 0.05),
    lambda: CircleCollider(1),
    lambda: CapsuleCollider(2, 0.3),
    lambda: PolygonCollider(L_SHAPE),
]


@given(st.integers(0, 10**6), st.sampled_from(COLLIDER_FACTORIES), st.integers(2, 30))
def test_shards_conserve_area_mass_and_momentum(seed, create_collider, shard_count):
    scene = Scene(seed=seed)
    collider = create_collider()
    original = scene.spawn(
        Rigidbody(7, (3, -2), spin=5), collider, Breakable(shard_count), at=(4, 5), angle=1
    )
    expected_centre = original[Rigidbody].centre
    expected_area = collider.area
    bodies = [shard[Rigidbody] for shard in original[Breakable].shatter()]
    assert not original.alive
    assert len(bodies) >= shard_count * 0.8
    area = sum(body.owner[PolygonCollider].area for body in bodies)
    assert area == pytest.approx(expected_area, rel=1e-3)
    assert sum(body.mass for body in bodies) == pytest.approx(7)
    momentum = np.sum([body.velocity * body.mass for body in bodies], 0)
    assert momentum == pytest.approx((21, -14), rel=1e-3)
    centre = np.sum([body.centre * body.mass for body in bodies], 0) / 7
    assert centre == pytest.approx(expected_centre, rel=1e-3)


def test_shards_include_child_colliders_of_body(zero_gravity_scene):
    scene = zero_gravity_scene
    original = scene.spawn(Rigidbody(spin=6), BoxCollider(1, 1), Breakable(), angle=0.4)
    scene.spawn(BoxCollider(2, 0.5), at=(1.5, 1.5), angle=1, parent=original)
    expected_centre = original[Rigidbody].centre
    bodies = [shard[Rigidbody] for shard in original[Breakable].shatter()]
    assert sum(body.owner[PolygonCollider].area for body in bodies) == pytest.approx(2, rel=1e-3)
    centre = np.sum([body.centre * body.mass for body in bodies], 0) / 60
    assert centre == pytest.approx(expected_centre, abs=1e-3)


def shatter_window_with_blast(scene):
    window = scene.spawn(BoxCollider(0.05, 2, material=GLASS), Breakable(lifetime=1), at=(1, 0))
    explode(scene, (0, 0), 4, 100, 100)
    scene.step()
    return window


def test_shards_of_static_object_receive_blast_impulse(zero_gravity_scene):
    window = shatter_window_with_blast(zero_gravity_scene)
    assert not window.alive
    shards = zero_gravity_scene.find_all(tag="shard")
    assert all(shard[Rigidbody].velocity.x > 5 for shard in shards)
    assert len(zero_gravity_scene.objects) == 8


def test_shards_are_destroyed_after_lifetime(zero_gravity_scene):
    shatter_window_with_blast(zero_gravity_scene)
    zero_gravity_scene.step(61)
    assert zero_gravity_scene.objects == []
