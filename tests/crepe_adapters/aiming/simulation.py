"""Helpers that run a Throw in the simulation, as the oracle for its prediction."""

import numpy as np

from crepe import BodyType, Rigidbody


def simulate_path(throw):
    """Launch `throw`, and return the ball's position at the start and after each step."""
    ball = throw.launch()
    path = [throw.start]
    for _ in range(throw.steps):
        throw.scene.step()
        path.append(ball.position)
    return np.array(path)


def simulate_end_position(throw):
    ball = throw.launch()
    throw.scene.step(throw.steps)
    return ball.position


def get_last_step_miss(throw, target):
    """Return the excess length of a detour through `target` in the last step: 0 for a hit."""
    before, after = (throw.path[-2:] - target) @ (1, 1j)
    return abs(before) + abs(after) - abs(after - before)


def create_kinematic_body(velocity=(0, 0), angular_velocity=0.0):
    return Rigidbody(None, velocity, type=BodyType.KINEMATIC, spin=angular_velocity)
