"""Targets and walls for the tests of explosions."""

import pytest

from crepe import BoxCollider, CircleCollider, Rigidbody
from crepe_adapters import Health

TARGET_HEALTH = 1e6

direct_and_flowing = pytest.mark.parametrize("flow", [False, True])


def spawn_target(scene, position, size=1.0, is_circle=False):
    """Spawn a dynamic square or circle of 1 kg, which no test's blast destroys."""
    collider = CircleCollider(size / 2) if is_circle else BoxCollider(size, size)
    return scene.spawn(Rigidbody(mass=1), collider, Health(TARGET_HEALTH), at=position)


def spawn_wall(scene, left, bottom, right, top, *components, **collider_options):
    collider = BoxCollider(right - left, top - bottom, **collider_options)
    return scene.spawn(collider, *components, at=((left + right) / 2, (bottom + top) / 2))


def get_damage(target):
    return TARGET_HEALTH - target[Health].value
