"""Explicit Euler integration of point projectiles, culled with a summed-area table.

The inputs are PROJECTILE rows, the physics world after its step, and the fluid volumes. Each
projectile moves in a straight line for the step, and its velocity is integrated afterwards.
Culling is conservative: it skips only sweeps that would find no shape. Compaction keeps the rows
sorted by `id`.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crepe.kit import (
    FILTER,
    SHAPE,
    TRANSFORM,
    WORLD,
    Filter,
    Record,
    apply_shape_impulse,
    get_array_signature,
    get_flight_parameters,
    get_last_swept_aabb,
    get_vertical_flight_parameters,
    helper,
    integrate_velocity,
    kernel,
    length,
    row,
)
from crepe.table import Records
from crepe_adapters.common.ammo_layout import AMMO
from crepe_adapters.fluid_volumes.kernels.layout import FLUID_VOLUME
from crepe_adapters.fluid_volumes.kernels.queries import (
    FluidVolumeArray,
    get_mean_wind,
    intersects_water,
    prepare_volumes,
)
from crepe_adapters.projectiles.kernels.layout import HIT, PROJECTILE
from crepe_adapters.projectiles.kernels.penetration import sweep_projectile

_GRID_SIZE = 256  # cells along each axis
_ALIGNMENT_RATE = 6.0  # the fraction of an arrow's angle error that each metre of flight removes
_SCENE_SIGNATURE = f"i8, {FILTER}, {get_array_signature(FLUID_VOLUME)}"
_HITS_SIGNATURE = get_array_signature(HIT)


class OccupancyGrid(NamedTuple):
    """The cells that any shape's swept AABB overlaps. The border cells extend to infinity."""

    summed_area_table: NDArray[np.int32]
    """At [y, x], the number of occupied cells below row y and left of column x."""
    lower_left: complex
    cells_per_metre: complex
    """Along X in the real part, and along Y in the imaginary part."""


@helper
def _get_cell_indices(grid: OccupancyGrid, x: float, y: float) -> tuple[int, int]:
    cell_x = (x - grid.lower_left.real) * grid.cells_per_metre.real
    cell_y = (y - grid.lower_left.imag) * grid.cells_per_metre.imag
    max_index = _GRID_SIZE - 1.0
    return int(min(max(cell_x, 0.0), max_index)), int(min(max(cell_y, 0.0), max_index))


@helper
def _build_occupancy_grid(world: Record, projectiles: Records) -> OccupancyGrid:
    """Fit the grid to a sample of `projectiles`, without its outliers, and rasterise the shapes."""
    sample = projectiles[:: len(projectiles) // 64 + 1]
    xs, ys = np.empty(len(sample)), np.empty(len(sample))
    for index in range(len(sample)):
        position = sample[index].position
        for coordinates, coordinate in ((xs, position.real), (ys, position.imag)):
            insert_index = index  # insertion sort
            while insert_index and coordinates[insert_index - 1] > coordinate:
                coordinates[insert_index] = coordinates[insert_index - 1]
                insert_index -= 1
            coordinates[insert_index] = coordinate
    first = len(sample) // 32
    last = -1 - first
    size = complex(xs[last] - xs[first], ys[last] - ys[first]) + (8 + 8j)
    lower_left = complex(xs[first], ys[first]) - 0.1 * size - (4 + 4j)
    cells_per_metre = complex(_GRID_SIZE / (1.2 * size.real), _GRID_SIZE / (1.2 * size.imag))
    table = np.zeros((_GRID_SIZE + 1, _GRID_SIZE + 1), np.int32)
    grid = OccupancyGrid(table, lower_left, cells_per_metre)

    for shape_index in range(1, world.shape_capacity):
        shape = row(SHAPE, world.shapes, shape_index).shape
        if shape and shape != world.prediction_shape:
            lower, upper = get_last_swept_aabb(world, shape)
            left, bottom = _get_cell_indices(grid, lower.real - 1e-6, lower.imag - 1e-6)
            right, top = _get_cell_indices(grid, upper.real + 1e-6, upper.imag + 1e-6)
            table[bottom + 1 : top + 2, left + 1 : right + 2] = 1

    for y in range(1, _GRID_SIZE + 1):
        previous_row, current_row = table[y - 1], table[y]
        row_sum = 0
        for x in range(len(current_row)):
            row_sum += current_row[x]
            current_row[x] = previous_row[x] + row_sum
    return grid


@helper
def _overlaps_occupied_cell(grid: OccupancyGrid, start: complex, end: complex) -> bool:
    """Return whether the AABB of the segment from `start` to `end` overlaps an occupied cell."""
    left, bottom = _get_cell_indices(grid, min(start.real, end.real), min(start.imag, end.imag))
    right, top = _get_cell_indices(grid, max(start.real, end.real), max(start.imag, end.imag))
    table = grid.summed_area_table
    return bool(
        table[top + 1, right + 1] + table[bottom, left]
        > table[bottom, right + 1] + table[top + 1, left]
    )


@helper
def _update_transform(world: Record, projectile: Record) -> None:
    """Move the projectile's object to its position, and rotate the object towards its velocity."""
    pose = row(TRANSFORM, world.transforms, projectile.transform)
    velocity = projectile.velocity
    flight_angle = math.atan2(velocity.imag, velocity.real)
    angle_error = (flight_angle - pose.angle + math.pi) % math.tau - math.pi
    pose.position = projectile.position
    pose.angle += angle_error * min(_ALIGNMENT_RATE * length(velocity) * world.dt, 1.0)


@kernel(
    f"UniTuple(i8, 3)({_SCENE_SIGNATURE}, {get_array_signature(PROJECTILE)}, {_HITS_SIGNATURE}, "
    "i8, i8, i8)"
)
def advance_projectiles(
    world_address: int,
    query_filter: Filter,
    volume_array: FluidVolumeArray,
    projectiles: Records,
    hits: Records,
    next_index: int,
    live_count: int,
    hit_count: int,
) -> tuple[int, int, int]:
    """Advance `projectiles` by one step, and compact those still alive to the array's start.

    Returns the new `next_index`, `live_count` and `hit_count`, which all start at 0. If `hits`
    fills up, it returns early: grow `hits`, and call again with those three values.
    """
    world = row(WORLD, world_address, 0)
    gravity, scene_wind, _, _, dt = get_flight_parameters(world, 1.0, 0.0, 0.0)
    volumes = prepare_volumes(world, volume_array)
    volume_count = volumes.row_count
    uses_grid = len(projectiles) > 400 + world.shape_capacity // 32
    grid = (
        _build_occupancy_grid(world, projectiles)
        if uses_grid
        else OccupancyGrid(np.empty((0, 0), np.int32), 0j, 0j)
    )
    for index in range(next_index, len(projectiles)):
        projectile = projectiles[index]
        if projectile.time_to_live <= 0.0:
            continue
        if projectile.transform:  # a script may have moved the object
            projectile.position = row(TRANSFORM, world.transforms, projectile.transform).position

        start = projectile.position
        end = start + projectile.velocity * dt
        end_elevation = projectile.elevation + projectile.vertical_speed * dt
        crosses_liquid = volume_count and intersects_water(volumes, start, end)
        if uses_grid and not (
            crosses_liquid or end_elevation < 0.0 or _overlaps_occupied_cell(grid, start, end)
        ):
            projectile.position = end
            projectile.elevation = end_elevation
        else:
            saved_velocity = projectile.velocity
            saved_damage_scale = projectile.damage_scale
            saved_time_to_live = projectile.time_to_live
            saved_ignore_time = projectile.instigator_ignore_time
            saved_elevation = projectile.elevation
            saved_vertical_speed = projectile.vertical_speed
            new_hit_count = sweep_projectile(
                world, query_filter, volumes, projectile, dt, True, hits, hit_count
            )
            if new_hit_count >= len(hits):  # roll back, so that the next call repeats the sweep
                projectile.position = start
                projectile.velocity = saved_velocity
                projectile.damage_scale = saved_damage_scale
                projectile.time_to_live = saved_time_to_live
                projectile.instigator_ignore_time = saved_ignore_time
                projectile.elevation = saved_elevation
                projectile.vertical_speed = saved_vertical_speed
                return index, live_count, hit_count
            hit_count = new_hit_count
        if projectile.transform:
            _update_transform(world, projectile)

        ammo = row(AMMO, projectile.ammo_address, 0)
        wind = (
            get_mean_wind(world, volumes, start, projectile.position)
            if volume_count
            else scene_wind
        )
        projectile.velocity = integrate_velocity(
            projectile.velocity, gravity * ammo.gravity_scale, wind, 0.0, ammo.drag, dt
        )
        if not math.isnan(projectile.elevation):
            vertical_parameters = get_vertical_flight_parameters(
                (0j, 0j, 0.0, ammo.drag, dt), world.vertical_gravity * ammo.gravity_scale
            )
            vertical_velocity = integrate_velocity(
                1j * projectile.vertical_speed, *vertical_parameters
            )
            projectile.vertical_speed = vertical_velocity.imag

        projectile.time_to_live = projectile.time_to_live - dt
        projectile.instigator_ignore_time = projectile.instigator_ignore_time - dt
        if projectile.time_to_live > 0.5 * dt:
            if live_count != index:
                projectiles[live_count] = projectile
            live_count += 1
    return len(projectiles), live_count, hit_count


@kernel(
    f"Tuple((i8, c16, b1))({_SCENE_SIGNATURE}, {get_array_signature(AMMO)}, {_HITS_SIGNATURE}, "
    "c16, c16, f8, f8, f8, i8)"
)
def trace_hitscan(
    world_address: int,
    query_filter: Filter,
    volume_array: FluidVolumeArray,
    ammo: Records,
    hits: Records,
    start: complex,
    velocity: complex,
    elevation: float,
    vertical_speed: float,
    max_distance: float,
    instigator_serial: int,
) -> tuple[int, complex, bool]:
    """Sweep one projectile over `max_distance` metres, with no gravity or air drag.

    Returns the hit count, the end point, and whether the projectile was stopped. `hits` is valid
    only if the count is less than its length.
    """
    world = row(WORLD, world_address, 0)
    volumes = prepare_volumes(world, volume_array)
    projectiles = np.zeros(1, PROJECTILE)
    projectile = projectiles[0]
    projectile.position = start
    projectile.velocity = velocity
    projectile.ammo_address = ammo.ctypes.data
    projectile.instigator_serial = instigator_serial
    projectile.muzzle_speed = math.hypot(length(velocity), vertical_speed)
    projectile.damage_scale = 1.0
    projectile.time_to_live = 1.0
    projectile.instigator_ignore_time = 1.0
    projectile.elevation = elevation
    projectile.vertical_speed = vertical_speed
    duration = max_distance / projectile.muzzle_speed
    hit_count = sweep_projectile(world, query_filter, volumes, projectile, duration, False, hits, 0)
    # A record does not keep its array alive, so `projectiles` must be used after the sweep.
    return hit_count, projectiles[0].position, projectiles[0].time_to_live == 0.0


@kernel(f"void(i8, {_HITS_SIGNATURE})")
def apply_hit_impulses(world_address: int, hits: Records) -> None:
    """Apply to each body that was hit the momentum that the projectile lost in it."""
    for hit in hits:
        if hit.shape_index:
            apply_shape_impulse(
                row(WORLD, world_address, 0), hit.shape_index, hit.impulse, hit.entry
            )
