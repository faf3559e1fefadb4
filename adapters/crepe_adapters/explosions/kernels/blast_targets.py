"""Radial overlap query, depenetration of the blast's centre, and impulse application.

Direct and flowing blasts share these stages. The inputs are the world's address, an array of
TARGET rows and an array of TARGET_GROUP rows, in which each `group_index` is valid.
`initialize_targets` must run before any other kernel reads those rows. Only `apply_impulses`
changes the world.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crepe.kit import (
    FILTER,
    SHAPE,
    WORLD,
    Filter,
    Record,
    apply_shape_impulse,
    get_array_signature,
    get_convex_proxy,
    get_elevation_range,
    get_extent,
    get_filtered_shape_index,
    get_point_separation,
    get_shape_body,
    get_tree_roots,
    helper,
    intersect_line,
    is_dynamic,
    kernel,
    length,
    rotation,
    row,
    traverse_tree,
    unit,
)
from crepe.table import Records
from crepe_adapters.explosions.kernels.layout import TARGET, TARGET_GROUP

type Integers = NDArray[np.int64]

TARGETS_AND_GROUPS = f"{get_array_signature(TARGET)}, {get_array_signature(TARGET_GROUP)}"
"""The signature of the parameters `targets` and `groups`."""
_MAX_DEPENETRATION = 0.3  # metres. A centre no deeper than this in a wall is moved to the surface.
_SURFACE_CLEARANCE = 1e-4  # metres between that surface and the moved centre
_CONTACT_TOLERANCE = 1e-6  # metres
_EXIT_DIRECTION_COUNT = 32  # evenly spaced, and tried in addition to the walls' normals


@helper
def get_target_shape(world: Record, target: Record) -> int:
    """Return the address of the target's shape."""
    return int(row(SHAPE, world.shapes, target.shape_index).shape)


@helper
def get_target_proxy(world: Record, target: Record) -> Any:
    """Return the ConvexProxy of the target's shape, in world coordinates."""
    return get_convex_proxy(get_target_shape(world, target), True)


@helper
def get_vertical_distance(target: Record) -> float:
    """Return how far the blast's centre is above or below the target's elevation range."""
    return float(max(target.bottom, -target.top, 0.0))


@kernel(f"i8[::1](i8, {FILTER}, c16, f8)")
def find_shapes_in_range(
    world_address: int, query_filter: Filter, centre: complex, radius: float
) -> Integers:
    """Return the indices of the shapes that may be within `radius` of the depenetrated `centre`."""
    world = row(WORLD, world_address, 0)
    max_distance = radius + _MAX_DEPENETRATION
    shape_indices = [0]  # a placeholder, from which Numba infers the element type
    for node in get_tree_roots(world):
        while node:
            shape, node = traverse_tree(node, centre, 0j, max_distance * (1 + 1j), 0j)
            shape_index = get_filtered_shape_index(world, shape, query_filter)
            if shape_index:
                distance, _, _ = get_point_separation(world, shape, centre)
                if distance < max_distance:
                    shape_indices.append(shape_index)
    return np.array(shape_indices)[1:]


@helper
def _get_exit_distance(walls: Integers, centre: complex, direction: complex) -> float:
    """Return the distance along a ray from `centre` to its first point outside all `walls`."""
    distance = 0.0
    has_advanced = True
    while has_advanced and distance <= _MAX_DEPENETRATION:
        has_advanced = False
        for shape in walls:
            convex_proxy = get_convex_proxy(shape, True)
            near, far, _, _ = intersect_line(convex_proxy, centre, direction, _CONTACT_TOLERANCE)
            if near <= distance < far:
                distance = far + _SURFACE_CLEARANCE
                has_advanced = True
    return distance


@helper
def _depenetrate_centre(
    world: Record, targets: Records, groups: Records, centre: complex
) -> complex:
    """Return `centre`, moved by the shortest translation found out of the walls that contain it."""
    walls = np.empty(len(targets), np.int64)
    wall_count = 0
    is_inside_wall = False
    for target in targets:
        is_wall = not (groups[target.group_index].contains_centre or get_vertical_distance(target))
        if is_wall and target.distance < _MAX_DEPENETRATION:
            walls[wall_count] = get_target_shape(world, target)
            wall_count += 1
            is_inside_wall |= target.distance < _CONTACT_TOLERANCE
    translation = 0j
    min_distance = _MAX_DEPENETRATION
    for index in range(wall_count + _EXIT_DIRECTION_COUNT if is_inside_wall else 0):
        if index < wall_count:
            _, direction, _ = get_point_separation(world, walls[index], centre)
        else:
            direction = rotation(index * math.tau / _EXIT_DIRECTION_COUNT)
        distance = _get_exit_distance(walls[:wall_count], centre, direction)
        if 0.0 < distance < min_distance:
            translation = direction * distance
            min_distance = distance
    return centre + translation


@kernel(f"c16(i8, {TARGETS_AND_GROUPS}, c16, f8)")
def initialize_targets(
    world_address: int, targets: Records, groups: Records, centre: complex, elevation: float
) -> complex:
    """Fill in each target's distance, direction and elevations. Return the depenetrated `centre`.

    A dynamic or explosive group that contains the centre is marked as fully exposed. `elevation` is
    NaN for a planar blast.
    """
    world = row(WORLD, world_address, 0)
    for target in targets:
        group = groups[target.group_index]
        shape = get_target_shape(world, target)
        target.distance, _, _ = get_point_separation(world, shape, centre)
        group.is_affected |= is_dynamic(get_shape_body(shape))
        target.bottom, target.top = -math.inf, math.inf
        target.ground = -elevation
        if not math.isnan(elevation):
            bottom, top = get_elevation_range(world, shape)
            target.bottom, target.top = bottom - elevation, top - elevation
        is_inside = target.distance < -_CONTACT_TOLERANCE and not get_vertical_distance(target)
        if is_inside and (group.is_explosive or is_dynamic(get_shape_body(shape))):
            group.contains_centre = True
            group.peak_point = centre
            group.exposed_size = group.total_size = 1.0
            group.peak_intensity = group.damage_fraction = 1.0
    centre = _depenetrate_centre(world, targets, groups, centre)
    for target in targets:
        shape = get_target_shape(world, target)
        target.distance, normal, _ = get_point_separation(world, shape, centre)
        target.direction = -normal
        if groups[target.group_index].contains_centre and target.distance < 0.0:
            # The impulse points to the centre of mass, and falls to 0 for a blast at that point.
            offset = get_shape_body(shape).centre - centre
            convex_proxy = get_convex_proxy(shape, True)
            target.direction = unit(offset)
            width = get_extent(convex_proxy, 1j * target.direction) + get_extent(
                convex_proxy, -1j * target.direction
            )
            eccentricity = length(offset) / (length(offset) - target.distance)
            target.weighted_width = width * min(eccentricity * 2.0, 1.0)
            target.width_moment = centre * target.weighted_width
    return centre


@helper
def sum_group_impulses(targets: Records, groups: Records) -> None:
    for target in targets:
        groups[target.group_index].impulse += target.direction * target.weighted_width


@kernel(f"void(i8, {get_array_signature(TARGET)}, f8)")
def apply_impulses(world_address: int, targets: Records, impulse_per_metre: float) -> None:
    """Apply the impulse of each solved target to its body, if that is dynamic."""
    for target in targets:
        if target.weighted_width:
            impulse = target.direction * target.weighted_width * impulse_per_metre
            point = target.width_moment / target.weighted_width
            apply_shape_impulse(row(WORLD, world_address, 0), target.shape_index, impulse, point)
