"""The steps in which timers run."""


def test_after_rounds_to_the_nearest_step_within_tolerance(scene):
    call_steps = []
    scene.after(0.1 * 3, lambda: call_steps.append(scene.steps))
    scene.step(610)
    assert call_steps == [18]


def test_every_does_not_drift_and_stops_when_cancelled(scene):
    call_steps = []
    timer = scene.every(0.025, lambda: call_steps.append(scene.steps))
    scene.step(600)
    timer.cancel()
    scene.step(10)
    assert call_steps[:4] == [2, 3, 5, 6]
    assert len(call_steps) == 400
