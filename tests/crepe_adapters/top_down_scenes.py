"""Objects for tests of elevation in a top-down scene."""

from crepe import BoxCollider, CircleCollider
from crepe.materials import CONCRETE
from crepe_adapters import Health


def spawn_barricade(scene):
    """Spawn low cover that is 1 m high and spans x = 4.75 to 5.25."""
    return scene.spawn(BoxCollider(0.5, 40, material=CONCRETE, elevation=(0, 1)), at=(5, 0))


def spawn_person(scene, position, height):
    return scene.spawn(CircleCollider(0.3, elevation=(0, height)), Health(1000), at=position)
