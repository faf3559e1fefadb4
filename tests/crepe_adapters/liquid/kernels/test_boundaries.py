"""Continuous collision detection of particles against colliders."""

import pytest

from crepe import BodyType, Rigidbody
from crepe_adapters import explode
from tests.crepe_adapters.liquid.scenes import DRUM_HALF_SIZE, get_max_local_coordinate, spawn_drum


@pytest.mark.parametrize(
    ("body_type", "mass", "speed"),
    [(body_type, 30, 6) for body_type in BodyType]
    + [(BodyType.DYNAMIC, 3, speed) for speed in range(12)],
)
def test_particles_do_not_tunnel_through_a_thin_wall(scene, floor, body_type, mass, speed):
    """A light drum is accelerated by the liquid in it, and then stopped abruptly by the floor."""
    motion = {} if body_type is BodyType.STATIC else {"velocity": (speed, 0), "spin": 3}
    drum, water = spawn_drum(scene, Rigidbody(mass, type=body_type, **motion))
    initial_count = water.count
    for step in range(240):
        if step % 60 == 30:
            explode(scene, drum.position, 2, 400)
        scene.step()
    if mass == 3:
        scene.step(180)  # the liquid overshoots the drum for one step at each hard landing
    assert water.count == initial_count
    assert get_max_local_coordinate(drum, water) < DRUM_HALF_SIZE
