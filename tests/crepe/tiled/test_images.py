"""Linked and embedded images."""

import base64

import numpy as np
import pytest

from tests.crepe.tiled.helpers import (
    BLUE,
    RED,
    check_load_fails,
    format_layer,
    format_tileset,
    render_first_cell,
)


@pytest.mark.parametrize("embedded", [False, True])
@pytest.mark.parametrize("owner", ["tileset", "tile", "imagelayer"])
def test_color_key_applies_to_linked_and_embedded_images(
    load_map, scene, tmp_path, owner, embedded
):
    image = '<image trans="00ff00" source="tiles.png"/>'
    if embedded:
        data = base64.encodebytes((tmp_path / "tiles.png").read_bytes()).decode()
        image = f'<image trans="00ff00" format="png"><data encoding="base64">{data}</data></image>'
    layer = format_layer("1,0,0,0")
    contents = {
        "tileset": format_tileset(image=image) + layer,
        "tile": format_tileset(f'<tile id="0" x="8" width="8">{image}</tile>', image="") + layer,
        "imagelayer": f"<imagelayer>{image}</imagelayer>",
    }
    load_map(contents[owner])
    assert np.array_equal(render_first_cell(scene), [RED, BLUE, RED, RED])


def test_missing_image_raises_and_spawns_nothing(scene, write_map):
    path = write_map('<imagelayer name="a"><image source="missing.png"/></imagelayer>')
    check_load_fails(scene, path, FileNotFoundError, "missing.png")
