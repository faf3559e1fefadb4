"""`run`: plays a scene in a window."""

import contextlib
import functools
from collections.abc import Callable
from contextvars import ContextVar
from typing import Never, Unpack

from crepe import check
from crepe.compiled import load_kernels
from crepe.files import PathLike, validate_output_path
from crepe.graphics.window_settings import Size, check_size
from crepe.launch_options import SceneOptions, check_scene_options
from crepe.persistence.replays import Replay
from crepe.scene import Scene, get_game_loop

launch_handler = ContextVar[Callable[[Callable[[Scene], None], SceneOptions], Never] | None](
    "launch_handler", default=None
)
"""While it is set, `run` passes its `build` and `options` to it, and opens no window."""


def has_display() -> bool:
    """Return whether there is a display on which `run` can open a window."""
    from crepe._pyglet import driver

    return driver.has_display()


def run(
    build: Callable[[Scene], object],
    title: str = "crepe",
    size: Size = (1280, 720),
    *,
    fullscreen: bool = False,
    save_replay: PathLike | None = None,
    notes: dict[str, str] | None = None,
    replay: Replay | None = None,
    **options: Unpack[SceneOptions],
) -> Scene:
    """Create `Scene(**options)`, call `build(scene)`, and run the game loop in a window.

    Returns the scene once the window closes or the scene quits. `title`, `size` and `fullscreen`
    set those attributes of `scene.window`. `save_replay` is a file in which to record the run,
    with the metadata `notes`, even if the game raises an exception. A `replay` is played instead
    of live input; with `save_replay` or `options` it raises ValueError. Raises DisplayError if no
    window can be opened.
    """
    from crepe._pyglet import driver
    from crepe._pyglet.opengl_lock import OPENGL_LOCK

    check_scene_options(run, options)
    title = check.text("title", title)
    size = check_size("size", size)
    fullscreen = check.flag("fullscreen", fullscreen)
    check.callback("build", build)

    def build_in_window(scene: Scene) -> None:
        scene.window.title, scene.window.size, scene.window.fullscreen = title, size, fullscreen
        build(scene)

    if replay is not None and (save_replay or options):
        raise ValueError("replay cannot be combined with save_replay or with scene options")
    if handle_launch := launch_handler.get():
        handle_launch(build_in_window, options)
    driver.require_display()
    save_recording = None
    if replay is not None:
        scene = check.instance("replay", replay, Replay).start(build_in_window)
    else:
        scene = Scene(**options)
        if save_replay is not None:
            replay_path = validate_output_path(save_replay)
            recording = Replay.record(scene, **(notes or {}))
            save_recording = functools.partial(recording.save, replay_path)
        build_in_window(scene)
    load_kernels()  # the graphics kernels, so that the window is not blank while they compile
    with contextlib.ExitStack() as stack:
        stack.enter_context(OPENGL_LOCK.acquire(scene, is_window=True))
        with driver.initialize_opengl():
            from crepe._pyglet.window import Window

            window = stack.enter_context(contextlib.closing(Window(scene)))
        if save_recording is not None:
            stack.callback(save_recording)
        window.play_scene(scene)
    if history := get_game_loop(scene).history:
        history.stop()
    return scene
