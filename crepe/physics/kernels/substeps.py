"""Adaptive substepping: chooses each step's substep count from the state of the scene alone.

The inputs are the last step's joint loads and contacts. A force along a lever acts like a spring
(geometric stiffness): tension swings a link of a chain back, and a load tips a box of a column
over. A substep must be short relative to the period of that motion, or the solver's error grows.
The *phase* is the angular frequency of that motion times the step's length, and a *demand* is the
substep count that one trigger needs. The count is the largest demand of these triggers:

| Trigger                                   | Function                 |
|-------------------------------------------|--------------------------|
| Tension or position error in a joint      | `_get_load_demand`       |
| A heavy body that hangs from light links  | `_get_mass_ratio_demand` |
| A column of boxes                         | `_add_column_loads`      |
| A load on a slender post, or a heavy load | `_classify_contacts`     |
| A body that jitters and cannot sleep      | `track_jitter`           |

A pile is braced on both sides, so it needs no substeps unless it jitters. The count rises at once
and falls gradually (hysteresis). The constants are tuned on benchmarks/quality.
"""

import math

from crepe.native.jit import Record, helper, row
from crepe.native.vector_math import cross, dot, length, unit
from crepe.physics.kernels.accessors import (
    get_arbiter,
    get_body,
    get_shape_state,
    get_solved_arbiters,
    get_space,
    is_dynamic,
)
from crepe.physics.kernels.chipmunk_layout import CP_CONSTRAINT, CP_CONTACT
from crepe.physics.kernels.joint_projection import get_anchored_constraint, get_rest_length
from crepe.physics.kernels.joints import get_mean_load
from crepe.physics.kernels.layout import BODY, JOINT, ROD, ROPE

# Scheduling
_MAX_SUBSTEPS = 8  # at 60 Hz and above; it scales with a longer step
_MAX_SCALED_STEP = 1 / 15  # seconds: the step length at which that scaling stops
_MEASUREMENT_INTERVAL = 4  # steps
_JITTER_TRACKING_STEP = 1  # within the interval
_MEASUREMENT_STEP = 2  # within the interval. The second step is the first that has contacts.
_HOLD_STEPS = 32  # the count falls by at most a third, and no more often than this

# Joints
_JOINT_PHASE_THRESHOLD = 1.0  # radians per step, up to which no substeps are needed
_JOINT_PHASE_PER_SUBSTEP = 0.5  # radians
_MAX_JOINT_ERROR = 0.01  # metres
_HEAVY_JOINT_MASS_RATIO = 12.0  # across a joint; a single step cannot solve a higher one
_MAX_SEARCHED_CONSTRAINTS = 16  # of one body

# Stacks
_CONTACT_PHASE_THRESHOLD = 0.42  # radians per step, up to which no substeps are needed
_CONTACT_PHASE_PER_SUBSTEP = 0.3  # radians
_MIN_SUPPORT_COSINE = 0.7  # between a contact's normal and gravity; with less, it braces a side
_LEFT, _RIGHT, _BOTH_SIDES = 1, 2, 3
_MAX_COLUMN_OFFSET = 0.12  # of a box from the one below, as a fraction of its `min_extent`
_MAX_COLUMN_SPIN = 0.3  # rad/s
_MAX_COLUMN_HEIGHT = 64  # bodies
_MIN_POST_SLENDERNESS = 2.0
_MAX_POST_LOAD_FACTOR = 10.0  # times the mass directly on it, so that an impact counts for little
_HEAVY_CONTACT_MASS_RATIO = 5.0  # above it, one body's weight on another counts in any arrangement
_HEAVY_LOAD_FACTOR = 1.5  # one such body rocks more than a column of the same weight
_CRUSHING_MASS_RATIO = 50.0  # above it, such a contact also needs more solver iterations
_CRUSHING_ITERATION_FACTOR = 3

# Jitter
_MAX_JITTER_DISTANCE = 0.02  # metres: a body that moves farther is not jittering
_JITTER_SCORE_INCREMENT = 2  # for a measurement with speed; one without subtracts 1
_JITTER_SCORE_THRESHOLD = 30
_JITTER_HOLD_MEASUREMENTS = 60  # for which a body that has stopped still counts, unless it sleeps
_MIN_JITTER_SUBSTEPS = 4


@helper
def _get_step_scale(world: Record) -> float:
    """Return the step's length in sixtieths of a second."""
    return float(60.0 * min(world.dt, _MAX_SCALED_STEP))


@helper
def _get_max_substeps(world: Record) -> int:
    return round(_MAX_SUBSTEPS * max(_get_step_scale(world), 1.0))


@helper
def _get_lever_compliance(body: Record, anchor: complex) -> float:
    """Return the squared angular frequency of `body` about its `anchor`, per newton of tension."""
    if not body.inverse_moment:
        return 0.0
    arm_length = length(anchor - body.local_centre)
    return float(arm_length / (body.moment + body.mass * arm_length * arm_length))


@helper
def _get_max_jointed_mass(body_address: int, excluded_address: int) -> float:
    """Return the largest mass that is jointed to the body, except the excluded body's; or 0."""
    address = get_body(body_address).first_constraint
    max_mass = 0.0
    for _ in range(_MAX_SEARCHED_CONSTRAINTS):
        if not address:
            break
        constraint = row(CP_CONSTRAINT, address, 0)
        is_body_a = constraint.a == body_address
        other_address = constraint.b if is_body_a else constraint.a
        if other_address != excluded_address:
            max_mass = max(max_mass, get_body(other_address).mass)
        address = constraint.next_of_a if is_body_a else constraint.next_of_b
    return max_mass


@helper
def _get_mass_ratio_demand(light_address: int, heavy_address: int) -> float:
    """Return the demand at 60 Hz of a heavy body that hangs only from a chain of light ones."""
    light, heavy = get_body(light_address), get_body(heavy_address)
    if not is_dynamic(heavy) or heavy.mass <= _HEAVY_JOINT_MASS_RATIO * light.mass:
        return 0.0
    anchor_mass = _get_max_jointed_mass(heavy_address, light_address)
    has_other_anchor = _HEAVY_JOINT_MASS_RATIO * anchor_mass > heavy.mass
    if has_other_anchor or not _get_max_jointed_mass(light_address, heavy_address):
        return 0.0
    return 0.5 * math.sqrt(heavy.mass * light.inverse_mass)


@helper
def _get_load_demand(world: Record, joint: Record, constraint: Record) -> float:
    """Return the larger of the demands of the joint's tension and of its position error."""
    a, b = get_body(constraint.a), get_body(constraint.b)
    compliance = _get_lever_compliance(a, constraint.anchor_a)
    compliance += _get_lever_compliance(b, constraint.anchor_b)
    if joint.projection_type in (ROD, ROPE):
        compliance += (a.inverse_mass + b.inverse_mass) / get_rest_length(joint)
    tension, _ = get_mean_load(world, joint)
    phase = math.sqrt(tension * compliance) * world.dt
    tension_demand = phase / _JOINT_PHASE_PER_SUBSTEP if phase > _JOINT_PHASE_THRESHOLD else 1.0
    # The error is proportional to the square of the substep's length.
    error_demand = world.substep_count * math.sqrt(joint.position_error / _MAX_JOINT_ERROR)
    return float(max(error_demand, tension_demand))


@helper
def _is_dynamic_with_contact(body: Record) -> bool:
    return bool(is_dynamic(body) and body.first_arbiter)


@helper
def _measure_joint_demand(world: Record) -> int:
    """Return the largest demand of the awake projected joints."""
    max_substeps = _get_max_substeps(world)
    demand = 1.0
    for index in range(1, world.joint_count):
        joint = row(JOINT, world.joints, index)
        if not joint.projection_type:
            continue
        constraint = get_anchored_constraint(joint)
        a, b = get_body(constraint.a), get_body(constraint.b)
        if a.sleeping or b.sleeping:
            continue
        load_demand = 1.0  # the friction of a contact damps the oscillation
        if not (_is_dynamic_with_contact(a) or _is_dynamic_with_contact(b)):
            load_demand = min(_get_load_demand(world, joint, constraint), max_substeps)
        # A load counts once it has lasted three measurements, so that an impact does not.
        history = joint.substep_demands
        demand = max(demand, min(load_demand, history[0], history[1]))
        history[0], history[1] = math.ceil(load_demand), history[0]
        # A mass ratio counts at once, because substeps are too late once the chain has stretched.
        light, heavy = constraint.a, constraint.b
        if a.mass >= b.mass:
            light, heavy = heavy, light
        demand = max(demand, _get_mass_ratio_demand(light, heavy) * _get_step_scale(world))
    return math.ceil(min(demand, max_substeps))


@helper
def _get_slenderness(arbiter: Record, lower_state: Record, up: complex) -> float:
    """Return the contact's height above the lower body's centre, over that body's `min_extent`.

    It is 0 for a jointed body.
    """
    contact = row(CP_CONTACT, arbiter.contacts, 0)
    offset = contact.offset_a if arbiter.body_a == lower_state.body else contact.offset_b
    is_jointed = get_body(lower_state.body).first_constraint
    return 0.0 if is_jointed else float(dot(offset, up) / lower_state.min_extent)


@helper
def _get_supported_mass(world: Record, arbiter: Record) -> float:
    """Return the mass whose weight equals the normal force of a two-point contact."""
    space = get_space(world)
    first, second = row(CP_CONTACT, arbiter.contacts, 0), row(CP_CONTACT, arbiter.contacts, 1)
    return float((first.normal_impulse + second.normal_impulse) / space.dt / length(space.gravity))


@helper
def _classify_contacts(world: Record, body_count: int, up: complex) -> None:
    """Set each body's `braced_sides`, `support_row`, `post_load`, and `load_mass` of heavy bodies.

    It also sets `world.has_crushing_load`.
    """
    for index in range(1, body_count):
        body_state = row(BODY, world.bodies, index)
        body_state.support_row = body_state.braced_sides = 0
        body_state.load_mass = body_state.post_load = 0.0
    arbiters = get_solved_arbiters(world)
    for index in range(arbiters.count):
        arbiter = get_arbiter(arbiters, index)
        row_a = get_shape_state(world, arbiter.shape_a).body
        row_b = get_shape_state(world, arbiter.shape_b).body
        cosine = dot(arbiter.normal, up)
        if abs(cosine) < _MIN_SUPPORT_COSINE:
            side = _LEFT if cross(up, arbiter.normal) > 0.0 else _RIGHT
            row(BODY, world.bodies, row_a).braced_sides |= side
            row(BODY, world.bodies, row_b).braced_sides |= _BOTH_SIDES - side
            continue
        lower_row, upper_row = row_a, row_b
        lower, upper = get_body(arbiter.body_a), get_body(arbiter.body_b)
        if cosine < 0.0:
            lower_row, upper_row = upper_row, lower_row
            lower, upper = upper, lower
        if not (lower_row and upper_row and is_dynamic(lower) and is_dynamic(upper)):
            continue
        lower_state = row(BODY, world.bodies, lower_row)
        upper_state = row(BODY, world.bodies, upper_row)
        is_crushed = upper.mass > _CRUSHING_MASS_RATIO * lower.mass and not lower.first_constraint
        world.has_crushing_load |= is_crushed
        is_stacked = arbiter.count == 2 and abs(upper.spin) < _MAX_COLUMN_SPIN
        offset = abs(cross(up, upper.centre - lower.centre))
        heavy_ratio = _HEAVY_CONTACT_MASS_RATIO
        if lower.first_constraint:  # a joint keeps it from being squeezed out
            heavy_ratio = _HEAVY_CONTACT_MASS_RATIO**2
        if is_stacked and offset < _MAX_COLUMN_OFFSET * upper_state.min_extent:
            upper_state.support_row = lower_row
        elif is_stacked and _get_slenderness(arbiter, lower_state, up) > _MIN_POST_SLENDERNESS:
            mass = min(_get_supported_mass(world, arbiter), _MAX_POST_LOAD_FACTOR * upper.mass)
            lower_state.post_load += mass * _get_slenderness(arbiter, lower_state, up)
        elif upper.mass > heavy_ratio * lower.mass and upper_state.gravity_scale > 0.0:
            lower_state.load_mass += _HEAVY_LOAD_FACTOR * upper.mass


@helper
def _add_column_loads(world: Record, body_count: int) -> None:
    """Add each body's mass to the `load_mass` of its column below, down to a braced body."""
    for index in range(1, body_count):
        body_state = row(BODY, world.bodies, index)
        if body_state.support_row and body_state.braced_sides != _BOTH_SIDES:
            mass = get_body(body_state.body).mass * max(body_state.gravity_scale, 0.0)
            for _ in range(_MAX_COLUMN_HEIGHT):
                if not body_state.support_row or body_state.braced_sides == _BOTH_SIDES:
                    break
                body_state = row(BODY, world.bodies, body_state.support_row)
                body_state.load_mass += mass


@helper
def _measure_contact_demand(world: Record, body_count: int) -> int:
    """Return the demand of the body that tips fastest under its load."""
    gravity = get_space(world).gravity
    world.has_crushing_load = False
    if gravity == 0j or not get_solved_arbiters(world).count:
        return 1
    _classify_contacts(world, body_count, -unit(gravity))
    _add_column_loads(world, body_count)
    max_compliance = 0.0  # the squared angular frequency, per m/s² of gravity
    for index in range(1, body_count):
        body_state = row(BODY, world.bodies, index)
        if body_state.braced_sides != _BOTH_SIDES:
            body_state.load_mass += body_state.post_load
        if body_state.load_mass:
            body = get_body(body_state.body)
            # A body that cannot rotate is still slow to converge under a heavy one.
            inverse_moment = body.inverse_moment or body.inverse_mass / body_state.min_extent**2
            compliance = 2.0 * body_state.load_mass * body_state.min_extent * inverse_moment
            max_compliance = max(max_compliance, compliance)
    phase = math.sqrt(max_compliance * length(gravity)) * world.dt
    if phase > _CONTACT_PHASE_THRESHOLD:
        return math.ceil(min(phase / _CONTACT_PHASE_PER_SUBSTEP, _get_max_substeps(world)))
    return 1


@helper
def track_jitter(world: Record, body_state: Record, body: Record) -> None:
    """After a step, detect a body that keeps a speed without moving, and so cannot sleep."""
    if world.step_count % _MEASUREMENT_INTERVAL != _JITTER_TRACKING_STEP:
        return
    if not (
        body_state.can_sleep and is_dynamic(body) and (body.first_arbiter or body.first_constraint)
    ):
        return
    offset = body.centre - body_state.jitter_origin
    if body.sleeping or dot(offset, offset) > _MAX_JITTER_DISTANCE**2:
        body_state.jitter_origin = body.centre
        body_state.jitter_score = 0
    elif dot(body.velocity, body.velocity) > get_space(world).idle_speed ** 2:
        body_state.jitter_score += _JITTER_SCORE_INCREMENT
        if body_state.jitter_score > _JITTER_SCORE_THRESHOLD:
            body_state.jitter_score = _JITTER_SCORE_THRESHOLD + _JITTER_HOLD_MEASUREMENTS
    else:
        body_state.jitter_score = max(body_state.jitter_score - 1, 0)
    if body_state.jitter_score > _JITTER_SCORE_THRESHOLD:
        world.jitter_end_step = world.step_count + _MEASUREMENT_INTERVAL


@helper
def get_iteration_factor(world: Record) -> int:
    """Return the multiplier of the solver's iteration count.

    A body on a far lighter one rocks unless the solver converges, even with substeps. A long beam
    of welds is unstable at that many iterations, so loaded joints disable the multiplier.
    """
    return _CRUSHING_ITERATION_FACTOR if world.has_crushing_load and world.joint_demand <= 1 else 1


@helper
def choose_substep_count(world: Record, body_count: int) -> int:
    """Return the substep count of the coming step. Call it exactly once for each step."""
    world.step_count += 1
    world.substep_hold_steps -= 1
    last_count = max(world.substep_count, 1)
    has_heavy_impact = world.has_heavy_impact
    world.has_heavy_impact = False
    if world.step_count % _MEASUREMENT_INTERVAL != _MEASUREMENT_STEP:
        # Between measurements, only a heavy impact changes the count, and only upwards.
        demand = _measure_contact_demand(world, body_count) if has_heavy_impact else 1
        if demand > last_count:
            world.substep_hold_steps = _HOLD_STEPS
        return int(max(demand, last_count))
    world.joint_demand = _measure_joint_demand(world)
    demand = max(world.joint_demand, _measure_contact_demand(world, body_count))
    if world.step_count < world.jitter_end_step:
        demand = min(max(2 * demand, _MIN_JITTER_SUBSTEPS), _get_max_substeps(world))
    if demand < last_count and world.substep_hold_steps > 0:
        return int(last_count)
    world.substep_hold_steps = _HOLD_STEPS
    return int(max(demand, last_count * 2 // 3))
