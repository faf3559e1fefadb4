"""WindowInput, with simulated window events. test_window.py sends real ones."""

from crepe._pyglet import driver


def test_command_release_also_releases_the_keys_whose_release_macos_omits(scene):
    driver.configure_pyglet()
    from pyglet.window import key

    from crepe._pyglet.window_input import WindowInput

    window_input = WindowInput(scene, view=None, size=(640, 360))
    for symbol in (key.LSHIFT, key.D, key.LCOMMAND):
        window_input.on_key_press(symbol, 0)
    window_input.on_key_release(key.LCOMMAND, 0)
    scene.step()
    assert (scene.input.held("shift"), scene.input.held("d")) == (True, False)
