import pytest

import crepe

RED = 255, 0, 0
PROGRAM = """
    import time
    import numpy as np
    import pyglet
    import crepe

    def build(scene):
        scene.spawn(crepe.Camera(background="red"))
        scene.window.icon = np.zeros((32, 32, 3), np.uint8)
        scene.on(crepe.WindowResized, lambda event: print((event.width, event.height)))
        variables = globals() | {"scene": scene}
        scene.on(crepe.KeyDown, lambda event: exec(COMMANDS[event.key], variables))

    def request_close():
        (window,) = pyglet.app.windows
        window.dispatch_event("on_close")
"""


def start_with_commands(start_game, run_arguments="", **commands):
    game = start_game(
        f"{PROGRAM}\n    COMMANDS = {commands!r}\n"
        f"    crepe.run(build, 'first', (400, 300), {run_arguments})\n"
    )
    game.focus_window("first")
    game.wait_for_pixel((390, 290), RED)
    return game


@pytest.mark.parametrize(
    ("name", "value"),
    [("size", (0, 5)), ("frame_limit", 1), ("cursor", "arrow"), ("fullscreen", "yes"), ("icon", 3)],
)
def test_invalid_setting_raises(scene, name, value):
    with pytest.raises((TypeError, ValueError), match=name):
        setattr(scene.window, name, value)


def test_misspelt_setting_raises(scene):
    with pytest.raises(AttributeError, match="fullscreen"):
        scene.window.full_screen = True


def test_settings_survive_a_restore_and_a_switch_and_ignore_a_lookahead(scene):
    snapshot = scene.create_snapshot()
    scene.window.fullscreen = True
    scene.restore_snapshot(snapshot)
    scene.switch(lambda scene: None)
    with scene.begin_lookahead():
        scene.window.fullscreen = False
    assert scene.window.fullscreen


@pytest.mark.window
def test_settings_change_the_real_window(start_game):
    game = start_with_commands(
        start_game,
        a="scene.window.size = 600, 500; scene.window.title = 'second'",
        b="scene.window.cursor = 'hand'; scene.window.cursor_visible = scene.window.vsync = False",
        c="print(scene.window.size)",
        f="scene.window.fullscreen = not scene.window.fullscreen",
    )
    screen_size = game.grab_screen().size
    corner = screen_size[0] - 5, screen_size[1] - 5
    game.run_xdotool("key", "b", "key", "a")
    assert game.read_value() == (600, 500)
    game.focus_window("second")
    game.wait_for_pixel((590, 490), RED)
    game.run_xdotool("windowsize", game.window, 700, 450)
    assert game.read_value() == (700, 450)
    game.run_xdotool("key", "c")
    assert game.read_value() == (700, 450)
    game.run_xdotool("key", "f")
    assert game.read_value() == screen_size
    game.wait_for_pixel(corner, RED)
    game.focus_window("second")
    game.run_xdotool("key", "f")
    assert game.read_value() == (700, 450)
    game.wait_until(lambda screen: screen.getpixel(corner) != RED, "it has left fullscreen")
    game.wait_for_pixel((690, 440), RED)
    game.run_xdotool("key", "c")  # it still has the focus
    assert game.read_value() == (700, 450)


@pytest.mark.window
def test_run_starts_in_fullscreen(start_game):
    game = start_with_commands(start_game, "fullscreen=True")
    width, height = game.grab_screen().size
    game.wait_for_pixel((width - 5, height - 5), RED)


@pytest.mark.window
def test_game_intercepts_a_close_request_and_sees_the_focus(start_game, tmp_path):
    game = start_with_commands(
        start_game,
        "save_replay='run.replay'",
        a="scene.on(crepe.FocusChanged, lambda event: print(event.focused)); print(1)",
        b="handle = scene.on(crepe.CloseRequested, lambda _: print(2) or handle.cancel())",
        c="request_close()",
    )
    game.run_xdotool("key", "a")
    assert game.read_value() == 1
    game.remove_focus()
    assert game.read_value() is False
    game.focus_window("first")
    assert game.read_value() is True
    game.run_xdotool("key", "b", "key", "c")
    assert game.read_value() == 2
    game.run_xdotool("key", "c")
    assert game.wait_for_exit() == 0
    events = [
        event for *_, batch in crepe.Replay.load(tmp_path / "run.replay").inputs for event in batch
    ]
    assert {crepe.FocusChanged(False), crepe.CloseRequested()} <= set(events)


@pytest.mark.window
def test_frame_limit_is_never_exceeded(start_game):
    game = start_game("""
        import time
        import crepe

        class FrameCounter(crepe.Script):
            def start(self):
                self.times = []

            def update(self, dt):
                self.times.append(time.perf_counter())
                if len(self.times) == 12:
                    print(self.times[-1] - self.times[1])
                    self.scene.quit()

        def build(scene):
            scene.window.frame_limit = 20
            scene.spawn(FrameCounter())

        crepe.run(build, size=(64, 64))
    """)
    assert game.read_value() > 9 / 20
