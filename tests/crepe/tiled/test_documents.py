"""Parsing a map file, and identifying files of other types."""

import re

import pytest

import crepe
from tests.crepe.tiled.helpers import check_load_fails
from tests.crepe.tiled.sample_files import JSON_FILES, XML_FILES


@pytest.mark.parametrize("read", [crepe.read_tile_classes, crepe.load_tiled])
@pytest.mark.parametrize(
    ("file_name", "content", "cause"),
    [
        ("a.ldtk", '{"__header__": {"app": "LDtk"}, "levels": []}', "is an LDtk project"),
        ("a.json", '{"jsonVersion": "1.5.3", "defs": {}, "levels": []}', "is an LDtk project"),
        ("a.json", '{"type": "world", "maps": []}', "is a Tiled world"),
        ("a.world", '{"patterns": []}', "is a Tiled world"),
        ("a.tiled-project", '{"folders": ["."]}', "is a Tiled project"),
        ("a.tsx", XML_FILES["rocks.tsx"], "is a Tiled tileset, not a Tiled map"),
        ("a.json", JSON_FILES["rocks.tsj"], "is a Tiled tileset, not a Tiled map"),
        ("a.tx", XML_FILES["crate.tx"], "is a Tiled object template"),
        ("a.json", JSON_FILES["crate.tj"], "is a Tiled object template"),
        ("a.svg", "<svg/>", "XML with the root <svg>"),
        ("a.tmx", " \n", "is empty"),
        ("a.tmj", "[]", "must be a JSON object"),
        ("a.tmj", "{", "not valid JSON"),
        ("a.tmx", "<map>" + "<group>" * 5000 + "</group>" * 5000 + "</map>", "nested too deeply"),
    ],
    ids=range(14),
)
def test_error_identifies_the_type_of_a_file_that_is_not_a_map(
    scene, tmp_path, read, file_name, content, cause
):
    (tmp_path / file_name).write_text(content, encoding="utf-8")
    arguments = [scene] if read is crepe.load_tiled else []
    with pytest.raises(ValueError, match=f"{re.escape(file_name)}.*{cause}"):
        read(*arguments, tmp_path / file_name)


def test_invalid_xml_raises_and_spawns_nothing(scene, write_map):
    check_load_fails(scene, write_map("<layer"), ValueError, "not valid XML")


def test_oversized_file_raises(scene, tmp_path):
    with (tmp_path / "large.tmx").open("wb") as file:
        file.truncate(256 * 2**20 + 1)
    with pytest.raises(ValueError, match="the limit is 268,435,456"):
        crepe.load_tiled(scene, tmp_path / "large.tmx")


def test_directory_path_raises(scene, tmp_path):
    with pytest.raises(ValueError, match="it is a directory"):
        crepe.load_tiled(scene, tmp_path)
