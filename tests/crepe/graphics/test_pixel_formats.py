"""PNG transparency, against files that are assembled from the specification."""

import io
import struct
import zlib

import numpy as np
import PIL.Image
import pytest

import crepe

GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
ADAM7_PASSES = [  # first column, first row, column step, row step
    (0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)
]  # fmt: skip


def encode_png(samples, color_type, depth, interlaced=False, **chunks):
    def encode_row(row):
        bits = "".join(f"{sample:0{depth}b}" for sample in row.ravel().tolist())
        bits += "0" * (-len(bits) % 8)
        return b"\0" + int(bits, 2).to_bytes(len(bits) // 8)

    passes = ADAM7_PASSES if interlaced else [(0, 0, 1, 1)]
    rows = [row for x, y, dx, dy in passes for row in samples[y::dy, x::dx] if row.size]
    header = struct.pack(">2I5B", *samples.shape[1::-1], depth, color_type, 0, 0, interlaced)
    data = zlib.compress(b"".join(map(encode_row, rows)))
    content = b"\x89PNG\r\n\x1a\n"
    for name, body in ({"IHDR": header} | chunks | {"IDAT": data, "IEND": b""}).items():
        body = name.encode() + body
        content += struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))
    return content


def scale_to_bytes(samples, depth):
    return samples >> 8 if depth == 16 else samples * 255 // (2**depth - 1)


@pytest.fixture(params=["path", "pillow"])
def decode_png(request, tmp_path):
    def decode_png(content):
        (tmp_path / "image.png").write_bytes(content)
        with PIL.Image.open(io.BytesIO(content)) as opened:
            source = opened if request.param == "pillow" else tmp_path / "image.png"
            return np.asarray(crepe.load_image(source).pixels)

    return decode_png


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize("key_value", [0, 1, 0x6AB6, 0xFFFF])
@pytest.mark.parametrize(
    ("color_type", "depth"), [(GREY, depth) for depth in (1, 2, 4, 8, 16)] + [(RGB, 8), (RGB, 16)]
)
def test_png_is_transparent_only_at_its_color_key(
    decode_png, color_type, depth, key_value, interlaced
):
    channel_count = 3 if color_type == RGB else 1
    key = (key_value ^ np.arange(channel_count)) % 2**depth
    samples = np.random.default_rng(1).integers(2**depth, size=(9, 11, channel_count))
    samples[::2, ::3] = key
    samples[1, 1], samples[1, 2] = key ^ 1, key ^ 2 ** (depth - 1)  # one bit away from the key
    content = encode_png(samples, color_type, depth, interlaced, tRNS=key.astype(">u2").tobytes())
    pixels = decode_png(content)
    assert (pixels[..., 3] == np.where((samples == key).all(axis=2), 0, 255)).all()
    assert (pixels[..., :3] == scale_to_bytes(samples, depth)).all()


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize("alphas", [[], [0], [255, 0], [7, 130]])
@pytest.mark.parametrize("depth", [1, 2, 4, 8])
def test_png_palette_entries_keep_their_alpha(decode_png, depth, alphas, interlaced):
    rng = np.random.default_rng(2)
    palette = rng.integers(256, size=(min(2**depth, 5), 4), dtype=np.uint8)
    palette[:, 3] = alphas + [255] * (len(palette) - len(alphas))
    indices = rng.integers(len(palette), size=(9, 11))
    chunks = {"PLTE": palette[:, :3].tobytes()} | ({"tRNS": bytes(alphas)} if alphas else {})
    content = encode_png(indices, PALETTE, depth, interlaced, **chunks)
    assert (decode_png(content) == palette[indices]).all()


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize("depth", [8, 16])
@pytest.mark.parametrize(
    ("color_type", "channels"), [(GREY_ALPHA, [0, 0, 0, 1]), (RGBA, [0, 1, 2, 3])]
)
def test_png_alpha_channel_is_preserved(decode_png, color_type, channels, depth, interlaced):
    samples = np.random.default_rng(3).integers(2**depth, size=(9, 11, max(channels) + 1))
    pixels = decode_png(encode_png(samples, color_type, depth, interlaced))
    assert (pixels == scale_to_bytes(samples, depth)[..., channels]).all()


def test_loaded_16_bit_pillow_image_keeps_its_color_key():
    samples = np.array([[[0x1234, 0, 0xFF00], [0x3412, 0, 0]]])
    content = encode_png(samples, RGB, 16, tRNS=samples[0, 0].astype(">u2").tobytes())
    with PIL.Image.open(io.BytesIO(content)) as opened:
        opened.load()
        assert np.asarray(crepe.load_image(opened).pixels)[0, :, 3].tolist() == [0, 255]


def test_exif_orientation_applies_to_a_color_keyed_file(tmp_path):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6  # rotate 90 degrees clockwise
    chunks = {"tRNS": b"\x12\x34", "eXIf": exif.tobytes().removeprefix(b"Exif\0\0")}
    (tmp_path / "a.png").write_bytes(encode_png(np.array([[0x1234, 9]]), GREY, 16, **chunks))
    assert np.asarray(crepe.load_image(tmp_path / "a.png").pixels)[..., 3].tolist() == [[0], [255]]
