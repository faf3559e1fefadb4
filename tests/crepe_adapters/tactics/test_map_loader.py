"""Loading text and Tiled maps."""

import PIL.Image
import pytest

from crepe_adapters.tactics import LEGEND, Battlefield

EXPECTED_ROWS = [[LEGEND[symbol] for symbol in line] for line in (".#+", "T..")]


def test_text_map_ignores_a_byte_order_mark_and_whitespace(tmp_path):
    (tmp_path / "map.txt").write_bytes(b"\xef\xbb\xbf\r\n  .#+ \r\n\r\n  T..\r\n")
    assert Battlefield.from_file(tmp_path / "map.txt").grid.rows == EXPECTED_ROWS


def test_tiled_map_selects_tile_types_by_class(tmp_path):
    PIL.Image.new("RGB", (24, 8)).save(tmp_path / "tiles.png")
    tiles = "".join(
        f'<tile id="{index}" type="{name}"/>'
        for index, name in enumerate(("Wall", "door", "terminal"))
    )
    (tmp_path / "map.tmx").write_text(
        '<map orientation="orthogonal" width="3" height="2" tilewidth="8" tileheight="8">'
        '<tileset firstgid="1" tilewidth="8" tileheight="8"><image source="tiles.png"/>'
        f"{tiles}</tileset>"
        '<layer width="3" height="2"><data encoding="csv">0,1,2,3,0,0</data></layer></map>'
    )
    assert Battlefield.from_file(tmp_path / "map.tmx").grid.rows == EXPECTED_ROWS


@pytest.mark.parametrize(
    ("text", "cause"),
    [("..\n\n.?", r"line 3, column 2: '\?'"), ("..\n...", "line 2 has 3"), ("", "rows")],
)
def test_invalid_text_map_raises_with_the_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        Battlefield.from_text(text)
