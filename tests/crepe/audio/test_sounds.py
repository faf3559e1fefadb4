"""Decoding of sound files."""

import numpy as np
import pytest
import soundfile

from crepe import AudioSource, load_sound


@pytest.mark.parametrize("file_format", ["WAV", "OGG", "MP3"])
def test_load_sound_preserves_duration_and_pitch(tmp_path, file_format):
    path = tmp_path / "tone.sound"
    tone = 0.3 * np.sin(np.arange(11_025) * 2 * np.pi * 440 / 22_050)
    soundfile.write(path, tone, 22_050, format=file_format)
    sound = load_sound(path)
    assert sound is load_sound(path)
    assert sound.seconds == pytest.approx(0.5, abs=0.1)
    peak_frequency = np.abs(np.fft.rfft(sound.samples[:, 0])).argmax() / sound.seconds
    assert peak_frequency == pytest.approx(440, abs=3)


@pytest.mark.parametrize("content", [b"", b"RIFF\0\0", b"not a sound" * 50])
def test_malformed_sound_file_is_named_in_the_error(tmp_path, content):
    (tmp_path / "malformed.wav").write_bytes(content)
    with pytest.raises(ValueError, match=r"cannot read the sound .*malformed\.wav"):
        AudioSource(tmp_path / "malformed.wav")


def test_missing_sound_file_is_named_in_the_error(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"missing\.wav"):
        load_sound(tmp_path / "missing.wav")
