import math

import numpy as np
import pytest

import crepe
from crepe_adapters import Traces, fire
from tests.crepe_adapters.projectiles.helpers import spawn_plank


def test_holes_move_with_their_object(scene):
    target = spawn_plank(scene, 3)
    fire(scene, (0, 1), (1, 1))
    target.teleport((10, 10), math.pi / 2)
    assert scene.system(Traces).holes == pytest.approx(np.array([(9, 9.95), (9, 10.05)]))


def test_hole_count_is_limited_to_max_holes(scene):
    spawn_plank(scene, 3)
    for _ in range(400):
        fire(scene, (0, 1), (1, 1))
    traces = scene.system(Traces)
    assert len(traces.holes) == traces.max_holes


def test_holes_of_destroyed_object_do_not_reappear_on_its_replacement(scene):
    target = spawn_plank(scene, 3)
    fire(scene, (0, 1), (1, 1))
    assert len(scene.system(Traces).holes) == 2
    target.destroy()
    spawn_plank(scene, 3)
    assert len(scene.system(Traces).holes) == 0


def fire_through_plank_in_view(scene):
    scene.spawn(crepe.Camera(2, background="black"))
    spawn_plank(scene, 0, width=0.148)
    scene.system(Traces).tracer_width = 0.2
    fire(scene, (-5, 0), (0, 0))


def test_tracer_changes_from_green_to_red_with_speed_loss(scene):
    fire_through_plank_in_view(scene)
    frame = crepe.screenshot(scene, (100, 100))
    red, green, _ = frame.getpixel((10, 50))
    assert green > 2 * red
    red, green, _ = frame.getpixel((90, 50))
    assert red > 2 * green


def test_tracer_disappears_after_tracer_seconds(scene):
    fire_through_plank_in_view(scene)
    scene.step(30)
    assert crepe.screenshot(scene, (100, 100)).getpixel((10, 50)) == (0, 0, 0)
