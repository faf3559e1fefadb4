"""`crepe new`: writes a small game."""

import re
import wave
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageDraw

_TEMPLATE_DIRECTORY = Path(__file__).with_name("template")
_SAMPLE_RATE = 22_050
_PYPROJECT = """\
[project]
name = "{name}"
version = "0.1.0"
requires-python = ">=3.15"
dependencies = ["crepe-engine"]

[dependency-groups]
dev = ["pytest"]
"""


def _write_coin_image(path: Path) -> None:
    image = PIL.Image.new("RGBA", (256, 256), "#b8860b00")
    draw = PIL.ImageDraw.Draw(image)
    draw.circle((128, 128), 122, "#ffd23f", "#b8860b", 16)
    draw.regular_polygon((128, 128, 66), 4, 45, "#e0a800")
    image.resize((64, 64), PIL.Image.Resampling.LANCZOS).save(path)


def _write_coin_sound(path: Path) -> None:
    times = np.arange(0, 0.3, 1 / _SAMPLE_RATE)
    frequencies = np.where(times < 0.07, 1000, 1300)
    samples = 9000 * np.sin(2 * np.pi * frequencies * times) * np.exp(-14 * times)
    with wave.open(str(path), "wb") as file:
        file.setnchannels(1)
        file.setsampwidth(2)
        file.setframerate(_SAMPLE_RATE)
        file.writeframes(samples.astype(np.int16).tobytes())


def create_project(directory: Path) -> None:
    """Raises FileExistsError if `directory` has any file but hidden ones, such as `.venv`."""
    if directory.exists() and any(item.name[0] != "." for item in directory.iterdir()):
        raise FileExistsError(f"{directory} is not empty")
    (directory / "assets").mkdir(parents=True)
    for name in ("game.py", "test_game.py"):
        (_TEMPLATE_DIRECTORY / name).copy(directory / name)
    name = "-".join(re.findall("[a-z0-9]+", directory.resolve().name.lower())) or "game"
    (directory / "pyproject.toml").write_text(_PYPROJECT.format(name=name), encoding="utf-8")
    _write_coin_image(directory / "assets" / "coin.png")
    _write_coin_sound(directory / "assets" / "coin.wav")
