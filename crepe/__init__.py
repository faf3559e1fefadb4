"""crepe: a 2D game engine. A game is a Scene of GameObjects with components."""

from crepe import check, materials
from crepe.app import has_display, run
from crepe.audio.mixer import AudioSource, Mixer
from crepe.audio.sounds import Sound, load_sound
from crepe.capture import record, screenshot
from crepe.core.attributes import StrictAttributes, reject_keywords
from crepe.core.component import Component
from crepe.core.contact_events import CollisionEnter, CollisionExit, SensorEnter, SensorExit
from crepe.core.events import Subscription
from crepe.core.game_object import GameObject
from crepe.core.interrupts import defer_interrupts
from crepe.core.saved_fields import SavedField
from crepe.core.schedule import Stage
from crepe.core.script import Script
from crepe.core.setting import Setting
from crepe.core.system import System
from crepe.core.timers import Timer
from crepe.errors import (
    DestroyedError,
    DisplayError,
    ReplayDiverged,
    ReplayUnverified,
    SaveError,
    SimulationError,
    SnapshotError,
)
from crepe.files import PathLike, asset_path
from crepe.gameplay.character import CharacterController
from crepe.gameplay.debug_overlay import Debug
from crepe.gameplay.mouse_drag import MouseDrag
from crepe.gameplay.steering import Arrived, Steering
from crepe.gameplay.tweens import Tween, tween
from crepe.geometry.polygons import check_region
from crepe.graphics import marks
from crepe.graphics.animation import Animator, Clip, ClipEnded, ClipLooped
from crepe.graphics.camera import Camera, View
from crepe.graphics.colors import Color, ColorLike, check_color
from crepe.graphics.images import Image, ImageLike, load_image, load_sheet
from crepe.graphics.marks import Marks
from crepe.graphics.particles import Emitter, Particles
from crepe.graphics.render_list import Drawable, Placement
from crepe.graphics.shapes import Dots, Fill, Line
from crepe.graphics.sprite import Sprite
from crepe.graphics.text import Text
from crepe.graphics.window_settings import WindowSettings
from crepe.input.controls import (
    ActionDown,
    ActionUp,
    Click,
    CloseRequested,
    FocusChanged,
    KeyDown,
    KeyUp,
    MouseMove,
    MouseUp,
    PadConnected,
    PadDisconnected,
    PadMove,
    Scroll,
    WindowResized,
)
from crepe.input.input import Input
from crepe.materials import Material
from crepe.persistence.history import History
from crepe.persistence.replays import Replay
from crepe.persistence.scene_file.scene_files import load_scene, save_scene
from crepe.persistence.store import Store
from crepe.physics.body import BodyType
from crepe.physics.colliders import (
    BoxCollider,
    CapsuleCollider,
    ChainCollider,
    CircleCollider,
    Collider,
    PolygonCollider,
)
from crepe.physics.elevation import Landing
from crepe.physics.joints.base import Joint
from crepe.physics.joints.events import JointBroke
from crepe.physics.joints.types import (
    DistanceJoint,
    HingeJoint,
    MouseJoint,
    RopeJoint,
    SliderJoint,
    SpringJoint,
    WeldJoint,
    WheelJoint,
)
from crepe.physics.patches import PatchCollider
from crepe.physics.query_types import Crossing, Hit, Hits
from crepe.physics.rigidbody import Rigidbody
from crepe.scene import Scene
from crepe.snapshots import Snapshot
from crepe.tiled.level import Level, TiledObject, load_tiled
from crepe.tiled.tile_classes import read_tile_classes
from crepe.ui.button import Button
from crepe.vec import Floats, PointsLike, Vec2, VecLike

__all__ = [
    "ActionDown",
    "ActionUp",
    "Animator",
    "Arrived",
    "AudioSource",
    "BodyType",
    "BoxCollider",
    "Button",
    "Camera",
    "CapsuleCollider",
    "ChainCollider",
    "CharacterController",
    "CircleCollider",
    "Click",
    "Clip",
    "ClipEnded",
    "ClipLooped",
    "CloseRequested",
    "Collider",
    "CollisionEnter",
    "CollisionExit",
    "Color",
    "ColorLike",
    "Component",
    "Crossing",
    "Debug",
    "DestroyedError",
    "DisplayError",
    "DistanceJoint",
    "Dots",
    "Drawable",
    "Emitter",
    "Fill",
    "Floats",
    "FocusChanged",
    "GameObject",
    "HingeJoint",
    "History",
    "Hit",
    "Hits",
    "Image",
    "ImageLike",
    "Input",
    "Joint",
    "JointBroke",
    "KeyDown",
    "KeyUp",
    "Landing",
    "Level",
    "Line",
    "Marks",
    "Material",
    "Mixer",
    "MouseDrag",
    "MouseJoint",
    "MouseMove",
    "MouseUp",
    "PadConnected",
    "PadDisconnected",
    "PadMove",
    "Particles",
    "PatchCollider",
    "PathLike",
    "Placement",
    "PointsLike",
    "PolygonCollider",
    "Replay",
    "ReplayDiverged",
    "ReplayUnverified",
    "Rigidbody",
    "RopeJoint",
    "SaveError",
    "SavedField",
    "Scene",
    "Script",
    "Scroll",
    "SensorEnter",
    "SensorExit",
    "Setting",
    "SimulationError",
    "SliderJoint",
    "Snapshot",
    "SnapshotError",
    "Sound",
    "SpringJoint",
    "Sprite",
    "Stage",
    "Steering",
    "Store",
    "StrictAttributes",
    "Subscription",
    "System",
    "Text",
    "TiledObject",
    "Timer",
    "Tween",
    "Vec2",
    "VecLike",
    "View",
    "WeldJoint",
    "WheelJoint",
    "WindowResized",
    "WindowSettings",
    "asset_path",
    "check",
    "check_color",
    "check_region",
    "defer_interrupts",
    "has_display",
    "load_image",
    "load_scene",
    "load_sheet",
    "load_sound",
    "load_tiled",
    "marks",
    "materials",
    "read_tile_classes",
    "record",
    "reject_keywords",
    "run",
    "save_scene",
    "screenshot",
    "tween",
]
