"""Sounds as 16-bit PCM: decoding, resampling and caching."""

import functools
from pathlib import Path
from typing import Any

import miniaudio
import numpy as np
from numpy.typing import ArrayLike, NDArray

from crepe import check
from crepe.core.attributes import StrictAttributes
from crepe.core.saved_fields import SavedField
from crepe.files import PathLike, asset_path

SAMPLE_RATE = 44_100
MAX_SECONDS = 1200
_MAX_FILE_BYTES = 2**30
_FULL_SCALE = 2**15 - 1
_BYTES_PER_FRAME = 4  # two channels of int16


class Sound(StrictAttributes):
    """Audio from `samples` at the sample rate `rate`, in Hz. To read a file, use `load_sound`.

    `samples` are numbers from -1 to 1, or int16, in the shape (n,) for mono or (n, 2) for stereo.
    Raises ValueError for another shape, or for a duration over 20 minutes.
    Raises TypeError if `samples` is a path.
    """

    shallow_attributes = ("samples",)

    saved_fields = (SavedField("samples", lambda _, samples: Sound(samples).samples, "samples"),)

    def __init__(self, samples: ArrayLike, rate: int = SAMPLE_RATE) -> None:
        if isinstance(samples, str | Path):
            raise TypeError(
                check.format_error("samples", "numbers", samples) + "; load_sound reads a file"
            )
        values = np.asarray(samples)
        rate = check.whole("rate", rate, 1000, 400_000)
        if values.shape[1:] not in ((), (1,), (2,)) or not values.size or not values.ndim:
            raise ValueError(f"samples must have the shape (n,) or (n, 2), not {values.shape}")
        check.number("the sound's length in seconds", len(values) / rate, 0, MAX_SECONDS)
        if values.dtype != np.int16:
            values = check.array("samples", values).clip(-1, 1) * _FULL_SCALE
        values = values.reshape(len(values), -1)
        if rate != SAMPLE_RATE:
            positions = np.arange(0, len(values), rate / SAMPLE_RATE)
            values = np.column_stack(
                [np.interp(positions, np.arange(len(values)), channel) for channel in values.T]
            )
        self.samples: NDArray[np.int16] = values.astype(np.int16)
        """Its PCM data, resampled to 44,100 Hz, with a column for each channel."""

    @property
    def seconds(self) -> float:
        """Its duration, in seconds."""
        return len(self.samples) / SAMPLE_RATE


@functools.lru_cache(256)
def _load_file(path: Path, _modification_time: int) -> Sound:
    """The modification time is part of the cache key, so that a changed file is read again."""
    try:
        check.whole("its size in bytes", path.stat().st_size, 1, _MAX_FILE_BYTES)
        content = path.read_bytes()
        pcm_bytes = bytearray()
        for block in miniaudio.stream_memory(
            content, nchannels=2, sample_rate=SAMPLE_RATE, frames_to_read=16_384
        ):
            pcm_bytes += block
            seconds = len(pcm_bytes) / _BYTES_PER_FRAME / SAMPLE_RATE
            check.number("its length in seconds", seconds, 0, MAX_SECONDS)
        if not pcm_bytes:
            raise ValueError("it contains no samples")
        return Sound(np.frombuffer(pcm_bytes, np.int16).reshape(-1, 2))
    except miniaudio.MiniaudioError as error:
        raise ValueError(
            f"cannot read the sound {path}: it is not a valid WAV, OGG Vorbis, MP3 or FLAC file"
        ) from error
    except (ValueError, OSError) as error:
        raise ValueError(f"cannot read the sound {path}: {error}") from error


def check_sound(name: str, source: Any) -> Sound:
    if isinstance(source, Sound):
        return source
    path = asset_path(source)
    return _load_file(path, path.stat().st_mtime_ns)


def load_sound(path: PathLike) -> Sound:
    """Decode the WAV, OGG Vorbis, MP3 or FLAC file at `path` now, and return its cached Sound.

    Raises FileNotFoundError for a missing file, and ValueError for one that cannot be decoded.
    """
    return check_sound("path", path)
