"""Records and constants that soft bodies share with their kernels."""

from crepe.table import record

NODE = record(
    transform="i8",  # the row of its object in the transform table
    serial="i8",  # of its object; the transform's serial differs once that is destroyed
    rest_offset="c16",  # its initial offset from the mean position of all the nodes
)
"""A point mass of a soft body."""

JELLY_BODY = record(
    transform="i8",
    nodes_address="i8",  # of its NODE rows, in counter-clockwise order
    node_count="i8",
    hertz="f8",
    damping="f8",
    pressure="f8",
    rest_area="f8",
)
"""A Jelly."""

THREADED_BODY = record(
    transform="i8",
    nodes_address="i8",  # of its NODE rows
    node_count="i8",
    neighbours_address="i8",  # of a NEIGHBOURS row for each node
    collision_group="i8",  # of its colliders, which distinguishes them from any that a game adds
)
"""A Cloth or a Rope."""

MAX_NEIGHBOURS = 4
NEIGHBOURS = record(count="i4", indices=("i4", MAX_NEIGHBOURS))
"""The nodes to which a node has a solid thread."""
