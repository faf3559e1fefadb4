"""A large shape made of patches that are replaced one at a time."""

from collections.abc import Hashable
from typing import ClassVar

from shapely.geometry.base import BaseGeometry

from crepe import check
from crepe.core.component import Component
from crepe.core.context import Context
from crepe.core.guard import exclusive
from crepe.core.saved_fields import SavedField
from crepe.geometry import polygons
from crepe.geometry.polygons import Geometry
from crepe.materials import DEFAULT, Material
from crepe.physics.colliders import Collider
from crepe.physics.elevation import check_elevation_range
from crepe.physics.fixture import FixtureGroup
from crepe.physics.world import get_world


class PatchCollider(Component):
    """A collider for terrain and tile maps, where changing one patch takes constant time.

    `material`, `layer` and `elevation` are those of a Collider. Queries and contacts report its
    object, with the patch as the collider.
    """

    _state_type = FixtureGroup
    _engine_state: FixtureGroup

    saved_fields: ClassVar[tuple[SavedField, ...]] = (
        SavedField("material", check.of_type(Material)),
        SavedField("layer", check.text),
        SavedField("elevation", check.optional(check_elevation_range)),
        SavedField(
            "patches", check.dict_of(check.of_type(object), check.of_type(Geometry)), "_geometries"
        ),
    )

    def __init__(
        self,
        *,
        material: Material = DEFAULT,
        layer: str = "default",
        elevation: tuple[float, float] | None = None,
    ) -> None:
        self._material = check.instance("material", material, Material)
        self._layer = check.text("layer", layer)
        self._elevation = check.optional(check_elevation_range)("elevation", elevation)

    @property
    def material(self) -> Material:
        """The material of every patch."""
        return self._material

    @exclusive
    def set_patch(self, key: Hashable, region: BaseGeometry) -> None:
        """Set the patch `key` to `region`: Shapely polygons, in metres in the object's frame.

        An empty region removes the patch. Raises ValueError for an invalid one.
        """
        self._require_alive()
        geometry = polygons.from_region(polygons.check_region("region", region))
        patches = self._engine_state.colliders
        old_patch = patches.get(key)
        if geometry.parts:
            patches[key] = self._create_patch(geometry)
            if self.active:
                self._activate_patch(patches[key])
        else:
            patches.pop(key, None)
        if old_patch is not None and self.active:
            self._deactivate_patch(old_patch)

    def on_enable(self) -> None:
        for patch in self._engine_state.colliders.values():
            self._activate_patch(patch)

    def on_disable(self) -> None:
        for patch in self._engine_state.colliders.values():
            self._deactivate_patch(patch)

    def _activate_patch(self, patch: Collider) -> None:
        fixture = self._engine_state.bind_collider(patch)
        fixture.is_active = True
        get_world(self._engine_context).attach_fixture(fixture)

    def _deactivate_patch(self, patch: Collider) -> None:
        fixture = self._engine_state.bind_collider(patch)
        fixture.is_active = False
        get_world(self._engine_context).detach_fixture(fixture)
        fixture.release_component()

    def _check_attachment(self, context: Context, node_components: tuple[Component, ...]) -> None:
        get_world(context).layers.register_layer(self._layer)

    @property
    def _geometries(self) -> dict[Hashable, Geometry]:
        return {key: patch.geometry for key, patch in self._engine_state.colliders.items()}

    @_geometries.setter
    def _geometries(self, geometries: dict[Hashable, Geometry]) -> None:
        patches = {key: self._create_patch(geometry) for key, geometry in geometries.items()}
        self._engine_state.colliders = patches

    def _create_patch(self, geometry: Geometry) -> Collider:
        return Collider(
            geometry, material=self._material, layer=self._layer, elevation=self._elevation
        )
