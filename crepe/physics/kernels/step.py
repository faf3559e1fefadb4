"""The physics step: Chipmunk's step, with crepe's passes before and after it.

`step_world` takes the WORLD, BODY and JOINT records, and runs these stages:

1. Validate each body, and apply its limits and forces (integration.py).
2. Choose the substep count (substeps.py).
3. For each substep: project the joints (joint_projection.py), clamp motion at joint limits
   (joints.py) and at impacts (ccd.py), rescale the warm-start impulses (warm_starting.py), and call
   cpSpaceStep. That calls back into broad_phase.py, contact_callbacks.py and restitution.py.
4. Run the circle contact solver and the elevation step, and copy the poses to the transforms.

It is one kernel that holds the GIL, so neither a signal nor another thread can interrupt it.
"""

import math

from crepe.core.kernels.layout import TRANSFORM
from crepe.native.jit import Record, call_c, helper, kernel, row
from crepe.native.vector_math import dot
from crepe.physics.kernels.aabb_tree import rebalance_new_leaves
from crepe.physics.kernels.accessors import get_body, get_space, is_dynamic, wake_body
from crepe.physics.kernels.ccd import (
    MAX_SWEPT_KINEMATIC_SHAPES,
    classify_ccd_body,
    count_kinematic_shapes,
    solve_ccd,
)
from crepe.physics.kernels.ccd_candidates import reset_translation_bounds
from crepe.physics.kernels.chipmunk_layout import CP_ARRAY, CP_TREE
from crepe.physics.kernels.circle_contact_solver import try_circle_solver
from crepe.physics.kernels.elevation import step_elevation
from crepe.physics.kernels.integration import apply_flight_forces, apply_velocity_limits
from crepe.physics.kernels.joint_projection import project_joints
from crepe.physics.kernels.joints import accumulate_joint_loads, clamp_to_joint_limits
from crepe.physics.kernels.layout import BODY, WORLD
from crepe.physics.kernels.point_projectile import record_last_motion
from crepe.physics.kernels.substeps import choose_substep_count, get_iteration_factor, track_jitter
from crepe.physics.kernels.warm_starting import rescale_impulses

_MAX_FINITE_MAGNITUDE = 1e15  # a larger state counts as non-finite
_DIVERGENCE_SPEED = 4000.0  # m/s and rad/s. Only a diverging solver gives a jointed body more.
_SLEEP_CHECK_INTERVAL = 8  # steps. Chipmunk's search for islands costs a quarter of a step.
_PLANNING_PASS = -1  # the index of the pass before substep 0


@helper
def _get_l1_norm(vector: complex) -> float:
    return abs(vector.real) + abs(vector.imag)


@helper
def _is_state_finite(body: Record) -> bool:
    magnitude = _get_l1_norm(body.centre) + _get_l1_norm(body.velocity + body.bias_velocity)
    magnitude = magnitude + abs(body.angle) + abs(body.spin + body.bias_spin)
    acceleration = (
        _get_l1_norm(body.force) * body.inverse_mass + abs(body.torque) * body.inverse_moment
    )
    return bool(magnitude + acceleration < _MAX_FINITE_MAGNITUDE)


@helper
def _update_idle_time(world: Record, body: Record, idle_speed: float) -> None:
    """Update the sleep timer, as Chipmunk does in a step that checks for sleep."""
    angular_term = body.spin**2 * body.moment * body.inverse_mass if body.spin else 0.0
    is_moving = dot(body.velocity, body.velocity) + angular_term > idle_speed**2
    body.idle_time = 0.0 if is_moving else body.idle_time + world.dt


@helper
def _prepare_bodies(world: Record, body_count: int) -> bool:
    """Apply each body's limits and forces. Stop and return False at a non-finite body."""
    gravity = get_space(world).gravity
    kinematic_shape_count = 0
    world.any_ignoring_body = False
    for index in range(1, body_count):
        body_state = row(BODY, world.bodies, index)
        if body_state.body:
            body = get_body(body_state.body)
            if not _is_state_finite(body):
                return False
            kinematic_shape_count += count_kinematic_shapes(body)
            world.any_ignoring_body |= body_state.ignore_steps > 0.0
            body_state.is_ballistic = False
            apply_velocity_limits(body_state, body)
            if is_dynamic(body):
                apply_flight_forces(world, body_state, body, gravity)
    world.kinematic_list_overflow = kinematic_shape_count > MAX_SWEPT_KINEMATIC_SHAPES
    return True


@helper
def _run_ccd(world: Record, body_count: int) -> None:
    """Clamp the motion of the coming step or substep wherever it would tunnel."""
    world.swept_aabb_count = 0
    world.max_travel = 0.0
    reset_translation_bounds(world)
    for index in range(1, body_count):
        body_state = row(BODY, world.bodies, index)
        if body_state.body:
            if body_state.lock_x or body_state.lock_y:
                apply_velocity_limits(body_state, get_body(body_state.body))
            classify_ccd_body(world, body_state)
            if body_state.is_ballistic:
                body_state.needs_ccd = False
            else:
                body_state.toi_fraction = 1.0
    solve_ccd(world, body_count)


@helper
def _step_space(world: Record, body_count: int) -> None:
    """Call cpSpaceStep for `world.dt`."""
    space = get_space(world)
    rescale_impulses(world, body_count)
    skips_sleep_check = (
        space.stamp % _SLEEP_CHECK_INTERVAL and not row(CP_ARRAY, space.sleeping_islands, 0).count
    )
    for index in range(1, body_count):
        body_state = row(BODY, world.bodies, index)
        if body_state.needs_wake:
            wake_body(world, body_state.body)
        body_state.needs_wake = False
        # The contact callbacks set these again.
        body_state.deeply_penetrating = False
        body_state.has_rejected_contact = body_state.has_inelastic_contact = False
        if skips_sleep_check and body_state.body and is_dynamic(get_body(body_state.body)):
            _update_idle_time(world, get_body(body_state.body), space.idle_speed)
    static_tree = row(CP_TREE, space.static_tree, 0)
    static_leaves = row(CP_ARRAY, static_tree.leaves, 0)
    old_leaf_count = static_leaves.count
    sleep_time, iterations = space.sleep_time, space.iterations
    space.sleep_time = math.inf if skips_sleep_check else sleep_time
    space.iterations *= get_iteration_factor(world)
    call_c(world.step, world.space, world.dt)
    space.sleep_time, space.iterations = sleep_time, iterations
    if static_leaves.count > old_leaf_count:  # bodies have fallen asleep
        rebalance_new_leaves(static_tree, static_leaves.count - old_leaf_count)


@helper
def _save_step_inputs(world: Record, body_count: int) -> None:
    """Save the forces, which each substep clears, and the bias velocities, which CCD changes."""
    for index in range(1, body_count):
        body_state = row(BODY, world.bodies, index)
        if body_state.body:
            body = get_body(body_state.body)
            body_state.step_force, body_state.step_torque = body.force, body.torque
            body_state.step_bias_velocity = body.bias_velocity
            body_state.step_bias_spin = body.bias_spin


@helper
def _select_ballistic_bodies(world: Record, body_count: int) -> None:
    """Keep the whole step's CCD result for the bodies that predictions model, and undo the rest.

    Those are the bodies in free flight or under the circle solver.
    """
    for index in range(1, body_count):
        body_state = row(BODY, world.bodies, index)
        body = get_body(body_state.body)
        if not (body_state.body and is_dynamic(body)):
            continue
        is_free = not (body.first_constraint or body.sleeping)
        body_state.is_ballistic = is_free and (
            body_state.used_circle_solver or not body.first_arbiter
        )
        if body_state.is_ballistic:
            body_state.step_velocity, body_state.step_spin = body.velocity, body.spin
            body_state.step_bias_velocity = body.bias_velocity
            body_state.step_bias_spin = body.bias_spin
        else:
            body.bias_velocity = body_state.step_bias_velocity
            body.bias_spin = body_state.step_bias_spin


@helper
def _restore_step_inputs(world: Record, body_count: int, elapsed: float) -> None:
    """Restore the forces for the substep that begins `elapsed` seconds into the step.

    A ballistic body accelerates, but its bias velocity makes it move as in a single step.
    """
    gravity = get_space(world).gravity
    for index in range(1, body_count):
        body_state = row(BODY, world.bodies, index)
        body = get_body(body_state.body)
        if not (body_state.body and is_dynamic(body)):
            continue
        body.force, body.torque = body_state.step_force, body_state.step_torque
        if body_state.is_ballistic and (body.first_arbiter or body.sleeping):
            body_state.is_ballistic = body_state.is_bullet and try_circle_solver(world, body_state)
        if body_state.is_ballistic:
            velocity_change = (gravity + body.force * body.inverse_mass) * elapsed
            spin_change = body.torque * body.inverse_moment * elapsed
            body.velocity = body_state.step_velocity + velocity_change
            body.bias_velocity = body_state.step_bias_velocity - velocity_change
            body.spin = body_state.step_spin + spin_change
            body.bias_spin = body_state.step_bias_spin - spin_change
        apply_velocity_limits(body_state, body)


@helper
def _run_substeps(world: Record, body_count: int) -> None:
    """Run `world.substep_count` substeps. With one, this is a plain step.

    With several, a planning pass first runs CCD for the whole step, for the ballistic bodies. It is
    part of the loop so that `_run_ccd` has one call site, which keeps compilation short.
    """
    step_dt = world.dt
    substep_count = world.substep_count
    for substep in range(_PLANNING_PASS if substep_count > 1 else 0, substep_count):
        is_planning = substep == _PLANNING_PASS
        if is_planning:
            _save_step_inputs(world, body_count)
        elif substep:
            _restore_step_inputs(world, body_count, substep * world.dt)
        if not is_planning and world.joint_count > 1:
            project_joints(world)
            clamp_to_joint_limits(world.joints, world.joint_count, world.dt)
        _run_ccd(world, body_count)
        if is_planning:
            _select_ballistic_bodies(world, body_count)
            world.dt = step_dt / substep_count
            continue
        _step_space(world, body_count)
        if substep_count > 1:
            accumulate_joint_loads(world, substep)
    world.dt = step_dt


@helper
def _finalize_bodies(world: Record, body_count: int) -> bool:
    """Post-process each body, and copy its pose to its transform. Return whether all are finite."""
    are_all_finite = True
    world.sleeping_count = world.swept_aabb_count = 0
    world.last_max_travel = 0.0
    for index in range(1, body_count):
        body_state = row(BODY, world.bodies, index)
        if not body_state.body:
            continue
        body = get_body(body_state.body)
        if (
            body.first_constraint
            and is_dynamic(body)
            and _get_l1_norm(body.velocity) + abs(body.spin) > _DIVERGENCE_SPEED
        ):
            body.velocity, body.spin = 0j, 0.0
            body_state.solver_diverged = world.solver_diverged = True
        if not _is_state_finite(body):
            are_all_finite = False
            continue
        if body.sleeping:
            world.sleeping_count += 1
            body.velocity = body.bias_velocity = body.force = 0j
            body.spin = body.bias_spin = body.torque = 0.0
        body_state.used_circle_solver = (
            body_state.is_bullet
            and is_dynamic(body)
            and (body_state.is_ballistic or world.substep_count == 1)
            and try_circle_solver(world, body_state)
        )
        if body_state.has_elevation and is_dynamic(body) and not body.sleeping:
            step_elevation(world, body_state)
        apply_velocity_limits(body_state, body)
        body_state.ignore_steps -= 1.0
        transform = row(TRANSFORM, world.transforms, body_state.transform)
        transform.position, transform.angle = body.origin, body.angle
        record_last_motion(world, body_state)
        track_jitter(world, body_state, body)
    return are_all_finite


@kernel("Tuple((b1, b1, i8))(i8, i8, i8, i8)")
def step_world(
    world_address: int, body_count: int, joints: int, joint_count: int
) -> tuple[bool, bool, int]:
    """Run one step. Return whether it ran, whether every body is finite, and the sleeping count.

    It does not run if a body is already non-finite. The caller must then call `clear_forces`.
    """
    world = row(WORLD, world_address, 0)
    if not _prepare_bodies(world, body_count):
        return False, False, world.sleeping_count
    world.joints, world.joint_count = joints, joint_count
    world.substep_count = choose_substep_count(world, body_count)
    _run_substeps(world, body_count)
    are_all_finite = _finalize_bodies(world, body_count)
    return True, are_all_finite, world.sleeping_count


@kernel("i8(i8, i8)")
def find_non_finite_body(world_address: int, body_count: int) -> int:
    """Return the row of the first body whose state is not finite, or 0."""
    world = row(WORLD, world_address, 0)
    for index in range(1, body_count):
        address = row(BODY, world.bodies, index).body
        if address and not _is_state_finite(get_body(address)):
            return index
    return 0


@kernel("void(i8, i8)")
def clear_forces(world_address: int, body_count: int) -> None:
    world = row(WORLD, world_address, 0)
    for index in range(1, body_count):
        address = row(BODY, world.bodies, index).body
        if address:
            body = get_body(address)
            body.force, body.torque = 0j, 0.0


@kernel("void(i8, b1)")
def clear_body_motion(body_address: int, clears_velocity: bool) -> None:
    """Clear the bias velocities, which must not survive a teleport.

    With `clears_velocity`, also clear the velocity, spin, force and torque.
    """
    body = get_body(body_address)
    body.bias_velocity, body.bias_spin = 0j, 0.0
    if clears_velocity:
        body.velocity = body.force = 0j
        body.spin = body.torque = 0.0
