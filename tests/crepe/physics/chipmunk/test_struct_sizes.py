"""The sizes and offsets that crepe assumes for Chipmunk's structs, which cffi treats as opaque.

The bytes that Chipmunk writes give a lower bound of a size, and its allocation an upper bound.
"""

import ctypes
import math
import platform

import numpy as np
import pymunk
import pytest

from crepe.physics.chipmunk import constraints
from crepe.physics.chipmunk.bindings import ffi, get_pointer_address, lib
from crepe.physics.chipmunk.body import BODY_SIZE
from crepe.physics.chipmunk.shapes import CIRCLE_SIZE, MAX_INLINE_VERTICES, POLYGON_SIZE
from crepe.physics.chipmunk.space import get_space_pointer

CANARY = b"\xa5"
BUFFER_SIZE = 2048
CONSTRAINT_TYPES = {
    value.name: value
    for value in vars(constraints).values()
    if isinstance(value, constraints.ConstraintType)
}
CONSTRAINT_ARGUMENTS = {
    "PivotJoint": ((0.1, 0.2), (0.3, 0.4)),
    "PinJoint": ((0.1, 0.2), (0.3, 0.4)),
    "SlideJoint": ((0.1, 0.2), (0.3, 0.4), 0.5, 1),
    "DampedSpring": ((0.1, 0.2), (0.3, 0.4), 1, 20, 3),
    "GearJoint": (0.5, 1),
    "RotaryLimitJoint": (-0.1, 0.1),
    "SimpleMotor": (2,),
    "DampedRotarySpring": (0.2, 20, 3),
}
"""For each `cp...Init`. The bodies of `step_constraint` violate all of these constraints."""
STRUCT_SIZES = {
    "Body": BODY_SIZE,
    "CircleShape": CIRCLE_SIZE,
    "PolyShape": POLYGON_SIZE,
    **{name: constraint_type.size for name, constraint_type in CONSTRAINT_TYPES.items()},
}


def allocate_canary_buffer(zeroed_size=0):
    """Return oversized memory that holds the canary, except for `zeroed_size` leading zeros."""
    return ffi.new(f"char[{BUFFER_SIZE}]", bytes(zeroed_size).ljust(BUFFER_SIZE, CANARY))


def get_written_size(memory):
    """Return the offset after the last modified byte, rounded up to the structs' alignment."""
    return math.ceil(len(bytes(ffi.buffer(memory)).rstrip(CANARY)) / 8) * 8


def create_regular_polygon(vertex_count):
    angles = np.linspace(0, math.tau, vertex_count, endpoint=False)
    return [(math.cos(angle), math.sin(angle)) for angle in angles]


def step_constraint(name, memory):
    """Initialise a constraint in `memory`, solve it for one step, and return its impulse."""
    space = pymunk.Space()
    a, b = pymunk.Body(2, 3), pymunk.Body(5, 7)
    b.position = (3, 1)
    b.angle = 1
    b.velocity = (4, -2)
    b.angular_velocity = 3
    space.add(a, b)
    initialize = getattr(lib, f"cp{name}Init")
    initialize(ffi.cast(f"cp{name}*", memory), a._body, b._body, *CONSTRAINT_ARGUMENTS[name])
    constraint = ffi.cast("cpConstraint*", memory)
    lib.cpSpaceAddConstraint(get_space_pointer(space), constraint)
    space.step(1 / 60)
    impulse = lib.cpConstraintGetImpulse(constraint)
    lib.cpSpaceRemoveConstraint(get_space_pointer(space), constraint)
    return impulse


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc's malloc_usable_size")
@pytest.mark.parametrize(("name", "size"), STRUCT_SIZES.items())
def test_struct_size_matches_the_allocation_of_chipmunk(name, size):
    libc = ctypes.CDLL(None)
    libc.malloc_usable_size.restype = ctypes.c_size_t
    # The minimum of many, since malloc may reuse a free chunk that is slightly too large.
    allocate_struct = getattr(lib, f"cp{name}Alloc")
    pointers = [ctypes.c_void_p(get_pointer_address(allocate_struct())) for _ in range(1000)]
    usable_size = min(map(libc.malloc_usable_size, pointers))
    for pointer in pointers:
        libc.free(pointer)
    assert usable_size - 16 < size <= usable_size  # chunks are multiples of 16 bytes


def test_body_size_covers_the_extent_that_chipmunk_writes():
    memory = allocate_canary_buffer()
    body = lib.cpBodyInit(ffi.cast("cpBody*", memory), 1, 1)
    circle = lib.cpCircleShapeNew(body, 1, (0, 0))
    space = pymunk.Space()
    space.solver_mode = pymunk.SolverMode.AUTO
    space.add(pymunk.Circle(space.static_body, 1, (0, -1.5)))
    space_pointer = get_space_pointer(space)
    lib.cpSpaceAddBody(space_pointer, body)
    lib.cpSpaceAddShape(space_pointer, circle)
    lib.cpSpaceStep(space_pointer, 1 / 60)
    lib.cpSpaceRemoveShape(space_pointer, circle)
    lib.cpSpaceRemoveBody(space_pointer, body)
    lib.cpShapeFree(circle)
    # BODY_SIZE reserves 8 bytes for a solver index, which this step may not write.
    assert BODY_SIZE - 8 <= get_written_size(memory) <= BODY_SIZE


def test_circle_size_is_the_extent_that_chipmunk_writes():
    memory = allocate_canary_buffer()
    body = pymunk.Body(1, 1)
    lib.cpCircleShapeInit(ffi.cast("cpCircleShape*", memory), body._body, 0.7, (0.1, 0.2))
    lib.cpShapeCacheBB(ffi.cast("cpShape*", memory))
    assert get_written_size(memory) == CIRCLE_SIZE


def measure_polygon_size(vertex_count):
    memory = allocate_canary_buffer()
    body = pymunk.Body(1, 1)
    vertices = create_regular_polygon(vertex_count)
    lib.cpPolyShapeInitRaw(ffi.cast("cpPolyShape*", memory), body._body, vertex_count, vertices, 0)
    lib.cpShapeCacheBB(ffi.cast("cpShape*", memory))
    size = get_written_size(memory)
    lib.cpShapeDestroy(ffi.cast("cpShape*", memory))
    return size


def test_polygon_size_is_the_largest_extent_that_chipmunk_writes():
    assert max(map(measure_polygon_size, range(3, 17))) == POLYGON_SIZE


def test_max_inline_vertices_is_the_count_above_which_chipmunk_allocates():
    assert measure_polygon_size(MAX_INLINE_VERTICES) == POLYGON_SIZE
    # With its vertices on the heap, only the header of the struct is written.
    assert measure_polygon_size(MAX_INLINE_VERTICES + 1) < measure_polygon_size(3)


@pytest.mark.parametrize("name", CONSTRAINT_TYPES)
def test_constraint_size_is_the_extent_that_chipmunk_writes(name):
    memory = allocate_canary_buffer()
    step_constraint(name, memory)
    assert get_written_size(memory) == CONSTRAINT_TYPES[name].size


@pytest.mark.parametrize("name", [name for name in CONSTRAINT_TYPES if "Spring" not in name])
def test_impulse_offset_and_count_locate_the_accumulated_impulse(name):
    constraint_type = CONSTRAINT_TYPES[name]
    memory = allocate_canary_buffer(zeroed_size=constraint_type.size)
    expected_impulse = step_constraint(name, memory)
    impulse = np.frombuffer(
        ffi.buffer(memory),
        np.float64,
        constraint_type.impulse_count,
        constraint_type.impulse_offset,
    )
    assert expected_impulse > 0.1
    assert impulse.all()
    assert np.linalg.norm(impulse) == pytest.approx(expected_impulse, rel=1e-12)
    impulse[:] = 0  # a field that only equals the impulse would not change the result
    assert lib.cpConstraintGetImpulse(ffi.cast("cpConstraint*", memory)) == 0


@pytest.mark.parametrize("name", [name for name in CONSTRAINT_TYPES if "Spring" in name])
def test_spring_has_no_impulse_to_warm_start(name):
    assert CONSTRAINT_TYPES[name].impulse_count == CONSTRAINT_TYPES[name].impulse_offset == 0
