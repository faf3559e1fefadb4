"""A layer's opacity, tint and parallax, and the alignment of text."""

import pytest

import crepe
from tests.crepe.tiled.helpers import format_tileset, load_objects, render_first_cell


def test_object_opacity_multiplies_that_of_its_layer(load_map, scene, tmp_path):
    (tmp_path / "a.tx").write_text('<template><object opacity="0.5"/></template>', encoding="utf-8")
    objects = '<object template="a.tx" gid="1" y="8"/>'
    load_map(format_tileset() + f'<objectgroup opacity="0.8">{objects}</objectgroup>')
    assert render_first_cell(scene)[0] == pytest.approx((102, 0, 153), abs=2)


def test_text_inherits_layer_opacity_but_not_tint(load_map):
    text = '<object opacity="0.5"><text color="#c8ff8000" wrap="1" bold="1">a\nb</text></object>'
    level = load_map(f'<objectgroup opacity="0.5" tintcolor="#0000ff">{text}</objectgroup>')
    label = level.objects[0][crepe.Text]
    assert (label.text, label.color) == ("a\nb", (255, 128, 0, 50))


def test_image_layer_is_drawn_with_its_parallax_and_opacity(scene, write_map):
    crepe.load_tiled(
        scene,
        write_map(
            '<imagelayer name="sky" opacity="0.5" parallaxx="0">'
            '<image source="tiles.png"/></imagelayer>'
        ),
    )
    scene.spawn(crepe.Camera(2, background="black"), at=(500, 1))
    assert crepe.screenshot(scene, (40, 40)).getpixel((24, 4)) == pytest.approx((128, 0, 0), abs=2)


def test_text_is_aligned_within_its_box(scene, write_map):
    size = 'width="80" height="80"'
    labels = load_objects(
        scene,
        write_map,
        f'<object {size}><text pixelsize="8">I</text></object><object {size}>'
        '<text pixelsize="8" halign="right" valign="bottom">I</text></object>',
    )
    positions = [obj[crepe.Text].marks()["a"][0] for obj in labels]
    assert positions == pytest.approx([-4.8 + 4.4j, 4.8 - 4.4j], abs=0.3)
