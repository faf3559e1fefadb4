"""Layout of Text in screen space, and loading of fonts."""

import pytest

from crepe import Text
from tests.crepe.graphics.rendering import get_bright_bounds, render_pixels


@pytest.fixture
def text(camera_scene):
    return camera_scene.spawn(Text("<b>H</b>", screen="top-right"), at=(-10, -10))[Text]


def test_screen_text_scales_with_the_pixel_ratio(text):
    bounds = get_bright_bounds(render_pixels(text.scene))
    hidpi_bounds = get_bright_bounds(render_pixels(text.scene, (400, 400), 2))
    assert hidpi_bounds == pytest.approx([2 * side for side in bounds], abs=2)


def test_screen_text_is_aligned_to_its_anchor(text):
    _, _, right, _ = get_bright_bounds(render_pixels(text.scene))
    assert 180 < right <= 190


def test_text_draws_markup_literally(text):
    left_with_tags, *_ = get_bright_bounds(render_pixels(text.scene))
    text.text = "H"
    left_without_tags, *_ = get_bright_bounds(render_pixels(text.scene))
    assert left_without_tags > left_with_tags + 50


@pytest.mark.parametrize("content", [b"", b"not a font", b"\x89PNG\r\n\x1a\n\0\0"])
def test_malformed_font_file_is_named_in_the_error(tmp_path, content):
    (tmp_path / "malformed.png").write_bytes(content)
    with pytest.raises(ValueError, match=r"cannot read the font .*malformed\.png"):
        Text("a", font=tmp_path / "malformed.png")
