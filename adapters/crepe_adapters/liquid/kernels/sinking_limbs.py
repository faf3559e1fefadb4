"""Selection of the limbs of sinking articulations, such as ragdolls, for unresolved coupling.

Pressure folds overlapping limbs against their joint limits. The substeps do not solve joints, so
at depth that load adds energy in every step, and the articulation never comes to rest.

The input is an assembly whose areas have been measured. Either all its members are marked, or none.
"""

from typing import Any

from numpy.typing import NDArray

from crepe.kit import BODY, SHAPE, Record, get_body, get_shape, get_shape_index, helper, row
from crepe_adapters.liquid.kernels.assemblies import find_overlaps
from crepe_adapters.liquid.kernels.coupling_context import CouplingContext
from crepe_adapters.liquid.kernels.interpolation import ParticleField, sample_liquid

_PROBE_DIRECTIONS = (0j, 1 + 0j, -1 + 0j, 1j, -1j)
_MIN_VOLUME_FRACTION = 0.25


@helper
def is_limb(proxy: Record) -> bool:
    """Whether the body is jointed, in a collision group and, unlike a soft body's mass, rotates."""
    body = get_body(proxy.body)
    if not (body.first_constraint and body.first_shape and body.inverse_moment):
        return False
    return bool(get_shape(body.first_shape).group != 0)


@helper
def is_near_liquid(liquid: ParticleField, proxy: Record) -> bool:
    """Probe beyond the cavity that an articulation leaves when it stops blocking particles."""
    distance = 2 * (proxy.bounding_radius + liquid.spacing)
    for direction in _PROBE_DIRECTIONS:
        volume_fraction, _ = sample_liquid(liquid, proxy.centre + direction * distance)
        if volume_fraction > _MIN_VOLUME_FRACTION:
            return True
    return False


@helper
def mark_sinking_limbs(
    context: CouplingContext, root: int, is_submerged: bool, overlaps: NDArray[Any]
) -> None:
    """Set `is_sinking_limb` on each member of an assembly that consists of limbs.

    It must be a complete, submerged articulation whose weight exceeds its buoyancy, or overlap a
    limb of the same collision group that is already unresolved.
    """
    world = context.world
    proxies = context.proxies
    excess_mass = 0.0
    is_complete = True
    has_unresolved_limb = False
    member = root
    while member:
        proxy = proxies[member]
        if not is_limb(proxy):
            return
        body = get_body(proxy.body)
        body_state = row(BODY, world.bodies, member)
        displaced_mass = proxy.area * body_state.buoyancy * context.density
        excess_mass += body.mass * body_state.gravity_scale - displaced_mass
        overlap_count = find_overlaps(world, context.query_filter, body.first_shape, overlaps)
        for shape in overlaps[:overlap_count]:
            if get_shape(shape).group == get_shape(body.first_shape).group:
                other = proxies[row(SHAPE, world.shapes, get_shape_index(world, shape)).body]
                is_active = other.active_step == proxy.active_step
                is_complete &= is_active and other.root == root
                has_unresolved_limb |= is_active and other.is_unresolved
        member = proxy.next_member
    is_articulation = is_complete and proxies[root].next_member != 0
    if has_unresolved_limb or (is_articulation and is_submerged and excess_mass > 0.0):
        member = root
        while member:
            proxies[member].is_sinking_limb = True
            member = proxies[member].next_member
