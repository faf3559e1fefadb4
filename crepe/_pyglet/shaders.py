"""The GLSL source of the renderer's two programs.

The quad program draws every style, so that any sequence of shapes and sprites is one draw call.
The point sprite program draws long runs of small rounded boxes, at a third of the setup cost.
Both read the vertex attributes of INSTANCE, in pixels, and output premultiplied alpha.
"""

from crepe.graphics.kernels.layout import (
    STYLE_ANTIALIAS_EDGE,
    STYLE_ROUNDED_BOX,
    STYLE_TEXTURE_LINEAR,
    STYLE_TEXTURE_NEAREST,
    STYLE_TRIANGLE,
)

_VERTEX_PRELUDE = """#version 330 core
layout(location = 0) in vec4 lower_edge;  // xy: the lower left vertex; zw: the lower right
layout(location = 1) in vec2 upper_left;
layout(location = 2) in vec4 parameters;  // half size and corner radius, or texture coordinates
layout(location = 3) in vec4 color;
layout(location = 4) in float style;
uniform vec2 viewport_size;
flat out vec4 premultiplied_color;
// xy: the half size of a rounded box; z: its corner radius;
// w: 0 for no texture, 1 for linear filtering, 2 for nearest-neighbour filtering.
flat out vec4 shape;

void emit_vertex(vec2 position) {
    gl_Position = vec4(position / viewport_size * 2.0 - 1.0, 0.0, 1.0);
    premultiplied_color = vec4(color.rgb * color.a, color.a);
}
"""

_FRAGMENT_PRELUDE = """#version 330 core
flat in vec4 premultiplied_color;
flat in vec4 shape;
out vec4 fragment_color;

// Anti-aliased coverage, from the signed distance to the rounded box `shape`.
float get_coverage(vec2 local) {
    vec2 excess = abs(local) - shape.xy + shape.z;
    float signed_distance = length(max(excess, 0.0)) + min(max(excess.x, excess.y), 0.0) - shape.z;
    return clamp(0.5 - signed_distance, 0.0, 1.0);
}
"""

QUAD_VERTEX = f"""{_VERTEX_PRELUDE}
out vec2 local;  // the position in the rounded box, or the texture coordinates

void main() {{
    int style_id = int(style);
    vec2 unit = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    // The given vertices pass through unmodified, so that adjacent triangles have no cracks.
    vec2 position = unit.x > 0.0 ? lower_edge.zw : lower_edge.xy;
    if (unit.y > 0.0)
        position = unit.x > 0.0 && style_id != {STYLE_TRIANGLE}
            ? lower_edge.zw + upper_left - lower_edge.xy
            : upper_left;
    emit_vertex(position);

    // By default, `local` is the centre of a box, where the coverage is 1.
    shape = vec4(9.0, 9.0, 0.0, 0.0);
    local = vec2(0.0);
    if (style_id == {STYLE_ROUNDED_BOX}) {{
        shape.xyz = parameters.xyz;
        local = (unit * 2.0 - 1.0) * (parameters.xy + 0.5);
    }} else if (style_id == {STYLE_ANTIALIAS_EDGE}) {{
        local.y = 8.5 + unit.y;  // across that box's edge, so the coverage falls from 1 to 0
    }} else if (style_id >= {STYLE_TEXTURE_LINEAR}) {{
        shape.w = style_id == {STYLE_TEXTURE_NEAREST} ? 2.0 : 1.0;
        local = mix(parameters.xy, parameters.zw, unit);
    }}
}}
"""

QUAD_FRAGMENT = f"""{_FRAGMENT_PRELUDE}
in vec2 local;
uniform sampler2D page;
uniform vec2 page_size;

void main() {{
    vec2 uv = shape.w > 1.5 ? (floor(local * page_size) + 0.5) / page_size : local;
    vec4 texel = textureGrad(page, uv, dFdx(local), dFdy(local));
    fragment_color = premultiplied_color * (shape.w > 0.5 ? texel : vec4(get_coverage(local)));
}}
"""

POINT_SPRITE_VERTEX = f"""{_VERTEX_PRELUDE}
flat out vec4 pose;  // xy: the box's centre; zw: its unit x axis

void main() {{
    vec2 centre = (lower_edge.zw + upper_left) * 0.5;
    vec2 axis = normalize(lower_edge.zw - lower_edge.xy);
    pose = vec4(centre, axis);
    shape = parameters;
    // OpenGL clips a point by its centre, so clamp that to the viewport and enlarge the point.
    vec2 clamped_centre = clamp(centre, vec2(0.5), viewport_size - 0.5);
    vec2 inner_half_size = parameters.xy - parameters.z;
    vec2 extent = abs(axis) * inner_half_size.x + abs(axis.yx) * inner_half_size.y
        + abs(clamped_centre - centre);
    gl_PointSize = 2.0 * (max(extent.x, extent.y) + parameters.z) + 1.0;
    emit_vertex(clamped_centre);
}}
"""

POINT_SPRITE_FRAGMENT = f"""{_FRAGMENT_PRELUDE}
flat in vec4 pose;

void main() {{
    vec2 offset = gl_FragCoord.xy - pose.xy;
    vec2 axis = pose.zw;
    vec2 local = vec2(dot(offset, axis), offset.y * axis.x - offset.x * axis.y);
    fragment_color = premultiplied_color * get_coverage(local);
}}
"""
