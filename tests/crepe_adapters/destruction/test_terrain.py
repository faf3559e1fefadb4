import math

import numpy as np
import PIL.Image
import PIL.ImageDraw
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

import crepe
from crepe import BoxCollider, CircleCollider, Material, Rigidbody, Scene
from crepe.materials import CONCRETE, STEEL
from crepe_adapters import Arrow, Health, Terrain, Traces, explode, fire, shoot_arrow
from crepe_adapters.ammo import ARMOUR_PIERCING

SLAB = [(-20, -6), (20, -6), (20, 0), (-20, 0)]
SLAB_AREA = 240


@given(st.integers(0, 10**6))
def test_carve_and_add_match_shapely_boolean_operations(seed):
    rng = np.random.default_rng(seed)
    scene = Scene()
    expected = shapely.Polygon(SLAB)
    terrain = scene.spawn(Terrain(SLAB))[Terrain]
    for _ in range(8):
        centre = rng.uniform((-6, -5), (6, 2)).round(rng.choice([0, 6]))
        region = shapely.Point(centre).buffer(rng.choice([0.5, 1, 2]), rng.choice([1, 6]))
        is_carving = rng.random() < 0.7
        (terrain.carve if is_carving else terrain.add)(region.exterior.coords)
        expected = expected - region if is_carving else expected | region
    assert terrain.area == pytest.approx(expected.area, abs=0.02)
    for point in rng.uniform((-8, -7), (8, 4), (50, 2)):
        if expected.boundary.distance(shapely.Point(point)) > 0.01:
            assert bool(scene.objects_at(point)) == expected.contains(shapely.Point(point))


@pytest.mark.parametrize("slope", [0, -0.2])
@pytest.mark.parametrize(
    "create_collider", [lambda: BoxCollider(0.6, 0.6), lambda: CircleCollider(0.3)]
)
def test_body_slides_over_chunk_seams_without_ghost_collisions(scene, slope, create_collider):
    terrain = Terrain.from_heights(slope * np.arange(80), material=Material(friction=0))
    scene.spawn(terrain)
    for x in range(3, 70, 5):
        terrain.carve((x, slope * x - 1.5), 1)
    tangent = crepe.Vec2(1, slope).normalized()
    body = Rigidbody(velocity=tangent * 5)
    position = tangent + tangent.rotated(math.pi / 2) * 0.299
    scene.spawn(body, create_collider(), at=position, angle=tangent.angle)
    scene.step(240)
    expected_velocity = tangent * (5 - 4 * 9.81 * tangent.y)
    assert body.velocity == pytest.approx(expected_velocity, rel=0.01, abs=0.02)


def test_bullet_crosses_all_chunks_in_one_pass(scene):
    ground = scene.spawn(Terrain(SLAB, material=Material(strength=0.01)))
    (hit,) = fire(scene, (-30, -2), (0, -2), ARMOUR_PIERCING).passes
    assert (hit.object, hit.thickness) == (ground, pytest.approx(40))


@pytest.fixture
def offset_terrain(scene):
    """Terrain whose frame differs from the world's, with its surface centred on (100, 0)."""
    return scene.spawn(Terrain(SLAB), at=(100, 0))[Terrain]


def test_carve_drops_only_bodies_that_rested_on_region(scene, offset_terrain):
    inside, outside = (
        scene.spawn(Rigidbody(), BoxCollider(0.5, 0.5), at=(x, 0.25)) for x in (100, 110)
    )
    scene.step(90)
    offset_terrain.carve((100, 0), 2)
    scene.step(90)
    assert (inside.position.y, outside.position.y) == pytest.approx((-1.73, 0.25), abs=0.03)


def test_carve_releases_only_arrows_in_region(scene, offset_terrain):
    inside, outside = (shoot_arrow(scene, (x, 1), (0, -40)) for x in (101, 105))
    scene.step(90)
    offset_terrain.carve((100, 0), 2)
    scene.step(90)
    assert inside.position.y < -1.6
    assert outside.position.y > -0.1
    assert inside[Arrow].stuck_in is outside[Arrow].stuck_in is offset_terrain.owner


def test_carve_removes_only_bullet_holes_in_region(scene, offset_terrain):
    for x in (99, 105):
        fire(scene, (x, 1), (x, 0))
    offset_terrain.carve((100, 0), 2)
    assert scene.system(Traces).holes == pytest.approx(np.array([(105, 0)]))


CRATER_AREA = 4 * math.acos(0.15) - 0.3 * math.sqrt(4 - 0.09)
"""The segment, below y = 0, of a circle of radius 2 that is centred on (0, 0.3)."""


def measure_crater_area(material, flow, *cover_components):
    scene = Scene()
    terrain = scene.spawn(Terrain(SLAB, material=material))[Terrain]
    scene.spawn(*cover_components)
    explode(scene, (0, 0.3), 4, damage=140, flow=flow)
    return SLAB_AREA - terrain.area


@pytest.mark.parametrize("flow", [False, True])
def test_crater_area_depends_on_material_strength(flow):
    assert measure_crater_area(Material(strength=1), flow) == pytest.approx(CRATER_AREA, rel=0.02)
    assert measure_crater_area(CONCRETE, flow) == pytest.approx(0)


@pytest.mark.parametrize("flow", [False, True])
def test_blast_does_not_carve_behind_intact_occluder(flow):
    plate = BoxCollider(9, 0.1, offset=(-4.5, 0.05), material=STEEL)
    area = measure_crater_area(Material(strength=1), flow, plate)
    assert area == pytest.approx(CRATER_AREA / 2, rel=0.03)


@pytest.mark.parametrize("flow", [False, True])
@pytest.mark.parametrize(("thickness", "is_breached"), [(0.5, True), (2.5, False)])
def test_blast_damages_objects_only_behind_breached_terrain(scene, flow, thickness, is_breached):
    scene.spawn(Terrain([(-40, -thickness), (40, -thickness), (40, 0), (-40, 0)]))
    target = scene.spawn(BoxCollider(0.2, 0.2), Health(999), at=(0, -thickness - 0.3))
    explode(scene, (0, 0), 4, damage=100, flow=flow)
    assert (target[Health].value < 999) == is_breached


def test_blast_wider_than_maximum_terrain_span_is_applied_completely(scene):
    terrain = scene.spawn(Terrain(SLAB))[Terrain]
    crate = scene.spawn(Rigidbody(), BoxCollider(1, 1), Health(10_000), at=(3, 0.5))
    explode(scene, (0, 1), radius=2000, impulse=100, damage=1000)
    assert crate[Health].value == pytest.approx(9001, abs=1)
    assert terrain.area < SLAB_AREA / 2


@pytest.mark.parametrize("from_image", [False, True])
def test_rendered_frame_shows_carved_and_added_regions(scene, from_image):
    image = PIL.Image.new("RGBA", (160, 160))
    PIL.ImageDraw.Draw(image).rectangle((0, 80, 159, 159), "red")
    terrain = (
        Terrain.from_image(image, 16)
        if from_image
        else Terrain.from_heights([5, 5], 10, 0, color="red", surface=None)
    )
    scene.spawn(terrain)
    scene.spawn(crepe.Camera(10, background="black"), at=(5, 5))
    assert terrain.area == pytest.approx(50)
    assert np.asarray(crepe.screenshot(scene, (100, 100)))[52:, :-1, 0].min() == 255
    terrain.carve((4, 4), 1.5)
    terrain.add((8, 8), 1)
    frame = crepe.screenshot(scene, (100, 100))
    assert (frame.getpixel((40, 62)), frame.getpixel((70, 62))) == ((0, 0, 0), (255, 0, 0))
    assert frame.getpixel((80, 20)) != (0, 0, 0)


@pytest.mark.parametrize("from_image", [False, True])
def test_chunks_split_by_many_craters_match_shapely(scene, from_image):
    rng = np.random.default_rng(0)
    expected = shapely.box(0, 0, 8, 4)
    image = PIL.Image.new("RGBA", (200, 100), "red")
    terrain = (
        Terrain.from_image(image, 25)
        if from_image
        else Terrain(expected, color="red", surface=None)
    )
    scene.spawn(terrain)
    for centre in rng.uniform(0, 4, (150, 2)):
        terrain.carve(centre, 0.1)
        expected -= shapely.Point(centre).buffer(0.1, 6)
    terrain.add((2, 2), 0.7)
    expected |= shapely.Point(2, 2).buffer(0.7, 6)
    assert terrain.area == pytest.approx(expected.area, abs=0.01)
    scene.spawn(crepe.Camera(4, background="black"), at=(2, 2))
    frame = crepe.screenshot(scene, (400, 400))
    for x, y in rng.integers(0, 400, (1500, 2)).tolist():
        point = shapely.Point((x + 0.5) / 100, (399.5 - y) / 100)
        if expected.boundary.distance(point) > 0.06:
            hit = scene.nearest((point.x, point.y), 0)
            assert bool(hit) == (frame.getpixel((x, y))[0] > 200) == expected.contains(point)
            assert not hit or sum(map(len, hit.collider.geometry.rings)) <= 100


def test_terrain_rejects_self_intersecting_outline():
    with pytest.raises(ValueError, match="cross itself"):
        Terrain([(0, 0), (1, 1), (1, 0), (0, 1)])


def test_terrain_rejects_outline_that_exceeds_maximum_span():
    with pytest.raises(ValueError, match="may span"):
        Terrain([(0, 0), (1e6, 0), (0, 1e6)])


def test_from_heights_rejects_nan():
    with pytest.raises(ValueError, match="heights"):
        Terrain.from_heights([1, math.nan])
