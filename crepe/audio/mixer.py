"""Audio sources, and the software mixer that sums their voices."""

import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from crepe import check
from crepe.audio.sounds import SAMPLE_RATE, Sound, check_sound
from crepe.core.component import Component
from crepe.core.context import get_context
from crepe.core.saved_fields import SavedField
from crepe.core.schedule import Stage
from crepe.core.setting import Setting
from crepe.core.system import HostSystem
from crepe.files import PathLike

if TYPE_CHECKING:
    from crepe.scene import Scene

MAX_VOICES = 64


def _check_pan(name: str, value: object) -> float:
    return check.number(name, value, -1, 1)


class AudioSource(Component):
    """Plays `sound`, which is a Sound or the path of a file. Each `play` starts a new voice.

    `voices` is its maximum polyphony, from 1 to 64. With `autoplay` it plays whenever it becomes
    active. When it is disabled or destroyed, a loop stops, and other voices play to their end.
    `volume`, `pan` and `loop` set the attributes of the same names.
    """

    sound: Setting[Sound] = Setting(check_sound, None)  # type: ignore[arg-type]
    """The sound that new voices play. Assign a Sound or a path."""
    volume = Setting(check.non_negative, 1.0)
    """The linear gain of its voices. 1 leaves the amplitude unchanged."""
    pan = Setting(_check_pan, 0.0)
    """The stereo balance, from -1 for the left channel only to 1 for the right only."""
    loop = Setting(check.flag, False)
    """Whether the sound repeats until it is stopped."""

    saved_fields = (
        SavedField(
            "voices", lambda name, value: check.whole(name, value, 1, MAX_VOICES), "_max_voices"
        ),
        SavedField("autoplay", check.flag),
        SavedField("is_started", check.flag, "is_started"),
    )

    def __init__(
        self,
        sound: Sound | PathLike,
        *,
        volume: float = 1.0,
        pan: float = 0.0,
        loop: bool = False,
        voices: int = 8,
        autoplay: bool = False,
    ) -> None:
        self.sound = check_sound("sound", sound)
        self.volume = volume
        self.pan = pan
        self.loop = loop
        self._max_voices = check.whole("voices", voices, 1, MAX_VOICES)
        self._autoplay = check.flag("autoplay", autoplay)
        self.is_started = False
        """Internal: whether `play` was called last, and not `stop`. A restored loop follows it."""

    @property
    def playing(self) -> bool:
        """Whether it has a voice. This follows the audio device's clock: avoid it in game logic."""
        return get_voice_pool(self.scene.system(Mixer)).has_voice(self)

    def play(self) -> None:
        """Start a new voice if it is active. Beyond `voices`, this replaces its oldest voice."""
        self._require_alive()
        pool = get_voice_pool(self.scene.system(Mixer))
        self.is_started = self.active
        if self.active and not self._engine_context.is_muted:
            pool.start_voice(self, 1 if self.loop else self._max_voices)

    def stop(self) -> None:
        """Stop all its voices."""
        pool = get_voice_pool(self.scene.system(Mixer))
        self.is_started = False
        if not self._engine_context.is_muted:
            pool.stop_voices(self)

    def on_enable(self) -> None:
        is_loading = self._engine_context.is_loading
        if (self.loop and self.is_started) if is_loading else self._autoplay:
            self.play()

    def on_disable(self) -> None:
        if self.loop:
            self.stop()
        self.is_started = False


@dataclass(eq=False)
class _Voice:
    source: AudioSource
    sound: Sound
    cursor: int = 0
    """The index of the next sample frame."""


class VoicePool:
    """The playing voices of one scene, oldest first. The device mixes them in its own thread."""

    def __init__(self) -> None:
        self.has_device = False
        """Whether a playback device is consuming the mix, and thereby advancing the voices."""
        self._voices: list[_Voice] = []
        self._lock = threading.Lock()

    def has_voice(self, source: AudioSource) -> bool:
        return any(voice.source is source for voice in self._voices)

    def start_voice(self, source: AudioSource, max_source_voices: int) -> None:
        """Add a voice. Beyond a limit it steals the oldest, preferring one that does not loop."""
        with self._lock:
            voices = [*self._voices, _Voice(source, source.sound)]
            stolen = [voice for voice in voices if voice.source is source][:-max_source_voices]
            if len(voices) > MAX_VOICES and not stolen:
                stolen = [min(voices, key=lambda voice: voice.source.loop)]
            self._voices = [voice for voice in voices if voice not in stolen]

    def stop_voices(self, source: AudioSource) -> None:
        with self._lock:
            self._voices = [voice for voice in self._voices if voice.source is not source]

    def set_loops(self, sources: list[AudioSource]) -> None:
        for voice in self._voices:
            if voice.source.loop and not any(voice.source is source for source in sources):
                self.stop_voices(voice.source)
        for source in sources:
            if not self.has_voice(source):
                self.start_voice(source, 1)

    def mix_frames(self, frame_count: int, master_volume: float) -> NDArray[np.float32]:
        output = np.zeros((frame_count, 2), np.float32)
        with self._lock:
            for voice in self._voices:
                source = voice.source
                samples = voice.sound.samples
                end = voice.cursor + frame_count
                if source.loop:
                    block = samples[np.arange(voice.cursor, end) % len(samples)]
                else:
                    block = samples[voice.cursor : end]
                gain = source.volume * master_volume / 2**15
                pan_gains = np.minimum((1 - source.pan, 1 + source.pan), 1)
                output[: len(block)] += block * pan_gains * gain
            self._advance_cursors(frame_count)
        return output.clip(-1, 1)

    def skip_frames(self, frame_count: int) -> None:
        if self._voices:
            with self._lock:
                self._advance_cursors(frame_count)

    def _advance_cursors(self, frame_count: int) -> None:
        """Also removes the voices that have ended. The caller holds the lock."""
        for voice in self._voices:
            voice.cursor += frame_count
            if voice.source.loop:
                voice.cursor %= len(voice.sound.samples)
        self._voices = [voice for voice in self._voices if voice.cursor < len(voice.sound.samples)]


class Mixer(HostSystem):
    """The scene's audio mixer: `scene.system(Mixer)`.

    If there is no playback device, voices advance with the simulation time.
    """

    stage = Stage.REMOVALS
    transient_attributes = ("_volume", "_voice_pool")

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._volume = 1.0
        self._voice_pool = VoicePool()

    @property
    def volume(self) -> float:
        """The master volume: a linear gain that applies to every voice."""
        return self._volume

    @volume.setter
    def volume(self, value: float) -> None:
        self._volume = check.non_negative("volume", value)

    def mix(self, frames: int) -> NDArray[np.float32]:
        """Advance the voices by `frames` sample frames at 44,100 Hz, and return their mix.

        The result has the shape (frames, 2), and is clipped to the range from -1 to 1.
        """
        return self._voice_pool.mix_frames(check.whole("frames", frames), self._volume)

    def run(self, dt: float) -> None:
        if not (self._voice_pool.has_device or get_context(self.scene).is_muted):
            self._voice_pool.skip_frames(round(SAMPLE_RATE * dt))

    def sync_after_restore(self) -> None:
        """Internal: play the loops of the restored state. Other voices play to their end."""
        if not get_context(self.scene).is_muted:
            sources = self.scene.components(AudioSource)
            self._voice_pool.set_loops([item for item in sources if item.loop and item.is_started])


def get_voice_pool(mixer: Mixer) -> VoicePool:
    return mixer._voice_pool  # noqa: SLF001 - the engine's only way from one to the other
