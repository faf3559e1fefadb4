"""Numba kernels that work in place on Chipmunk's memory, so that no Python runs for each body.

Start with step.py, which calls the rest in order. These conventions hold in every module:

- A 2D vector is a complex number. Units are metres, kilograms, seconds and radians.
- `spin` is an angular velocity, and a body's `centre` is its centre of mass in the world frame.
- `world` is the WORLD record, `body` a CP_BODY view, and `body_state` the body's BODY record.
- `shape` is the address of a Chipmunk shape, and `shape_index` is its row of SHAPE.
- Address 0 and row 0 mean "none". `body_count` is one past the highest row of BODY in use.
"""
