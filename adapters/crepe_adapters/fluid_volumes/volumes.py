"""Box-shaped fluid volumes of wind and of water, and wings that generate lift in either."""

import cmath
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from crepe import (
    Color,
    ColorLike,
    Drawable,
    Marks,
    Rigidbody,
    Scene,
    Setting,
    Vec2,
    VecLike,
    check,
    check_color,
    marks,
)
from crepe.table import Records
from crepe.vec import from_complex
from crepe_adapters.common.table_system import TableComponent, TableSystem
from crepe_adapters.fluid_volumes.kernels.layout import FLUID_VOLUME, WING
lazy from crepe_adapters.fluid_volumes.kernels import body_forces, wing_forces

WATER_DENSITY = 50.0
"""The area density of water in kg/m², on the scale of `crepe.materials`."""
LAYER = "fluid"
"""Wind, water and liquid ignore colliders on a layer that does not collide with this one."""
_ZERO_VECTOR = Vec2(0.0, 0.0)


class VolumeForceSystem(TableSystem):
    """Owns the FLUID_VOLUME table, and applies buoyancy and drag to the bodies in each volume."""

    record = FLUID_VOLUME

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.get_liquid_volumes: Callable[[], list[Records]] | None = None
        """A callback that the liquid system sets, because its package is in a higher layer."""

    def get_all_volumes(self) -> Records:
        """Return `rows` and the rows of each liquid. They are valid until a liquid changes."""
        if self.get_liquid_volumes and (liquid_volumes := self.get_liquid_volumes()):
            return np.concatenate([self.rows, *liquid_volumes], dtype=FLUID_VOLUME)
        return self.rows

    def run(self, dt: float) -> None:
        if len(self.rows):
            body_forces.apply_volume_forces(*self.scene.probe(meets=LAYER), self.rows)


class _FluidVolume(TableComponent):
    """A box of fluid that is centred on its object and rotates with it."""

    system = VolumeForceSystem
    """The type of the system that applies its forces."""
    width = Setting(check.positive, 1.0)
    """The size of the box along its object's X axis, in metres."""
    height = Setting(check.positive, 1.0)
    """The size of the box along its object's Y axis, in metres."""
    velocity = Setting(check.vector, _ZERO_VECTOR)
    """The flow velocity in m/s, in its object's local frame."""

    def get_field_values(self) -> dict[str, Any]:
        return {
            "half_extents": complex(self.width, self.height) / 2,
            "flow_velocity": complex(*self.velocity),
            "is_dirty": True,
        }

    def holds(self, point: VecLike) -> bool:
        """Return whether the box contains `point`, which is in metres in the world frame."""
        x, y = self.owner.to_local(point)
        return abs(x) <= self.width / 2 and abs(y) <= self.height / 2

    def on_disable(self) -> None:
        super().on_disable()
        bounding_radius = math.hypot(self.width, self.height) / 2
        for obj in self.scene.objects_in_circle(self.owner.position, bounding_radius):
            if (body := obj.get(Rigidbody)) and obj.alive:
                body.wake()


class Wind(_FluidVolume):
    """A wind volume (area effector) of `width` by `height` metres, centred on its object.

    Inside it, `velocity` (m/s, in the object's local frame) is added to the scene's wind. It acts
    on wings, and on projectiles and bodies that have drag. Raises ValueError unless `width` and
    `height` are positive.
    """

    def __init__(self, width: float, height: float, velocity: VecLike) -> None:
        super().__init__()
        self.width = width
        self.height = height
        self.velocity = velocity


class Water(_FluidVolume, Drawable):
    """A water volume (buoyancy effector) of `width` by `height` metres, centred on its object.

    It applies buoyancy by its `density` (kg/m²), drags bodies towards its `velocity` (m/s, in the
    object's local frame) and slows projectiles. `drag` scales the last two. It is drawn in `color`
    at the draw order `order`. Raises ValueError unless `width`, `height` and `density` are
    positive and `drag` is non-negative.
    """

    density = Setting(check.positive, WATER_DENSITY)
    """The area density in kg/m², on the scale of `crepe.materials`."""
    drag = Setting(check.non_negative, 1.0)
    """The drag, as a multiple of that of water."""
    color = Setting(check_color, Color(46, 134, 222, 140))
    """The fill colour of the box."""

    def __init__(
        self,
        width: float,
        height: float,
        velocity: VecLike = _ZERO_VECTOR,
        *,
        density: float = WATER_DENSITY,
        drag: float = 1.0,
        color: ColorLike = "#2e86de8c",
        order: int = 5,
    ) -> None:
        super().__init__(order=order)
        self.width = width
        self.height = height
        self.velocity = velocity
        self.density = density
        self.drag = drag
        self.color = color

    def get_field_values(self) -> dict[str, Any]:
        return super().get_field_values() | {"density": self.density, "drag": self.drag}

    def marks(self) -> Marks:
        x, y = self.width / 2, self.height / 2
        vertices = np.array([[(-x, -y), (x, -y), (x, y)], [(-x, -y), (x, y), (-x, y)]])
        return marks.triangles(vertices, self.color)


class _WingSystem(TableSystem):
    """Owns the WING table, and applies each wing's lift and drag."""

    record = WING

    def run(self, dt: float) -> None:
        if len(self.rows):
            world_address, _ = self.scene.probe()
            wing_forces.apply_wing_forces(
                world_address, self.scene.system(VolumeForceSystem).rows, self.rows
            )


class Wing(TableComponent):
    """An aerofoil of `area` m² that applies lift and drag to its object's body, in air or water.

    The force acts at `offset` (metres) and the chord is at `angle` (radians from +X), both in the
    object's local frame. `lift` is the lift curve slope, `stall` the stall angle and `drag` the
    zero-lift drag coefficient. Raises ValueError if `area`, `lift` or `drag` is negative, or if
    `stall` is outside 0 to 1.
    """

    system = _WingSystem
    """The type of the system that applies its force."""
    area = Setting(check.non_negative, 1.0)
    """The wing area in m². In air at 10 m/s, each m² lifts up to 8 kg."""
    offset = Setting(check.vector, _ZERO_VECTOR)
    """The centre of pressure, in metres in its object's local frame."""
    angle = Setting(check.number, 0.0)
    """The angle of the chord, in radians counter-clockwise from its object's +X axis."""
    lift = Setting(check.non_negative, 5.0)
    """The lift curve slope: the lift coefficient per radian of angle of attack."""
    stall = Setting(check.fraction, 0.27)
    """The stall angle in radians. At a greater angle of attack, the wing acts as a flat plate."""
    drag = Setting(check.non_negative, 0.02)
    """The drag coefficient at zero lift."""

    def __init__(
        self,
        area: float,
        offset: VecLike = _ZERO_VECTOR,
        angle: float = 0.0,
        *,
        lift: float = 5.0,
        stall: float = 0.27,
        drag: float = 0.02,
    ) -> None:
        super().__init__()
        self.area = area
        self.offset = offset
        self.angle = angle
        self.lift = lift
        self.stall = stall
        self.drag = drag

    @property
    def force(self) -> Vec2:
        """The force that it applied in the last step, in newtons in the world frame."""
        return from_complex(complex(self.read_field("force")))

    def get_field_values(self) -> dict[str, Any]:
        return {
            "offset": complex(*self.offset),
            "chord_direction": cmath.rect(1, self.angle),
            "area": self.area,
            "lift_slope": self.lift,
            "stall_angle": self.stall,
            "zero_lift_drag": self.drag,
        }
