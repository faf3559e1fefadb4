"""Converting Tiled's shapes to colliders."""

import numpy as np
import pytest

import crepe
from tests.crepe.tiled.helpers import edit_tileset, format_csv_layer, load_objects


def test_polygon_and_capsule_objects_are_positioned_at_their_centres(scene, write_map):
    square, capsule = load_objects(
        scene,
        write_map,
        '<object x="16" y="0"><polygon points="0,0 0,16 -16,16 -16,0"/></object>'
        '<object x="0" y="0" width="32" height="16"><capsule/></object>',
    )
    tiled_object = square[crepe.TiledObject]
    assert (square.position, tiled_object.size, tiled_object.points[0]) == ((1, 1), (2, 2), (2, 2))
    assert square[crepe.Collider].outline().bounds == (-1, -1, 1, 1)
    assert capsule.position == pytest.approx((2, 1))
    assert capsule[crepe.Collider].area == pytest.approx(4 + np.pi, rel=0.01)


def test_ellipse_and_polygon_shapes_become_pymunk_circle_and_poly(scene, write_map, tmp_path):
    circle = '<object width="4" height="4"><ellipse/></object>'
    edit_tileset(tmp_path, "<objectgroup>", "<objectgroup>" + circle)
    crepe.load_tiled(scene, write_map(format_csv_layer([6], 1)), solid="g")
    shape_types = [type(shape).__name__ for shape in scene.find("g")[crepe.Collider].pymunk]
    assert shape_types == ["Circle", "Poly"]
