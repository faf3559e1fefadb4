"""Custom properties."""

import pytest

import crepe
from tests.crepe.tiled.helpers import format_tileset, load_objects


def create_item(type_name, value):
    return {"type": type_name, "value": value}


TMX_PROPERTIES = """<properties>
 <property name="text">Zoë
  &lt;b&gt; </property>
 <property name="empty"/>
 <property name="digits" value="007"/>
 <property name="large" type="int" value="9007199254740993"/>
 <property name="tint" type="color" value="#80102030"/>
 <property name="unset" type="file" value=""/>
 <property name="link" type="file" value="https://example.org/a"/>
 <property name="waves" type="list">
  <item type="float" value="2"/><item value="a"/><item type="file" value="sounds/../a.ogg"/>
  <item type="list"><item type="bool" value="true"/><item type="list"/></item>
  <item type="class"><properties><property name="hp" type="int" value="1"/></properties></item>
 </property>
 <property name="spawn" type="class" propertytype="Spawn"><properties>
  <property name="group" type="class"><properties>
   <property name="object" type="list"><item type="object" value="3"/></property>
  </properties></property>
  <property name="layers" type="class"/><property name="wangsets" value="x"/>
 </properties></property>
</properties>"""
JSON_PROPERTIES = {
    "text": create_item("string", "Zoë\n  <b> "),
    "empty": create_item("string", ""),
    "digits": create_item("string", "007"),
    "large": create_item("int", 9007199254740993),
    "tint": create_item("color", "#80102030"),
    "unset": create_item("file", ""),
    "link": create_item("file", "https://example.org/a"),
    "waves": create_item(
        "list",
        [
            create_item("float", 2),
            create_item("string", "a"),
            create_item("file", "sounds/../a.ogg"),
            create_item("list", [create_item("bool", True), create_item("list", [])]),
            create_item("class", {"hp": 1}),
        ],
    ),
    "spawn": create_item(
        "class", {"group": {"object": [create_item("object", 3)]}, "layers": {}, "wangsets": "x"}
    ),
}


@pytest.mark.parametrize(
    "content",
    [
        TMX_PROPERTIES,
        {"properties": [{"name": name} | item for name, item in JSON_PROPERTIES.items()]},
    ],
    ids=["tmx", "json"],
)
def test_each_property_type_loads_as_its_python_type(load_map, tmp_path, content):
    expected = {
        "text": "Zoë\n  <b> ",
        "empty": "",
        "digits": "007",
        "large": 9007199254740993,
        "tint": crepe.Color(0x10, 0x20, 0x30, 0x80),
        "unset": "",
        "link": "https://example.org/a",
        "waves": [2.0, "a", tmp_path.resolve() / "a.ogg", [True, []], {"hp": 1}],
        "spawn": {"group": {"object": [3]}, "layers": {}, "wangsets": "x"},
    }
    assert repr(load_map(content).properties) == repr(expected)  # repr also compares the types


def test_json1_format_loads_tile_classes_and_properties(load_map):
    tileset = {"firstgid": 1, "tilewidth": 8, "tileheight": 8, "image": "tiles.png"}
    tileset |= {"tiles": {"0": {"type": "coin"}}, "tileproperties": {"0": {"tint": "#102030"}}}
    tileset |= {"tilepropertytypes": {"0": {"tint": "color"}}}
    layer = {"type": "objectgroup", "objects": [{"gid": 1, "properties": {"hp": 3}}]}
    (coin,) = load_map({"tilesets": [tileset], "layers": [layer]}).objects
    assert coin.tag == "coin"
    assert coin[crepe.TiledObject].properties == {"tint": (16, 32, 48, 255), "hp": 3}


def test_file_property_is_relative_to_the_declaring_file(load_map, tmp_path):
    def format_file(name):
        return f'<properties><property name="{name}" type="file" value="a.ogg"/></properties>'

    files = {
        "sets/a.tsx": format_tileset(
            f'{format_file("tileset")}<tile id="0">{format_file("tile")}</tile>',
            "",
            '<image source="../tiles.png"/>',
        ),
        "prefabs/a.tx": '<template><tileset firstgid="1" source="../sets/a.tsx"/>'
        f'<object gid="1">{format_file("template")}</object></template>',
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text, encoding="utf-8")
    content = (
        f'<objectgroup><object template="prefabs/a.tx">{format_file("map")}</object></objectgroup>'
    )
    directories = {"tileset": "sets", "tile": "sets", "template": "prefabs", "map": ""}
    assert load_map(content).objects[0][crepe.TiledObject].properties == {
        name: tmp_path.resolve() / directory / "a.ogg" for name, directory in directories.items()
    }


def test_inherited_list_is_copied_for_each_object(load_map):
    properties = '<properties><property name="loot" type="list"/></properties>'
    level = load_map(f"<objectgroup>{properties}<object/><object/></objectgroup>")
    first, second = (obj[crepe.TiledObject].properties for obj in level.objects)
    first["loot"].append("key")
    assert second == {"loot": []}


def test_xml_object_and_class_properties_load_as_int_and_dict(scene, write_map):
    (obj,) = load_objects(
        scene,
        write_map,
        """<object><properties><property name="target" type="object" value="7"/>
        <property name="stats" type="class"><properties><property name="hp" type="int" value="3"/>
        <property name="kit" type="class"/></properties></property></properties></object>""",
    )
    assert obj[crepe.TiledObject].properties == {"target": 7, "stats": {"hp": 3, "kit": {}}}
