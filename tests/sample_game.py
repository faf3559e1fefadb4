"""A level that has each built-in component, for the tests of scene files."""

import dataclasses
import enum
import functools

import numpy as np

import crepe
import crepe_adapters as adapters
from crepe import BoxCollider, CircleCollider, Rigidbody
from crepe_adapters import tactics

JOINT_TYPES = (
    *(crepe.DistanceJoint, crepe.HingeJoint, crepe.RopeJoint, crepe.SliderJoint),
    *(crepe.SpringJoint, crepe.WeldJoint, crepe.WheelJoint),
)
TRIANGLE = [(0, 0), (1, 0), (0, 1)]


class Rank(enum.Enum):
    PRIVATE = 1
    CAPTAIN = 2


@dataclasses.dataclass(frozen=True)
class Medal:
    name: str
    rank: Rank


class Player(crepe.Script):
    def __init__(self):
        self.score = 0
        self.medals = []

    def start(self):
        self.every(0.5, functools.partial(self.add_score, 10))
        self.on(Medal, self.add_medal)

    def add_score(self, amount):
        self.score += amount

    def add_medal(self, medal):
        self.medals.append(medal)


TYPES = Rank, Medal, Player


def spawn_physics_objects(scene):
    colliders = (
        crepe.CapsuleCollider(1, 0.2),
        crepe.PolygonCollider(TRIANGLE),
        CircleCollider(0.3, material=crepe.materials.ICE),
    )
    for index, collider in enumerate(colliders):
        scene.spawn(Rigidbody(3, velocity=(0, 1)), collider, at=(-10 - 2 * index, 2))
    scene.spawn(crepe.ChainCollider([(-20, 1), (-19, 2), (-18, 1)]))
    for index, joint_type in enumerate(JOINT_TYPES):
        position = crepe.Vec2(10 + 3 * index, 8)
        anchor = scene.spawn(BoxCollider(0.2, 0.2), at=position + (0, 1))
        joint = joint_type(anchor)
        scene.spawn(Rigidbody(), BoxCollider(0.5, 0.5), joint, at=position, tag="jointed")
    scene.spawn(Rigidbody(), CircleCollider(0.3), crepe.MouseJoint(), at=(5, 8))
    scene.spawn(Rigidbody(), CircleCollider(0.3), crepe.Steering(), at=(3, 0.3))


def spawn_drawables(scene):
    image = np.arange(48, dtype=np.uint8).reshape(4, 4, 3)
    scene.spawn(crepe.Camera(30, follow=scene.find("player")), crepe.MouseDrag())
    scene.spawn(crepe.Sprite(image, 2), crepe.Line(TRIANGLE), crepe.Dots(TRIANGLE), at=(0, 9))
    scene.spawn(crepe.Animator({"idle": crepe.Clip([image, image[::-1]])}, 1), at=(3, 9))
    scene.spawn(crepe.Button("Quit", scene.quit, screen="top"), adapters.PathDots())
    scene.spawn(crepe.Emitter(crepe.Particles()))
    label = scene.spawn(crepe.Text("Zoë <b>"), name="label")
    crepe.tween(label, 2, position=(4, 4))


def spawn_adapter_objects(scene):
    scene.spawn(adapters.Terrain([(40, 0), (60, 0), (60, 4), (40, 4)]), name="hill")
    scene.find("hill")[adapters.Terrain].carve((50, 4), 1.5)
    scene.spawn(adapters.Water(4, 2), at=(-30, 1))
    scene.spawn(adapters.Wind(4, 4, (3, 0)), at=(-36, 2))
    scene.spawn(adapters.Blob(0.5), at=(-40, 1))
    scene.spawn(adapters.Jelly(TRIANGLE), at=(-44, 1))
    scene.spawn(adapters.Cloth(1, 1), at=(-48, 4))
    scene.spawn(adapters.Rope((-54, 5), (-52, 5), length=3))
    adapters.ragdoll(scene, (-58, 0))
    scene.spawn(Rigidbody(), BoxCollider(1, 0.1), adapters.Wing(1), at=(-62, 9))
    barrel_components = adapters.Health(20), adapters.Explosive(3, 100), adapters.Breakable()
    scene.spawn(Rigidbody(), BoxCollider(1, 1), *barrel_components, at=(-70, 0.5), name="barrel")
    throw = adapters.aim(scene, (-66, 1), (-69, 0.2), time=1)
    throw.launch(adapters.Grenade(1.0), adapters.Shadow())
    adapters.shoot_arrow(scene, (70, 1), (5, 12))
    field = tactics.Battlefield.from_text("..#\n...", scene=scene)
    tactics.Unit(field, "blue", (0, 1), [tactics.WEAPONS["Shotgun"]], name="trooper")


def create_game():
    """Return the scene after 15 steps. Its grenade destroys the barrel at step 60."""
    scene = crepe.Scene(seed=7)
    scene.spawn(BoxCollider(70, 1), crepe.Fill("olive"), at=(-40, -0.5))
    scene.spawn(BoxCollider(70, 1), at=(39, -0.5))
    scene.spawn(crepe.CharacterController(), Player(), at=(-7, 0.8), name="player")
    spawn_physics_objects(scene)
    spawn_drawables(scene)
    spawn_adapter_objects(scene)
    scene.step()
    scene.emit(Medal("valour", Rank.CAPTAIN))
    scene.step(14)
    return scene
