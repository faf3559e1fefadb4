"""`explode`, the components that detonate, and chain reactions."""

import dataclasses
import heapq
import itertools
import math
from functools import partial
from typing import Any, NamedTuple, Never

from crepe import (
    Collider,
    CollisionEnter,
    Drawable,
    Fill,
    GameObject,
    Landing,
    Rigidbody,
    SavedField,
    Scene,
    Script,
    Setting,
    VecLike,
    check,
    defer_interrupts,
    reject_keywords,
)
from crepe.table import Records
from crepe_adapters.ammo import SHRAPNEL, Ammo
from crepe_adapters.common.bodies import get_object_elevation
from crepe_adapters.common.instigator import validate_instigator
from crepe_adapters.common.thrown import Thrown
from crepe_adapters.explosions.blast import Blast, Charge
from crepe_adapters.explosions.blast_solver import BlastSolver
from crepe_adapters.explosions.dry_run import simulate_chain
from crepe_adapters.explosions.shrapnel import launch_shrapnel
from crepe_adapters.fluid_volumes.volumes import Water
from crepe_adapters.health import DeathHandler, hurt
lazy from crepe_adapters.explosions.kernels import blast_targets

_GRENADE_DENSITY = 100.0  # kg/m², twice that of water


class _SolvedBlast(NamedTuple):
    blast: Blast
    targets: Records


def explode(
    scene: Scene,
    at: VecLike,
    radius: float = 3.0,
    impulse: float = 0.0,
    damage: float = 0.0,
    flow: bool = False,
    *,
    shrapnel: int = 0,
    ammo: Ammo = SHRAPNEL,
    by: GameObject | None = None,
    dry_run: bool = False,
    field: bool = False,
    elevation: float | None = None,
) -> Blast:
    """Apply a radial impulse and damage in `scene`, with occlusion, and return the Blast.

    The strength has a linear falloff, from 1 at the world point `at` to 0 at `radius` metres. At
    full strength, `impulse` is N·s for each metre of exposed width, and attracts if negative;
    `damage` is for a fully exposed object. With `flow`, the blast spreads around corners by flood
    fill, instead of by line of sight. `shrapnel` is a number of bullets of `ammo`, and `by` is the
    instigator. A `dry_run` computes the result and changes nothing. With `field`, each Blast of the
    chain reaction has a grid of its strength. In a top-down scene, `elevation` is the centre's
    height in metres; with None, every collider is infinitely tall. Raises ValueError if an argument
    is out of range, or if `impulse`, `damage` and `shrapnel` are all 0.
    """
    check.instance("scene", scene, Scene)
    charge = Charge(radius, impulse, damage, flow, shrapnel, ammo)
    validate_instigator(scene, by)
    elevation = check.optional(check.non_negative)("elevation", elevation)
    blast = Blast(check.vector("at", at), charge, by, None, elevation=elevation)
    run_chain = _predict_chain if check.flag("dry_run", dry_run) else _detonate_chain
    return run_chain(scene, blast, check.flag("field", field))


@defer_interrupts
def _detonate_chain(scene: Scene, blast: Blast, computes_fields: bool) -> Blast:
    """The explosives that have a delay detonate later, from their timers."""
    _apply_chain(scene, _solve_chain(scene, blast, computes_fields, includes_delayed=False))
    return blast


def _predict_chain(scene: Scene, blast: Blast, computes_fields: bool) -> Blast:
    """The solver's result is exact, unless time passes during the chain reaction."""

    def arm_explosive(victim: GameObject) -> Explosive | None:
        if explosive := _get_live_explosive(victim):
            explosive.computes_fields = computes_fields
        return explosive

    unsolved_blast = dataclasses.replace(blast, hits=[], craters=[], shrapnel_damage={})
    links = _solve_chain(scene, blast, computes_fields, includes_delayed=True)
    sources = [link.source for link in blast.chain if link.source]
    is_delayed = any(source[Explosive].delay for source in sources)
    if is_delayed or any(link.blast.charge.shrapnel for link in links):
        apply_blast = partial(_detonate_chain, scene, computes_fields=computes_fields)
        if simulate_chain(scene, unsolved_blast, apply_blast, arm_explosive):
            return unsolved_blast
    return blast


def _get_live_explosive(obj: GameObject) -> Explosive | None:
    explosive = obj.get(Explosive)
    return explosive if explosive and explosive.active and not explosive.has_detonated else None


def _solve_chain(
    scene: Scene, first_blast: Blast, computes_fields: bool, *, includes_delayed: bool
) -> list[_SolvedBlast]:
    """Solve the entire chain reaction, without changing the scene."""
    solver = BlastSolver(scene, computes_fields)
    sequence_numbers = itertools.count()
    queue = [(0.0, next(sequence_numbers), first_blast)]
    solved_blasts: list[_SolvedBlast] = []
    while queue:
        time, _, blast = heapq.heappop(queue)
        if blast.source is not None:
            solver.exclude_subtree(blast.source)
        solved_blasts.append(_SolvedBlast(blast, solver.solve_blast(blast)))
        for hit in blast.hits:
            explosive = _get_live_explosive(hit.object) if hit.killed else None
            if explosive and (includes_delayed or not explosive.delay):
                next_blast = _create_blast(explosive, blast.by)
                heapq.heappush(queue, (time + explosive.delay, next(sequence_numbers), next_blast))
    first_blast.chain = [solved.blast for solved in solved_blasts[1:]]
    return solved_blasts


def _apply_chain(scene: Scene, solved_blasts: list[_SolvedBlast]) -> None:
    """Apply all impulses first, because damage can destroy the shapes that the targets index."""
    world_address, _ = scene.probe()
    for blast, targets in solved_blasts:
        blast_targets.apply_impulses(world_address, targets, blast.charge.impulse)
        if blast.source is not None:
            blast.source[Explosive].has_detonated = True
    with scene.holding_events():
        for blast, _targets in solved_blasts:
            _apply_damage(scene, blast)
            scene.emit(blast)
        for blast, _targets in solved_blasts:
            if blast.source is not None:
                blast.source.destroy()


def _apply_damage(scene: Scene, blast: Blast) -> None:
    """Damage the objects that `blast` hit, carve its craters and launch its shrapnel."""
    for hit in blast.hits:
        if hit.killed:
            for handler in hit.object.get_all(DeathHandler):
                handler.accumulate_impulse(hit.impulse)
        if hit.damage:
            hurt(hit.object, hit.damage, by=blast.by, point=hit.point, cause="blast")
    for terrain, crater in blast.craters:
        if terrain.active:  # a component's hook may have removed or disabled it
            terrain.carve(crater)
    if blast.charge.shrapnel:
        blast.shrapnel_ids = launch_shrapnel(scene, blast)


def _create_blast(explosive: Explosive, by: GameObject | None) -> Blast:
    """Return an unsolved blast. Its instigator is `by`, or `explosive.by`, or the thrower."""
    owner = explosive.owner
    body = owner.get(Rigidbody)
    thrown = owner.get(Thrown)
    elevation = get_object_elevation(owner, math.nan)
    return Blast(
        body.centre if body else owner.position,
        explosive.charge,
        by or explosive.by or (thrown.by if thrown else None),
        owner,
        elevation=None if math.isnan(elevation) else elevation,
    )


class Explosive(Script, DeathHandler):
    """Detonates once, and then destroys its object.

    It detonates `delay` seconds after its object's Health reaches 0; `fuse` seconds after it
    starts; on a collision or a landing at `impact` m/s or more; or on a call of `detonate`.
    `radius`, `impulse`, `damage`, `flow`, `shrapnel`, `ammo` and `field` are those of `explode`,
    and raise the same errors. `by` is the default instigator.
    """

    unique = True
    explodes_on_death = True
    delay = Setting(check.non_negative, 0.0)
    """Seconds from the moment that its object's Health reaches 0 to the detonation."""

    saved_fields = (
        SavedField("charge", check.of_type(Charge), "charge"),
        SavedField("field", check.flag, "computes_fields", default=False, is_hashed=False),
        SavedField("fuse", check.optional(check.non_negative), default=None),
        SavedField("impact", check.optional(check.non_negative), "_min_impact_speed", default=None),
        SavedField("by", check.optional(check.of_type(GameObject)), "by", default=None),
        SavedField("has_detonated", check.flag, "has_detonated", default=False),
    )

    def __init__(
        self,
        radius: float = 3.0,
        impulse: float = 0.0,
        damage: float = 0.0,
        flow: bool = False,
        *,
        shrapnel: int = 0,
        ammo: Ammo = SHRAPNEL,
        delay: float = 0.0,
        fuse: float | None = None,
        impact: float | None = None,
        by: GameObject | None = None,
        field: bool = False,
        **unknown: Never,
    ) -> None:
        reject_keywords(type(self), unknown)
        self.computes_fields = check.flag("field", field)
        """Internal: whether its blasts have a `field`."""
        self.charge = Charge(radius, impulse, damage, flow, shrapnel, ammo)
        """The blast's parameters. Change them with `dataclasses.replace`."""
        self.delay = delay
        self._fuse = check.optional(check.non_negative)("fuse", fuse)
        self._min_impact_speed = check.optional(check.non_negative)("impact", impact)
        self.by = None if by is None else check.instance("by", by, GameObject)
        """The instigator of a detonation that has no other. With None, it is the thrower."""
        self.has_detonated = False
        """Internal: whether its blast has been applied."""

    def start(self) -> None:
        if self._fuse is not None:
            self.after(self._fuse, self.detonate)
        if self._min_impact_speed is not None:
            self.owner.add(_ImpactFuse(self, self._min_impact_speed))

    def on_death(self, by: GameObject | None) -> None:
        if not self.has_detonated:
            self.after(self.delay, partial(self.detonate, by))

    def detonate(self, by: GameObject | None = None, *, dry_run: bool = False) -> Blast | None:
        """Detonate now, with the instigator `by`. A `dry_run` changes nothing.

        Returns the Blast, or None if it has already detonated or its object is destroyed. Raises
        ValueError if `by` belongs to another scene.
        """
        validate_instigator(self.scene, by)
        if self.has_detonated or not self.owner.alive:
            return None
        blast = _create_blast(self, by)
        run_chain = _predict_chain if check.flag("dry_run", dry_run) else _detonate_chain
        return run_chain(self.scene, blast, self.computes_fields)


class _ImpactFuse(Script):
    """A separate component, so that explosives without `impact` have no contact callbacks."""

    saved_fields = (
        SavedField("explosive", check.of_type(Explosive)),
        SavedField("min_speed", check.non_negative),
    )
    saved_methods = ("_on_landing",)

    def __init__(self, explosive: Explosive, min_speed: float) -> None:
        self._explosive = explosive
        self._min_speed = min_speed

    def start(self) -> None:
        self.on(Landing, self._on_landing)

    def on_collision_enter(self, collision: CollisionEnter) -> None:
        self._on_impact(max(collision.speed, 0.0))

    def _on_landing(self, landing: Landing) -> None:
        if landing.object is self.owner:
            self._on_impact(landing.speed)

    def _on_impact(self, speed: float) -> None:
        if speed >= self._min_speed and self._explosive.active:
            self._explosive.detonate()


class Grenade(Explosive):
    """An Explosive with defaults for `throw.launch(Grenade())`.

    `fuse` is in seconds, or None for no timer. `radius`, `impulse`, `damage` and the keyword
    `options` are those of Explosive. It increases its body's mass until that sinks in water, and
    adds a Fill if its object has no Drawable.
    """

    saved_methods = ("_increase_density",)

    def __init__(
        self,
        fuse: float | None = 3.0,
        radius: float = 4.0,
        impulse: float = 250.0,
        damage: float = 100.0,
        **options: Any,
    ) -> None:
        super().__init__(radius, impulse, damage, fuse=fuse, **options)

    def start(self) -> None:
        super().start()
        owner = self.owner
        if (thrown := owner.get(Thrown)) and self.scene.has(Water):
            # The trajectory was predicted with the Ball's mass, which matters in water.
            self.after(thrown.time, self._increase_density)
        else:
            self._increase_density()
        if Drawable not in owner:
            owner.add(Fill("#4f7a34", outline="#1d2733", outline_width=0.025))

    def _increase_density(self) -> None:
        if body := self.owner.get(Rigidbody):
            area = sum(collider.area for collider in self.owner.get_all(Collider))
            body.mass = max(body.mass, _GRENADE_DENSITY * area)
