"""Loading of image files, and slicing of sprite sheets."""

import itertools

import numpy as np
import pytest

import crepe
from tests.crepe.graphics.rendering import RGB_SHEET


def test_load_image_resolves_a_path_relative_to_the_script(run_python, tmp_path):
    crepe.load_image(RGB_SHEET).pixels.save(tmp_path / "sheet.png")
    code = "import os, crepe; os.chdir('/'); print(crepe.load_image('sheet.png').width)"
    assert run_python(code) == "3\n"


@pytest.mark.parametrize("content", [b"", b"not an image", b"\x89PNG\r\n\x1a\n\0\0"])
def test_malformed_image_file_is_named_in_the_error(tmp_path, content):
    (tmp_path / "malformed.png").write_bytes(content)
    with pytest.raises(ValueError, match=r"cannot read the image .*malformed\.png"):
        crepe.Sprite(tmp_path / "malformed.png")


def test_missing_image_file_is_named_in_the_error(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"missing\.png"):
        crepe.Sprite(tmp_path / "missing.png")


def test_load_sheet_rejects_a_grid_that_does_not_divide_the_sheet():
    with pytest.raises(ValueError, match="does not divide"):
        crepe.load_sheet(RGB_SHEET, 2)


@pytest.mark.parametrize(("trailing_x", "trailing_y"), list(itertools.product([0, 1], repeat=2)))
@pytest.mark.parametrize(("margin", "spacing"), [(0, 0), (0, 1), (0, 2), (1, 2), (3, 4)])
@pytest.mark.parametrize(("columns", "rows"), [(4, 1), (1, 3), (2, 2), (3, 2), (1, 1)])
def test_load_sheet_accepts_trailing_spacing(
    columns, rows, margin, spacing, trailing_x, trailing_y
):
    frames = np.random.default_rng(4).integers(1, 256, (rows, columns, 9, 6, 4), np.uint8)
    width = 2 * margin + 6 * columns + spacing * (columns - 1 + trailing_x)
    height = 2 * margin + 9 * rows + spacing * (rows - 1 + trailing_y)
    sheet = np.zeros((height, width, 4), np.uint8)
    for row, column in np.ndindex(rows, columns):
        top, left = margin + row * (9 + spacing), margin + column * (6 + spacing)
        sheet[top : top + 9, left : left + 6] = frames[row, column]
    actual = crepe.load_sheet(sheet, columns, rows, margin=margin, spacing=spacing)
    expected = frames.reshape(-1, 9, 6, 4)
    if (
        (columns, rows) == (1, 1)
        or (not trailing_x and rows == 1)
        or (not trailing_y and columns == 1)
    ):
        # The sheet also fits without trailing spacing, so the blank border belongs to the frames.
        padding = (0, 0), (0, spacing * trailing_y), (0, spacing * trailing_x), (0, 0)
        expected = np.pad(expected, padding)
    assert np.array_equal([np.asarray(frame.pixels) for frame in actual], expected)


@pytest.mark.parametrize(
    ("shape", "expected_size"),
    [((18, 72), (16, 16)), ((16, 72), (16, 16)), ((26, 72), (16, 24)), ((18, 70), (16, 18))],
)
def test_load_sheet_resolves_the_frame_size_of_a_blank_sheet(shape, expected_size):
    frames = crepe.load_sheet(np.zeros((*shape, 4), np.uint8), columns=4, spacing=2)
    assert [(frame.width, frame.height) for frame in frames] == [expected_size] * 4


def test_load_sheet_slices_extruded_frames_without_trailing_spacing():
    frames = np.random.default_rng(5).integers(1, 256, (2, 8, 8, 4), np.uint8)
    sheet = np.hstack(np.pad(frames, ((0, 0), (1, 1), (1, 1), (0, 0)), "edge"))
    actual = crepe.load_sheet(sheet, 2, margin=1, spacing=2)
    assert np.array_equal([np.asarray(frame.pixels) for frame in actual], frames)
