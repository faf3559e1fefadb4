"""Streams a scene's mixer to the playback device."""

import contextlib
from collections.abc import Generator, Iterator
from pathlib import Path

import miniaudio

from crepe.audio.mixer import Mixer, get_voice_pool
from crepe.audio.sounds import SAMPLE_RATE

_BUFFER_MILLISECONDS = 40


def _stream_samples(mixer: Mixer) -> Generator[bytes, int]:
    """The device sends the number of frames that it needs, and receives their samples."""
    frame_count = yield b""
    while True:
        frame_count = yield mixer.mix(frame_count).tobytes()


def _get_backends() -> list[miniaudio.Backend]:
    # Without a sound card, ALSA prints many errors to the terminal.
    excluded = set() if Path("/dev/snd").exists() else {miniaudio.Backend.ALSA}
    return sorted(miniaudio.get_enabled_backends() - excluded, key=lambda backend: backend.value)


@contextlib.contextmanager
def open_playback_device(mixer: Mixer) -> Iterator[None]:
    """Play `mixer` on the default device during the block. With no device, do nothing."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(miniaudio.MiniaudioError):
            device = miniaudio.PlaybackDevice(
                miniaudio.SampleFormat.FLOAT32,
                2,
                SAMPLE_RATE,
                _BUFFER_MILLISECONDS,
                backends=_get_backends(),
            )
            stack.callback(device.close)
            stream = _stream_samples(mixer)
            next(stream)
            device.start(stream)
            voice_pool = get_voice_pool(mixer)
            voice_pool.has_device = True
            stack.callback(setattr, voice_pool, "has_device", False)
        yield
