"""Marching squares over a splatted density field, for the liquid's draw primitives.

The inputs are the particles and the AABB to draw, in the world frame. The output is triangles that
fill the region above `_ISO_LEVEL` without overlapping, and strokes along its contour. Consecutive
full cells of a row are merged into one rectangle.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crepe.kit import MARK, STROKE, TRIANGLE, get_array_signature, helper, kernel
from crepe_adapters.liquid.kernels.layout import PARTICLE

type Array = NDArray[Any]

_ISO_LEVEL = 0.4
_SPLAT_RADIUS = 1.5  # spacings
_STROKE_RADIUS = 0.16  # cells


@helper
def _append_primitive(
    output: Array,
    count: int,
    primitive_type: int,
    a: complex,
    b: complex,
    c: complex,
    radius: float,
    color: int,
) -> int:
    """Write row `count` of `output`, or its last row if it is full. Return the new count."""
    primitive = output[min(count, len(output) - 1)]
    primitive.primitive_type = primitive_type
    primitive.a, primitive.b, primitive.c = a, b, c
    primitive.radius = radius
    primitive.color = color
    return count + 1


@helper
def _splat_density(
    particles: Array, lag: float, spacing: float, low: complex, high: complex, cell_size: float
) -> Array:
    """Return the field at the nodes of a grid from `low`, indexed by row and then by column."""
    row_count = int((high - low).imag / cell_size) + 2
    column_count = int((high - low).real / cell_size) + 2
    field = np.zeros((row_count, column_count), np.float32)
    radius = max(_SPLAT_RADIUS * spacing / cell_size, 1.0)
    weight = min((_SPLAT_RADIUS * spacing / cell_size) ** 2, 1.0)
    for particle in particles:
        centre = (particle.position - particle.velocity * lag - low) * (1.0 / cell_size)
        x_start = max(int(centre.real - radius + 1), 0)
        x_end = min(int(centre.real + radius + 1), column_count)
        y_start = max(int(centre.imag - radius + 1), 0)
        y_end = min(int(centre.imag + radius + 1), row_count)
        for y in range(y_start, y_end):
            for x in range(x_start, x_end):
                distance_squared = (x - centre.real) ** 2 + (y - centre.imag) ** 2
                field[y, x] += weight * max(1.0 - distance_squared / radius**2, 0.0) ** 2
    return field


@helper
def _clip_cell(
    nodes: tuple[complex, ...], values: tuple[float, ...], vertices: Array, is_on_contour: Array
) -> int:
    """Write the polygon of a cell that is above `_ISO_LEVEL`. Return its vertex count."""
    count = 0
    for index in range(4):
        previous_value, value = values[index - 1], values[index]
        if (previous_value > _ISO_LEVEL) != (value > _ISO_LEVEL):
            fraction = (_ISO_LEVEL - previous_value) / (value - previous_value)
            vertices[count] = nodes[index - 1] + (nodes[index] - nodes[index - 1]) * fraction
            is_on_contour[count] = True
            count += 1
        if value > _ISO_LEVEL:
            vertices[count] = nodes[index]
            is_on_contour[count] = False
            count += 1
    return count


@kernel(
    f"i8({get_array_signature(PARTICLE)}, f8, f8, c16, c16, f8, u4, u4, "
    f"{get_array_signature(MARK)})"
)
def build_surface(
    particles: Array,
    lag: float,
    spacing: float,
    low: complex,
    high: complex,
    cell_size: float,
    fill_color: int,
    contour_color: int,
    output: Array,
) -> int:
    """Fill `output` with the surface as it was `lag` seconds ago. Return the primitive count.

    If the count exceeds the length of `output`, its contents are incomplete.
    """
    field = _splat_density(particles, lag, spacing, low, high, cell_size)
    row_count, column_count = field.shape
    vertices = np.empty(8, np.complex128)
    is_on_contour = np.empty(8, np.bool_)
    stroke_radius = _STROKE_RADIUS * cell_size
    count = 0
    for y in range(row_count - 1):
        run_length = 0
        for x in range(column_count):
            is_row_end = x == column_count - 1  # not a cell: it only ends the run
            next_x = x + 1 - is_row_end
            values = (field[y, x], field[y, next_x], field[y + 1, next_x], field[y + 1, x])
            if min(values) > _ISO_LEVEL and not is_row_end:
                run_length += 1
                continue
            if not run_length and max(values) <= _ISO_LEVEL:
                continue
            left, right = low.real + x * cell_size, low.real + (x + 1) * cell_size
            bottom, top = low.imag + y * cell_size, low.imag + (y + 1) * cell_size
            if run_length:
                run_left = low.real + (x - run_length) * cell_size
                a, b = complex(run_left, bottom), complex(left, bottom)
                c, d = complex(left, top), complex(run_left, top)
                count = _append_primitive(output, count, TRIANGLE, a, b, c, 0.0, fill_color)
                count = _append_primitive(output, count, TRIANGLE, a, c, d, 0.0, fill_color)
                run_length = 0
            if is_row_end:
                continue
            nodes = (
                complex(left, bottom),
                complex(right, bottom),
                complex(right, top),
                complex(left, top),
            )
            vertex_count = _clip_cell(nodes, values, vertices, is_on_contour)
            for index in range(2, vertex_count):
                a, b, c = vertices[0], vertices[index - 1], vertices[index]
                count = _append_primitive(output, count, TRIANGLE, a, b, c, 0.0, fill_color)
            for index in range(vertex_count):
                next_index = (index + 1) % vertex_count
                if is_on_contour[index] and is_on_contour[next_index]:
                    a, b = vertices[index], vertices[next_index]
                    count = _append_primitive(
                        output, count, STROKE, a, b, 0j, stroke_radius, contour_color
                    )
    return count
