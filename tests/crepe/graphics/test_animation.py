"""Playback of clips by Animator."""

import pytest

import crepe
from crepe import Animator, Clip, ClipEnded, ClipLooped
from tests.crepe.graphics.rendering import RGB_SHEET, render_centre_pixel


@pytest.fixture
def animator(scene):
    frames = crepe.load_sheet(RGB_SHEET, 3)
    clips = {"run": Clip(frames, 10), "fall": Clip(frames[::-1], 20, loop=False)}
    return scene.spawn(Animator(clips))[Animator]


def test_playing_the_current_clip_keeps_its_position(scene, animator):
    scene.step(25)
    animator.flip_x = True
    animator.play("run")
    assert animator.frame == 1
    assert render_centre_pixel(scene) == (0, 255, 0)


def test_non_looping_clip_plays_from_its_first_frame_and_stays_on_its_last(scene, animator):
    scene.step(25)
    render_centre_pixel(scene)
    animator.play("fall")
    assert render_centre_pixel(scene) == (0, 0, 255)
    scene.step(60)
    assert animator.frame == 2
    assert render_centre_pixel(scene) == (255, 0, 0)


def test_animator_emits_an_event_when_a_clip_loops_or_ends(scene, animator):
    events = []
    for event_type in (ClipLooped, ClipEnded):
        scene.on(event_type, lambda event: events.append((scene.steps, type(event), event.clip)))
    scene.step(25)
    animator.play("fall")
    scene.step(60)
    assert events == [(18, ClipLooped, "run"), (34, ClipEnded, "fall")]
