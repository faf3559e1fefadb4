"""Optimised pymunk baselines for the frame and battle benchmarks.

They use `pymunk.batch`, the SIMD solver, NumPy and an instanced renderer.
"""

import math
from typing import Any

import numpy as np
import pyglet
import pymunk
import pymunk.batch
from numpy.typing import NDArray

from benchmarks import battle_scenario as scenario
from benchmarks import layouts
from benchmarks.baselines import bullet_loops, pymunk_scenes
from benchmarks.baselines.occupancy_grid import OccupancyGrid
from benchmarks.baselines.pymunk_explosions import cast_blast_rays
from benchmarks.baselines.throw_scan import GridScan
from benchmarks.harness import time_call
from benchmarks.layouts import DT, GRAVITY, PIXELS_PER_METRE, WINDOW_SIZE, Layout, Point

type Array = NDArray[Any]
type Layer = tuple[Array, Point]
"""Rows of (angle, x, y, alpha) as float32, and the size in metres of each quad."""

_VERTEX_SHADER = """#version 330 core
layout(location = 0) in vec4 instance;
uniform vec2 size;
uniform vec2 scale;
out vec2 uv;
out float alpha;

void main() {
    uv = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    alpha = instance.w;
    float c = cos(instance.x), s = sin(instance.x);
    vec2 position = instance.yz + mat2(c, s, -s, c) * ((uv - 0.5) * size);
    gl_Position = vec4(position * scale - vec2(0.0, 1.0), 0.0, 1.0);
}
"""
_FRAGMENT_SHADER = """#version 330 core
in vec2 uv;
in float alpha;
uniform sampler2D image;
out vec4 color;

void main() {
    color = texture(image, uv) * vec4(1.0, 1.0, 1.0, alpha);
}
"""
_POSE_FIELDS = pymunk.batch.BodyFields.ANGLE | pymunk.batch.BodyFields.POSITION
_GRID_ORIGIN, _GRID_SHAPE = (-200.0, -5.0), (800, 200)


class InstancedRenderer:
    def __init__(self, pixels_per_metre: float) -> None:
        self._window, image = pymunk_scenes.open_window()
        self._texture = image.get_texture()
        gl = pyglet.gl
        shaders = pyglet.graphics.shader
        self._program = shaders.ShaderProgram(
            shaders.Shader(_VERTEX_SHADER, "vertex"), shaders.Shader(_FRAGMENT_SHADER, "fragment")
        )
        self._program["scale"] = [2 * pixels_per_metre / side for side in WINDOW_SIZE]
        vertex_array, buffer = gl.GLuint(), gl.GLuint()
        gl.glGenVertexArrays(1, vertex_array)
        gl.glGenBuffers(1, buffer)
        gl.glBindVertexArray(vertex_array)
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, buffer)
        gl.glEnableVertexAttribArray(0)
        gl.glVertexAttribPointer(0, 4, gl.GL_FLOAT, False, 16, 0)
        gl.glVertexAttribDivisor(0, 1)
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._texture.id)
        gl.glEnable(gl.GL_BLEND)
        gl.glBlendFunc(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA)

    def draw_layers(self, layers: list[Layer]) -> None:
        gl = pyglet.gl
        self._window.clear()
        for rows, size in layers:
            self._program["size"] = size
            self._program.use()
            gl.glBufferData(gl.GL_ARRAY_BUFFER, rows.nbytes, rows.ctypes.data, gl.GL_STREAM_DRAW)
            gl.glDrawArraysInstanced(gl.GL_TRIANGLE_STRIP, 0, 4, len(rows))
        gl.glFinish()


class BatchedSpace:
    def __init__(self, layout: Layout) -> None:
        self.space, self.bodies = pymunk_scenes.build_space(layout)
        self.space.solver_mode = pymunk.SolverMode.AUTO
        self._buffer = pymunk.batch.Buffer()

    def step_and_read_instances(self) -> Array:
        """Step, and return an instance row for each body: awake first, then static and sleeping."""
        self.space.step(DT)
        self._buffer.clear()
        pymunk.batch.get_space_bodies(self.space, _POSE_FIELDS, self._buffer)
        poses = np.frombuffer(self._buffer.float_buf()).reshape(-1, 3)
        instances = np.ones((len(poses), 4), np.float32)
        instances[:, :3] = poses
        return instances


def time_frame(use_gl: bool) -> float:
    layout = layouts.create_falling_boxes()
    world = BatchedSpace(layout)
    renderer = InstancedRenderer(PIXELS_PER_METRE)

    def run_frame() -> None:
        instances = world.step_and_read_instances()[: len(layout.positions)]
        if use_gl:
            renderer.draw_layers([(instances, (layout.body_size, layout.body_size))])

    renderer.draw_layers([(np.ones((1, 4), np.float32), (1, 1))])
    return time_call(run_frame, layout.timed_steps)


class Battle(bullet_loops.PymunkLoop):
    """An occupancy grid culls the bullets and arcs. The remainder use pymunk's queries."""

    def __init__(self) -> None:
        super().__init__([], [])
        self._renderer = InstancedRenderer(WINDOW_SIZE[1] / scenario.VIEW_HEIGHT)
        self._world = BatchedSpace(scenario.LAYOUT)
        self.space = self._world.space
        pymunk_scenes.enable_sleeping(self.space)
        self._rng = np.random.default_rng(0)
        self.bullet_rows: Array = np.empty((0, 4))  # x, y and velocity
        self._sparks: Array = np.empty((0, 5))  # x, y, velocity and age
        self._layers: list[Layer] = []
        self._grid = OccupancyGrid(_GRID_ORIGIN, _GRID_SHAPE, scenario.LAYOUT.walls)
        self._static_cells = self._grid.cells
        self._grid.cells = np.ones(_GRID_SHAPE, bool)
        self._scan = GridScan(self.space, self._grid)

    def update_frame(self, commands: scenario.FrameCommands) -> None:
        if commands.shots:
            self.bullet_rows = np.concatenate([self.bullet_rows, commands.shots])
        if commands.throw:
            self._scan.find_throw(*commands.throw)
        if commands.blast_position:
            self._explode(commands.blast_position)
        crates = self._world.step_and_read_instances()
        self._update_grid(crates[:, 1:3])
        self._layers = [
            (crates, (0.5, 0.5)),
            (self._move_bullets(), (0.2, 0.1)),
            (self._move_sparks(), (0.1, 0.1)),
        ]

    def draw_frame(self) -> None:
        self._renderer.draw_layers(self._layers)

    def _explode(self, centre: Point) -> None:
        exposures = cast_blast_rays(
            self.space, centre, scenario.BLAST_RADIUS, scenario.BLAST_IMPULSE, 720
        )
        for body, angle in exposures.items():
            self.health[body] = self.health.get(body, 1e9) - scenario.BLAST_DAMAGE * angle
        speeds = self._rng.uniform(*scenario.SPARK_SPEED_RANGE, scenario.SPARKS_PER_BLAST)
        angles = self._rng.uniform(0, math.tau, scenario.SPARKS_PER_BLAST)
        burst = np.zeros((scenario.SPARKS_PER_BLAST, 5))
        burst[:, :2] = centre
        burst[:, 2], burst[:, 3] = speeds * np.cos(angles), speeds * np.sin(angles)
        self._sparks = np.concatenate([self._sparks, burst])

    def _update_grid(self, crate_positions: Array) -> None:
        grid = np.zeros(_GRID_SHAPE, bool)
        grid[self._grid.get_cells(crate_positions)] = True
        for _ in range(2):  # a crate's circumradius and a bullet's step add up to two cells
            grid[1:] |= grid[:-1]
            grid[:-1] |= grid[1:]
            grid[:, 1:] |= grid[:, :-1]
            grid[:, :-1] |= grid[:, 1:]
        self._grid.cells = grid | self._static_cells

    def _move_bullets(self) -> Array:
        is_candidate = self._grid.is_occupied(self.bullet_rows[:, :2])
        self.bullets = self.bullet_rows[is_candidate].tolist()
        self.step_bullets()
        rows = self.bullet_rows[~is_candidate]
        rows[:, :2] += rows[:, 2:] * DT
        speeds = np.sqrt(rows[:, 2] ** 2 + rows[:, 3] ** 2)
        rows[:, 2:] *= (1 - bullet_loops.DRAG * DT * speeds)[:, None]
        rows[:, 3] += GRAVITY[1] * DT
        self.bullet_rows = rows = np.concatenate([rows, np.reshape(self.bullets, (-1, 4))])
        instances = np.ones((len(rows), 4), np.float32)
        instances[:, 0] = np.arctan2(rows[:, 3], rows[:, 2])
        instances[:, 1:3] = rows[:, :2]
        return instances

    def _move_sparks(self) -> Array:
        expired_count = np.count_nonzero(self._sparks[:, 4] >= scenario.SPARK_LIFETIME - DT)
        self._sparks = sparks = self._sparks[expired_count:]
        sparks[:, :2] += sparks[:, 2:4] * DT
        sparks[:, 4] += DT
        instances = np.zeros((len(sparks), 4), np.float32)
        instances[:, 1:3] = sparks[:, :2]
        instances[:, 3] = 1 - sparks[:, 4] / scenario.SPARK_LIFETIME
        return instances


def run_battle() -> list[list[float]]:
    battle = Battle()
    return scenario.run_scenario(
        lambda: len(battle.bullet_rows), battle.update_frame, battle.draw_frame
    )
