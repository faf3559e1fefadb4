"""The hooks, timers and subscriptions of scripts."""

import pytest

from crepe import Script
from crepe.core import script_runner


class HookRecorder(Script):
    def __init__(self):
        self.calls = []

    def start(self):
        self.calls.append("start")

    def fixed_update(self, dt):
        self.calls.append("fixed")

    def update(self, dt):
        self.calls.append("update")

    def on_destroy(self):
        self.calls.append("destroy")


def test_hooks_run_in_order_and_only_while_enabled(scene):
    recorder = HookRecorder()
    obj = scene.spawn(recorder)
    scene.advance(2 / 60)
    recorder.enabled = False
    scene.advance(1 / 60)
    obj.destroy()
    assert recorder.calls == ["start", "fixed", "fixed", "update", "destroy"]


def test_destroy_cancels_the_timers_and_subscriptions_of_a_script(scene):
    calls = []

    class Subscriber(Script):
        def start(self):
            self.after(0.5, lambda: calls.append("timer"))
            self.on(str, calls.append)

    obj = scene.spawn(Subscriber())
    scene.step()
    obj.destroy()
    scene.emit("event")
    scene.step(60)
    assert calls == []


@pytest.mark.parametrize("copy_count", [1, 3])
def test_unbounded_recursion_of_start_raises(scene, monkeypatch, copy_count):
    class Spawner(Script):
        def start(self):
            for _ in range(copy_count):
                self.scene.spawn(Spawner())

    monkeypatch.setattr(script_runner, "MAX_NESTED_STARTS", 1000)
    scene.spawn(Spawner())
    with pytest.raises(RuntimeError, match="keep spawning Spawner without end"):
        scene.step()
    scene.switch(lambda scene: None)
    scene.step()


def test_bounded_recursion_of_start_completes_in_one_step(scene):
    class Spawner(Script):
        def start(self):
            if len(self.scene.components(Spawner)) < 2000:
                self.scene.spawn(Spawner())

    scene.spawn(Spawner())
    scene.step()
    assert len(scene.objects) == 2000
