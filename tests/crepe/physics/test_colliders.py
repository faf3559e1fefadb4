"""The shapes, materials and surface velocities of colliders."""

import copy
import math

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from crepe import BodyType, BoxCollider, CircleCollider, Material, PolygonCollider, Rigidbody, Scene
from tests.crepe.physics.body_helpers import spawn_box_body


@given(st.lists(st.floats(0.5, 3), min_size=4, max_size=24))
def test_convex_decomposition_preserves_the_outline(radii):
    angles = np.linspace(0, math.tau, len(radii), endpoint=False)
    points = np.column_stack([np.cos(angles), np.sin(angles)]) * np.array(radii)[:, None]
    scene = Scene()
    outline = shapely.Polygon(points)
    assert scene.spawn(PolygonCollider(points))[PolygonCollider].area == pytest.approx(outline.area)
    for point in np.random.default_rng(0).uniform(-3, 3, (30, 2)):
        assert bool(scene.objects_at(point)) == outline.contains(shapely.Point(point))


def test_circle_rests_in_the_concavity_of_a_polygon(scene):
    scene.spawn(PolygonCollider([(-3, -1), (3, -1), (3, 2), (0.5, 0), (-0.5, 0), (-3, 2)]))
    ball = scene.spawn(Rigidbody(), CircleCollider(0.16), at=(0, 3))
    scene.step(120)
    assert ball.position.y == pytest.approx(0.16, abs=0.006)


def test_contact_friction_is_the_geometric_mean(scene):
    scene.spawn(BoxCollider(99, 1, material=Material(friction=0.1)), at=(0, -0.5))
    body = spawn_box_body(scene, (0, 0.499), Material(friction=0.9), velocity=(6, 0))
    scene.step(60)
    assert body.velocity.x == pytest.approx(6 - 0.3 * 9.81, rel=0.01)


def test_contact_restitution_is_the_maximum(scene, floor):
    ball = scene.spawn(Rigidbody(), CircleCollider(0.2, material=Material(bounce=0.8)), at=(0, 5.2))
    scene.step(70)
    heights = [scene.step() or ball.position.y - 0.2 for _ in range(80)]
    assert max(heights) == pytest.approx(0.64 * 5, rel=0.01)


def spawn_crate(scene):
    return scene.spawn(Rigidbody(), BoxCollider(1, 1), at=(0, 0.5))[Rigidbody]


@pytest.mark.parametrize("angle", [0, math.pi])
def test_surface_velocity_is_in_the_world_frame_and_acts_along_the_surface(scene, angle):
    belt = BoxCollider(40, 1, surface_velocity=(2, 5))
    scene.spawn(copy.copy(belt), at=(0, -0.5), angle=angle)
    crate = spawn_crate(scene)
    scene.step(90)
    assert crate.velocity == pytest.approx((2, 0), abs=0.01)


@pytest.mark.parametrize("body_type", [None, BodyType.STATIC, BodyType.DYNAMIC])
def test_setting_surface_velocity_wakes_resting_bodies(scene, body_type):
    scene.spawn(BoxCollider(99, 1), at=(0, -1.5))
    belt = scene.spawn(BoxCollider(40, 1), at=(0, -0.5))
    if body_type:
        belt.add(Rigidbody(type=body_type))
    crate = spawn_crate(scene)
    scene.step(120)
    assert crate.sleeping
    belt[BoxCollider].surface_velocity = (-1, 0)
    scene.step(60)
    belt_velocity = belt[Rigidbody].velocity if body_type else (0, 0)
    assert crate.velocity - belt_velocity == pytest.approx((-1, 0), abs=0.01)


def test_recreated_shapes_keep_their_surface_velocity(scene):
    collider = PolygonCollider([(0, 0), (4, 0), (4, 2), (2, 1), (0, 2)])
    belt = scene.spawn(collider)
    collider.surface_velocity = (3, 1)
    for change in (
        lambda: None,
        lambda: belt.add(Rigidbody()),
        lambda: setattr(belt[Rigidbody], "type", BodyType.KINEMATIC),
        lambda: (setattr(belt, "enabled", False), setattr(belt, "enabled", True)),
    ):
        change()
        assert [shape.surface_velocity for shape in collider.pymunk] == [(3, 1), (3, 1)]


def test_surface_velocity_set_through_pymunk_survives_a_layer_change(scene, floor):
    collider = floor[BoxCollider]
    collider.pymunk[0].surface_velocity = (2, 0)
    collider.layer = "belt"
    assert collider.pymunk[0].surface_velocity == (2, 0)


@pytest.mark.parametrize(("value", "error"), [(2, TypeError), ((math.nan, 0), ValueError)])
def test_an_invalid_surface_velocity_is_rejected(floor, value, error):
    with pytest.raises(error, match="surface_velocity"):
        BoxCollider(1, 1, surface_velocity=value)
    with pytest.raises(error, match="surface_velocity"):
        floor[BoxCollider].surface_velocity = value
    assert floor[BoxCollider].surface_velocity == (0, 0)
