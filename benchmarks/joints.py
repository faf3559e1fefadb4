"""Ragdolls and a grid of hinges, compared with the same joints in pymunk."""

import itertools
import math
import statistics
from collections.abc import Callable, Iterator
from functools import partial

import pymunk

import crepe
from benchmarks import internals
from benchmarks.harness import Baseline, Row, compare_trials, time_call
from benchmarks.layouts import DT, GRAVITY
from crepe_adapters import ragdoll

GRID_SIZE = 100
STEP_COUNT = 120
SUBSTEP_COUNTS = (1, 2, 3, 4, 6, 8, 12)
SEPARATION_TOLERANCE = 1e-3  # metres


def _build_ragdolls() -> crepe.Scene:
    scene = crepe.Scene(gravity=GRAVITY)
    scene.spawn(crepe.BoxCollider(200, 1), at=(0, -0.5))
    for column, row in itertools.product(range(40), range(5)):
        ragdoll(scene, (1.5 * column - 30 + 0.1 * row, 0.5 + 2 * row), color=None)
    return scene


def _build_hinge_grid() -> crepe.Scene:
    scene = crepe.Scene(gravity=GRAVITY)
    balls: dict[tuple[int, int], crepe.GameObject] = {}
    for x, y in itertools.product(range(GRID_SIZE), repeat=2):
        is_static = y == 0 and abs(x - GRID_SIZE // 2) <= 3
        body_type = crepe.BodyType.STATIC if is_static else crepe.BodyType.DYNAMIC
        rigidbody = crepe.Rigidbody(15, type=body_type)
        ball = balls[x, y] = scene.spawn(rigidbody, crepe.CircleCollider(0.4, group=1), at=(x, -y))
        for neighbour in filter(None, (balls.get((x, y - 1)), balls.get((x - 1, y)))):
            ball.add(crepe.HingeJoint(neighbour, (ball.position + neighbour.position) / 2))
    return scene


def _create_pymunk_shape(body: pymunk.Body, collider: crepe.Collider) -> pymunk.Shape:
    vertices, radius = internals.get_convex_shape(collider)
    if len(vertices) == 1:
        return pymunk.Circle(body, radius)
    if radius:
        return pymunk.Segment(body, vertices[0], vertices[1], radius)
    return pymunk.Poly(body, vertices)


def _convert_to_pymunk(scene: crepe.Scene) -> pymunk.Space:
    """Return a space with the bodies, shapes and hinges of `scene`, and pymunk's default solver."""
    space = pymunk.Space()
    space.gravity = GRAVITY
    space.collision_slop = 0.005
    bodies: dict[crepe.GameObject, pymunk.Body] = {}
    for collider in scene.components(crepe.Collider):
        rigidbody = collider.body
        is_dynamic = rigidbody is not None and rigidbody.type is crepe.BodyType.DYNAMIC
        body = bodies[collider.owner] = pymunk.Body(
            body_type=pymunk.Body.DYNAMIC if is_dynamic else pymunk.Body.STATIC
        )
        body.position = collider.owner.position
        shape = _create_pymunk_shape(body, collider)
        shape.friction = math.sqrt(collider.material.friction)
        shape.filter = pymunk.ShapeFilter(collider.group)
        if rigidbody and is_dynamic:
            shape.mass = rigidbody.mass
            body.angular_velocity = rigidbody.spin
        space.add(body, shape)
    for joint in scene.components(crepe.HingeJoint):
        assert joint.other is not None
        body_a, body_b = bodies[joint.other], bodies[joint.owner]
        if pymunk.Body.DYNAMIC in (body_a.body_type, body_b.body_type):
            space.add(pymunk.PivotJoint(body_a, body_b, joint.ends[0]))
        if joint.limits:
            space.add(pymunk.RotaryLimitJoint(body_a, body_b, *joint.limits))
    return space


def _time_steps(step: Callable[[], object]) -> float:
    step()
    return time_call(step, STEP_COUNT)


def _create_simd_step(space: pymunk.Space, substep_count: int) -> Callable[[], None]:
    space.solver_mode = pymunk.SolverMode.AUTO

    def step() -> None:
        for _ in range(substep_count):
            space.step(DT / substep_count)

    return step


def _find_substep_count(build_scene: Callable[[], crepe.Scene]) -> int:
    """Return the first of `SUBSTEP_COUNTS` at which pymunk is as accurate as crepe, or the last.

    Its final mean anchor separation must be at most crepe's or `SEPARATION_TOLERANCE`.
    """
    scene = build_scene()
    _time_steps(scene.step)
    crepe_separation = statistics.fmean(
        math.dist(*joint.ends) for joint in scene.components(crepe.HingeJoint)
    )
    for substep_count in SUBSTEP_COUNTS:
        space = _convert_to_pymunk(build_scene())
        _time_steps(_create_simd_step(space, substep_count))
        separations = [
            math.dist(
                pivot.a.local_to_world(pivot.anchor_a), pivot.b.local_to_world(pivot.anchor_b)
            )
            for pivot in space.constraints
            if isinstance(pivot, pymunk.PivotJoint)
        ]
        if statistics.fmean(separations) <= max(crepe_separation, SEPARATION_TOLERANCE):
            break
    return substep_count


def _compare_with_pymunk(name: str, build_scene: Callable[[], crepe.Scene]) -> Iterator[Row]:
    substep_count = _find_substep_count(build_scene)

    def time_simd_solver() -> float:
        return _time_steps(_create_simd_step(_convert_to_pymunk(build_scene()), substep_count))

    def time_default_solver() -> float:
        return _time_steps(partial(_convert_to_pymunk(build_scene()).step, DT))

    baselines = [
        Baseline(f"pymunk, SIMD, {substep_count} substeps", time_simd_solver, 1),
        Baseline("pymunk", time_default_solver),
    ]
    return compare_trials(name, lambda: _time_steps(build_scene().step), baselines, round_count=3)


def measure_joints() -> Iterator[Row]:
    yield from _compare_with_pymunk("200 ragdolls", _build_ragdolls)
    yield from _compare_with_pymunk("Grid of 19,800 hinges", _build_hinge_grid)


BENCHMARKS = {"joints": measure_joints}
