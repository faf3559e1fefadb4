"""Draws a scene into the current OpenGL context, with instanced draw calls."""

import ctypes
from typing import Any, NamedTuple

import PIL.Image
from pyglet import gl
from pyglet.graphics.shader import Shader, ShaderProgram

from crepe._pyglet import shaders
from crepe.core.context import get_context
from crepe.graphics.atlas import MIP_LEVELS, TextureUpload
from crepe.graphics.batch_builder import BatchBuilder
from crepe.graphics.camera import View
from crepe.graphics.kernels.layout import INSTANCE, POINT_SPRITES
from crepe.scene import Scene
from crepe.table import get_field_offset


class _VertexAttribute(NamedTuple):
    field_name: str
    """The field of INSTANCE at which it starts."""
    component_count: int
    component_type: int


class _Texture(NamedTuple):
    handle: int
    size: tuple[int, int]


_FLUSH_THRESHOLD = 4000
"""Earlier draw calls are flushed before one with more instances than this."""
_GL_POINT_SPRITE = 0x8861  # compatibility profile only
_NO_TEXTURE = _Texture(0, (1, 1))
_VERTEX_ATTRIBUTES = (
    _VertexAttribute("lower_left", 4, gl.GL_FLOAT),  # spans two vertices
    _VertexAttribute("upper_left", 2, gl.GL_FLOAT),
    _VertexAttribute("parameters", 4, gl.GL_FLOAT),
    _VertexAttribute("color", 4, gl.GL_UNSIGNED_BYTE),
    _VertexAttribute("style", 1, gl.GL_FLOAT),
)
"""In the order of the shaders' attribute locations."""


def create_gl_object(generate_handles: Any) -> int:
    """Return the handle of one new object. `generate_handles` is a `glGen...` function."""
    handle = gl.GLuint()
    generate_handles(1, ctypes.byref(handle))
    return handle.value


def _compile_program(vertex_source: str, fragment_source: str) -> ShaderProgram:
    return ShaderProgram(Shader(vertex_source, "vertex"), Shader(fragment_source, "fragment"))


def _enable_point_sprites() -> None:
    """Rasterize points as the core profile does, without rounding their size and position.

    On Windows, pyglet creates a context of the compatibility profile.
    """
    profile_mask = gl.GLint()
    gl.glGetIntegerv(gl.GL_CONTEXT_PROFILE_MASK, profile_mask)
    if not profile_mask.value & gl.GL_CONTEXT_CORE_PROFILE_BIT:
        gl.glEnable(_GL_POINT_SPRITE)


def _set_attribute_pointers(first_instance: int, is_instanced: bool) -> None:
    """Start the attributes at `first_instance`, since OpenGL 3.3 has no base instance."""
    for location, (field_name, component_count, component_type) in enumerate(_VERTEX_ATTRIBUTES):
        field_offset = get_field_offset(INSTANCE, field_name)
        offset = first_instance * INSTANCE.itemsize + field_offset
        gl.glEnableVertexAttribArray(location)
        gl.glVertexAttribPointer(
            location, component_count, component_type, True, INSTANCE.itemsize, offset
        )
        gl.glVertexAttribDivisor(location, is_instanced)


class Renderer:
    """Owns the shader programs, the instance buffer, and a texture for each atlas page."""

    def __init__(self, scene: Scene) -> None:
        _enable_point_sprites()
        self.batch_builder = BatchBuilder(get_context(scene))
        self._quad_program = _compile_program(shaders.QUAD_VERTEX, shaders.QUAD_FRAGMENT)
        self._point_sprite_program = _compile_program(
            shaders.POINT_SPRITE_VERTEX, shaders.POINT_SPRITE_FRAGMENT
        )
        self._vertex_array = create_gl_object(gl.glGenVertexArrays)
        self._instance_buffer = create_gl_object(gl.glGenBuffers)
        self._pages: dict[int, _Texture] = {}

    def draw_frame(self, size: tuple[int, int], pixel_ratio: float = 1.0) -> View:
        """Draw into the bound framebuffer, of `size` pixels, and return the view that was used."""
        view, instances, draw_calls = self.batch_builder.build_frame(size, pixel_ratio)
        self._sync_textures()
        gl.glViewport(0, 0, *size)
        red, green, blue, _ = view.background
        gl.glClearColor(red / 255, green / 255, blue / 255, 1.0)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT)
        gl.glEnable(gl.GL_BLEND)
        gl.glBlendFunc(gl.GL_ONE, gl.GL_ONE_MINUS_SRC_ALPHA)
        gl.glEnable(gl.GL_PROGRAM_POINT_SIZE)
        self._quad_program["viewport_size"] = size
        self._point_sprite_program["viewport_size"] = size
        gl.glBindVertexArray(self._vertex_array)
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, self._instance_buffer)
        gl.glBufferData(
            gl.GL_ARRAY_BUFFER, instances.nbytes, instances.ctypes.data, gl.GL_STREAM_DRAW
        )
        ends = [start for start, _ in draw_calls[1:]] + [len(instances)]
        for (start, page), end in zip(draw_calls, ends, strict=True):
            self._draw_instances(start, end - start, page)
        return view

    def close(self) -> None:
        self.batch_builder.atlas.clear()
        self._sync_textures()
        gl.glDeleteBuffers(1, gl.GLuint(self._instance_buffer))
        self._quad_program.delete()
        self._point_sprite_program.delete()

    def _draw_instances(self, first_instance: int, instance_count: int, page: int) -> None:
        if first_instance and instance_count > _FLUSH_THRESHOLD:
            gl.glFlush()  # the driver rasterizes the earlier calls while it processes this one
        _set_attribute_pointers(first_instance, is_instanced=page != POINT_SPRITES)
        if page == POINT_SPRITES:
            self._point_sprite_program.use()
            gl.glDrawArrays(gl.GL_POINTS, 0, instance_count)
        else:
            texture = self._pages.get(page, _NO_TEXTURE)
            self._quad_program["page_size"] = texture.size
            self._quad_program.use()
            gl.glBindTexture(gl.GL_TEXTURE_2D, texture.handle)
            gl.glDrawArraysInstanced(gl.GL_TRIANGLE_STRIP, 0, 4, instance_count)

    def _sync_textures(self) -> None:
        """Apply the atlas's pending uploads, and delete the textures of its removed pages."""
        atlas = self.batch_builder.atlas
        for upload in atlas.uploads:
            self._bind_page_texture(upload.page, upload.page_size)
            _upload_mipmaps(upload)
        atlas.uploads.clear()
        for page in [page for page in self._pages if page > atlas.page_count]:
            gl.glDeleteTextures(1, gl.GLuint(self._pages.pop(page).handle))

    def _bind_page_texture(self, page: int, size: tuple[int, int]) -> None:
        """Bind the texture of `page`, and allocate its storage unless it already has `size`."""
        texture = self._pages.get(page)
        handle = create_gl_object(gl.glGenTextures) if texture is None else texture.handle
        gl.glBindTexture(gl.GL_TEXTURE_2D, handle)
        if texture is None or texture.size != size:
            self._pages[page] = _Texture(handle, size)
            _allocate_mipmaps(*size)


def _allocate_mipmaps(width: int, height: int) -> None:
    """Allocate every mip level of the bound texture."""
    no_pixels: tuple[int, int, Any] = gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, None
    for level in range(MIP_LEVELS + 1):
        level_size = width >> level, height >> level
        gl.glTexImage2D(gl.GL_TEXTURE_2D, level, gl.GL_RGBA8, *level_size, 0, *no_pixels)
    gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_MAX_LEVEL, MIP_LEVELS)
    gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_MIN_FILTER, gl.GL_LINEAR_MIPMAP_NEAREST)


def _upload_mipmaps(upload: TextureUpload) -> None:
    """Write one atlas region to every mip level of the bound texture."""
    height, width = upload.pixels.shape[:2]
    x, y = upload.position
    image = PIL.Image.frombytes("RGBa", (width, height), upload.pixels.tobytes())
    for level in range(MIP_LEVELS + 1):
        pixels: tuple[int, int, Any] = gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, image.tobytes()
        gl.glTexSubImage2D(gl.GL_TEXTURE_2D, level, x >> level, y >> level, *image.size, *pixels)
        image = image.reduce(2)
