"""The deferral of SIGINT (Ctrl-C) to the end of a step."""

import gc
import random
import signal
import threading
import time

import pytest

import crepe
from crepe import BoxCollider, CircleCollider, Fill, Rigidbody, Scene
from crepe_adapters import explode, ragdoll
from tests.crepe.core.interrupt_helpers import assert_consistent, create_test_scene

pytestmark = pytest.mark.usefixtures("default_interrupt_handler")


class BoxReplacer(crepe.Script):
    """Replaces a box in each step, and sends SIGINT in the steps `interrupted_steps`."""

    def __init__(self, interrupted_steps):
        self.interrupted_steps = interrupted_steps
        self.box = None

    def fixed_update(self, dt):
        if self.box:
            self.box.destroy()
        if self.scene.steps in self.interrupted_steps:
            signal.raise_signal(signal.SIGINT)
        position = self.scene.random.uniform(0, 8), 1.4
        self.box = self.scene.spawn(Rigidbody(), BoxCollider(1, 1), at=position)


@pytest.mark.parametrize("run_step", [Scene.step, lambda scene: scene.advance(scene.dt)])
def test_sigint_is_deferred_to_the_end_of_the_step_and_preserves_determinism(run_step):
    handler = signal.getsignal(signal.SIGINT)
    hashes = []
    interrupt_step_counts = []
    for interrupted_steps in ((), (10, 11, 40)):
        scene = create_test_scene()
        scene.spawn(BoxReplacer(interrupted_steps))
        while scene.steps < 60:
            try:
                run_step(scene)
            except KeyboardInterrupt:
                interrupt_step_counts.append(scene.steps)
        hashes.append(scene.state_hash())
    assert hashes[0] == hashes[1]
    assert interrupt_step_counts == [11, 12, 41]
    assert signal.getsignal(signal.SIGINT) is handler


def test_sigint_ends_a_multi_step_call():
    scene = create_test_scene()
    scene.spawn(BoxReplacer([10]))
    with pytest.raises(KeyboardInterrupt):
        scene.step(1000)
    assert scene.steps == 11


def run_infinite_loop():
    while True:
        pass


@pytest.mark.parametrize("block", [run_infinite_loop, lambda: time.sleep(600)])
def test_single_sigint_interrupts_a_callback_that_never_returns(block):
    scene = create_test_scene()
    scene.after(0, lambda: (signal.raise_signal(signal.SIGINT), block()))
    with pytest.raises(KeyboardInterrupt):
        scene.step()
    assert_consistent(scene)


def test_signal_handler_installed_during_a_step_is_preserved(scene):
    scene.after(0, lambda: signal.signal(signal.SIGINT, print))
    handler = signal.getsignal(signal.SIGINT)
    scene.step()
    assert signal.signal(signal.SIGINT, handler) is print


def repeat_until_interrupted(call, delay):
    timer = threading.Timer(delay, signal.raise_signal, [signal.SIGINT])
    gc.disable()  # Python discards an interrupt that arrives in a finalizer
    try:
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012
            timer.start()
            for _ in range(100_000):
                call()
    finally:
        gc.enable()


def test_sigint_at_a_random_time_leaves_a_consistent_scene():
    def replace_ball():
        ball = scene.spawn(Rigidbody(), CircleCollider(0.2), Fill(), at=(-5, 0.2))
        scene.step()
        ball.destroy()

    rng = random.Random(0)
    for _ in range(12):
        scene = create_test_scene()
        repeat_until_interrupted(replace_ball, rng.uniform(0.001, 0.02))
        assert_consistent(scene)


def create_concave_polygon(_):
    crepe.PolygonCollider([(0, 0), (2, random.random()), (1, 1.5), (2, 3), (0, 3)])


@pytest.mark.parametrize(
    "call",
    [
        lambda scene: explode(scene, (3, 3), 5, 1e-3),
        lambda scene: ragdoll(scene, (-9, 0)).destroy(),
        create_concave_polygon,
    ],
)
def test_sigint_outside_a_step_raises_and_leaves_no_partial_object(call):
    scene = create_test_scene()
    rng = random.Random(0)
    for _ in range(20):
        repeat_until_interrupted(lambda: call(scene), rng.uniform(0, 0.002))
    assert all(obj.get(crepe.Collider) for obj in scene.find_all(Rigidbody))
