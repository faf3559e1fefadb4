"""Fixed-radius neighbour search on a uniform grid, with a counting sort and a cluster pair list.

The input is a non-empty PARTICLE array. The cell size is the smoothing radius. Cell indices are
row-major modulo a power of two, so a distant particle costs no memory, and a cell may hold
particles that are far apart. A SIMD block is four consecutive sorted particles; the pair list
holds each pair of blocks at most once.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crepe.kit import dot, helper
from crepe_adapters.liquid.kernels.layout import FIXED_POINT_SCALE, X, Y
from crepe_adapters.liquid.kernels.simd import has_negative, load_columns, load_rows

type Array = NDArray[Any]

# Vertical slices of a cell. As the secondary sort key they make a block compact, so that it has
# few neighbouring blocks.
_SLICE_COUNT = 8


class Grid(NamedTuple):
    """The cells of a sorted particle array."""

    cell_starts: Array
    """The index of each cell's first particle. Its length is a power of two, plus 2."""
    column_count: int
    inverse_cell_size: float


@helper
def compute_particle_bounds(particles: Array) -> tuple[complex, complex]:
    """Return the lower left and the upper right of the AABB of `particles`."""
    left = right = particles[0].position.real
    bottom = top = particles[0].position.imag
    for index in range(len(particles)):
        point = particles[index].position
        left, right = min(left, point.real), max(right, point.real)
        bottom, top = min(bottom, point.imag), max(top, point.imag)
    return complex(left, bottom), complex(right, top)


@helper
def _get_cell_index(grid: Grid, point: complex) -> int:
    column = math.floor(point.real * grid.inverse_cell_size)
    row_index = math.floor(point.imag * grid.inverse_cell_size)
    return (row_index * grid.column_count + column) & (len(grid.cell_starts) - 3)


@helper
def _compute_prefix_sums(counts: Array) -> None:
    total = 0
    for index in range(len(counts)):
        total += counts[index]
        counts[index] = total


@helper
def sort_particles(particles: Array, output: Array, cell_starts: Array, cell_size: float) -> Grid:
    """Copy `particles` to `output`, sorted by cell and then by slice, and fill `cell_starts`."""
    low, high = compute_particle_bounds(particles)
    scale = 1.0 / cell_size
    column_count = int(min((high.real - low.real) * scale + 4, (len(cell_starts) - 2) // 4))
    grid = Grid(cell_starts, column_count, scale)
    cell_indices = np.empty(len(particles), np.uint32)
    slice_indices = np.empty(len(particles), np.uint8)
    slice_order = np.empty(len(particles), np.uint32)
    slice_starts = np.zeros(_SLICE_COUNT + 1, np.uint32)
    cell_starts[:] = 0
    for index in range(len(particles)):
        point = particles[index].position
        cell_indices[index] = _get_cell_index(grid, point)
        slice_indices[index] = math.floor(point.real * scale * _SLICE_COUNT) & (_SLICE_COUNT - 1)
        cell_starts[cell_indices[index] + np.uint32(2)] += 1
        slice_starts[slice_indices[index] + np.uint32(1)] += 1
    _compute_prefix_sums(slice_starts)
    _compute_prefix_sums(cell_starts)
    for index in range(len(particles)):
        slice_order[slice_starts[slice_indices[index]]] = index
        slice_starts[slice_indices[index]] += 1
    for source in slice_order:
        next_cell = cell_indices[source] + np.uint32(1)
        output[np.uint32(cell_starts[next_cell])] = particles[source]
        cell_starts[next_cell] += 1
    return grid


@helper
def find_block_pairs(
    particles: Array, grid: Grid, soa: Array, pairs: Array, pair_ends: Array
) -> None:
    """List, for each SIMD block, itself and the later blocks within the smoothing radius.

    A block's entries in `pairs` end at `pair_ends[block]`. Those over the capacity are dropped.
    """
    cell_starts, column_count, _ = grid
    cell_count = len(cell_starts) - 2
    pair_count = 0
    x, y = soa[X].view(np.int32), soa[Y].view(np.int32)
    for block in range(len(pair_ends)):
        last_particle = min(4 * block + 3, len(particles) - 1)
        first_cell = _get_cell_index(grid, particles[4 * block].position) - 1
        last_cell = _get_cell_index(grid, particles[last_particle].position) + 1
        block_x, block_y = load_rows(x, block), load_rows(y, block)
        end = block
        # This row of cells and the next; then the previous row and this one, where they wrap.
        for offset in (0, column_count, cell_count - column_count, cell_count):
            if first_cell + offset >= cell_count:
                break
            start = max(cell_starts[max(first_cell + offset, 0)] // 4, end)
            end = max((cell_starts[min(last_cell + offset + 1, cell_count)] + 3) // 4, end)
            for other in range(start, end):
                dx, dy = block_x - load_columns(x, other), block_y - load_columns(y, other)
                pairs[np.uint64(pair_count)] = other
                is_in_range = has_negative(dx * dx + dy * dy - FIXED_POINT_SCALE**2)
                pair_count = min(pair_count + is_in_range, len(pairs) - 1)
        pair_ends[block] = pair_count


@helper
def get_cell_range(grid: Grid, point: complex, neighbour: int) -> tuple[int, int]:
    """Return the range of particles in cell `neighbour` of the 3 by 3 cells around `point`."""
    cell_starts = grid.cell_starts
    row_offset, column_offset = neighbour // 3 - 1, neighbour % 3 - 1
    cell = _get_cell_index(grid, point) + row_offset * grid.column_count + column_offset
    cell &= len(cell_starts) - 3
    return cell_starts[cell], cell_starts[cell + 1]


@helper
def has_particle_within(particles: Array, grid: Grid, point: complex, radius: float) -> bool:
    """Whether a particle is within `radius` of `point`. `radius` must not exceed the cell size."""
    for neighbour in range(9):
        start, end = get_cell_range(grid, point, neighbour)
        for index in range(start, end):
            offset = particles[index].position - point
            if dot(offset, offset) < radius**2:
                return True
    return False
