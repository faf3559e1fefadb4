"""Loads the image of an `owner` node: a tileset, a tile or an image layer."""

import io

import numpy as np
import PIL.Image

from crepe.graphics.images import Image, decode_image, load_image
from crepe.tiled.documents import MAX_BYTES
from crepe.tiled.encoding import decode_base64, get_compression
from crepe.tiled.fields import Node


def has_image(owner: Node) -> bool:
    image = owner.get_value("image", "")
    if isinstance(image, dict):
        return bool(image.get("source") or image.get("data"))
    return bool(owner.get_string("image", ""))


def read_image(owner: Node) -> Image:
    """Return the linked or embedded image of `owner`, with its colour key applied."""
    if isinstance(owner.fields["image"], dict):
        node = owner.get_child("image")
        path_field, color_field = "source", "trans"
    else:
        node = owner
        path_field, color_field = "image", "transparentcolor"
    if node.fields.get(path_field):
        path = node.get_existing_path(path_field)
        with node.location.annotate_errors():
            image = load_image(path)
    else:
        node.get_choice("encoding", ("base64",))
        content = decode_base64(node, get_compression(node), MAX_BYTES)
        with node.location.annotate_errors():
            image = decode_image(io.BytesIO(content), "in data")
    if (color_key := node.get_color(color_field)) is None:
        return image
    pixels = np.array(image.pixels)
    pixels[(pixels[..., :3] == color_key[:3]).all(axis=2), 3] = 0
    return Image(PIL.Image.fromarray(pixels))


def get_declared_width(owner: Node) -> int:
    """Return the width that the image had when the file was saved, or 0 if it is not stated."""
    if isinstance(owner.fields["image"], dict):
        return owner.get_child("image").get_integer("width", 0, 0)
    return owner.get_integer("imagewidth", 0, 0)
