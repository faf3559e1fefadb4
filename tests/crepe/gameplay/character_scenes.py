"""Scene setup and measurements for the tests of CharacterController."""

import math

from crepe import BoxCollider, CharacterController

HALF_HEIGHT = 0.8
"""Of the default character, in metres."""


def spawn_character(scene, x=0.0, foot_height=0.0, step_count=30, **options):
    """Spawn a character, run `step_count` steps, and return its controller."""
    obj = scene.spawn(CharacterController(**options), at=(x, foot_height + HALF_HEIGHT))
    scene.step(step_count)
    return obj[CharacterController]


def spawn_slope(scene, degrees, **options):
    """Spawn a static box whose top surface passes through the origin."""
    collider = BoxCollider(80, 0.5, offset=(0, -0.25), **options)
    return scene.spawn(collider, angle=math.radians(degrees))


def get_foot_height(character):
    return character.owner.position.y - HALF_HEIGHT


def measure_max_foot_height(character, step_count=90):
    return max(character.scene.step() or get_foot_height(character) for _ in range(step_count))


def measure_jump_height(character, step_count=30):
    start_height = get_foot_height(character)
    character.jump()
    return measure_max_foot_height(character, step_count) - start_height
