"""A pymunk Space, configured for metres and guarded against the calls that would break crepe."""

import functools
import math
import weakref
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pymunk

from crepe.core.attributes import Uncopyable
from crepe.physics.chipmunk.bindings import (
    ffi,
    get_pointer_address,
    get_struct_address,
    lib,
    view_struct,
)
from crepe.physics.chipmunk.space_image import SpaceCopier
from crepe.physics.kernels.chipmunk_layout import (
    CP_ARBITER,
    CP_BODY,
    CP_CONSTRAINT,
    CP_SHAPE,
    CP_SPACE,
    CP_TREE,
    CP_TREE_CLASS,
)
from crepe.physics.kernels.layout import (
    BROAD_PHASE,
    LINEAR_SLOP,
    SKIPPED,
)
lazy from crepe.physics.kernels import broad_phase, contact_callbacks, removal

SOLVER_ITERATIONS = 12
_HANDLER_PHASES = ("begin", "pre_solve", "post_solve", "separate")
_BODY_LINKS = (
    *("space", "first_shape", "first_arbiter", "first_constraint"),
    *("sleeping", "next_sleeping_body"),
)
_KERNEL_FUNCTIONS = {
    "wake": "cpBodyActivate",
    "wake_static": "cpBodyActivateStatic",
    "add_shape": "cpSpaceAddShape",
    "remove_shape": "cpSpaceRemoveShape",
    "reindex_body": "cpSpaceReindexShapesForBody",
    "step": "cpSpaceStep",
}
"""The fields of WORLD that hold the C functions which kernels call."""


def get_space_pointer(space: pymunk.Space) -> Any:
    return space._space  # noqa: SLF001 - pymunk has no public access to its cpSpace


def get_solver_id() -> int:
    """Return which of Chipmunk's contact solvers this processor runs. Their results differ."""
    space = pymunk.Space()
    space.solver_mode = pymunk.SolverMode.AUTO
    return int(lib.cpSpaceGetContactSolver(get_space_pointer(space)))


def _discard_contacts(address: int, empty_space: pymunk.Space) -> None:
    """Without this, freeing a space with many contacts takes seconds."""
    pointer = ffi.cast("cpSpace*", address)
    lib.cpSpaceSetGravity(pointer, (0, 0))  # wakes every body
    unlink_arbiters = ffi.cast("cpSpaceBodyIteratorFunc", removal.unlink_arbiters)
    lib.cpSpaceEachBody(pointer, unlink_arbiters, ffi.NULL)
    removal.swap_arbiter_caches(address, get_pointer_address(get_space_pointer(empty_space)))


class Space(Uncopyable, pymunk.Space):
    # Chipmunk never frees a collision handler, and keeps its solver outside the space's struct.
    transient_attributes = ("_handlers", "_solver_mode", "_locked", "copier", "_empty_image")
    shallow_attributes = ("_broad_phase",)

    def __init__(self, keep_alive: object) -> None:
        super().__init__()
        self._keep_alive = keep_alive  # the memory of the bodies, shapes and compiled callbacks
        self._deferred_calls: deque[Callable[[], object]] = deque()
        self._handler_errors: list[BaseException] = []
        self._handler_callbacks: dict[tuple[int, int | None, str], tuple[Any, Any]] = {}
        """The callback and the data for each pair of collision types and each phase."""
        self.solver_mode = pymunk.SolverMode.AUTO
        self.iterations = SOLVER_ITERATIONS
        self.collision_slop = LINEAR_SLOP
        self.idle_speed_threshold = 0.05
        self.sleep_time_threshold = 0.5
        address = get_pointer_address(self._space)
        weakref.finalize(self, _discard_contacts, address, pymunk.Space())
        self._broad_phase = np.zeros(1, BROAD_PHASE)
        self._install_broad_phase()
        self.copier = SpaceCopier(address)
        self._empty_image = self.copier.capture_image(None, None)

    def clear_space(self) -> None:
        """Make it as it was when new. The memory of its contents must still be alive."""
        self.copier.write_image(self._empty_image, None, None, lambda: self.detach_wrappers(()))
        self.solver_mode = pymunk.SolverMode.AUTO
        self._static_body = None
        for container in (
            *(self._bodies, self._shapes, self._constraints, self._removed_shapes),
            *(self._add_later, self._remove_later, self._bodies_to_check),
            *(self._post_step_callbacks, self._deferred_calls),
            *(self._handler_errors, self._handler_callbacks),
        ):
            container.clear()
        self.sync_handlers()

    def get_wrappers(self) -> list[Any]:
        """Return the pymunk bodies, shapes and constraints that are in it."""
        return [
            *filter(None, [self._static_body]),
            *self._bodies,
            *self._shapes,
            *self._constraints,
        ]

    def detach_wrappers(self, kept_wrappers: Iterable[Any]) -> None:
        """Before its memory is overwritten, unlink the structs of all but `kept_wrappers`.

        Otherwise they would claim to be in the space, and pymunk would remove them when freed.
        """
        for wrapper in set(self.get_wrappers()).difference(kept_wrappers):
            address = get_struct_address(wrapper)
            if isinstance(wrapper, pymunk.Constraint):
                view_struct(address, CP_CONSTRAINT)["space"] = 0
                continue
            vars(wrapper).update(_space=None)
            is_body = isinstance(wrapper, pymunk.Body)
            struct = view_struct(address, CP_BODY if is_body else CP_SHAPE)
            for field in _BODY_LINKS if is_body else ("space",):
                struct[field] = 0

    def sync_handlers(self) -> None:
        """Give Chipmunk's collision handlers the callbacks of a state that has been restored."""
        for type_a, type_b in self._handlers:
            for phase in _HANDLER_PHASES:
                default = pymunk.empty_callback, None
                callback, data = self._handler_callbacks.get((type_a, type_b, phase), default)
                super().on_collision(type_a, type_b, **{phase: callback}, data=data)

    @property
    def has_handlers(self) -> bool:
        return bool(self._handler_callbacks)

    def remove_handlers(self) -> None:
        self._handler_callbacks.clear()
        self._post_step_callbacks.clear()
        self.sync_handlers()

    def _install_broad_phase(self) -> None:
        """Give the dynamic tree a copy of its class, in which crepe's kernel finds the pairs."""
        space = view_struct(get_pointer_address(self._space), CP_SPACE)
        tree = view_struct(space["dynamic_tree"], CP_TREE)
        tree_class = view_struct(tree["tree_class"], CP_TREE_CLASS)
        self._broad_phase[list(CP_TREE_CLASS.fields or ())] = tree_class
        self._broad_phase["reindex_query"] = broad_phase.collide_overlapping_pairs
        tree["tree_class"] = self._broad_phase.ctypes.data
        tree["static_tree"] = 0
        # Chipmunk then lists no overlapping pairs when it inserts a leaf. The kernel needs none.
        tree["dynamic_tree"] = space["dynamic_tree"]

    def connect_kernels(self, world_record: np.void, world_address: int) -> None:
        """Let kernels call Chipmunk, and Chipmunk call the broad phase and contact kernels."""
        world_record["space"] = get_pointer_address(self._space)
        for field, function_name in _KERNEL_FUNCTIONS.items():
            world_record[field] = get_pointer_address(ffi.addressof(lib, function_name))
        self._broad_phase["world"] = world_address
        handler = lib.cpSpaceAddGlobalCollisionHandler(self._space)
        handler.preSolveFunc = ffi.cast("cpCollisionPreSolveFunc", contact_callbacks.on_pre_solve)
        handler.separateFunc = ffi.cast("cpCollisionSeparateFunc", contact_callbacks.on_separate)
        handler.userData = ffi.cast("void *", world_address)

    @property
    def is_locked(self) -> bool:
        """True inside a pymunk callback, where adding or removing anything aborts the process."""
        return self._locked

    def call_locked[R](self, function: Callable[..., R], *args: object) -> R:
        """Call a function that runs Chipmunk's step, and so may run pymunk callbacks."""
        if self._bodies_to_check:
            self._check_added_bodies()
        try:
            self._locked = True
            return function(*args)
        finally:
            self._locked = False

    def clear_lock(self) -> None:
        """For the repair after an interrupt."""
        self._locked = False

    def call_when_unlocked(self, function: Callable[..., object], *args: object) -> None:
        """Make a call that adds or removes something: now, or else at the next flush."""
        if self._locked or self._deferred_calls:
            self._deferred_calls.append(functools.partial(function, *args))
        else:
            function(*args)

    def run_deferred_calls(self) -> None:
        while self._deferred_calls:
            self._deferred_calls[0]()  # it stays queued meanwhile, to keep its arguments alive
            self._deferred_calls.popleft()

    def get_wrapper_index(self, wrapper: pymunk.Body | pymunk.Shape) -> dict[Any, None]:
        """Return the dict behind `bodies` or `shapes`, whichever should list `wrapper`."""
        return self._bodies if isinstance(wrapper, pymunk.Body) else self._shapes

    def _check_added_bodies(self) -> None:
        """Chipmunk's step aborts on a dynamic pymunk body that has no mass."""
        for body in self._bodies_to_check:
            is_dynamic = body.body_type == pymunk.Body.DYNAMIC
            if is_dynamic and not (0 < body.mass < math.inf and body.moment > 0):
                raise ValueError(f"the dynamic pymunk {body} needs a positive mass and moment")
        self._bodies_to_check.clear()

    def finish_step(self) -> None:
        """Apply what pymunk callbacks have deferred, and raise the first error of a handler."""
        super().step(0.0)  # Chipmunk skips a step of no duration, so only pymunk's code runs
        errors, self._handler_errors = self._handler_errors, []
        if errors:
            raise errors[0]

    def _call_handler(self, handler: Callable[..., object], arbiter: Any, *args: Any) -> None:
        """Keep the handler's exception, which cffi would print and discard."""
        pointer = arbiter._arbiter  # noqa: SLF001 - pymunk has no public access to its cpArbiter
        struct = view_struct(get_pointer_address(pointer), CP_ARBITER)
        if struct["flags"] & SKIPPED:  # or the handler's rejection would be taken for crepe's
            struct["flags"] ^= SKIPPED
            struct["process"] = True
        try:
            handler(arbiter, *args)
        except BaseException as error:
            self._handler_errors.append(error)

    def step(self, dt: float) -> None:
        raise RuntimeError("call scene.step(): a step of another length throws resting bodies")

    def use_spatial_hash(self, dim: float, count: int) -> None:
        raise RuntimeError("crepe needs the bounding-box tree; the spatial hash misses hits")

    def on_collision(
        self,
        collision_type_a: int | None = None,
        collision_type_b: int | None = None,
        begin: Any = None,
        pre_solve: Any = None,
        post_solve: Any = None,
        separate: Any = None,
        data: Any = None,
    ) -> None:
        if collision_type_a is None:
            raise ValueError(
                "crepe uses the handler for all pairs; give a collision type, such as 0"
            )
        handlers = begin, pre_solve, post_solve, separate
        for phase, handler in zip(_HANDLER_PHASES, handlers, strict=True):
            if handler is not None:
                is_empty = handler == pymunk.empty_callback
                callback = handler if is_empty else functools.partial(self._call_handler, handler)
                super().on_collision(
                    collision_type_a, collision_type_b, **{phase: callback}, data=data
                )
                self._handler_callbacks[collision_type_a, collision_type_b, phase] = callback, data
