"""The broad phase finds the same pairs as a brute-force search, in a stable order."""

import itertools
import math
import random

import pymunk
import pytest
from hypothesis import given
from hypothesis import strategies as st

import crepe
from crepe import BoxCollider, CircleCollider, Rigidbody
from crepe.materials import WOOD


def find_overlapping_pairs(balls):
    return {
        frozenset((a, b))
        for a, b in itertools.combinations(balls, 2)
        if (Rigidbody in a or Rigidbody in b)
        and not 0 != a[CircleCollider].group == b[CircleCollider].group
        and math.dist(a.position, b.position) < a[CircleCollider].radius + b[CircleCollider].radius
    }


@given(st.integers(0, 2**32), st.lists(st.integers(0, 30), min_size=1, max_size=4))
def test_each_overlapping_pair_is_reported_once_as_shapes_are_added_moved_and_removed(
    seed, batch_sizes
):
    rng = random.Random(seed)
    scene = crepe.Scene(gravity=(0, 0))
    reported_pairs = []
    owners = {}
    balls = []
    scene.pymunk.on_collision(
        0, 0, pre_solve=lambda arbiter, *_: reported_pairs.append(arbiter.shapes)
    )
    for batch_size in batch_sizes:
        for _ in range(batch_size):
            speed = rng.choice([0, 5, 300])
            velocity = rng.uniform(-speed, speed), rng.uniform(-speed, speed)
            body = [Rigidbody(velocity=velocity)] if rng.random() < 0.6 else []
            collider = CircleCollider(rng.choice([0.01, 0.5, 1, 30]), sensor=True)
            collider.group = rng.choice([0, 1, 1, 2])
            balls.append(scene.spawn(collider, *body, at=(rng.randrange(9), rng.uniform(0, 9))))
        owners |= {ball[CircleCollider].pymunk[0]: ball for ball in balls}
        for _ in range(3):
            reported_pairs.clear()
            scene.step()
            pairs = [frozenset((owners[a], owners[b])) for a, b in reported_pairs]
            assert len(pairs) == len(set(pairs))
            assert set(pairs) == find_overlapping_pairs(balls)
            assert set(scene.objects_in_circle((0, 0), 1e4, sensors=True)) == set(balls)
        for ball in rng.sample(balls, len(balls) // 4):
            balls.remove(ball)
            ball.destroy()


def test_a_pymunk_segment_query_finds_shapes_in_the_dynamic_tree(scene):
    ball = scene.spawn(Rigidbody(), CircleCollider(1), at=(5, 1.5))
    scene.step()
    hit = scene.pymunk.segment_query_first((0, 0), (10, 0), 0.6, pymunk.ShapeFilter())
    assert hit.shape is ball[CircleCollider].pymunk[0]


@pytest.mark.parametrize("height", [3, 4, 5, 6, 8, 12])
def test_a_stack_stays_level_enough_to_support_a_ball(scene, height):
    scene.spawn(BoxCollider(200, 4), at=(0, -2))
    for row, x in itertools.product(range(height), (-20, 0, 20, 40)):
        scene.spawn(Rigidbody(), BoxCollider(1, 1, material=WOOD), at=(x, row + 0.5))
    ball = scene.spawn(Rigidbody(), CircleCollider(0.4), at=(0, height + 0.4))
    scene.step(400)
    assert ball.position == pytest.approx((0, height + 0.4), abs=0.2)
    assert ball[Rigidbody].sleeping
