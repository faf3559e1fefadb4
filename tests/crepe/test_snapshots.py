import dataclasses
import gc
import random
import threading
import weakref
from collections import deque

import numpy as np
import PIL.Image
import pymunk
import pytest

import crepe
from crepe import BoxCollider, CircleCollider, Rigidbody, SnapshotError


class Holder(crepe.Script):
    def __init__(self, value=None):
        self.value = value


@dataclasses.dataclass(slots=True)
class Inventory:
    items: list


def collect_hashes(scene, step_count):
    hashes = []
    for _ in range(step_count):
        scene.step()
        hashes.append(scene.state_hash())
    return hashes


def spawn_pile(scene, count=12):
    return [
        scene.spawn(Rigidbody(), BoxCollider(0.5, 0.5), at=(index % 4 * 0.6, 0.3 + index // 4))
        for index in range(count)
    ]


def spawn_ball(scene, *components, at=(0, 3)):
    return scene.spawn(Rigidbody(), CircleCollider(0.5), *components, at=at)


def build_other_level(scene):
    scene.spawn(BoxCollider(9, 1))
    spawn_pile(scene, 30)


DISTURBANCES = {
    "destroy": lambda scene, boxes: [box.destroy() for box in boxes[::2]],
    "spawn": lambda scene, boxes: spawn_pile(scene, 300),
    "reparent": lambda scene, boxes: setattr(boxes[5], "parent", boxes[0]),
    "disable": lambda scene, boxes: setattr(boxes[0], "enabled", False),
    "wake": lambda scene, boxes: boxes[0][Rigidbody].apply_impulse((900, 900)),
    "joint": lambda scene, boxes: boxes[0].add(crepe.HingeJoint(boxes[1], boxes[0].position)),
    "move_floor": lambda scene, boxes: setattr(scene.find("floor"), "position", (0, -4)),
    "gravity": lambda scene, boxes: setattr(scene, "gravity", (3, 3)),
    "switch": lambda scene, boxes: scene.switch(build_other_level),
}


@pytest.mark.parametrize("snapshot_step", [0, 25, 200], ids=["new", "colliding", "asleep"])
@pytest.mark.parametrize("disturb", DISTURBANCES.values(), ids=DISTURBANCES)
def test_restore_continues_like_a_scene_that_never_had_a_snapshot(snapshot_step, disturb):
    def create_scene():
        scene = crepe.Scene()
        scene.spawn(BoxCollider(200, 1), at=(0, -0.5), name="floor")
        boxes = spawn_pile(scene)
        scene.after(3.5, lambda: spawn_ball(scene, at=(scene.random.random(), 2.5)))
        scene.step(snapshot_step)
        return scene, boxes

    scene, boxes = create_scene()
    snapshot = scene.create_snapshot()
    disturb(scene, boxes)
    scene.step(40)
    scene.restore_snapshot(snapshot)
    assert collect_hashes(scene, 60) == collect_hashes(create_scene()[0], 60)


def test_snapshots_restore_in_any_order(scene, floor):
    rng = random.Random(3)
    snapshots = []
    for _ in range(12):
        spawn_ball(scene, at=(rng.uniform(-1, 1), 3))
        if rng.random() < 0.4:
            rng.choice(scene.objects[1:]).destroy()
        snapshot = scene.create_snapshot()
        snapshots.append((snapshot, collect_hashes(scene, 15)))
    for snapshot, expected_hashes in rng.choices(snapshots, k=30):
        scene.restore_snapshot(snapshot)
        assert (scene.steps, scene.time) == (snapshot.steps, snapshot.time)
        assert collect_hashes(scene, 15) == expected_hashes


def test_restore_repeats_the_same_events(scene, floor):
    events = []
    spawn_pile(scene)
    for event_type in (crepe.CollisionEnter, crepe.CollisionExit):
        scene.on(event_type, events.append)
    scene.step(20)
    snapshot = scene.create_snapshot()
    old_count = len(events)
    scene.step(60)
    expected_events = list(events)
    scene.restore_snapshot(snapshot)
    assert len(events) == old_count < len(expected_events)
    scene.step(60)
    assert events == expected_events


def test_restore_revives_destroyed_objects_and_destroys_new_ones(scene):
    ball = spawn_ball(scene, Holder())
    body, holder = ball[Rigidbody], ball[Holder]
    snapshot = scene.create_snapshot()
    new_component = ball.add(crepe.Fill("red"))
    new_ball = spawn_ball(scene)
    ball.destroy()
    scene.step()
    scene.restore_snapshot(snapshot)
    assert list(scene.objects) == [ball]
    assert (ball[Rigidbody], ball[Holder], holder.owner) == (body, holder, ball)
    assert not new_ball.alive
    assert not new_component.attached
    assert scene.raycast((0, 9), (0, -9)).object is ball
    assert ball.add(new_component).active


HOOK_CALLS = []


class HookLogger(crepe.Script):
    def on_enable(self):
        HOOK_CALLS.append("on_enable")

    def on_disable(self):
        HOOK_CALLS.append("on_disable")

    def on_destroy(self):
        HOOK_CALLS.append("on_destroy")

    def start(self):
        HOOK_CALLS.append("start")

    def on_collision_exit(self, collision):
        HOOK_CALLS.append("on_collision_exit")


def test_restore_calls_no_hook(scene, floor):
    ball = spawn_ball(scene, HookLogger(), at=(0, 0.5))
    scene.step(5)
    snapshot = scene.create_snapshot()
    ball.destroy()
    spawn_ball(scene, HookLogger(), at=(5, 0.5))
    scene.step(5)
    HOOK_CALLS.clear()
    scene.restore_snapshot(snapshot)
    scene.step(5)
    assert HOOK_CALLS == []


@pytest.mark.parametrize(
    ("create_value", "mutate", "describe"),
    [
        (lambda: [1, [2, {"a": [3]}]], lambda value: value[1][1]["a"].append(4), repr),
        (lambda: {"b": 1, "a": 2}, lambda value: value.update(b=value.pop("b")), repr),
        (lambda: {1, 2}, lambda value: value.add(3), sorted),
        (lambda: ([1],), lambda value: value[0].clear(), repr),
        (lambda: deque([1, 2], maxlen=2), lambda value: value.append(3), repr),
        (lambda: bytearray(b"ab"), lambda value: value.extend(b"c"), repr),
        (lambda: Inventory(["key"]), lambda value: value.items.pop(), repr),
        (lambda: Inventory([]), lambda value: setattr(value, "items", None), repr),
        (lambda: np.zeros((3, 4)), lambda value: value.fill(1), repr),
        (lambda: np.zeros((3, 4))[::2, 1:], lambda value: value.fill(1), repr),
        (lambda: random.Random(1), random.Random.random, random.Random.getstate),
        (np.random.default_rng, lambda rng: rng.random(), lambda rng: rng.bit_generator.state),
        (
            lambda: PIL.Image.new("L", (2, 2)),
            lambda image: image.putpixel((0, 0), 9),
            PIL.Image.Image.tobytes,
        ),
    ],
)
def test_restore_rewinds_an_attribute_in_place(scene, create_value, mutate, describe):
    value = create_value()
    holder = scene.spawn(Holder(value))[Holder]
    expected = describe(value)
    snapshot = scene.create_snapshot()
    for _ in range(2):
        mutate(value)
        assert describe(value) != expected
        holder.value = None
        holder.new_attribute = 1
        scene.restore_snapshot(snapshot)
        assert holder.value is value
        assert describe(value) == expected
        assert not hasattr(holder, "new_attribute")


def test_restore_rewinds_closure_variables_timers_and_subscriptions(scene):
    tick_count = key_count = 0

    def count_tick():
        nonlocal tick_count
        tick_count += 1

    def count_key(event):
        nonlocal key_count
        key_count += 1

    timer = scene.every(0.5, count_tick)
    subscription = scene.on(crepe.KeyDown, count_key)
    scene.step(45)
    snapshot = scene.create_snapshot()
    scene.input.tap("a")
    scene.step(60)
    timer.cancel()
    subscription.cancel()
    scene.after(0, lambda: pytest.fail("a timer from the discarded timeline ran"))
    scene.restore_snapshot(snapshot)
    assert (tick_count, key_count) == (1, 0)
    scene.input.tap("a")
    scene.step(20)
    assert (tick_count, key_count) == (2, 1)


@pytest.mark.parametrize(("keep_input", "expected_key"), [(False, "a"), (True, "b")])
def test_held_input_is_restored_unless_keep_input(scene, keep_input, expected_key):
    scene.input.press("a")
    scene.step()
    snapshot = scene.create_snapshot()
    scene.input.release("a")
    scene.input.press("b")
    scene.step()
    scene.restore_snapshot(snapshot, keep_input=keep_input)
    scene.step()
    assert [key for key in "ab" if scene.input.held(key)] == [expected_key]


@pytest.mark.parametrize(
    ("create_value", "expected_message"),
    [
        (lambda file: (number for number in range(3)), "a generator"),
        (lambda file: iter([1]), "a list_iterator"),
        (lambda file: file, "a TextIOWrapper"),
        (lambda file: crepe.Scene(), "another Scene"),
    ],
)
def test_uncapturable_state_raises_with_its_object_and_attribute(
    scene, tmp_path, create_value, expected_message
):
    with (tmp_path / "log.txt").open("w") as file:
        holder = scene.spawn(Holder({"key": [create_value(file)]}), name="guard")[Holder]
        with pytest.raises(SnapshotError, match=expected_message) as error:
            scene.create_snapshot()
    assert all(text in str(error.value) for text in ("guard", "Holder", "value"))
    holder.value = None
    assert scene.create_snapshot().steps == 0


def test_transient_and_shallow_attributes_are_not_rewound(scene):
    class Statistics(crepe.Script):
        transient_attributes = ("undo_count", "counter")
        shallow_attributes = ("table",)

    statistics = scene.spawn(Statistics())[Statistics]
    statistics.undo_count, statistics.counter = 0, iter([1])
    statistics.table = table = [0]
    snapshot = scene.create_snapshot()
    statistics.undo_count, statistics.table, table[0] = 1, None, 1
    scene.restore_snapshot(snapshot)
    assert (statistics.undo_count, statistics.table) == (1, [1])


def test_restore_rejects_what_is_not_a_snapshot_of_the_scene(scene):
    with pytest.raises(ValueError, match="another scene"):
        scene.restore_snapshot(crepe.Scene().create_snapshot())
    with pytest.raises(TypeError, match="snapshot"):
        scene.restore_snapshot(None)


def test_create_snapshot_in_a_lifecycle_hook_raises(scene):
    class EarlySaver(crepe.Script):
        def on_enable(self):
            with pytest.raises(RuntimeError, match=r"scene\.after\(0"):
                self.scene.create_snapshot()
            self.has_run = True

    assert scene.spawn(EarlySaver())[EarlySaver].has_run


def test_a_snapshot_from_a_script_resumes_at_the_next_script(scene, floor):
    class Saver(crepe.Script):
        def fixed_update(self, dt):
            if self.scene.steps == 10:
                self.checkpoint = self.scene.create_snapshot()

    class Pusher(crepe.Script):
        def fixed_update(self, dt):
            self.owner[Rigidbody].apply_impulse((1, 0))

    spawn_ball(scene, Pusher(), at=(-5, 1))
    saver = scene.spawn(Saver())[Saver]
    spawn_ball(scene, Pusher(), at=(5, 1))
    scene.step(40)
    expected_hash = scene.state_hash()
    checkpoint = saver.checkpoint
    scene.restore_snapshot(checkpoint)
    assert saver.checkpoint is checkpoint
    while scene.steps < 40:
        scene.step()
    assert scene.state_hash() == expected_hash


def test_restore_covers_what_was_added_to_the_pymunk_space(scene, floor):
    space = scene.pymunk
    body = pymunk.Body(1, 1)
    body.position = 1, 5
    joint = pymunk.PinJoint(space.static_body, body, (0, 5))
    space.add(body, joint)
    scene.step(10)
    snapshot = scene.create_snapshot()
    scene.step(30)
    expected_position = body.position
    space.remove(joint, body)
    scene.step(3)
    scene.restore_snapshot(snapshot)
    scene.step(30)
    assert body.position == expected_position


def test_discarded_timelines_and_snapshots_are_freed(scene, floor):
    old_value, new_value = Inventory([threading.Event()]), threading.Event()
    references = weakref.ref(old_value.items[0]), weakref.ref(new_value)
    old_object = spawn_ball(scene, Holder(old_value))
    snapshot = scene.create_snapshot()
    spawn_ball(scene, Holder(new_value))
    scene.step(3)
    scene.create_snapshot()
    scene.restore_snapshot(snapshot)
    old_object.destroy()
    scene.step()
    del old_value, new_value, old_object, snapshot
    gc.collect()
    assert [reference() for reference in references] == [None, None]


def test_lookahead_is_undone_after_an_exception(scene, floor):
    ball = spawn_ball(scene)
    scene.after(0.2, ball.destroy)
    scene.after(0.4, lambda: 1 / 0)
    expected_hash = scene.state_hash()
    with pytest.raises(ZeroDivisionError), scene.begin_lookahead():
        scene.step(30)
    assert ball.alive
    assert not scene.in_lookahead
    assert scene.state_hash() == expected_hash


def test_lookahead_from_a_script_predicts_the_future_and_changes_nothing():
    class Predictor(crepe.Script):
        def fixed_update(self, dt):
            scene = self.scene
            if scene.steps == 20 and not scene.in_lookahead:
                with scene.begin_lookahead():
                    scene.step(50)
                    prediction = scene.steps, [item.position for item in scene.objects]
                self.prediction = prediction

    scenes = crepe.Scene(), crepe.Scene()
    for scene, script in zip(scenes, (Predictor(), crepe.Script()), strict=True):
        scene.spawn(BoxCollider(99, 1), script, at=(0, -0.5))
        spawn_pile(scene)
        scene.step(30)
    step_count, positions = scenes[0].objects[0][Predictor].prediction
    for scene in scenes:
        scene.step(step_count - scene.steps)
        assert [item.position for item in scene.objects] == positions


def test_lookahead_keeps_scene_files_in_memory(scene, tmp_path):
    with scene.begin_lookahead():
        spawn_ball(scene)
        crepe.save_scene(scene, tmp_path / "game.scene")
        assert len(crepe.load_scene(tmp_path / "game.scene", lambda _: None).objects) == 1
    assert list(tmp_path.iterdir()) == []


def test_lookahead_without_scripts_runs_only_the_engine(scene, floor):
    ball = spawn_ball(scene, HookLogger(), Holder(iter([1])))
    scene.after(0.1, lambda: HOOK_CALLS.append("timer"))
    scene.on(crepe.CollisionEnter, HOOK_CALLS.append)
    scene.step()
    HOOK_CALLS.clear()
    with scene.begin_lookahead(scripts=False):
        scene.step(120)
        assert ball.position.y == pytest.approx(0.5, abs=0.02)
        ball.destroy()
    assert HOOK_CALLS == []
    scene.step(10)
    assert HOOK_CALLS == ["timer"]
