"""Screenshots and recordings: file formats, threads, forked processes and nesting."""

import os
from concurrent.futures import ThreadPoolExecutor

import PIL.Image
import pytest

import crepe
from crepe import Camera, CircleCollider, Fill, Rigidbody


def add_camera(scene, color="red"):
    scene.spawn(crepe.Camera(4, background=color))


def test_concurrent_screenshots_each_render_the_requested_scene():
    def take_screenshots(scene):
        return {crepe.screenshot(scene, (16, 16)).getpixel((8, 8)) for _ in range(5)}

    colors = [(60 * index, 0, 255) for index in range(4)]
    scenes = [crepe.Scene() for _ in colors]
    for scene, color in zip(scenes, colors, strict=True):
        add_camera(scene, color)
    with ThreadPoolExecutor(len(scenes)) as executor:
        assert list(executor.map(take_screenshots, scenes)) == [{color} for color in colors]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Windows has no fork")
def test_screenshot_in_a_forked_process_raises_only_if_the_parent_started_opengl(run_python):
    code = """
        import os, sys
        import crepe

        def take_screenshot_in_child():
            if os.fork() == 0:
                try:
                    print(crepe.screenshot(scene, (8, 8)).size)
                except crepe.DisplayError as error:
                    print(error)
                sys.exit()  # runs the finalizers too
            assert os.wait()[1] == 0

        scene = crepe.Scene()
        take_screenshot_in_child()
        crepe.screenshot(scene, (8, 8))
        take_screenshot_in_child()
        print(crepe.screenshot(scene, (8, 8)).size)
    """
    first_child, second_child, parent = run_python(code).splitlines()
    assert first_child == parent == "(8, 8)"
    assert "forked after its parent started OpenGL" in second_child


def test_screenshot_sets_the_view_size_when_no_window_is_open(scene):
    add_camera(scene)
    crepe.screenshot(scene, (48, 24))
    assert scene.view.size == (48, 24)


def test_screenshot_during_a_recording_leaves_it_unchanged(tmp_path):
    view_sizes = []

    def build_without_screenshot(scene):
        add_camera(scene)
        scene.spawn(crepe.BoxCollider(1, 1), crepe.Fill("blue"))

    def build_with_screenshot(scene):
        def take_screenshot():
            crepe.screenshot(scene, (8, 8))
            view_sizes.append(scene.view.size)

        build_without_screenshot(scene)
        scene.after(0.1, take_screenshot)

    crepe.record(build_with_screenshot, tmp_path / "actual.gif", 0.3, size=(40, 20))
    crepe.record(build_without_screenshot, tmp_path / "expected.gif", 0.3, size=(40, 20))
    assert view_sizes == [(40, 20)]
    assert (tmp_path / "actual.gif").read_bytes() == (tmp_path / "expected.gif").read_bytes()


def test_screenshot_does_not_notify_the_event_loop(run_python):
    """On Linux a notification writes to a pipe, which blocks once it is full."""
    code = """
        import crepe
        crepe.screenshot(crepe.Scene(), (8, 8))
        import pyglet.app
        print(pyglet.app.event_loop.has_exit)
    """
    assert run_python(code) == "False\n"


def build_falling_ball(scene):
    scene.spawn(Camera(20))
    scene.spawn(Rigidbody(velocity=(5, 0)), CircleCollider(1), Fill("white"))


def test_record_writes_25_frames_per_second_to_a_gif(tmp_path):
    assert crepe.record(build_falling_ball, tmp_path / "a.GIF", 1, size=(80, 80)).time == 1
    with PIL.Image.open(tmp_path / "a.GIF") as gif:
        assert gif.n_frames == 25


def test_record_writes_the_last_frame_to_a_png(tmp_path):
    crepe.record(build_falling_ball, tmp_path / "a.png", 1, size=(80, 80))
    with PIL.Image.open(tmp_path / "a.png") as png:
        assert png.getpixel((60, 59)) == (255, 255, 255)


def test_record_rejects_an_unsupported_format(tmp_path):
    with pytest.raises(ValueError, match="mp4"):
        crepe.record(build_falling_ball, tmp_path / "a.mp4")
