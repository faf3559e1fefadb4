"""The mass and moment of inertia of bodies."""

import math

import pytest

from crepe import BoxCollider, CapsuleCollider, CircleCollider, PolygonCollider, Rigidbody


@pytest.mark.parametrize(
    ("create_collider", "area", "moment_per_mass"),
    [
        (lambda: BoxCollider(2, 3, offset=(5, 1)), 6, 13 / 12),
        (lambda: CircleCollider(2), 4 * math.pi, 2),
        (lambda: CapsuleCollider(0, 2), 4 * math.pi, 2),
        (lambda: PolygonCollider([(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)]), 3, 11 / 18),
    ],
)
def test_mass_and_moment_match_the_closed_form(
    zero_gravity_scene, create_collider, area, moment_per_mass
):
    body = zero_gravity_scene.spawn(Rigidbody(), create_collider())[Rigidbody]
    body.apply_torque(60)
    zero_gravity_scene.step()
    assert body.mass == pytest.approx(30 * area)
    assert body.spin == pytest.approx(1 / (30 * area * moment_per_mass))


def test_collider_of_a_child_belongs_to_the_body_of_its_parent(zero_gravity_scene):
    parent = zero_gravity_scene.spawn(Rigidbody(velocity=(1, 0)), BoxCollider(1, 1))
    child = zero_gravity_scene.spawn(BoxCollider(1, 1), at=(2, 0), parent=parent)
    assert parent[Rigidbody].mass == pytest.approx(60)
    zero_gravity_scene.step(60)
    assert zero_gravity_scene.objects_at((3, 0)) == [child]
    child.local_position = (0, 2)
    assert zero_gravity_scene.objects_at((1, 2)) == [child]
    child.destroy()
    assert parent[Rigidbody].mass == pytest.approx(30)
