"""The layouts of Chipmunk's structs, as NumPy record types.

pymunk's batch calls wake every body that they write to, and cannot access the bias velocity or the
AABB trees, so kernels use the structs in place. These are the leading fields of each struct in
Munk2D 2.4.3 (pymunk 7.5.0) on a 64-bit machine. Fields with a leading underscore are unused.
chipmunk/layout_check.py checks the layouts at run time, and test_chipmunk_layout.py lists the C
name, offset and size of every field.
"""

from crepe.table import record

POINTER = "i8"
VECTOR = "c16"

POINTER_ITEM = record(address=POINTER)
"""An item of a C array of pointers."""
FLOAT_ITEM = record(value="f8")
"""An item of a C array of doubles."""
CP_ARRAY = record(count="i4", items=POINTER)

CP_BODY = record(
    _functions=(POINTER, 2),
    mass="f8",
    inverse_mass="f8",
    moment="f8",
    inverse_moment="f8",
    local_centre=VECTOR,  # the centre of mass in the body's frame
    centre=VECTOR,  # the centre of mass in the world frame
    velocity=VECTOR,
    force=VECTOR,
    angle="f8",
    spin="f8",  # angular velocity
    torque="f8",
    rotation=VECTOR,  # the three columns of the body's transform
    rotation_column=VECTOR,
    origin=VECTOR,
    _user_data=POINTER,
    bias_velocity=VECTOR,  # added to the velocity for one position update, and then cleared
    bias_spin="f8",
    space=POINTER,
    first_shape=POINTER,
    first_arbiter=POINTER,
    first_constraint=POINTER,
    sleeping=POINTER,  # the root of its sleeping island, or 0 while awake
    next_sleeping_body=POINTER,
    idle_time="f8",  # infinite for a static body
)

CIRCLE, SEGMENT, POLYGON = range(3)
CP_SHAPE_CLASS = record(shape_type="i4")
_SHAPE_FIELDS = {
    "shape_class": POINTER,
    "space": POINTER,
    "body": POINTER,
    "_mass_info": ("f8", 5),
    "low": VECTOR,  # the AABB in the world frame
    "high": VECTOR,
    "sensor": "u1",
    "shape_index": "i4",  # crepe's row of SHAPE, stored in Chipmunk's padding
    "restitution": "f8",
    "friction": "f8",
    "surface_velocity": VECTOR,
    "_user_data": POINTER,
    "_collision_type": "i8",
    "group": "i8",
    "categories": "u4",
    "mask": "u4",
    "next_shape": POINTER,
    "_previous_shape": POINTER,
    "hash_id": "i8",
}
CP_SHAPE = record(**_SHAPE_FIELDS)
CP_CIRCLE = record(**_SHAPE_FIELDS, centre=VECTOR, world_centre=VECTOR, radius="f8")
CP_POLYGON = record(**_SHAPE_FIELDS, radius="f8", count="i4", vertices=POINTER)
"""`vertices` has `count` VERTEX rows in the world frame, then `count` in the body's frame."""
VERTEX = record(point=VECTOR, normal=VECTOR)
"""cpSplittingPlane: a vertex, and the outward normal of the edge that ends there."""

CP_CONTACT = record(
    offset_a=VECTOR,  # from each body's centre of mass to its contact point
    offset_b=VECTOR,
    _solver_inputs=("f8", 3),
    normal_impulse="f8",
    tangent_impulse="f8",
    _bias_and_hash=("f8", 3),
)
FIRST_COLLISION = 0
"""The `state` of an arbiter in its first step."""
CP_ARBITER = record(
    restitution="f8",
    friction="f8",
    surface_velocity=VECTOR,
    flags="i8",  # crepe's flags (see layout.py), stored in the user data, which pymunk does not use
    shape_a=POINTER,
    shape_b=POINTER,
    body_a=POINTER,
    body_b=POINTER,
    next_of_a=POINTER,  # the next arbiter in the list of `body_a`
    _previous_of_a=POINTER,
    next_of_b=POINTER,
    _previous_of_b=POINTER,
    count="i4",
    contacts=POINTER,
    normal=VECTOR,  # from a to b
    _handlers=(POINTER, 4),
    _swapped="u1",
    stamp="u4",  # that of the space, when the shapes last touched
    state="i4",
    process="u1",  # whether the solver processes it
)

CP_CONSTRAINT_CLASS = record(_solver_functions=(POINTER, 3), get_impulse=POINTER)
_CONSTRAINT_FIELDS = {
    "constraint_class": POINTER,
    "space": POINTER,
    "a": POINTER,
    "b": POINTER,
    "next_of_a": POINTER,
    "next_of_b": POINTER,
    "_max_force": "f8",
    "_error_bias": "f8",
    "max_bias": "f8",
    "_flags_and_callbacks": ("f8", 4),
}
_SPRING_FIELDS = {
    "rest_value": "f8",  # the rest length or the rest angle
    "stiffness": "f8",
    "damping": "f8",
    "_force_function": POINTER,
    "_target_speed": "f8",
    "damping_fraction": "f8",  # of the relative speed, removed in one step
}
CP_CONSTRAINT = record(**_CONSTRAINT_FIELDS)
CP_ANCHORED = record(**_CONSTRAINT_FIELDS, anchor_a=VECTOR, anchor_b=VECTOR, length="f8")
"""A pivot, pin or slide joint. `length` is valid for a pin joint only."""
CP_SLIDE = record(**_CONSTRAINT_FIELDS, _anchors=(VECTOR, 2), min_length="f8", max_length="f8")
CP_GEAR = record(**_CONSTRAINT_FIELDS, phase="f8")
CP_SPRING = record(
    **_CONSTRAINT_FIELDS, _anchors=(VECTOR, 2), **_SPRING_FIELDS, _arms=(VECTOR, 2), mass="f8"
)
CP_ROTARY_SPRING = record(**_CONSTRAINT_FIELDS, **_SPRING_FIELDS, moment="f8")

CP_SPACE = record(
    iterations="i4",
    gravity=VECTOR,
    _damping="f8",
    idle_speed="f8",
    sleep_time="f8",
    _slop="f8",
    collision_bias="f8",  # the fraction of a penetration that remains after one second
    persistence="u4",  # the steps for which an arbiter and its contacts outlast a separation
    _user_data=POINTER,
    stamp="u4",
    dt="f8",  # of the last step
    awake_bodies=POINTER,  # dynamic and kinematic
    static_bodies=POINTER,
    _roused_bodies=POINTER,
    sleeping_islands=POINTER,
    _shape_counter="i8",
    static_tree=POINTER,  # static and sleeping shapes
    dynamic_tree=POINTER,  # awake dynamic and kinematic shapes
    constraints=POINTER,  # those of awake bodies
    arbiters=POINTER,  # those that this step solves
    contact_buffer=POINTER,  # the newest of a ring
    cached_arbiters=POINTER,  # a CP_HASH_SET, without the arbiters of sleeping bodies
    pooled_arbiters=POINTER,
    blocks=POINTER,  # a CP_ARRAY of contact buffers and of blocks of arbiters
)

BLOCK_SIZE = 32 * 1024
"""CP_BUFFER_BYTES: Chipmunk's pools grow by blocks of this size, freed only with the space."""
CP_CONTACT_BUFFER = record(stamp="u4", next=POINTER, count="u4")
"""The header of a block of contacts. `next` of the newest is the oldest."""
CP_HASH_SET = record(
    count="u4",
    size="u4",  # of `table`
    _equality_and_default=(POINTER, 2),
    table=POINTER,
    pooled_bins=POINTER,
    first_bin=POINTER,  # of the list of bins in use, which is the order of iteration
    blocks=POINTER,
)
CP_HASH_BIN = record(
    item=POINTER,
    hash="u8",
    next=POINTER,  # in its bucket or in the pool
    _previous_in_use=POINTER,
    next_in_use=POINTER,
)

TREE_CLASS_FIELDS = {
    "_update_functions": (POINTER, 8),
    "reindex_query": POINTER,  # the broad phase
    "_query_functions": (POINTER, 2),
}
CP_TREE_CLASS = record(**TREE_CLASS_FIELDS)
"""cpSpatialIndexClass: the function table of an AABB tree."""
CP_TREE = record(
    tree_class=POINTER,
    _aabb_function=POINTER,
    static_tree=POINTER,
    dynamic_tree=POINTER,
    _velocity_function=POINTER,
    leaf_set=POINTER,  # a CP_HASH_SET
    leaves=POINTER,  # a CP_ARRAY, in insertion order
    root=POINTER,
    pooled_nodes=POINTER,  # linked through `parent`
    _pooled_pairs=POINTER,
    blocks=POINTER,
    stamp="u4",  # incremented when a leaf is inserted or reindexed
)
_NODE_FIELDS = {"shape": POINTER, "low": VECTOR, "high": VECTOR, "parent": POINTER}
CP_NODE = record(**_NODE_FIELDS, a=POINTER, b=POINTER, filter_key=POINTER)
"""A leaf if it has a `shape`, and otherwise an internal node with the children `a` and `b`.

`filter_key` is the key that all its leaves share, or 0: see `aabb_tree.get_filter_key`.
"""
CP_LEAF = record(**_NODE_FIELDS, _stamp="u4", index="i4")
