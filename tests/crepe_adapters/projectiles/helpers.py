"""Targets and measurements for the tests of arrows, bullets and damage."""

from crepe import BoxCollider
from crepe.materials import WOOD
from crepe_adapters import Ammo

PROBE_AMMO = Ammo(speed=100, penetration=100, ricochet_angle=0)
"""Each metre of wood subtracts 100 from its squared speed, and it never ricochets."""


def spawn_plank(scene, x, *components, y=0, width=0.1, material=WOOD):
    """Spawn a box that is 4 m tall, centred on (`x`, `y`)."""
    return scene.spawn(BoxCollider(width, 4, material=material), *components, at=(x, y))


def record_events(scene, *event_types):
    """Return a list to which each later event of `event_types` is appended."""
    events = []
    for event_type in event_types:
        scene.on(event_type, events.append)
    return events


def get_penetrated_length(shot):
    """Return the metres of wood that account for the speed loss of a `shot` of `PROBE_AMMO`."""
    return (100**2 - min(hit.speed_out for hit in shot.passes) ** 2) / 100 if shot.passes else 0
