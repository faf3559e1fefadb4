"""A valid map that uses most fields, with its tileset and template, as XML and as JSON."""

import base64
import zlib

COMPRESSED = base64.b64encode(zlib.compress(b"\1\0\0\0" * 2)).decode()
XML_FILES = {
    "level.tmx": f"""<map orientation="orthogonal" renderorder="left-up" width="2" height="1"
 tilewidth="8" tileheight="8" backgroundcolor="#102030" parallaxoriginx="4">
 <properties><property name="waves" type="list"><item type="int" value="3"/></property>
  <property name="tint" type="color" value="#ff102030"/></properties>
 <tileset firstgid="1" source="rocks.tsx"/>
 <group name="all" opacity="0.5" visible="1" offsetx="1" parallaxy="2" tintcolor="#ff0000">
  <properties><property name="solid" type="bool" value="true"/></properties>
  <layer name="a" width="2" height="1"><data encoding="csv">1,2</data></layer>
  <layer name="b"><data encoding="base64" compression="zlib">
   <chunk x="0" y="0" width="2" height="1">{COMPRESSED}</chunk></data></layer>
  <objectgroup name="c" draworder="index">
   <object id="1" template="crate.tx" x="1" y="2" rotation="3" opacity="0.5" visible="1"/>
   <object id="2" name="n" type="t"><polygon points="0,0 4,0 4,4"/></object>
   <object id="3" width="8" height="8"><text pixelsize="8" color="#ffffff" halign="right">a</text>
   </object></objectgroup></group>
 <imagelayer name="d" repeatx="1"><image source="tiles.png" trans="ff00ff"/></imagelayer></map>""",
    "rocks.tsx": """<tileset name="rocks" tilewidth="8" tileheight="8" margin="0" spacing="0"
 columns="2" objectalignment="top" tilerendersize="grid" fillmode="stretch">
 <tileoffset x="1" y="1"/><image source="tiles.png" width="16"/>
 <tile id="1" type="ramp"><properties><property name="friction" type="float" value="0.5"/>
  </properties><objectgroup><object x="1" width="4" height="4"><ellipse/></object></objectgroup>
 </tile></tileset>""",
    "crate.tx": """<template><tileset firstgid="1" source="rocks.tsx"/>
 <object gid="2" width="8" height="8">
 <properties><property name="bodyType" value="dynamic"/></properties></object></template>""",
}
JSON_FILES = {
    "level.tmj": f"""{{"type": "map", "orientation": "orthogonal", "renderorder": "left-up",
 "width": 2, "height": 1, "tilewidth": 8, "tileheight": 8, "backgroundcolor": "#102030",
 "properties": [{{"name": "waves", "type": "list", "value": [{{"type": "int", "value": 3}}]}},
  {{"name": "spawn", "type": "class", "value": {{"hp": 1}}}},
  {{"name": "music", "type": "file", "value": "a.ogg"}}],
 "tilesets": [{{"firstgid": 1, "source": "rocks.tsj"}}],
 "layers": [{{"type": "group", "name": "all", "opacity": 0.5, "visible": true, "offsetx": 1,
  "parallaxy": 2, "tintcolor": "#ff0000",
  "properties": [{{"name": "solid", "type": "bool", "value": true}}], "layers": [
  {{"type": "tilelayer", "name": "a", "width": 2, "height": 1, "x": 0, "data": [1, 2]}},
  {{"type": "tilelayer", "encoding": "base64", "compression": "zlib",
   "chunks": [{{"x": 0, "y": 0, "width": 2, "height": 1, "data": "{COMPRESSED}"}}]}},
  {{"type": "objectgroup", "draworder": "index", "objects": [
   {{"id": 1, "template": "crate.tj", "x": 1, "y": 2, "rotation": 3, "opacity": 0.5}},
   {{"id": 2, "name": "n", "type": "t", "polyline": [{{"x": 0, "y": 0}}, {{"x": 4, "y": 4}}]}},
   {{"width": 8, "height": 8, "text": {{"text": "a", "pixelsize": 8, "valign": "top"}}}}]}}]}},
  {{"type": "imagelayer", "image": "tiles.png", "repeaty": true, "transparentcolor": "#ff00ff"}}
 ]}}""",
    "rocks.tsj": """{"name": "rocks", "tilewidth": 8, "tileheight": 8, "margin": 0, "spacing": 0,
 "columns": 2, "image": "tiles.png", "imagewidth": 16, "tileoffset": {"x": 1, "y": 1},
 "tiles": [{"id": 1, "properties": [{"name": "friction", "type": "float", "value": 0.5}],
  "objectgroup": {"objects": [{"width": 4, "height": 8, "capsule": true}]}}]}""",
    "crate.tj": """{"type": "template", "tileset": {"firstgid": 1, "source": "rocks.tsj"},
 "object": {"gid": 2, "width": 8, "height": 8}}""",
}
