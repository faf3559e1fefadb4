"""The workloads of benchmarks/api_calls.py, with pymunk bodies and pyglet sprites."""

from typing import Any

import pyglet
import pymunk

from benchmarks.baselines import pymunk_explosions, pymunk_scenes
from benchmarks.harness import Trial, time_call, time_per_item
from benchmarks.layouts import DT, Point

QUERY_FILTER = pymunk.ShapeFilter()


class StepCounter:
    step_count = 0

    def fixed_update(self, dt: float) -> None:
        self.step_count += 1


class KeyDispatcher(pyglet.event.EventDispatcher):
    pass


KeyDispatcher.register_event_type("on_key")


class PymunkScene:
    def __init__(self, positions: list[Point]) -> None:
        self.window, self.image = pymunk_scenes.open_window()
        self.space = pymunk.Space()
        pymunk_scenes.enable_sleeping(self.space)
        self.batch = pyglet.graphics.Batch()
        self.sprites: dict[pymunk.Body, Any] = {}
        self.bodies = [self.spawn_box(position) for position in positions]

    def spawn_box(self, position: Point) -> pymunk.Body:
        body = pymunk.Body()
        body.position = position
        shape = pymunk.Poly.create_box(body, (0.5, 0.5))
        shape.density = 30
        self.space.add(body, shape)
        self.sprites[body] = pyglet.sprite.Sprite(self.image, *position, batch=self.batch)
        return body

    def destroy_box(self, body: pymunk.Body) -> None:
        self.space.remove(body, *body.shapes)
        self.sprites.pop(body).delete()

    def run_frame(self) -> None:
        self.space.step(DT)
        for body, sprite in self.sprites.items():
            if not body.is_sleeping:
                sprite.position = *body.position, 0
                sprite.rotation = body.angle

    def find_entries_and_exits(self, point: Point) -> list[Any]:
        start, end = (point[0] - 0.5, point[1]), (point[0] + 9, point[1] + 2)
        hits = sorted(
            self.space.segment_query(start, end, 0, QUERY_FILTER), key=lambda hit: hit.alpha
        )
        return [(hit, hit.shape.segment_query(end, start)) for hit in hits]

    def time_launch(self, points: list[Point]) -> float:
        """Return the seconds to launch one projectile, which is an ordinary body here."""
        projectiles: list[pymunk.Body] = []
        seconds = time_per_item(
            points, lambda point: projectiles.append(self.spawn_box((point[0], -9))), 1
        )
        for projectile in projectiles:
            self.destroy_box(projectile)
        return seconds

    def create_trials(self, sample_indices: list[int]) -> dict[str, Trial]:
        """Return trials by row name. Calls are timed on the boxes at `sample_indices`."""
        space = self.space
        bodies = [self.bodies[index] for index in sample_indices]
        points: list[Point] = [body.position for body in bodies]
        sprites = [self.sprites[body] for body in bodies]
        indices = range(len(sample_indices))
        label = pyglet.text.Label(batch=self.batch)
        scripts = [StepCounter() for _ in self.bodies]
        dispatcher = KeyDispatcher()
        dispatcher.push_handlers(on_key=lambda _: None)

        def set_position(index: int) -> None:
            body = bodies[index]
            body.position = x, y = points[index]
            space.reindex_shapes_for_body(body)
            self.sprites[body].position = x, y, 0

        def time_sleeping_frame() -> float:
            for _ in range(45):
                space.step(DT)
            return time_call(self.run_frame, 10)

        def spawn_and_destroy() -> None:
            new_bodies = [self.spawn_box((x + 0.6, y + 0.6)) for x, y in points[:10]]
            self.run_frame()
            for body in new_bodies:
                self.destroy_box(body)

        def run_scripts() -> None:
            for script in scripts:
                script.fixed_update(DT)

        def compute_arc(target: Point) -> list[Point]:
            vx, vy = target[0] / 2, target[1] / 2 + 10
            return [(vx * step * DT, vy * step * DT - 5 * (step * DT) ** 2) for step in range(121)]

        def cast_ray(point: Point) -> object:
            x, y = point
            return space.segment_query_first((x - 0.5, y), (x + 9, y + 2), 0, QUERY_FILTER)

        def query_box(point: Point) -> object:
            return space.bb_query(pymunk.BB.newForCircle(point, 3), QUERY_FILTER)

        def apply_blast(point: Point) -> object:
            return pymunk_explosions.cast_blast_rays(
                space, (point[0] + 0.6, point[1]), 3, 1e-6, 720
            )

        return {
            "A frame at rest": time_sleeping_frame,
            "A frame that spawns and destroys 10": lambda: time_call(spawn_and_destroy, 10),
            "A step with a script on each": lambda: time_call(run_scripts, 20),
            "Read a position": lambda: time_per_item(bodies, lambda body: body.position),
            "Write a position": lambda: time_per_item(indices, set_position),
            "Read a velocity": lambda: time_per_item(bodies, lambda body: body.velocity),
            "Write a velocity": lambda: time_per_item(
                bodies, lambda body: setattr(body, "velocity", (0.0, 0.0))
            ),
            "Apply a force": lambda: time_per_item(
                bodies, lambda body: body.apply_force_at_world_point((0.0, 0.0), body.position)
            ),
            "Apply an impulse": lambda: time_per_item(
                bodies, lambda body: body.apply_impulse_at_world_point((0.0, 0.0), body.position)
            ),
            "Tint a sprite": lambda: time_per_item(
                sprites, lambda sprite: setattr(sprite, "color", (255, 200, 9))
            ),
            "Change a text": lambda: time_per_item(
                indices, lambda score: setattr(label, "text", f"Score {score}")
            ),
            "Send an event": lambda: time_per_item(
                indices, lambda key: dispatcher.dispatch_event("on_key", key)
            ),
            "raycast": lambda: time_per_item(points, cast_ray),
            "raycast_all": lambda: time_per_item(points, self.find_entries_and_exits),
            "objects_at": lambda: time_per_item(
                points, lambda p: space.point_query(p, 0, QUERY_FILTER)
            ),
            "objects_in_circle": lambda: time_per_item(
                points, lambda p: space.point_query(p, 3, QUERY_FILTER)
            ),
            "objects_in_box": lambda: time_per_item(points, query_box),
            "nearest": lambda: time_per_item(
                points, lambda p: space.point_query_nearest((p[0] + 0.4, p[1]), 2, QUERY_FILTER)
            ),
            "aim, with its path": lambda: time_per_item(points, compute_arc),
            "fire": lambda: time_per_item(points, self.find_entries_and_exits),
            "launch_bullet": lambda: self.time_launch(points),
            "shoot_arrow": lambda: self.time_launch(points),
            "explode": lambda: time_per_item(points[:10], apply_blast, 1),
        }
