"""Objects that shatter into rigid bodies."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from shapely import affinity

from crepe import (
    BodyType,
    Collider,
    Component,
    Drawable,
    Fill,
    GameObject,
    PolygonCollider,
    Rigidbody,
    SavedField,
    Script,
    Setting,
    Vec2,
    check,
    defer_interrupts,
)
from crepe.vec import from_complex
from crepe_adapters.destruction.fracture import ColliderOutline, Fragment, fracture_colliders
from crepe_adapters.health import DeathHandler, Health

MAX_SHARDS = 200
_BASE_HEALTH = 100.0  # of a square metre of wood
_INHERITED_SETTINGS = {"gravity_scale": 1, "damping": 0, "drag": 0, "angular_damping": 0}
"""The Rigidbody settings that shards inherit, with their defaults."""


@dataclass(frozen=True, slots=True)
class Shattered:
    """The event that is emitted when a Breakable shatters."""

    object: GameObject
    """The object that shattered, which is then destroyed."""
    shards: list[GameObject]
    """The objects that replace it, each with the tag "shard"."""


def _check_shard_count(name: str, value: object) -> int:
    return check.whole(name, value, 2, MAX_SHARDS)


def _get_inherited_settings(body: Rigidbody) -> dict[str, Any]:
    """Return the Rigidbody keyword arguments for the shards of `body`."""
    settings = {
        name: getattr(body, name)
        for name, default in _INHERITED_SETTINGS.items()
        if getattr(body, name) != default
    }
    if body.elevation is not None:
        settings |= {"elevation": max(body.elevation, 0.0), "vertical_speed": body.vertical_speed}
    return settings


class Breakable(Script, DeathHandler):
    """Shatters its object by Voronoi fracture when the object's Health reaches 0.

    It creates about `shards` shards, which last for `lifetime` seconds. An object with no Health is
    given one, of 100 times its material's strength times the square root of its area in m².
    Raises ValueError unless `shards` is from 2 to 200 and `lifetime` is positive or None.
    """

    unique = True
    shards = Setting(_check_shard_count, 8)
    """The number of Voronoi cells, from 2 to 200."""
    lifetime = Setting(check.optional(check.positive), None)
    """The seconds after which the shards are destroyed, or None to keep them."""

    saved_fields = (SavedField("accumulated_impulse", check.vector),)

    def __init__(self, shards: int = 8, lifetime: float | None = None) -> None:
        self.shards = shards
        self.lifetime = lifetime
        self._accumulated_impulse = Vec2(0.0, 0.0)

    def on_enable(self) -> None:
        if Health not in self.owner:
            colliders = self._get_solid_colliders()
            area = sum(collider.area for collider in colliders) or 1.0
            mean_strength = (
                sum(collider.area * collider.material.strength for collider in colliders) / area
            )
            self.owner.add(Health(max(_BASE_HEALTH * mean_strength * math.sqrt(area), 1.0)))

    def on_death(self, by: GameObject | None) -> None:
        # An object that explodes is shattered by its detonation instead.
        handlers = self.owner.get_all(DeathHandler)
        if not any(handler.explodes_on_death and handler.active for handler in handlers):
            self.after(0, self.shatter)

    def accumulate_impulse(self, impulse: Vec2) -> None:
        """Internal: sum each `impulse`, for the shards of an object with no dynamic body."""
        self._accumulated_impulse += impulse

    @defer_interrupts
    def shatter(self) -> list[GameObject]:
        """Destroy the object, emit Shattered, and return the shards that replace the object.

        Together, the shards conserve its area, mass and linear momentum.
        """
        owner = self.owner
        scene = self.scene
        fragments = fracture_colliders(self._collect_outlines(), self.shards, scene.level_random)
        shards = self._spawn_shards(fragments) if fragments else []
        if self.lifetime is not None:
            for shard in shards:
                scene.after(self.lifetime, shard.destroy)
        scene.emit(Shattered(owner, shards))
        owner.destroy()
        return shards

    def _get_solid_colliders(self) -> list[Collider]:
        return [collider for collider in self.owner.get_all(Collider) if not collider.sensor]

    def _collect_outlines(self) -> list[ColliderOutline]:
        """Return, in the owner's frame, its solid colliders and its descendants' on its body."""
        owner = self.owner
        outlines = [
            ColliderOutline(collider, collider.outline())
            for collider in self._get_solid_colliders()
        ]
        body = owner.get(Rigidbody)
        descendants = list(owner.children) if body else []
        for descendant in descendants:
            descendants += descendant.children
            angle = descendant.angle - owner.angle
            offset = owner.to_local(descendant.position)
            for collider in descendant.get_all(Collider):
                if collider.body is body and not collider.sensor:
                    rotated = affinity.rotate(collider.outline(), angle, (0, 0), use_radians=True)
                    outlines.append(ColliderOutline(collider, affinity.translate(rotated, *offset)))
        return outlines

    def _create_shard_bodies(
        self, fragments: list[Fragment], positions: list[complex]
    ) -> list[Rigidbody]:
        """Each body has the velocity that the owner has at its world position."""
        body = self.owner.get(Rigidbody)
        masses = [fragment.collider.material.density * fragment.area for fragment in fragments]
        velocity = complex(*body.velocity) if body else 0j
        angular_velocity = body.spin if body else 0.0
        centre_of_mass = complex(*(body.centre if body else self.owner.position))
        settings = _get_inherited_settings(body) if body else {}
        mass_scale = 1.0
        if body and body.type is BodyType.DYNAMIC:
            mass_scale = body.mass / sum(masses)
        else:
            velocity += complex(*self._accumulated_impulse) / sum(masses)
        return [
            Rigidbody(
                mass * mass_scale,
                from_complex(velocity + 1j * angular_velocity * (position - centre_of_mass)),
                spin=angular_velocity,
                **settings,
            )
            for mass, position in zip(masses, positions, strict=True)
        ]

    def _spawn_shards(self, fragments: list[Fragment]) -> list[GameObject]:
        owner = self.owner
        origin = complex(*owner.position)
        angle = owner.angle
        rotation = cmath.rect(1, angle)
        positions = [origin + rotation * fragment.centroid for fragment in fragments]
        bodies = self._create_shard_bodies(fragments, positions)
        colliders = [
            PolygonCollider(
                fragment.outline,
                material=fragment.collider.material,
                layer=fragment.collider.layer,
                elevation=fragment.collider.elevation,
            )
            for fragment in fragments
        ]
        component_lists: list[Sequence[Component]] = [bodies, colliders]
        if Drawable in owner:
            fill = owner.get(Fill)
            color = fill.color if fill else "gray"
            component_lists.append([Fill(color) for _ in fragments])
        return [
            self.scene.spawn(*components, at=from_complex(position), angle=angle, tag="shard")
            for position, *components in zip(positions, *component_lists, strict=True)
        ]
