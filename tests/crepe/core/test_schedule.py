"""The stages of a step."""

import pytest

from crepe import Rigidbody, Stage, System


def test_system_is_created_once_and_runs_in_its_stage(zero_gravity_scene):
    class Thrust(System):
        stage = Stage.FORCES

        def run(self, dt):
            for body in self.scene.components(Rigidbody):
                body.apply_force((2, 0))

    body = zero_gravity_scene.spawn(Rigidbody(mass=4))[Rigidbody]
    assert zero_gravity_scene.system(Thrust) is zero_gravity_scene.system(Thrust)
    zero_gravity_scene.step(60)
    assert body.velocity == pytest.approx((0.5, 0))


def test_reentrant_step_is_rejected(scene):
    scene.after(0, scene.step)
    with pytest.raises(RuntimeError, match="cannot be stepped"):
        scene.step()
    scene.step()
    assert scene.steps == 2
