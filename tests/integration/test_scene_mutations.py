"""A stateful property test of changes to a scene, made directly or from a collision handler."""

import functools
import math

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

import crepe
from crepe import BodyType, BoxCollider, CircleCollider, PolygonCollider, Rigidbody, Scene

COLLIDER_FACTORIES = [
    lambda: BoxCollider(1, 0.5),
    lambda: CircleCollider(0.4),
    lambda: CircleCollider(1, sensor=True),
    lambda: PolygonCollider([crepe.Vec2.polar(0.6, i * math.tau / 9) for i in range(9)]),
]
MUTATIONS = (
    "destroy",
    "toggle",
    "teleport",
    "reparent",
    "add collider",
    "remove component",
    "expose pymunk",
    "set type",
    "lock axes",
    "apply impulse",
)
INDICES = st.integers(0, 99)
POSITIONS = st.tuples(st.floats(-2, 2), st.floats(0, 3))


class SceneMutationMachine(RuleBasedStateMachine):
    """Colliders stay at their objects, and each pair's enter and exit events alternate."""

    def __init__(self):
        super().__init__()
        self.scene = Scene()
        self.touching_pairs = set()
        self.deferred_mutations = []
        self.scene.spawn(BoxCollider(99, 1), at=(0, -0.5))
        self.scene.on(crepe.CollisionEnter, self.on_collision_enter)
        self.scene.on(crepe.CollisionExit, self.on_collision_exit)

    def on_collision_enter(self, collision):
        assert (collision.object, collision.other) not in self.touching_pairs
        self.touching_pairs.add((collision.object, collision.other))
        while self.deferred_mutations:
            self.deferred_mutations.pop()()

    def on_collision_exit(self, collision):
        self.touching_pairs.remove((collision.object, collision.other))

    def select_object(self, index):
        objects = self.scene.objects
        return objects[index % len(objects)] if objects else self.scene.spawn()

    def apply_mutation(self, mutation, object_index, argument, position):
        obj, other = self.select_object(object_index), self.select_object(argument)
        body = obj.get(Rigidbody)
        x, _ = position
        match mutation:
            case "destroy":
                obj.destroy()
            case "toggle":
                obj.enabled = not obj.enabled
            case "teleport":
                obj.teleport(position, argument)
            case "reparent":
                obj.parent = None if obj.children or other is obj else other
            case "add collider":
                obj.add(COLLIDER_FACTORIES[argument % 4]())
            case "remove component" if obj.components:
                obj.remove(obj.components[argument % len(obj.components)])
            case "expose pymunk":
                assert self.scene.pymunk.iterations
            case _ if body is None:
                obj.add(Rigidbody())
            case "set type":
                body.type = list(BodyType)[argument % 3]
            case "lock axes":
                body.lock_x = argument % 2 == 0
                body.lock_y = argument % 3 == 0
            case "apply impulse":
                body.apply_impulse((1e4 * x, -1e4), position)

    @rule(
        create_collider=st.sampled_from(COLLIDER_FACTORIES),
        position=POSITIONS,
        body_type=st.sampled_from([None, *BodyType]),
    )
    def spawn_object(self, create_collider, position, body_type):
        x, _ = position
        rigidbodies = [Rigidbody(type=body_type, bullet=x > 0)] if body_type else []
        self.scene.spawn(create_collider(), *rigidbodies, at=position)

    @rule(
        mutation=st.sampled_from(MUTATIONS),
        object_index=INDICES,
        argument=INDICES,
        position=POSITIONS,
        is_deferred=st.booleans(),
    )
    def mutate_object(self, mutation, object_index, argument, position, is_deferred):
        call = functools.partial(self.apply_mutation, mutation, object_index, argument, position)
        if is_deferred:
            self.deferred_mutations.append(call)
        else:
            call()

    @rule(step_count=st.sampled_from([1, 3, 60]))
    def step_scene(self, step_count):
        self.scene.step(step_count)

    @invariant()
    def check_collider_positions(self):
        for collider in self.scene.components(crepe.Collider):
            if collider.active:
                obj = collider.owner
                assert obj in self.scene.objects_at(obj.position, sensors=True)


TestSceneMutations = SceneMutationMachine.TestCase
TestSceneMutations.settings = settings(stateful_step_count=60)
