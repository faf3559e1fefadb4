"""Chipmunk's pre-solve and separate callbacks, and queries of the current contacts.

The input is an arbiter: Chipmunk's contact manifold for two shapes. The pre-solve callback filters
it (ignored objects, elevation, one-way platforms, internal edges), sets its restitution and queues
its events. A contact that crepe filters out is SKIPPED for one step, and tested again in the next.
"""

import numpy as np
from numpy.typing import NDArray

from crepe.native.jit import Record, callback, helper, kernel, row
from crepe.native.vector_math import dot
from crepe.physics.kernels.accessors import (
    can_collide,
    elevations_overlap,
    get_body,
    get_body_state,
    get_convex_proxy,
    get_deep_penetration,
    get_point_velocity,
    get_shape,
    get_shape_body,
    get_shape_index,
    get_shape_state,
    get_space,
    is_dynamic,
    is_ignoring,
)
from crepe.physics.kernels.chipmunk_layout import CP_ARBITER, CP_CONTACT, FIRST_COLLISION
from crepe.physics.kernels.contact_events import enqueue_contact_event, has_contact_listener
from crepe.physics.kernels.convex_distance import compute_separation
from crepe.physics.kernels.internal_edges import get_internal_edge_normal
from crepe.physics.kernels.layout import (
    ENTER,
    EXIT,
    HAS_RESTITUTION,
    LANDED,
    REPORTED,
    SHAPE,
    SKIPPED,
    WORLD,
)
from crepe.physics.kernels.one_way import filter_one_way_contact
from crepe.physics.kernels.restitution import combine_restitution, compute_effective_restitution

_HEAVY_IMPACT_MASS_RATIO = 15.0
"""A new contact with a higher mass ratio makes the next step measure its need for substeps."""
_MIN_NORMAL_SNAP_COSINE = 0.99
"""A box that rocks on a seam reports its own normal. One this close to the true normal is fixed."""


@helper
def _get_approach_speed(a: Record, b: Record, point: complex, normal: complex) -> float:
    return dot(get_point_velocity(a, point) - get_point_velocity(b, point), normal)


@helper
def _filter_internal_edges(world: Record, arbiter: Record, is_surface_a: bool) -> bool:
    """Return True if a dynamic body touches a static or kinematic shape at internal edges only.

    It also corrects the arbiter's normal at a seam, and sets `deeply_penetrating`.
    """
    a, b = get_body(arbiter.body_a), get_body(arbiter.body_b)
    surface, shape = arbiter.shape_a, arbiter.shape_b
    if not is_surface_a:
        surface, shape = shape, surface
    normal = arbiter.normal if is_surface_a else -arbiter.normal
    body_state = get_body_state(world, shape)
    has_real_contact = False
    for index in range(arbiter.count):
        contact = row(CP_CONTACT, arbiter.contacts, index)
        on_a, on_b = a.centre + contact.offset_a, b.centre + contact.offset_b
        if dot(on_a - on_b, arbiter.normal) > get_deep_penetration(body_state):
            body_state.deeply_penetrating = True
        point = on_a if is_surface_a else on_b
        true_normal = get_internal_edge_normal(world, surface, shape, point, normal)
        # A body that CCD has stopped at a seam may have no other contact to stop its fall.
        is_stopped_at_seam = body_state.toi_fraction < 1.0 and true_normal != 0j
        has_real_contact |= true_normal == 0j or is_stopped_at_seam
        if dot(true_normal, normal) > _MIN_NORMAL_SNAP_COSINE or is_stopped_at_seam:
            arbiter.normal = true_normal if is_surface_a else -true_normal
    return not has_real_contact


@helper
def _renew_ignore(world: Record, shape: int, other: int) -> bool:
    """Return whether `shape` ignores `other`. If so, it does until they no longer overlap."""
    if not is_ignoring(world, shape, other):
        return False
    body_state = get_body_state(world, shape)
    body_state.ignore_steps = max(body_state.ignore_steps, 2.0)
    return True


@helper
def _report_exit(world: Record, arbiter: Record) -> None:
    """Queue an EXIT if the ENTER was reported, and neither shape has been removed."""
    a, b = arbiter.shape_a, arbiter.shape_b
    if arbiter.flags & REPORTED and get_shape_index(world, a) and get_shape_index(world, b):
        enqueue_contact_event(world, EXIT, a, b, 0j, 0j, 0.0)
    arbiter.flags &= ~REPORTED


@helper
def _filter_contact(world: Record, arbiter: Record) -> bool:
    """Return True if the solver must skip `arbiter` in this step."""
    shape_a, shape_b = arbiter.shape_a, arbiter.shape_b
    is_skipped = world.any_ignoring_body and (
        _renew_ignore(world, shape_a, shape_b) or _renew_ignore(world, shape_b, shape_a)
    )
    if not elevations_overlap(world, shape_a, shape_b):
        is_skipped = True
        _report_exit(world, arbiter)
    if is_skipped:
        arbiter.flags &= ~LANDED
        return True
    if world.any_one_way and filter_one_way_contact(world, arbiter):
        return True
    is_b_dynamic = is_dynamic(get_body(arbiter.body_b))
    if is_dynamic(get_body(arbiter.body_a)) == is_b_dynamic:
        return False
    is_sensor = get_shape(shape_a).sensor or get_shape(shape_b).sensor
    return not is_sensor and _filter_internal_edges(world, arbiter, is_b_dynamic)


@helper
def _discard_expired_impulses(space: Record, arbiter: Record) -> None:
    """Chipmunk keeps the arbiter of two bodies that separated just before they fell asleep.

    It then reads their warm-start impulses from a buffer that other contacts have since reused.
    """
    if space.stamp - arbiter.stamp > space.persistence:
        for index in range(arbiter.count):
            contact = row(CP_CONTACT, arbiter.contacts, index)
            contact.normal_impulse = contact.tangent_impulse = 0.0


@callback("void(i8, i8, i8)")
def on_pre_solve(arbiter_address: int, _space: int, world_address: int) -> None:
    arbiter = row(CP_ARBITER, arbiter_address, 0)
    world = row(WORLD, world_address, 0)
    _discard_expired_impulses(get_space(world), arbiter)
    a, b = get_body(arbiter.body_a), get_body(arbiter.body_b)
    shape_a, shape_b = arbiter.shape_a, arbiter.shape_b
    if arbiter.flags & SKIPPED:
        arbiter.flags ^= SKIPPED
        arbiter.process = True
    if not arbiter.process:  # a pymunk handler rejected it
        for shape in (shape_a, shape_b):
            if get_shape_state(world, shape).body:
                get_body_state(world, shape).has_rejected_contact = True
        return
    if _filter_contact(world, arbiter):
        arbiter.flags |= SKIPPED
        arbiter.process = False
        return
    if arbiter.state == FIRST_COLLISION and is_dynamic(a) and is_dynamic(b):
        max_mass, min_mass = max(a.mass, b.mass), min(a.mass, b.mass)
        world.has_heavy_impact |= max_mass > _HEAVY_IMPACT_MASS_RATIO * min_mass
    restitution = combine_restitution(shape_a, shape_b)
    arbiter.flags = (
        arbiter.flags | HAS_RESTITUTION if restitution else arbiter.flags & ~HAS_RESTITUTION
    )
    needs_event = (
        world.has_listeners
        and not arbiter.flags & REPORTED
        and has_contact_listener(world, shape_a, shape_b)
    )
    if not (restitution or needs_event):
        return
    normal = arbiter.normal
    mean_point = 0j
    speed = -1e300
    for index in range(arbiter.count):
        contact = row(CP_CONTACT, arbiter.contacts, index)
        point = (a.centre + contact.offset_a + b.centre + contact.offset_b) * 0.5
        mean_point += point * (1.0 / arbiter.count)
        speed = max(speed, _get_approach_speed(a, b, point, normal))
    if restitution:
        world.any_contact_restitution = True
        arbiter.restitution = compute_effective_restitution(
            world, shape_a, shape_b, normal, restitution, speed
        )
    if needs_event and enqueue_contact_event(
        world, ENTER, shape_a, shape_b, mean_point, normal, speed
    ):
        arbiter.flags |= REPORTED


@callback("void(i8, i8, i8)")
def on_separate(arbiter_address: int, _space: int, world_address: int) -> None:
    arbiter = row(CP_ARBITER, arbiter_address, 0)
    _report_exit(row(WORLD, world_address, 0), arbiter)
    arbiter.flags = 0


@kernel("Tuple((f8, c16, c16, f8))(i8, i8, i8)")
def measure_shape_pair(
    world_address: int, shape_index_a: int, shape_index_b: int
) -> tuple[float, complex, complex, float]:
    """Return the separation, the closest point on a, the normal to b, and the approach speed.

    The separation is 1e300 if the shapes cannot collide.
    """
    world = row(WORLD, world_address, 0)
    a = row(SHAPE, world.shapes, shape_index_a).shape
    b = row(SHAPE, world.shapes, shape_index_b).shape
    separation, normal, point = compute_separation(
        get_convex_proxy(b, True), 0j, 1 + 0j, get_convex_proxy(a, True)
    )
    speed = _get_approach_speed(get_shape_body(a), get_shape_body(b), point, normal)
    return separation if can_collide(world, a, b) else 1e300, point, normal, speed


@kernel("i8[::1](i8, i8)")
def get_contact_shape_indices(world_address: int, body_address: int) -> NDArray[np.int64]:
    """Return the row of SHAPE of the other shape in each of a body's contacts."""
    world = row(WORLD, world_address, 0)
    shape_indices = np.empty(0, np.int64)
    for _ in range(2):  # the first pass only counts them
        arbiter_address = get_body(body_address).first_arbiter
        count = 0
        while arbiter_address:
            arbiter = row(CP_ARBITER, arbiter_address, 0)
            is_body_a = arbiter.body_a == body_address
            shape_index = get_shape_index(world, arbiter.shape_b if is_body_a else arbiter.shape_a)
            if count < len(shape_indices):
                shape_indices[count] = shape_index
            count += shape_index != 0
            arbiter_address = arbiter.next_of_a if is_body_a else arbiter.next_of_b
        if count != len(shape_indices):
            shape_indices = np.empty(count, np.int64)
    return shape_indices
