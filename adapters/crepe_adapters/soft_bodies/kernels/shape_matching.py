"""Shape matching with a pressure term: the internal forces of a jelly.

The inputs are the world's address and JELLY_BODY rows. Each node has a spring to its goal, which is
its position in the rest shape under the best-fit rigid transform. Pressure acts along the outline's
normals, in proportion to the area error. Damping acts only on the velocity that is not rigid
motion. Stiffness and damping are clamped by the time step, for stability. A jelly gets no forces
unless all its nodes are alive and dynamic.
"""

import math

import numpy as np
from numpy.typing import NDArray

from crepe.kit import (
    TRANSFORM,
    WORLD,
    Record,
    cross,
    dot,
    get_array_signature,
    get_body,
    helper,
    is_dynamic,
    kernel,
    length,
    row,
    unit,
)
from crepe.table import Records
from crepe_adapters.soft_bodies.kernels.layout import JELLY_BODY, NODE
from crepe_adapters.soft_bodies.kernels.nodes import get_node_body

_MAX_PRESSURE_FREQUENCY = 60.0  # rad/s
_EPSILON = 1e-12  # keeps divisors positive for a jelly that has collapsed to a point


@helper
def _apply_node_forces(world: Record, jelly: Record, body_addresses: NDArray[np.int64]) -> None:
    node_count = len(body_addresses)
    dt = world.dt
    offsets = np.empty(node_count, np.complex128)
    mean_velocity = 0j
    for index in range(node_count):
        body = get_body(body_addresses[index])
        # Chipmunk integrates position before velocity, so the springs act at the next position.
        offsets[index] = body.centre + (body.velocity + body.bias_velocity) * dt
        mean_velocity += body.velocity / node_count
    offsets -= offsets.sum() / node_count

    covariance = 0j  # its argument is the best-fit rotation from the rest shape
    angular_momentum = 0.0  # for nodes of unit mass, as is `inertia`
    inertia = _EPSILON
    area = 0.0
    perimeter = _EPSILON
    for index in range(node_count):
        offset = offsets[index]
        covariance += offset * row(NODE, jelly.nodes_address, index).rest_offset.conjugate()
        angular_momentum += cross(offset, get_body(body_addresses[index]).velocity - mean_velocity)
        inertia += dot(offset, offset)
        area += cross(offsets[index - 1], offset) / 2
        perimeter += length(offset - offsets[index - 1])

    angular_frequency = min(math.tau * jelly.hertz, 1.0 / dt)
    area_stiffness = jelly.pressure * min(_MAX_PRESSURE_FREQUENCY, 1.0 / dt) ** 2
    pressure = area_stiffness * (jelly.rest_area - area) * node_count / perimeter**2
    for index in range(node_count):
        body = get_body(body_addresses[index])
        offset = offsets[index]
        goal = unit(covariance) * row(NODE, jelly.nodes_address, index).rest_offset
        acceleration = (goal - offset) * angular_frequency**2
        acceleration -= 0.5j * (offsets[(index + 1) % node_count] - offsets[index - 1]) * pressure
        strain_velocity = body.velocity - mean_velocity - 1j * offset * (angular_momentum / inertia)
        body.force += (acceleration - strain_velocity * min(jelly.damping, 0.5 / dt)) * body.mass


@kernel(f"void(i8, {get_array_signature(JELLY_BODY)})")
def update_jellies(world_address: int, jellies: Records) -> None:
    """Apply each jelly's internal forces, and move its object to the mean position of its nodes."""
    world = row(WORLD, world_address, 0)
    for jelly in jellies:
        body_addresses = np.empty(jelly.node_count, np.int64)
        position_sum = 0j
        dynamic_count = 0
        for index in range(jelly.node_count):
            body_address = get_node_body(world, row(NODE, jelly.nodes_address, index))
            body_addresses[index] = body_address
            if body_address and is_dynamic(get_body(body_address)):
                position_sum += get_body(body_address).centre
                dynamic_count += 1
        if dynamic_count and dynamic_count == jelly.node_count:
            _apply_node_forces(world, jelly, body_addresses)
            transform = row(TRANSFORM, world.transforms, jelly.transform)
            if not transform.frame_row:
                transform.position = position_sum / dynamic_count
