"""Quasi-Monte Carlo integration of the buoyancy of overlapping shapes and `buoyancy` multipliers.

`Water` buoys each shape by its own area, times its body's `buoyancy`. Particles buoy the union of
the shapes once. So a point inside n shapes needs `buoyancy - 1 / n` more for each of them.

The input is an assembly and its bounds. The correction is zero for a body with no overlaps and a
`buoyancy` of 1.
"""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from crepe.kit import (
    BODY,
    Record,
    cross,
    dot,
    get_body,
    get_convex_proxy,
    get_extent,
    get_filtered_shape_index,
    get_point_separation,
    get_previous_vertex,
    get_shape,
    get_shape_body,
    get_vertex,
    helper,
    length,
    row,
    unit,
)
from crepe_adapters.fluid_volumes.kernels.layout import WATER_DAMPING
from crepe_adapters.liquid.kernels.assemblies import find_overlaps, get_shape_area
from crepe_adapters.liquid.kernels.coupling_context import CouplingContext, UprightBounds
from crepe_adapters.liquid.kernels.interpolation import (
    ParticleField,
    get_submerged_fraction,
    sample_liquid,
)

type Array = NDArray[Any]

_SAMPLE_COUNT = 24
_R2_X, _R2_Y = 0.7548776662466927, 0.5698402909980532  # the R2 low-discrepancy sequence
_PROBE_DISTANCES = (1.5, 4.0, 8.0)  # spacings


class _SubmersionProfile(NamedTuple):
    """The submerged fractions beside an assembly, at heights `interval` apart from `bottom`."""

    fractions: Array
    bottom: float
    interval: float


@helper
def _sample_profile(
    liquid: ParticleField, bounds: UprightBounds, up: complex, fractions: Array
) -> tuple[_SubmersionProfile, complex]:
    """Probe the liquid on both sides of `bounds`. Return the profile and the mean velocity."""
    low, high = bounds
    spacing = liquid.spacing
    height = (high - low).imag
    count = min(int(height / spacing) + 2, len(fractions))
    interval = height / (count - 1)
    weighted_velocity = 0j
    total_weight = 1e-9
    for index in range(count):
        fractions[index] = 0.0
        for distance in _PROBE_DISTANCES:
            for x in (low.real - distance * spacing, high.real + distance * spacing):
                point = complex(x, low.imag + index * interval) * (-1j * up)
                fraction, velocity = sample_liquid(liquid, point)
                fractions[index] = max(fractions[index], get_submerged_fraction(fraction))
                weighted_velocity += velocity * fraction
                total_weight += fraction
            if fractions[index] == 1.0:
                break
    profile = _SubmersionProfile(fractions[:count], low.imag, interval)
    return profile, weighted_velocity / total_weight


@helper
def _interpolate_profile(profile: _SubmersionProfile, height: float) -> float:
    fractions, bottom, interval = profile
    position = min(max(0.0, (height - bottom) / interval), len(fractions) - 1.000001)
    index = int(position)
    return float(fractions[index] + (fractions[index + 1] - fractions[index]) * (position - index))


@helper
def _contains_point(world: Record, shape: int, point: complex) -> bool:
    low, high = get_shape(shape).low, get_shape(shape).high
    if low.real < point.real < high.real and low.imag < point.imag < high.imag:
        distance, _, _ = get_point_separation(world, shape, point)
        return distance < 0.0
    return False


@helper
def _integrate_shape(
    context: CouplingContext,
    shape: int,
    overlaps: Array,
    multiplier: float,
    profile: _SubmersionProfile,
) -> tuple[float, complex, float]:
    """Return the submerged area to add, its first moment, and the area that particles buoy."""
    body = get_shape_body(shape)
    convex_proxy = get_convex_proxy(shape, True)
    axis = unit(get_vertex(convex_proxy, 0) - get_previous_vertex(convex_proxy, 0)) or body.rotation
    low = -complex(get_extent(convex_proxy, -axis), get_extent(convex_proxy, -1j * axis))
    size = complex(get_extent(convex_proxy, axis), get_extent(convex_proxy, 1j * axis)) - low
    added_sum = displaced_sum = 0.0
    moment_sum = 0j
    inside_count = 0
    for sample in range(_SAMPLE_COUNT // 2):
        offset = complex(
            size.real * ((0.5 + sample * _R2_X) % 1.0), size.imag * ((0.5 + sample * _R2_Y) % 1.0)
        )
        # Antithetic pairs give a symmetric shape no spurious torque.
        for point in ((low + offset) * axis, (low + size - offset) * axis):
            if _contains_point(context.world, shape, point):
                shape_count = 1
                for other in overlaps:
                    shape_count += _contains_point(context.world, other, point)
                fraction = _interpolate_profile(profile, dot(point, context.up))
                excess = fraction * (multiplier - 1 / shape_count)
                added_sum += excess
                moment_sum += (point - body.centre) * excess
                displaced_sum += fraction / shape_count
                inside_count += 1
    sample_area = get_shape_area(shape) / max(inside_count, 1)
    return added_sum * sample_area, moment_sum * sample_area, displaced_sum * sample_area


@helper
def compute_overlap_buoyancy(
    context: CouplingContext,
    liquid: ParticleField,
    root: int,
    bounds: UprightBounds,
    overlaps: Array,
    profile_buffer: Array,
) -> None:
    """Set the `correction_force` and `correction_torque` of each member of an assembly."""
    world, query_filter, proxies, density, gravity, up = context
    profile = _SubmersionProfile(profile_buffer[:0], 0.0, 0.0)  # sampled on first use
    liquid_velocity = 0j
    displaced_area = pressure_force = 0.0
    member = root
    while member:
        proxy = proxies[member]
        body = get_body(proxy.body)
        multiplier = row(BODY, world.bodies, member).buoyancy
        added_area = 0.0
        first_moment = 0j
        shape = body.first_shape
        while shape:
            if get_filtered_shape_index(world, shape, query_filter):
                overlap_count = find_overlaps(world, query_filter, shape, overlaps)
                if overlap_count or multiplier != 1.0:
                    if not len(profile.fractions):
                        profile, liquid_velocity = _sample_profile(
                            liquid, bounds, up, profile_buffer
                        )
                    shape_added_area, shape_moment, shape_displaced_area = _integrate_shape(
                        context, shape, overlaps[:overlap_count], multiplier, profile
                    )
                    added_area += shape_added_area
                    first_moment += shape_moment
                    displaced_area += shape_displaced_area
            shape = get_shape(shape).next_shape
        drag = WATER_DAMPING * density * max(added_area, 0.0)
        drag /= 1 + drag * body.inverse_mass * world.dt
        buoyant_force = -gravity * (density * added_area)
        proxy.correction_force = buoyant_force - (proxy.velocity - liquid_velocity) * drag
        proxy.correction_torque = -cross(first_moment, gravity) * density
        pressure_force += proxy.impulse_magnitude_sum / world.dt
        member = proxy.next_member
    # Liquid that has no hydrostatic pressure, as in free fall, gives no buoyancy.
    expected_force = density * displaced_area * length(gravity)
    if 2 * pressure_force < expected_force:
        member = root
        while member:
            proxies[member].correction_force *= 2 * pressure_force / expected_force
            proxies[member].correction_torque *= 2 * pressure_force / expected_force
            member = proxies[member].next_member
