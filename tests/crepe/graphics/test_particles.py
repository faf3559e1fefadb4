"""Emission, motion and rendering of particles."""

import numpy as np
import pytest

from crepe import BoxCollider, Camera, Emitter, Fill, Particles
from tests.crepe.graphics.rendering import render_centre_pixel, render_pixels


def emit_capped_burst(scene):
    effect = Particles(speed=(2, 4), angle=0, life=1, force=(0, -6), cap=300)
    effect.burst(scene, (1, 1), 1000, angle=np.pi)
    return effect


def test_particles_move_by_their_speed_range_and_acceleration(scene):
    effect = emit_capped_burst(scene)
    scene.step(30)
    x, y = effect.positions(scene).T
    assert (x.min(), x.max()) == pytest.approx((-1, 0), abs=0.03)
    assert y == pytest.approx(1 - 3 * 0.5 * (0.5 - 1 / 60), abs=1e-4)


def test_particles_up_to_the_cap_exist_for_their_lifetime(scene):
    effect = emit_capped_burst(scene)
    scene.step(30)
    assert len(effect.positions(scene)) == 300
    scene.step(30)
    assert len(effect.positions(scene)) == 0


def test_particles_do_not_use_the_scene_rng(scene):
    initial_state = scene.random.getstate()
    emit_capped_burst(scene)
    scene.step(60)
    assert scene.random.getstate() == initial_state


@pytest.mark.parametrize(("bounce", "expected_count"), [(None, 0), (0.5, 45)])
def test_emitted_particles_are_removed_or_rebound_at_their_bounds(scene, bounce, expected_count):
    effect = Particles(speed=9, life=9, bounds=((-1, -1), (1, 1)), bounce=bounce)
    emitter = scene.spawn(Emitter(effect, rate=45))
    scene.step(60)
    emitter.destroy()
    scene.step(30)
    assert len(effect.positions(scene)) == expected_count
    assert (np.abs(effect.positions(scene)) <= 1).all()


def test_particle_color_and_size_are_interpolated_over_its_lifetime(scene):
    scene.spawn(Camera(5, background="black"))
    Particles(colors=("red", "blue"), sizes=(1, 5), speed=0, life=1).burst(scene, (0, 0), 1)
    scene.step(30)
    assert render_centre_pixel(scene) == pytest.approx((127, 0, 127), abs=6)
    diameter_in_pixels = render_pixels(scene, (50, 50))[25].any(axis=1).sum()
    assert diameter_in_pixels == pytest.approx(30, abs=2)


@pytest.mark.parametrize(("layer", "expected_color"), [(0, [0, 0, 255]), (2, [255, 0, 0])])
def test_single_color_particles_are_drawn_in_their_layer(camera_scene, layer, expected_color):
    camera_scene.spawn(BoxCollider(4, 4), Fill("blue", layer=1))
    Particles(colors=(255, 0, 0), sizes=2, layer=layer).burst(camera_scene, (0, 0), 1)
    assert render_pixels(camera_scene)[100, 100].tolist() == expected_color
