"""Bullets as a Python loop over an engine's raycasts: flight, penetration, impulses and damage."""

import math
from abc import ABC, abstractmethod
from typing import Any, override

import pymunk

from benchmarks.layouts import DENSITY, DT, GRAVITY, Point

BOARD_SIZE = 1.0, 0.1
SPEED = 300.0
MASS = 0.008
DAMAGE = 25.0
DRAG = 0.001
PENETRATION = 0.5
SQUARED_SPEED_LOSS_PER_METRE = SPEED**2 / PENETRATION
type Board = tuple[float, float, float]
"""x, y and angle. Boards at odd indices are dynamic."""
type Bullet = tuple[float, float, float, float]
"""x, y, vx and vy."""


class BulletLoop(ABC):
    """Integrates `bullets`. A subclass supplies its engine's raycasts and impulses."""

    def __init__(self, bullets: list[Bullet]) -> None:
        self.bullets = bullets
        self.hit_count = 0
        self.health: dict[Any, float] = {}

    @abstractmethod
    def cast_ray(self, x: float, y: float, dx: float, dy: float) -> Any:
        """Return the first hit from (`x`, `y`) along the translation (`dx`, `dy`), or None."""

    @abstractmethod
    def trace_penetration(self, hit: Any, ux: float, uy: float) -> tuple[Any, Any, Any]:
        """Return the board, entry point and exit point of `hit` along the unit vector (ux, uy)."""

    @abstractmethod
    def apply_impulse(self, board: Any, impulse: Point, point: Any) -> None: ...

    def step_bullets(self) -> None:
        cast_ray = self.cast_ray
        live_bullets = []
        gravity_dv = GRAVITY[1] * DT
        for x, y, vx, vy in self.bullets:
            time_left = DT
            speed = math.hypot(vx, vy)
            while time_left > 0 and (hit := cast_ray(x, y, vx * time_left, vy * time_left)):
                ux, uy = vx / speed, vy / speed
                board, entry_point, exit_point = self.trace_penetration(hit, ux, uy)
                loss = SQUARED_SPEED_LOSS_PER_METRE * math.dist(entry_point, exit_point)
                exit_speed = math.sqrt(max(speed**2 - loss, 0))
                impulse = ux * MASS * (speed - exit_speed), uy * MASS * (speed - exit_speed)
                self.apply_impulse(board, impulse, entry_point)
                self.health[board] = self.health.get(board, 1e9) - DAMAGE * (speed / SPEED) ** 2
                self.hit_count += 1
                time_left = (time_left - math.dist((x, y), exit_point) / speed) if exit_speed else 0
                x, y = exit_point[0] + ux * 1e-3, exit_point[1] + uy * 1e-3
                vx, vy = ux * exit_speed, uy * exit_speed
                speed = exit_speed
            if speed:
                damping = 1 - DRAG * speed * DT
                live_bullets.append(
                    (
                        x + vx * time_left,
                        y + vy * time_left,
                        vx * damping,
                        vy * damping + gravity_dv,
                    )
                )
        self.bullets = live_bullets


class PymunkLoop(BulletLoop):
    def __init__(self, boards: list[Board], bullets: list[Bullet]) -> None:
        super().__init__(bullets)
        self.space = pymunk.Space()
        self.space.gravity = GRAVITY
        self.query_filter = pymunk.ShapeFilter()
        for index, (x, y, angle) in enumerate(boards):
            body = pymunk.Body(body_type=pymunk.Body.DYNAMIC if index % 2 else pymunk.Body.STATIC)
            body.position = x, y
            body.angle = angle
            shape = pymunk.Poly.create_box(body, BOARD_SIZE)
            shape.density = DENSITY
            self.space.add(body, shape)

    @override
    def cast_ray(self, x: float, y: float, dx: float, dy: float) -> Any:
        hit = self.space.segment_query_first((x, y), (x + dx, y + dy), 0, self.query_filter)
        return hit if hit and hit.alpha else None

    @override
    def trace_penetration(self, hit: Any, ux: float, uy: float) -> tuple[Any, Any, Any]:
        x, y = hit.point
        exit_hit = hit.shape.segment_query((x + 2 * ux, y + 2 * uy), (x, y))
        return hit.shape, hit.point, exit_hit.point if exit_hit else hit.point

    @override
    def apply_impulse(self, board: Any, impulse: Point, point: Any) -> None:
        board.body.apply_impulse_at_world_point(impulse, point)

    def step(self) -> None:
        self.space.step(DT)
        self.step_bullets()


class Box2DLoop(BulletLoop):
    def __init__(self, boards: list[Board], bullets: list[Bullet]) -> None:
        import pyb2d3 as b2

        super().__init__(bullets)
        self.world = b2.World(gravity=GRAVITY)
        self.bodies_by_shape_id = {}
        for index, (x, y, angle) in enumerate(boards):
            create_body = (
                self.world.create_dynamic_body if index % 2 else self.world.create_static_body
            )
            body = create_body(position=(x, y), rotation=angle)
            shape = body.create_shape(
                b2.shape_def(density=DENSITY), b2.box(hx=BOARD_SIZE[0] / 2, hy=BOARD_SIZE[1] / 2)
            )
            self.bodies_by_shape_id[shape.id] = body

    @override
    def cast_ray(self, x: float, y: float, dx: float, dy: float) -> Any:
        hit = self.world.cast_ray_closest((x, y), (dx, dy))
        return hit if hit.hit else None

    @override
    def trace_penetration(self, hit: Any, ux: float, uy: float) -> tuple[Any, Any, Any]:
        point = hit.point
        shape = hit.shape
        x, y = point.x, point.y
        # pyb2d3 cannot construct the input of a raycast against one shape, so query the world.
        exit_hit = self.world.cast_ray_closest((x + 1.1 * ux, y + 1.1 * uy), (-1.1 * ux, -1.1 * uy))
        return shape.id, (x, y), (exit_hit.point.x, exit_hit.point.y) if exit_hit.hit else (x, y)

    @override
    def apply_impulse(self, board: Any, impulse: Point, point: Any) -> None:
        self.bodies_by_shape_id[board].apply_linear_impulse(impulse, point)

    def step(self) -> None:
        self.world.step(DT, 4)
        self.step_bullets()
