"""Continuous collision detection: no body tunnels, and none is clamped without need."""

import math
import random

import pytest
import shapely

from crepe import (
    BodyType,
    BoxCollider,
    CapsuleCollider,
    ChainCollider,
    CircleCollider,
    Material,
    PolygonCollider,
    Rigidbody,
    Scene,
    Vec2,
)

COLLIDER_FACTORIES = {
    "ball": lambda material: CircleCollider(0.1, material=material),
    "small_ball": lambda material: CircleCollider(0.004, material=material),
    "box": lambda material: BoxCollider(0.3, 0.3, material=material),
    "small_box": lambda material: BoxCollider(0.02, 0.02, material=material),
    "plank": lambda material: BoxCollider(1.2, 0.04, material=material),
    "capsule": lambda material: CapsuleCollider(0.6, 0.05, material=material),
    "wedge": lambda material: PolygonCollider(
        [(-0.2, -0.1), (0.4, -0.1), (-0.2, 0.2)], material=material
    ),
    "l_shape": lambda material: PolygonCollider(
        [(0, 0), (0.5, 0), (0.5, 0.2), (0.2, 0.2), (0.2, 0.5), (0, 0.5)], material=material
    ),
}
SQUARE = [(-3, -3), (3, -3), (3, 3), (-3, 3)]
TRIANGLE = [(-4, -2), (9, 0), (-4, 2)]


def create_walls(vertices):
    for a, b in zip(vertices, vertices[1:] + vertices[:1], strict=True):
        side = Vec2(*b) - a
        yield BoxCollider(side.length + 0.02, 0.02, offset=side / 2 + a, angle=side.angle)


def spawn_fast_body(scene, shape_name, rng, **options):
    velocity = Vec2.polar(10 ** rng.uniform(0, 3), rng.uniform(0, math.tau))
    body = Rigidbody(velocity=velocity, spin=rng.choice([0, 5, 300]), **options)
    collider = COLLIDER_FACTORIES[shape_name](
        Material(bounce=rng.choice([0, 0.5, 1]), friction=rng.choice([0, 0.6]))
    )
    position = rng.uniform(-0.7, 0.7), rng.uniform(-0.5, 0.5)
    scene.spawn(body, collider, at=position, angle=rng.uniform(0, 7))
    return body


@pytest.mark.parametrize("shape_name", COLLIDER_FACTORIES)
@pytest.mark.parametrize("enclosure_type", ["square", "triangle", "chain", "moving"])
def test_no_body_tunnels_out_of_an_enclosure_with_2_cm_walls(shape_name, enclosure_type):
    rng = random.Random(shape_name + enclosure_type)
    vertices = TRIANGLE if enclosure_type == "triangle" else SQUARE
    interior = shapely.Polygon(vertices)
    for _ in range(40):
        scene = Scene()
        if enclosure_type == "chain":
            enclosure = scene.spawn(ChainCollider(vertices, 0.01, loop=True))
        elif enclosure_type == "moving":
            kinematic_body = Rigidbody(
                type=BodyType.KINEMATIC, velocity=(rng.uniform(-90, 90), 3), spin=2
            )
            enclosure = scene.spawn(kinematic_body, *create_walls(vertices))
        else:
            enclosure = scene.spawn(*create_walls(vertices))
        body = spawn_fast_body(scene, shape_name, rng)
        for _ in range(60):
            scene.step()
            assert interior.contains(shapely.Point(enclosure.to_local(body.centre)))


@pytest.mark.parametrize("seed", range(6))
def test_many_fast_bodies_cannot_push_each_other_through_a_wall(seed):
    rng = random.Random(seed)
    scene = Scene()
    scene.spawn(*create_walls(SQUARE))
    bodies = [
        spawn_fast_body(scene, rng.choice(list(COLLIDER_FACTORIES)), rng, bullet=seed % 2 == 0)
        for _ in range(60)
    ]
    for _ in range(150):
        scene.step()
        assert all(max(map(abs, body.centre)) < 3 for body in bodies)


def test_a_heavy_box_cannot_push_a_small_circle_through_the_floor(scene):
    scene.spawn(BoxCollider(20, 0.02))
    circle = scene.spawn(Rigidbody(mass=0.001), CircleCollider(0.02), at=(0, 0.03))
    scene.spawn(Rigidbody(mass=1e5, lock_rotation=True), BoxCollider(2, 2), at=(0, 3))
    for _ in range(600):
        scene.step()
        assert circle.position.y > 0.01 or abs(circle.position.x) > 10


@pytest.mark.parametrize("speed", [5, 100, 1000])
@pytest.mark.parametrize("extra_count", [0, 100])
def test_a_kinematic_wall_pushes_a_sleeping_ball_without_tunnelling(
    zero_gravity_scene, speed, extra_count
):
    for index in range(extra_count):
        zero_gravity_scene.spawn(
            Rigidbody(type=BodyType.KINEMATIC), BoxCollider(1, 1), at=(2 * index, 50)
        )
    ball = zero_gravity_scene.spawn(Rigidbody(), CircleCollider(0.03), at=(1.04, 0))
    wall = zero_gravity_scene.spawn(Rigidbody(type=BodyType.KINEMATIC), BoxCollider(0.02, 4))
    zero_gravity_scene.step(60)
    assert ball[Rigidbody].sleeping
    wall[Rigidbody].velocity = (speed, 0)
    for _ in range(30):
        zero_gravity_scene.step()
        assert ball.position.x > wall.position.x
    assert ball[Rigidbody].velocity.x == pytest.approx(speed)


def test_a_rotating_kinematic_body_hits_a_ball_in_its_swept_area(zero_gravity_scene):
    ball = zero_gravity_scene.spawn(Rigidbody(), CircleCollider(0.02), at=Vec2.polar(0.9, 0.3))
    zero_gravity_scene.spawn(
        Rigidbody(type=BodyType.KINEMATIC, spin=60), BoxCollider(1, 0.02, offset=(0.5, 0))
    )
    zero_gravity_scene.step()
    assert ball.position.angle > 1.0
    assert ball[Rigidbody].velocity.length > 40


@pytest.mark.parametrize("target_speed", [0, -20, -1000])
def test_a_bullet_hits_a_thin_dynamic_target(zero_gravity_scene, target_speed):
    bullet_object = zero_gravity_scene.spawn(
        Rigidbody(1, (1000, 0), bullet=True), CircleCollider(0.05), at=(-7.3, 0)
    )
    target = zero_gravity_scene.spawn(
        Rigidbody(3, (target_speed, 0)), BoxCollider(0.02, 2), at=(20, 0)
    )
    for _ in range(5):
        zero_gravity_scene.step()
        assert bullet_object.position.x < target.position.x
    assert target[Rigidbody].velocity.x == pytest.approx((1000 + 3 * target_speed) / 4, rel=1e-3)


def test_ccd_skips_shapes_on_a_layer_that_does_not_collide(zero_gravity_scene):
    zero_gravity_scene.set_collides("projectile", "default", False)
    zero_gravity_scene.spawn(BoxCollider(1, 4), at=(5, 0))
    projectile = zero_gravity_scene.spawn(
        Rigidbody(velocity=(600, 0)), CircleCollider(0.1, layer="projectile")
    )
    zero_gravity_scene.step()
    assert projectile.position == pytest.approx((10, 0))


def test_ccd_does_not_clamp_a_near_miss(zero_gravity_scene):
    zero_gravity_scene.spawn(BoxCollider(1, 1), at=(5, 0.601))
    ball = zero_gravity_scene.spawn(Rigidbody(velocity=(600, 0), spin=100), CircleCollider(0.1))
    zero_gravity_scene.step()
    assert ball.position == pytest.approx((10, 0), abs=1e-12)


@pytest.mark.parametrize("side", [0.2, 0.6, 2])
def test_a_dropped_box_penetrates_less_than_2_cm(side):
    scene = Scene(gravity=(0, -30))
    scene.spawn(BoxCollider(20, 1), at=(0, -0.5))
    box = scene.spawn(Rigidbody(), BoxCollider(side, side), at=(0, 6 + side / 2))
    for _ in range(90):
        scene.step()
        assert box.position.y > side / 2 - 0.02
    assert box.position.y == pytest.approx(side / 2, abs=0.006)


@pytest.mark.parametrize("is_spawned", [True, False])
def test_a_wall_that_appears_ahead_of_a_fast_body_stops_it(zero_gravity_scene, is_spawned):
    ball = zero_gravity_scene.spawn(Rigidbody(velocity=(100, 0)), CircleCollider(0.05))
    wall = zero_gravity_scene.spawn(BoxCollider(0.02, 4), at=(0, 99))
    zero_gravity_scene.step(2)
    if is_spawned:
        zero_gravity_scene.spawn(BoxCollider(0.02, 4), at=(7.5, 0))
    else:
        wall.position = (7.5, 0)
    zero_gravity_scene.step(9)
    assert ball.position.x < 7.5


@pytest.mark.parametrize("speed", [1, 6, 50])
def test_a_body_driven_into_a_wall_in_every_step_does_not_creep_in(zero_gravity_scene, speed):
    zero_gravity_scene.spawn(BoxCollider(2, 99), at=(2, 0))
    body = zero_gravity_scene.spawn(Rigidbody(lock_rotation=True), BoxCollider(1, 1))[Rigidbody]
    for _ in range(300):
        body.velocity = (speed, 0)
        zero_gravity_scene.step()
    assert body.owner.position.x == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("thickness", [0.002, 0.006, 0.01, 0.02])
@pytest.mark.parametrize("seed", range(10))
def test_a_thin_plank_comes_to_rest_flat(scene, floor, thickness, seed):
    rng = random.Random(seed)
    shape = BoxCollider(1.2, thickness) if seed % 2 else CapsuleCollider(1.2, thickness / 2)
    body = Rigidbody(spin=rng.uniform(-3, 3))
    position = 0, rng.uniform(0.4, 2)
    plank = scene.spawn(body, shape, at=position, angle=rng.uniform(-0.5, 0.5))
    scene.step(400)
    assert body.sleeping
    assert plank.position.y > 0
    assert abs(math.sin(plank.angle)) < 0.01
