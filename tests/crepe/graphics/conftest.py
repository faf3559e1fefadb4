import pytest

import crepe


@pytest.fixture
def camera_scene(scene):
    """A scene with a black background and a 10 m view: 20 pixels per metre at 200 pixels."""
    scene.spawn(crepe.Camera(10, background="black"))
    return scene
