"""Quasi-steady aerofoil lift and drag: a linear lift curve that blends to a flat plate at stall.

The inputs are the world and arrays of FLUID_VOLUME and WING rows. Each force is clamped so that
one step cannot reverse the relative velocity that causes it.
"""

import math
from typing import Any

from numpy.typing import NDArray

from crepe.kit import (
    WORLD,
    Record,
    cross,
    dot,
    get_array_signature,
    get_body,
    get_transform_body_state,
    helper,
    interpolate_pose,
    is_dynamic,
    kernel,
    length,
    rotation,
    row,
    unit,
)
from crepe_adapters.fluid_volumes.kernels.layout import FLUID_VOLUME, WING
from crepe_adapters.fluid_volumes.kernels.queries import (
    FluidVolumeArray,
    prepare_volumes,
    sample_medium,
)

_STALL_TRANSITION = 0.1  # radians past the stall angle, over which the two models are blended
_FLAT_PLATE_COEFFICIENT = 1.3  # of the normal force, in a perpendicular flow
_INDUCED_DRAG_FACTOR = 0.04


@helper
def _get_coefficients(wing: Record, angle_of_attack: float) -> tuple[float, float]:
    """Return the lift coefficient and the drag coefficient."""
    stall_weight = min(max((abs(angle_of_attack) - wing.stall_angle) / _STALL_TRANSITION, 0.0), 1.0)
    linear_lift = wing.lift_slope * min(max(angle_of_attack, -wing.stall_angle), wing.stall_angle)
    plate_force = _FLAT_PLATE_COEFFICIENT * math.sin(angle_of_attack)
    lift = (1 - stall_weight) * linear_lift + stall_weight * plate_force * math.cos(angle_of_attack)
    induced_drag = (1 - stall_weight) * _INDUCED_DRAG_FACTOR * linear_lift**2
    plate_drag = stall_weight * plate_force * math.sin(angle_of_attack)
    return lift, wing.zero_lift_drag + induced_drag + plate_drag


@kernel(f"void(i8, {get_array_signature(FLUID_VOLUME)}, {get_array_signature(WING)})")
def apply_wing_forces(
    world_address: int, volume_array: FluidVolumeArray, wings: NDArray[Any]
) -> None:
    """Add each wing's force to its dynamic body, and store it in the wing's `force`."""
    world = row(WORLD, world_address, 0)
    volumes = prepare_volumes(world, volume_array)
    for wing in wings:
        body_address = get_transform_body_state(world, wing.transform).body if wing.transform else 0
        body = get_body(body_address)
        if not body_address or not is_dynamic(body):
            continue
        origin, angle = interpolate_pose(world.transforms, wing.transform, 1.0)
        point = origin + wing.offset * rotation(angle)
        chord = wing.chord_direction * rotation(angle + body.spin * world.dt)
        flow_velocity, density = sample_medium(world, volumes, point)
        lever_arm = point - body.centre
        # The wing's velocity relative to the flow.
        velocity = body.velocity + 1j * body.spin * lever_arm - flow_velocity
        # `atan` rather than `atan2`, so that reversed flow gives the same angle.
        angle_of_attack = math.atan(cross(velocity, chord) / (dot(velocity, chord) or 1e-300))
        lift, drag = _get_coefficients(wing, angle_of_attack)
        force = velocity * complex(-drag, lift) * (0.5 * density * wing.area * length(velocity))

        # At most, the force cancels the velocity normal to the chord or that opposite to itself.
        direction = unit(force)
        inverse_mass = body.inverse_mass + cross(lever_arm, direction) ** 2 * body.inverse_moment
        max_speed_change = max(abs(cross(velocity, chord)), -dot(velocity, direction))
        max_force = max_speed_change / (inverse_mass * world.dt)
        wing.force = force = direction * min(length(force), max_force)
        body.force += force
        body.torque += cross(lever_arm, force)
