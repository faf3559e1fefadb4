"""Sequential impulse solver for one circle against static and kinematic shapes.

The inputs are the circle's velocity at the start of the step, its free velocity at the end, and its
contacts. Chipmunk's result for a circle with several contacts depends on their order and on warm
starting, which a prediction does not have. This solver sorts contacts by shape index and starts
from zero, so the simulation and predictions get the same result. It replaces Chipmunk's for a
circular bullet body that touches no dynamic body.
"""

from crepe.native.jit import Record, helper, row
from crepe.native.vector_math import dot
from crepe.physics.kernels.accessors import (
    combine_friction,
    get_body,
    get_body_state,
    get_convex_proxy,
    get_deep_penetration,
    get_point_velocity,
    get_shape,
    get_shape_body,
    get_shape_index,
    get_space,
    is_dynamic,
)
from crepe.physics.kernels.chipmunk_layout import CP_ARBITER
from crepe.physics.kernels.convex_distance import DISTANCE_EPSILON, compute_separation, get_vertex
from crepe.physics.kernels.internal_edges import get_internal_edge_normal
from crepe.physics.kernels.layout import CONTACT_CONSTRAINT, LINEAR_SLOP, MAX_CONTACT_CONSTRAINTS
from crepe.physics.kernels.one_way import is_one_way, passes_one_way
from crepe.physics.kernels.restitution import combine_restitution, compute_effective_restitution

_ITERATIONS = 32


@helper
def get_contact_constraint(world: Record, index: int) -> Record:
    return row(CONTACT_CONSTRAINT, world.contact_constraints, index)


@helper
def add_circle_contact(world: Record, circle: int, surface: int, contact_count: int) -> int:
    """Add a contact constraint if `circle` touches `surface`. Return the new `contact_count`."""
    body, body_state = get_shape_body(circle), get_body_state(world, circle)
    origin = body.centre - body.local_centre
    separation, normal, point = compute_separation(
        get_convex_proxy(circle, False), origin, 1 + 0j, get_convex_proxy(surface, True)
    )
    if (
        separation > -DISTANCE_EPSILON
        or contact_count == MAX_CONTACT_CONSTRAINTS
        or passes_one_way(world, surface, normal, separation)
    ):
        return contact_count
    body_state.deeply_penetrating |= -separation > get_deep_penetration(body_state)
    if get_internal_edge_normal(world, surface, circle, point, normal) != 0j:
        return contact_count
    tangent = 1j * normal
    surface_velocity = get_point_velocity(get_shape_body(surface), point)
    surface_velocity += tangent * dot(get_shape(surface).surface_velocity, tangent)
    separating_speed = min(
        dot(body_state.start_velocity, normal), dot(body_state.free_velocity, normal)
    )
    if is_one_way(world, surface) and separating_speed > dot(surface_velocity, normal):
        return contact_count  # it is rising through a one-way shape
    shape_index = get_shape_index(world, surface)
    index = contact_count  # insertion sort
    while index and get_contact_constraint(world, index - 1).shape_index > shape_index:
        target = get_contact_constraint(world, index)
        source = get_contact_constraint(world, index - 1)
        target.shape_index, target.shape = source.shape_index, source.shape
        target.normal, target.separation = source.normal, source.separation
        target.surface_velocity = source.surface_velocity
        index -= 1
    contact = get_contact_constraint(world, index)
    contact.shape_index, contact.shape = shape_index, surface
    contact.normal, contact.separation = normal, separation
    contact.surface_velocity = surface_velocity
    return contact_count + 1


@helper
def solve_circle_contacts(world: Record, circle: int, contact_count: int) -> None:
    """Set the velocity, spin and bias velocity of the circle's body from its contacts."""
    body, body_state = get_shape_body(circle), get_body_state(world, circle)
    radius = get_convex_proxy(circle, False).radius
    bias_rate = (1.0 - get_space(world).collision_bias ** world.dt) / world.dt
    for index in range(contact_count):
        contact = get_contact_constraint(world, index)
        speed = dot(contact.surface_velocity - body_state.start_velocity, contact.normal)
        restitution = combine_restitution(circle, contact.shape)
        restitution = compute_effective_restitution(
            world, circle, contact.shape, -contact.normal, restitution, speed
        )
        contact.restitution_speed = restitution * speed
        contact.friction = combine_friction(circle, contact.shape)
        contact.bias_speed = bias_rate * max(-contact.separation - LINEAR_SLOP, 0.0)
        contact.normal_impulse = contact.tangent_impulse = contact.bias_impulse = 0.0
    velocity, spin = body_state.free_velocity, body_state.free_spin
    bias_velocity = 0j
    spin_per_impulse = body.mass * body.inverse_moment * radius  # impulses are per kilogram
    for _ in range(_ITERATIONS if contact_count > 1 else 1):
        for index in range(contact_count):
            contact = get_contact_constraint(world, index)
            normal, tangent = contact.normal, 1j * contact.normal
            relative_velocity = velocity - contact.surface_velocity
            bias_impulse = max(
                contact.bias_impulse + contact.bias_speed - dot(bias_velocity, normal), 0.0
            )
            normal_impulse = max(
                contact.normal_impulse + contact.restitution_speed - dot(relative_velocity, normal),
                0.0,
            )
            slip = dot(relative_velocity, tangent) - spin * radius
            tangent_impulse = contact.tangent_impulse - slip / (1.0 + spin_per_impulse * radius)
            max_friction = contact.friction * normal_impulse
            tangent_impulse = min(max(tangent_impulse, -max_friction), max_friction)
            normal_change = normal_impulse - contact.normal_impulse
            tangent_change = tangent_impulse - contact.tangent_impulse
            bias_velocity += normal * (bias_impulse - contact.bias_impulse)
            velocity += normal * normal_change + tangent * tangent_change
            spin -= spin_per_impulse * tangent_change
            contact.bias_impulse = bias_impulse
            contact.normal_impulse, contact.tangent_impulse = normal_impulse, tangent_impulse
    body.velocity, body.spin = velocity, spin
    body.bias_velocity, body.bias_spin = bias_velocity, 0.0


@helper
def try_circle_solver(world: Record, body_state: Record) -> bool:
    """After Chipmunk's step, solve the body's contacts again with this solver, and return True.

    Return False if the body has a joint or no contacts, if it touches a dynamic body, or unless
    all its contacts are those of one circle about its centre of mass.
    """
    body = get_body(body_state.body)
    arbiter_address = body.first_arbiter
    if not arbiter_address or body.first_constraint or body.sleeping:
        return False
    circle = contact_count = 0
    while arbiter_address:
        arbiter = row(CP_ARBITER, arbiter_address, 0)
        is_body_a = arbiter.body_a == body_state.body
        shape = arbiter.shape_a if is_body_a else arbiter.shape_b
        surface = arbiter.shape_b if is_body_a else arbiter.shape_a
        proxy = get_convex_proxy(shape, False)
        if (
            proxy.vertex_count != 1
            or abs(get_vertex(proxy, 0) - body.local_centre) > DISTANCE_EPSILON
            or not get_shape_index(world, surface)
            or get_shape(shape).surface_velocity != 0j
            or is_dynamic(get_shape_body(surface))
            or circle not in (0, shape)
        ):
            return False
        circle = shape
        contact_count = add_circle_contact(world, circle, surface, contact_count)
        arbiter_address = arbiter.next_of_a if is_body_a else arbiter.next_of_b
    solve_circle_contacts(world, circle, contact_count)
    return True
