"""What games otherwise write by hand and get wrong, built on crepe's public API.

`from crepe_adapters import name` loads only that adapter. After `import crepe_adapters`, all are
loaded when the next Scene is created, so that none is loaded during play.
"""

from crepe_adapters import ammo
lazy from crepe_adapters.aiming.launch_solver import Aims, aim, aim_many, launch_velocity, max_range
lazy from crepe_adapters.aiming.preview import PathDots
lazy from crepe_adapters.aiming.throws import Ball, NoThrow, Throw
lazy from crepe_adapters.aiming.trajectory_search import find_throw, predict
lazy from crepe_adapters.ammo import Ammo, Rule
lazy from crepe_adapters.arrows.arrow import Arrow, ArrowHit, shoot_arrow
lazy from crepe_adapters.arrows.arrow_ball import ARROW
lazy from crepe_adapters.bullets.bullet_system import (
    BulletHit,
    Bullets,
    launch_bullet,
    launch_bullets,
)
lazy from crepe_adapters.bullets.hitscan import Pass, Shot, fire
lazy from crepe_adapters.bullets.traces import Traces
lazy from crepe_adapters.common.thrown import Thrown
lazy from crepe_adapters.destruction.breakable import Breakable, Shattered
lazy from crepe_adapters.destruction.terrain import Terrain
lazy from crepe_adapters.explosions.blast import Blast, BlastHit, StrengthField
lazy from crepe_adapters.explosions.explosives import Explosive, Grenade, explode
lazy from crepe_adapters.fluid_volumes.volumes import Water, Wind, Wing
lazy from crepe_adapters.health import Damaged, Died, Health, hurt
lazy from crepe_adapters.shadows.shadow import Shadow, Shadows
lazy from crepe_adapters.soft_bodies.cloth import Cloth
lazy from crepe_adapters.soft_bodies.jelly import Blob, Jelly
lazy from crepe_adapters.soft_bodies.ragdolls import Ragdoll, ragdoll
lazy from crepe_adapters.soft_bodies.rope import Rope

__all__ = [
    "ARROW",
    "Aims",
    "Ammo",
    "Arrow",
    "ArrowHit",
    "Ball",
    "Blast",
    "BlastHit",
    "Blob",
    "Breakable",
    "BulletHit",
    "Bullets",
    "Cloth",
    "Damaged",
    "Died",
    "Explosive",
    "Grenade",
    "Health",
    "Jelly",
    "NoThrow",
    "Pass",
    "PathDots",
    "Ragdoll",
    "Rope",
    "Rule",
    "Shadow",
    "Shadows",
    "Shattered",
    "Shot",
    "StrengthField",
    "Terrain",
    "Throw",
    "Thrown",
    "Traces",
    "Water",
    "Wind",
    "Wing",
    "aim",
    "aim_many",
    "ammo",
    "explode",
    "find_throw",
    "fire",
    "hurt",
    "launch_bullet",
    "launch_bullets",
    "launch_velocity",
    "max_range",
    "predict",
    "ragdoll",
    "shoot_arrow",
]
