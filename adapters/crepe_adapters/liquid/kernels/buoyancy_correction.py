"""Buoyancy correction: adds the part of Archimedes' force that particle pressure does not resolve.

No particles fit in a thin gap between a body and a floor or a wall, and at depth they jam around a
body like a granular material.

The inputs are the active proxies and the particles, after the last substep. The result is each
proxy's `correction_force` and `correction_torque`; no Chipmunk body changes.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crepe.kit import (
    BODY,
    Filter,
    Record,
    dot,
    get_body,
    get_convex_proxy,
    get_edge,
    get_extent,
    get_previous_vertex,
    get_shape,
    get_vertex,
    helper,
    is_dynamic,
    length,
    row,
    unit,
)
from crepe_adapters.liquid.kernels.assemblies import link_assemblies, measure_assembly
from crepe_adapters.liquid.kernels.coupling_context import CouplingContext, UprightBounds
from crepe_adapters.liquid.kernels.interpolation import ParticleField, sample_liquid
from crepe_adapters.liquid.kernels.narrow_gaps import compute_gap_force, has_floor_within
from crepe_adapters.liquid.kernels.neighbour_search import has_particle_within
from crepe_adapters.liquid.kernels.overlap_buoyancy import compute_overlap_buoyancy
from crepe_adapters.liquid.kernels.sinking_limbs import is_limb, is_near_liquid, mark_sinking_limbs
from crepe_adapters.liquid.kernels.unresolved_bodies import apply_unresolved_forces

_SAMPLES_PER_EDGE = 16
_MAX_JAMMING_FRACTION = 0.15  # of the pressure force, with which jammed particles resist a body
_MAX_PLATE_THICKNESS = 0.25  # spacings
_MAX_OVERLAPS = 32  # of one shape
_MAX_PROFILE_SIZE = 32


class _AssemblyTotals(NamedTuple):
    """Sums over the members of an assembly."""

    mass: float
    momentum: complex
    weight: float
    max_buoyancy: float
    """Archimedes' force when fully submerged."""
    force: complex
    """From the liquid, with the corrections so far."""
    pressure_force: float
    """The sum of the magnitudes of the particles' forces."""


@helper
def _is_wet(liquid: ParticleField, point: complex) -> bool:
    return has_particle_within(liquid.particles, liquid.grid, point, 0.7 * liquid.spacing)


@helper
def _get_sealed_submersion(context: CouplingContext, liquid: ParticleField, body: int) -> float:
    """Return the wet fraction of a convex body's height if a floor seals its underside, or 0."""
    spacing = liquid.spacing
    up = context.up
    convex_proxy = get_convex_proxy(get_body(body).first_shape, True)
    vertices, vertex_count, radius = convex_proxy
    height = get_extent(convex_proxy, up) + get_extent(convex_proxy, -up)
    is_sealed = False
    wet_fraction = 0.0
    for index in range(vertex_count if vertex_count > 1 else 0):
        normal = get_edge(vertices, index).normal
        start = get_previous_vertex(convex_proxy, index) + normal * radius
        end = get_vertex(convex_proxy, index) + normal * radius
        midpoint = (start + end) / 2
        if dot(normal, up) < -0.8:
            probe = midpoint + normal * 2 * spacing
            is_sealed |= has_floor_within(context, body, probe, 1.9 * spacing)
        elif dot(normal, up) > 0.8:
            wet_fraction = max(wet_fraction, 1.0 * _is_wet(liquid, midpoint + up * 3 * spacing))
        else:
            wet_count = 0
            for sample in range(_SAMPLES_PER_EDGE):
                point = start + (end - start) * ((sample + 0.5) / _SAMPLES_PER_EDGE)
                wet_count += _is_wet(liquid, point + normal * spacing / 2)
            wet_height = wet_count / _SAMPLES_PER_EDGE * abs(dot(end - start, up))
            wet_fraction = max(wet_fraction, wet_height / height)
    return wet_fraction * is_sealed


@helper
def _is_submerged(liquid: ParticleField, bounds: UprightBounds, up: complex) -> bool:
    """Whether liquid is above `bounds` and also beside its top, which a falling stream is not."""
    low, high = bounds
    is_beside = False
    for x in (low.real - 3 * liquid.spacing, high.real + 3 * liquid.spacing):
        is_beside |= _is_wet(liquid, complex(x, high.imag) * (-1j * up))
    above = complex((low.real + high.real) / 2, high.imag + liquid.spacing)
    return is_beside and _is_wet(liquid, above * (-1j * up))


@helper
def _is_sinking_plate(
    context: CouplingContext, liquid: ParticleField, proxy: Record, bounds: UprightBounds
) -> bool:
    """Whether it is a thin, unjointed, submerged body whose weight exceeds its buoyancy.

    Its weight is too low to move the jammed particles aside, so it must not collide with them.
    """
    body = get_body(proxy.body)
    body_state = row(BODY, context.world.bodies, proxy.root)
    if 2 * body_state.min_extent > _MAX_PLATE_THICKNESS * liquid.spacing or proxy.next_member:
        return False
    if body.first_constraint or get_shape(body.first_shape).next_shape:
        return False
    if body.mass * body_state.gravity_scale <= proxy.area * body_state.buoyancy * context.density:
        return False
    if proxy.is_unresolved:  # also on the floor, where the particles that overlap it would eject it
        volume_fraction, _ = sample_liquid(liquid, body.centre + context.up * liquid.spacing)
        return volume_fraction > 0.25
    return not body.first_arbiter and _is_submerged(liquid, bounds, context.up)


@helper
def _sum_assembly(context: CouplingContext, root: int) -> _AssemblyTotals:
    gravity_magnitude = length(context.gravity)
    mass = weight = max_buoyancy = pressure_force = 0.0
    momentum = force = 0j
    member = root
    while member:
        proxy = context.proxies[member]
        body = get_body(proxy.body)
        body_state = row(BODY, context.world.bodies, member)
        mass += body.mass
        momentum += proxy.velocity * body.mass
        weight += body.mass * body_state.gravity_scale * gravity_magnitude
        max_buoyancy += proxy.area * body_state.buoyancy * context.density * gravity_magnitude
        force += proxy.liquid_force + proxy.correction_force
        pressure_force += proxy.impulse_magnitude_sum / context.world.dt
        member = proxy.next_member
    return _AssemblyTotals(mass, momentum, weight, max_buoyancy, force, pressure_force)


@helper
def _add_missing_buoyancy(
    context: CouplingContext, liquid: ParticleField, root: int, bounds: UprightBounds
) -> None:
    """Compare an assembly's total force with Archimedes', and distribute the correction by mass."""
    _, _, proxies, density, gravity, up = context
    totals = _sum_assembly(context, root)
    root_body = proxies[root].body
    first_shape = get_shape(get_body(root_body).first_shape)
    is_convex = not (proxies[root].next_member or first_shape.next_shape)
    submersion = _get_sealed_submersion(context, liquid, root_body) if is_convex else 0.0
    lift = max(totals.max_buoyancy * submersion - dot(totals.force, up), 0.0) if submersion else 0.0

    is_submerged = _is_submerged(liquid, bounds, up)
    missing_force = (totals.max_buoyancy - lift) * up - totals.force
    gap_force = 0j
    member = root
    while member:
        proxy = proxies[member]
        member_force, proxy.blocked_sides = compute_gap_force(
            context, proxy.body, missing_force - gap_force, liquid.spacing, is_submerged
        )
        gap_force += member_force
        member = proxy.next_member

    # The surface's particles could carry a thin plate that is denser than they are.
    must_sink = is_convex and totals.weight > totals.max_buoyancy
    if (is_submerged or must_sink) and not lift:
        # Offset the jamming, but leave the quadratic drag that a real liquid would apply.
        sign = math.copysign(1.0, totals.max_buoyancy - totals.weight)
        width = (bounds.high - bounds.low).real
        speed = max(dot(totals.momentum / totals.mass, up) * sign, 0.0)
        deficit = dot(missing_force - gap_force, up) * sign - density * width * speed**2
        layer_weight = density * width * liquid.spacing * length(gravity)
        max_jamming_force = _MAX_JAMMING_FRACTION * totals.pressure_force + layer_weight
        lift = sign * min(max(deficit, 0.0), max_jamming_force)

    member = root
    while member:
        proxy = proxies[member]
        mass_fraction = get_body(proxy.body).mass / totals.mass
        proxy.correction_force += (up * lift + gap_force) * mass_fraction
        member = proxy.next_member


@helper
def compute_buoyancy_corrections(
    world: Record,
    query_filter: Filter,
    state: Record,
    liquid: ParticleField,
    proxies: NDArray[Any],
    active_indices: NDArray[Any],
    gravity: complex,
) -> None:
    """Set the `correction_force`, `correction_torque` and sinking flags of each active proxy."""
    density = state.particle_mass / state.spacing**2
    up = -unit(gravity) or 1j
    context = CouplingContext(world, query_filter, proxies, density, gravity, up)
    overlaps = np.empty(_MAX_OVERLAPS, np.int64)
    profile_buffer = np.empty(_MAX_PROFILE_SIZE)
    link_assemblies(context, active_indices, overlaps)
    for index in active_indices:
        proxy = proxies[index]
        if proxy.root != index:
            continue
        proxy.blocked_sides = 0
        is_buoyant = (
            proxy.impulse_magnitude_sum and is_dynamic(get_body(proxy.body)) and gravity != 0j
        )
        if not (is_buoyant or proxy.is_unresolved):
            continue
        bounds = measure_assembly(context, index)
        proxy.is_sinking_plate = _is_sinking_plate(context, liquid, proxy, bounds)
        if proxy.is_unresolved:
            proxy.is_sinking_limb = is_limb(proxy) and is_near_liquid(liquid, proxy)
            apply_unresolved_forces(context, state, liquid, proxy)
        else:
            if is_limb(proxy):
                mark_sinking_limbs(context, index, _is_submerged(liquid, bounds, up), overlaps)
            compute_overlap_buoyancy(context, liquid, index, bounds, overlaps, profile_buffer)
            _add_missing_buoyancy(context, liquid, index, bounds)
