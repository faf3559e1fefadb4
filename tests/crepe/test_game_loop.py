"""Fixed steps within frames: interpolation, time scale, pausing and input sampling."""

import pytest

import crepe
from crepe import Rigidbody


def test_drawn_position_is_interpolated_between_steps(zero_gravity_scene):
    obj = zero_gravity_scene.spawn(Rigidbody(velocity=(60, 0)))
    zero_gravity_scene.advance(2.25 / 60)
    assert zero_gravity_scene.steps == 2
    assert obj.position.x == pytest.approx(2)
    assert obj.drawn_position.x == pytest.approx(1.25)


def test_advance_clamps_a_long_frame_and_discards_the_excess(scene):
    scene.advance(30)
    assert scene.steps == 6
    scene.advance(0)
    assert scene.steps == 6


def test_time_scale_multiplies_the_step_count(scene):
    scene.time_scale = 0.5
    scene.advance(0.1)
    assert scene.steps == 3


def test_paused_scene_does_not_step_but_dispatches_input(scene):
    scene.paused = True
    scene.advance(0.1)
    assert scene.steps == 0
    scene.on(crepe.KeyDown, lambda event: setattr(scene, "paused", False))
    scene.input.tap("p")
    scene.advance(0.1)
    assert not scene.paused


def test_input_between_steps_is_applied_in_the_next_step_only(scene):
    clicks = []
    scene.on(crepe.Click, clicks.append)
    scene.input.tap("Space")
    scene.input.press("right")
    scene.input.click((3, 4), "right")
    scene.step()
    assert scene.input.pressed("space")
    assert not scene.input.held("space")
    assert scene.input.axis("left", "right") == 1
    assert clicks == [crepe.Click((3, 4), "right")]
    assert scene.input.mouse == (3, 4)
    scene.step()
    assert not scene.input.pressed("space")


def test_failed_step_discards_its_forces(zero_gravity_scene):
    class Thruster(crepe.Script):
        def fixed_update(self, dt):
            self.owner[Rigidbody].apply_force((60, 0))
            self.owner[Rigidbody].apply_torque(10)

    class FailingScript(crepe.Script):
        def fixed_update(self, dt):
            raise ValueError("script failure")

    ship = zero_gravity_scene.spawn(Rigidbody(1), Thruster())
    failing_object = zero_gravity_scene.spawn(FailingScript())
    for _ in range(10):
        with pytest.raises(ValueError, match="script failure"):
            zero_gravity_scene.step()
    failing_object.destroy()
    zero_gravity_scene.step()
    assert (ship[Rigidbody].velocity.x, ship[Rigidbody].spin) == pytest.approx((1, 1))
