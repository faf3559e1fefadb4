"""Renders a scene to a framebuffer object, with no visible window."""

import contextlib
import ctypes

import PIL.Image
from pyglet import gl

from crepe._pyglet.hidden_window import open_hidden_window
from crepe._pyglet.renderer import Renderer, create_gl_object
from crepe.scene import Scene


class OffscreenRenderer:
    """Owns an OpenGL context, and an RGBA framebuffer of `size` pixels."""

    def __init__(self, scene: Scene, size: tuple[int, int]) -> None:
        self._size = size
        with contextlib.ExitStack() as resources:
            self._window = resources.enter_context(open_hidden_window())
            self.renderer = Renderer(scene)
            self._resources = resources.pop_all()
        self._framebuffer = create_gl_object(gl.glGenFramebuffers)
        self._renderbuffer = create_gl_object(gl.glGenRenderbuffers)
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._framebuffer)
        gl.glBindRenderbuffer(gl.GL_RENDERBUFFER, self._renderbuffer)
        gl.glRenderbufferStorage(gl.GL_RENDERBUFFER, gl.GL_RGBA8, *size)
        gl.glFramebufferRenderbuffer(
            gl.GL_FRAMEBUFFER, gl.GL_COLOR_ATTACHMENT0, gl.GL_RENDERBUFFER, self._renderbuffer
        )

    def draw_frame(self, pixel_ratio: float = 1.0) -> None:
        """Draw a frame, and wait until OpenGL has finished it."""
        self._window.switch_to()
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._framebuffer)
        self.renderer.draw_frame(self._size, pixel_ratio)
        gl.glFinish()

    def skip_frame(self) -> None:
        """Build a frame's batches with no OpenGL calls. That still updates the auto-fit view."""
        self.renderer.batch_builder.build_frame(self._size)

    def capture_image(self, pixel_ratio: float = 1.0) -> PIL.Image.Image:
        """Draw a frame, and return it as an RGB image."""
        self.draw_frame(pixel_ratio)
        width, height = self._size
        pixels = ctypes.create_string_buffer(4 * width * height)
        gl.glReadPixels(0, 0, width, height, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels)
        # The orientation -1 flips the rows, which OpenGL returns bottom first.
        return PIL.Image.frombytes("RGB", self._size, pixels.raw, "raw", "RGBX", 0, -1)

    def close(self) -> None:
        with self._resources:
            self._window.switch_to()
            self.renderer.close()
            gl.glDeleteRenderbuffers(1, gl.GLuint(self._renderbuffer))
