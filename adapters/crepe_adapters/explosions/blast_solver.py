"""Computes the hits, craters and strength field of blasts, without changing the scene."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from crepe import Floats, GameObject, Scene, System, Vec2
from crepe.table import Records, create_field_reader, create_field_writer
from crepe.vec import from_complex, to_points
from crepe_adapters.destruction.terrain import Terrain
from crepe_adapters.explosions.blast import LAYER, Blast, BlastHit, Charge, StrengthField
from crepe_adapters.explosions.kernels.layout import (
    CELL,
    CELLS_PER_RADIUS,
    GRID_SIZE,
    MAX_FLOW_RADII,
    TARGET,
    TARGET_GROUP,
)
from crepe_adapters.health import DeathHandler, Health, find_health
lazy from crepe_adapters.explosions.kernels import blast_targets, flood_fill, occlusion

if TYPE_CHECKING:
    from crepe_adapters.explosions.kernels.occlusion import Sectors

_TERRAIN_BREAK_DAMAGE = 70.0  # the damage that removes terrain whose material has a strength of 1

_write_group_properties = create_field_writer(
    TARGET_GROUP, "break_damage", "crater_radius", "is_affected", "is_explosive"
)
_read_group_results = create_field_reader(
    TARGET_GROUP, "exposed_size", "total_size", "damage_fraction", "peak_point", "impulse"
)


class _TargetSet(NamedTuple):
    """The shapes and the objects within range of one blast."""

    targets: Records
    groups: Records
    objects: list[GameObject]
    """The object of each row of `groups`."""


class _FloodFillBuffers(System):
    """The arrays of the kernels' `Grid`, which all flowing blasts in a scene reuse."""

    shallow_attributes = ("cells", "blocked_masks", "costs")

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.cells = np.empty(GRID_SIZE**2, CELL)
        self.blocked_masks = np.empty(GRID_SIZE**2, np.uint8)
        self.costs = np.empty(GRID_SIZE**2, np.int16)


class BlastSolver:
    """Solves the blasts of one chain reaction, each in the state that the earlier ones would leave.

    With `computes_fields`, it also sets the `field` of each blast.
    """

    def __init__(self, scene: Scene, computes_fields: bool) -> None:
        self._scene = scene
        self._computes_fields = computes_fields
        self._scene_has_health = scene.has(Health)
        self._scene_has_terrain = scene.has(Terrain)
        self._remaining_health: dict[Health, float] = {}
        self._excluded_objects: set[GameObject] = set()
        self._excluded_shapes: set[int] = set()
        """A cache of the shape indices of objects that are excluded or have been killed."""

    def exclude_subtree(self, root: GameObject) -> None:
        """Solve later blasts as if `root` and its descendants were destroyed."""
        subtree = [root]
        for obj in subtree:
            subtree += obj.children
        self._excluded_objects.update(subtree)

    def solve_blast(self, blast: Blast) -> Records:
        """Set the results of `blast`. Return its targets, for `blast_targets.apply_impulses`."""
        charge = blast.charge
        centre = complex(*blast.position)
        world_address, query_filter = self._scene.probe(meets=LAYER)
        max_distance = charge.radius * (MAX_FLOW_RADII if charge.flow else 1)
        shape_indices = blast_targets.find_shapes_in_range(
            world_address, query_filter, centre, max_distance
        )
        target_set = self._collect_targets(shape_indices, charge)
        targets, groups, objects = target_set
        elevation = math.nan if blast.elevation is None else blast.elevation
        centre = blast_targets.initialize_targets(world_address, targets, groups, centre, elevation)
        blast.position = from_complex(centre)

        has_craters = bool(groups["crater_radius"].any())
        if not charge.flow:
            self._solve_direct_blast(world_address, blast, target_set, has_craters)
        elif has_craters:
            # Craters always follow line of sight. The flood fill needs the rows unsolved.
            copies = _TargetSet(targets.copy(), groups.copy(), objects)
            self._solve_direct_blast(world_address, blast, copies, has_craters)
        if self._computes_fields or groups["is_affected"].any():
            if charge.flow:
                self._solve_flowing_blast(world_address, blast, target_set)
            self._record_hits(blast, target_set)
        return targets

    def _collect_targets(self, shape_indices: NDArray[np.int64], charge: Charge) -> _TargetSet:
        """Group the shapes by the object that takes their damage, without the excluded ones."""
        candidates = sorted(set(shape_indices.tolist()) - self._excluded_shapes)
        groups = np.zeros(len(candidates), TARGET_GROUP)
        groups["break_damage"] = math.inf
        buffer = groups.view(np.uint8).data
        group_indices: dict[GameObject, int] = {}
        target_shapes: list[int] = []
        target_groups: list[int] = []
        for shape_index in candidates:
            obj = self._scene.collider_of(shape_index).owner
            if obj in self._excluded_objects:
                self._excluded_shapes.add(shape_index)
                continue
            if health := self._scene_has_health and find_health(obj):
                obj = health.owner
                remaining = self._remaining_health.setdefault(health, health.value)
                if not (remaining or health.keep):
                    self._excluded_shapes.add(shape_index)
                    continue
            if obj not in group_indices:
                index = group_indices[obj] = len(group_indices)
                if health:
                    break_damage = math.inf if health.keep else remaining
                    is_explosive = any(
                        handler.explodes_on_death for handler in obj.get_all(DeathHandler)
                    )
                    _write_group_properties(buffer, index, break_damage, 0.0, True, is_explosive)
                if terrain := self._scene_has_terrain and obj.get(Terrain):
                    break_damage = _TERRAIN_BREAK_DAMAGE * terrain.material.strength
                    if charge.damage > break_damage:
                        crater_radius = charge.radius * (1 - break_damage / charge.damage)
                        groups["break_damage"][index] = break_damage
                        groups["crater_radius"][index] = crater_radius
            target_shapes.append(shape_index)
            target_groups.append(group_indices[obj])
        targets = np.zeros(len(target_shapes), TARGET)
        targets["shape_index"] = target_shapes
        targets["group_index"] = target_groups
        return _TargetSet(targets, groups[: len(group_indices)], list(group_indices))

    def _solve_direct_blast(
        self, world_address: int, blast: Blast, target_set: _TargetSet, has_craters: bool
    ) -> None:
        targets, groups, objects = target_set
        charge = blast.charge
        centre = complex(*blast.position)
        radius = float(charge.radius)
        sectors = occlusion.build_sectors(world_address, targets, groups, centre, radius)
        occlusion.solve_direct_blast(targets, groups, sectors, centre, radius, float(charge.damage))
        if has_craters:
            angles, _, _ = sectors
            distances = occlusion.get_occluder_distances(world_address, targets, groups, sectors)
            for obj, crater_radius in zip(objects, groups["crater_radius"].tolist(), strict=True):
                if crater_radius and obj in self._scene.objects_in_circle(
                    blast.position, crater_radius
                ):
                    crater = _create_crater(centre, crater_radius, angles, distances)
                    blast.craters.append((obj[Terrain], crater))
        if self._computes_fields and not charge.flow:
            blast.field = _sample_direct_field(blast, sectors)

    def _solve_flowing_blast(
        self, world_address: int, blast: Blast, target_set: _TargetSet
    ) -> None:
        buffers = self._scene.system(_FloodFillBuffers)
        cell_indices = flood_fill.solve_flowing_blast(
            world_address,
            target_set.targets,
            target_set.groups,
            buffers.cells,
            buffers.blocked_masks,
            buffers.costs,
            complex(*blast.position),
            float(blast.charge.radius),
            float(blast.charge.damage),
        )
        if self._computes_fields:
            intensities = buffers.cells["intensity"][cell_indices]
            blast.field = _create_field(blast, cell_indices, GRID_SIZE, intensities)

    def _record_hits(self, blast: Blast, target_set: _TargetSet) -> None:
        """Set `blast.hits`, and subtract their damage from the health that later blasts find."""
        _, groups, objects = target_set
        charge = blast.charge
        buffer = groups.view(np.uint8).data
        is_hit = groups["is_affected"] & (groups["damage_fraction"] > 0)
        for index in np.flatnonzero(is_hit).tolist():
            exposed_size, total_size, damage_fraction, x, y, impulse_x, impulse_y = (
                _read_group_results(buffer, index)
            )
            obj = objects[index]
            damage = charge.damage * damage_fraction
            is_killed = False
            if health := self._scene_has_health and find_health(obj):
                remaining = self._remaining_health.get(health, health.value)
                self._remaining_health[health] = max(remaining - damage, 0.0)
                is_killed = 0 < remaining <= damage
            impulse = from_complex(complex(impulse_x, impulse_y) * charge.impulse)
            exposure = exposed_size / total_size if total_size else 1.0
            blast.hits.append(BlastHit(obj, exposure, impulse, damage, Vec2(x, y), is_killed))
        blast.hits.sort(key=lambda hit: hit.object.serial)


def _create_crater(
    centre: complex, radius: float, sector_angles: Floats, occluder_distances: Floats
) -> BaseGeometry:
    """Return the disc of `radius`, with each sector clipped at its occluder."""
    distances = np.repeat(np.minimum(occluder_distances, radius), 2)
    vertices = distances * np.exp(1j * np.repeat(sector_angles, 2)[1:-1])
    return shapely.Polygon(to_points(vertices + centre)).simplify(radius / 100).buffer(0)


def _create_field(
    blast: Blast, cell_indices: NDArray[np.int64], grid_size: int, intensities: Floats
) -> StrengthField:
    """`cell_indices` are row-major, in a square grid of `grid_size` that is centred on `blast`."""
    spacing = blast.radius / CELLS_PER_RADIUS
    columns, rows = cell_indices % grid_size, cell_indices // grid_size
    offsets = columns - grid_size // 2 + 1j * (rows - grid_size // 2)
    points = to_points(complex(*blast.position) + offsets * spacing)
    return StrengthField(points, intensities.astype(np.float64), spacing)


def _sample_direct_field(blast: Blast, sectors: Sectors) -> StrengthField:
    grid_size = 2 * CELLS_PER_RADIUS + 1
    coordinates = np.linspace(-blast.radius, blast.radius, grid_size)
    offsets = (coordinates + 1j * coordinates[:, None]).ravel()
    intensities = occlusion.sample_intensities(sectors, blast.radius, offsets)
    cell_indices = np.flatnonzero(intensities)
    return _create_field(blast, cell_indices, grid_size, intensities[cell_indices])
