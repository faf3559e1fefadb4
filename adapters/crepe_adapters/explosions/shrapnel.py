"""The shrapnel of a blast, which is launched as bullets."""

import numpy as np

from crepe import Scene
from crepe.vec import to_points
from crepe_adapters.bullets.bullet_system import launch_bullets
from crepe_adapters.explosions.blast import Blast

_MAX_TARGET_ELEVATION = 2.0  # metres


def launch_shrapnel(scene: Scene, blast: Blast) -> list[int]:
    """Launch the bullets of `blast` in stratified random directions, and return their ids.

    With an elevation, each is aimed at a random point within the blast's radius and below
    `_MAX_TARGET_ELEVATION`.
    """
    count = blast.charge.shrapnel
    ammo = blast.charge.ammo
    rng = scene.level_random
    revolutions = (np.arange(count) + [rng.random() for _ in range(count)]) / count
    velocities = ammo.speed * np.exp(2j * np.pi * revolutions)
    pitches = np.zeros(count)
    if blast.elevation is not None:
        samples = [rng.random() for _ in range(2 * count)]
        distance_fractions, height_fractions = np.reshape(samples, (2, -1))
        pitches = np.arctan2(
            height_fractions * _MAX_TARGET_ELEVATION - blast.elevation,
            distance_fractions * blast.radius,
        )
    ids = launch_bullets(
        scene,
        np.tile(blast.position, (count, 1)),
        to_points(velocities * np.cos(pitches)),
        ammo,
        by=blast.by,
        spare_shooter=False,
        elevation=blast.elevation,
        vertical_speed=ammo.speed * np.sin(pitches),
    )
    return [int(bullet_id) for bullet_id in ids]
