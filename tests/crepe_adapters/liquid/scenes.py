"""Scenes and measurements that the liquid's tests share."""

import numpy as np

import crepe
from crepe import ChainCollider
from crepe_adapters.liquid import Liquid

DRUM_HALF_SIZE = 0.6


def spawn_tank(scene, width, **liquid_options):
    """Return an empty Liquid, in a tank whose inner surface spans x = 0 to `width` at y = 0."""
    vertices = [(-0.01, 30), (-0.01, -0.01), (width + 0.01, -0.01), (width + 0.01, 30)]
    scene.spawn(ChainCollider(vertices, 0.01))
    return scene.spawn(Liquid(**liquid_options))[Liquid]


def create_tank_scene(width):
    """Return a scene with a tank and no Liquid. The walls have the default radius of 0.02 m."""
    scene = crepe.Scene()
    scene.spawn(ChainCollider([(0, 9), (0, 0), (width, 0), (width, 9)]))
    return scene


def fill_tank(scene, width, depth, spacing):
    liquid = scene.spawn(Liquid(spacing))[Liquid]
    liquid.fill((0, 0), (width, depth))
    return liquid


def spawn_drum(scene, rigidbody, spacing=0.04):
    """Return a closed, thin-walled square at (0, 3), and the fast liquid that half fills it."""
    vertices = DRUM_HALF_SIZE * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    drum = scene.spawn(rigidbody, ChainCollider(vertices, 0.005, loop=True), at=(0, 3))
    liquid = scene.spawn(Liquid(spacing))[Liquid]
    liquid.fill((-0.55, 2.45), (0.55, 3), (25, -10))
    return drum, liquid


def get_max_local_coordinate(drum, liquid):
    """Return the largest |x| or |y| of any particle, in the frame of `drum`."""
    return np.abs([drum.to_local(point) for point in liquid.positions.tolist()]).max()


def get_rms_speed(liquid):
    return np.sqrt((liquid.velocities**2).sum(1).mean())


def get_surface_height(liquid, width):
    """Return the median height of the highest particle in 8 columns, plus half a spacing."""
    x, y = liquid.positions.T
    columns = (x * 8 / width).astype(int)
    return np.median([y[columns == column].max() for column in range(8)]) + liquid.spacing / 2
