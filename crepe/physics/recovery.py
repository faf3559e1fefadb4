"""Reconciles a world with its nodes, after an exception that came between any two statements.

Chipmunk's own state is always consistent, since a C call or a kernel cannot be interrupted. And
crepe holds the memory of a body, shape or constraint from before it is added to the space until
after it is removed. So what is intact can stay, and the rest is removed and created again.
"""

from crepe.core.node import Node
from crepe.physics.body import Body, RigidbodyState
from crepe.physics.chipmunk.shapes import is_in_space
from crepe.physics.fixture import Fixture, FixtureGroup, get_state_fixtures
from crepe.physics.joints.manager import JointManager
from crepe.physics.joints.state import JointState
from crepe.physics.query_buffers import QueryBuffers
from crepe.physics.world import World


def repair_world(world: World, nodes: list[Node]) -> None:
    """`nodes` are the living ones, and those that have been destroyed but not yet released."""
    world.space.clear_lock()
    if not world.is_initialized:
        world.reset_space()
    world.space.run_deferred_calls()
    world.query_buffers = QueryBuffers(world)
    world.update_table_addresses()
    world.joints.remove_all_constraints()
    world.joints = JointManager(world)
    rigidbodies = _collect_rigidbodies(nodes)
    fixtures = _collect_fixtures(nodes)
    joints = _collect_joints(nodes)
    bodies = {body: None for body in world.all_bodies if _is_body_intact(world, body, rigidbodies)}
    world.reset_pending_changes(bodies)
    _remove_broken_shapes(world, bodies, fixtures)
    _remove_broken_bodies(world, bodies, nodes)
    for rigidbody in rigidbodies:
        if rigidbody.body is None:
            world.add_body(rigidbody.node, rigidbody)
    for fixture in fixtures:
        world.attach_fixture(fixture)
        world.update_fixture(fixture)
    for body in list(world.all_bodies):
        if body.rigidbody is None and not body.fixtures:
            world.remove_body(body)
        else:
            world.mark_body_dirty(body)
    for joint in joints:
        world.joints.register_joint(joint)
    world.joints.mark_joints_dirty(joints)
    world.contacts.repair_state()
    if world.wrappers.is_enabled:
        world.create_wrappers()


def _collect_rigidbodies(nodes: list[Node]) -> dict[RigidbodyState, None]:
    """Recompute which rigidbodies are active, and return those."""
    rigidbodies: dict[RigidbodyState, None] = {}
    for node in nodes:
        for state in node.component_states:
            if isinstance(state, RigidbodyState):
                state.is_active = node.is_active and state.is_enabled
                if state.is_active:
                    rigidbodies[state] = None
    return rigidbodies


def _collect_fixtures(nodes: list[Node]) -> dict[Fixture, None]:
    """Recompute which fixtures are active, and return those. The others lose their bodies."""
    fixtures: dict[Fixture, None] = {}
    for node in nodes:
        for state in node.component_states:
            if isinstance(state, FixtureGroup):
                for collider in state.colliders.values():
                    state.bind_collider(collider)
            for fixture in get_state_fixtures(state):
                fixture.is_active = node.is_active and state.is_enabled
                if fixture.is_active:
                    fixtures[fixture] = None
                else:
                    fixture.clear_body()
    return fixtures


def _collect_joints(nodes: list[Node]) -> list[JointState]:
    """Clear every joint's constraints, and return the joints whose two ends are alive."""
    joints = []
    for node in nodes:
        for joint in [state for state in node.component_states if isinstance(state, JointState)]:
            joint.clear_constraints()
            if not node.is_alive:
                continue
            if joint.other_node is None or joint.other_node.is_alive:
                joints.append(joint)
            else:
                node.unregister_component(joint.component)
                joint.is_active = False
                joint.clear_node()
    return joints


def _is_body_intact(world: World, body: Body, rigidbodies: dict[RigidbodyState, None]) -> bool:
    node = body.node
    rigidbody = body.rigidbody
    if not (node.is_active and world.bodies_by_node.get(node) is body and body.is_in_space):
        return False
    if body in world.removal_queue.bodies:
        return False
    return rigidbody is None or (
        rigidbody in rigidbodies
        and rigidbody.body is body
        and rigidbody.body_type.value == body.get_type()
    )


def _has_intact_shapes(world: World, fixture: Fixture) -> bool:
    table = world.shapes
    return len(fixture.shape_rows) == len(fixture.component.geometry.parts) and all(
        table.fixtures[row] is fixture
        and table.shapes[row] not in world.removal_queue.shapes
        and is_in_space(table.shapes[row])
        for row in fixture.shape_rows
    )


def _remove_broken_shapes(
    world: World, bodies: dict[Body, None], fixtures: dict[Fixture, None]
) -> None:
    intact = {item for item in fixtures if item.body in bodies and _has_intact_shapes(world, item)}
    for fixture in fixtures.keys() - intact:
        fixture.clear_body()
    for body in bodies:
        body.fixtures = {fixture: None for fixture in body.fixtures if fixture in intact}
    used_rows = {row for fixture in intact for row in fixture.shape_rows}
    used_rows.add(world.prediction_body.shape_row)
    for row, shape in enumerate(world.shapes.shapes):
        if shape is not None and row not in used_rows:
            world.removal_queue.add_shape(shape)
            world.shapes.retire_row(row)
    world.shapes.retain_rows(used_rows)


def _remove_broken_bodies(world: World, bodies: dict[Body, None], nodes: list[Node]) -> None:
    for body in [body for body in world.all_bodies if body not in bodies]:
        if body.rigidbody is not None and body.rigidbody.body is body:
            body.rigidbody.unbind_body()
        world.queue_body_removal(body)
    world.bodies_by_node = {body.node: body for body in bodies}
    world.bodies_by_row = {body.row: body for body in bodies if body.row}
    for node in nodes:
        node_body = world.bodies_by_node.get(node)
        node.is_simulated = node_body is not None and node_body.rigidbody is not None
        for state in node.component_states:
            if isinstance(state, RigidbodyState) and state.body not in bodies:
                state.body = None
    world.bodies.retain_rows({world.prediction_body.body_row, *world.bodies_by_row})
    world.steered_bodies = {
        state: is_renewed
        for state, is_renewed in world.steered_bodies.items()
        if state.body in bodies
    }
