"""Record layouts and constants that the liquid's kernels share with Python.

Vectors are complex numbers in the world frame, unless a field says otherwise. A density is
dimensionless: the sum of the kernel weights (1 - r / h)³ of a particle's neighbours.
"""

from crepe.table import record

SMOOTHING_RADIUS = 2.0
"""The support radius h of the SPH kernel, in particle spacings."""
MAX_PAIRS_PER_PARTICLE = 4
"""The capacity of the list of neighbouring SIMD blocks, per particle. A pool needs under 1.5."""
MAX_SPEED = 30.0
"""The speed limit of a particle, in m/s."""
FALL_TIMEOUT = 3.0
"""A particle is removed after it has fallen at the speed limit for this many seconds."""

PARTICLE = record(
    position="c16",
    velocity="c16",
    is_compressed="?",  # its pressure was positive at the end of the last step
    serial="u4",  # order of creation
    fall_time="f4",  # consecutive seconds of falling at the speed limit
)

SOA_ROW_COUNT = 7
X, Y, VELOCITY_X, VELOCITY_Y, ACCELERATION_X, ACCELERATION_Y, DENSITY = range(SOA_ROW_COUNT)
"""The rows of `soa`, the 32-bit structure-of-arrays copy of the particles that substeps use.

Each row is padded to a multiple of 4, the size of a SIMD block. X and Y hold the bits of
fixed-point int32 coordinates. The acceleration accumulates during a substep. DENSITY first holds
the density minus the rest density, and then the compression.
"""
FIXED_POINT_SCALE = 20_000
"""Units of X and Y per smoothing radius. They wrap, so precision is the same at any position."""

SOLVER_STATE = record(
    spacing="f8",  # m
    particle_mass="f8",
    viscosity="f8",  # kinematic, in m²/s
    surface_tension="f8",
    sound_speed="f8",  # m/s. It sets the stiffness of the equation of state.
    rest_density="f8",  # the density at which the pressure is 0
    sound_crossings="f8",  # how many times sound has crossed the liquid's depth since it began
    step_count="i8",
    expired_count="i8",  # particles whose `fall_time` exceeds FALL_TIMEOUT
)

MAX_GROUND_CONTACTS = 6
"""Per proxy."""
BODY_PROXY = record(
    serial="i8",  # of the body's object, to detect a reused row
    active_step="i8",  # the last `step_count` at which the body was near the liquid
    body="i8",  # the address of the Chipmunk body
    centre="c16",  # of mass
    angle="f8",
    rotation="c16",  # the body's frame at the start of the substep
    origin="c16",
    next_rotation="c16",  # and at its end
    next_origin="c16",
    velocity="c16",
    angular_velocity="f8",
    bias_velocity="c16",  # added to the two velocities, to remove the drift from the body's pose
    bias_angular_velocity="f8",
    external_acceleration="c16",  # estimated, from all forces but the liquid's
    external_angular_acceleration="f8",
    bounding_radius="f8",
    max_deviation="f8",  # the largest distance of any point from the same point of the body
    impulse="c16",  # these four accumulate over a substep
    angular_impulse="f8",
    contact_mass="f8",  # the inertia of the particles in contact with it
    contact_moment="f8",
    impulse_magnitude_sum="f8",  # of all the particles' impulses in this step
    previous_velocity="c16",  # the body's, at the start of the last step
    previous_angular_velocity="f8",
    liquid_force="c16",  # from the particles, averaged over the step
    liquid_torque="f8",
    blocked_sides="i8",  # a bit mask of the sides with a narrow gap to an immovable shape
    force_at_sleep="c16",  # the liquid's force when the body fell asleep
    is_unresolved="?",  # particles do not collide with it: see unresolved_bodies.py
    root="i8",  # the index of the first proxy of its assembly
    next_member="i8",  # the index of the next one, or 0
    area="f8",
    correction_force="c16",  # added to `liquid_force` and `liquid_torque`
    correction_torque="f8",
    ground_contact_count="i8",  # the length in use of each `ground_` array
    ground_vertices=("c16", MAX_GROUND_CONTACTS),  # from the centre of mass, in the body's frame
    ground_radii=("f8", MAX_GROUND_CONTACTS),  # the rounding radius at each vertex
    ground_normals=("c16", MAX_GROUND_CONTACTS),
    ground_separations=("f8", MAX_GROUND_CONTACTS),
    ground_velocities=("c16", MAX_GROUND_CONTACTS),  # of the ground's surface
    ground_frictions=("f8", MAX_GROUND_CONTACTS),
    ground_substep_impulses=("c16", MAX_GROUND_CONTACTS),  # normal + 1j * tangent
    ground_impulses=("c16", MAX_GROUND_CONTACTS),  # these two are sums over the step
    ground_angular_impulses=("f8", MAX_GROUND_CONTACTS),
    is_sinking_plate="?",  # either flag makes it unresolved in the next step
    is_sinking_limb="?",
)
"""The state of a rigid body during the liquid's substeps, at the index of its BODY row.

Row 0 represents all static geometry.
"""

BOUNDARY_SHAPE = record(shape="i8", proxy="i8", vertices="i8", vertex_count="i8", radius="f8")
"""A convex shape near particles. `vertices` is the address of its vertices in its proxy's frame."""
PARTICLE_RUN = record(start="i8", end="i8", shape_start="i8", shape_end="i8")
"""A range of particles, and the range of BOUNDARY_SHAPEs they may touch before the next search."""
BOUNDARY_CONTACT = record(particle="i8", proxy="i8", normal="c16", proximity="f8", weight="f8")
"""A particle within one spacing of a shape. `proximity` is 1 - distance / spacing, clamped."""
