"""Builds fragments of Tiled maps, and inspects the scenes that they load into."""

import numpy as np
import pytest

import crepe

RED = (255, 0, 0)
GREEN = (0, 255, 0)
BLUE = (0, 0, 255)
WHITE = (255, 255, 255)
TILESET = """<tileset name="t" tilewidth="8" tileheight="8"><image source="../tiles.png"/>
<tile id="1" type="ramp"><objectgroup><object x="0" y="8"><polygon points="0,0 8,0 8,-8"/></object>
</objectgroup></tile></tileset>"""


def format_properties(**values):
    types = {bool: "bool", int: "int", float: "float", str: "string"}
    entries = (
        f'<property name="{name}" type="{types[type(value)]}" value="{str(value).lower()}"/>'
        for name, value in values.items()
    )
    return f"<properties>{''.join(entries)}</properties>"


def format_tileset(content="", attributes='firstgid="1"', image='<image source="tiles.png"/>'):
    return f'<tileset {attributes} tilewidth="8" tileheight="8">{image}{content}</tileset>'


def format_layer(cells, content="", attributes='name="ground"'):
    data = f'<data encoding="csv">{cells}</data>'
    return f'<layer {attributes} width="4" height="1">{content}{data}</layer>'


def format_csv_layer(gids, width=3):
    size = f'width="{width}" height="{len(gids) // width}"'
    cells = ",".join(map(str, gids))
    return f'<layer name="g" {size}><data encoding="csv">{cells}</data></layer>'


def edit_tileset(tmp_path, old, new):
    (tmp_path / "sets/t.tsx").write_text(TILESET.replace(old, new))


def load_objects(scene, write_map, content):
    path = write_map(f'<objectgroup name="g">{content}</objectgroup>')
    return crepe.load_tiled(scene, path, solid="g").objects


def check_load_fails(scene, path, error_type, cause):
    """The message must name the map and `cause`, and the scene must stay empty."""
    with pytest.raises(error_type, match=f"level.map.*{cause}"):
        crepe.load_tiled(scene, path, solid=["g"])
    assert scene.objects == []


def get_solid_cells(scene, width=3, height=2):
    return [
        int(bool(scene.objects_at((x + 0.5, y + 0.5))))
        for y in reversed(range(height))
        for x in range(width)
    ]


def get_colliders(scene, y=0.1):
    """Return the collider at the height `y` in each cell, or None."""
    hits = [scene.raycast((x + 0.5, y + 5), (x + 0.5, y)) for x in range(4)]
    return [hit.collider if hit else None for hit in hits]


def render_first_cell(scene):
    """Return the colours of its quarters over blue, row by row."""
    scene.spawn(crepe.Camera(1, background=BLUE), at=(0.5, 0.5))
    return np.asarray(crepe.screenshot(scene, (16, 16)))[4::8, 4::8, :3].reshape(4, 3)
