"""The state of a body besides its Rigidbody's fields, and how a loaded world resumes.

Chipmunk finds the contacts again, in steps in which every body is held at its pose. They then take
the saved contact forces as their warm start, so that a pile starts in equilibrium.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crepe import check
from crepe.core.saved_fields import SavedField
from crepe.physics.body import Body
from crepe.physics.kernels.layout import BODY
from crepe.physics.world import World
from crepe.table import Records, create_field_reader
lazy from crepe.physics.kernels import aabb_tree, settling

CONTACT_COLUMNS = ("first_serial", "second_serial", "point", "force")

_SUBSTEP_HOLD_STEPS = 60  # meanwhile, the loads that determine the count are measured again
_MAX_SETTLING_STEPS = 60
_SETTLED_SPEED = 1e-4
"""In m/s. The joints' impulses have converged once no step changes a velocity by more than this."""
_MAX_SLEEPING_STEPS = 24  # the search for islands runs in one step of 8
_VERTICAL_FIELDS = ["elevation", "vertical_speed", "ignore_steps"]
_read_ignore_fields = create_field_reader(BODY, "ignore_steps", "ignored_serial")


_MAX_SUBSTEP_COUNT = 480
"""That of a scene at the lowest rate, 1 Hz."""


class SavedMotion(NamedTuple):
    force_x: float = 0.0
    force_y: float = 0.0
    torque: float = 0.0
    idle_time: float = 0.0
    is_sleeping: bool = False
    ignore_steps: float = 0.0
    ignored_serial: int = 0
    is_move_renewed: bool | None = None
    """Whether `move_to` was called for the coming step, or None if it is not under `move_to`."""


def get_saved_motion(world: World, body: Body) -> SavedMotion:
    """`body` must not be static."""
    ignore_steps, ignored_serial = _read_ignore_fields(world.bodies.bytes, body.row)
    ignore_fields = (ignore_steps, ignored_serial) if ignore_steps > 0 else (0.0, 0)
    is_move_renewed = world.steered_bodies.get(body.rigidbody) if body.rigidbody else None
    return SavedMotion._make((*body.read_dynamics(), *ignore_fields, is_move_renewed))


class SolverState(NamedTuple):
    substep_count: int
    contact_forces: Records


def get_solver_state(world: World) -> SolverState:
    contacts = settling.read_contact_forces(world.address, world.bodies.count)
    return SolverState(int(world.record["substep_count"]), contacts)


def check_solver_state(substep_count: object, columns: object) -> SolverState:
    create_records = SavedField.check_columns(settling.CONTACT_FORCE, CONTACT_COLUMNS)
    return SolverState(
        check.whole("substep_count", substep_count, 0, _MAX_SUBSTEP_COUNT),
        create_records("contacts", columns),
    )


def resume_world(
    world: World,
    motions: dict[Body, SavedMotion],
    solver_state: SolverState,
    touching_serials: Collection[tuple[int, int]],
) -> None:
    """Settle a world that has just been filled, and apply `motions`.

    The pairs of objects in `touching_serials` were in contact already, so they cause no event.
    """
    world.prepare_step()
    rows = world.bodies.rows
    final_motions = settling.read_motions(world.address, world.bodies.count)
    is_sleeping = np.zeros(len(final_motions), bool)
    for body, motion in motions.items():
        final_motions["force"][body.row] = complex(motion.force_x, motion.force_y)
        final_motions["torque"][body.row] = motion.torque
        final_motions["idle_time"][body.row] = motion.idle_time
        is_sleeping[body.row] = motion.is_sleeping
        if motion.ignore_steps:
            rows["ignore_steps"][body.row] = motion.ignore_steps
            rows["ignored_serial"][body.row] = motion.ignored_serial
    settler = _Settler(world, final_motions, solver_state)
    with world.contacts.suppress_enter_events(touching_serials):
        settler.find_contacts()
        if world.joints.joints_by_node:
            settler.converge_impulses()
        settler.put_to_sleep(is_sleeping)
    settler.write_state(final_motions)
    for body in world.bodies_by_row.values():
        aabb_tree.reindex_body(world.address, body.address)
    for body, motion in motions.items():
        if motion.is_move_renewed is not None and body.rigidbody:
            world.steered_bodies[body.rigidbody] = motion.is_move_renewed
            rows["is_steered"][body.row] = True


def _get_pair_keys(contacts: Records) -> NDArray[np.int64]:
    keys: NDArray[np.int64] = contacts["first_serial"] << 32 ^ contacts["second_serial"]
    return keys


class _Settler:
    def __init__(self, world: World, motions: Records, solver_state: SolverState) -> None:
        self._world = world
        self._substep_count = solver_state.substep_count
        saved = solver_state.contact_forces
        self._contact_forces = saved[np.argsort(_get_pair_keys(saved), kind="stable")]
        self._transforms = world.context.transforms.rows.copy()
        self._body_fields = world.bodies.rows[_VERTICAL_FIELDS].copy()
        self._pinned_motions = motions.copy()
        for name in ("velocity", "spin", "force", "torque", "idle_time"):
            self._pinned_motions[name] = 0

    def write_state(self, motions: Records) -> None:
        world = self._world
        settling.write_motions(world.address, motions)
        world.context.transforms.rows[:] = self._transforms
        world.bodies.rows[_VERTICAL_FIELDS] = self._body_fields
        world.record["any_landing"] = world.bodies.rows["landing_speed"] = 0
        world.record["substep_count"] = self._substep_count
        world.record["substep_hold_steps"] = _SUBSTEP_HOLD_STEPS
        contacts = settling.read_contact_forces(world.address, world.bodies.count)
        saved_keys, keys = _get_pair_keys(self._contact_forces), _get_pair_keys(contacts)
        starts, ends = (np.searchsorted(saved_keys, keys, side) for side in ("left", "right"))
        settling.write_contact_forces(world.address, contacts, self._contact_forces, starts, ends)

    def _run_pinned_step(self) -> Records:
        world = self._world
        self.write_state(self._pinned_motions)
        world.contacts.prepare_step()
        world.run_step()
        world.contacts.collect_events()
        return settling.read_motions(world.address, world.bodies.count)

    def find_contacts(self) -> None:
        """With no warm start, bodies sag in the first step, so the contacts come from a second."""
        for _ in range(2):
            self._run_pinned_step()

    def converge_impulses(self) -> None:
        velocities = self._run_pinned_step()["velocity"]
        for _ in range(_MAX_SETTLING_STEPS):
            previous_velocities, velocities = velocities, self._run_pinned_step()["velocity"]
            if not abs(velocities - previous_velocities).max() > _SETTLED_SPEED:
                return

    def put_to_sleep(self, is_sleeping: NDArray[np.bool_]) -> None:
        """Chipmunk does so itself, for an island whose bodies have all been idle long enough."""
        self._pinned_motions["idle_time"] = is_sleeping * self._world.space.sleep_time_threshold
        for _ in range(_MAX_SLEEPING_STEPS):
            if self._world.sleeping_count >= is_sleeping.sum():
                return
            self._run_pinned_step()
