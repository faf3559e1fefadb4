"""The state of a physics world that its Python objects do not hold, for snapshots."""

import functools
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

from crepe.core.snapshot.byte_image import ByteImage, create_byte_image
from crepe.physics.chipmunk.space_image import SpaceImage
from crepe.physics.shape_table import ShapeTable
from crepe.physics.world import World
from crepe.table import Records

_PAGE_LENGTH = 1024

type _Pages = list[list[Any]]


class _ShapeTableImage(NamedTuple):
    revision: object
    rows: ByteImage
    columns: list[_Pages]


class WorldImage(NamedTuple):
    generation: object
    space: SpaceImage
    shape_table: _ShapeTableImage
    swept_aabbs: Records
    wrappers: list[Any]


def _get_columns(table: ShapeTable) -> tuple[list[Any], ...]:
    return table.shapes, table.fixtures, table.owners


def _copy_pages(column: list[Any], previous: _Pages) -> _Pages:
    """Share each page that is equal to the one in `previous`."""
    pages = [column[start : start + _PAGE_LENGTH] for start in range(0, len(column), _PAGE_LENGTH)]
    for index, page in enumerate(previous[: len(pages)]):
        if page == pages[index]:
            pages[index] = page
    return pages


def _capture_shape_table(table: ShapeTable, previous: _ShapeTableImage | None) -> _ShapeTableImage:
    if previous is not None and previous.revision is table.revision:
        return previous
    columns = [
        _copy_pages(column, previous.columns[index] if previous else [])
        for index, column in enumerate(_get_columns(table))
    ]
    rows = create_byte_image(table.bytes, previous.rows if previous else None)
    return _ShapeTableImage(table.revision, rows, columns)


def capture_world(world: World, current: WorldImage | None) -> WorldImage:
    """`current` is the image that was last captured or restored, if that is known."""
    current = current if current and current.generation is world.generation else None
    return WorldImage(
        world.generation,
        world.space.copier.capture_image(current.space if current else None, world.static_version),
        _capture_shape_table(world.shapes, current.shape_table if current else None),
        world.swept_aabbs[: world.record["swept_aabb_count"]].copy(),
        world.space.get_wrappers(),
    )


def restore_world(
    world: World, image: WorldImage, current: WorldImage | None, restore_objects: Callable[[], None]
) -> None:
    """Chipmunk's memory is restored first, since `restore_objects` frees what is in the space."""
    current = current if current and current.generation is world.generation else None
    is_table_current = current is not None and world.shapes.revision is image.shape_table.revision
    world.space.copier.write_image(
        image.space,
        current.space if current else None,
        world.static_version,
        functools.partial(world.space.detach_wrappers, image.wrappers),
    )
    restore_objects()
    world.space.sync_handlers()
    world.swept_aabbs[: len(image.swept_aabbs)] = image.swept_aabbs
    if not is_table_current:
        image.shape_table.rows.write_to(world.shapes.bytes)
        for column, pages in zip(
            _get_columns(world.shapes), image.shape_table.columns, strict=True
        ):
            column[:] = itertools.chain.from_iterable(pages)
