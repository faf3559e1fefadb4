"""Radial occlusion by angular sweep (a visibility polygon with transmission), for a direct blast.

The inputs are initialised TARGET and TARGET_GROUP rows, and the blast's centre, radius and damage.
The circle is divided into sectors at every vertex and tangent, so that all rays of a sector
intersect the same targets. A sector's surfaces are sorted by distance, with its unused rows last.
For a blast with an elevation, a surface occludes only the slopes that pass through it. The world is
not changed.
"""

import math

import numpy as np
from numpy.typing import NDArray

from crepe.kit import (
    WORLD,
    Record,
    cross,
    dot,
    get_array_signature,
    get_shape,
    get_shape_body,
    get_vertex,
    helper,
    intersect_line,
    is_dynamic,
    kernel,
    length,
    rotation,
    row,
)
from crepe.table import Records
from crepe.vec import Floats
from crepe_adapters.explosions.kernels.blast_targets import (
    TARGETS_AND_GROUPS,
    Integers,
    get_target_proxy,
    get_target_shape,
    get_vertical_distance,
    sum_group_impulses,
)
from crepe_adapters.explosions.kernels.layout import SURFACE

type Sectors = tuple[Floats, Integers, Records]
"""`angles`, `row_starts` and `surfaces`, in compressed sparse row form.

Sector `n` spans `angles[n]` to `angles[n + 1]`, and its surfaces are rows `row_starts[n]` to
`row_starts[n + 1]`. It is a plain tuple because Numba dispatches a NamedTuple argument slowly.
"""
_SECTORS = f"Tuple((f8[::1], i8[::1], {get_array_signature(SURFACE)}))"

_MIN_SECTOR_COUNT = 48
_SECTORS_PER_TARGET = 12  # for a target that is round, or whose surface may intersect another
_MAX_OVERLAP_TEST_COUNT = 400  # among more targets than this, each is assumed to overlap another
_HEIGHT_SAMPLE_COUNT = 16
_UNBOUNDED_HEIGHT = 2.0  # metres that are sampled of a target with no top
_MIN_SECTOR_ANGLE = 1e-10  # radians
_QUADRATURE_POINT_COUNT = 4  # on each surface
_ARC_START, _ARC_END = range(2)  # the columns of `arcs`
_START_RAY, _MIDDLE_RAY, _END_RAY = range(3)  # the columns of `rays`


@helper
def _get_polar_angle(vector: complex) -> float:
    return math.atan2(vector.imag, vector.real)


@helper
def _may_overlap_another(world: Record, targets: Records, target_index: int) -> bool:
    """Whether the AABB of this target may overlap that of another."""
    if len(targets) > _MAX_OVERLAP_TEST_COUNT:
        return True
    shape = get_shape(get_target_shape(world, targets[target_index]))
    for other_index in range(len(targets)):
        other = get_shape(get_target_shape(world, targets[other_index]))
        lower, upper = other.high - shape.low, shape.high - other.low
        overlap = min(lower.real, lower.imag, upper.real, upper.imag)
        if overlap > 0.0 and other_index != target_index:
            return True
    return False


@helper
def _compute_sector_angles(
    world: Record, targets: Records, groups: Records, centre: complex, radius: float
) -> tuple[Floats, Floats]:
    """Return the sorted angles between sectors, and the arc that each target subtends."""
    angles = [index * math.tau / _MIN_SECTOR_COUNT for index in range(_MIN_SECTOR_COUNT + 1)]
    arcs = np.zeros((len(targets), 2))
    for index in range(len(targets)):
        target = targets[index]
        if target.distance >= radius or groups[target.group_index].contains_centre:
            continue
        if target.distance <= 0.0:
            arcs[index, _ARC_END] = math.tau
            continue
        convex_proxy = get_target_proxy(world, target)
        _, vertex_count, rounding_radius = convex_proxy
        base_angle = _get_polar_angle(target.direction)
        low = high = 0.0  # relative to `base_angle`
        for vertex_index in range(vertex_count):
            offset = get_vertex(convex_proxy, vertex_index) - centre
            vertex_angle = _get_polar_angle(offset * target.direction.conjugate())
            half_angle = 0.0
            if rounding_radius:
                half_angle = math.asin(min(rounding_radius / length(offset), 1.0))
            low, high = min(low, vertex_angle - half_angle), max(high, vertex_angle + half_angle)
            angles.append((base_angle + vertex_angle - half_angle) % math.tau)
            if half_angle:
                angles.append((base_angle + vertex_angle + half_angle) % math.tau)
        if groups[target.group_index].is_affected:
            angles.append(base_angle % math.tau)
            if rounding_radius or _may_overlap_another(world, targets, index):
                for division in range(1, _SECTORS_PER_TARGET):
                    sweep = (high - low) * division / _SECTORS_PER_TARGET
                    angles.append((base_angle + low + sweep) % math.tau)
        arcs[index, _ARC_START] = (base_angle + low) % math.tau
        arcs[index, _ARC_END] = arcs[index, _ARC_START] + high - low
    return np.sort(np.array(angles)), arcs


@helper
def _find_sector(angles: Floats, angle: float) -> int:
    """Return the index of the sector that contains `angle`, by binary search."""
    low, high = 0, len(angles) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if angles[middle] <= angle else (low, middle)
    return low


@helper
def _get_sector_range(angles: Floats, arc: Floats) -> tuple[int, int]:
    """Return the half-open range of sectors under `arc`. Take each index modulo their number."""
    start, end = arc[_ARC_START], arc[_ARC_END]
    if end <= start:
        return 0, 0
    sector_count = len(angles) - 1
    first = _find_sector(angles, start)
    last = _find_sector(angles, end % math.tau) + sector_count * (end >= math.tau)
    return first, min(last + 1, first + sector_count)


@helper
def _get_entry_offset(
    world: Record, target: Record, centre: complex, direction: complex, default_distance: float
) -> complex:
    """Return where a ray from `centre` enters `target`. A miss is at `default_distance`."""
    near, far, _, _ = intersect_line(get_target_proxy(world, target), centre, direction, 0.0)
    return direction * (max(near, 0.0) if near <= far and far > 0.0 else default_distance)


@kernel(f"{_SECTORS}(i8, {TARGETS_AND_GROUPS}, c16, f8)")
def build_sectors(
    world_address: int, targets: Records, groups: Records, centre: complex, radius: float
) -> Sectors:
    """Divide the circle into sectors, and list the surfaces that each one intersects."""
    world = row(WORLD, world_address, 0)
    angles, arcs = _compute_sector_angles(world, targets, groups, centre, radius)
    sector_count = len(angles) - 1

    row_starts = np.zeros(sector_count + 1, np.int64)
    for target_index in range(len(targets)):
        for unwrapped_sector in range(*_get_sector_range(angles, arcs[target_index])):
            row_starts[unwrapped_sector % sector_count + 1] += 1
    rays = np.empty((sector_count, 3), np.complex128)
    for sector in range(sector_count):
        row_starts[sector + 1] += row_starts[sector]
        ray = rotation(0.5 * (angles[sector] + angles[sector + 1]))
        # The boundary rays are just inside the sector, so that they do not graze a vertex.
        half_rotation = rotation(0.4999999 * (angles[sector + 1] - angles[sector]))
        rays[sector, _START_RAY] = ray * half_rotation.conjugate()
        rays[sector, _MIDDLE_RAY] = ray
        rays[sector, _END_RAY] = ray * half_rotation

    surfaces = np.zeros(row_starts[sector_count], SURFACE)
    for surface in surfaces:
        surface.target_index = -1
    surface_counts = np.zeros(sector_count, np.int64)
    for target_index in range(len(targets)):
        target = targets[target_index]
        for unwrapped_sector in range(*_get_sector_range(angles, arcs[target_index])):
            sector = unwrapped_sector % sector_count
            ray = rays[sector, _MIDDLE_RAY]
            near, far, _, _ = intersect_line(get_target_proxy(world, target), centre, ray, 0.0)
            if near > far or far <= 0.0 or angles[sector + 1] - angles[sector] < _MIN_SECTOR_ANGLE:
                continue
            near = max(near, 0.0)
            # Insertion sort by `near`.
            slot = row_starts[sector] + surface_counts[sector]
            while slot > row_starts[sector] and surfaces[slot - 1].near > near:
                surfaces[slot] = surfaces[slot - 1]
                slot -= 1
            surface_counts[sector] += 1
            surface = surfaces[slot]
            surface.target_index = target_index
            surface.near, surface.far = near, far
            surface.start = surface.end = ray * near
            if groups[target.group_index].is_affected:
                start_ray, end_ray = rays[sector, _START_RAY], rays[sector, _END_RAY]
                surface.start = _get_entry_offset(world, target, centre, start_ray, near)
                surface.end = _get_entry_offset(world, target, centre, end_ray, near)
    return angles, row_starts, surfaces


@helper
def _get_intensity(target: Record, offset: complex, radius: float) -> float:
    """Return the linear falloff at `offset` from the centre, at the target's nearest elevation."""
    return 1.0 - math.sqrt(dot(offset, offset) + get_vertical_distance(target) ** 2) / radius


@helper
def _get_transmission(targets: Records, surfaces: Records, slope: float) -> float:
    """Return the fraction of the blast that passes `surfaces`, on a ray that rises by `slope`."""
    transmission = 1.0
    for surface in surfaces:
        target = targets[surface.target_index]
        near_height, far_height = slope * surface.near, slope * surface.far
        if (
            min(near_height, far_height) <= target.top
            and max(near_height, far_height) >= target.bottom
        ):
            transmission *= surface.transmission
    return transmission


@helper
def _get_mean_transmission(targets: Records, surfaces: Records) -> float:
    """Return the transmission up to the last of `surfaces`, averaged over its target's height."""
    target = targets[surfaces[-1].target_index]
    distance = max(surfaces[-1].near, 1e-9)
    bottom = max(target.bottom, target.ground)
    height = target.top - bottom if target.top < math.inf else _UNBOUNDED_HEIGHT
    total = 0.0
    for sample in range(_HEIGHT_SAMPLE_COUNT):
        slope = (bottom + height * (sample + 0.5) / _HEIGHT_SAMPLE_COUNT) / distance
        total += _get_transmission(targets, surfaces[:-1], slope)
    return total / _HEIGHT_SAMPLE_COUNT


@helper
def _propagate_intensity(
    targets: Records,
    groups: Records,
    sectors: Sectors,
    centre: complex,
    radius: float,
    damage: float,
) -> None:
    """Compute each group's exposure and peak intensity, given the groups' current transmissions."""
    angles, row_starts, surfaces = sectors
    for group in groups:
        if not group.contains_centre:
            group.exposed_size = group.total_size = group.peak_intensity = 0.0
            group.last_sector = -1
    for sector in range(len(angles) - 1):
        sector_angle = angles[sector + 1] - angles[sector]
        fraction = 1.0  # of the blast, that has come this far along the sector
        for index in range(row_starts[sector], row_starts[sector + 1]):
            surface = surfaces[index]
            if surface.target_index < 0:
                break
            target = targets[surface.target_index]
            group = groups[target.group_index]
            has_elevation = not math.isnan(target.ground)
            if has_elevation:
                fraction = _get_mean_transmission(targets, surfaces[row_starts[sector] : index + 1])
            nearest = surface.start if length(surface.start) < length(surface.end) else surface.end
            intensity = _get_intensity(target, nearest, radius)

            # Only a group's first surface in a sector receives or attenuates the blast.
            is_first = group.last_sector != sector
            group.last_sector = sector
            surface.incident_fraction = fraction * is_first
            if is_first and intensity > 0.0:
                group.exposed_size += fraction * sector_angle
                group.total_size += sector_angle
                if fraction and intensity > group.peak_intensity:
                    group.peak_intensity = intensity
                    group.peak_point = centre + nearest

            surface.transmission = group.transmission if is_first else 1.0
            if group.crater_radius:
                # Terrain transmits only where the ray exits it within the crater.
                excess = 1.0
                if is_first:
                    excess = 1.0 - group.break_damage / (damage * max(intensity, 1e-9))
                is_carved = surface.far <= group.crater_radius
                surface.transmission = max(excess, 0.0) if is_carved else 0.0
            fraction *= surface.transmission
            surface.remaining_fraction = fraction
            if has_elevation:
                surface.remaining_fraction = _get_transmission(
                    targets, surfaces[row_starts[sector] : index + 1], 0.0
                )


@helper
def _integrate_exposure(target: Record, surface: Record, centre: complex, radius: float) -> None:
    """Clip `surface` to the circle, and integrate the intensity over it by the midpoint rule."""
    edge = surface.end - surface.start
    length_squared = dot(edge, edge)
    projection = -dot(surface.start, edge)
    discriminant = projection**2 + length_squared * (radius**2 - dot(surface.start, surface.start))
    if length_squared <= 0.0 or discriminant <= 0.0:
        return
    entry_fraction = max((projection - math.sqrt(discriminant)) / length_squared, 0.0)
    exit_fraction = min((projection + math.sqrt(discriminant)) / length_squared, 1.0)
    step = max(exit_fraction - entry_fraction, 0.0) / _QUADRATURE_POINT_COUNT
    for sample in range(_QUADRATURE_POINT_COUNT):
        offset = surface.start + edge * (entry_fraction + step * (sample + 0.5))
        intensity = max(_get_intensity(target, offset, radius), 0.0)
        width = abs(cross(target.direction, edge)) * step * surface.incident_fraction * intensity
        target.weighted_width += width
        target.width_moment += (centre + offset) * width


@kernel(f"void({TARGETS_AND_GROUPS}, {_SECTORS}, c16, f8, f8)")
def solve_direct_blast(
    targets: Records,
    groups: Records,
    sectors: Sectors,
    centre: complex,
    radius: float,
    damage: float,
) -> None:
    """Compute each group's damage fraction and each target's impulse.

    An occluder that is destroyed absorbs its `break_damage` and transmits the remainder, which may
    destroy further occluders. The transmissions are found by fixed-point iteration.
    """
    for _ in range(len(groups) + 16):
        _propagate_intensity(targets, groups, sectors, centre, radius, damage)
        has_converged = True
        for group in groups:
            group.damage_fraction = 0.0
            if group.total_size:
                group.damage_fraction = group.peak_intensity * group.exposed_size / group.total_size
            received_damage = damage * group.damage_fraction
            is_broken = received_damage > group.break_damage
            if is_broken and not (group.crater_radius or group.contains_centre):
                transmission = 1.0 - group.break_damage / received_damage
                has_converged &= abs(transmission - group.transmission) < 1e-6
                group.transmission = transmission
        if has_converged:
            break
    _angles, _row_starts, surfaces = sectors
    for surface in surfaces:
        if surface.target_index >= 0 and surface.incident_fraction:
            _integrate_exposure(targets[surface.target_index], surface, centre, radius)
    sum_group_impulses(targets, groups)


@kernel(f"f8[::1](i8, {TARGETS_AND_GROUPS}, {_SECTORS})")
def get_occluder_distances(
    world_address: int, targets: Records, groups: Records, sectors: Sectors
) -> Floats:
    """Return each solved sector's distance to its first intact wall, or infinity.

    Dynamic bodies, and terrain that the blast carves, are not walls.
    """
    world = row(WORLD, world_address, 0)
    angles, row_starts, surfaces = sectors
    distances = np.full(len(angles) - 1, math.inf)
    for sector in range(len(distances)):
        for surface in surfaces[row_starts[sector] : row_starts[sector + 1]]:
            if surface.target_index >= 0:
                target = targets[surface.target_index]
                group = groups[target.group_index]
                body = get_shape_body(get_target_shape(world, target))
                if not (group.crater_radius or group.transmission or is_dynamic(body)):
                    distances[sector] = min(distances[sector], surface.near)
    return distances


@kernel(f"f8[::1]({_SECTORS}, f8, c16[::1])")
def sample_intensities(sectors: Sectors, radius: float, points: NDArray[np.complex128]) -> Floats:
    """Return the solved blast's intensity at `points`, which are relative to its centre."""
    angles, row_starts, surfaces = sectors
    intensities = np.empty(len(points))
    for index in range(len(points)):
        # The bias keeps a point on a sector boundary out of any degenerate sector there.
        sector = _find_sector(angles, (_get_polar_angle(points[index]) + 1e-7) % math.tau)
        distance = length(points[index])
        fraction = 1.0
        for surface in surfaces[row_starts[sector] : row_starts[sector + 1]]:
            if surface.target_index >= 0 and surface.near < distance:
                fraction = surface.remaining_fraction
        intensities[index] = fraction * max(1.0 - distance / radius, 0.0)
    return intensities
