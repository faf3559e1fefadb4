"""Mixing of voices, with and without a playback device."""

import time

import miniaudio
import numpy as np
import pytest

from crepe import AudioSource, Mixer, Sound
from crepe.audio import speaker

RAMP = np.linspace(0, 0.4, 1000)


def test_mix_sums_overlapping_voices_with_volume_and_pan(scene):
    source = scene.spawn(AudioSource(Sound(RAMP), volume=0.5, pan=0.75))[AudioSource]
    mixer = scene.system(Mixer)
    source.play()
    mixer.mix(400)
    source.play()
    expected = 0.5 * (np.pad(RAMP[400:], (0, 400)) + RAMP)
    assert mixer.mix(1000) == pytest.approx(np.column_stack([expected / 4, expected]), abs=1e-4)
    assert not source.playing


def test_looping_voice_repeats_its_sound(scene):
    scene.spawn(AudioSource(Sound(RAMP), loop=True, autoplay=True))
    assert scene.system(Mixer).mix(2500)[:, 0] == pytest.approx(np.tile(RAMP, 3)[:2500], abs=1e-4)


def test_destroying_a_source_stops_only_a_looping_voice(scene):
    looping = scene.spawn(AudioSource(Sound(RAMP), loop=True, autoplay=True))
    scene.system(Mixer).mix(2500)
    one_shot = scene.spawn(AudioSource(Sound(RAMP), autoplay=True))
    looping.destroy()
    one_shot.destroy()
    assert scene.system(Mixer).mix(1000)[:, 1] == pytest.approx(RAMP, abs=1e-4)


@pytest.fixture
def saturated_source(scene):
    """A source with a one-second sound, which has been played more often than its 3 voices."""
    source = scene.spawn(AudioSource(Sound(np.full(8000, 0.1), 8000), voices=3))[AudioSource]
    for _ in range(50):
        source.play()
    return source


def test_source_plays_at_most_its_number_of_voices(scene, saturated_source):
    assert scene.system(Mixer).mix(1)[0, 0] == pytest.approx(0.3, abs=1e-3)


def test_voices_end_by_simulation_time_without_a_device(scene, saturated_source):
    scene.step(59)
    assert saturated_source.playing
    scene.step()
    assert not saturated_source.playing


def test_playback_device_consumes_the_mix(scene, monkeypatch):
    device_type = miniaudio.PlaybackDevice
    monkeypatch.setattr(
        miniaudio,
        "PlaybackDevice",
        lambda *args, **_: device_type(*args, backends=[miniaudio.Backend.NULL]),
    )
    source = scene.spawn(AudioSource(Sound(RAMP), autoplay=True))[AudioSource]
    with speaker.open_playback_device(scene.system(Mixer)):
        deadline = time.monotonic() + 10
        while source.playing and time.monotonic() < deadline:
            time.sleep(0.05)
        assert not source.playing
