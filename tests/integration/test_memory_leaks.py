"""Destroyed objects and unreferenced scenes are freed."""

import gc
import tracemalloc
import weakref

import pytest
import shapely

import crepe
import crepe_adapters as adapters
from crepe import BoxCollider, Fill, Rigidbody


def test_unreferenced_scene_is_collected():
    scene = crepe.Scene()
    scene.spawn(BoxCollider(9, 1))
    scene.spawn(Rigidbody(), BoxCollider(1, 1), Fill(), at=(0, 1))
    scene.step(90)
    scene.raycast_many([(0, 5)], [(0, -5)])
    reference = weakref.ref(scene)
    del scene
    gc.collect()
    assert reference() is None


def test_first_scene_and_earlier_reference_cycles_are_collected(run_python):
    code = """
        import gc, weakref, crepe

        class Node:
            pass

        node = Node()
        node.cycle, scene = node, crepe.Scene()
        scene.spawn(crepe.Rigidbody(), crepe.CircleCollider(0.1))
        scene.step()
        references = weakref.ref(node), weakref.ref(scene)
        del node, scene
        gc.collect()
        print([reference() for reference in references])
    """
    assert run_python(code) == "[None, None]\n"


def test_destroyed_object_is_freed_without_the_cycle_collector(scene, floor):
    class Subscriber(crepe.Script):
        def start(self):
            self.every(1, print)
            self.on(int, print)

        def on_collision_enter(self, collision):
            pass

    obj = scene.spawn(
        Rigidbody(),
        BoxCollider(1, 1),
        crepe.HingeJoint(),
        crepe.PatchCollider(),
        Subscriber(),
        Fill(),
        at=(0, 0.4),
    )
    obj[crepe.PatchCollider].set_patch(0, shapely.box(0, 0, 1, 1))
    scene.step(3)
    references = [weakref.ref(value) for value in (obj, *obj.components)]
    gc.disable()
    try:
        obj.destroy()
        del obj
        scene.step(5)
        assert [reference() for reference in references] == [None] * len(references)
    finally:
        gc.enable()


def spawn_tweened(scene):
    obj = scene.spawn()
    crepe.tween(obj, 1, angle=1)
    return obj


def spawn_with_timer(scene):
    obj = scene.spawn(crepe.Script())
    obj[crepe.Script].after(5, print)
    return obj


SPAWNERS = {
    "static": lambda scene: scene.spawn(BoxCollider(1, 1), crepe.Fill()),
    "dynamic": lambda scene: scene.spawn(Rigidbody(), BoxCollider(1, 1), crepe.HingeJoint()),
    "shapeless": lambda scene: scene.spawn(Rigidbody()),
    "character": lambda scene: scene.spawn(crepe.CharacterController(), crepe.Steering()),
    "water": lambda scene: scene.spawn(adapters.Water(1, 1)),
    "arrow": lambda scene: adapters.shoot_arrow(scene, (0, 0), (1, 0)),
    "tween": spawn_tweened,
    "timer": spawn_with_timer,
}


def measure_memory_growth(run_cycle, cycle_count):
    """Return the bytes by which the peak of a second run exceeds that of the first."""
    peaks = []
    tracemalloc.start()
    try:
        for _ in range(2):
            gc.collect()
            tracemalloc.reset_peak()
            for _ in range(cycle_count):
                run_cycle()
            peaks.append(tracemalloc.get_traced_memory()[1])
    finally:
        tracemalloc.stop()
    return peaks[1] - peaks[0]


@pytest.mark.parametrize("spawn", SPAWNERS.values(), ids=SPAWNERS)
def test_memory_is_bounded_while_paused(scene, floor, spawn):
    def run_frame():
        obj = spawn(scene)
        scene.advance(1 / 60)
        obj.destroy()

    box = scene.spawn(Rigidbody(), BoxCollider(1, 1), at=(5, 0.5))
    scene.step(5)
    scene.paused = True
    assert measure_memory_growth(run_frame, 2000) < 60_000
    scene.step(60)
    assert box.position.y == pytest.approx(0.5, abs=0.01)


def test_memory_is_bounded_when_a_scene_is_queried_but_never_stepped(scene):
    def spawn_and_query():
        obj = scene.spawn(BoxCollider(1, 1))
        assert scene.objects_at((0, 0)) == [obj]
        obj.destroy()

    assert measure_memory_growth(spawn_and_query, 2000) < 60_000


def test_memory_is_bounded_across_switches(scene):
    def switch_and_step():
        scene.switch(lambda scene: scene.spawn(Rigidbody(), BoxCollider(1, 1)))
        scene.step()

    assert measure_memory_growth(switch_and_step, 200) < 60_000
