"""Hitscan shots: traced instantly, with penetration and ricochets."""

import cmath
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from crepe import Collider, GameObject, Scene, System, Vec2, VecLike, check
from crepe.table import Records, create_record_struct, ensure_capacity
from crepe.vec import from_complex
from crepe_adapters.ammo import PISTOL_9MM, Ammo
from crepe_adapters.bullets.traces import Traces
from crepe_adapters.common.bodies import get_object_elevation
from crepe_adapters.common.instigator import validate_instigator
from crepe_adapters.common.vertical_motion import require_start_elevation
from crepe_adapters.fluid_volumes.volumes import VolumeForceSystem
from crepe_adapters.health import Health, hurt
from crepe_adapters.projectiles.kernels.layout import HIT, PENETRATED, RICOCHETED
from crepe_adapters.projectiles.pool import PROJECTILE_LAYER
lazy from crepe_adapters.projectiles.kernels import flight

type IgnoredObjects = GameObject | Sequence[GameObject] | None
type LayerNames = str | Iterable[str] | None

_HIT_STRUCT = create_record_struct(
    HIT,
    "shape_index",
    "outcome",
    "entry",
    "exit",
    "normal",
    "exit_normal",
    "thickness",
    "speed_in",
    "speed_out",
    "damage",
)


class Pass(NamedTuple):
    """A bullet's hit on one solid interval of one object: a penetration, a stop or a ricochet."""

    object: GameObject
    """The object that was hit."""
    entry: Vec2
    """The entry point, in world coordinates."""
    exit: Vec2 | None
    """The exit point, in world coordinates: `entry` for a ricochet, and None if it ended inside."""
    normal: Vec2
    """The outward surface normal at `entry`, in the world frame."""
    exit_normal: Vec2 | None
    """The outward surface normal at `exit`, in the world frame, or None if there is no exit."""
    thickness: float
    """The path length inside the object, in metres."""
    speed_in: float
    """The speed at `entry`, in m/s. For a bullet in flight, it is relative to the object."""
    speed_out: float
    """The speed at `exit`, measured as `speed_in` is. It is 0 if the bullet stopped."""
    damage: float
    """The damage of this hit, before it is clamped to the object's remaining Health."""
    ricochet: bool
    """Whether the bullet ricocheted off the surface."""
    collider: Collider
    """The collider at `entry`."""


class Shot(NamedTuple):
    """The result of `fire`."""

    passes: list[Pass]
    """The hits, nearest first. With several pellets, the hits of all of them."""
    start: Vec2
    """The muzzle position, in world coordinates."""
    end: Vec2
    """The point at which the bullet ended, in world coordinates."""
    reason: str
    """Why it ended: "stopped", or "range" if it reached the ammo's `range`."""
    pellets: tuple[Shot, ...] = ()
    """A Shot for each pellet, if there were several. `end` and `reason` are then the first's."""


def create_passes(scene: Scene, hits: Records) -> list[Pass]:
    """Convert HIT rows, none of which is LANDED, to Pass tuples."""
    buffer = hits.tobytes()
    passes = []
    for offset in range(0, len(buffer), HIT.itemsize):
        (
            shape_index,
            outcome,
            entry_x,
            entry_y,
            exit_x,
            exit_y,
            normal_x,
            normal_y,
            exit_normal_x,
            exit_normal_y,
            thickness,
            speed_in,
            speed_out,
            damage,
        ) = _HIT_STRUCT.unpack_from(buffer, offset)
        collider = scene.collider_of(shape_index)
        entry = Vec2(entry_x, entry_y)
        normal = Vec2(normal_x, normal_y)
        ricochet = outcome == RICOCHETED
        exit_point = exit_normal = None
        if outcome == PENETRATED:
            exit_point = Vec2(exit_x, exit_y)
            exit_normal = Vec2(exit_normal_x, exit_normal_y)
        elif ricochet:
            exit_point = entry
            exit_normal = normal
        # This runs for every hit, and keyword arguments would make the constructor slower.
        passes.append(
            Pass(
                collider.owner,
                entry,
                exit_point,
                normal,
                exit_normal,
                thickness,
                speed_in,
                speed_out,
                damage,
                ricochet,
                collider,
            )
        )
    return passes


class _HitscanSystem(System):
    """Owns the scene's buffer of hitscan HIT rows."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._hit_buffer: Records = np.empty(64, HIT)
        self._volume_system = scene.system(VolumeForceSystem)

    def trace_pellet(
        self,
        start: Vec2,
        velocity: complex,
        elevation: float,
        vertical_speed: float,
        ammo: Ammo,
        by: GameObject | None,
        ignore: IgnoredObjects,
        layers: LayerNames,
    ) -> tuple[Shot, Records]:
        """Return the Shot and its HIT rows, which are valid until the next call.

        `elevation` is NaN for a shot in the plane. The scene is not changed.
        """
        world_address, query_filter = self.scene.probe(
            meets=PROJECTILE_LAYER, ignore=ignore, layers=layers
        )
        volumes = self._volume_system.get_all_volumes()
        while True:
            hit_count, end, is_stopped = flight.trace_hitscan(
                world_address,
                query_filter,
                volumes,
                ammo.parameter_record,
                self._hit_buffer,
                complex(*start),
                velocity,
                elevation,
                vertical_speed,
                float(ammo.range),
                by.serial if by else 0,
            )
            if hit_count < len(self._hit_buffer):
                break
            self._hit_buffer = ensure_capacity(self._hit_buffer, 2 * hit_count)
        hits = self._hit_buffer[:hit_count]
        reason = "stopped" if is_stopped else "range"
        return Shot(create_passes(self.scene, hits), start, from_complex(end), reason), hits


def _resolve_elevations(
    toward: VecLike | GameObject, elevation: float | None, target_elevation: float | None
) -> tuple[float, float]:
    """Validate and return the start and end elevations. Both are NaN if `elevation` is None."""
    require_start_elevation(elevation, target_elevation)
    if elevation is None:
        return math.nan, math.nan
    elevation = check.non_negative("elevation", elevation)
    if target_elevation is not None:
        return elevation, check.non_negative("target_elevation", target_elevation)
    if isinstance(toward, GameObject):
        return elevation, get_object_elevation(toward, elevation)
    return elevation, elevation


def _sample_pellet_velocities(
    scene: Scene, velocity: complex, count: int, spread: float, dry_run: bool
) -> list[complex]:
    """Rotate `velocity` by `count` random angles. A `dry_run` restores `scene.level_random`."""
    if not spread:
        return [velocity] * count
    rng = scene.level_random
    saved_state = rng.getstate() if dry_run else None
    velocities = [velocity * cmath.rect(1, rng.triangular(-spread, spread)) for _ in range(count)]
    if saved_state:
        rng.setstate(saved_state)
    return velocities


def _merge_pellets(pellets: list[Shot]) -> Shot:
    start = pellets[0].start
    passes = [hit for pellet in pellets for hit in pellet.passes]
    passes.sort(key=lambda hit: start.distance(hit.entry))
    return pellets[0]._replace(passes=passes, pellets=tuple(pellets))


def fire(
    scene: Scene,
    start: VecLike,
    toward: VecLike | GameObject,
    ammo: Ammo = PISTOL_9MM,
    *,
    by: GameObject | None = None,
    ignore: IgnoredObjects = None,
    layers: LayerNames = None,
    spread: float | None = None,
    dry_run: bool = False,
    elevation: float | None = None,
    target_elevation: float | None = None,
) -> Shot:
    """Trace a hitscan shot of `ammo` in `scene`, from `start` through `toward` and beyond.

    `start` is a world point, and `toward` a world point or an object. The shot has no gravity or
    air drag, and applies an impulse and damage to what it hits. It passes through the objects in
    `ignore`, and through the instigator `by` until it ricochets. With `layers`, it hits only
    colliders on those layers. `spread`, in radians, overrides the ammo's. A `dry_run` changes
    nothing, not even `scene.level_random`, so it predicts the next shot exactly. In a top-down
    scene it runs from `elevation` through `target_elevation`, in metres; the default target is the
    middle of an object's collider, or else `elevation`. Raises ValueError if `toward` equals
    `start`, or if there is a `target_elevation` but no `elevation`. Returns the Shot.
    """
    system = check.instance("scene", scene, Scene).system(_HitscanSystem)
    start_elevation, end_elevation = _resolve_elevations(toward, elevation, target_elevation)
    if not (layers is None or isinstance(layers, str)):
        layers = tuple(check.instance("layers", layers, Iterable))  # type: ignore[type-abstract]
    toward = toward.position if isinstance(toward, GameObject) else toward
    start = check.vector("start", start)
    toward = check.vector("toward", toward)
    check.instance("ammo", ammo, Ammo)
    spread = ammo.spread if spread is None else check.number("spread", spread, 0, math.pi)
    displacement = complex(toward.x - start.x, toward.y - start.y)
    if not displacement:
        raise ValueError(check.format_error("toward", "a point other than start", toward))
    validate_instigator(scene, by)
    dry_run = check.flag("dry_run", dry_run)

    elevation_change = 0.0 if elevation is None else end_elevation - start_elevation
    distance = math.hypot(abs(displacement), elevation_change)
    vertical_speed = elevation_change / distance * ammo.speed
    aim_velocity = displacement / distance * ammo.speed
    pellets = []
    for velocity in _sample_pellet_velocities(scene, aim_velocity, ammo.pellets, spread, dry_run):
        pellet, hits = system.trace_pellet(
            start, velocity, start_elevation, vertical_speed, ammo, by, ignore, layers
        )
        pellets.append(pellet)
        if not dry_run:
            world_address, _ = scene.probe()
            traces = scene.system(Traces)
            flight.apply_hit_impulses(world_address, hits)
            traces.add_holes(world_address, hits)
            traces.add_tracer(hits, complex(*start), complex(*pellet.end), ammo.speed)

    shot = pellets[0] if len(pellets) == 1 else _merge_pellets(pellets)
    if not dry_run and scene.has(Health):
        with scene.holding_events():
            for hit in shot.passes:
                hurt(hit.object, hit.damage, by=by, point=hit.entry, cause="bullet")
    return shot
