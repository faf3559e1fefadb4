"""Offscreen rendering: screenshots, and recordings to GIF or PNG."""

import contextlib
import io
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import PIL.Image

from crepe import check
from crepe.core.context import get_context
from crepe.files import PathLike, validate_output_path, write_atomic
from crepe.graphics.render_list import get_render_list
from crepe.graphics.window_settings import Size, check_size
from crepe.launch_options import SceneOptions, check_scene_options
from crepe.scene import Scene, get_game_loop

if TYPE_CHECKING:
    from crepe._pyglet.offscreen import OffscreenRenderer

MAX_GIF_PIXELS = 2_000_000_000
"""Over all frames. Pillow holds them in memory, at a byte each, until the file is written."""
_GIF_COLOR_COUNT = 255


@contextlib.contextmanager
def open_offscreen_renderer(scene: Scene, size: Size) -> Iterator[OffscreenRenderer]:
    """Hold the OpenGL lock, and yield a renderer of `scene` to a framebuffer of `size` pixels."""
    from crepe._pyglet import driver
    from crepe._pyglet.opengl_lock import OPENGL_LOCK

    with contextlib.ExitStack() as stack:
        is_nested = stack.enter_context(OPENGL_LOCK.acquire(scene, is_window=False))
        if is_nested:
            # `scene.view` and Button hit tests keep following the open window or recording.
            stack.enter_context(_preserve_viewport(scene))
        with driver.initialize_opengl():
            from crepe._pyglet.offscreen import OffscreenRenderer

            offscreen = stack.enter_context(contextlib.closing(OffscreenRenderer(scene, size)))
        yield offscreen


@contextlib.contextmanager
def _preserve_viewport(scene: Scene) -> Iterator[None]:
    render_list = get_render_list(get_context(scene))
    previous_viewport = render_list.last_viewport
    try:
        yield
    finally:
        render_list.last_viewport = previous_viewport


def screenshot(scene: Scene, size: Size = (960, 540), ratio: float = 1.0) -> PIL.Image.Image:
    """Render `scene` offscreen, without advancing it, and return a Pillow image in RGB.

    `size` is the width and height in pixels, each up to 8192. `ratio` is the pixel ratio, which
    scales screen-space UI as a HiDPI display does. Raises DisplayError if OpenGL is unavailable.
    """
    ratio = check.positive("ratio", ratio)
    check.instance("scene", scene, Scene)
    with open_offscreen_renderer(scene, check_size("size", size)) as offscreen:
        return offscreen.capture_image(ratio)


def record(
    build: Callable[[Scene], object],
    path: PathLike,
    seconds: float = 3.0,
    *,
    size: Size = (960, 540),
    fps: int = 25,
    **options: Unpack[SceneOptions],
) -> Scene:
    """Create `Scene(**options)`, call `build(scene)`, play it with no window, and return it.

    It runs for `seconds`, or until it quits. A `path` that ends in `.gif` receives an animation at
    `fps` frames per second, from 10 to 50, and one that ends in `.png` the last frame. `size` is
    the width and height in pixels. Raises ValueError if a GIF would exceed 2 billion pixels,
    OSError if `path` cannot be written, and DisplayError if OpenGL is unavailable.
    """
    check_scene_options(record, options)
    path = Path(path)
    size = check_size("size", size)
    fps = check.whole("fps", fps, 10, 50)
    seconds = check.number("seconds", seconds, 0, 3600)
    is_animated = check.choice("path's suffix", path.suffix.lower(), (".gif", ".png")) == ".gif"
    path = validate_output_path(path)
    frame_count = max(round(seconds * fps), 1)
    width, height = size
    if is_animated and frame_count * width * height > MAX_GIF_PIXELS:
        raise ValueError(f"seconds={seconds:g} at size={size} is over {MAX_GIF_PIXELS:,} pixels")
    scene = Scene(**options)
    check.callback("build", build)(scene)
    frames = []
    with open_offscreen_renderer(scene, size) as offscreen:
        for _ in range(frame_count):
            # In halves, since a rounded frame may exceed the 0.1 s to which `advance` clamps.
            for _ in range(2):
                scene.advance(seconds / frame_count / 2)
            if is_animated:
                image = offscreen.capture_image()
                frames.append(image.quantize(_GIF_COLOR_COUNT, PIL.Image.Quantize.FASTOCTREE))
            else:
                offscreen.skip_frame()
            if get_game_loop(scene).is_quitting:
                break
        content = (
            _encode_gif(frames, fps) if is_animated else _encode_png(offscreen.capture_image())
        )
    write_atomic(path, content)
    return scene


def _encode_gif(frames: list[PIL.Image.Image], fps: int) -> bytes:
    # GIF delays are in centiseconds. Rounding the timestamps keeps the error from accumulating.
    durations_ms = [
        10 * (round(100 * (index + 1) / fps) - round(100 * index / fps))
        for index in range(len(frames))
    ]
    buffer = io.BytesIO()
    frames[0].save(
        buffer, "GIF", save_all=True, append_images=frames[1:], duration=durations_ms, loop=0
    )
    return buffer.getvalue()


def _encode_png(image: PIL.Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    return buffer.getvalue()
