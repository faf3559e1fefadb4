"""Ray casts, circle casts and overlap queries, compared with Shapely."""

import math

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from shapely import affinity

from crepe import BoxCollider, CapsuleCollider, CircleCollider, PolygonCollider, Rigidbody, Scene

L_SHAPE = [(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)]
COLLIDERS_AND_OUTLINES = [
    (lambda: BoxCollider(2, 1), shapely.box(-1, -0.5, 1, 0.5)),
    (lambda: CircleCollider(0.7), shapely.Point(0, 0).buffer(0.7, 256)),
    (lambda: CapsuleCollider(2, 0.3), shapely.LineString([(-1, 0), (1, 0)]).buffer(0.3, 256)),
    (lambda: PolygonCollider(L_SHAPE), shapely.Polygon(L_SHAPE)),
]
SEEDS = st.integers(0, 10**6)


def create_random_query(seed):
    """Return a scene, the world outline of each of its objects, and two random points."""
    rng = np.random.default_rng(seed)
    scene = Scene()
    outlines = {}
    for index in range(12):
        create_collider, outline = COLLIDERS_AND_OUTLINES[index % 4]
        position = rng.uniform(-6, 6, 2)
        angle = rng.uniform(0, 7)
        rigidbodies = [Rigidbody()] if index % 3 == 0 else []
        obj = scene.spawn(create_collider(), *rigidbodies, at=position, angle=angle)
        outlines[obj] = affinity.translate(affinity.rotate(outline, angle, (0, 0), True), *position)
    start, end = rng.uniform(-8, 8, (2, 2))
    return scene, outlines, start, end


@given(SEEDS)
def test_ray_casts_match_shapely(seed):
    scene, outlines, start, end = create_random_query(seed)
    intersections = {
        obj: shape & shapely.LineString([start, end]) for obj, shape in outlines.items()
    }
    crossings = scene.raycast_all(start, end)
    for obj, intersection in intersections.items():
        total_thickness = sum(
            crossing.thickness for crossing in crossings if crossing.object is obj
        )
        assert total_thickness == pytest.approx(intersection.length, abs=2e-3)
    distances = [crossing.distance for crossing in crossings]
    assert distances == sorted(distances)
    expected_distance = min(
        (
            shapely.Point(start).distance(intersection)
            for intersection in intersections.values()
            if intersection
        ),
        default=math.inf,
    )
    hit = scene.raycast(start, end)
    assert (hit.distance if hit else math.inf) == pytest.approx(expected_distance, abs=2e-3)
    assert scene.raycast_many([start], [end]).objects[0] is (hit and hit.object)


@given(SEEDS)
def test_circle_cast_matches_shapely(seed):
    scene, outlines, start, end = create_random_query(seed)
    hit = scene.raycast(start, end, 0.4)
    final_centre = start + (end - start) * (hit.distance / math.dist(start, end) if hit else 1)
    solid_region = shapely.union_all(list(outlines.values()))
    separation = shapely.LineString([start, final_centre]).distance(solid_region)
    if hit and hit.distance:
        assert separation == pytest.approx(0.4, abs=1e-4)
        assert hit.point + hit.normal * 0.4 == pytest.approx(final_centre)
    elif not hit:
        assert separation > 0.3999


@given(SEEDS)
def test_overlap_queries_match_shapely(seed):
    scene, outlines, start, end = create_random_query(seed)
    centre = shapely.Point(start)
    expected = [obj for obj, outline in outlines.items() if outline.distance(centre) <= 2]
    assert scene.objects_in_circle(start, 2) == expected
    box = shapely.box(*start, *end)
    expected = [obj for obj, outline in outlines.items() if outline.intersects(box)]
    assert scene.objects_in_box(start, end) == expected


def test_ray_that_starts_inside_hits_at_its_start(scene):
    scene.spawn(BoxCollider(1, 1), at=(2, 0))
    hit = scene.raycast((2.1, 0), (20, 0))
    assert (hit.point, hit.distance, hit.normal) == ((2.1, 0), 0, (-1, 0))


def test_ray_through_opposite_vertices_crosses_the_diagonal():
    for index in range(100):
        scene = Scene()
        x, y = 0.37 * index, -0.11 * index
        scene.spawn(BoxCollider(1, 1), at=(x, y))
        (crossing,) = scene.raycast_all((x - 3, y - 3), (x + 3, y + 3))
        assert crossing.thickness == pytest.approx(2**0.5)


def test_query_options_filter_by_sensor_subtree_and_layer(scene):
    sensor = scene.spawn(BoxCollider(1, 1, sensor=True), at=(1, 0))
    glass = scene.spawn(BoxCollider(1, 1, layer="glass"), at=(3, 0))
    glass_child = scene.spawn(BoxCollider(1, 1), at=(2, 0), parent=glass)
    wall = scene.spawn(BoxCollider(1, 1), at=(7, 0))
    scene.set_collides("light", "glass", False)

    def find_first_object(**options):
        return scene.raycast((0, 0), (9, 0), **options).object

    assert find_first_object() is glass
    assert find_first_object(sensors=True) is sensor
    assert find_first_object(ignore=glass) is wall
    assert find_first_object(layers="default") is glass_child
    assert find_first_object(meets="light") is glass_child


def test_unknown_query_option_is_rejected(scene):
    with pytest.raises(TypeError, match="not 'layer'"):
        scene.raycast((0, 0), (9, 0), layer="glass")


@pytest.mark.parametrize("is_dynamic", [False, True])
def test_query_reflects_a_teleport_before_the_next_step(scene, is_dynamic):
    obj = scene.spawn(BoxCollider(1, 1), *[Rigidbody()] * is_dynamic)
    scene.step()
    obj.position = (10, 0)
    assert (scene.objects_at((0, 0)), scene.objects_at((10, 0))) == ([], [obj])
    assert scene.nearest((12, 0), 5).distance == pytest.approx(1.5)
