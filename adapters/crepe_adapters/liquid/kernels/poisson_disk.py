"""Poisson-disk rejection of the positions proposed for new particles, with a spatial hash.

The inputs are candidate points and existing particles' positions, in the world frame. An accepted
point is at least `_MIN_PARTICLE_DISTANCE` from each of those particles, and more than
`_MIN_BOUNDARY_DISTANCE` outside every collider that passes the filter.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crepe.kit import (
    FILTER,
    WORLD,
    Filter,
    Record,
    get_filtered_shape_index,
    get_point_separation,
    get_tree_roots,
    helper,
    kernel,
    length,
    row,
    traverse_tree,
)

type Array = NDArray[Any]

_MIN_BOUNDARY_DISTANCE = 0.45  # spacings
_MIN_PARTICLE_DISTANCE = 0.72  # spacings


class _SpatialHash(NamedTuple):
    """A hash table of unit cells with separate chaining. The index -1 ends a chain."""

    points: Array
    """In spacings."""
    bucket_heads: Array
    next_indices: Array


@helper
def _get_bucket(table: _SpatialHash, point: complex) -> int:
    cell_hash = math.floor(point.real) + 2_654_435_761 * math.floor(point.imag)
    return cell_hash % len(table.bucket_heads)


@helper
def _insert_point(table: _SpatialHash, index: int) -> None:
    bucket = _get_bucket(table, table.points[index])
    table.next_indices[index] = table.bucket_heads[bucket]
    table.bucket_heads[bucket] = index


@helper
def _has_close_neighbour(table: _SpatialHash, point: complex) -> bool:
    for cell in range(9):
        bucket = _get_bucket(table, point + complex(cell % 3 - 1, cell // 3 - 1))
        index = table.bucket_heads[bucket]
        while index >= 0:
            if length(table.points[index] - point) < _MIN_PARTICLE_DISTANCE:
                return True
            index = table.next_indices[index]
    return False


@helper
def _is_near_collider(world: Record, query_filter: Filter, point: complex, radius: float) -> bool:
    for node in get_tree_roots(world):
        while node:
            shape, node = traverse_tree(node, point, 0j, radius * (1 + 1j), 0j)
            if get_filtered_shape_index(world, shape, query_filter):
                distance, _, _ = get_point_separation(world, shape, point)
                if distance <= radius:
                    return True
    return False


@kernel(f"b1[::1](i8, {FILTER}, c16[::1], c16[::1], f8, b1)")
def find_vacant_points(
    world_address: int,
    query_filter: Filter,
    candidates: Array,
    particle_positions: Array,
    spacing: float,
    separate_candidates: bool,
) -> Array:
    """Return a mask of the accepted `candidates`.

    With `separate_candidates`, each accepted candidate also excludes later ones near it.
    """
    world = row(WORLD, world_address, 0)
    is_vacant = np.empty(len(candidates), np.bool_)
    points = np.empty(len(candidates) + len(particle_positions), np.complex128)
    table = _SpatialHash(points, np.full(2 * len(points) + 1, -1), np.empty(len(points), np.int64))
    for index in range(len(particle_positions)):
        points[len(candidates) + index] = particle_positions[index] * (1 / spacing)
        _insert_point(table, len(candidates) + index)
    for index, candidate in enumerate(candidates):
        points[index] = candidate * (1 / spacing)
        is_vacant[index] = not (
            _has_close_neighbour(table, points[index])
            or _is_near_collider(world, query_filter, candidate, _MIN_BOUNDARY_DISTANCE * spacing)
        )
        if is_vacant[index] and separate_candidates:
            _insert_point(table, index)
    return is_vacant
