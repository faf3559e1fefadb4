"""Flood fill by Dial's algorithm (Dijkstra's with a bucket queue), for a flowing blast.

The inputs are initialised TARGET and TARGET_GROUP rows, the buffers of an 8-connected grid, and the
blast's centre, radius and damage. The fill visits free cells in order of path length, until it has
covered the area of the blast's circle.

A cell's intensity falls with the area filled before it. So the falloff in open space is linear, as
for a direct blast, and the range in a corridor is longer. No path crosses an intact wall. A blast
with an elevation is blocked only by the shapes at that elevation. The world is not changed.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crepe.kit import (
    SHAPE,
    WORLD,
    Record,
    cross,
    dot,
    get_array_signature,
    get_point_separation,
    get_shape_body,
    get_vertex,
    helper,
    intersect_line,
    is_dynamic,
    kernel,
    length,
    rotation,
    row,
    unit,
)
from crepe.table import Records
from crepe_adapters.explosions.kernels.blast_targets import (
    TARGETS_AND_GROUPS,
    Integers,
    get_target_proxy,
    get_target_shape,
    get_vertical_distance,
    sum_group_impulses,
)
from crepe_adapters.explosions.kernels.grid import (
    CENTRE_CELL,
    HALF_GRID_SIZE,
    INDEX_STEPS,
    SKIN,
    Grid,
    GridFrame,
    build_blockers,
    get_cell_offset,
)
from crepe_adapters.explosions.kernels.layout import (
    CELL,
    CELLS_PER_RADIUS,
    GRID_SIZE,
    MAX_FLOW_RADII,
)

_AXIAL_COST, _DIAGONAL_COST = 12, 17  # of one step; their ratio approximates the square root of 2
_BUCKET_COUNT = CELLS_PER_RADIUS * MAX_FLOW_RADII * _AXIAL_COST
_FILL_AREA = math.pi * CELLS_PER_RADIUS**2  # cells
_MAX_ABSORPTION = 0.06 * CELLS_PER_RADIUS  # cells of area, for each step into a wall of strength 0
_QUEUE_CELL, _QUEUE_NEXT = range(2)  # the columns of the bucket queue's linked lists
_BACKTRACK_STEP_COUNT = 20  # the length of path over which the direction of flow is measured
_ROUND_VERTEX_COUNT = 24  # of the polygon that approximates a round shape
_MIN_RADIAL_COSINE = 0.999  # a flow this nearly radial has not been deflected


@helper
def _get_octile_cost(x: int, y: int) -> int:
    """Return the cost of an unobstructed path to the cell at this offset from the centre."""
    return _AXIAL_COST * max(abs(x), abs(y)) + (_DIAGONAL_COST - _AXIAL_COST) * min(abs(x), abs(y))


@helper
def _get_euclidean_cost(cell_index: int, cost: int) -> int:
    """Return `cost` less the octile metric's error in open space, so that the fill is circular."""
    # Unsigned division needs no sign correction.
    row_index = np.uint32(cell_index) // np.uint32(GRID_SIZE)
    x, y = cell_index - int(row_index) * GRID_SIZE - HALF_GRID_SIZE, int(row_index) - HALF_GRID_SIZE
    return cost - _get_octile_cost(x, y) + int(_AXIAL_COST * math.sqrt(x * x + y * y))


@helper
def _get_step_cost(direction: int) -> int:
    return _AXIAL_COST if direction < 4 else _DIAGONAL_COST


@helper
def _damage_blockers(
    world: Record,
    targets: Records,
    groups: Records,
    blockers: Records,
    cell: Record,
    direction: int,
    damage: float,
) -> tuple[float, int, float]:
    """Apply the intensity at `cell` to its blockers in `direction`.

    Returns the intensity loss after the step, which is infinite if a blocker is intact; the index
    of the last group destroyed; and the area absorbed, in cells.
    """
    loss = float(cell.intensity_loss)
    broken_group = int(cell.last_broken_group)
    absorbed_area = 0.0
    blocker_index = int(cell.first_blocker)
    while blocker_index:
        blocker = blockers[blocker_index]
        blocker_index = blocker.next_index
        target = targets[blocker.target_index]
        group = groups[target.group_index]
        intensity = cell.intensity + cell.intensity_loss - loss
        is_broken = broken_group == target.group_index and blocker.break_damage < math.inf
        if blocker.direction != direction or is_broken:
            continue
        group.damage_fraction = max(group.damage_fraction, intensity)
        # Terrain breaks locally. Any other object breaks everywhere, by its greatest damage.
        fraction = intensity if group.crater_radius else group.damage_fraction
        if damage * fraction >= blocker.break_damage and loss < math.inf:
            loss += blocker.break_damage / damage
            broken_group = target.group_index
            group.transmission = 1.0
        else:
            if loss < math.inf and not is_dynamic(get_shape_body(get_target_shape(world, target))):
                strength = row(SHAPE, world.shapes, target.shape_index).strength
                absorbed_area = _MAX_ABSORPTION / (1.0 + strength)
            loss = math.inf
    return loss, broken_group, absorbed_area


@helper
def _get_relaxation_mask(costs: NDArray[Any], cell_index: int, cost: int) -> int:
    """Return a bit for each direction whose neighbour has no cheaper path yet. It is branchless."""
    mask = 0
    for direction in range(8):
        old_cost = costs[np.uint64(cell_index + INDEX_STEPS[direction])]
        mask |= ((old_cost == 0) | (old_cost > cost + _get_step_cost(direction))) << direction
    return mask


@helper
def _fill_grid(
    world: Record,
    targets: Records,
    groups: Records,
    grid: Grid,
    blockers: Records,
    initial_loss: float,
    damage: float,
) -> Integers:
    """Fill `grid` from CENTRE_CELL. Return the indices of the cells reached, nearest first."""
    cells, blocked_masks, costs = grid
    capacity = int(_FILL_AREA) + 2
    reached_cells = np.empty(capacity, np.int64)
    reached_count = 0
    filled_area = 0.0

    # Each bucket is a linked list of rows of `queue`. Row 0 ends a list.
    bucket_heads = np.zeros(_BUCKET_COUNT, np.int32)
    queue = np.empty((8 * capacity, 2), np.int32)
    last_entry = 1
    bucket_heads[0] = last_entry
    queue[last_entry, _QUEUE_CELL] = CENTRE_CELL
    queue[last_entry, _QUEUE_NEXT] = 0
    costs[CENTRE_CELL] = 1
    cells[CENTRE_CELL].intensity_loss = initial_loss
    cells[CENTRE_CELL].last_broken_group = -1
    cells[CENTRE_CELL].entry_direction = -1

    for bucket in range(_BUCKET_COUNT):
        while bucket_heads[bucket] and filled_area < _FILL_AREA:
            entry = bucket_heads[bucket]
            cell_index = queue[entry, _QUEUE_CELL]
            bucket_heads[bucket] = queue[entry, _QUEUE_NEXT]
            cell = cells[cell_index]
            cost = costs[cell_index]
            if cost < 0:
                continue
            costs[cell_index] = -cost
            falloff = max(math.sqrt(filled_area * (1 / _FILL_AREA)), bucket * (1 / _BUCKET_COUNT))
            cell.intensity = 1.0 - falloff - cell.intensity_loss
            if cell.intensity <= 0.0:
                continue
            reached_cells[reached_count] = cell_index
            reached_count += 1
            filled_area += 1.0

            relaxation_mask = _get_relaxation_mask(costs, cell_index, cost)
            for direction in range(8):
                # A blocker takes damage even if the neighbour already has a cheaper path.
                if not (relaxation_mask | blocked_masks[cell_index]) >> direction & 1:
                    continue
                loss = float(cell.intensity_loss)
                broken_group = int(cell.last_broken_group)
                if direction < 4 and blocked_masks[cell_index] >> direction & 1:
                    loss, broken_group, absorbed_area = _damage_blockers(
                        world, targets, groups, blockers, cell, direction, damage
                    )
                    filled_area += absorbed_area
                if not relaxation_mask >> direction & 1 or loss == math.inf:
                    continue
                if direction >= 4:
                    # A diagonal step needs both of the two-step axial paths to be unblocked.
                    first, second = direction - 4, (direction - 3) % 4
                    mask = blocked_masks[cell_index]
                    if (mask | blocked_masks[cell_index + INDEX_STEPS[second]]) >> first & 1:
                        continue
                    if (mask | blocked_masks[cell_index + INDEX_STEPS[first]]) >> second & 1:
                        continue
                neighbour_index = cell_index + INDEX_STEPS[direction]
                neighbour_cost = cost + _get_step_cost(direction)
                next_bucket = max(_get_euclidean_cost(neighbour_index, neighbour_cost), bucket)
                if next_bucket < _BUCKET_COUNT:
                    costs[neighbour_index] = neighbour_cost
                    neighbour = cells[neighbour_index]
                    neighbour.intensity_loss = loss
                    neighbour.last_broken_group = broken_group
                    neighbour.entry_direction = direction
                    last_entry += 1
                    queue[last_entry, _QUEUE_CELL] = neighbour_index
                    queue[last_entry, _QUEUE_NEXT] = bucket_heads[next_bucket]
                    bucket_heads[next_bucket] = last_entry
    return reached_cells[:reached_count]


@helper
def _is_segment_blocked(
    world: Record,
    targets: Records,
    groups: Records,
    grid: Grid,
    blockers: Records,
    lower_left_cell: int,
    ignored_target: int,
    start: complex,
    end: complex,
    centre: complex,
) -> bool:
    """Whether an intact target lies between `start` and `end`.

    Both points are within the 2x2 block of cells that starts at the index `lower_left_cell`.
    """
    for cell_index in (
        lower_left_cell,
        lower_left_cell + 1,
        lower_left_cell + GRID_SIZE,
        lower_left_cell + GRID_SIZE + 1,
    ):
        has_blockers = grid.blocked_masks[cell_index]
        blocker_index = grid.cells[cell_index].first_blocker if has_blockers else 0
        while blocker_index:
            blocker = blockers[blocker_index]
            blocker_index = blocker.next_index
            target = targets[blocker.target_index]
            group = groups[target.group_index]
            if group.crater_radius:
                is_broken = max(length(start - centre), length(end - centre)) < group.crater_radius
            else:
                is_broken = group.transmission != 0.0
            if blocker.target_index != ignored_target and not is_broken:
                convex_proxy = get_target_proxy(world, target)
                near, far, _, _ = intersect_line(convex_proxy, start, unit(end - start), SKIN)
                if near <= far and far > 0.0 and near < length(end - start):
                    return True
    return False


@helper
def _sample_flow(
    world: Record,
    targets: Records,
    groups: Records,
    grid: Grid,
    blockers: Records,
    frame: GridFrame,
    target_index: int,
    point: complex,
) -> tuple[float, complex]:
    """Return the intensity and the direction of flow at `point`, on the surface of a target."""
    cells, _, costs = grid
    centre, cell_size = frame
    offset = (point - centre) * (1.0 / cell_size)
    if max(abs(offset.real), abs(offset.imag)) >= HALF_GRID_SIZE - 1:
        return 0.0, 0j

    # Of the four cells around the point, choose the most intense one with a line of sight to it.
    lower_left_cell = CENTRE_CELL + math.floor(offset.real) + GRID_SIZE * math.floor(offset.imag)
    intensity = 0.0
    source_cell = 0
    for cell_index in (
        lower_left_cell,
        lower_left_cell + 1,
        lower_left_cell + GRID_SIZE,
        lower_left_cell + GRID_SIZE + 1,
    ):
        if costs[cell_index] < 0 and cells[cell_index].intensity > intensity:
            position = centre + get_cell_offset(cell_index) * cell_size
            if not _is_segment_blocked(
                world,
                targets,
                groups,
                grid,
                blockers,
                lower_left_cell,
                target_index,
                point,
                position,
                centre,
            ):
                intensity = cells[cell_index].intensity
                source_cell = cell_index
    if not source_cell:
        return 0.0, 0j

    direction = unit(offset)
    x, y = source_cell % GRID_SIZE - HALF_GRID_SIZE, source_cell // GRID_SIZE - HALF_GRID_SIZE
    if -costs[source_cell] - 1 > _get_octile_cost(x, y):  # an obstacle deflected the path
        upstream_cell = source_cell
        for _ in range(_BACKTRACK_STEP_COUNT):
            entry_direction = cells[upstream_cell].entry_direction
            upstream_cell -= INDEX_STEPS[entry_direction] if entry_direction >= 0 else 0
        direction = unit(get_cell_offset(source_cell) - get_cell_offset(upstream_cell))
    falloff = dot(offset - get_cell_offset(source_cell), direction) / CELLS_PER_RADIUS
    return max(intensity - falloff, 0.0), direction


@helper
def _get_boundary_vertex(world: Record, target: Record, index: int) -> complex:
    """Return a vertex of `target`, or of the polygon that approximates it if it is round."""
    convex_proxy = get_target_proxy(world, target)
    _, vertex_count, rounding_radius = convex_proxy
    if not rounding_radius:
        return get_vertex(convex_proxy, index % vertex_count)
    normal = rotation((index + 0.5) * math.tau / _ROUND_VERTEX_COUNT)
    support_point = get_vertex(convex_proxy, 0)
    for vertex_index in range(1, vertex_count):
        candidate = get_vertex(convex_proxy, vertex_index)
        if dot(normal, candidate - support_point) > 0.0:
            support_point = candidate
    return complex(support_point + normal * rounding_radius)


@helper
def _is_vertically_occluded(
    world: Record, targets: Records, groups: Records, target_index: int, point: complex
) -> bool:
    """Whether another object lies between the blast's elevation and the target's, at `point`."""
    target = targets[target_index]
    for other in targets:
        is_between = target.top <= other.bottom < 0.0 or 0.0 < other.top <= target.bottom
        if (
            is_between
            and other.group_index != target.group_index
            and not groups[other.group_index].contains_centre
        ):
            distance, _, _ = get_point_separation(world, get_target_shape(world, other), point)
            if distance <= 0.0:
                return True
    return False


@helper
def _integrate_exposure(
    world: Record,
    targets: Records,
    groups: Records,
    grid: Grid,
    blockers: Records,
    frame: GridFrame,
    target_index: int,
) -> None:
    """Sample the flow around a target's boundary, in two passes.

    The first finds the peak intensity, and so the impulse's direction. The second integrates the
    intensity over the width that faces that direction.
    """
    target = targets[target_index]
    group = groups[target.group_index]
    _, vertex_count, rounding_radius = get_target_proxy(world, target)
    radial_direction = target.direction
    peak_intensity = 0.0
    for is_integrating in (False, True):
        for edge_index in range(_ROUND_VERTEX_COUNT if rounding_radius else vertex_count):
            start = _get_boundary_vertex(world, target, edge_index)
            edge = _get_boundary_vertex(world, target, edge_index + 1) - start
            sample_count = min(int(length(edge) / frame.cell_size) + 1, GRID_SIZE)
            width = cross(edge, target.direction) / sample_count
            for sample in range(sample_count if width > 0.0 or not is_integrating else 0):
                # The sample is 10 times SKIN outside the edge.
                point = start + edge * ((sample + 0.5) / sample_count) - 10j * SKIN * unit(edge)
                intensity, direction = _sample_flow(
                    world, targets, groups, grid, blockers, frame, target_index, point
                )
                if get_vertical_distance(target):
                    height = get_vertical_distance(target) / (frame.cell_size * CELLS_PER_RADIUS)
                    intensity = max(1.0 - math.hypot(1.0 - intensity, height), 0.0)
                    if intensity > 0.0 and _is_vertically_occluded(
                        world, targets, groups, target_index, point
                    ):
                        intensity = 0.0
                if is_integrating:
                    target.weighted_width += width * intensity
                    target.width_moment += point * (width * intensity)
                    group.exposed_size += width * (intensity > 0.0)
                    group.total_size += width
                elif intensity > peak_intensity:
                    peak_intensity = intensity
                    is_radial = dot(direction, unit(point - frame.centre)) > _MIN_RADIAL_COSINE
                    target.direction = radial_direction if is_radial else direction
                    if intensity > group.peak_intensity:
                        group.peak_intensity = intensity
                        group.peak_point = point
        if not peak_intensity:
            return


@kernel(
    f"i8[::1](i8, {TARGETS_AND_GROUPS}, {get_array_signature(CELL)}, u1[::1], i2[::1], c16, f8, f8)"
)
def solve_flowing_blast(
    world_address: int,
    targets: Records,
    groups: Records,
    cells: Records,
    blocked_masks: NDArray[Any],
    costs: NDArray[Any],
    centre: complex,
    radius: float,
    damage: float,
) -> Integers:
    """Compute each group's damage fraction and each target's impulse. Return the cells reached.

    `cells`, `blocked_masks` and `costs` are scratch buffers: see `Grid`.
    """
    world = row(WORLD, world_address, 0)
    grid = Grid(cells, blocked_masks, costs)
    frame = GridFrame(centre, radius / CELLS_PER_RADIUS)
    blocked_masks[:] = 0
    costs[:] = 0
    blockers = build_blockers(world, targets, groups, frame, grid)

    # The fill cannot sample the targets that overlap the centre in the plane.
    initial_loss = 0.0
    for index, target in enumerate(targets):
        group = groups[target.group_index]
        if target.distance <= SKIN and get_vertical_distance(target):
            if not _is_vertically_occluded(world, targets, groups, index, centre):
                group.exposed_size = group.total_size = 1.0
                group.peak_intensity = max(1.0 - get_vertical_distance(target) / radius, 0.0)
                group.peak_point = centre
        elif target.distance <= SKIN and not (group.contains_centre or group.transmission):
            # The centre is embedded in a wall, which the blast must destroy to spread.
            group.exposed_size = group.total_size = 1.0
            group.damage_fraction = group.peak_intensity = 1.0
            group.peak_point = centre
            group.transmission = damage >= group.break_damage
            initial_loss += group.break_damage / damage if group.transmission else math.inf

    reached_cells = _fill_grid(world, targets, groups, grid, blockers, initial_loss, damage)
    max_distance = frame.cell_size * 2
    for cell_index in reached_cells[len(reached_cells) // 2 :]:
        max_distance = max(max_distance, (2 - costs[cell_index] / _AXIAL_COST) * frame.cell_size)
    for index in range(len(targets)):
        group = groups[targets[index].group_index]
        is_in_range = SKIN < targets[index].distance < 1.1 * max_distance
        if group.is_affected and not group.contains_centre and is_in_range:
            _integrate_exposure(world, targets, groups, grid, blockers, frame, index)

    for group in groups:
        # The damage must agree with the fill: a group is destroyed only if the fill passed it.
        has_blocked_fill = group.damage_fraction != 0.0 and not group.transmission
        if not (has_blocked_fill and damage * group.peak_intensity >= group.break_damage):
            breaking_fraction = group.damage_fraction * group.transmission
            group.damage_fraction = max(group.peak_intensity, breaking_fraction)
    sum_group_impulses(targets, groups)
    return reached_cells
