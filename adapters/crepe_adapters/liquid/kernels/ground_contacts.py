"""Sequential impulses on speculative contacts between a light vessel's proxy and the ground.

Without them the proxy receives the ground's reaction one step late. Under a load of several times
the vessel's own mass, that delay sustains an oscillation.

The input is an active proxy. The ground is a static or kinematic shape below it, or a heavier body
at rest, and has infinite mass here. Contacts are found once per step, and solved in each substep.
"""

from crepe.kit import (
    SHAPE,
    Record,
    cross,
    dot,
    get_convex_proxy,
    get_point_separation,
    get_shape,
    get_shape_body,
    get_shape_index,
    get_tree_roots,
    get_vertex,
    helper,
    is_dynamic,
    length,
    passes_collision_filter,
    row,
    traverse_tree,
)
from crepe_adapters.liquid.kernels.layout import MAX_GROUND_CONTACTS

_SLOP = 0.002  # metres of penetration: Chipmunk finds the contact, and CCD does not clamp it
_MAX_PENETRATION = 0.05  # metres. A deeper vertex is passing through the shape.
_MIN_NORMAL_HEIGHT = 0.5  # a steeper normal may be that of an internal edge between tiles
_MIN_MASS_RATIO = 2.0  # of dynamic ground to the vessel
_MAX_RESTING_SPEED = 0.05  # m/s, of dynamic ground
_ITERATIONS = 10


@helper
def _can_be_ground(body: Record, vessel: Record) -> bool:
    """Whether infinite mass is a good approximation of `body` under `vessel`."""
    if not is_dynamic(body):
        return True
    is_heavy = body.mass >= _MIN_MASS_RATIO * vessel.mass
    return bool(is_heavy and length(body.velocity) < _MAX_RESTING_SPEED)


@helper
def _find_nearest_ground(
    world: Record, shape: int, point: complex, max_distance: float, up: complex
) -> tuple[int, float, complex]:
    """Return the nearest ground for `shape` at `point`, or 0, with its distance and normal."""
    nearest_shape = 0
    min_distance = max_distance
    nearest_normal = 0j
    for node in get_tree_roots(world):
        while node:
            other, node = traverse_tree(node, point, 0j, max_distance * (1 + 1j), 0j)
            if not other or get_shape(other).sensor:
                continue
            if not _can_be_ground(get_shape_body(other), get_shape_body(shape)):
                continue
            shape_index = get_shape_index(world, other)
            is_two_sided = (
                shape_index != 0 and row(SHAPE, world.shapes, shape_index).one_way_normal == 0j
            )
            if is_two_sided and passes_collision_filter(shape, other):
                distance, normal, _ = get_point_separation(world, other, point)
                if distance < min_distance and dot(normal, up) > _MIN_NORMAL_HEIGHT:
                    nearest_shape = other
                    min_distance = distance
                    nearest_normal = normal
    return nearest_shape, min_distance, nearest_normal


@helper
def _allocate_contact(proxy: Record, local_vertex: complex, contact_separation: float) -> int:
    """Return a free index, or that of a farther contact. Return -1 for neither, or a duplicate."""
    farthest = 0
    for index in range(proxy.ground_contact_count):
        if length(proxy.ground_vertices[index] - local_vertex) < 1e-6:
            return -1
        if proxy.ground_separations[index] > proxy.ground_separations[farthest]:
            farthest = index
    if proxy.ground_contact_count < MAX_GROUND_CONTACTS:
        proxy.ground_contact_count += 1
        return int(proxy.ground_contact_count - 1)
    return farthest if contact_separation < proxy.ground_separations[farthest] else -1


@helper
def find_ground_contacts(world: Record, proxy: Record, body: Record, up: complex) -> None:
    """Add a speculative contact for each vertex that may touch the ground in this step."""
    address = body.first_shape
    while address:
        shape = get_shape(address)
        convex_proxy = get_convex_proxy(address, True)
        _, vertex_count, radius = convex_proxy
        for vertex_index in range(0 if shape.sensor else vertex_count):
            point = get_vertex(convex_proxy, vertex_index)
            other, distance, normal = _find_nearest_ground(
                world, address, point, radius + proxy.max_deviation, up
            )
            contact_separation = distance - radius
            if not other or contact_separation < -_MAX_PENETRATION:
                continue
            local_vertex = (point - body.centre) / body.rotation
            index = _allocate_contact(proxy, local_vertex, contact_separation)
            if index >= 0:
                ground = get_shape_body(other)
                ground_shape = get_shape(other)
                surface_velocity = 1j * normal * dot(ground_shape.surface_velocity, 1j * normal)
                point_velocity = ground.velocity + 1j * ground.spin * (point - ground.centre)
                proxy.ground_vertices[index] = local_vertex
                proxy.ground_normals[index] = normal
                proxy.ground_radii[index] = radius
                proxy.ground_separations[index] = max(contact_separation, -_SLOP)
                proxy.ground_velocities[index] = point_velocity + surface_velocity
                proxy.ground_frictions[index] = shape.friction * ground_shape.friction
                proxy.ground_substep_impulses[index] = 0j
                proxy.ground_impulses[index] = 0j
                proxy.ground_angular_impulses[index] = 0.0
        address = shape.next_shape


@helper
def _get_lever_arm(proxy: Record, index: int) -> complex:
    """Return the offset of a contact from the centre of mass, in the world frame."""
    offset = proxy.ground_normals[index] * proxy.ground_radii[index]
    return complex(proxy.ground_vertices[index] * proxy.rotation - offset)


@helper
def _get_relative_velocity(proxy: Record, index: int) -> complex:
    """Return the proxy's velocity relative to the ground, as `normal + 1j * tangent`."""
    velocity = proxy.velocity + 1j * proxy.angular_velocity * _get_lever_arm(proxy, index)
    relative_velocity = velocity - proxy.ground_velocities[index]
    return complex(relative_velocity * proxy.ground_normals[index].conjugate())


@helper
def _apply_impulse(
    proxy: Record, index: int, impulse: complex, inverse_mass: float, inverse_moment: float
) -> None:
    """Apply `impulse`, which is `normal + 1j * tangent`, at a contact."""
    impulse *= proxy.ground_normals[index]
    angular_impulse = cross(_get_lever_arm(proxy, index), impulse)
    proxy.velocity += impulse * inverse_mass
    proxy.angular_velocity += angular_impulse * inverse_moment
    proxy.ground_impulses[index] += impulse
    proxy.ground_angular_impulses[index] += angular_impulse


@helper
def solve_ground_contacts(
    proxy: Record, inverse_mass: float, inverse_moment: float, dt: float
) -> None:
    """Solve one substep, with warm starting, Coulomb friction and no restitution."""
    impulses = proxy.ground_substep_impulses
    for index in range(proxy.ground_contact_count):
        _apply_impulse(proxy, index, impulses[index], inverse_mass, inverse_moment)
    for _ in range(_ITERATIONS):
        for index in range(proxy.ground_contact_count):
            lever_arm = _get_lever_arm(proxy, index) * proxy.ground_normals[index].conjugate()

            bias = (proxy.ground_separations[index] + _SLOP) / dt
            speed = _get_relative_velocity(proxy, index).real + bias
            inverse_normal_mass = inverse_mass + inverse_moment * lever_arm.imag**2
            normal_impulse = max(impulses[index].real - speed / inverse_normal_mass, 0.0)
            change = complex(normal_impulse - impulses[index].real, 0.0)
            _apply_impulse(proxy, index, change, inverse_mass, inverse_moment)

            speed = _get_relative_velocity(proxy, index).imag
            max_friction = proxy.ground_frictions[index] * normal_impulse
            inverse_tangent_mass = inverse_mass + inverse_moment * lever_arm.real**2
            tangent_impulse = impulses[index].imag - speed / inverse_tangent_mass
            tangent_impulse = min(max(tangent_impulse, -max_friction), max_friction)
            change = complex(0.0, tangent_impulse - impulses[index].imag)
            _apply_impulse(proxy, index, change, inverse_mass, inverse_moment)

            impulses[index] = complex(normal_impulse, tangent_impulse)
    for index in range(proxy.ground_contact_count):
        proxy.ground_separations[index] += _get_relative_velocity(proxy, index).real * dt


@helper
def sum_ground_impulses(proxy: Record, is_touching: bool) -> tuple[complex, float]:
    """Return this step's impulse and angular impulse of the touching or the separated contacts."""
    impulse = 0j
    angular_impulse = 0.0
    for index in range(proxy.ground_contact_count):
        if (proxy.ground_separations[index] < -_SLOP / 2) == is_touching:
            impulse += proxy.ground_impulses[index]
            angular_impulse += proxy.ground_angular_impulses[index]
    return impulse, angular_impulse
