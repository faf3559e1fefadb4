"""Keeps a Chipmunk space consistent with a scene's objects, and steps it."""

import numpy as np
import pymunk

from crepe.core.context import Context
from crepe.core.guard import exclusive
from crepe.core.node import Node
from crepe.core.script_runner import ScriptState
from crepe.core.signals import Signal
from crepe.errors import SimulationError
from crepe.physics.body import Body, RigidbodyState
from crepe.physics.body_settings import sync_body_settings
from crepe.physics.chipmunk.deferred_removal import RemovalQueue
from crepe.physics.chipmunk.layout_check import check_struct_layouts
from crepe.physics.chipmunk.prediction_body import PredictionBody
from crepe.physics.chipmunk.shapes import get_aabb
from crepe.physics.chipmunk.space import Space
from crepe.physics.chipmunk.wrappers import WrapperCache
from crepe.physics.contacts import ContactListeners, ContactTracker
from crepe.physics.elevation import Landing
from crepe.physics.fixture import Fixture, get_node_fixtures
from crepe.physics.joints.manager import JointManager
from crepe.physics.kernels.layout import BODY, KINEMATIC, SWEPT_AABB, WORLD
from crepe.physics.layers import CollisionLayers
from crepe.physics.query_buffers import QueryBuffers
from crepe.physics.shape_table import ShapeTable
from crepe.table import Table, ensure_capacity
from crepe.vec import Vec2
lazy from crepe.physics.kernels import aabb_tree, step, synchronization


class World:
    """Changes accumulate, and `flush_changes` applies them before the next step or query."""

    shallow_attributes = ("swept_aabbs",)

    def __init__(
        self, context: Context, gravity: Vec2, wind: Vec2, vertical_gravity: float
    ) -> None:
        check_struct_layouts()
        self.context = context
        self.dt = 1.0 / context.clock.rate
        self.gravity = gravity
        self.wind = wind
        self.vertical_gravity = vertical_gravity
        self.colliders_changed = Signal[Node]()
        """A Collider of that node has become active or inactive."""
        self.contact_listeners = ContactListeners()
        self.record = np.zeros(1, WORLD)[0]
        """What kernels read, at `address`."""
        self.address: int = self.record.base.ctypes.data
        self.space = Space(self)
        self._scene_guard = context.guard
        self._create_contents()
        context.subtree_moved.connect(self._on_subtree_moved)
        context.subtree_activation_changing.connect(self._mark_joints_dirty)
        context.node_reparented.connect(self.reassign_fixtures)
        context.node_destroyed.connect(self._on_node_destroyed)
        context.scripts.activation_changed.connect(self._on_script_activation)

    @property
    def is_empty(self) -> bool:
        return not (self.all_bodies or self.joints.joints_by_node)

    @property
    def static_version(self) -> int | None:
        """It changes with any static body or shape. It is None if they may be changing."""
        is_changing = self._is_static_geometry_dirty or self.wrappers.is_enabled
        return None if is_changing else int(self.record["static_version"])

    def reset_space(self) -> None:
        """Make an empty world like a new one, so that results do not depend on its history."""
        self.is_initialized = False
        self.space.clear_space()
        self._create_contents()

    def _create_contents(self) -> None:
        self.is_dirty = False
        self.record.base[:] = 0
        self.generation = object()
        """It is replaced at each reset, after which versions count from 0 again."""
        self.layers = CollisionLayers()
        self.shapes = ShapeTable(self.layers)
        self.bodies = Table(BODY)
        self.prediction_body = PredictionBody(self.record, self.shapes, self.bodies)
        self.contacts = ContactTracker(self)
        self.query_buffers = QueryBuffers(self)
        self.joints = JointManager(self)
        self.wrappers = WrapperCache(self.space)
        self.removal_queue = RemovalQueue(self.address, self.space, self.wrappers)
        self.all_bodies: dict[Body, None] = {}
        self.bodies_by_node: dict[Node, Body] = {}
        self.bodies_by_row: dict[int, Body] = {}
        self.steered_bodies: dict[RigidbodyState, bool] = {}
        """Kinematic bodies under `move_to`, and whether it was called for the coming step."""
        self.sleeping_count = 0
        self._dirty_bodies: dict[Body, None] = {}
        self._moved_bodies: dict[Body, None] = {}
        self._pending_fixtures: dict[Fixture, Body] = {}
        self._retired_shape_rows: list[int] = []
        self._is_finite = True
        self._is_static_geometry_dirty = False
        self.swept_aabbs = np.zeros(0, SWEPT_AABB)
        self._kinematics = np.zeros(0, KINEMATIC)
        self.record["dt"] = self.dt
        self.space.connect_kernels(self.record, self.address)
        for table in (self.context.transforms, self.shapes, self.bodies):
            table.on_grow = self.update_table_addresses
        self.update_table_addresses()
        self.set_gravity(self.gravity)
        self.set_wind(self.wind)
        self.set_vertical_gravity(self.vertical_gravity)
        self.is_initialized = True

    def update_table_addresses(self) -> None:
        """Size the kernels' buffers for the tables, and write all their addresses to `record`."""
        record = self.record
        shape_capacity = len(self.shapes.rows)
        self.query_buffers.reserve_results(shape_capacity)  # for every hit of one ray
        if len(self.swept_aabbs) < 2 * shape_capacity:  # the second half is for predictions
            used_aabbs = self.swept_aabbs[: record["swept_aabb_count"]]
            self.swept_aabbs = ensure_capacity(used_aabbs, 2 * shape_capacity)
        self._kinematics = ensure_capacity(self._kinematics, len(self.bodies.rows))
        record["swept_aabbs"] = self.swept_aabbs.ctypes.data
        record["kinematics"] = self._kinematics.ctypes.data
        record["transforms"] = self.context.transforms.address
        record["bodies"] = self.bodies.address
        record["body_capacity"] = len(self.bodies.rows)
        record["shapes"] = self.shapes.address
        record["shape_capacity"] = shape_capacity

    # Settings

    @exclusive
    def set_gravity(self, gravity: Vec2) -> None:
        if tuple(gravity) != tuple(self.space.gravity):  # setting it wakes every body
            self.space.gravity = gravity
        self.gravity = gravity

    @exclusive
    def set_wind(self, wind: Vec2) -> None:
        if complex(*wind) != self.record["wind"]:
            self.record["wind"] = complex(*wind)
            rows = self.bodies.rows
            for row in np.flatnonzero(rows["drag"] * rows["body"]).tolist():
                self.bodies_by_row[row].wake_island()
        self.wind = wind

    def set_vertical_gravity(self, acceleration: float) -> None:
        self.vertical_gravity = self.record["vertical_gravity"] = acceleration

    @exclusive
    def set_collides(self, layer: str, other_layer: str, collides: bool) -> None:
        self.layers.set_collides(layer, other_layer, collides)
        for fixture in dict.fromkeys(self.shapes.fixtures):
            if fixture is not None and fixture.component.layer in (layer, other_layer):
                self.update_fixture(fixture)

    # Bodies

    def ensure_body(self, node: Node) -> Body:
        """Return the body that the colliders of `node` belong on, creating it if necessary."""
        if node.is_simulated:
            return self.bodies_by_node[node]
        ancestor: Node | None = node
        while ancestor is not None:
            for state in ancestor.component_states:
                if isinstance(state, RigidbodyState) and state.is_enabled and ancestor.is_active:
                    return state.body or self.add_body(ancestor, state)
            ancestor = ancestor.parent
        return self.bodies_by_node.get(node) or self.add_body(node, None)

    def add_body(self, node: Node, rigidbody: RigidbodyState | None) -> Body:
        body = self.bodies_by_node[node] = Body(node, rigidbody, self.bodies)
        node.is_simulated = rigidbody is not None
        synchronization.initialize_body_pose(self.address, body.address, node.row, body.row)
        self.all_bodies[body] = None
        self._is_static_geometry_dirty |= not body.row
        self.space.call_when_unlocked(body.add_to_space, self.space)
        if self.wrappers.is_enabled:
            self.wrappers.wrap_body(body)
        if self.joints.joints_by_node:
            self.joints.mark_nodes_dirty(node.get_subtree())
        if rigidbody is not None:
            rigidbody.bind_body(body)
            if rigidbody.elevation is not None or rigidbody.vertical_speed:
                self.sync_vertical_motion(rigidbody)
            if node.inherits_transform:
                node.update_parent_link(node.get_pose())
        if body.row:
            self.bodies_by_row[body.row] = body
            self._dirty_bodies[body] = None
        self.is_dirty = True
        return body

    def sync_vertical_motion(self, rigidbody: RigidbodyState) -> None:
        if rigidbody.body and rigidbody.body.row:
            record = rigidbody.body.get_record()
            has_elevation = rigidbody.elevation is not None
            record["has_elevation"] = has_elevation
            record["elevation"] = rigidbody.elevation or 0.0
            record["vertical_speed"] = rigidbody.vertical_speed
            record["is_landed"] = record["is_on_ground"] = False
            self.record["any_elevation"] |= has_elevation
            rigidbody.body.wake_island()

    def queue_body_removal(self, body: Body) -> None:
        self.removal_queue.add_body(body)
        self.all_bodies.pop(body, None)
        self._is_static_geometry_dirty |= not body.row
        self.is_dirty = True

    def remove_body(self, body: Body) -> None:
        """Its fixtures are left with no body."""
        for fixture in list(body.fixtures):
            self._remove_fixture(fixture, body)
        self.joints.remove_body_constraints(body)
        self.queue_body_removal(body)
        self._dirty_bodies.pop(body, None)
        self._moved_bodies.pop(body, None)
        if body.row:
            step.clear_body_motion(body.address, True)
            self.bodies.free_row(body.row)
            del self.bodies_by_row[body.row]
        node = body.node
        if self.bodies_by_node.get(node) is body:
            node.is_simulated = False
            del self.bodies_by_node[node]
            if node.is_alive and node.parent is not None:
                node.update_parent_link(node.get_pose())
            if node.is_alive and node.fixed_step_pose is not None:
                node.fixed_step_pose = node.get_stored_pose()

    def remove_rigidbody(self, rigidbody: RigidbodyState) -> None:
        if body := rigidbody.body:
            rigidbody.unbind_body()
            self.steered_bodies.pop(rigidbody, None)
            self.remove_body(body)

    def recreate_body(self, rigidbody: RigidbodyState) -> None:
        """A new body is safer than changing the type of one that has contacts or sleeps."""
        if rigidbody.body is not None:
            self.remove_rigidbody(rigidbody)
            self.ensure_body(rigidbody.node)
            self.reassign_fixtures(rigidbody.node)

    def mark_body_dirty(self, body: Body) -> None:
        """Have the mass and settings of `body` recomputed."""
        if body.row:
            self._dirty_bodies[body] = None
        else:
            self._is_static_geometry_dirty = True
        self.is_dirty = True

    @exclusive
    def flush_body(self, body: Body) -> None:
        """Bring the mass and settings of one body up to date."""
        if body in self._dirty_bodies:
            del self._dirty_bodies[body]
            sync_body_settings(self, body)

    # Fixtures

    def attach_fixture(self, fixture: Fixture) -> None:
        body = self.ensure_body(fixture.node)
        if fixture.body is body:
            return
        if fixture.body is not None:
            self.detach_fixture(fixture)
        fixture.body = self._pending_fixtures[fixture] = body
        body.fixtures[fixture] = None
        self.mark_body_dirty(body)

    def detach_fixture(self, fixture: Fixture) -> None:
        body = fixture.body
        if body is not None:
            self._remove_fixture(fixture, body)
            if body.rigidbody is None and not body.fixtures:
                self.remove_body(body)

    def _remove_fixture(self, fixture: Fixture, body: Body) -> None:
        self._pending_fixtures.pop(fixture, None)
        for row in fixture.shape_rows:
            self._wake_neighbours(body, row)
            self.contacts.end_shape_contacts(row)
            self.removal_queue.add_shape(self.shapes.shapes[row])
            self.shapes.retire_row(row)
        self._retired_shape_rows += fixture.shape_rows
        fixture.clear_body()
        del body.fixtures[fixture]
        self.mark_body_dirty(body)

    def reassign_fixtures(self, root: Node) -> None:
        """Move each fixture in the subtree of `root` to the body that it now belongs on."""
        subtree = root.get_subtree()
        self.joints.mark_nodes_dirty(subtree)
        for node in subtree:
            for fixture in get_node_fixtures(node):
                if fixture.is_active and node.is_active:
                    self.attach_fixture(fixture)

    def update_fixture(self, fixture: Fixture) -> None:
        """Apply a change to a collider's settings."""
        if fixture.body is not None:
            self._sync_shape_properties(fixture)
            self.mark_body_dirty(fixture.body)
            self._moved_bodies[fixture.body] = None

    def _sync_shape_properties(self, fixture: Fixture) -> None:
        if body := fixture.body:
            frame = body.get_relative_pose(fixture.node)
            has_listeners = self.contact_listeners.has_listeners(fixture)
            self.shapes.write_properties(fixture, body, frame, has_listeners)
            for row in fixture.shape_rows:
                synchronization.sync_shape_properties(self.address, row)

    def _wake_neighbours(self, body: Body, shape_row: int) -> None:
        """Chipmunk wakes nothing when a static shape is added, removed or moved."""
        if self.sleeping_count and not body.row:
            for row in self.query_buffers.find_shapes_near(
                *get_aabb(self.shapes.shapes[shape_row])
            ):
                self.shapes.fixtures[row].body.wake_island()

    # Listeners of the core's signals

    def _on_subtree_moved(self, subtree: list[Node]) -> None:
        root = subtree[0]
        if self.joints.joints_by_node:
            self.joints.mark_nodes_dirty(subtree)
        for node in subtree:
            if body := self.bodies_by_node.get(node):
                self._move_body(body)
            elif root.parent is not None:
                for fixture in get_node_fixtures(node):
                    if fixture.body and fixture.body.node not in subtree:
                        self.shapes.update_vertices(fixture, fixture.body)
                        self.update_fixture(fixture)

    def _move_body(self, body: Body) -> None:
        if self.sleeping_count and not body.row:
            for fixture in body.fixtures:
                for row in fixture.shape_rows:
                    self._wake_neighbours(body, row)
        body.set_pose(body.node.get_pose())
        step.clear_body_motion(body.address, False)
        self._moved_bodies[body] = None
        self._is_static_geometry_dirty |= not body.row
        self.is_dirty = True

    def _mark_joints_dirty(self, nodes: list[Node]) -> None:
        self.joints.mark_nodes_dirty(nodes)

    def _on_node_destroyed(self, node: Node) -> None:
        if (body := self.bodies_by_node.get(node)) and body.rigidbody:
            self.remove_rigidbody(body.rigidbody)  # a collider created it, and it was never enabled
        self.joints.remove_node_joints(node)

    def _on_script_activation(self, script: ScriptState, is_active: bool) -> None:
        if self.contact_listeners.update_script(script, is_active) and is_active:
            body = self.bodies_by_node.get(script.node)
            for fixture in (*get_node_fixtures(script.node), *(body.fixtures if body else ())):
                self._sync_shape_properties(fixture)

    # Applying changes

    def flush_changes(self) -> None:
        if self.is_dirty and not self.space.is_locked:
            self._apply_changes()

    @exclusive
    def _apply_changes(self) -> None:
        self.space.run_deferred_calls()
        if self.removal_queue.is_overfull:
            self._process_removals()
        dirty_bodies, self._dirty_bodies = self._dirty_bodies, {}
        for body in dirty_bodies:
            sync_body_settings(self, body)
        self.joints.flush_changes()
        self.is_dirty = False
        changed_rows = self._create_pending_shapes()
        for body in self._moved_bodies:
            aabb_tree.reindex_body(self.address, body.address)
            if self.sleeping_count:
                changed_rows += [row for fixture in body.fixtures for row in fixture.shape_rows]
        self._moved_bodies.clear()
        if self.sleeping_count:
            for row in changed_rows:
                self._wake_neighbours(self.shapes.fixtures[row].body, row)

    def _create_pending_shapes(self) -> list[int]:
        pending_fixtures, self._pending_fixtures = self._pending_fixtures, {}
        rows: list[int] = []
        for fixture, body in pending_fixtures.items():
            has_listeners = self.contact_listeners.has_listeners(fixture)
            rows += self.shapes.create_shapes(fixture, body, has_listeners)
        if rows:
            aabb_tree.add_shapes(self.address, np.array(rows))
        if self.wrappers.is_enabled:
            for row in rows:
                self.wrap_shape(row)
        return rows

    def _process_removals(self) -> None:
        retired_rows, self._retired_shape_rows = self._retired_shape_rows, []
        if not self._is_static_geometry_dirty:  # a removal can be postponed by several steps
            self._is_static_geometry_dirty = self.removal_queue.has_static_items
        self.removal_queue.process_removals()
        for row in retired_rows:
            self.shapes.free_row(row)
        self.space.run_deferred_calls()

    def reset_pending_changes(self, intact_bodies: dict[Body, None]) -> None:
        """For a repair: discard the queued work, and have `intact_bodies` reindexed."""
        self._pending_fixtures.clear()
        self._retired_shape_rows.clear()
        self._is_static_geometry_dirty = True
        self._dirty_bodies = {}
        self._moved_bodies = dict(intact_bodies)

    # pymunk objects

    @exclusive
    def expose_space(self) -> Space:
        """Return the space, up to date. From now on every body and shape has a pymunk object."""
        self.flush_changes()
        if not self.wrappers.is_enabled:
            self.wrappers.is_enabled = True
            self.create_wrappers()
        return self.space

    def create_wrappers(self) -> None:
        for body in self.all_bodies:
            self.wrappers.wrap_body(body)
        for row, fixture in enumerate(self.shapes.fixtures):
            if fixture is not None:
                self.wrap_shape(row)

    def wrap_shape(self, row: int) -> pymunk.Shape:
        return self.wrappers.wrap_shape(self.shapes.shapes[row], self.shapes.fixtures[row].body)

    # Stepping

    def clear_forces(self) -> None:
        """Discard the forces that were applied for a step that has failed."""
        step.clear_forces(self.address, self.bodies.count)

    def prepare_step(self) -> None:
        self.flush_changes()
        if not self.removal_queue.is_empty:
            self._process_removals()
            self.flush_changes()  # for what a pymunk `separate` handler has changed
        if self.steered_bodies:
            self._stop_unsteered_bodies()
        if self._is_static_geometry_dirty or self.wrappers.is_enabled:
            self.record["static_version"] += 1
            self._is_static_geometry_dirty = False
        self.contacts.prepare_step()

    def _stop_unsteered_bodies(self) -> None:
        """`move_to` sets a velocity for one step only."""
        for state, is_renewed in list(self.steered_bodies.items()):
            if is_renewed:
                self.steered_bodies[state] = False
            else:
                state.component.velocity = (0, 0)
                state.component.spin = 0

    def run_step(self) -> None:
        """Run the kernels and Chipmunk's step. If this raises, time has not advanced."""
        has_stepped, self._is_finite, self.sleeping_count = self.space.call_locked(
            step.step_world, self.address, self.bodies.count, self.joints.address, self.joints.count
        )
        if not has_stepped:
            raise self._reset_non_finite_bodies()

    def finish_step(self) -> None:
        """Turn the results of `run_step` into events, and raise the errors that it detected."""
        self.contacts.collect_events()
        if not self._is_finite:
            raise self._reset_non_finite_bodies()
        self.joints.break_overloaded_joints()
        if self.record["any_landing"]:
            self._emit_landings()
        if self.joints.joints_by_node and self.record["solver_diverged"]:
            self._reset_diverged_joints()
        if self.wrappers.is_enabled:
            self.space.finish_step()

    def _reset_diverged_joints(self) -> None:
        """Recreate their constraints at the next flush, which discards the warm-start impulses."""
        for row in np.flatnonzero(self.bodies.rows["solver_diverged"]).tolist():
            self.joints.remove_body_constraints(self.bodies_by_row[row])
        self.record["solver_diverged"] = self.bodies.rows["solver_diverged"] = False

    def _emit_landings(self) -> None:
        rows = self.bodies.rows
        self.record["any_landing"] = False
        for row in np.flatnonzero(rows["landing_speed"] * rows["body"]).tolist():
            obj = self.bodies_by_row[row].node.game_object
            other = self.shapes.owners[rows["landing_shape_index"][row]]
            self.context.scene.emit(Landing(obj, other, float(rows["landing_speed"][row])))

    def _reset_non_finite_bodies(self) -> SimulationError:
        """Recreate each such body, at rest at its last pose: its contacts hold NaNs too."""
        row = step.find_non_finite_body(self.address, self.bodies.count)
        first_node = self.bodies_by_row[row].node
        for body in self.all_bodies:
            if not body.row:
                step.clear_body_motion(body.address, True)  # a joint may have passed it the NaN
        while row:
            body = self.bodies_by_row[row]
            step.clear_body_motion(body.address, True)
            body.set_pose(body.node.get_pose())
            if body.rigidbody is not None:
                self.recreate_body(body.rigidbody)
            row = step.find_non_finite_body(self.address, self.bodies.count)
        return SimulationError(
            f"the motion of {first_node} is no longer finite; it has been stopped"
        )


def get_world(context: Context) -> World:
    world: World = context.services[World]
    return world
