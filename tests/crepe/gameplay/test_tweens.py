"""Interpolation, replacement and cancellation of tweens."""

from crepe import Fill, tween


def test_tween_interpolates_with_its_easing_function(scene):
    obj = scene.spawn(Fill("black"))
    tween(obj, 1, ease="in", position=(4, 0), angle=2)
    tween(obj[Fill], 1, ease="linear", color=(200, 0, 100))
    scene.step(30)
    assert obj.position == (1, 0)
    assert obj[Fill].color == (100, 0, 50, 255)


def test_later_tween_replaces_only_the_attributes_that_it_animates(scene):
    obj = scene.spawn()
    completion_steps = []
    tween(
        obj,
        1,
        ease="in",
        position=(4, 0),
        angle=2,
        then=lambda: completion_steps.append(scene.steps),
    )
    scene.step(30)
    tween(obj, 0.1, position=(0, 7))
    scene.step(40)
    assert (obj.position, obj.angle) == ((0, 7), 2)
    assert len(completion_steps) == 1


def test_tween_is_cancelled_when_its_target_is_destroyed(scene):
    obj = scene.spawn(angle=2)
    rotation = tween(obj, 1, angle=0)
    obj.destroy()
    scene.step()
    assert not rotation.active
