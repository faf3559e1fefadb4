"""Behaviour that all soft bodies share."""

from crepe import BodyType, Rigidbody, screenshot
from crepe_adapters import Cloth, Jelly, Rope
from tests.crepe_adapters.soft_bodies.helpers import L_SHAPE


def test_soft_bodies_are_drawn_after_a_mass_is_destroyed(scene):
    bodies = Jelly(L_SHAPE, "red"), Cloth(2, 2, "lime"), Rope((6, 0), (8, 0), "blue", radius=0.1)
    for index, body in enumerate(bodies):
        scene.spawn(body, at=(3 * index, 0))
        body.masses[3].destroy()
    scene.step(2)
    colors = {color[:3] for _, color in screenshot(scene).getcolors(10**6)}
    assert {(255, 0, 0), (0, 0, 255)} <= colors
    assert any(green > 230 and red == blue == 0 for red, green, blue in colors)


def test_velocity_setter_skips_static_masses(zero_gravity_scene):
    jelly = zero_gravity_scene.spawn(Jelly([(0, 0), (1, 0), (1, 1), (0, 1)]))[Jelly]
    *dynamic_bodies, static_body = (mass[Rigidbody] for mass in jelly.masses)
    static_body.type = BodyType.STATIC
    jelly.velocity = (2, 0)
    assert {body.velocity for body in dynamic_bodies} == {(2, 0)}
    assert static_body.velocity == (0, 0)
