"""The public classes of crepe and its adapters, and valid arguments for their constructors."""

import enum
import functools

import numpy as np

import crepe
import crepe_adapters
from crepe_adapters import liquid, tactics

IMAGE = np.zeros((2, 2, 4), np.uint8)
TRIANGLE = [(0, 0), (1, 0), (0, 1)]
PUBLIC_CLASSES = [
    value
    for package in (crepe, crepe_adapters, liquid, tactics)
    for value in map(functools.partial(getattr, package), package.__all__)
    if isinstance(value, type)
    and value is not crepe.StrictAttributes
    and not issubclass(value, BaseException | enum.Enum | dict | property)
]
CONSTRUCTOR_ARGUMENTS = {
    "Animator": [{"idle": crepe.Clip([IMAGE])}],
    "BoxCollider": [1, 1],
    "Button": ["go", print],
    "CapsuleCollider": [1, 0.2],
    "ChainCollider": [TRIANGLE],
    "CharacterController": [],
    "CircleCollider": [1],
    "DistanceJoint": [None, (0, 3)],
    "Dots": [TRIANGLE],
    "Fill": [],
    "Grenade": [],
    "HingeJoint": [],
    "Jelly": [TRIANGLE],
    "Line": [TRIANGLE],
    "MouseJoint": [(0, 0)],
    "PathDots": [],
    "PolygonCollider": [TRIANGLE],
    "Rigidbody": [],
    "RopeJoint": [None, (0, 3)],
    "SliderJoint": [],
    "SpringJoint": [None, (0, 3)],
    "Sprite": [IMAGE],
    "Steering": [],
    "Terrain": [TRIANGLE],
    "Text": ["hello"],
    "Blob": [1],
    "Cloth": [1, 1],
    "Water": [1, 1],
    "Wind": [1, 1, (1, 0)],
    "WeldJoint": [],
    "WheelJoint": [None],
}
CONSTRUCTIBLE_CLASSES = [cls for cls in PUBLIC_CLASSES if cls.__name__ in CONSTRUCTOR_ARGUMENTS]
