"""An invalid field raises an error that names it and its file."""

import json
import random
import re
from xml.etree import ElementTree

import PIL.Image
import pytest

import crepe
from tests.crepe.tiled.sample_files import JSON_FILES, XML_FILES

DELETE = object()
INVALID_STRINGS = ["", "?", "-1", "0", "0.5", "nan", "1e999", "9" * 30, "9" * 5000, "1,", "é", "."]
INVALID_VALUES = [*INVALID_STRINGS, None, True, -1, 0.5, 10**400, "\0", [], [[]], {}, {"a": 1}]
RAW_MESSAGES = re.compile(
    "something in it|could not convert|invalid literal|object (is not|has no)|unsupported operand"
    "|Errno|WinError|NoneType|out of (range|bounds)|too large|Exceeds the limit|while decompress"
)
RELATED_FIELDS = {
    "value": "friction|bodyType|solid",  # an error in one of these names the property
    "type": "value|friction",
    "encoding": "data",
    "compression": "data",
    "firstgid": "gid",
    "source": "tilewidth|image",
    "tileset": "tilesets",
}
"""The fields that a change to another field can make invalid."""
FREE_TEXT_FIELDS = {"name", "type", "value", "text"}


def iter_xml_mutations(text, choose_values):
    """Yield a field's name, its new value, and the file with that one change."""
    for index, element in enumerate(ElementTree.fromstring(text).iter()):
        names = [*element.attrib, *(["data"] if element.tag in ("data", "chunk") else [])]
        if element.tag == "data" and len(element):
            names.remove("data")
        for name in names:
            for value in choose_values(INVALID_STRINGS):
                root = ElementTree.fromstring(text)
                target = list(root.iter())[index]
                if name == "data":
                    target.text = None if value is DELETE else value
                elif value is DELETE:
                    del target.attrib[name]
                else:
                    target.set(name, value)
                yield name, value, ElementTree.tostring(root, "unicode")


def iter_json_mutations(text, choose_values):
    def mutate(container, parent_name):
        for key in list(container) if isinstance(container, dict) else range(len(container)):
            name = key if isinstance(key, str) else parent_name
            for value in choose_values(INVALID_VALUES):
                copy = container.copy()
                copy[key] = value
                if value is DELETE:
                    del copy[key]
                yield name, value, copy
            if isinstance(container[key], dict | list):
                for inner_name, value, child in mutate(container[key], name):
                    copy = container.copy()
                    copy[key] = child
                    yield inner_name, value, copy

    for name, value, root in mutate(json.loads(text), ""):
        yield name, value, json.dumps(root)


def get_error_message(scene, path):
    """Return None if the map loads."""
    try:
        crepe.load_tiled(scene, path).root.destroy()
    except (ValueError, FileNotFoundError) as error:
        return str(error)
    return None


@pytest.mark.parametrize("file_name", [*XML_FILES, *JSON_FILES])
def test_error_names_a_deleted_or_corrupted_field_and_its_file(scene, tmp_path, file_name):
    is_xml = file_name in XML_FILES
    files = XML_FILES if is_xml else JSON_FILES
    PIL.Image.new("RGB", (16, 8)).save(tmp_path / "tiles.png")
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    map_path = tmp_path / next(iter(files))
    assert get_error_message(scene, map_path) is None
    rng = random.Random(1)
    mutations = (iter_xml_mutations if is_xml else iter_json_mutations)(
        files[file_name], lambda values: [DELETE, "?", *rng.sample(values, 6)]
    )
    failures = []
    for name, value, text in mutations:
        (tmp_path / file_name).write_text(text, encoding="utf-8")
        message = get_error_message(scene, map_path)
        assert scene.objects == []
        if message is None:
            is_acceptable = value != "?" or name in FREE_TEXT_FIELDS | {"hp"}
        else:
            cause = message.replace(str(tmp_path), "")
            is_acceptable = (
                map_path.name in cause
                and file_name in cause
                and re.search(rf"\b({name}|{RELATED_FIELDS.get(name, name)})\b", cause)
                and not RAW_MESSAGES.search(cause)
                and len(cause) < 500
            )
        if not is_acceptable:
            failures.append((name, f"{value!r:.20}", message))
    assert failures == []


def test_null_number_raises_instead_of_using_the_default(load_map):
    with pytest.raises(ValueError, match="object 7: x must be a number"):
        load_map({"layers": [{"type": "objectgroup", "objects": [{"id": 7, "x": None}]}]})
