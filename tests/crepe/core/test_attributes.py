"""Unknown attributes and keywords, generator hooks, and objects that cannot be copied."""

import copy
import functools
import inspect
import pickle
from unittest import mock

import pytest

import crepe
import crepe_adapters
from crepe import BoxCollider, HingeJoint, Rigidbody, Scene, Script, SpringJoint
from tests.crepe.core.builtin_classes import (
    CONSTRUCTIBLE_CLASSES,
    CONSTRUCTOR_ARGUMENTS,
    IMAGE,
    PUBLIC_CLASSES,
)


@pytest.mark.parametrize("cls", PUBLIC_CLASSES)
def test_public_class_rejects_an_unknown_attribute(cls):
    instance = tuple.__new__(cls) if issubclass(cls, tuple) else object.__new__(cls)
    with pytest.raises(AttributeError, match="no_such_name"):
        instance.no_such_name = 0


@pytest.mark.parametrize(
    ("create", "name", "message"),
    [
        (lambda: crepe.Text("a"), "colour", "Text has no attribute 'colour'; did you mean 'color'"),
        (Rigidbody, "velocty", "did you mean 'velocity'"),
        (Scene, "timescale", "did you mean 'time_scale'"),
        (crepe_adapters.Grenade, "fuse", "constructor argument only"),
        (Rigidbody, "position", "Rigidbody has no such attribute; use the object"),
        (Scene, "Paused", "did you mean 'paused'"),
        (HingeJoint, "max_force", "max_torque"),
        (Rigidbody, "angular_velocity", "spin"),
        (crepe.CharacterController, "jump", "CharacterController.jump is a method"),
        (crepe_adapters.Health, "values", "did you mean 'value'"),
    ],
)
def test_attribute_error_suggests_the_most_similar_name(create, name, message):
    with pytest.raises(AttributeError, match=message):
        setattr(create(), name, True)


def test_method_can_be_mocked(scene):
    with mock.patch.object(scene, "quit") as quit_mock:
        scene.quit()
    quit_mock.assert_called_once()


@pytest.mark.parametrize("base", [Script, Rigidbody, Scene, crepe.Fill])
def test_game_subclass_accepts_any_attribute(base):
    instance = type("Custom", (base,), {})()
    instance.anything = instance._guard = 3
    assert instance.anything == 3


def test_setattr_of_a_mixin_is_preserved():
    names = []

    class LoggingMixin:
        def __setattr__(self, name, value):
            names.append(name)
            super().__setattr__(name, value)

    class Base(Script):
        pass

    for bases in ((Base, LoggingMixin), (LoggingMixin, Base)):
        type("Custom", bases, {})().score = 1
    assert names == ["score", "score"]


@pytest.mark.parametrize("cls", CONSTRUCTIBLE_CLASSES)
def test_unknown_keyword_error_names_the_called_class(cls):
    with pytest.raises(TypeError, match=rf"^{cls.__name__}\b.*'no_such_name'"):
        cls(*CONSTRUCTOR_ARGUMENTS[cls.__name__], no_such_name=1)


def test_constructor_arguments_cover_every_class_that_forwards_keywords():
    class_names = {
        cls.__name__
        for cls in PUBLIC_CLASSES
        if inspect.isfunction(cls.__init__)
        and cls.__init__.__code__.co_flags & inspect.CO_VARKEYWORDS
    }
    base_names = {"Collider", "Drawable", "Explosive", "Joint"}
    assert class_names - CONSTRUCTOR_ARGUMENTS.keys() == base_names, "see builtin_classes.py"


@pytest.mark.parametrize(
    ("create", "expected"),
    [
        (lambda: crepe.Sprite(IMAGE, colour="red"), "color"),
        (lambda: crepe.Fill(ordre=1), "order"),
        (lambda: Rigidbody(lock_rotaton=True), "lock_rotation"),
        (lambda: crepe.CharacterController(jump_hieght=1), "jump_height"),
        (lambda: BoxCollider(1, 1, oneway=True), "one_way"),
        (lambda: crepe_adapters.Grenade(shrapnell=1), "shrapnel"),
        (lambda: crepe.run(print, titel="Game"), "title"),
        (lambda: crepe.record(print, "unwritten.png", gravty=(0, 0)), "gravity"),
    ],
)
def test_keyword_error_suggests_the_most_similar_name(create, expected):
    with pytest.raises(TypeError, match=f"did you mean '{expected}'"):
        create()


def test_keyword_error_lists_the_keywords_when_none_is_similar():
    with pytest.raises(TypeError, match=r"SpringJoint.*hertz"):
        SpringJoint(stiffness=5)


def yield_once(*_):
    yield


async def return_asynchronously(*_):
    pass


@pytest.mark.parametrize("function", [yield_once, return_asynchronously])
@pytest.mark.parametrize(
    ("base", "hook"),
    [
        (Script, "start"),
        (Script, "on_collision_enter"),
        (crepe.Component, "on_enable"),
        (crepe.Drawable, "marks"),
        (crepe.System, "run"),
        (crepe_adapters.Grenade, "fixed_update"),
    ],
)
def test_generator_or_coroutine_hook_is_rejected(base, hook, function):
    with pytest.raises(TypeError, match=f"Custom.{hook} must be a plain function"):
        type("Custom", (base,), {hook: function})
    type("Custom", (base,), {"iterate_waves": function})


@pytest.mark.parametrize(
    "function", [yield_once, return_asynchronously, functools.partial(yield_once)]
)
def test_generator_or_coroutine_callback_is_rejected(scene, function):
    script = scene.spawn(Script())[Script]
    for register in (
        lambda: scene.after(1, function),
        lambda: scene.on(crepe.Click, function),
        lambda: script.every(1, function),
        lambda: script.on(crepe.Click, function),
        lambda: scene.switch(function),
        lambda: crepe.Button("go", function),
        lambda: crepe.tween(script.owner, 1, then=function, angle=1),
        lambda: crepe.record(function, "unwritten.png"),
    ):
        with pytest.raises(TypeError, match="must be a plain function"):
            register()


@pytest.mark.parametrize("hook", ["start", "fixed_update", "update", "timer", "handler"])
def test_generator_returned_by_a_hook_is_rejected(scene, hook):
    def create_generator(*args):
        return yield_once(*args)

    scene.spawn(type("Custom", (Script,), {hook: create_generator})())
    if hook == "timer":
        scene.after(0, create_generator)
    elif hook == "handler":
        scene.on(crepe.KeyDown, create_generator)
    scene.input.tap("a")
    with pytest.raises(TypeError, match="create_generator returned yield_once"):
        scene.advance(1 / 60)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickle.dumps])
def test_scene_and_its_contents_cannot_be_copied(scene, duplicate):
    obj = scene.spawn(Rigidbody(), Script())
    timer = scene.after(1, print)
    subscription = scene.on(int, print)
    system = scene.system(crepe_adapters.Bullets)
    for value in (scene, obj, *obj.components, scene.input, system, timer, subscription):
        with pytest.raises(TypeError, match="cannot be copied or pickled"):
            duplicate(value)


def test_unsupported_keyword_names_its_replacement():
    with pytest.raises(TypeError, match="'angular_velocity'; use spin"):
        crepe.Rigidbody(angular_velocity=1)
