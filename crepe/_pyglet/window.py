"""The game window: forwards input to a scene, advances it in real time, and draws it."""

import contextlib
import time
from collections.abc import Callable

from crepe._pyglet.event_loop import FrameLoop, bind_platform_loop
from crepe._pyglet.gamepads import Gamepads
from crepe._pyglet.native_window import NativeWindow
from crepe._pyglet.renderer import Renderer
from crepe._pyglet.settings_sync import SettingsSync
from crepe._pyglet.window_input import WindowInput
from crepe.audio import speaker
from crepe.audio.mixer import Mixer
from crepe.core.context import get_context
from crepe.graphics.camera import View
from crepe.input.controls import FocusChanged
from crepe.input.state import get_input_state
from crepe.scene import Scene, get_game_loop, get_snapshot_manager


class Window:
    """Owns the native window, its renderer, the gamepads and the audio device."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        bind_platform_loop()
        settings = scene.window
        with contextlib.ExitStack() as resources:
            self._window = NativeWindow(
                *settings.size, caption=settings.title, resizable=True, vsync=settings.vsync
            )
            resources.callback(self._window.close)
            self._settings_sync = SettingsSync(self._window, settings)
            self._renderer = Renderer(scene)
            resources.callback(self._close_renderer)
            self._resources = resources.pop_all()
        self._gamepads: Gamepads | None = None
        self._is_focused = True

    def play_scene(self, scene: Scene, should_stop: Callable[[], bool] = bool) -> None:
        """Play `scene` until it quits or raises, or until `should_stop()`."""
        if scene is not self._scene:
            renderer = Renderer(scene)
            self._close_renderer()
            self._scene, self._renderer = scene, renderer
        self._should_stop = should_stop
        self._is_audio_started = False
        self._restore_count = get_snapshot_manager(scene).restore_count
        self._settings_sync.apply_settings(scene.window)
        with contextlib.ExitStack() as self._scene_resources:
            self._input = WindowInput(scene, self._draw_frame(), self._window.get_size())
            self._correct_input()
            for handlers in (self._input, self._settings_sync, self):
                self._window.push_handlers(handlers)
                self._scene_resources.callback(self._window.remove_handlers, handlers)
            gamepads = self._attach_gamepads()
            self._loop = FrameLoop(self._run_frame)
            self._window.error_guard = self._loop.capture_errors
            self._scene_resources.callback(delattr, self._window, "error_guard")
            self._scene_resources.callback(delattr, self, "_loop")
            self._last_frame_time = time.perf_counter()
            self._loop.run_frames(recover=gamepads.recover_from_error)

    def close(self) -> None:
        self._resources.close()

    def on_activate(self) -> None:
        self._is_focused = True

    def on_deactivate(self) -> None:
        self._is_focused = False

    def _correct_input(self) -> None:
        """After a restore or a reload, the scene's held keys and focus are those of the past."""
        self._input.release_stale_controls()
        input_state = get_input_state(get_context(self._scene))
        input_state.enqueue_event(FocusChanged(self._is_focused))  # it is ignored unless it differs

    def _close_renderer(self) -> None:
        self._window.switch_to()
        self._renderer.close()

    def _attach_gamepads(self) -> Gamepads:
        if self._gamepads is None:
            self._gamepads = Gamepads(self._scene.input)
            self._resources.callback(self._gamepads.close)
            self._gamepads.open()
        else:
            self._gamepads.attach_input(self._scene.input)
        return self._gamepads

    def _run_frame(self) -> bool:
        """Advance and draw the scene. Return whether it continues."""
        scene = self._scene
        context = get_context(scene)
        if get_game_loop(scene).is_quitting or self._should_stop():
            return False
        if not self._is_audio_started and Mixer in context.systems:
            self._is_audio_started = True
            self._scene_resources.enter_context(speaker.open_playback_device(scene.system(Mixer)))
        if (restore_count := get_snapshot_manager(scene).restore_count) != self._restore_count:
            self._restore_count = restore_count
            self._correct_input()
            self._attach_gamepads()
        self._input.update_pointer()
        now = time.perf_counter()
        scene.advance(now - self._last_frame_time)
        self._last_frame_time = now
        if self._gamepads and (requests := get_input_state(context).rumble_requests):
            self._gamepads.play_rumbles(requests)
            requests.clear()
        self._settings_sync.apply_settings(scene.window)
        self._loop.frame_limit = scene.window.frame_limit
        self._input.view = self._draw_frame()
        return True

    def _draw_frame(self) -> View:
        self._window.switch_to()
        width, height = self._window.get_framebuffer_size()
        view = self._renderer.draw_frame((max(width, 1), max(height, 1)), self._window.scale)
        self._window.flip()
        return view
