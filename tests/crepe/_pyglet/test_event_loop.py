"""The frame loop's pacing, on a simulated clock."""

from types import SimpleNamespace

import pytest

from crepe._pyglet import driver


@pytest.mark.parametrize(("frame_seconds", "expected_interval"), [(0, 1 / 240), (0.02, 0.02025)])
def test_idle_limits_the_frame_rate_and_leaves_time_for_events(
    monkeypatch, frame_seconds, expected_interval
):
    driver.configure_pyglet()
    from crepe._pyglet import event_loop

    clock = SimpleNamespace(now=0.0)
    frame_times = []
    monkeypatch.setattr(event_loop, "time", SimpleNamespace(perf_counter=lambda: clock.now))

    def run_frame():
        frame_times.append(clock.now)
        clock.now += frame_seconds
        loop.idle()  # a nested call runs no frame
        return True

    loop = event_loop.FrameLoop(run_frame)
    for _ in range(4):
        timeout = loop.idle()
        loop.idle()  # an input event wakes the loop early
        clock.now += timeout + 1e-12
    assert frame_times == pytest.approx([index * expected_interval for index in range(4)])
