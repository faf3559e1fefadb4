"""The base class of soft bodies, whose point masses are small rigid bodies."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from crepe import (
    BodyType,
    CircleCollider,
    Color,
    ColorLike,
    Drawable,
    Floats,
    GameObject,
    Material,
    Rigidbody,
    SavedField,
    Setting,
    Vec2,
    VecLike,
    check,
    check_color,
)
from crepe.vec import to_points
from crepe_adapters.common.bodies import MultiBodyComponent
from crepe_adapters.soft_bodies.kernels.layout import NODE
lazy from crepe_adapters.soft_bodies.kernels import nodes

type Positions = NDArray[np.complex128]

MAX_MASS_COUNT = 10_000
_MAX_MASS_SPEED = 40  # m/s


def smooth_polyline(points: Positions) -> Positions:
    """Apply two iterations of Chaikin's corner cutting to `points`, and keep both endpoints."""
    for _ in range(2):
        pairs = np.stack([3 * points[:-1] + points[1:], points[:-1] + 3 * points[1:]], 1) / 4
        points = np.concatenate([points[:1], pairs.ravel(), points[-1:]])
    return points


class SoftBody(MultiBodyComponent, Drawable):
    """A set of point masses that is drawn as one shape.

    The masses are children of its object, which must not have a Rigidbody.
    """

    live = True
    color = Setting(check_color, Color(255, 255, 255))
    """The colour in which it is drawn."""

    saved_fields: ClassVar[tuple[SavedField, ...]] = (
        SavedField("material", check.of_type(Material), "material"),
        SavedField("masses", check.list_of(check.of_type(GameObject)), "masses"),
        SavedField(
            "nodes",
            SavedField.check_columns(NODE, ["rest_offset"]),
            read=lambda self: SavedField.get_columns(self._nodes, ["rest_offset"]),
        ),
    )

    def __init__(self, color: ColorLike, material: Material, order: int) -> None:
        super().__init__(order=order)
        self.color = color
        self.material = check.instance("material", material, Material)
        """The material of its masses' colliders, whose density determines their mass."""
        self.masses: list[GameObject] = []
        """Its point masses, destroyed ones included. They are spawned when it is first enabled."""
        self._nodes = np.zeros(0, NODE)

    @property
    def positions(self) -> Floats:
        """The world positions of its masses that are not destroyed, as an (n, 2) array."""
        positions = self._interpolate_positions(1.0)
        return to_points(positions[~np.isnan(positions)])

    @property
    def velocity(self) -> Vec2:
        """Its masses' mean velocity, in m/s in the world frame. Assigning skips static masses."""
        bodies = self._get_bodies()
        return sum((body.velocity for body in bodies), Vec2(0.0, 0.0)) / max(len(bodies), 1)

    @velocity.setter
    def velocity(self, value: VecLike) -> None:
        value = check.vector("velocity", value)
        for body in self._get_bodies():
            if body.type is not BodyType.STATIC:
                body.velocity = value

    def on_enable(self) -> None:
        if not len(self._nodes):
            self._build_mesh()
        super().on_enable()

    def on_destroy(self) -> None:
        for obj in self.masses:
            obj.destroy()

    def _build_mesh(self) -> None:
        """Call `_spawn_masses`, and add the joints between the masses."""
        raise NotImplementedError

    def _spawn_masses(
        self, points: Floats, radius: float, mass: float, **body_options: Any
    ) -> None:
        """Spawn a circle of `radius` and `mass` at each of `points`, in its object's frame."""
        for point in points.tolist():
            collider = CircleCollider(radius, material=self.material, group=self.owner.serial)
            body = Rigidbody(mass, lock_rotation=True, max_speed=_MAX_MASS_SPEED, **body_options)
            self.masses.append(self.scene.spawn(body, collider, at=point, parent=self.owner))
        centre = sum((complex(*obj.position) for obj in self.masses), 0j) / len(points)
        rows = [(obj.row, obj.serial, complex(*obj.position) - centre) for obj in self.masses]
        self._nodes = np.array(rows, NODE)

    def _get_bodies(self) -> list[Rigidbody]:
        return [body for obj in self.masses if obj.alive and (body := obj.get(Rigidbody))]

    def _interpolate_positions(self, blend: float) -> Positions:
        """Return each mass's position at the fraction `blend` of the last step, or NaN."""
        world_address, _ = self.scene.probe()
        return nodes.interpolate_positions(world_address, self._nodes, blend)

    def finish_loading(self) -> None:
        check.same_length(masses=self.masses, nodes=self._nodes)
        self._nodes["transform"] = [obj.row if obj.alive else 0 for obj in self.masses]
        self._nodes["serial"] = [obj.serial for obj in self.masses]
