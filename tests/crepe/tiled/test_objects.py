"""Merging objects with their templates."""

import numpy as np
import pytest

import crepe
from tests.crepe.tiled.helpers import edit_tileset, format_csv_layer


def test_template_instance_overrides_the_size_of_its_capsule(load_map, tmp_path):
    template = '<template><object width="8" height="8"><capsule/></object></template>'
    (tmp_path / "a.tx").write_text(template, encoding="utf-8")
    content = '<objectgroup name="a"><object template="a.tx" width="32" height="16"/></objectgroup>'
    (capsule,) = load_map(content, solid="a").objects
    assert capsule[crepe.Collider].area == pytest.approx(4 + np.pi, rel=0.01)


def test_template_does_not_apply_to_a_collision_shape_with_the_same_id(scene, write_map, tmp_path):
    edit_tileset(tmp_path, "<object ", '<object id="1" ')
    objects = '<objectgroup><object id="1" template="sets/box.tx"/></objectgroup>'
    level = crepe.load_tiled(scene, write_map(objects + format_csv_layer([6], 1)), solid="g")
    assert scene.find("g")[crepe.Collider].area == pytest.approx(0.5)
    assert level.objects[0][crepe.TiledObject].id == 1
