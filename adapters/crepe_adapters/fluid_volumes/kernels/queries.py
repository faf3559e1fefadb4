"""Point and segment queries against fluid volumes, by AABB rejection and the slab method.

The input is an array of FLUID_VOLUME rows. `prepare_volumes` must cache their poses before any
query, and the array must outlive the span that it returns. Points are in the world frame.
"""

import math
from typing import Any, NamedTuple

from numpy.typing import NDArray

from crepe.kit import Record, get_address, helper, interpolate_pose, length, rotation, row
from crepe_adapters.fluid_volumes.kernels.layout import FLUID_VOLUME, GRID_NODE

type FluidVolumeArray = NDArray[Any]


class FluidVolumeSpan(NamedTuple):
    """Consecutive FLUID_VOLUME rows. Unlike an array, it needs no reference counting in Numba."""

    address: int
    row_count: int


_AIR_DENSITY = 1.2  # kg/m³
_WORLD_THICKNESS = 0.05  # metres, as the area densities of `crepe.materials` assume
_MIN_AIR_DRAG = 0.001  # 1/m: the lower bound on a projectile's drag in air, for its drag in water
_MAX_SUBSTEP_SPEED_LOSS = 0.1  # the fraction of a projectile's speed, between two collision tests
_MIN_VOLUME_FRACTION = 1e-3


@helper
def get_volume(volumes: FluidVolumeSpan, index: int) -> Record:
    return row(FLUID_VOLUME, volumes.address, index)


@helper
def prepare_volumes(world: Record, volume_array: FluidVolumeArray) -> FluidVolumeSpan:
    """Cache each volume's world pose and AABB. A free row gets an empty AABB."""
    volumes = FluidVolumeSpan(get_address(volume_array), len(volume_array))
    for index in range(volumes.row_count):
        volume = get_volume(volumes, index)
        centre, angle = volume.centre, 0.0
        if volume.transform:
            centre, angle = interpolate_pose(world.transforms, volume.transform, 1.0)
        volume.position = centre
        volume.rotation = rotation(angle)
        cosine, sine = abs(volume.rotation.real), abs(volume.rotation.imag)
        half_size = (
            complex(cosine, sine) * volume.half_extents.real
            + complex(sine, cosine) * volume.half_extents.imag
        )
        is_used = volume.transform or volume.grid
        volume.aabb_min = centre - half_size if is_used else complex(math.inf, math.inf)
        volume.aabb_max = centre + half_size
    return volumes


@helper
def overlaps_aabb(volume: Record, centre: complex, half_size: complex) -> bool:
    """Return whether the AABB of `volume` overlaps the AABB `centre` ± `half_size`."""
    lower, upper = centre - half_size, centre + half_size
    overlaps_x = (lower.real <= volume.aabb_max.real) & (volume.aabb_min.real <= upper.real)
    overlaps_y = (lower.imag <= volume.aabb_max.imag) & (volume.aabb_min.imag <= upper.imag)
    return bool(overlaps_x & overlaps_y)


@helper
def overlaps_swept_aabb(volume: Record, start: complex, end: complex, radius: float) -> bool:
    """Return whether the AABB of `volume` overlaps that of a circle swept from `start` to `end`."""
    half_size = complex(abs(end.real - start.real), abs(end.imag - start.imag)) * 0.5
    return overlaps_aabb(volume, (start + end) * 0.5, half_size + radius * (1 + 1j))


@helper
def _intersect_segment(volume: Record, start: complex, end: complex) -> tuple[float, float]:
    """Return the segment's entry and exit fractions. For a miss, the entry is the greater."""
    inverse_rotation = volume.rotation.conjugate()
    local_start = (start - volume.position) * inverse_rotation
    local_translation = (end - start) * inverse_rotation
    entry_fraction, exit_fraction = 0.0, 1.0
    for coordinate, delta, half_size in (
        (local_start.real, local_translation.real, volume.half_extents.real),
        (local_start.imag, local_translation.imag, volume.half_extents.imag),
    ):
        if delta != 0.0:
            lower, upper = (-half_size - coordinate) / delta, (half_size - coordinate) / delta
            entry_fraction = max(entry_fraction, min(lower, upper))
            exit_fraction = min(exit_fraction, max(lower, upper))
        elif abs(coordinate) > half_size:
            exit_fraction = -1.0
    return entry_fraction, exit_fraction


@helper
def sample_medium(world: Record, volumes: FluidVolumeSpan, point: complex) -> tuple[complex, float]:
    """Return the flow velocity at `point`, and the density there in kg/m³.

    Overlapping winds are summed. Water overrides any wind.
    """
    flow_velocity = complex(world.wind)
    for index in range(volumes.row_count):
        volume = get_volume(volumes, index)
        if not volume.transform:
            continue
        _, exit_fraction = _intersect_segment(volume, point, point)
        if exit_fraction > 0.0:
            if volume.density:
                return volume.flow_velocity * volume.rotation, volume.density / _WORLD_THICKNESS
            flow_velocity += volume.flow_velocity * volume.rotation
    return flow_velocity, _AIR_DENSITY


@helper
def get_mean_wind(world: Record, volumes: FluidVolumeSpan, start: complex, end: complex) -> complex:
    """Return the mean flow velocity along a segment.

    The result is continuous in `start` and `end`, which the launch solver needs to converge.
    """
    wind = complex(world.wind)
    water_velocity = 0j
    water_fraction = 0.0
    for index in range(volumes.row_count):
        volume = get_volume(volumes, index)
        if volume.transform and overlaps_swept_aabb(volume, start, end, 0.0):
            entry_fraction, exit_fraction = _intersect_segment(volume, start, end)
            inside_fraction = exit_fraction - entry_fraction
            if not volume.density:
                wind += volume.flow_velocity * volume.rotation * max(inside_fraction, 0.0)
            elif inside_fraction > water_fraction:
                water_velocity = volume.flow_velocity * volume.rotation
                water_fraction = inside_fraction
    return wind + (water_velocity - wind) * water_fraction


@helper
def intersects_water(volumes: FluidVolumeSpan, start: complex, end: complex) -> bool:
    """Return whether a segment intersects a box of water or the grid of a liquid."""
    for index in range(volumes.row_count):
        volume = get_volume(volumes, index)
        if volume.density:
            entry_fraction, exit_fraction = _intersect_segment(volume, start, end)
            if entry_fraction < exit_fraction:
                return True
    return False


@helper
def _interpolate_volume_fraction(volume: Record, point: complex) -> float:
    """Interpolate the grid of `volume` bilinearly. `point` is clamped to the volume's box."""
    offset = point - volume.centre + volume.half_extents
    size = 2 * volume.half_extents
    x = min(max(0.0, offset.real), size.real) / volume.cell_size
    y = min(max(0.0, offset.imag), size.imag) / volume.cell_size
    fraction = 0.0
    for row_index in (int(y), int(y) + 1):
        for column in (int(x), int(x) + 1):
            node = row(GRID_NODE, volume.grid, row_index * volume.column_count + column)
            fraction += node.volume_fraction * (1 - abs(x - column)) * (1 - abs(y - row_index))
    return fraction


@helper
def _find_liquid_interval(
    volume: Record, start: complex, translation: complex, lower: float, upper: float
) -> tuple[float, float, float]:
    """Return the first one-cell interval of [lower, upper] with liquid, and its volume fraction.

    The bounds are fractions of `translation`. The interval is empty if there is no liquid.
    """
    cell_fraction = volume.cell_size / length(translation)
    for index in range(math.ceil((upper - lower) / cell_fraction) if lower < upper else 0):
        cell_entry = lower + index * cell_fraction
        cell_exit = min(lower + (index + 1) * cell_fraction, upper)
        midpoint = start + translation * ((cell_entry + cell_exit) / 2)
        volume_fraction = _interpolate_volume_fraction(volume, midpoint)
        if volume_fraction > _MIN_VOLUME_FRACTION:
            return cell_entry, cell_exit, volume_fraction
    return upper, upper, 0.0


@helper
def integrate_water_drag(
    volumes: FluidVolumeSpan,
    position: complex,
    velocity: complex,
    air_drag: float,
    seconds: float,
    max_fraction: float,
) -> tuple[float, complex, complex]:
    """Advance a point projectile by one substep of quadratic drag in water or liquid.

    The substep starts at the first water within `max_fraction` of `velocity * seconds`. Returns
    the elapsed fraction of `seconds`, which is 0 without water; the position; and the velocity.
    """
    translation = velocity * seconds
    water_entry, water_exit = max_fraction, 0.0
    drag = 0.0
    for index in range(volumes.row_count):
        volume = get_volume(volumes, index)
        if volume.density and volume.drag:
            lower, upper = _intersect_segment(volume, position, position + translation)
            upper = min(upper, max_fraction)
            volume_fraction = 1.0
            if volume.grid:
                lower, upper, volume_fraction = _find_liquid_interval(
                    volume, position, translation, lower, upper
                )
            if lower < water_entry and (upper - lower) * length(translation) > 1e-5:
                water_entry, water_exit = lower, upper
                drag = max(air_drag, _MIN_AIR_DRAG) * volume.drag
                drag *= volume_fraction * volume.density / _WORLD_THICKNESS / _AIR_DENSITY
    if not drag:
        return 0.0, position, velocity
    # Under quadratic drag alone, speed decays exponentially with distance, and distance is
    # logarithmic in time.
    decay_rate = drag * length(translation)
    exponent = min(
        decay_rate * (water_exit - water_entry) * (1 - 1e-6),
        _MAX_SUBSTEP_SPEED_LOSS,
        math.log1p(decay_rate * (1.0 - water_entry)),
    )
    elapsed_fraction = float(water_entry + math.expm1(exponent) / decay_rate)
    end = position + translation * (water_entry + exponent / decay_rate)
    return elapsed_fraction, end, velocity * math.exp(-exponent)
