"""Reading the tiles of a tileset."""

import pytest

import crepe
from tests.crepe.tiled.helpers import edit_tileset, format_layer, format_tileset, load_objects


@pytest.mark.parametrize(
    ("attributes", "content", "cause"),
    [
        ('columns="8"', "", "outside the image of 32 x 8"),
        ("", '<tile id="4" width="40"><image source="tiles.png"/></tile>', "tile 4: width must"),
        (
            "",
            '<grid orientation="isometric"/><tile id="4"><image source="tiles.png"/>'
            '<objectgroup><object width="4" height="4"/></objectgroup></tile>',
            "grid orientation must be 'orthogonal'",
        ),
    ],
)
def test_invalid_tile_definition_raises(load_map, attributes, content, cause):
    tileset = format_tileset(content, f'firstgid="1" {attributes}')
    with pytest.raises(ValueError, match=cause):
        load_map(tileset + format_layer("5,0,0,0"), solid="ground")


def test_resized_tile_object_scales_its_offset_and_preserves_its_aspect_ratio(
    scene, write_map, tmp_path
):
    edit_tileset(
        tmp_path, '"8"><image', '"8" fillmode="preserve-aspect-fit"><tileoffset x="4" y="0"/><image'
    )
    (obj,) = load_objects(scene, write_map, '<object gid="5" y="16" width="32" height="16"/>')
    assert (obj.position, obj[crepe.Sprite].size) == ((3, 1), (2, 2))
