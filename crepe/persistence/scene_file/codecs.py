"""How each standard type of value is split into parts for a scene file, and put together again."""

import collections
import datetime
import itertools
import pathlib
import random
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import PIL.Image
import shapely

from crepe import check
from crepe.geometry.polygons import MAX_CONVEX_VERTICES, ConvexPart, Geometry, Ring
from crepe.graphics.images import MAX_SIDE, Image, load_image
from crepe.vec import Vec2

_BIT_GENERATORS = {
    cls.__name__: cls
    for cls in (np.random.PCG64, np.random.PCG64DXSM, np.random.MT19937, np.random.SFC64)
}
_IMAGE_MODES = ("1", "L", "LA", "RGB", "RGBA", "I", "F")


class Codec(NamedTuple):
    tag: str
    get_parts: Callable[[Any], Iterable[Any]]
    create_value: Callable[..., Any]
    """It takes the parts or, if there is a `fill_value`, the first `argument_count` of them."""
    is_shared: bool = False
    """Whether it is stored once, in the table of values, so that aliasing is kept."""
    fill_value: Callable[[Any, list[Any]], object] | None = None
    """Adds the other parts to a container, which may be among them."""
    argument_count: int = 0
    is_json: bool = False
    """Whether its parts are plain JSON, and not values."""


def _flatten_items(mapping: Any) -> Iterable[Any]:
    return itertools.chain.from_iterable(mapping.items())


def _fill_mapping(mapping: Any, parts: list[Any]) -> None:
    for key, value in itertools.batched(parts, 2, strict=True):
        mapping[key] = value


def _get_array_parts(array: Any) -> Iterable[Any]:
    if array.dtype.hasobject:
        raise TypeError("an array of objects")
    description = np.lib.format.dtype_to_descr(array.dtype)
    return description, array.shape, array.tobytes(), array.flags.writeable


def _create_array(description: Any, shape: Any, data: bytes, is_writeable: bool) -> Any:
    dtype = np.lib.format.descr_to_dtype(description)
    array = np.frombuffer(check.instance("an array's data", data, bytes), dtype).reshape(shape)
    return array.copy() if is_writeable else array


def _create_random(state: Any) -> random.Random:
    rng = random.Random(0)
    rng.setstate(state)
    return rng


def _create_generator(state: dict[str, Any]) -> np.random.Generator:
    name = check.choice("a bit generator", state["bit_generator"], _BIT_GENERATORS)
    if name == "MT19937":  # NumPy indexes its table by this, with no check
        check.whole("the position of an MT19937", state["state"]["pos"], 0, 624)
    bit_generator: Any = _BIT_GENERATORS[name](0)
    bit_generator.state = state
    return np.random.Generator(bit_generator)


def _create_random_state(state: dict[str, Any]) -> np.random.RandomState:
    rng = np.random.RandomState(_create_generator(state).bit_generator)
    rng.set_state(state)
    return rng


def _get_pixel_parts(image: PIL.Image.Image) -> Iterable[Any]:
    image = image if image.mode in _IMAGE_MODES else image.convert("RGBA")
    return image.mode, image.width, image.height, image.tobytes()


def _create_pixels(mode: str, width: int, height: int, data: bytes) -> PIL.Image.Image:
    size = [check.whole("an image's side", side, 0, 4 * MAX_SIDE) for side in (width, height)]
    check.whole("the size of an image's data", len(data), width * height // 8)
    return PIL.Image.frombytes(check.choice("mode", mode, _IMAGE_MODES), (size[0], size[1]), data)


def _flatten_ring(ring: Ring) -> list[float]:
    return [coordinate for point in ring for coordinate in (point.real, point.imag)]


def _create_ring(coordinates: list[float]) -> Ring:
    numbers = [check.number("a coordinate", number) for number in coordinates]
    return tuple(itertools.starmap(complex, itertools.batched(numbers, 2, strict=True)))


def _get_geometry_parts(geometry: Geometry) -> Iterable[Any]:
    parts = [
        [_flatten_ring(points), radius, area, centroid.real, centroid.imag, inertia, min_extent]
        for points, radius, area, centroid, inertia, min_extent in geometry.parts
    ]
    return parts, list(map(_flatten_ring, geometry.rings)), geometry.is_box


def _create_convex_part(coordinates: list[float], *numbers: float) -> ConvexPart:
    points = _create_ring(coordinates)
    check.whole("the number of vertices", len(points), 1, MAX_CONVEX_VERTICES)
    radius, area, x, y, inertia, min_extent = (
        check.number("a shape's measure", number, -1e40, 1e40) for number in numbers
    )
    check.non_negative("a shape's radius", radius)
    check.number("a shape's area", area, 1e-30, 1e40)
    return ConvexPart(points, radius, area, complex(x, y), inertia, abs(min_extent))


def _create_geometry(parts: list[Any], rings: list[Any], is_box: bool) -> Geometry:
    return Geometry(
        tuple(itertools.starmap(_create_convex_part, parts)),
        tuple(map(_create_ring, rings)),
        check.flag("is_box", is_box),
    )


def _create_container_codec(tag: str, cls: Any, fill_value: Any) -> Codec:
    get_parts = _flatten_items if issubclass(cls, dict) else iter
    return Codec(tag, get_parts, cls, True, fill_value)


def _create_text_codec(tag: str, cls: Any) -> Codec:
    return Codec(tag, lambda value: [value.isoformat()], cls.fromisoformat, is_json=True)


CODECS: dict[type, Codec] = {
    Vec2: Codec("Vec2", iter, Vec2),
    tuple: Codec("tuple", iter, lambda *items: items),
    frozenset: Codec("frozenset", iter, lambda *items: frozenset(items)),
    frozendict: Codec("frozendict", lambda mapping: [dict(mapping)], frozendict),
    complex: Codec("complex", lambda number: (number.real, number.imag), complex),
    range: Codec("range", lambda span: (span.start, span.stop, span.step), range),
    type(pathlib.Path()): Codec("path", lambda path: [path.as_posix()], pathlib.Path),
    datetime.date: _create_text_codec("date", datetime.date),
    datetime.datetime: _create_text_codec("datetime", datetime.datetime),
    list: _create_container_codec("list", list, list.extend),
    set: _create_container_codec("set", set, set.update),
    dict: _create_container_codec("dict", dict, _fill_mapping),
    collections.Counter: _create_container_codec("Counter", collections.Counter, _fill_mapping),
    collections.OrderedDict: _create_container_codec(
        "OrderedDict", collections.OrderedDict, _fill_mapping
    ),
    collections.defaultdict: Codec(
        "defaultdict",
        lambda mapping: (mapping.default_factory, *_flatten_items(mapping)),
        collections.defaultdict,
        True,
        _fill_mapping,
        argument_count=1,
    ),
    collections.deque: Codec(
        "deque",
        lambda items: (items.maxlen, *items),
        lambda max_length: collections.deque(maxlen=max_length),
        True,
        collections.deque.extend,
        argument_count=1,
    ),
    bytearray: Codec(
        "bytearray",
        lambda data: [bytes(data)],
        lambda data: bytearray(check.instance("data", data, bytes)),
        True,
    ),
    np.ndarray: Codec("array", _get_array_parts, _create_array, True),
    np.generic: Codec(
        "scalar",
        lambda scalar: _get_array_parts(np.array(scalar)),
        lambda *parts: _create_array(*parts)[()],
    ),
    random.Random: Codec("Random", lambda rng: [rng.getstate()], _create_random, True),
    np.random.Generator: Codec(
        "Generator", lambda rng: [rng.bit_generator.state], _create_generator, True
    ),
    np.random.RandomState: Codec(
        "RandomState", lambda rng: [rng.get_state(legacy=False)], _create_random_state, True
    ),
    PIL.Image.Image: Codec("pixels", _get_pixel_parts, _create_pixels, True),
    Image: Codec(
        "image",
        lambda image: _get_pixel_parts(image.pixels),
        lambda *parts: load_image(_create_pixels(*parts)),
        True,
    ),
    shapely.Geometry: Codec(
        "shapely",
        lambda geometry: [shapely.to_wkb(geometry)],
        lambda data: shapely.from_wkb(check.instance("data", data, bytes)),
        True,
    ),
    Geometry: Codec("geometry", _get_geometry_parts, _create_geometry, True, is_json=True),
}
CODECS_BY_TAG = {codec.tag: codec for codec in CODECS.values()}
_ABSTRACT_TYPES = (np.generic, PIL.Image.Image, shapely.Geometry)


def find_codec(cls: type) -> Codec | None:
    """A subclass of a container has no codec, since it would lose its class."""
    base = next((base for base in _ABSTRACT_TYPES if issubclass(cls, base)), cls)
    return CODECS.get(base)
