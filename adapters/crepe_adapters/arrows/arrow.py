"""Arrows: projectiles that align with their velocity, penetrate, and attach to what they hit."""

import bisect
import functools
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
lazy import shapely
lazy from shapely.geometry.base import BaseGeometry

from crepe import (
    CapsuleCollider,
    CharacterController,
    Component,
    Drawable,
    GameObject,
    HingeJoint,
    Landing,
    Rigidbody,
    SavedField,
    Scene,
    Stage,
    System,
    Vec2,
    VecLike,
    check,
)
from crepe.materials import WOOD
from crepe.table import Records
from crepe.vec import from_complex
from crepe_adapters.arrows.renderer import ArrowRenderer
from crepe_adapters.common.ammo_layout import AMMO
from crepe_adapters.common.bodies import MultiBodyComponent, find_ancestor_body
from crepe_adapters.common.carve_signal import CarvePriority, CarveSignal
from crepe_adapters.common.instigator import validate_instigator
from crepe_adapters.common.vertical_motion import check_vertical_motion
from crepe_adapters.health import hurt
from crepe_adapters.projectiles.kernels.layout import LANDED, RICOCHETED, STOPPED
from crepe_adapters.projectiles.pool import MIN_MUZZLE_SPEED, PROJECTILE_LAYER, ProjectilePool

ARROW_DRAG = 0.002
"""The default quadratic drag coefficient of an arrow, in 1/m."""
SPENT_LAYER = "spent arrow"
"""The collision layer of a spent arrow: one that has become a Rigidbody."""
_OUTCOME_NAMES = {STOPPED: "stuck", RICOCHETED: "glanced"}
_WOOD_RESISTANCE_FORCE = 612.5  # newtons: a 25 g arrow at 70 m/s penetrates 10 cm
_RICOCHET_ANGLE = math.radians(12)
_RICOCHET_STRENGTH = 0.5  # the minimum material strength for a ricochet below `_RICOCHET_ANGLE`
_IMPENETRABLE_STRENGTH = 4.0  # the minimum for a ricochet at any angle
# An arrow is spent if a ricochet leaves it less than this fraction of its speed, or this speed.
_MIN_RICOCHET_SPEED_FRACTION = 0.4
_MIN_RICOCHET_SPEED = 4.0  # m/s
_PIN_BREAK_FORCE = 20_000.0  # newtons


@dataclass(frozen=True, slots=True)
class ArrowHit:
    """The event for an arrow that stuck in, penetrated or ricocheted off an object."""

    arrow: GameObject
    """The arrow's object."""
    object: GameObject
    """The object that was hit."""
    outcome: str
    """One of "stuck", "through" (a penetration) and "glanced" (a ricochet)."""
    point: Vec2
    """The point at which the tip hit the surface, in world coordinates."""
    local_point: Vec2
    """`point` in the frame of `object`."""
    speed: float
    """The impact speed relative to `object`, in m/s."""
    depth: float
    """The path length of the tip inside `object`, in metres."""
    by: GameObject | None
    """The instigator, if any. It may have been destroyed."""


class _Penetration(NamedTuple):
    obj: GameObject
    entry: Vec2
    """In world coordinates."""


class _Pin(NamedTuple):
    obj: GameObject
    joint: HingeJoint


def _check_ammo(name: str, value: Any) -> Records:
    validators = check.positive, check.non_negative, check.non_negative
    return _create_ammo_record(*check.tuple_of(*validators)(name, value))


def _check_elevation(name: str, value: Any) -> float:
    return math.nan if value is None else check.number(name, value)


class Arrow(Component):
    """Created by `shoot_arrow`. Its object's position is the tip, and the shaft lies along -X."""

    unique = True
    outlives_parent = True
    # These exclude the Rigidbody that a spent arrow gets.
    excludes = (CharacterController, MultiBodyComponent)

    _loaded_flight: tuple[float, float] | None = None
    """From a scene file, until it has a row: its `instigator_ignore_time` and `damage_scale`."""
    saved_fields = (
        SavedField("length", check.positive, "length"),
        SavedField("by", check.optional(check.of_type(GameObject)), "by"),
        SavedField(
            "ammo",
            _check_ammo,
            "_ammo_record",
            read=lambda self: self._ammo_record[["mass", "drag", "damage"]].item(0),
        ),
        SavedField("muzzle_speed", check.non_negative),
        SavedField("ignored_instigator", check.optional(check.of_type(GameObject))),
        SavedField("velocity", check.vector, read=lambda self: self._read_motion()[0]),
        SavedField("elevation", _check_elevation, read=lambda self: self._read_motion()[1]),
        SavedField("vertical_speed", check.number, read=lambda self: self._read_motion()[2]),
        SavedField(
            "flight",
            check.optional(check.tuple_of(check.number, check.fraction)),
            "_loaded_flight",
            read=lambda self: self._read_flight(),
        ),
        SavedField("is_in_ground", check.flag),
        SavedField(
            "penetrations", check.list_of(check.tuple_of(check.of_type(GameObject), check.vector))
        ),
        SavedField(
            "pins",
            check.list_of(check.tuple_of(check.of_type(GameObject), check.of_type(HingeJoint))),
        ),
    )

    def __init__(
        self,
        velocity: Vec2,
        ammo_record: Records,
        length: float,
        by: GameObject | None,
        elevation: float = math.nan,
        vertical_speed: float = 0.0,
    ) -> None:
        """Internal: `shoot_arrow` creates it."""
        self.length = length
        """The length of the shaft, in metres."""
        self.by = by
        """The instigator, if any."""
        self._ammo_record = ammo_record
        self._muzzle_speed = math.hypot(velocity.length, vertical_speed)
        self._ignored_instigator = by
        self._projectile_id = 0  # 0 while the arrow has no row in the pool
        # While it has a row, that row holds the current values of these three.
        self._velocity = velocity
        self._elevation = elevation
        self._vertical_speed = vertical_speed
        self._is_in_ground = False
        self._penetrations: list[_Penetration] = []
        self._pins: list[_Pin] = []

    @property
    def tip(self) -> Vec2:
        """The position of the tip, in world coordinates."""
        return self.owner.position

    @property
    def stuck_in(self) -> GameObject | None:
        """The object that the arrow is stuck in, which is its parent, or None."""
        return self.owner.parent

    @property
    def flying(self) -> bool:
        """False once the arrow is stuck, or is spent and has become a Rigidbody."""
        return self.stuck_in is None and not (self._is_in_ground or Rigidbody in self.owner)

    @property
    def elevation(self) -> float | None:
        """The tip's elevation in a top-down scene, in metres. None if it was shot without one."""
        if body := self.owner.get(Rigidbody):
            return body.elevation
        _, elevation, _ = self._read_motion()
        return elevation

    @property
    def velocity(self) -> Vec2:
        """The tip's velocity in the world frame, in m/s.

        Assign it to steer the arrow, which raises ValueError unless the arrow is `flying`.
        """
        velocity, _, _ = self._read_motion()
        is_flying = self._has_projectile or self.flying
        return velocity if is_flying else _get_point_velocity(self.owner, self.tip)

    @velocity.setter
    def velocity(self, value: VecLike) -> None:
        value = check.vector("velocity", value)
        if not self.flying:
            raise ValueError(f"the velocity of {self.owner} can be set only while it is flying")
        self._velocity = value
        if self._projectile_id:
            self._get_projectile()["velocity"] = complex(*value)

    def release(self) -> None:
        """Detach the arrow from the object that it is stuck in, so that it falls."""
        self.owner.parent = None

    def stick(self, target: GameObject | None, angle: float, elevation: float) -> None:
        """End the flight, at `elevation` metres, and attach the arrow to `target` at `angle`.

        crepe calls this on a hit. `angle` is in radians in the world frame, and `target` is None
        for the ground of a top-down scene.
        """
        self._unregister_projectile()
        self._velocity = Vec2(0.0, 0.0)
        self._elevation = elevation
        self._vertical_speed = 0.0
        self._is_in_ground = target is None
        # The arrow may have hit a collider of its own subtree, which cannot become its parent.
        ancestor = target
        while ancestor and ancestor is not self.owner:
            ancestor = ancestor.parent
        if target and ancestor is None:
            self.owner.angle = angle
            self.owner.parent = target

    # The next three methods are for ArrowSystem, not for games.

    def record_penetration(self, obj: GameObject, entry: Vec2) -> None:
        """Internal: record that its shaft entered `obj` at the world point `entry`."""
        self._penetrations.append(_Penetration(obj, entry))

    def pin_penetrated_bodies(self) -> None:
        """Internal: join each body that is still on the shaft to the object that stopped it."""
        penetrations = self._penetrations
        self._penetrations = []
        for obj, entry in penetrations:
            is_on_shaft = obj.alive and Rigidbody in obj and entry.distance(self.tip) < self.length
            if is_on_shaft and obj is not self.stuck_in:
                joint = HingeJoint(self.stuck_in, entry, collide=True, break_force=_PIN_BREAK_FORCE)
                self._pins.append(_Pin(obj, obj.add(joint)))

    def convert_to_rigidbody(self, velocity: Vec2) -> None:
        """Internal: end its flight, and let it fall as a body with `velocity`."""
        self.on_disable()
        self.scene.set_collides(SPENT_LAYER, PROJECTILE_LAYER, False)
        self.scene.set_collides(SPENT_LAYER, SPENT_LAYER, False)
        shaft = CapsuleCollider(
            self.length * 0.96,
            0.012,
            offset=(-self.length * 0.52, 0),
            material=WOOD,
            layer=SPENT_LAYER,
        )
        mass = float(self._ammo_record["mass"][0])
        body = Rigidbody(mass, velocity, angular_damping=1.0, max_speed=60)
        if not math.isnan(self._elevation):
            body.elevation = self._elevation
            body.vertical_speed = self._vertical_speed
        self.owner.add(body)
        self.owner.add(shaft)

    def on_enable(self) -> None:
        # Unconditional, because the system also releases stuck arrows from carved terrain.
        system = self.scene.system(ArrowSystem)
        if not self.flying or self._projectile_id:
            return
        (projectile,) = system.pool.add_projectiles(
            [complex(*self.tip)],
            [complex(*self._velocity)],
            elevations=self._elevation,
            vertical_speeds=self._vertical_speed,
            ammo_address=self._ammo_record.ctypes.data,
            lifetime=math.inf,
            instigator=self._ignored_instigator,
        )
        projectile["transform"] = self.owner.row
        projectile["muzzle_speed"] = max(self._muzzle_speed, MIN_MUZZLE_SPEED)
        if self._loaded_flight:
            projectile["instigator_ignore_time"], projectile["damage_scale"] = self._loaded_flight
            self._loaded_flight = None
        self._projectile_id = int(projectile["id"])
        system.arrows_by_id[self._projectile_id] = self

    def on_disable(self) -> None:
        if self._projectile_id:
            projectile = self._get_projectile()
            self._velocity = from_complex(complex(projectile["velocity"]))
            self._elevation = float(projectile["elevation"])
            self._vertical_speed = float(projectile["vertical_speed"])
            projectile["time_to_live"] = 0
            self._unregister_projectile()

    def on_reparent(self, old: GameObject | None, lost: bool) -> None:
        self.on_disable()
        self.on_destroy()
        if old is None or not self.flying:
            return
        self._velocity = _get_point_velocity(old, self.tip)
        self._ignored_instigator = None
        # An arrow whose tip is still inside `old` would stick again, so it falls from the surface.
        is_embedded = not lost and old in self.scene.objects_at(self.tip)
        if is_embedded and (
            surface_hit := self.scene.raycast(self.owner.to_world((-self.length, 0)), self.tip)
        ):
            self.owner.position = surface_hit.point
            self.convert_to_rigidbody(self._velocity)
        elif self.active:
            self.on_enable()

    def on_destroy(self) -> None:
        while self._pins:
            obj, joint = self._pins.pop()
            if obj.alive and joint in obj.components:
                obj.remove(joint)

    def hash_state(self) -> object:
        return self.tip, self.owner.angle

    def _get_projectile(self) -> Any:
        """Return a view of the arrow's PROJECTILE row."""
        rows = self.scene.system(ArrowSystem).pool.rows
        return rows[bisect.bisect_left(rows["id"], self._projectile_id)]

    def _unregister_projectile(self) -> None:
        del self.scene.system(ArrowSystem).arrows_by_id[self._projectile_id]
        self._projectile_id = 0

    def finish_loading(self) -> None:
        self._projectile_id = 0

    def _read_motion(self) -> tuple[Vec2, float | None, float]:
        """Return the velocity, the elevation if it has one, and the vertical speed."""
        velocity, elevation, vertical_speed = self._velocity, self._elevation, self._vertical_speed
        if self._has_projectile:
            row = self._get_projectile()
            velocity = from_complex(complex(row["velocity"]))
            elevation, vertical_speed = float(row["elevation"]), float(row["vertical_speed"])
        return velocity, None if math.isnan(elevation) else elevation, vertical_speed

    def _read_flight(self) -> tuple[float, float] | None:
        if not self._has_projectile:
            return None
        row = self._get_projectile()
        return float(row["instigator_ignore_time"]), float(row["damage_scale"])

    @property
    def _has_projectile(self) -> bool:
        """An arrow that a restore has removed still has its id."""
        return bool(self._projectile_id) and self.active


def _get_point_velocity(obj: GameObject | None, point: Vec2) -> Vec2:
    """Return the velocity, at the world `point`, of the body that `obj` moves with."""
    body = find_ancestor_body(obj)
    return body.velocity_at(point) if body else Vec2(0.0, 0.0)


def _read_vector(hit: np.void, field_name: str) -> Vec2:
    return from_complex(complex(hit[field_name]))


class ArrowSystem(System):
    """Advances the arrows in flight and resolves their hits."""

    stage = Stage.PROJECTILES

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.pool = ProjectilePool(scene)
        self.arrows_by_id: dict[int, Arrow] = {}
        """The arrows in flight, by projectile id."""
        scene.system(CarveSignal).add_listener(self._release_arrows, CarvePriority.SIMULATION)

    def run(self, dt: float) -> None:
        if not len(self.pool.rows) or not len(hits := self.pool.advance_projectiles()):
            return
        is_landing = hits["outcome"] == LANDED
        object_hits = [
            (
                self.arrows_by_id[hit["projectile_id"]],
                self.scene.collider_of(hit["shape_index"]).owner,
                hit,
            )
            for hit in hits[~is_landing]
        ]
        for hit in hits[is_landing]:
            arrow = self.arrows_by_id[hit["projectile_id"]]
            arrow.stick(None, angle=0.0, elevation=0.0)
            self.scene.emit(Landing(arrow.owner, None, -float(hit["vertical_speed"])))
        # The kernel has removed the rows of stopped arrows: unregister them before any row lookup.
        for arrow, target, hit in object_hits:
            if hit["outcome"] == STOPPED:
                arrow.stick(target, _read_vector(hit, "direction").angle, float(hit["elevation"]))
            elif hit["outcome"] != RICOCHETED:
                arrow.record_penetration(target, _read_vector(hit, "entry"))
        for arrow, target, hit in object_hits:
            self._resolve_hit(arrow, target, hit)

    def _resolve_hit(self, arrow: Arrow, target: GameObject, hit: np.void) -> None:
        point = _read_vector(hit, "entry")
        speed = float(hit["speed_in"])
        if hit["outcome"] == STOPPED:
            arrow.pin_penetrated_bodies()
        elif hit["outcome"] == RICOCHETED:
            min_speed = max(_MIN_RICOCHET_SPEED_FRACTION * speed, _MIN_RICOCHET_SPEED)
            if hit["speed_out"] < min_speed and arrow.flying:
                arrow.owner.teleport(point, _read_vector(hit, "direction").angle)
                arrow.convert_to_rigidbody(_read_vector(hit, "velocity"))
        event = ArrowHit(
            arrow=arrow.owner,
            object=target,
            outcome=_OUTCOME_NAMES.get(hit["outcome"], "through"),
            point=point,
            local_point=target.to_local(point),
            speed=speed,
            depth=float(hit["thickness"]),
            by=arrow.by,
        )
        self.scene.emit(event)
        hurt(target, float(hit["damage"]), by=arrow.by, point=point, cause="arrow")

    def _release_arrows(self, terrain_object: GameObject, local_region: BaseGeometry) -> None:
        """Release each arrow of `terrain_object` whose tip is in the carved `local_region`."""
        for arrow in self.scene.components(Arrow):
            if arrow.stuck_in is terrain_object and shapely.intersects_xy(
                local_region, *arrow.owner.local_position
            ):
                arrow.release()


@functools.lru_cache(64)
def _create_ammo_record(mass: float, drag: float, damage: float) -> Records:
    """Return an array of one AMMO record, which arrows with equal parameters share."""
    parameters = np.zeros(1, AMMO)
    parameters["mass"] = mass
    parameters["damage"] = damage
    parameters["drag"] = drag
    parameters["gravity_scale"] = 1
    parameters["resistance"] = 2 * _WOOD_RESISTANCE_FORCE / mass
    parameters["ricochet_sine"] = math.sin(_RICOCHET_ANGLE)
    parameters["ricochet_strength"] = _RICOCHET_STRENGTH
    parameters["impenetrable_strength"] = _IMPENETRABLE_STRENGTH
    return parameters


def shoot_arrow(
    scene: Scene,
    start: VecLike,
    velocity: VecLike,
    *components: Component,
    mass: float = 0.025,
    drag: float = ARROW_DRAG,
    damage: float = 30.0,
    length: float = 0.7,
    by: GameObject | None = None,
    elevation: float | None = None,
    vertical_speed: float = 0.0,
) -> GameObject:
    """Spawn an arrow in `scene`, and return its object.

    Its tip is at the world point `start`, and `velocity` is in m/s in the world frame. The object
    also gets `components`; a Drawable among them replaces the default renderer. `mass` is in kg,
    the quadratic `drag` in 1/m and `length` in metres. `damage` applies at the launch speed, and is
    proportional to the square of the speed. The arrow passes through the instigator `by` for 0.5 s.
    In a top-down scene it starts `elevation` metres above the ground, rising at `vertical_speed`
    m/s. Raises ValueError for a value out of range, or for a `vertical_speed` without an
    `elevation`.
    """
    check.instance("scene", scene, Scene)
    start = check.vector("start", start)
    velocity = check.vector("velocity", velocity)
    mass = check.positive("mass", mass)
    drag = check.non_negative("drag", drag)
    damage = check.non_negative("damage", damage)
    length = check.number("length", length, 0.01, 100)
    validate_instigator(scene, by)
    elevation, vertical_speed = check_vertical_motion(elevation, vertical_speed)
    if not any(isinstance(component, Drawable) for component in components):
        components = (ArrowRenderer(length), *components)
    ammo_record = _create_ammo_record(mass, drag, damage)
    arrow = Arrow(velocity, ammo_record, length, by, elevation, vertical_speed)
    return scene.spawn(arrow, *components, at=start, angle=velocity.angle)
