"""The convex Chipmunk shapes of a world's fixtures, with their properties for kernels."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crepe.core.game_object import GameObject
from crepe.core.setting import create_settings_reader
from crepe.core.transforms import IDENTITY, Pose, transform_point
from crepe.physics.body import Body
from crepe.physics.chipmunk import shapes
from crepe.physics.fixture import Fixture
from crepe.physics.kernels.layout import SHAPE
from crepe.physics.layers import CollisionLayers
from crepe.table import Records, Table, create_record_struct

_read_settings = create_settings_reader("material", "one_way", "group", "sensor", "elevation")
_ROW_SIZE = SHAPE.itemsize
_ROW_STRUCT = create_record_struct(SHAPE, *SHAPE.names or ())


class ShapeTable(Table):
    """`shapes`, `fixtures` and `owners` are indexed by row, and hold None for a free one."""

    # These grow with a tile map, so physics/snapshot.py copies them only when `revision` changes.
    shallow_attributes = ("rows", "shapes", "fixtures", "owners")

    def __init__(self, layers: CollisionLayers) -> None:
        self.revision = object()
        """It is replaced whenever a row changes."""
        self._layers = layers
        self.shapes: list[shapes.Shape] = []
        self.fixtures: list[Any] = []
        self.owners: list[Any] = []
        super().__init__(SHAPE)

    def _set_storage(self, rows: Records) -> None:
        for column in (self.shapes, self.fixtures, self.owners):
            column += [None] * (len(rows) - len(column))
        super()._set_storage(rows)

    def iter_owners(self, rows: NDArray[np.int64]) -> Iterator[GameObject]:
        return map(self.owners.__getitem__, rows.tolist())

    def create_shapes(self, fixture: Fixture, body: Body, has_listeners: bool) -> list[int]:
        collider = fixture.component
        frame = body.get_relative_pose(fixture.node)
        rows = []
        for part in collider.geometry.parts:
            rows.append(row := self.allocate_row())
            self.shapes[row] = shapes.create_shape(body, part.points, part.radius, frame)
            self.fixtures[row] = fixture
            self.owners[row] = fixture.owner
        fixture.shape_rows = tuple(rows)
        self.write_properties(fixture, body, frame, has_listeners)
        if collider.surface_velocity != (0, 0):
            self.sync_surface_velocity(fixture)
        return rows

    def sync_surface_velocity(self, fixture: Fixture) -> None:
        """Not in `write_properties`, which must keep a value that was set through pymunk."""
        for row in fixture.shape_rows:
            shapes.set_surface_velocity(self.shapes[row], fixture.component.surface_velocity)

    def write_properties(
        self, fixture: Fixture, body: Body, frame: Pose, has_listeners: bool
    ) -> None:
        """Write every field of the fixture's rows. `frame` is its pose in the body's frame."""
        self.revision = object()
        collider = fixture.component
        material, is_one_way, group, is_sensor, elevation = _read_settings(collider)
        min_elevation, max_elevation = elevation or (0.0, 0.0)
        _, _, angle = frame
        normal_x, normal_y = (-math.sin(angle), math.cos(angle)) if is_one_way else (0, 0)
        layer = collider.layer
        parts = collider.geometry.parts
        for index, row in enumerate(fixture.shape_rows):
            part = parts[index]
            centroid = part.centroid if frame is IDENTITY else transform_point(frame, part.centroid)
            _ROW_STRUCT.pack_into(  # in the order of the record's fields
                self.bytes,
                row * _ROW_SIZE,
                shapes.get_shape_address(self.shapes[row]),
                body.row,
                fixture.node.row,
                centroid.real,
                centroid.imag,
                part.min_extent,
                material.strength,
                has_listeners,
                material.key,
                normal_x,
                normal_y,
                material.friction,
                material.bounce,
                group,
                self._layers.register_layer(layer),
                self._layers.get_shape_mask(layer),
                is_sensor,
                elevation is not None,
                min_elevation,
                max_elevation,
            )

    def update_vertices(self, fixture: Fixture, body: Body) -> None:
        """Follow a fixture whose node has moved within `body`, if it has its shapes yet."""
        frame = body.get_relative_pose(fixture.node)
        parts = fixture.component.geometry.parts
        for row, part in zip(fixture.shape_rows, parts, strict=False):
            shapes.set_vertices(self.shapes[row], part.points, frame)

    def retire_row(self, row: int) -> None:
        """Clear a row, but do not free it: Chipmunk still refers to it until the removal."""
        self.revision = object()
        self.clear_row(row)
        self.shapes[row] = self.fixtures[row] = self.owners[row] = None
