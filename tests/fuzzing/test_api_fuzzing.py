"""Stateful fuzzing of the public API, with valid and invalid arguments, also from event handlers.

`CREPE_EXAMPLES=5000 pytest tests/fuzzing/test_api_fuzzing.py` runs a million operations.
"""

import contextlib
import math
import random
import traceback

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

import crepe
import crepe_adapters as adapters
from crepe import materials
from crepe.core.context import get_context
from crepe.graphics.batch_builder import BatchBuilder
from crepe_adapters import liquid, tactics

INVALID_VALUES = (
    math.nan,
    math.inf,
    -math.inf,
    None,
    "x",
    -1,
    0,
    1e300,
    (),
    (1, 2, 3),
    (math.nan, 0),
    True,
)
EXPECTED_ERRORS = (ValueError, TypeError, FileNotFoundError, crepe.DestroyedError)
EVENT_TYPES = (
    crepe.CollisionEnter,
    crepe.CollisionExit,
    crepe.SensorEnter,
    crepe.SensorExit,
    crepe.JointBroke,
    crepe.KeyDown,
    crepe.Landing,
    adapters.Died,
    adapters.Damaged,
    adapters.Blast,
    adapters.ArrowHit,
    adapters.BulletHit,
    adapters.Shattered,
    tactics.Attack,
)
MATERIALS = (materials.WOOD, materials.STEEL, materials.RUBBER, materials.ICE, materials.STRAW)
IMAGE = crepe.load_image(np.full((2, 2, 3), 200, np.uint8))
PARTICLES = crepe.Particles()
BATTLEFIELD_MAP = ".....\n.#T+.\n..c.."


class NoCandidateError(Exception):
    """The scene has no object or component to which the operation applies."""


class ArgumentGenerator:
    """Generates random arguments, each of which is invalid with a probability of 1/30."""

    def __init__(self, scene, rng):
        self.scene = scene
        self.chosen_objects = []
        self.rng = rng

    def fuzz(self, valid_value):
        """Return `valid_value`, or occasionally an invalid one."""
        return self.rng.choice(INVALID_VALUES) if self.rng.random() < 1 / 30 else valid_value

    def choose(self, *options):
        return self.fuzz(self.rng.choice(options))

    def draw_size(self, scale=1.0):
        return self.fuzz(scale * self.rng.choice([self.rng.uniform(0.1, 2)] * 12 + [0.01, 30]))

    def draw_number(self, scale=3.0):
        return self.fuzz(self.rng.uniform(-scale, scale))

    def draw_point(self, scale=3.0):
        scale *= self.rng.choice([1] * 12 + [0, 100])
        return self.fuzz((self.rng.uniform(-scale, scale), self.rng.uniform(-scale, scale)))

    def draw_points(self, count=3, scale=3.0):
        return [self.draw_point(scale) for _ in range(count)]

    def draw_elevation(self):
        return self.choose(None, None, 0.1, self.rng.uniform(0.1, 3))

    def draw_flag(self):
        return self.choose(False, False, True)

    def draw_tile(self):
        return self.fuzz((self.rng.randrange(6), self.rng.randrange(3)))

    def choose_object(self):
        """Return an object of the scene, or occasionally an earlier one that may be destroyed."""
        candidates = self.chosen_objects if self.rng.random() < 0.1 else list(self.scene.objects)
        if not candidates:
            raise NoCandidateError
        self.chosen_objects.append(obj := self.rng.choice(candidates))
        return obj

    def choose_optional_object(self):
        return self.fuzz(self.choose_object()) if self.rng.random() < 0.7 else None

    def choose_component(self, component_type):
        if not (components := list(self.scene.components(component_type))):
            raise NoCandidateError
        return self.rng.choice(components)

    def choose_unit(self):
        return self.choose_component(tactics.Unit)

    def draw_value_like(self, value):
        for value_type, draw_value in (
            (bool, self.draw_flag),
            (crepe.Vec2, self.draw_point),
            (float, self.draw_size),
            (crepe.GameObject | None, self.choose_optional_object),
        ):
            if isinstance(value, value_type):
                return draw_value()
        return (
            self.choose(*crepe.BodyType) if isinstance(value, crepe.BodyType) else self.fuzz(value)
        )

    def create_collider(self):
        options = {
            "material": self.choose(*MATERIALS),
            "sensor": self.rng.random() < 0.15,
            "one_way": self.rng.random() < 0.1,
            "layer": self.choose("default", "other"),
        }
        return self.rng.choice(COLLIDER_FACTORIES)(self, options)

    def create_component(self):
        return self.rng.choice(COMPONENT_FACTORIES)(self)


class MutationScript(crepe.Script):
    """Calls `mutate_scene` from a timer, and from contact and lifecycle hooks."""

    def __init__(self, mutate_scene):
        self.mutate_scene = mutate_scene

    def start(self):
        self.after(0.05, self.mutate_scene)

    def on_collision_enter(self, _event=None):
        self.mutate_scene()

    on_sensor_exit = on_destroy = on_disable = on_collision_enter


COLLIDER_FACTORIES = (
    lambda gen, options: crepe.BoxCollider(gen.draw_size(), gen.draw_size(), **options),
    lambda gen, options: crepe.CircleCollider(
        gen.draw_size(0.5), offset=gen.draw_point(0.3), **options
    ),
    lambda gen, options: crepe.CapsuleCollider(gen.draw_size(), gen.draw_size(0.2), **options),
    lambda gen, options: crepe.PolygonCollider(gen.draw_points(4, 1), **options),
    lambda gen, options: crepe.ChainCollider(gen.draw_points(3, 1), **options),
)
COMPONENT_FACTORIES = (
    ArgumentGenerator.create_collider,
    lambda gen: crepe.Rigidbody(
        gen.choose(None, 0.01, 1, 1e4),
        gen.draw_point(9),
        drag=gen.draw_size(0.1),
        bullet=gen.draw_flag(),
    ),
    lambda gen: crepe.Rigidbody(
        type=gen.choose(*crepe.BodyType), lock_rotation=gen.draw_flag(), lock_x=gen.draw_flag()
    ),
    lambda gen: crepe.HingeJoint(
        gen.choose_optional_object(),
        gen.draw_point(),
        max_torque=gen.draw_size(),
        break_force=gen.draw_size(500),
    ),
    lambda gen: crepe.SliderJoint(
        gen.choose_optional_object(),
        gen.draw_point(),
        limits=(-1, gen.draw_size()),
        hertz=gen.draw_size(),
    ),
    lambda gen: gen.rng.choice([crepe.WeldJoint, crepe.WheelJoint])(
        gen.choose_optional_object(), hertz=gen.draw_size(5)
    ),
    lambda gen: gen.rng.choice([crepe.DistanceJoint, crepe.RopeJoint, crepe.SpringJoint])(
        gen.choose_optional_object(), gen.draw_point()
    ),
    lambda gen: crepe.MouseJoint(gen.draw_point()),
    lambda gen: crepe.MouseDrag(),
    lambda gen: crepe.Rigidbody(
        None, gen.draw_point(9), elevation=gen.draw_elevation(), vertical_speed=gen.draw_number()
    ),
    lambda gen: crepe.BoxCollider(
        gen.draw_size(3), gen.draw_size(3), elevation=gen.fuzz((gen.choose(0, 1, -math.inf), 1.5))
    ),
    lambda gen: adapters.Shadow(gen.draw_size()),
    lambda gen: crepe.CharacterController(gen.draw_size(), top_down=gen.draw_flag()),
    lambda gen: crepe.Steering(gen.draw_size()),
    lambda gen: crepe.Camera(gen.draw_size(9), follow=gen.choose_optional_object()),
    lambda gen: crepe.Fill(gen.fuzz("red"), outline=gen.choose(None, "blue")),
    lambda gen: crepe.Sprite(IMAGE, gen.draw_size()),
    lambda gen: crepe.Animator({"idle": crepe.Clip([IMAGE, IMAGE])}),
    lambda gen: crepe.Text(gen.fuzz("hello"), screen=gen.choose(None, "top")),
    lambda gen: crepe.Button(gen.fuzz("go"), gen.scene.quit),
    lambda gen: crepe.Line(gen.draw_points()),
    lambda gen: crepe.Emitter(PARTICLES, gen.draw_size(20)),
    lambda gen: crepe.AudioSource(crepe.Sound([0.0, 1.0]), autoplay=True),
    lambda gen: adapters.Health(gen.draw_size(30), keep=gen.draw_flag()),
    lambda gen: adapters.Explosive(
        gen.draw_size(),
        gen.draw_size(50),
        gen.draw_size(50),
        gen.draw_flag(),
        fuse=gen.choose(None, 0.1),
    ),
    lambda gen: adapters.Breakable(gen.fuzz(3)),
    lambda gen: adapters.Terrain(gen.draw_points(3)),
    lambda gen: adapters.Water(gen.draw_size(3), gen.draw_size(3), gen.draw_point()),
    lambda gen: adapters.Wind(gen.draw_size(3), gen.draw_size(3), gen.draw_point()),
    lambda gen: adapters.Wing(gen.draw_size(), gen.draw_point(1)),
    lambda gen: adapters.Blob(gen.draw_size()),
    lambda gen: adapters.Jelly(gen.draw_points(3, 1)),
    lambda gen: adapters.Cloth(gen.fuzz(0.5), gen.fuzz(0.5)),
    lambda gen: adapters.Rope(
        gen.choose_optional_object() or gen.draw_point(),
        gen.choose_optional_object() or gen.draw_point(),
        length=gen.fuzz(1),
    ),
    lambda gen: liquid.Liquid(gen.fuzz(0.2), viscosity=gen.draw_size(0.01)),
    lambda gen: liquid.Spout(gen.choose_component(liquid.Liquid), gen.draw_size()),
    lambda gen: liquid.Drain(gen.choose_component(liquid.Liquid), gen.draw_size()),
)


def get_property_names(instance):
    cls = type(instance)
    names = [name for name in dir(cls) if not name.startswith("_") and name != "pymunk"]
    return [name for name in names if isinstance(getattr(cls, name), property)]


def choose_object_or_component(gen):
    return gen.rng.choice([gen.choose_object, lambda: gen.choose_component(crepe.Component)])()


def assign_random_property(gen):
    instance = choose_object_or_component(gen)
    names = [name for name in get_property_names(instance) if getattr(type(instance), name).fset]
    name = gen.rng.choice(names)
    setattr(instance, name, gen.draw_value_like(getattr(instance, name)))


def assert_no_property_is_nan(gen):
    instance = choose_object_or_component(gen)
    for name in get_property_names(instance):
        value = getattr(instance, name)
        if isinstance(value, float | crepe.Vec2 | np.ndarray):
            assert not np.isnan(value).any(), name


def remove_random_component(gen):
    component = gen.choose_component(crepe.Component)
    component.owner.remove(component)


def launch_grenade(throw):
    if throw:
        throw.launch(adapters.Grenade(0.1))


def choose_battlefield(gen):
    return gen.choose_unit().field


def spawn_random_body(gen, scene):
    body = crepe.Rigidbody(velocity=gen.draw_point(9))
    scene.spawn(body, gen.create_collider(), at=gen.draw_point())


def spawn_random_object(gen, scene):
    components = gen.create_component(), gen.create_component()
    scene.spawn(*components, at=gen.draw_point(), parent=gen.choose_optional_object())


# An operation is repeated to increase its probability. Any change here changes what each regression
# seed tests.
OPERATIONS = (
    *[spawn_random_body] * 3,
    *[spawn_random_object] * 3,
    *[lambda gen, scene: gen.choose_object().add(gen.create_component())] * 4,
    *[lambda gen, scene: assign_random_property(gen)] * 6,
    lambda gen, scene: assert_no_property_is_nan(gen),
    lambda gen, scene: gen.choose_object().destroy(),
    lambda gen, scene: gen.choose_object().remove(gen.fuzz(gen.choose_component(crepe.Component))),
    lambda gen, scene: remove_random_component(gen),
    lambda gen, scene: gen.choose_object().teleport(gen.draw_point(), gen.draw_number()),
    lambda gen, scene: gen.choose_component(crepe.Rigidbody).apply_impulse(
        gen.draw_point(50), gen.draw_point()
    ),
    lambda gen, scene: gen.choose_component(crepe.Rigidbody).apply_force(gen.draw_point(500)),
    lambda gen, scene: gen.choose_component(crepe.Rigidbody).move_to(
        gen.draw_point(), gen.draw_number()
    ),
    lambda gen, scene: gen.choose_component(crepe.Rigidbody).ignore(
        gen.choose_optional_object(), gen.draw_size()
    ),
    lambda gen, scene: gen.choose_component(crepe.CharacterController).move(
        gen.draw_number(), gen.draw_number()
    ),
    lambda gen, scene: gen.choose_component(crepe.CharacterController).jump(),
    lambda gen, scene: gen.choose_component(crepe.Steering).seek(
        gen.choose_optional_object() or gen.draw_point()
    ),
    lambda gen, scene: crepe.tween(
        gen.choose_object(), gen.draw_size(0.1), position=gen.draw_point()
    ),
    lambda gen, scene: setattr(scene, gen.rng.choice(["gravity", "wind"]), gen.draw_point(9)),
    lambda gen, scene: scene.set_collides(
        gen.fuzz("other"), gen.choose("default", "other", "fluid"), gen.draw_flag()
    ),
    lambda gen, scene: scene.raycast(
        gen.draw_point(), gen.draw_point(), gen.draw_size(0.1), ignore=gen.choose_optional_object()
    ),
    lambda gen, scene: scene.raycast_all(
        gen.draw_point(), gen.draw_point(), sensors=gen.draw_flag()
    ),
    lambda gen, scene: scene.raycast_many(gen.draw_points(), gen.draw_points()),
    lambda gen, scene: scene.nearest(gen.draw_point(), gen.draw_size()),
    lambda gen, scene: scene.objects_in_box(gen.draw_point(), gen.draw_point()),
    lambda gen, scene: scene.input.tap(gen.fuzz("a")),
    lambda gen, scene: scene.input.press_mouse(gen.draw_point()),
    lambda gen, scene: BatchBuilder(get_context(scene)).build_frame((64, 64)),
    lambda gen, scene: launch_grenade(
        adapters.aim(
            scene,
            gen.draw_point(),
            gen.draw_point(),
            gen.draw_size(),
            by=gen.choose_optional_object(),
            elevation=gen.draw_elevation(),
        )
    ),
    lambda gen, scene: launch_grenade(
        adapters.find_throw(
            scene,
            gen.draw_point(),
            gen.choose_optional_object() or gen.draw_point(),
            bounces=1,
            tries=300,
            elevation=gen.draw_elevation(),
        )
    ),
    lambda gen, scene: launch_grenade(
        adapters.find_throw(
            scene,
            gen.draw_point(),
            gen.draw_point(),
            gen.draw_size(9),
            bounces=gen.choose(0, 1),
            tries=4,
        )
    ),
    lambda gen, scene: adapters.predict(
        scene,
        gen.draw_point(),
        gen.draw_point(9),
        gen.draw_size(0.3),
        elevation=gen.draw_elevation(),
    ),
    lambda gen, scene: adapters.shoot_arrow(
        scene,
        gen.draw_point(),
        gen.draw_point(70),
        by=gen.choose_optional_object(),
        elevation=gen.draw_elevation(),
    ),
    lambda gen, scene: gen.choose_component(adapters.Arrow).release(),
    lambda gen, scene: adapters.fire(
        scene,
        gen.draw_point(),
        gen.draw_point(),
        gen.choose(adapters.ammo.RIFLE_556, adapters.ammo.BUCKSHOT),
        by=gen.choose_optional_object(),
        elevation=gen.draw_elevation(),
    ),
    lambda gen, scene: adapters.launch_bullets(
        scene,
        gen.draw_points(),
        gen.draw_points(3, 99),
        by=gen.choose_optional_object(),
        elevation=gen.draw_elevation(),
    ),
    lambda gen, scene: adapters.explode(
        scene,
        gen.draw_point(),
        gen.draw_size(2),
        gen.draw_number(99),
        gen.draw_size(60),
        gen.draw_flag(),
        by=gen.choose_optional_object(),
        elevation=gen.draw_elevation(),
    ),
    lambda gen, scene: adapters.hurt(
        gen.choose_object(), gen.draw_size(20), by=gen.choose_optional_object()
    ),
    lambda gen, scene: gen.choose_component(adapters.Explosive).detonate(
        gen.choose_optional_object()
    ),
    lambda gen, scene: gen.choose_component(adapters.Breakable).shatter(),
    lambda gen, scene: gen.choose_component(adapters.Terrain).carve(
        gen.draw_point(), gen.draw_size()
    ),
    lambda gen, scene: gen.choose_component(adapters.Terrain).add(gen.draw_points()),
    lambda gen, scene: adapters.ragdoll(
        scene, gen.draw_point(), gen.create_component(), height=gen.draw_size(1.5)
    ),
    lambda gen, scene: gen.choose_component(liquid.Liquid).fill(
        gen.fuzz((-1, -1)), gen.choose((0, 0), (1, 1), (1e9, 1e9))
    ),
    lambda gen, scene: tactics.Unit(
        choose_battlefield(gen), gen.choose("a", "b"), gen.draw_tile(), [tactics.WEAPONS["L80"]]
    ),
    lambda gen, scene: gen.choose_unit().move(gen.draw_tile()),
    lambda gen, scene: gen.choose_unit().fire(gen.draw_tile(), gen.choose("snap", "auto")),
    lambda gen, scene: tactics.take_turn(choose_battlefield(gen)),
)


class SceneMutator:
    """Its handlers are in its scene, so a snapshot and a scene file cover its state too."""

    def __init__(self):
        self.scene = crepe.Scene()
        self.rng = random.Random(0)
        self.generator = ArgumentGenerator(self.scene, self.rng)
        self.nested_budget = 0
        """The number of operations that event handlers and hooks may still run."""
        self.event_log = []
        self.build_level(self.scene)

    def build_level(self, scene):
        scene.spawn(crepe.BoxCollider(20, 1), at=(0, -3))
        for event_type in EVENT_TYPES:
            scene.on(event_type, self.run_nested_operation)

    def capture_state(self):
        hierarchy = [(obj, obj.components, obj.parent) for obj in self.scene.objects]
        return self.scene.state_hash(), hierarchy

    def run_operation(self):
        """Run a random operation. If it rejects its arguments, the scene must be unchanged."""
        initial_state = self.capture_state()
        initial_budget = self.nested_budget
        try:
            self.rng.choice(OPERATIONS)(self.generator, self.scene)
        except NoCandidateError:
            pass
        except EXPECTED_ERRORS as error:
            if not is_validation_error(error):
                raise
            if self.nested_budget == initial_budget and self.capture_state() != initial_state:
                raise AssertionError(f"a rejected call changed the scene: {error}") from error

    def run_nested_operation(self, event=None):
        self.event_log.append(type(event).__name__)
        if self.nested_budget > 0:
            self.nested_budget -= 1
            self.run_operation()

    def mutate_and_advance(self, seed, nested_budget, step_count):
        self.rng.seed(seed)
        for _ in range(10):
            self.nested_budget = nested_budget
            self.run_operation()
        with contextlib.suppress(crepe.DestroyedError, NoCandidateError):
            self.generator.choose_object().add(MutationScript(self.run_nested_operation))
        self.nested_budget = nested_budget
        self.scene.advance(step_count / 60)
        if len(self.scene.objects) > 120 or seed % 50 == 1:
            self.scene.switch(self.build_level)
        if seed % 10 == 2 and not self.scene.has(tactics.Unit):
            self.nested_budget = 0
            battlefield = tactics.Battlefield.from_text(BATTLEFIELD_MAP, scene=self.scene)
            tactics.Unit(battlefield, "a", (0, 0), [tactics.WEAPONS["L80"]])

    def assert_poses_are_finite(self):
        for obj in self.scene.objects:
            assert math.isfinite(sum(obj.position) + obj.angle)

    def assert_no_destroyed_object_is_reachable(self):
        scene = self.scene
        assert all(obj.alive for obj in scene.objects)
        assert all(obj.alive for obj in scene.objects_in_circle((0, 0), 1e6, sensors=True))
        assert all(component.owner.alive for component in scene.components(crepe.Component))
        for joint in scene.components(crepe.Joint):
            assert joint.other is None or joint.other.alive

    def run_rounds(self, seed, round_count):
        """Return the state hash, the objects' names and the events after each round."""
        rng = random.Random(seed)
        trace = []
        for _ in range(round_count):
            self.event_log.clear()
            self.mutate_and_advance(rng.randrange(2**32), rng.choice([0, 3]), rng.randrange(5))
            self.scene.step(rng.choice([1, 1, 1, 40]))  # long enough for bodies to fall asleep
            trace.append((self.scene.state_hash(), repr(self.scene.objects), [*self.event_log]))
        return trace

    def assert_restore_repeats_uninterrupted_run(self, seed):
        scene = self.scene
        start = scene.create_snapshot()
        start_state = self.capture_state()
        expected_trace = self.run_rounds(seed, 2)
        end = scene.create_snapshot()
        end_state = self.capture_state()
        scene.restore_snapshot(start)
        assert self.capture_state() == start_state
        self.run_rounds(seed + 1, 1)
        other_objects = set(scene.objects)
        scene.restore_snapshot(end)
        assert self.capture_state() == end_state
        assert not any(obj.alive for obj in other_objects - set(scene.objects))
        scene.restore_snapshot(start)
        assert self.run_rounds(seed, 2) == expected_trace

    def assert_file_resumes_identically(self, path):
        self.scene.input.release_mouse((0, 0))  # a file has no held input
        self.scene.step()
        crepe.save_scene(self.scene, path)
        types = SceneMutator, ArgumentGenerator, MutationScript
        first, second = (crepe.load_scene(path, lambda scene: None, types) for _ in range(2))
        assert first.state_hash() == self.scene.state_hash()
        first.step(3)
        second.step(3)
        assert first.state_hash() == second.state_hash()


class SceneMutationMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.mutator = SceneMutator()

    @rule(
        seed=st.integers(0, 2**32),
        nested_budget=st.sampled_from([0, 3]),
        step_count=st.integers(0, 4),
    )
    def mutate_and_advance(self, seed, nested_budget, step_count):
        self.mutator.mutate_and_advance(seed, nested_budget, step_count)

    @precondition(lambda self: len(self.mutator.scene.objects) % 4 == 0)  # it takes five rounds
    @rule(seed=st.integers(0, 2**32))
    def snapshot_and_restore(self, seed):
        self.mutator.assert_restore_repeats_uninterrupted_run(seed)

    @invariant()
    def assert_scene_is_consistent(self):
        self.mutator.assert_poses_are_finite()
        self.mutator.assert_no_destroyed_object_is_reachable()


def is_validation_error(error):
    """Whether `error` names a missing file, or is from an explicit `raise` outside NumPy."""
    if isinstance(error, FileNotFoundError):
        return error.filename is not None
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return frame.line.startswith("raise") and "site-packages/numpy" not in frame.filename


@pytest.mark.parametrize(
    "seed",
    [
        11285,  # an arrow's velocity equals a wall's, to within rounding error
        21012,  # a sound's file is missing
        21925,  # liquid is crushed among ragdolls
        22534,  # a soft body with a static mass is given a velocity
        33330,  # a rope is first enabled after its end is destroyed
        34488,  # an emitter has rotated past the maximum angle that a caller may pass
        44220,  # a unit is given an order after it was destroyed with its battlefield
    ],
)
def test_invariants_hold_for_regression_seeds(seed):
    rng = random.Random(seed)
    mutator = SceneMutator()
    for _ in range(20):
        mutator.mutate_and_advance(
            seed=rng.randrange(2**32), nested_budget=rng.choice([0, 3]), step_count=rng.randrange(5)
        )
        mutator.assert_poses_are_finite()
        mutator.assert_no_destroyed_object_is_reachable()


def test_a_file_of_a_random_scene_resumes_identically(tmp_path, example_count):
    for seed in range(example_count // 10):
        mutator = SceneMutator()
        mutator.run_rounds(seed, 6)
        mutator.assert_file_resumes_identically(tmp_path / "game.scene")


SceneMutationMachine.TestCase.settings = settings(stateful_step_count=20)
TestSceneMutation = SceneMutationMachine.TestCase
