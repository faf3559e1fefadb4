"""The repair of a scene after an exception that a debugger raises between any two statements."""

import copy
import gc
import itertools
import math
import random
import signal
import sys
from bdb import BdbQuit

import pytest

import crepe
from crepe import BodyType, BoxCollider, CircleCollider, Fill, Rigidbody, Scene
from crepe_adapters import Terrain
from tests.crepe.core.interrupt_helpers import ContactListener, assert_consistent, create_test_scene

pytestmark = pytest.mark.usefixtures("default_interrupt_handler")

NONAGON = [crepe.Vec2.polar(0.4, index * math.tau / 9) for index in range(9)]


def spawn_objects(scene):
    polygon = scene.spawn(Rigidbody(), crepe.PolygonCollider(NONAGON), Fill(), at=(-3, 1))
    scene.spawn(CircleCollider(0.2), ContactListener(), at=(0.5, 0), parent=polygon, tag="child")
    scene.spawn(Rigidbody(), CircleCollider(0.3), crepe.SpringJoint(polygon), at=(-5, 1))


def destroy_objects(scene):
    scene.find("box 1").destroy()
    scene.find("pond").destroy()


def restructure_objects(scene):
    box, other = scene.find("box 3"), scene.find("box 4")
    other.parent = box
    other.remove(Rigidbody)
    box[Rigidbody].type = BodyType.KINEMATIC
    scene.find("box 2").enabled = False
    scene.find("box 2").enabled = True
    scene.find("box 0").position = (-8, 2)


def grow_tables(scene):
    balls = [
        scene.spawn(Rigidbody(), CircleCollider(0.1), at=(-10 - x / 4, 0.1)) for x in range(64)
    ]
    scene.step()
    for ball in balls:
        ball.destroy()


def expose_pymunk(scene):
    scene.find("box 0")[Rigidbody].lock_x = True
    assert scene.pymunk.bodies
    scene.step()
    scene.find("box 0").destroy()


def carve_terrain(scene):
    scene.find("hill")[Terrain].carve((22, 1), 0.5)


def switch_level(scene):
    scene.switch(lambda scene: None)


def run_traced(scene, operation, interrupted_line, error=KeyboardInterrupt, step_count=2):
    """Raise `error` at line number `interrupted_line` of the trace. Return the line count."""
    line_count = 0

    def count_line(frame, event, _):
        nonlocal line_count
        if not frame.f_globals["__name__"].startswith(("crepe.", "crepe_adapters.")):
            return None
        line_count += event == "line"
        if line_count == interrupted_line:
            raise error
        return count_line

    handler = signal.getsignal(signal.SIGINT)
    gc.disable()  # or the finalizer of an earlier scene may receive the error
    sys.settrace(count_line)
    try:
        operation(scene)
        scene.step(step_count)
    except error:
        pass
    finally:
        sys.settrace(None)
        gc.enable()
        signal.signal(signal.SIGINT, handler)
    return line_count


@pytest.mark.parametrize(
    "operation",
    [
        spawn_objects,
        destroy_objects,
        restructure_objects,
        grow_tables,
        expose_pymunk,
        carve_terrain,
        switch_level,
    ],
)
def test_exception_at_any_line_leaves_a_consistent_scene(operation, example_count):
    run_traced(create_test_scene(), operation, -1)  # fills the caches, which changes the count
    line_count = run_traced(create_test_scene(), operation, -1)
    lines = random.Random(0).sample(range(1, line_count), min(2 * example_count, line_count - 1))
    for line in lines:
        scene = create_test_scene()
        run_traced(scene, operation, line, BdbQuit if line % 2 else KeyboardInterrupt)
        try:
            assert_consistent(scene)
        except Exception as error:
            error.add_note(f"interrupted at line {line} of {line_count}")
            raise
    gc.collect()


def test_repair_preserves_a_property_set_through_pymunk():
    scene = create_test_scene()
    scene.find("floor")[BoxCollider].pymunk[0].surface_velocity = (2, 0)
    run_traced(scene, spawn_objects, 150)
    scene.step(120)
    assert scene.find("box 4")[Rigidbody].velocity.x == pytest.approx(2, abs=0.01)


class ActiveScript(ContactListener):
    def fixed_update(self, dt):
        pass


def iter_interrupted_removals():
    """Yield a scene and its script, after an interrupt at each line of the script's removal."""
    for line in itertools.count(1):
        scene = Scene()
        scene.spawn(BoxCollider(9, 1), at=(0, -0.5))
        script = ActiveScript()
        scene.spawn(Rigidbody(), BoxCollider(1, 1), script, at=(0, 0.6), name="box")
        scene.step()
        if run_traced(scene, remove_script, line, step_count=0) < line:
            return
        yield scene, script


def remove_script(scene):
    scene.find("box").remove(ActiveScript)


def test_scene_steps_after_an_interrupted_script_removal():
    for scene, _ in iter_interrupted_removals():
        scene.step(30)
        assert scene.find("box").position.y == pytest.approx(0.5, abs=0.01)


def test_detached_script_can_be_copied_after_an_interrupted_removal():
    for _, script in iter_interrupted_removals():
        if not script.attached:
            assert not copy.copy(script).attached
