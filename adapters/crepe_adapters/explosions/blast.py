"""The parameters and the results of a blast. Importing this module loads no kernels."""

import dataclasses
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from shapely.geometry.base import BaseGeometry

from crepe import Floats, GameObject, Vec2, check
from crepe_adapters.ammo import SHRAPNEL, Ammo

if TYPE_CHECKING:
    from crepe_adapters.destruction.terrain import Terrain

LAYER = "blast"
"""Blasts ignore the colliders on any layer that does not collide with this one."""
MAX_SHRAPNEL_COUNT = 100_000


@dataclass(frozen=True, slots=True)
class Charge:
    """The validated parameters of a blast. They are those of `explode`."""

    radius: float
    """The distance in metres at which the linear falloff reaches 0."""
    impulse: float = 0.0
    """N·s for each metre of exposed width, at the centre. A negative value attracts."""
    damage: float = 0.0
    """The damage to a fully exposed object at the centre."""
    flow: bool = False
    """Whether the blast spreads by flood fill, instead of by line of sight."""
    shrapnel: int = 0
    """The number of bullets launched from the centre."""
    ammo: Ammo = SHRAPNEL
    """The ammunition type of the shrapnel."""

    def __post_init__(self) -> None:
        check.number("radius", self.radius, 1e-3, 1e6)
        check.number("impulse", self.impulse)
        check.non_negative("damage", self.damage)
        check.flag("flow", self.flow)
        check.whole("shrapnel", self.shrapnel, 0, MAX_SHRAPNEL_COUNT)
        check.instance("ammo", self.ammo, Ammo)
        if not (self.impulse or self.damage or self.shrapnel):
            raise ValueError("a blast needs nonzero impulse, damage or shrapnel, but all are 0")


class BlastHit(NamedTuple):
    """The effect of a blast on one object."""

    object: GameObject
    """The owner of the Health that takes the damage, or else of the collider."""
    exposure: float
    """The fraction of the object that was not occluded, from 0 to 1."""
    impulse: Vec2
    """The total impulse on the object, in N·s and in the world frame."""
    damage: float
    """The damage that reached the object. It may exceed the Health that remained."""
    point: Vec2
    """The point on the object where the strength was greatest, in world coordinates."""
    killed: bool
    """Whether this blast reduced the object's Health to 0."""


class StrengthField(NamedTuple):
    """A blast's strength, sampled on a square grid."""

    points: Floats
    """The grid points that the blast reached: an (n, 2) array in world coordinates."""
    strengths: Floats
    """The strength at each point, from 0 to 1."""
    spacing: float
    """The distance between adjacent grid points, in metres."""


@dataclass(slots=True, eq=False)
class Blast:
    """The result of an explosion. Unless it is a dry run, it is also emitted as an event."""

    position: Vec2
    """The centre in world coordinates, moved to the surface if it was up to 0.3 m inside a wall."""
    charge: Charge
    """The parameters: `radius`, `impulse`, `damage`, `flow`, `shrapnel` and `ammo`."""
    by: GameObject | None
    """The instigator, which is credited with the damage."""
    source: GameObject | None
    """The owner of the Explosive that detonated, or None for a call of `explode`."""
    hits: list[BlastHit] = field(default_factory=list)
    """One for each object reached that is dynamic or has Health, in spawn order."""
    craters: list[tuple[Terrain, BaseGeometry]] = field(default_factory=list)
    """Pairs of a Terrain and the Shapely polygon carved from it, in world coordinates."""
    chain: list[Blast] = field(default_factory=list)
    """The later blasts of the chain reaction that this one started, in order of detonation."""
    field: StrengthField | None = None
    """With `field=True`, the `points`, `strengths` and `spacing` of a grid of samples."""
    elevation: float | None = None
    """The centre's height above the ground in a top-down scene, in metres, or None."""
    shrapnel_damage: dict[GameObject, float] = dataclasses.field(default_factory=dict)
    """In a dry run, the damage that the shrapnel of the entire chain would do to each object."""
    shrapnel_ids: list[int] = dataclasses.field(default_factory=list)
    """Internal: the ids of the bullets that it has launched."""

    @property
    def radius(self) -> float:
        """The distance in metres at which the linear falloff reaches 0."""
        return self.charge.radius

    def damage_to(self, obj: GameObject) -> float:
        """Return the total damage to `obj` from this blast, its `chain` and `shrapnel_damage`."""
        blasts = self, *self.chain
        damage = sum(hit.damage for blast in blasts for hit in blast.hits if hit.object is obj)
        return damage + self.shrapnel_damage.get(obj, 0.0)
