"""`crepe run --reload`: loads a changed game, and replays its input up to the same moment."""

import contextlib
import sys
import textwrap
import threading
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Never

import watchfiles

from crepe._pyglet import driver
from crepe._pyglet.opengl_lock import OPENGL_LOCK
from crepe.app import launch_handler
from crepe.cli.game_script import GameScript
from crepe.compiled import load_kernels
from crepe.core.context import get_context
from crepe.files import original_files, save_overlay
from crepe.graphics.camera import Camera, snap_cameras
from crepe.graphics.text import Text
from crepe.graphics.window_settings import Size
from crepe.input.state import get_input_state
from crepe.launch_options import SceneOptions
from crepe.persistence.replays import Replay
from crepe.scene import Scene, get_game_loop, get_snapshot_manager

_WATCHED_SUFFIXES = frozenset(
    (
        *(".py", ".json", ".toml", ".csv", ".txt"),
        *(".png", ".jpg", ".jpeg", ".gif", ".bmp", ".webp", ".wav", ".ogg", ".mp3", ".flac"),
        *(".tmx", ".tsx", ".tx", ".tmj", ".tsj", ".tj"),
    )
)
_ENGINE_DIRECTORY = Path(__file__).parent.parent
_ERROR_COLUMN_COUNT = 110
_ERROR_LINE_COUNT = 24


class _Launch(BaseException):
    """Ends the script at its call of `crepe.run`. An `except Exception` in it must not catch it."""

    def __init__(self, build: Callable[[Scene], None], options: SceneOptions) -> None:
        self.build = build
        self.options = options


def _raise_launch(build: Callable[[Scene], None], options: SceneOptions) -> Never:
    raise _Launch(build, options)


@contextlib.contextmanager
def _watch_files(directory: Path) -> Iterator[threading.Event]:
    """Yield an event that is set whenever code or an asset in `directory` changes."""
    has_changed, is_closing = threading.Event(), threading.Event()
    default_filter = watchfiles.DefaultFilter()

    def is_watched(change: watchfiles.Change, path: str) -> bool:
        is_source = Path(path).suffix.lower() in _WATCHED_SUFFIXES
        return is_source and default_filter(change, str(Path(path).relative_to(directory)))

    def wait_for_changes() -> None:
        for _ in watchfiles.watch(directory, watch_filter=is_watched, stop_event=is_closing):
            has_changed.set()

    thread = threading.Thread(target=wait_for_changes, name="crepe reload", daemon=True)
    thread.start()
    try:
        yield has_changed
    finally:
        is_closing.set()
        thread.join()


def replay_input(scene: Scene, recording: Replay) -> None:
    """Inject the input of `recording` as if it were live, with no guarantee of the same result.

    Unlike playback, it checks no hashes, keeps the scene's bindings, and can be recorded again.
    """
    loop, context = get_game_loop(scene), get_context(scene)
    input_state = get_input_state(context)
    step_count = 0
    for batch in recording.inputs:
        scene.step(batch.step_count - step_count)
        step_count = batch.step_count
        for event in batch.events:
            input_state.enqueue_event(event)
        if not batch.is_in_step:
            loop.run_game_code(loop.process_input_while_paused)
    scene.step(recording.steps - step_count)
    loop.is_quitting = False
    snap_cameras(context)


def _execute_script(script: GameScript) -> _Launch:
    script.unload_modules()
    try:
        with launch_handler.set(_raise_launch):
            script.execute_code()
    except _Launch as launch:
        return launch
    raise RuntimeError(f"{script.path.name} did not call crepe.run")


def _start_game(script: GameScript) -> tuple[Scene, Replay]:
    launch = _execute_script(script)
    scene = Scene(**launch.options)
    recording = Replay.record(scene)
    launch.build(scene)
    return scene, recording


def _resume_game(script: GameScript, old_recording: Replay) -> tuple[Scene, Replay]:
    """The old steps have played their sounds and written their saves, so these do neither."""
    with save_overlay.set(dict(original_files.get() or {})):
        launch = _execute_script(script)
        scene = Scene(**launch.options)
        recording = Replay.record(scene)
        recorder = get_game_loop(scene).replay_driver
        assert recorder is not None
        recorder.is_playing = True  # for `Scene.replaying`
        with get_snapshot_manager(scene).mute_sound():
            launch.build(scene)
            replay_input(scene, old_recording)
        recorder.is_playing = False
    return scene, recording


def _create_error_scene(error: BaseException) -> Scene:
    """Print the whole traceback. The scene shows the game's own frames of it."""
    traceback.print_exception(error)
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [
        frame
        for frame in report.stack
        if not Path(frame.filename).is_relative_to(_ENGINE_DIRECTORY)
    ]
    lines = [
        part
        for line in "".join(report.format(chain=False)).splitlines()
        if line.strip(" ^~")  # the markers do not line up in a proportional font
        for part in textwrap.wrap(line[:2000], _ERROR_COLUMN_COUNT)
    ]
    text = "\n".join([*lines[-_ERROR_LINE_COUNT:], "", "Save a change to try again."])
    scene = Scene()
    scene.spawn(Camera(background="#3a1014"))
    scene.spawn(Text(text, size=18, screen="top-left"), at=(20, -20))
    return scene


class _ReloadingGame:
    """`scene` is the game, or else a display of its last error."""

    def __init__(self, script: GameScript) -> None:
        self._script = script
        self._recording: Replay | None = None
        self._requested_mode: tuple[Size, bool] | None = None
        """The size and the fullscreen state that the game's last code asked for."""
        self.scene = Scene()
        self.reload_scene()

    def reload_scene(self) -> None:
        """The recording is replaced only on success, so that the next attempt has all of it."""
        try:
            if self._recording is None:
                scene, recording = _start_game(self._script)
            else:
                scene, recording = _resume_game(self._script, self._recording)
            load_kernels()
        except (Exception, SystemExit) as error:
            if isinstance(error, SystemExit) and self._recording is None:
                raise  # the script has rejected its arguments, or printed its help
            self.show_error(error)
            return
        requested_mode = scene.window.size, scene.window.fullscreen
        if requested_mode == self._requested_mode:
            self._keep_window_size(scene)
        self._requested_mode = requested_mode
        self.scene, self._recording = scene, recording

    def show_error(self, error: BaseException) -> None:
        scene = _create_error_scene(error)
        scene.window.title = self.scene.window.title
        self._keep_window_size(scene)
        self.scene = scene

    def _keep_window_size(self, scene: Scene) -> None:
        scene.window.size = self.scene.window.size
        scene.window.fullscreen = self.scene.window.fullscreen


def run_with_reload(script: GameScript) -> None:
    """Run until the game quits or its window is closed."""
    driver.require_display()
    sys.dont_write_bytecode = True  # its timestamp cannot tell apart two saves in one second
    with _watch_files(script.path.parent) as has_changed, contextlib.ExitStack() as stack:
        stack.enter_context(original_files.set({}))
        game = _ReloadingGame(script)
        with OPENGL_LOCK.acquire(game.scene, is_window=True), driver.initialize_opengl():
            from crepe._pyglet.window import Window

            window = stack.enter_context(contextlib.closing(Window(game.scene)))
        while not get_game_loop(game.scene).is_quitting:
            if has_changed.is_set():
                has_changed.clear()
                game.reload_scene()
            try:
                with OPENGL_LOCK.acquire(game.scene, is_window=True):
                    window.play_scene(game.scene, should_stop=has_changed.is_set)
            except Exception as error:
                game.show_error(error)
