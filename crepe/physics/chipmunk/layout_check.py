"""Checks, once per process, that kernels/chipmunk_layout.py matches the installed Chipmunk.

It builds a small space through pymunk, and reads it back through the layouts. A pointer is followed
only after the adjacent fields have matched.
"""

import cmath
import functools
import math
from numbers import Integral
from typing import Any

import numpy as np
import pymunk

from crepe.physics.chipmunk.bindings import ffi, get_struct_address, view_struct
from crepe.physics.kernels import chipmunk_layout


def _get_address(target: Any) -> int:
    """Return the address of the C struct of a pymunk object. An integer is already an address."""
    return int(target) if isinstance(target, Integral) else get_struct_address(target)


def _read_struct(layout_name: str, target: Any, **expected_fields: complex) -> Any:
    """Return the struct of `target`. Raise RuntimeError unless it has the `expected_fields`."""
    struct = view_struct(_get_address(target), getattr(chipmunk_layout, layout_name))
    for field, expected in expected_fields.items():
        actual = struct[field].item()
        is_float = isinstance(actual, float | complex)
        if not (cmath.isclose(actual, expected, abs_tol=1e-9) if is_float else actual == expected):
            raise RuntimeError(
                f"crepe cannot use this build of pymunk: {layout_name}.{field} reads {actual}, "
                f"not {expected}. Install the official wheel of pymunk {pymunk.version}."
            )
    return struct


@functools.cache
def check_struct_layouts() -> None:
    """Raise RuntimeError if pointers are not 64-bit, or if a struct differs from its layout."""
    if (pointer_size := ffi.sizeof("void*")) != np.dtype(chipmunk_layout.POINTER).itemsize:
        raise RuntimeError(f"crepe needs a 64-bit Python, but this one is {8 * pointer_size}-bit")
    space = pymunk.Space()
    space.gravity = (1, -2)
    space.iterations = 7
    space.collision_bias = 0.25
    space.sleep_time_threshold = 3
    space.idle_speed_threshold = 0.5
    body = pymunk.Body(2, 5)
    body.center_of_gravity = (0.1, 0.2)
    body.angle = 0.3
    body.position = (4, 0.6)
    circle = pymunk.Circle(body, 0.7, (0.05, 0.06))
    circle.friction = 0.4
    circle.elasticity = 0.9
    circle.surface_velocity = (8, 9)
    circle.filter = pymunk.ShapeFilter(11, 12, 13)
    polygon = pymunk.Poly(space.static_body, [(0, -1), (9, -1), (9, 0), (0, 0)], radius=0.02)
    space.add(body, circle, polygon)
    space.step(0.01)
    body.velocity = (3, 4)
    body.angular_velocity = 6
    body.force = (7, 8)
    body.torque = 9
    _check_shapes(circle, polygon)
    _check_body_and_contact(body, circle, polygon)
    _check_space(space, circle, polygon)
    _check_constraints(space.static_body, body)


def _check_shapes(circle: Any, polygon: Any) -> None:
    _read_struct(
        "CP_CIRCLE",
        circle,
        space=_get_address(circle.space),
        body=_get_address(circle.body),
        low=complex(*circle.bb[:2]),
        restitution=0.9,
        friction=0.4,
        surface_velocity=8 + 9j,
        group=11,
        categories=12,
        mask=13,
        centre=0.05 + 0.06j,
        radius=0.7,
    )
    struct = _read_struct("CP_POLYGON", polygon, count=4, radius=0.02)
    _read_struct("CP_SHAPE_CLASS", struct["shape_class"], shape_type=chipmunk_layout.POLYGON)
    _read_struct("VERTEX", struct["vertices"], point=complex(*polygon.get_vertices()[0]))


def _check_body_and_contact(body: Any, circle: Any, polygon: Any) -> None:
    _read_struct("CP_BODY", polygon.body, idle_time=math.inf)
    struct = _read_struct(
        "CP_BODY",
        body,
        mass=2,
        inverse_moment=0.2,
        local_centre=0.1 + 0.2j,
        centre=complex(*body.local_to_world((0.1, 0.2))),
        velocity=3 + 4j,
        force=7 + 8j,
        angle=0.3,
        spin=6,
        torque=9,
        rotation=cmath.rect(1, 0.3),
        origin=4 + 0.6j,
        first_shape=_get_address(circle),
        sleeping=0,
    )
    arbiter = _read_struct(
        "CP_ARBITER",
        struct["first_arbiter"],
        shape_a=_get_address(circle),
        shape_b=_get_address(polygon),
        next_of_a=0,
        count=1,
        normal=-1j,
        state=chipmunk_layout.FIRST_COLLISION,
        process=1,
    )
    lowest_point = complex(*body.local_to_world(circle.offset)) - 0.7j
    _read_struct("CP_CONTACT", arbiter["contacts"], offset_a=lowest_point - struct["centre"])


def _check_space(space: Any, circle: Any, polygon: Any) -> None:
    struct = _read_struct(
        "CP_SPACE",
        space,
        iterations=7,
        gravity=1 - 2j,
        idle_speed=0.5,
        sleep_time=3,
        collision_bias=0.25,
        stamp=1,
        dt=0.01,
        persistence=3,
    )
    _read_struct("CP_CONTACT_BUFFER", struct["contact_buffer"], stamp=1, count=1)
    _read_struct("CP_ARRAY", struct["blocks"], count=2)
    cache = _read_struct("CP_HASH_SET", struct["cached_arbiters"], count=1)
    _read_struct("CP_HASH_BIN", cache["first_bin"], next_in_use=0)
    _read_struct("CP_ARRAY", struct["sleeping_islands"], count=0)
    _read_struct("CP_ARRAY", struct["arbiters"], count=1)
    awake_bodies = _read_struct("CP_ARRAY", struct["awake_bodies"], count=1)
    _read_struct("POINTER_ITEM", awake_bodies["items"], address=_get_address(circle.body))
    _read_struct("CP_TREE", struct["dynamic_tree"], static_tree=struct["static_tree"])
    for tree_name, shape in (("dynamic_tree", circle), ("static_tree", polygon)):
        tree = _read_struct("CP_TREE", struct[tree_name])
        leaves = _read_struct("CP_ARRAY", tree["leaves"], count=1)
        _read_struct("CP_HASH_SET", tree["leaf_set"], count=1)
        _read_struct("POINTER_ITEM", leaves["items"], address=tree["root"])
        _read_struct("CP_LEAF", tree["root"], shape=_get_address(shape), parent=0, index=0)


def _check_constraints(a: Any, b: Any) -> None:
    fields = {"a": _get_address(a), "b": _get_address(b), "stiffness": 2, "damping": 3}
    spring = pymunk.DampedSpring(a, b, (0, 0), (0, 0), 1, 2, 3)
    _read_struct("CP_SPRING", spring, rest_value=1, **fields)
    pin = pymunk.PinJoint(a, b, (1, 2), (3, 4))
    pin.distance = 5
    pin.max_bias = 6
    _read_struct("CP_ANCHORED", pin, anchor_a=1 + 2j, anchor_b=3 + 4j, length=5, max_bias=6)
    slide = pymunk.SlideJoint(a, b, (0, 0), (0, 0), 7, 8)
    _read_struct("CP_SLIDE", slide, min_length=7, max_length=8)
    gear = pymunk.GearJoint(a, b, 0.5, 1)
    _read_struct("CP_GEAR", gear, phase=0.5)
    rotary_spring = pymunk.DampedRotarySpring(a, b, 1, 2, 3)
    _read_struct("CP_ROTARY_SPRING", rotary_spring, rest_value=1, **fields)
