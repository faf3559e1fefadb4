"""The encodings and compressions of tile data."""

import base64
import functools
import gzip
import zlib
from compression import zstd

import numpy as np
import pytest

import crepe
from tests.crepe.tiled.helpers import (
    check_load_fails,
    format_csv_layer,
    get_solid_cells,
)


def encode_gids(compress=bytes):
    return base64.b64encode(compress(np.array([5, 0, 0, 5, 5, 0], "<u4").tobytes())).decode()


def format_data_layer(content):
    return f'<layer name="g" width="3" height="2">{content}</layer>'


compress_gzip = functools.partial(gzip.compress, mtime=0)
OVERSIZED_ZLIB = encode_gids(lambda raw: zlib.compress(raw * 10**5))
OVERSIZED_ZSTD = encode_gids(lambda raw: zstd.compress(raw * 10**5))
TRUNCATED_ZLIB = encode_gids(lambda raw: zlib.compress(raw)[:-2])
JSON_LAYER = {"type": "tilelayer", "name": "g", "width": 3, "height": 2}
CHUNK = {"x": -1, "y": 0, "width": 4, "height": 2, "data": [0, 5, 0, 0, 0, 5, 5, 0]}


@pytest.mark.parametrize(
    "layers",
    [
        format_csv_layer([5, 0, 0, 5, 5, 0]),
        format_data_layer(f'<data encoding="base64">{encode_gids()}</data>'),
        format_data_layer(
            f'<data encoding="base64" compression="zlib">{encode_gids(zlib.compress)}</data>'
        ),
        format_data_layer(
            f'<data encoding="base64" compression="gzip">{encode_gids(compress_gzip)}</data>'
        ),
        format_data_layer(
            f'<data encoding="base64" compression="zstd">{encode_gids(zstd.compress)}</data>'
        ),
        format_data_layer(
            '<data><tile gid="5"/><tile/><tile/><tile gid="5"/><tile gid="5"/><tile/></data>'
        ),
        format_data_layer(
            '<data encoding="csv">'
            '<chunk x="-1" y="0" width="4" height="2">0,5,0,0,0,5,5,0</chunk></data>'
        )
        + '<layer name="empty" width="3" height="2"><data encoding="csv"/></layer>'
        + '<imagelayer name="none"/>',
        f'<group name="all" offsetx="-8">{format_csv_layer([0, 5, 0, 0, 5, 5])}</group>',
        [JSON_LAYER | {"data": [5, 0, 0, 5, 5, 0]}],
        [JSON_LAYER | {"data": encode_gids(), "encoding": "base64"}],
        [{"type": "group", "layers": [JSON_LAYER | {"chunks": [CHUNK]}]}],
    ],
)
def test_every_tile_data_format_loads_the_same_cells(scene, write_map, layers):
    assert crepe.load_tiled(scene, write_map(layers), solid=["g"]).size == (3, 2)
    assert get_solid_cells(scene) == [1, 0, 0, 1, 1, 0]


@pytest.mark.parametrize(
    ("attributes", "data", "cause"),
    [
        ('encoding="csv"', "5,5", "2 tiles"),
        ('encoding="base64" compression="zlib"', OVERSIZED_ZLIB, "number of tiles"),
        ('encoding="base64" compression="zlib"', TRUNCATED_ZLIB, "truncated zlib"),
        ('encoding="base64" compression="zstd"', encode_gids(), "valid zstd"),
        ('encoding="base64" compression="zstd"', OVERSIZED_ZSTD, "more than 6 tiles"),
    ],
    ids=["short csv", "oversized zlib", "truncated zlib", "invalid zstd", "oversized zstd"],
)
def test_invalid_tile_data_raises_and_spawns_nothing(scene, write_map, attributes, data, cause):
    path = write_map(format_data_layer(f"<data {attributes}>{data}</data>"))
    check_load_fails(scene, path, ValueError, cause)
