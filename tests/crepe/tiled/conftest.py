"""Fixtures that write Tiled maps."""

import json

import numpy as np
import PIL.Image
import pytest

import crepe
from tests.crepe.tiled.helpers import BLUE, GREEN, RED, TILESET, WHITE

HEADER = {"orientation": "orthogonal", "width": 4, "height": 1, "tilewidth": 8, "tileheight": 8}
TEMPLATE = """<template><tileset firstgid="1" source="t.tsx"/>
<object name="box" gid="1" width="8" height="8">
<properties><property name="bodyType" value="dynamic"/>
<property name="hp" type="int" value="3"/></properties>
</object></template>"""


@pytest.fixture
def write_map(tmp_path):
    """Writes a 3 x 2 map from TMX content or JSON layers, and returns its path.

    Gids 5 and 6 have the quadrants red, green (top), blue, white. Gid 6 has a collision shape.
    """
    tile = np.array([[RED, GREEN], [BLUE, WHITE]], np.uint8).repeat(4, 0).repeat(4, 1)
    PIL.Image.fromarray(np.hstack([tile, tile])).save(tmp_path / "tiles.png")
    (tmp_path / "sets").mkdir()
    (tmp_path / "sets/t.tsx").write_text(TILESET)
    (tmp_path / "sets/box.tx").write_text(TEMPLATE)

    def write_map(layers, width=3, height=2, orientation="orthogonal"):
        attributes = {
            "width": width,
            "height": height,
            "tilewidth": 8,
            "tileheight": 8,
            "orientation": orientation,
        }
        if isinstance(layers, str):
            header = " ".join(f'{key}="{value}"' for key, value in attributes.items())
            text = f'<map {header}><tileset firstgid="5" source="sets/t.tsx"/>{layers}</map>'
        else:
            text = json.dumps(
                attributes
                | {"layers": layers, "tilesets": [{"firstgid": 5, "source": "sets/t.tsx"}]}
            )
        (tmp_path / "level.map").write_text(text, encoding="utf-8")
        return tmp_path / "level.map"

    return write_map


@pytest.fixture
def load_map(scene, tmp_path):
    """Loads TMX content, or JSON fields. Each of the 4 tiles has a green top right quarter."""
    tile = np.array([[RED, GREEN], [RED, RED]], np.uint8).repeat(4, 0).repeat(4, 1)
    PIL.Image.fromarray(np.hstack([tile] * 4)).save(tmp_path / "tiles.png")

    def load_map(content, **options):
        if isinstance(content, str):
            attributes = " ".join(f'{name}="{value}"' for name, value in HEADER.items())
            path, text = tmp_path / "level.tmx", f"<map {attributes}>{content}</map>"
        else:
            path, text = tmp_path / "level.tmj", json.dumps(HEADER | {"layers": []} | content)
        path.write_text(text, encoding="utf-8")
        return crepe.load_tiled(scene, path, **options)

    return load_map
