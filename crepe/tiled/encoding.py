"""Decodes the `data` field of a tile layer, a chunk or an embedded image."""

import base64
import zlib
from collections.abc import Sequence
from compression import zstd

import numpy as np
from numpy.typing import NDArray

from crepe.tiled.fields import Node
from crepe.tiled.records import GID_MASK, MAX_GID


def decode_base64(node: Node, compression: str, max_bytes: int) -> bytes:
    """Return the `data` of `node`, decoded from base64 and decompressed by `compression`.

    Decompression stops after `max_bytes` + 1 bytes, so the caller can detect an excess.
    """
    text = node.get_string("data")
    try:
        content = base64.b64decode("".join(text.split()), validate=True)
    except ValueError as error:
        raise node.location.create_value_error("data", "base64", text) from error
    if not compression:
        return content
    decompressor = (
        zstd.ZstdDecompressor()
        if compression == "zstd"
        else zlib.decompressobj(zlib.MAX_WBITS | 32)  # accepts a zlib or a gzip header
    )
    try:
        content = decompressor.decompress(content, max_bytes + 1)
    except (zlib.error, zstd.ZstdError) as error:
        raise node.location.create_error(f"data is not a valid {compression} stream") from error
    if len(content) <= max_bytes and not decompressor.eof:
        raise node.location.create_error(f"data is a truncated {compression} stream")
    return content


def get_compression(node: Node) -> str:
    return node.get_choice("compression", ("", "zlib", "gzip", "zstd"), "")


def decode_gids(layer: Node, node: Node, width: int, height: int) -> NDArray[np.uint32]:
    """Return the (height, width) gids of `node`, which is `layer` or one of its chunks."""
    expected_count = width * height

    def check_count(count: float) -> None:
        if count != expected_count:
            actual = f"more than {expected_count}" if count > expected_count else f"{count:.10g}"
            raise node.location.create_error(
                f"data has {actual} tiles, but the number of tiles must be "
                f"width x height, {width} x {height}"
            )

    if layer.get_choice("encoding", ("csv", "base64"), "csv") == "base64":
        content = decode_base64(node, get_compression(layer), 4 * expected_count)
        check_count(len(content) / 4)
        gids = np.frombuffer(content, "<u4")
    else:
        data = node.get_value("data")
        cells = data.split(",", expected_count) if isinstance(data, str) else data
        if not isinstance(cells, list):
            raise node.location.create_value_error("data", "an array of gids", data)
        if isinstance(data, str) and len(cells) == 1 < expected_count and not data.isdecimal():
            raise node.location.create_value_error("data", "CSV, unless encoding is 'base64'", data)
        check_count(len(cells))
        gids = _parse_cells(node, cells)
    # A cell with flip flags and no tile is empty.
    return np.where(gids & GID_MASK, gids, np.uint32(0)).reshape(height, width)


def _parse_cells(node: Node, cells: Sequence[object]) -> NDArray[np.uint32]:
    try:
        if set(map(type, cells)) <= {int, str}:
            return np.array(cells, np.uint32)
    except ValueError, OverflowError:
        pass  # the per-cell conversion below identifies the invalid cell
    gids = (
        Node({f"data[{index}]": cell}, node.location).get_integer(
            f"data[{index}]", None, 0, MAX_GID
        )
        for index, cell in enumerate(cells)
    )
    return np.fromiter(gids, np.uint32, len(cells))
