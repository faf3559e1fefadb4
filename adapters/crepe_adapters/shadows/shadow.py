"""Drop shadows that show the elevation of bodies, arrows and bullets in a top-down scene."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from crepe import Marks, SavedField, Scene, Setting, Vec2, VecLike, check, marks
from crepe.table import Records
from crepe.vec import to_points
from crepe_adapters.common.table_system import TableComponent, TableSystem
from crepe_adapters.shadows.kernels.layout import SHADOW
lazy from crepe_adapters.shadows.kernels import poses

_MAX_ALPHA = 90  # of 255
_ARROW_LENGTH = 0.5  # metres
_BULLET_LENGTH = 0.1  # metres
_PROJECTILE_RADIUS = 0.025  # metres


class _ProjectilePool(Protocol):
    """The interface of a projectile pool, whose package is in a higher layer."""

    rows: Records


class Shadows(TableSystem):
    """`scene.system(Shadows)` draws the drop shadows of `Shadow` components, arrows and bullets.

    An object is drawn at its position in the plane, and its shadow is displaced from there.
    """

    record = SHADOW
    """The NumPy dtype of the table that has a row for each active `Shadow`."""
    order = 9
    """The draw order of the shadows, which are drawn over objects of a lower order."""

    saved_fields = (SavedField("offset", check.optional(check.vector)),)

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._offset: Vec2 | None = Vec2(0.15, -0.35)
        self._projectile_pools: dict[_ProjectilePool, None] = {}  # an ordered set

    @property
    def offset(self) -> Vec2 | None:
        """The world-frame displacement of a shadow per metre of elevation. None hides shadows."""
        return self._offset

    @offset.setter
    def offset(self, value: VecLike | None) -> None:
        self._offset = check.optional(check.vector)("offset", value)

    def add_projectile_pool(self, pool: _ProjectilePool) -> None:
        """Internal: also draw the shadows of the projectiles in `pool`."""
        self._projectile_pools[pool] = None

    def marks(self) -> Marks | None:
        if self._offset is None:
            return None
        offset = complex(*self._offset)
        world_address, _ = self.scene.probe()
        positions, heights = poses.interpolate_casters(world_address, self.rows, self.scene.blend)
        batches = [_create_strokes(positions, 0j, self.rows["radius"], heights * offset)]
        batches += [self._draw_projectiles(pool, offset) for pool in self._projectile_pools]
        return np.concatenate(batches)

    def _draw_projectiles(self, pool: _ProjectilePool, offset: complex) -> Marks:
        projectiles = pool.rows[(pool.rows["elevation"] > 0) & (pool.rows["time_to_live"] > 0)]
        velocities = projectiles["velocity"]
        tips = projectiles["position"] - velocities * ((1 - self.scene.blend) * self.scene.dt)
        lengths = np.where(projectiles["transform"], _ARROW_LENGTH, _BULLET_LENGTH)
        tail_offsets = -lengths * np.exp(1j * np.angle(velocities))
        return _create_strokes(
            tips, tail_offsets, _PROJECTILE_RADIUS, projectiles["elevation"] * offset
        )


def _create_strokes(
    positions: NDArray[Any],
    tail_offsets: NDArray[Any] | complex,
    radii: NDArray[Any] | float,
    shadow_offsets: NDArray[Any],
) -> Marks:
    """Return a capsule for each caster.

    A shadow is drawn on top of its caster, so it fades out as its offset falls below a diameter.
    """
    colors = np.zeros((len(positions), 4), np.uint8)
    colors[:, 3] = _MAX_ALPHA * np.minimum(np.abs(shadow_offsets) / np.maximum(2 * radii, 1e-9), 1)
    starts = positions + shadow_offsets
    return marks.strokes(to_points(starts), to_points(starts + tail_offsets), radii, colors)


class Shadow(TableComponent):
    """A circular drop shadow of `radius` metres, for an object whose Rigidbody has an `elevation`.

    `Throw.launch` adds one to a ball that has an elevation. Raises ValueError unless `radius` is
    positive.
    """

    system = Shadows
    """The type of the system that draws it."""
    radius = Setting(check.positive, 0.1)
    """The radius of the shadow and of its caster, in metres."""

    def __init__(self, radius: float = 0.1) -> None:
        super().__init__()
        self.radius = radius

    def get_field_values(self) -> dict[str, Any]:
        return {"radius": self.radius}
