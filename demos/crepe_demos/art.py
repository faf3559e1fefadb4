"""The demos' pixel art. `python -m crepe_demos.art` regenerates levels/tiles.png."""

import random
from pathlib import Path

from PIL import Image, ImageDraw

LEVELS = Path(__file__).parent / "levels"
"""The directory of the demos' Tiled maps."""
_LINE_COLOR = "#1d2733"


def draw_tileset() -> Image.Image:
    """Return six 16 x 16 pixel tiles: grass, earth, a slope, a plank, stone and a bush."""
    sheet = Image.new("RGBA", (96, 16))
    rng = random.Random(1)
    canvas = ImageDraw.Draw(sheet)
    canvas.rectangle((0, 0, 31, 15), "#8a6340")
    canvas.polygon([(32, 15), (47, 0), (47, 15)], "#8a6340")
    for _ in range(26):
        x, y = rng.randrange(31), rng.randrange(16)
        canvas.line((x, y, x + 1, y), rng.choice(["#765233", "#9c7650"]))
    for x in range(16):
        canvas.line((x, 0, x, 3 + (x * 7 % 5 < 2)), "#69b04f")
        canvas.line((32 + x, 15 - x, 32 + x, 19 - x), "#69b04f")
    canvas.line((0, 0, 15, 0), "#93d16b")
    canvas.rectangle((48, 0, 63, 4), "#d9a866", "#7d5429")
    canvas.rectangle((64, 0, 79, 15), "#a9adb3")
    for line in ((64, 7, 79, 7), (64, 15, 79, 15), (71, 0, 71, 7), (79, 8, 79, 15)):
        canvas.line(line, "#6c727b")
    for bounds in ((80, 9, 88, 17), (84, 6, 92, 17), (88, 10, 95, 17)):
        canvas.ellipse(bounds, "#4c9a4a", "#3a7d3c")
    return sheet


def draw_hero_sheet() -> Image.Image:
    """Return six 16 x 24 pixel frames: one standing, four running and one jumping."""
    sheet = Image.new("RGBA", (96, 24))
    canvas = ImageDraw.Draw(sheet)
    for frame, (stride, foot_lift) in enumerate(((1, 0), (4, 0), (2, 1), (0, 0), (2, 1), (3, 3))):
        x = 16 * frame + 7
        canvas.line((x, 17, x - stride, 23 - foot_lift), _LINE_COLOR, 2)
        canvas.line((x + 1, 17, x + 1 + stride, 23 - foot_lift // 2), _LINE_COLOR, 2)
        canvas.rectangle((x - 3, 9, x + 3, 17), "#3d7f5b", _LINE_COLOR)
        canvas.rectangle((x - 3, 2, x + 3, 8), "#f0c9a0", _LINE_COLOR)
        canvas.polygon([(x - 5, 3), (x, 0), (x + 5, 3)], "#c0392b")
        canvas.point((x + 2, 5), _LINE_COLOR)
        canvas.arc((x, 7, x + 7, 19), -85, 85, "#6b4423")
    return sheet


def draw_bat_sheet() -> Image.Image:
    """Return three 16 x 12 pixel frames."""
    sheet = Image.new("RGBA", (48, 12))
    canvas = ImageDraw.Draw(sheet)
    for frame, wing_tip_y in enumerate((0, 5, 10)):
        x = 16 * frame
        canvas.polygon(
            [(x, wing_tip_y), (x + 7, 4), (x + 15, wing_tip_y), (x + 8, 8)], "#5b3f8c", _LINE_COLOR
        )
        canvas.ellipse((x + 5, 3, x + 10, 9), "#3b2a5c")
        canvas.point([(x + 6, 5), (x + 9, 5)], "#ffd23f")
    return sheet


def draw_squad_tiles() -> dict[str, Image.Image]:
    """Return the squad demo's tile images, by tile type name."""
    images = {}

    def create_tile(name: str, color: str = "#8793a1") -> ImageDraw.ImageDraw:
        images[name] = Image.new("RGB", (16, 16), color)
        return ImageDraw.Draw(images[name])

    create_tile("floor").line((0, 15, 15, 15, 15, 0), "#798593")
    for name, face_color, shadow_color in (
        ("wall", "#e2e6eb", "#a3abb6"),
        ("partition", "#b9c4b0", "#87937f"),
    ):
        create_tile(name, shadow_color).rectangle((0, 0, 14, 12), face_color)
    create_tile("window", "#a3abb6").rectangle((4, 0, 11, 15), "#a5e0f7", "#5a9ab8")
    canvas = create_tile("door", "#8a5a1c")
    canvas.rectangle((1, 1, 14, 14), "#e0a23c")
    canvas.line((7, 1, 7, 14), "#8a5a1c", 2)
    canvas = create_tile("crate")
    canvas.rectangle((1, 1, 14, 14), "#d9a866", "#7d5429")
    canvas.line((1, 1, 14, 14, 14, 1, 1, 14), "#7d5429")
    canvas = create_tile("terminal")
    canvas.rectangle((1, 1, 14, 14), "#39424e", _LINE_COLOR)
    canvas.rectangle((3, 3, 12, 9), "#4df0a0")
    canvas.line((4, 12, 11, 12), "#c9d6e3")
    canvas = create_tile("gas tank")
    canvas.ellipse((1, 1, 14, 14), "#e4572e", "#8c2a12")
    canvas.ellipse((6, 6, 9, 9), "#ffd23f")
    canvas = create_tile("rubble", "#6f6c69")
    rng = random.Random(2)
    for x, y in [(rng.randrange(14), rng.randrange(14)) for _ in range(14)]:
        canvas.rectangle((x, y, x + 1, y + 1), rng.choice(["#45423f", "#a09b94"]))
    return images


if __name__ == "__main__":
    draw_tileset().save(LEVELS / "tiles.png")
