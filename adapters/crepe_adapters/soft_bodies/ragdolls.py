"""A human ragdoll in side view. It uses only rigid bodies and hinges, and so no kernels."""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from crepe import (
    CapsuleCollider,
    Color,
    ColorLike,
    Component,
    Fill,
    GameObject,
    HingeJoint,
    Rigidbody,
    SavedField,
    Scene,
    Vec2,
    VecLike,
    check,
    check_color,
    defer_interrupts,
)
from crepe.materials import FLESH


class _LimbDefinition(NamedTuple):
    """One capsule of a standing ragdoll. Lengths are fractions of the ragdoll's height."""

    name: str
    parent_name: str
    """Of the limb to which it is hinged. Empty for the chest."""
    joint_height: float
    end_height: float
    radius: float
    mass_fraction: float
    angle_limits: tuple[float, float]
    """In degrees, for a ragdoll that faces +X."""


_CENTRAL_LIMBS = (
    _LimbDefinition("chest", "", 0.66, 0.79, 0.062, 0.28, (0, 0)),
    _LimbDefinition("hips", "chest", 0.64, 0.54, 0.058, 0.22, (-25, 50)),
    _LimbDefinition("head", "chest", 0.85, 0.925, 0.075, 0.08, (-50, 45)),
)
_PAIRED_LIMBS = (
    _LimbDefinition("thigh", "hips", 0.52, 0.285, 0.042, 0.10, (-20, 120)),
    _LimbDefinition("shin", "{side} thigh", 0.285, 0.032, 0.032, 0.06, (-140, 0)),
    _LimbDefinition("arm", "chest", 0.8, 0.63, 0.028, 0.028, (-55, 175)),
    _LimbDefinition("forearm", "{side} arm", 0.63, 0.43, 0.024, 0.022, (0, 145)),
)
_LIMB_DEFINITIONS = _CENTRAL_LIMBS + tuple(
    limb._replace(name=f"{side} {limb.name}", parent_name=limb.parent_name.format(side=side))
    for side in ("far", "near")
    for limb in _PAIRED_LIMBS
)
_CHEST_HEIGHT = 0.725  # of its centre, as a fraction of the ragdoll's height
_BODY_MASS_INDEX = 9.6  # kg/m². At the density scale of FLESH, the ragdoll barely floats.
_OUTLINE_COLOR, _SKIN_COLOR, _TROUSERS_COLOR = "#1d2733", "#f0c9a0", "#3d4a5c"


@dataclass(eq=False)
class Ragdoll(Component):
    """The component that `ragdoll` adds to the chest, whose children are the other limbs."""

    limbs: dict[str, GameObject]
    """The limbs by name.

    The names are "chest", "hips" and "head"; and "near" or "far" followed by "thigh", "shin", "arm"
    or "forearm", as in "near thigh".
    """

    saved_fields: ClassVar = (
        SavedField("limbs", check.dict_of(check.text, check.of_type(GameObject)), "limbs"),
    )


@defer_interrupts
def ragdoll(
    scene: Scene,
    feet: VecLike,
    *components: Component,
    height: float = 1.8,
    mass: float | None = None,
    facing: int = 1,
    velocity: VecLike = (0, 0),
    color: ColorLike | None = "#d6402f",
) -> GameObject:
    """Spawn a ragdoll in `scene`, standing on the world point `feet`, and return its chest.

    `components` are added to the chest. `height` is in metres. `mass` is the total in kilograms,
    and defaults to 9.6 times the square of `height`. `facing` is 1 for +X or -1 for -X. `velocity`
    is that of every limb, in m/s in the world frame. `color` is that of the shirt; with None,
    nothing is drawn. Raises ValueError if an argument is out of range.
    """
    check.instance("scene", scene, Scene)
    feet = check.vector("feet", feet)
    velocity = check.vector("velocity", velocity)
    height = check.number("height", height, 0.05, 1000)
    mass = _BODY_MASS_INDEX * height**2 if mass is None else check.number("mass", mass, 1e-6)
    if facing not in (-1, 1):
        raise ValueError(check.format_error("facing", "1 or -1", facing))
    shirt_color = None if color is None else check_color("color", color)
    limbs: dict[str, GameObject] = {}
    for definition in _LIMB_DEFINITIONS:
        name = definition.name
        end = definition.end_height
        start = end if name == "head" else definition.joint_height  # the head is a circle
        body = Rigidbody(
            mass * definition.mass_fraction,
            velocity,
            # Without this asymmetry, the ragdoll would balance on its knees' angle limits.
            spin=0.4 * facing * name.startswith("near"),
            angular_damping=1.5,
            max_speed=30,
            max_spin=40,
        )
        if definition.parent_name:
            offset = 0, ((start + end) / 2 - _CHEST_HEIGHT) * height
            limb = scene.spawn(body, at=offset, name=name, parent=limbs["chest"])
        else:
            position = feet + (0, _CHEST_HEIGHT * height)
            limb = scene.spawn(body, Ragdoll(limbs), *components, at=position, name=name)
        limbs[name] = limb
        limb.add(
            CapsuleCollider(
                abs(start - end) * height,
                definition.radius * height,
                angle=math.pi / 2,
                material=FLESH,
                group=limbs["chest"].serial,
            )
        )
        if definition.parent_name:
            pivot = feet + Vec2(0, definition.joint_height * height)
            limits = sorted(math.radians(angle * facing) for angle in definition.angle_limits)
            limb.add(HingeJoint(limbs[definition.parent_name], pivot, limits=limits))
        if shirt_color:
            limb.add(_create_fill(name, shirt_color, height))
    return limbs["chest"]


def _create_fill(limb_name: str, shirt_color: Color, height: float) -> Fill:
    color: ColorLike = shirt_color
    if limb_name.endswith(("head", "forearm")):
        color = _SKIN_COLOR
    elif limb_name.endswith(("hips", "thigh", "shin")):
        color = _TROUSERS_COLOR
    order = limb_name.startswith("near") - limb_name.startswith("far")
    return Fill(color, outline=_OUTLINE_COLOR, outline_width=0.012 * height, order=order)
