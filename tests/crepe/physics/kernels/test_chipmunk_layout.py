"""Every offset and size in chipmunk_layout.py, against the compiler's own layout of Munk2D.

C_STRUCTS comes from the DWARF debug information in the Linux x86-64 wheel of pymunk 7.5.0. To check
a struct after an upgrade: gdb -batch -ex "ptype /o struct cpBody" pymunk/_chipmunk.abi3*.so
"""

import re
from typing import NamedTuple

import numpy as np
import pymunk
import pytest

from crepe.physics.kernels import chipmunk_layout

# Under each struct: crepe's field, then the offset, the size and the names of its C members.
C_STRUCTS = """
CP_ARRAY = struct cpArray, 16 bytes
    count                    0   4  num
    items                    8   8  arr
CP_BODY = struct cpBody, 272 bytes
    _functions               0  16  velocity_func to position_func
    mass                    16   8  m
    inverse_mass            24   8  m_inv
    moment                  32   8  i
    inverse_moment          40   8  i_inv
    local_centre            48  16  cog
    centre                  64  16  p
    velocity                80  16  v
    force                   96  16  f
    angle                  112   8  a
    spin                   120   8  w
    torque                 128   8  t
    rotation               136  16  transform.a to transform.b
    rotation_column        152  16  transform.c to transform.d
    origin                 168  16  transform.tx to transform.ty
    _user_data             184   8  userData
    bias_velocity          192  16  v_bias
    bias_spin              208   8  w_bias
    space                  216   8  space
    first_shape            224   8  shapeList
    first_arbiter          232   8  arbiterList
    first_constraint       240   8  constraintList
    sleeping               248   8  sleeping.root
    next_sleeping_body     256   8  sleeping.next
    idle_time              264   8  sleeping.idleTime
CP_SHAPE_CLASS = struct cpShapeClass, 40 bytes
    shape_type               0   4  type
CP_SHAPE = struct cpShape, 192 bytes
    shape_class              0   8  klass
    space                    8   8  space
    body                    16   8  body
    _mass_info              24  40  massInfo.m to massInfo.area
    low                     64  16  bb.l to bb.b
    high                    80  16  bb.r to bb.t
    sensor                  96   1  sensor
    shape_index            100   4  (padding after sensor)
    restitution            104   8  e
    friction               112   8  u
    surface_velocity       120  16  surfaceV
    _user_data             136   8  userData
    _collision_type        144   8  type
    group                  152   8  filter.group
    categories             160   4  filter.categories
    mask                   164   4  filter.mask
    next_shape             168   8  next
    _previous_shape        176   8  prev
    hash_id                184   8  hashid
CP_CIRCLE = struct cpCircleShape, 232 bytes, extends CP_SHAPE
    centre                 192  16  c
    world_centre           208  16  tc
    radius                 224   8  r
CP_POLYGON = struct cpPolyShape, 600 bytes, extends CP_SHAPE
    radius                 192   8  r
    count                  200   4  count
    vertices               208   8  planes
VERTEX = struct cpSplittingPlane, 32 bytes
    point                    0  16  v0
    normal                  16  16  n
CP_CONTACT = struct cpContact, 96 bytes
    offset_a                 0  16  r1
    offset_b                16  16  r2
    _solver_inputs          32  24  nMass to bounce
    normal_impulse          56   8  jnAcc
    tangent_impulse         64   8  jtAcc
    _bias_and_hash          72  24  jBias to hash
CP_ARBITER = struct cpArbiter, 184 bytes
    restitution              0   8  e
    friction                 8   8  u
    surface_velocity        16  16  surface_vr
    flags                   32   8  data
    shape_a                 40   8  a
    shape_b                 48   8  b
    body_a                  56   8  body_a
    body_b                  64   8  body_b
    next_of_a               72   8  thread_a.next
    _previous_of_a          80   8  thread_a.prev
    next_of_b               88   8  thread_b.next
    _previous_of_b          96   8  thread_b.prev
    count                  104   4  count
    contacts               112   8  contacts
    normal                 120  16  n
    _handlers              136  32  handlerAB to handlerB
    _swapped               168   1  swapped
    stamp                  172   4  stamp
    state                  176   4  state
    process                180   1  processCollision
CP_CONSTRAINT_CLASS = struct cpConstraintClass, 32 bytes
    _solver_functions        0  24  preStep to applyImpulse
    get_impulse             24   8  getImpulse
CP_CONSTRAINT = struct cpConstraint, 104 bytes
    constraint_class         0   8  klass
    space                    8   8  space
    a                       16   8  a
    b                       24   8  b
    next_of_a               32   8  next_a
    next_of_b               40   8  next_b
    _max_force              48   8  maxForce
    _error_bias             56   8  errorBias
    max_bias                64   8  maxBias
    _flags_and_callbacks    72  32  collideBodies to userData
CP_ANCHORED = struct cpPinJoint, 216 bytes, extends CP_CONSTRAINT
    anchor_a               104  16  anchorA
    anchor_b               120  16  anchorB
    length                 136   8  dist
CP_SLIDE = struct cpSlideJoint, 224 bytes, extends CP_CONSTRAINT
    _anchors               104  32  anchorA to anchorB
    min_length             136   8  min
    max_length             144   8  max
CP_GEAR = struct cpGearJoint, 152 bytes, extends CP_CONSTRAINT
    phase                  104   8  phase
CP_SPRING = struct cpDampedSpring, 248 bytes, extends CP_CONSTRAINT
    _anchors               104  32  anchorA to anchorB
    rest_value             136   8  restLength
    stiffness              144   8  stiffness
    damping                152   8  damping
    _force_function        160   8  springForceFunc
    _target_speed          168   8  target_vrn
    damping_fraction       176   8  v_coef
    _arms                  184  32  r1 to r2
    mass                   216   8  nMass
CP_ROTARY_SPRING = struct cpDampedRotarySpring, 168 bytes, extends CP_CONSTRAINT
    rest_value             104   8  restAngle
    stiffness              112   8  stiffness
    damping                120   8  damping
    _force_function        128   8  springTorqueFunc
    _target_speed          136   8  target_wrn
    damping_fraction       144   8  w_coef
    moment                 152   8  iSum
CP_SPACE = struct cpSpace, 568 bytes
    iterations               0   4  iterations
    gravity                  8  16  gravity
    _damping                24   8  damping
    idle_speed              32   8  idleSpeedThreshold
    sleep_time              40   8  sleepTimeThreshold
    _slop                   48   8  collisionSlop
    collision_bias          56   8  collisionBias
    persistence             64   4  collisionPersistence
    _user_data              72   8  userData
    stamp                   80   4  stamp
    dt                      88   8  curr_dt
    awake_bodies            96   8  dynamicBodies
    static_bodies          104   8  staticBodies
    _roused_bodies         112   8  rousedBodies
    sleeping_islands       120   8  sleepingComponents
    _shape_counter         128   8  shapeIDCounter
    static_tree            136   8  staticShapes
    dynamic_tree           144   8  dynamicShapes
    constraints            152   8  constraints
    arbiters               160   8  arbiters
    contact_buffer         168   8  contactBuffersHead
    cached_arbiters        176   8  cachedArbiters
    pooled_arbiters        184   8  pooledArbiters
    blocks                 192   8  allocatedBuffers
CP_CONTACT_BUFFER = struct cpContactBufferHeader, 24 bytes
    stamp                    0   4  stamp
    next                     8   8  next
    count                   16   4  numContacts
CP_HASH_SET = struct cpHashSet, 56 bytes
    count                    0   4  entries
    size                     4   4  size
    _equality_and_default    8  16  eql to default_value
    table                   24   8  table
    pooled_bins             32   8  pooledBins
    first_bin               40   8  activeBins
    blocks                  48   8  allocatedBuffers
CP_HASH_BIN = struct cpHashSetBin, 40 bytes
    item                     0   8  elt
    hash                     8   8  hash
    next                    16   8  next
    _previous_in_use        24   8  activePrev
    next_in_use             32   8  activeNext
CP_TREE_CLASS = struct cpSpatialIndexClass, 88 bytes
    _update_functions        0  64  destroy to reindexObject
    reindex_query           64   8  reindexQuery
    _query_functions        72  16  query to segmentQuery
CP_TREE = struct cpBBTree, 120 bytes
    tree_class               0   8  spatialIndex.klass
    _aabb_function           8   8  spatialIndex.bbfunc
    static_tree             16   8  spatialIndex.staticIndex
    dynamic_tree            24   8  spatialIndex.dynamicIndex
    _velocity_function      32   8  velocityFunc
    leaf_set                40   8  leaves
    leaves                  48   8  leafArray
    root                    56   8  root
    pooled_nodes            64   8  pooledNodes
    _pooled_pairs           72   8  pooledPairs
    blocks                  80   8  allocatedBuffers
    stamp                   88   4  stamp
CP_NODE = struct Node, 72 bytes
    shape                    0   8  obj
    low                      8  16  bb.l to bb.b
    high                    24  16  bb.r to bb.t
    parent                  40   8  parent
    a                       48   8  node.children.a
    b                       56   8  node.children.b
    filter_key              64   8  node.children.owner
CP_LEAF = struct Node, 72 bytes
    shape                    0   8  obj
    low                      8  16  bb.l to bb.b
    high                    24  16  bb.r to bb.t
    parent                  40   8  parent
    _stamp                  48   4  node.leaf.stamp
    index                   52   4  node.leaf.arrayIndex
"""
INLINE_VERTEX_COUNT = 12  # cpPolyShape._planes


class CStruct(NamedTuple):
    size: int
    fields: dict[str, tuple[int, int]]


def parse_structs():
    structs = {}
    pattern = r"^(\w+) = struct \w+, (\d+) bytes(?:, extends (\w+))?\n((?: .*\n)+)"
    for name, size, base, lines in re.findall(pattern, C_STRUCTS, re.MULTILINE):
        fields = dict(structs[base].fields) if base else {}
        for line in lines.splitlines():
            field, offset, field_size, *_ = line.split()
            fields[field] = int(offset), int(field_size)
        structs[name] = CStruct(int(size), fields)
    return structs


EXPECTED_STRUCTS = parse_structs()


def test_the_table_is_for_the_installed_pymunk():
    assert pymunk.version == "7.5.0"


def test_the_table_covers_every_layout():
    names = {name for name, value in vars(chipmunk_layout).items() if isinstance(value, np.dtype)}
    assert names == {*EXPECTED_STRUCTS, "POINTER_ITEM", "FLOAT_ITEM"}


@pytest.mark.parametrize("name", EXPECTED_STRUCTS)
def test_every_field_has_the_offset_and_size_of_its_c_member(name):
    fields = getattr(chipmunk_layout, name).fields
    actual = {field: (offset, dtype.itemsize) for field, (dtype, offset) in fields.items()}
    assert actual == EXPECTED_STRUCTS[name].fields


@pytest.mark.parametrize("name", EXPECTED_STRUCTS)
def test_no_layout_is_larger_than_its_struct(name):
    assert getattr(chipmunk_layout, name).itemsize <= EXPECTED_STRUCTS[name].size


@pytest.mark.parametrize(
    "name",
    [
        "CP_BODY",
        "CP_SHAPE",
        "CP_CIRCLE",
        "VERTEX",
        "CP_CONTACT",
        "CP_CONSTRAINT",
        "CP_TREE_CLASS",
        "CP_ARBITER",
        "CP_HASH_BIN",
        "CP_NODE",
    ],
)
def test_a_layout_that_is_allocated_indexed_or_extended_has_the_full_size(name):
    assert getattr(chipmunk_layout, name).itemsize == EXPECTED_STRUCTS[name].size


def test_a_polygon_with_its_inline_vertices_has_the_full_size():
    vertices_size = INLINE_VERTEX_COUNT * chipmunk_layout.VERTEX.itemsize
    size = chipmunk_layout.CP_POLYGON.itemsize + vertices_size
    assert size == EXPECTED_STRUCTS["CP_POLYGON"].size


@pytest.mark.parametrize("name", ["POINTER_ITEM", "FLOAT_ITEM"])
def test_an_array_item_has_eight_bytes(name):
    assert getattr(chipmunk_layout, name).itemsize == 8
