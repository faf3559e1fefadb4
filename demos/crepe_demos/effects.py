"""The demos' particles and sounds. The sounds are synthesised from noise and sine waves."""

import functools

import numpy as np

from crepe import AudioSource, CircleCollider, Fill, Floats, Particles, Scene, Sound
from crepe_adapters import Blast
from crepe_demos.common import FadeOut, clamp

SMOKE = Particles(
    colors=("#5b5148c0", "#8d8a86a0", "#d0d0d000"),
    sizes=(0.5, 1.1, 1.4),
    speed=(0.5, 4),
    life=(0.7, 1.6),
    force=(0, 1.5),
    damping=2,
)
SPARKS = Particles(
    colors=("#fffbd0", "#ffb02e", "#e4572e00"),
    sizes=(0.1, 0.04),
    speed=(4, 15),
    life=(0.2, 0.6),
    force=(0, -9),
    damping=2,
    streak=0.03,
    order=11,
)
SPLINTERS = Particles(
    colors=("#c8975a", "#7a5a3c", "#7a5a3c00"),
    sizes=0.07,
    speed=(1.5, 7),
    angle=(-1, 1),
    life=(0.3, 0.9),
    force=(0, -9.8),
    streak=0.02,
    order=11,
)

_SAMPLE_RATE = 22_050
_TONES = {
    "twang": (420, 150, 0.25),
    "jump": (250, 620, 0.15),
    "coin": (900, 1500, 0.2),
    "thud": (140, 60, 0.12),
}
"""The start and end frequencies of a sweep in Hz, and its duration in seconds."""
_NOISES = {"boom": (40, 0.9), "crack": (4, 0.2)}
"""The width of the low-pass filter in samples, and the duration in seconds."""


def _create_decaying_sound(samples: Floats) -> Sound:
    """Normalise `samples`, and apply a cubic decay envelope."""
    envelope = np.linspace(1, 0, len(samples)) ** 3
    return Sound(0.5 * samples / np.abs(samples).max() * envelope, _SAMPLE_RATE)


@functools.cache
def _synthesize_sound(name: str) -> Sound:
    if name in _TONES:
        start_frequency, end_frequency, seconds = _TONES[name]
        frequencies = np.geomspace(start_frequency, end_frequency, int(seconds * _SAMPLE_RATE))
        phase = frequencies.cumsum() * 2 * np.pi / _SAMPLE_RATE
        return _create_decaying_sound(np.sin(phase) + 0.3 * np.sin(3 * phase))
    filter_width, seconds = _NOISES[name]
    noise = np.random.default_rng(0).normal(size=int(seconds * _SAMPLE_RATE))
    return _create_decaying_sound(np.convolve(noise, np.hanning(filter_width + 2), "same"))


def play_sound(scene: Scene, name: str, pan: float = 0.0) -> None:
    audio_object = scene.find(f"{name} sound") or scene.spawn(
        AudioSource(_synthesize_sound(name)), name=f"{name} sound"
    )
    audio_object[AudioSource].pan = clamp(pan, -1, 1)
    audio_object[AudioSource].play()


def spawn_blast_effects(scene: Scene, blast: Blast) -> None:
    for radius_fraction, color in ((0.4, "#ff9d2ecc"), (0.22, "#fff3b0")):
        glow = Fill(color, CircleCollider(blast.radius * radius_fraction), order=6)
        scene.spawn(glow, FadeOut(0.3), at=blast.position)
    SMOKE.burst(scene, blast.position, 22)
    SPARKS.burst(scene, blast.position, 45)
    SPLINTERS.burst(scene, blast.position, 40 * len(blast.craters), angle=np.pi / 2)
    play_sound(scene, "boom")
