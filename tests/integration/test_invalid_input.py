"""Invalid input, much of which would abort, hang or corrupt pymunk, raises and changes nothing."""

import json

import pytest

INVALID_STATEMENTS = {
    "obj.position = nan, 0": (ValueError, "position must be finite"),
    "obj.angle = inf": (ValueError, "angle must be a finite"),
    "body.velocity = 0, inf": (ValueError, "velocity must be finite"),
    "body.spin = nan": (ValueError, "spin must be a finite"),
    "body.mass = 0": (ValueError, "mass must be"),
    "body.mass = -1": (ValueError, "mass must be"),
    "body.mass = inf": (ValueError, "mass must be"),
    "body.damping = -1": (ValueError, "damping must be"),
    "body.drag = nan": (ValueError, "drag must be"),
    "body.type = 7": (TypeError, "type must be"),
    "body.apply_force((nan, 0))": (ValueError, "force must be finite"),
    "body.apply_impulse((1, 0), at=(inf, 0))": (ValueError, "at must be finite"),
    "body.apply_torque(1e300)": (ValueError, "torque must be"),
    "body.move_to((1, 1))": (ValueError, "needs a kinematic body"),
    "scene.gravity = nan, 0": (ValueError, "gravity must be finite"),
    "scene.step(-1)": (ValueError, "the number of steps"),
    "scene.step(0.5)": (TypeError, "the number of steps"),
    "scene.raycast((0, 0), (nan, 0))": (ValueError, "end must be finite"),
    "scene.input.held('spaec')": (ValueError, "spaec"),
    "scene.pymunk.step(1e-9)": (RuntimeError, "call scene.step()"),
    "scene.pymunk.use_spatial_hash(1, 100)": (RuntimeError, "spatial hash"),
    "Scene(rate=0)": (ValueError, "rate must be"),
    "Material(friction=-1)": (ValueError, "friction must be"),
    "Material(bounce=-1)": (ValueError, "bounce must be"),
    "Material(density=0)": (ValueError, "density must be"),
    "Rigidbody(type=BodyType.STATIC, velocity=(1, 0))": (ValueError, "velocity of a static body"),
    "CircleCollider(0)": (ValueError, "radius must be"),
    "BoxCollider(1, -1)": (ValueError, "height must be"),
    "PolygonCollider([(0, 0), (1, 1), (2, 2)])": (ValueError, "points must enclose an area"),
    "PolygonCollider([(0, 0), (1, 1), (1, 0), (0, 1)])": (ValueError, "points must"),
    "ChainCollider([(0, 0), (0, 0)])": (ValueError, "points must"),
}
"""The exception type of each statement, and a substring of its message."""


@pytest.mark.parametrize("flags", [(), ("-O",)], ids=["default", "without assertions"])
def test_invalid_input_raises_and_changes_nothing(run_python, flags):
    code = f"""
        import json
        from math import inf, nan
        from crepe import *

        scene = Scene()
        scene.spawn(BoxCollider(9, 1))
        obj = scene.spawn(Rigidbody(), BoxCollider(1, 1), at=(0, 1))
        body = obj[Rigidbody]
        scene.step(90)
        initial_hash = scene.state_hash()
        errors = {{}}
        for statement in {list(INVALID_STATEMENTS)!r}:
            try:
                exec(statement)
            except Exception as error:
                errors[statement] = type(error).__name__, str(error)
        print(json.dumps([errors, scene.state_hash() == initial_hash, body.sleeping]))
    """
    errors, is_unchanged, is_sleeping = json.loads(run_python(code, *flags))
    assert errors.keys() == INVALID_STATEMENTS.keys()
    for statement, (expected_type, expected_text) in INVALID_STATEMENTS.items():
        type_name, message = errors[statement]
        assert type_name == expected_type.__name__, statement
        assert expected_text in message, statement
    assert is_unchanged
    assert is_sleeping
