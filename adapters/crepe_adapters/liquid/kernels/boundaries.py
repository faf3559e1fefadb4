"""SPH boundary handling by signed distance, with continuous collision detection for particles.

The inputs are the sorted particles, the body proxies and Chipmunk's AABB trees. A shape adds to a
nearby particle's density, and applies pressure and friction to it; its proxy receives the
reaction. A particle's clearance is a lower bound on its distance to any shape's skin, so one with
a non-negative clearance needs no sweep.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crepe.kit import (
    SHAPE,
    Filter,
    Record,
    dot,
    get_body,
    get_convex_proxy,
    get_edge,
    get_filtered_shape_index,
    get_previous_vertex,
    get_shape,
    get_shape_index,
    get_tree_roots,
    get_vertex,
    helper,
    intersect_line,
    length,
    row,
    traverse_tree,
    unit,
)
from crepe_adapters.liquid.kernels.layout import (
    ACCELERATION_X,
    ACCELERATION_Y,
    BOUNDARY_SHAPE,
    DENSITY,
    PARTICLE_RUN,
)
from crepe_adapters.liquid.kernels.pair_forces import DENSITY_PER_COMPRESSION
from crepe_adapters.liquid.kernels.rigid_coupling import accumulate_impulse, get_proxy_velocity

type Array = NDArray[Any]

_BOUNDARY_DENSITY = 1.4  # times proximity cubed, it equals that of liquid behind the boundary
_MIN_CONTACT_DISTANCE = 0.25  # spacings. A closer particle has the same proximity.
_SKIN = 0.1  # spacings, at which a sweep stops short of a shape
_MAX_RUN_LENGTH = 12  # particles that share one query of the AABB trees
_MAX_TREE_DEVIATION = 0.3  # metres. The shapes of a proxy that deviates more are tested directly.
_SWEEP_ITERATIONS = 4
_DEPENETRATION_SPEED = 2.0  # m/s
# Friction coefficients, fitted with the artificial viscosity to Martin and Moyce's dam break.
_BASE_FRICTION = 0.005
_FRICTION_PER_LAYER = 0.008  # of particles above the contact, on static geometry only
_MAX_FRICTION = 0.35


@helper
def _get_signed_distance(proxy: Record, shape: Record, point: complex) -> tuple[float, complex]:
    """Return the distance from `point` to a BOUNDARY_SHAPE, negative inside, and the normal."""
    local_point = (point - proxy.origin) * proxy.rotation.conjugate()
    max_separation = -math.inf
    edge_index = 0
    for index in range(shape.vertex_count if shape.vertex_count > 1 else 0):
        plane = get_edge(shape.vertices, index)
        plane_separation = dot(plane.normal, local_point - plane.point)
        if plane_separation > max_separation:
            max_separation = plane_separation
            edge_index = index
    convex_proxy = (shape.vertices, shape.vertex_count, 0.0)
    edge_start = get_previous_vertex(convex_proxy, edge_index)
    edge = get_vertex(convex_proxy, edge_index) - edge_start
    projection = dot(local_point - edge_start, edge)
    is_inside = max_separation <= 0.0 and shape.vertex_count > 2
    if shape.vertex_count > 1 and (is_inside or 0.0 <= projection <= dot(edge, edge)):
        normal = get_edge(shape.vertices, edge_index).normal
        return max_separation - shape.radius, normal * proxy.rotation
    vertex_offset = local_point - edge_start - edge * (projection > 0.0)
    return length(vertex_offset) - shape.radius, (unit(vertex_offset) or 1j) * proxy.rotation


@helper
def _load_boundary_shape(world: Record, address: int, shape: Record) -> None:
    """Fill `shape` from the Chipmunk shape at `address`. Proxy 0 has the world frame."""
    shape.shape = address
    shape.proxy = row(SHAPE, world.shapes, get_shape_index(world, address)).body
    shape.vertices, shape.vertex_count, shape.radius = get_convex_proxy(address, not shape.proxy)


@helper
def _find_run(particles: Array, start: int, spacing: float) -> tuple[int, complex, complex]:
    """Return the end of a compact run of particles from `start`, and the bounds of its AABB."""
    low = high = particles[start].position
    end = start + 1
    while end < min(start + _MAX_RUN_LENGTH, len(particles)):
        point = particles[end].position
        if abs(point.real - low.real) + abs(point.imag - low.imag) > 8 * spacing:
            break
        low = complex(min(low.real, point.real), min(low.imag, point.imag))
        high = complex(max(high.real, point.real), max(high.imag, point.imag))
        end += 1
    return end, low, high


@helper
def find_boundary_shapes(
    world: Record,
    query_filter: Filter,
    state: Record,
    particles: Array,
    proxies: Array,
    active_indices: Array,
) -> tuple[Array, Array]:
    """Broad phase: return the PARTICLE_RUNs that are near any shape, and their BOUNDARY_SHAPEs."""
    fast_bodies = np.empty(len(active_indices), np.int64)
    fast_count = 0
    tree_margin = 0.0
    for index in active_indices:
        if proxies[index].is_unresolved:
            continue
        if proxies[index].max_deviation > _MAX_TREE_DEVIATION:
            fast_bodies[fast_count] = proxies[index].body
            fast_count += 1
        else:
            tree_margin = max(tree_margin, proxies[index].max_deviation)

    runs = np.empty(len(particles), PARTICLE_RUN)
    shapes = np.empty(256, BOUNDARY_SHAPE)
    tree_roots = get_tree_roots(world)
    start = run_count = shape_count = 0
    while start < len(particles):
        end, low, high = _find_run(particles, start, state.spacing)
        centre, half_size = (low + high) / 2, (high - low) / 2
        query_half_size = half_size + (3 * state.spacing + tree_margin) * (1 + 1j)
        shape_start = shape_count
        for source in range(2 + fast_count):  # the two trees, then each fast body's shape list
            is_tree = source < 2
            node = tree_roots[source] if is_tree else get_body(fast_bodies[source - 2]).first_shape
            while node:
                if is_tree:
                    address, node = traverse_tree(node, centre, 0j, query_half_size, 0j)
                else:
                    address = node
                    node = get_shape(address).next_shape
                if not get_filtered_shape_index(world, address, query_filter):
                    continue
                if shape_count == len(shapes):
                    shapes = np.concatenate((shapes, shapes))
                _load_boundary_shape(world, address, shapes[shape_count])
                proxy = proxies[shapes[shape_count].proxy]
                is_solid = proxy.active_step == state.step_count and not proxy.is_unresolved
                is_fast = proxy.max_deviation > _MAX_TREE_DEVIATION
                if is_solid and is_fast != is_tree:
                    distance, normal = _get_signed_distance(proxy, shapes[shape_count], centre)
                    radius = abs(normal.real) * half_size.real + abs(normal.imag) * half_size.imag
                    shape_count += distance < radius + 2.5 * state.spacing + proxy.max_deviation
        run = runs[run_count]
        run.start, run.end = start, end
        run.shape_start, run.shape_end = shape_start, shape_count
        run_count += shape_count > shape_start
        start = end
    return runs[:run_count], shapes


@helper
def find_boundary_contacts(
    state: Record,
    particles: Array,
    densities: Array,
    proxies: Array,
    runs: Array,
    shapes: Array,
    contacts: Array,
    clearances: Array,
) -> int:
    """Narrow phase: fill `contacts` for each particle's two nearest shapes. Return the count.

    It also adds each contact's term to `densities`, and updates `clearances`.
    """
    contact_count = 0
    spacing = state.spacing
    for run in runs:
        for index in range(run.start, run.end):
            if clearances[index] > spacing:  # it is still beyond the contact distance
                continue
            point = particles[index].position
            first_distance = second_distance = math.inf
            first_normal = second_normal = 0j
            first_proxy = second_proxy = 0
            for shape_index in range(run.shape_start, run.shape_end):
                shape = shapes[shape_index]
                distance, normal = _get_signed_distance(proxies[shape.proxy], shape, point)
                proxy_index = shape.proxy
                if distance < first_distance:  # the former first then competes for second
                    distance, first_distance = first_distance, distance
                    normal, first_normal = first_normal, normal
                    proxy_index, first_proxy = first_proxy, proxy_index
                if distance < second_distance:
                    second_distance = distance
                    second_normal = normal
                    second_proxy = proxy_index
            clearances[index] = first_distance - _SKIN * spacing
            # A second point in the first's plane, such as a vertex of the next floor tile, is
            # part of the same surface.
            cosine = dot(first_normal, second_normal)
            is_above_plane = first_distance - second_distance * cosine > 1e-3 * spacing
            second_weight = min(1.0 - cosine, 1.0) * is_above_plane
            for distance, normal, proxy_index, weight in (
                (first_distance, first_normal, first_proxy, 1.0),
                (second_distance, second_normal, second_proxy, second_weight),
            ):
                if distance < spacing and weight > 0.0:
                    contact = contacts[contact_count]
                    contact_count += 1
                    contact.particle = index
                    contact.proxy = proxy_index
                    contact.normal = normal
                    contact.proximity = 1.0 - max(distance / spacing, _MIN_CONTACT_DISTANCE)
                    contact.weight = weight
                    densities[index] += weight * _BOUNDARY_DENSITY * contact.proximity**3
    return contact_count


@helper
def apply_boundary_forces(
    state: Record,
    particles: Array,
    soa: Array,
    proxies: Array,
    contacts: Array,
    dt: float,
    gravity_magnitude: float,
) -> None:
    """Add each contact's pressure, normal damping and friction to `soa`, and to its proxy."""
    spacing = state.spacing
    mass = state.particle_mass
    stiffness = 3 * _BOUNDARY_DENSITY * state.sound_speed**2 / (DENSITY_PER_COMPRESSION * spacing)
    layers_per_compression = (
        state.sound_speed**2 / (gravity_magnitude * spacing) if gravity_magnitude else 0.0
    )
    for contact in contacts:
        particle = particles[contact.particle]
        proxy = proxies[contact.proxy]
        compression = soa[DENSITY, contact.particle]
        relative_velocity = particle.velocity - get_proxy_velocity(proxy, particle.position)
        normal_speed = dot(relative_velocity, contact.normal)
        tangent_velocity = relative_velocity - contact.normal * normal_speed
        weight = contact.weight * contact.proximity
        pressure = stiffness * compression * weight * contact.proximity
        depth_friction = _FRICTION_PER_LAYER * layers_per_compression * compression
        friction = min(_BASE_FRICTION + depth_friction * (not contact.proxy), _MAX_FRICTION)
        # Regularised Coulomb friction plus viscous drag, integrated implicitly.
        drag = friction * pressure / (length(tangent_velocity) + 0.05)
        drag += 4 * weight * state.viscosity / spacing**2
        drag /= 1 + drag * dt
        normal_acceleration = pressure - 0.1 * weight * normal_speed / dt
        acceleration = contact.normal * normal_acceleration - tangent_velocity * drag
        soa[ACCELERATION_X, contact.particle] += acceleration.real
        soa[ACCELERATION_Y, contact.particle] += acceleration.imag
        impulse = -acceleration * (mass * dt)
        accumulate_impulse(proxy, impulse, particle.position, contact.normal, mass, drag * dt)


@helper
def sweep_particle(
    state: Record, particle: Record, proxies: Array, shapes: Array, dt: float
) -> None:
    """Move `particle` by collide-and-slide against `shapes`, each in its proxy's moving frame.

    If that does not converge, the particle is wedged. It then moves with the last body that it
    hit, and only static shapes stop it.
    """
    skin = _SKIN * state.spacing
    start = particle.position
    end = start + particle.velocity * dt
    carrier_index = 0
    for iteration in range(2 * _SWEEP_ITERATIONS):
        if iteration == _SWEEP_ITERATIONS and carrier_index:
            proxy = proxies[carrier_index]
            local_start = (start - proxy.origin) * proxy.rotation.conjugate()
            end = proxy.next_origin + local_start * proxy.next_rotation
        hit_fraction = math.inf
        hit_index = 0
        hit_normal = 0j
        plane_offset = 0.0
        for shape in shapes:
            proxy = proxies[shape.proxy]
            if shape.proxy and iteration >= _SWEEP_ITERATIONS:
                continue
            local_start = (start - proxy.origin) * proxy.rotation.conjugate()
            motion = (end - proxy.next_origin) * proxy.next_rotation.conjugate() - local_start
            distance, normal = _get_signed_distance(proxy, shape, start)
            if distance < 0.0:
                end += normal * (min(skin - distance, _DEPENETRATION_SPEED * dt) * (not iteration))
            elif distance - skin < length(motion) and motion != 0j:
                radius = min(skin, 0.999 * distance)
                convex_proxy = (shape.vertices, shape.vertex_count, shape.radius)
                near, far, local_normal, _ = intersect_line(
                    convex_proxy, local_start, unit(motion), radius
                )
                is_hit = near <= far and far > 0.0 and near < length(motion)
                if is_hit and near / length(motion) < hit_fraction:
                    hit_fraction = near / length(motion)
                    hit_index = shape.proxy
                    hit_normal = local_normal * proxy.next_rotation
                    local_hit = local_start + motion * hit_fraction
                    hit_point = proxy.next_origin + local_hit * proxy.next_rotation
                    plane_offset = dot(hit_point, hit_normal)
                    plane_offset += 0.01 * (skin - radius) + 1e-6 * skin
        if hit_fraction == math.inf:
            particle.position = end
            return
        end += hit_normal * (plane_offset - dot(end, hit_normal))
        carrier_index = hit_index or carrier_index
        proxy = proxies[hit_index]
        normal_speed = min(dot(particle.velocity - get_proxy_velocity(proxy, end), hit_normal), 0.0)
        particle.velocity -= hit_normal * normal_speed
        impulse = hit_normal * (normal_speed * state.particle_mass)
        accumulate_impulse(proxy, impulse, end, hit_normal, 2 * state.particle_mass, 0.0)
    particle.velocity = 0j
