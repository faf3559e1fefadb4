import pytest

import crepe
from crepe import Camera, CircleCollider, History, Rigidbody


@pytest.fixture
def ball(zero_gravity_scene):
    """Its x is the scene's time."""
    return zero_gravity_scene.spawn(Rigidbody(velocity=(1, 0)), CircleCollider(0.5))


def test_history_keeps_only_the_last_seconds(ball):
    history = History(ball.scene, seconds=1)
    ball.scene.step(200)
    assert history.duration == pytest.approx(1)
    history.rewind(0.25)
    assert ball.scene.steps == 185
    history.rewind(99)
    assert ball.position.x == pytest.approx(140 / 60)
    assert history.duration == 0


def test_steps_after_a_rewind_replace_the_old_future(ball):
    scene = ball.scene
    history = History(scene)
    scene.step(120)
    history.rewind(1)
    ball[Rigidbody].velocity = (-1, 0)
    scene.step(60)
    history.rewind(0.5)
    assert ball.position.x == pytest.approx(0.5)


def test_rewind_from_a_timer_happens_after_the_step(ball):
    scene = ball.scene
    history = History(scene)
    scene.on(crepe.KeyDown, lambda event: history.rewind(0.5))
    scene.step(59)
    scene.input.tap("r")
    scene.step()
    assert scene.steps in (29, 30)
    assert ball.position.x == pytest.approx(scene.time)


@pytest.mark.parametrize("speed", [0.25, 2])
def test_play_follows_a_destroyed_object_and_returns_to_the_present(ball, speed):
    scene = ball.scene
    scene.spawn(Camera(height=50))
    history = History(scene)
    scene.step(120)
    ball.destroy()
    expected_hash = scene.state_hash()
    history.play(1, speed, camera=Camera(height=5), follow=ball)
    views = []
    while history.playing:
        scene.advance(1 / 60)
        views.append(scene.view)
    assert len(views) == pytest.approx(60 / speed, abs=2)
    assert views[len(views) // 2].centre.x == pytest.approx(1.5, abs=0.1)
    assert scene.state_hash() == expected_hash
    assert not ball.alive


@pytest.mark.parametrize("interrupt", [History.stop, History.close])
def test_playback_can_be_ended_early(ball, interrupt):
    scene = ball.scene
    history = History(scene)
    scene.step(120)
    history.play(1)
    scene.advance(1 / 60)
    assert ball.position.x < 1.1
    interrupt(history)
    assert not history.playing
    assert ball.position.x == pytest.approx(2)


def test_a_key_ends_the_playback(ball):
    history = History(ball.scene)
    ball.scene.step(120)
    history.play(2)
    ball.scene.input.tap("space")
    ball.scene.advance(1 / 60)
    assert not history.playing


def test_invalid_arguments_raise(scene):
    with pytest.raises(ValueError, match="seconds"):
        History(scene, seconds=1e6)
    with pytest.raises(ValueError, match="new Camera"):
        History(scene).play(1, camera=scene.spawn(Camera())[Camera])
