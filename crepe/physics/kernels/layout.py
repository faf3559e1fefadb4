"""The records that crepe's Python code and its physics kernels share.

Chipmunk's own structs are in chipmunk_layout.py. Python writes runs of consecutive fields in one
call, so a new field goes after such a run, or is added to its writer too.
"""

from crepe.physics.kernels.chipmunk_layout import POINTER, TREE_CLASS_FIELDS, VECTOR
from crepe.table import record

LINEAR_SLOP = 0.005
"""The penetration, in metres, that the solver allows between resting bodies."""
DEEP_PENETRATION = 3 * LINEAR_SLOP
"""A penetration, in metres, that is deeper than that of a resting contact."""

BODY = record(
    body=POINTER,  # 0 in a free row
    transform="i8",  # its object's row of TRANSFORM
    # The settings of its Rigidbody.
    gravity_scale="f8",
    damping="f8",
    drag="f8",
    angular_damping="f8",
    max_speed="f8",
    max_spin="f8",
    buoyancy="f8",
    lock_x="?",
    lock_y="?",
    lock_rotation="?",
    can_sleep="?",
    is_bullet="?",
    # Derived values and per-step state.
    deeply_penetrating="?",  # a static or kinematic shape
    needs_wake="?",  # it is asleep, and CCD found that another body is about to push it
    max_extent="f8",  # from the centre of mass to the farthest vertex, without the shape's radius
    min_extent="f8",  # the smallest inscribed radius of its shapes
    needs_ccd="?",  # this step could move it into a static shape
    solver_diverged="?",  # its joints gave it an implausible speed
    has_rejected_contact="?",  # a pymunk handler rejected one in the last step
    used_circle_solver="?",  # circle_contact_solver.py solved its contacts in the last step
    is_ballistic="?",  # in substeps, it keeps the motion that it would have in a single step
    has_inelastic_contact="?",  # one without restitution, in this step
    needs_dynamic_ccd="?",
    has_elevation="?",
    toi_fraction="f8",  # the fraction of this step's motion that CCD allowed
    ignore_steps="f8",  # while positive, it passes through the object `ignored_serial`
    # free_aabb.py
    free_low=VECTOR,  # an AABB around it that overlapped no static shape,
    free_high=VECTOR,
    free_version="i8",  # at this `static_version` of the world
    free_retry_steps="i8",  # steps until the next search for a free AABB
    # substeps.py
    load_mass="f8",  # the mass that rests on it
    post_load="f8",  # for an upright slender body, the mass on it times its slenderness
    support_row="i4",  # the row of the body that it is stacked on, centre above centre, or 0
    jitter_score="i2",  # rises while it has speed near `jitter_origin`, and otherwise falls
    braced_sides="u1",  # a bit for each side, left or right, on which it has a contact
    jitter_origin=VECTOR,  # its centre when it last moved farther than the jitter distance
    ignored_serial="i8",
    # For a bullet only.
    start_velocity=VECTOR,  # at the start of the step
    free_velocity=VECTOR,  # at the end of the step, if it had no contacts
    free_spin="f8",
    # Saved for the substeps.
    step_force=VECTOR,
    step_torque="f8",
    step_bias_velocity=VECTOR,
    step_bias_spin="f8",
    step_velocity=VECTOR,
    step_spin="f8",
    is_steered="?",  # it is kinematic, and `move_to` sets its velocity for one step at a time
    # elevation.py
    is_landed="?",  # the ground or the top of a shape supported it in the last step
    is_on_ground="?",
    elevation="f8",  # 0 unless `has_elevation`
    vertical_speed="f8",
    landing_speed="f8",  # of an impact in the last step, or 0
    landing_shape_index="i8",  # 0 for the ground
)
"""A dynamic or kinematic body. The fields that every step reads come first, for cache locality."""

SHAPE = record(
    shape=POINTER,
    body="i8",  # its row of BODY, or 0 if static
    transform="i8",  # the row of TRANSFORM of the collider's owner
    centroid=VECTOR,  # in its body's frame
    min_extent="f8",  # the inscribed radius about the centroid
    strength="f8",
    has_listeners="i8",
    material="i8",  # `Material.key`
    one_way_normal=VECTOR,  # the solid side of a one-way shape, in its body's frame; otherwise 0
    # `copy_shape_properties` copies these to the Chipmunk shape.
    friction="f8",
    restitution="f8",
    group="i8",
    categories="u4",
    mask="u4",
    sensor="?",
    # The shape's range of elevations, relative to its body's elevation.
    has_elevation="?",
    min_elevation="f8",
    max_elevation="f8",
)
"""One convex shape of a collider. physics/shape_table.py writes it."""

ANGLE_LIMIT, DISTANCE_LIMIT = 1, 2
PIVOT, ROD, WELD, ROPE = 1, 2, 3, 4
JOINT = record(
    constraints=(POINTER, 5),
    break_force="f8",
    break_torque="f8",
    constraint_count="u1",
    angular_mask="u1",  # a bit for each constraint whose impulse is angular
    is_driven="?",  # by a motor
    limit_type="u1",  # ANGLE_LIMIT, DISTANCE_LIMIT or 0
    projection_type="u1",  # PIVOT, ROD, WELD or ROPE; 0 if Chipmunk corrects the position error
    lower_limit="f8",
    upper_limit="f8",
    anchor_a=VECTOR,  # for DISTANCE_LIMIT, the anchors in their bodies' frames
    anchor_b=VECTOR,
    impulse_offsets=("u1", 5),  # of the warm-start impulse in each constraint's struct, in bytes
    impulse_counts=("u1", 5),  # the number of floats in that impulse
    force="f8",  # the mean over the substeps of the last step, if it had several
    torque="f8",
    position_error="f8",  # of a projected joint, in metres
    substep_demands=("u1", 2),  # the substep counts that it needed at the last two measurements
)
"""A joint, which consists of up to five Chipmunk constraints."""

# The bits of `CP_ARBITER.flags`.
REPORTED = 1
"""Its ENTER event has been queued."""
SKIPPED = 2
"""crepe has cleared `process` for this step only."""
LANDED = 4
"""The contact is on the solid side of a one-way shape."""
HAS_RESTITUTION = 8

ENTER, EXIT, PASS_THROUGH = range(3)
CONTACT_EVENT = record(
    event_type="i8",
    shape_index_a="i8",
    shape_index_b="i8",
    point=VECTOR,
    normal=VECTOR,  # from a to b
    speed="f8",  # the approach speed along the normal
)
"""A contact that began or ended, or a sensor that a shape passed through within one step."""

QUERY_RESULT = record(
    ray="i8",  # the index of the ray in its batch
    shape_index="i8",
    near="f8",  # the entry distance of a ray, or the separation in an overlap query
    far="f8",  # the exit distance of a ray
    point=VECTOR,
    normal=VECTOR,
    far_normal=VECTOR,
)
"""One result of a spatial query."""

IGNORED_SERIAL = record(serial="i8")
"""The serial number of an object that a query ignores."""

MAX_CONTACT_CONSTRAINTS = 32
CONTACT_CONSTRAINT = record(
    shape_index="i8",
    shape=POINTER,
    normal=VECTOR,  # from the shape to the circle
    separation="f8",
    surface_velocity=VECTOR,  # of the shape, at the contact point
    friction="f8",
    restitution_speed="f8",  # the target separating speed
    bias_speed="f8",  # the target speed of the position correction
    normal_impulse="f8",  # these three are accumulated, per kilogram
    tangent_impulse="f8",
    bias_impulse="f8",
)
"""A contact between a circle and a static or kinematic shape, for circle_contact_solver.py."""

KINEMATIC = record(body_row="i8", radius="f8")
"""A kinematic body that predictions extrapolate, and its bounding radius."""

PATH_POINT = record(
    position=VECTOR, velocity=VECTOR, spin="f8", elevation="f8", vertical_speed="f8"
)
"""A predicted projectile's state. Row n of a path is the state n steps from now."""

SWEPT_AABB = record(shape=POINTER, low=VECTOR, high=VECTOR, body=POINTER, next_body_index="i8")
"""The AABB that a shape sweeps in a step. `next_body_index` is the next body's first row."""

COLLISION_ID_CACHE_SIZE = 1 << 15
BROAD_PHASE = record(
    **TREE_CLASS_FIELDS,
    world=POINTER,
    baseline_cost="i8",  # the fewest AABB tests in one step since the tree was rebuilt
    excess_cost="i8",  # the accumulated tests above that baseline
    cache_length="i8",  # one past the highest entry of the cache that has been written
    # Each entry is a key for a pair of shapes, and Chipmunk's collision id, which warm-starts GJK.
    collision_id_cache=("i8", (COLLISION_ID_CACHE_SIZE, 2)),
)
"""The function table of one space's dynamic tree, followed by the state of its broad phase."""

# The types of REGION. The first five have data.
BYTES, STATIC_BODY, ARRAY_ITEMS, VERTICES, SLEEPING_CONTACTS = range(5)
NODE_POOL, BIN_POOL, SPACE_POOLS = range(5, 8)
REGION = record(address=POINTER, size="i4", region_type="i4")
"""A part of a space's memory, in a snapshot. kernels/space_regions.py explains the types."""

WORLD = record(
    space=POINTER,
    dt="f8",  # during a substep, that of the substep
    # substeps.py
    substep_count="i8",  # of the last step
    substep_hold_steps="i8",  # steps before `substep_count` may decrease
    step_count="i8",
    joint_demand="i8",  # the substep count that the joints needed at the last measurement
    has_heavy_impact="?",
    has_crushing_load="?",
    jitter_end_step="i8",  # the `step_count` until which jitter raises the substep count
    joints=POINTER,
    joint_count="i8",  # one past the highest row in use
    any_contact_restitution="?",
    any_shape_restitution="?",
    # ccd_candidates.py
    min_translation=VECTOR,  # the bounds of the dynamic bodies' translations in this step
    max_translation=VECTOR,
    min_safe_travel="f8",
    max_travel="f8",  # in this step, of any body that has no swept AABB
    wind=VECTOR,
    transforms=POINTER,
    bodies=POINTER,
    body_capacity="i8",
    shapes=POINTER,
    shape_capacity="i8",
    swept_aabbs=POINTER,  # twice `shape_capacity` rows: the second half is for predictions
    swept_aabb_count="i8",
    kinematic_list_overflow="?",  # there are too many kinematic shapes for a swept AABB each
    solver_diverged="?",  # for any body
    any_ignoring_body="?",  # some body passes through some object
    has_listeners="?",
    reports_all_contacts="?",
    any_one_way="?",
    sleeping_count="i8",
    contact_events=POINTER,
    contact_event_count="i8",
    contact_event_capacity="i8",  # not counting the rows that are reserved for EXIT events
    query_results=POINTER,
    query_capacity="i8",
    ignored_serials=POINTER,
    query_vertices=POINTER,  # four VERTEX rows, for the box of an overlap query
    static_version="i8",  # incremented when a static shape is added or moved
    prediction_shape=POINTER,  # the circle of the prediction body
    wake=POINTER,  # cpBodyActivate
    wake_static=POINTER,  # cpBodyActivateStatic
    add_shape=POINTER,  # cpSpaceAddShape
    remove_shape=POINTER,  # cpSpaceRemoveShape
    reindex_body=POINTER,  # cpSpaceReindexShapesForBody
    step=POINTER,  # cpSpaceStep
    last_max_travel="f8",  # in the last step, of any body that has no swept AABB
    contact_constraints=POINTER,
    is_point_prediction="?",  # it is a point projectile, which one-way shapes stop from every side
    is_predicting="?",  # the swept AABBs are those of nearby kinematic shapes, at a future pose
    kinematics=POINTER,
    kinematic_count="i8",
    vertical_gravity="f8",
    any_elevation="?",
    any_landing="?",
)
"""The state of a physics world and the addresses of its tables, at one fixed address."""
