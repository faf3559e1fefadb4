"""Scanline rasterisation of convex shapes onto the edges of the flood fill's grid.

The inputs are initialised TARGET and TARGET_GROUP rows, and a grid whose `blocked_masks` are 0.
A shape blocks the steps between cells, not the cells. So a wall of any thickness is watertight,
and so are two walls that touch at a vertex. A cell's `first_blocker` is valid only if its blocked
mask is not 0.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crepe.kit import Record, dot, get_extent, helper, intersect_line
from crepe.table import Records
from crepe_adapters.explosions.kernels.blast_targets import (
    get_target_proxy,
    get_vertical_distance,
)
from crepe_adapters.explosions.kernels.layout import BLOCKER, GRID_SIZE

HALF_GRID_SIZE = GRID_SIZE // 2
CENTRE_CELL = HALF_GRID_SIZE * GRID_SIZE + HALF_GRID_SIZE
INDEX_STEPS = (
    *(1, GRID_SIZE, -1, -GRID_SIZE),
    *(GRID_SIZE + 1, GRID_SIZE - 1, -GRID_SIZE - 1, 1 - GRID_SIZE),
)
"""The change of cell index for each direction.

Directions 0 to 3 are right, up, left and down. Direction `4 + n` is the diagonal that is 45 degrees
counter-clockwise of direction `n`.
"""
SKIN = 1e-6
"""Metres by which shapes are inflated, so that shapes in contact leave no gap."""

# The intervals into which a crater divides a grid line's intersection with terrain.
_FULL_INTERVAL, _BEFORE_CRATER, _AFTER_CRATER = range(3)


class Grid(NamedTuple):
    """Three arrays with one element for each cell, in row-major order."""

    cells: Records
    """CELL rows. They are not cleared between blasts."""
    blocked_masks: NDArray[Any]
    """Bit `n` is set if the cell has a blocker in direction `n`."""
    costs: NDArray[Any]
    """The path cost plus 1: positive while queued, negated once visited, and 0 if unreached."""


class GridFrame(NamedTuple):
    """The grid's position and scale in the world."""

    centre: complex
    """The blast's centre, which is also that of CENTRE_CELL."""
    cell_size: float


@helper
def get_cell_offset(cell_index: int) -> complex:
    """Return the offset from CENTRE_CELL, in cells."""
    column, row_index = cell_index % GRID_SIZE, cell_index // GRID_SIZE
    return complex(column - HALF_GRID_SIZE, row_index - HALF_GRID_SIZE)


@helper
def _get_adjacent_cell(line_origin: int, axis: int, near: float, far: float, end: int) -> int:
    """Return the cell just before (`end` 0) or after (`end` 1) an interval of a grid line.

    `near` and `far` are in cells from the line's middle cell, `line_origin`. Returns 0 if the
    interval is empty or that end is outside the grid.
    """
    if not (near <= far and -HALF_GRID_SIZE < (far if end else near) < HALF_GRID_SIZE):
        return 0
    offset = math.floor(far) + 1 if end else math.ceil(near) - 1
    return line_origin + offset * (GRID_SIZE if axis else 1)


@helper
def _get_line_range(world: Record, target: Record, frame: GridFrame, axis: int) -> tuple[int, int]:
    """Return the half-open range of the grid lines along `axis` that may intersect `target`."""
    normal = 1 + 0j if axis else 1j
    convex_proxy = get_target_proxy(world, target)
    low = (-get_extent(convex_proxy, -normal) - dot(normal, frame.centre) - SKIN) / frame.cell_size
    high = (get_extent(convex_proxy, normal) - dot(normal, frame.centre) + SKIN) / frame.cell_size
    return math.ceil(max(low, -HALF_GRID_SIZE)), math.floor(min(high, HALF_GRID_SIZE)) + 1


@helper
def build_blockers(
    world: Record, targets: Records, groups: Records, frame: GridFrame, grid: Grid
) -> Records:
    """Return the BLOCKER rows of all targets, linked to the cells of `grid`. Row 0 is unused.

    The loops are in one function because Numba counts references to each array passed to a helper.
    """
    centre, cell_size = frame
    cells, blocked_masks, _ = grid
    capacity = 1
    for target in targets:
        blockers_per_line = 6 if groups[target.group_index].crater_radius else 2
        for axis in range(2):
            capacity += len(range(*_get_line_range(world, target, frame, axis))) * blockers_per_line
    blockers = np.empty(capacity, BLOCKER)
    blocker_count = 1
    for target_index in range(len(targets)):
        target = targets[target_index]
        group = groups[target.group_index]
        if group.contains_centre or get_vertical_distance(target):
            continue
        convex_proxy = get_target_proxy(world, target)
        for axis in range(2):
            tangent, normal = (1j, 1 + 0j) if axis else (1 + 0j, 1j)
            for line in range(*_get_line_range(world, target, frame, axis)):
                origin = centre + normal * (line * cell_size)
                near, far, _, _ = intersect_line(convex_proxy, origin, tangent, SKIN)
                near, far = near / cell_size, far / cell_size
                line_origin = CENTRE_CELL + line * INDEX_STEPS[1 - axis]
                # Terrain outside the crater's chord gets further, indestructible blockers.
                half_chord = math.sqrt(max((group.crater_radius / cell_size) ** 2 - line**2, 0.0))
                for interval in range(3 if group.crater_radius else 1):
                    low = max(near, half_chord) if interval == _AFTER_CRATER else near
                    high = min(far, -half_chord) if interval == _BEFORE_CRATER else far
                    break_damage = group.break_damage if interval == _FULL_INTERVAL else math.inf
                    for end in range(2):
                        cell_index = _get_adjacent_cell(line_origin, axis, low, high, end)
                        if not cell_index:
                            continue
                        cell = cells[cell_index]
                        direction = axis + 2 * end
                        blocker = blockers[blocker_count]
                        blocker.target_index = target_index
                        blocker.direction = direction
                        blocker.break_damage = break_damage
                        blocker.next_index = cell.first_blocker if blocked_masks[cell_index] else 0
                        cell.first_blocker = blocker_count
                        blocked_masks[cell_index] |= 1 << direction
                        blocker_count += 1
    return blockers
