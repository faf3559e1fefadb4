"""Unresolved (point-force) coupling: buoyancy and drag on bodies too small for the particles.

Such a body would displace an entire particle and jam between the others, so it does not collide
with them. It gets the forces of `Water`, from the interpolated liquid at its centre of mass.

The input is a proxy that is its own assembly, with its `area` set. The drag is integrated
implicitly, and the nearby particles receive its reaction.
"""

import math

from crepe.kit import (
    BODY,
    Record,
    get_body,
    get_convex_proxy,
    get_extent,
    helper,
    length,
    row,
    unit,
)
from crepe_adapters.fluid_volumes.kernels.layout import WATER_DAMPING
from crepe_adapters.liquid.kernels.coupling_context import CouplingContext
from crepe_adapters.liquid.kernels.interpolation import (
    ParticleField,
    get_submerged_fraction,
    sample_liquid,
    scatter_velocity,
)

_PROBE_OFFSETS = (1.5 + 0j, -1.5 + 0j, 1.5j, 1.5 + 1.5j, -1.5 + 1.5j)
"""In spacings, with Y up. A floor or a wall lowers the volume fraction as the surface does."""
_COUPLED_PARTICLE_COUNT = 2.5  # the effective number of particles that receive the reaction


@helper
def apply_unresolved_forces(
    context: CouplingContext, state: Record, liquid: ParticleField, proxy: Record
) -> None:
    """Set the proxy's `correction_force` and `correction_torque`."""
    world = context.world
    density = context.density
    gravity = context.gravity
    dt = world.dt
    body = get_body(proxy.body)
    body_state = row(BODY, world.bodies, proxy.root)
    volume_fraction, liquid_velocity = sample_liquid(liquid, body.centre)
    if volume_fraction < 0.01 or not proxy.area:
        return
    max_fraction = volume_fraction
    for offset in _PROBE_OFFSETS:
        if max_fraction < 0.75:
            point = body.centre + offset * state.spacing * (-1j * context.up)
            probe_fraction, _ = sample_liquid(liquid, point)
            max_fraction = max(max_fraction, probe_fraction)
    submerged_fraction = get_submerged_fraction(max_fraction)
    max_displaced_mass = density * proxy.area * body_state.buoyancy
    displaced_mass = max_displaced_mass * submerged_fraction

    relative_velocity = body.velocity - liquid_velocity
    width = math.sqrt(4 * proxy.area / math.pi)
    if proxy.bounding_radius >= state.spacing:  # a sinking plate or limb: use its projected width
        convex_proxy = get_convex_proxy(body.first_shape, True)
        width_axis = 1j * unit(relative_velocity)
        width = get_extent(convex_proxy, width_axis) + get_extent(convex_proxy, -width_axis)
    drag = WATER_DAMPING * displaced_mass + density * submerged_fraction * (
        width * length(relative_velocity) / 2 + 4 * math.pi * state.viscosity
    )
    if 0.0 < submerged_fraction < 1.0:  # the implicit Euler term of the surface's stiffness
        drag += max_displaced_mass * length(gravity) / state.spacing * dt

    buoyant_force = -gravity * displaced_mass
    acceleration = gravity * body_state.gravity_scale + buoyant_force * body.inverse_mass
    undamped_velocity = relative_velocity + acceleration * dt
    inverse_mass = body.inverse_mass + 1 / (_COUPLED_PARTICLE_COUNT * state.particle_mass)
    drag_force = -undamped_velocity * (drag / (1 + drag * inverse_mass * dt)) * (not body.sleeping)
    proxy.correction_force = buoyant_force + drag_force
    reaction_mass = state.particle_mass * max(volume_fraction, 1.0)
    scatter_velocity(liquid, body.centre, -drag_force * (dt / reaction_mass))
    if body.inverse_moment:
        damping = drag * body.inverse_mass
        proxy.correction_torque = -body.spin * body.moment * damping / (1 + damping * dt)
