"""Particle effects, such as smoke and sparks. Particles are array rows, and only visual."""

import math
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from crepe import check
from crepe.core.attributes import StrictAttributes
from crepe.core.component import Component
from crepe.core.component_state import ComponentState, get_component_state
from crepe.core.context import get_context
from crepe.core.saved_fields import SavedField
from crepe.core.schedule import Stage
from crepe.core.setting import Setting
from crepe.core.system import System
from crepe.graphics.colors import ColorLike, check_color
from crepe.graphics.kernels.layout import MARK, PARTICLE
from crepe.graphics.marks import Marks
from crepe.graphics.render_list import Drawable, check_layer, check_order, get_render_list
from crepe.table import ensure_capacity
from crepe.vec import Floats, VecLike, from_complex, to_points
lazy from crepe.graphics.kernels import particles

if TYPE_CHECKING:
    from crepe.scene import Scene

MAX_PARTICLES = 5_000_000
_RAMP_AGES = np.linspace(0, 1, 64)
_effects_by_arguments: weakref.WeakValueDictionary[str, Particles] = weakref.WeakValueDictionary()

type RandomRange = float | tuple[float, float]
"""A constant, or the limits of a uniform distribution."""


@dataclass(frozen=True, slots=True, eq=False)
class ParticleParameters:
    """The validated arguments of Particles, in the form that the kernels take."""

    color_ramp: NDArray[np.uint32]
    radius_ramp: Floats
    speed_range: tuple[float, float]
    angle_range: tuple[float, float]
    lifetime_range: tuple[float, float]
    acceleration: complex
    damping: float
    streak_seconds: float
    order: int
    layer: int
    bounds: tuple[float, ...]
    """Left, bottom, right and top."""
    restitution: float
    """Negative if a particle that leaves `bounds` is removed."""
    max_count: int


def _check_range(
    name: str, value: Any, minimum: float = -check.MAX_MAGNITUDE
) -> tuple[float, float]:
    limits = check.array(name, value, minimum)
    if limits.shape not in ((), (2,)):
        raise ValueError(check.format_error(name, "a number or a pair", value))
    return float(limits.min()), float(limits.max())


def _check_bounds(bounds: tuple[VecLike, VecLike] | None) -> tuple[float, ...]:
    if bounds is None:
        return -math.inf, -math.inf, math.inf, math.inf
    points = check.points("bounds", bounds)
    check.whole("the number of points in bounds", len(points), 2, 2)
    return (*points.min(axis=0).tolist(), *points.max(axis=0).tolist())


def _sample_ramp(keyframes: Any) -> Floats:
    """Interpolate evenly spaced `keyframes` linearly, into a lookup table over the lifetime."""
    return np.asarray(np.interp(_RAMP_AGES, np.linspace(0, 1, len(keyframes)), keyframes))


class Particles(StrictAttributes):
    """The definition of a particle effect, which any number of emitters and scenes can share.

    `colors` and `sizes` (diameters, in metres) are keyframes, evenly spaced over the lifetime.
    `speed` (m/s), `angle` (radians) and `life` (seconds) are each a number, or the limits of a
    uniform distribution. `force` is an acceleration, in m/s² in the world's frame, and `damping` is
    in 1/s. `streak` stretches a particle over that many seconds of its motion. `bounds` is two
    opposite corners of a box in the world's frame: a particle that leaves it is removed, or
    rebounds with the restitution `bounce` if that is given. `cap` is the maximum number alive in a
    scene, up to 5 million. `order` and `layer` are as for Drawable.
    """

    shallow_attributes = ("_arguments", "_parameters")
    saved_fields = (SavedField("arguments", check.of_type(dict)),)

    def __init__(
        self,
        *,
        colors: ColorLike | Sequence[ColorLike] = ("white", "#ffffff00"),
        sizes: float | Sequence[float] = 0.1,
        speed: RandomRange = (1, 3),
        angle: RandomRange = (-math.pi, math.pi),
        life: RandomRange = (0.5, 1),
        force: VecLike = (0, 0),
        damping: float = 0.0,
        streak: float = 0.0,
        bounds: tuple[VecLike, VecLike] | None = None,
        bounce: float | None = None,
        cap: int = 10_000,
        order: int = 5,
        layer: int = 0,
    ) -> None:
        is_single_color = isinstance(colors, str) or any(isinstance(item, int) for item in colors)
        color_keyframes = np.array(
            [check_color("colors", item) for item in ([colors] if is_single_color else colors)]
        )
        diameters = np.ravel(check.array("sizes", sizes, 0))
        keyframe_count = min(len(color_keyframes), len(diameters))
        check.whole("the number of colors and of sizes", keyframe_count, 1)
        channel_ramps = np.column_stack([_sample_ramp(channel) for channel in color_keyframes.T])
        self._parameters = ParticleParameters(
            color_ramp=channel_ramps.round().astype(np.uint8).view(np.uint32).ravel(),
            radius_ramp=_sample_ramp(diameters / 2),
            speed_range=_check_range("speed", speed),
            angle_range=_check_range("angle", angle),
            lifetime_range=_check_range("life", life, 1e-3),
            acceleration=complex(*check.vector("force", force)),
            damping=check.non_negative("damping", damping),
            streak_seconds=check.non_negative("streak", streak),
            order=check_order("order", order),
            layer=check_layer("layer", layer),
            bounds=_check_bounds(bounds),
            restitution=-1.0 if bounce is None else check.fraction("bounce", bounce),
            max_count=check.whole("cap", cap, 1, MAX_PARTICLES),
        )
        parameters = self._parameters
        self._arguments: dict[str, Any] = {
            "colors": [tuple(color) for color in color_keyframes.tolist()],
            "sizes": diameters.tolist(),
            "speed": parameters.speed_range,
            "angle": parameters.angle_range,
            "life": parameters.lifetime_range,
            "force": tuple(from_complex(parameters.acceleration)),
            "damping": parameters.damping,
            "streak": parameters.streak_seconds,
            "bounds": None if bounds is None else (parameters.bounds[:2], parameters.bounds[2:]),
            "bounce": None if bounce is None else parameters.restitution,
            "cap": parameters.max_count,
            "order": parameters.order,
            "layer": parameters.layer,
        }
        _effects_by_arguments.setdefault(repr(self._arguments), self)

    def burst(self, scene: Scene, at: VecLike, count: int, angle: float = 0.0) -> None:
        """Emit `count` particles into `scene` from `at`, in the world's frame, up to the `cap`.

        `angle`, in radians, is added to their directions.
        """
        position = complex(*check.vector("at", at))
        count = check.whole("count", count)
        angle = check.number("angle", angle)
        system = get_context(scene).scene.system(ParticleSystem)
        system.get_buffer(self, self._parameters).emit_particles(position, count, angle)

    def positions(self, scene: Scene) -> Floats:
        """Return the positions of those alive in `scene`: an (n, 2) array in the world's frame."""
        system = get_context(scene).scene.system(ParticleSystem)
        return to_points(system.get_buffer(self, self._parameters).rows["position"])

    def get_shared_instance(self) -> Particles:
        """Internal: return a living effect with the arguments that a scene file has stored."""
        return _effects_by_arguments.get(repr(self._arguments)) or Particles(**self._arguments)


class EmitterState(ComponentState["Emitter"]):
    __slots__ = ("emission_accumulator",)

    def __init__(self) -> None:
        super().__init__()
        self.emission_accumulator = 0.0
        """The fraction of a particle that is carried over to the next step."""


class Emitter(Component):
    """Emits `rate` particles of the effect `kind` per second, from its object's position.

    Their directions rotate with the object. They remain after the emitter is destroyed.
    """

    rate = Setting(check.non_negative, 20.0)
    """The emission rate, in particles per second."""

    _state_type = EmitterState

    saved_fields = (
        SavedField("effect", check.of_type(Particles), "kind"),
        SavedField("emission_accumulator", check.fraction, "_engine_state.emission_accumulator"),
    )

    def __init__(self, kind: Particles, rate: float = 20.0) -> None:
        self.kind = check.instance("kind", kind, Particles)
        """The effect that it emits."""
        self.rate = rate

    def burst(self, count: int) -> None:
        """Emit `count` particles at once."""
        self.kind.burst(self.scene, self.owner.position, count, self.owner.angle % math.tau)

    def on_enable(self) -> None:
        self.scene.system(ParticleSystem)


class ParticleBuffer(Drawable):
    """The living particles of one effect in one scene. It is not attached to an object."""

    live = True

    def __init__(self, parameters: ParticleParameters, system: ParticleSystem) -> None:
        super().__init__(order=parameters.order, layer=parameters.layer)
        self._parameters = parameters
        self._system = system
        self._storage = np.zeros(0, PARTICLE)
        self.rows = self._storage
        """The prefix of the storage that is in use."""

    def emit_particles(self, position: complex, count: int, angle: float) -> None:
        parameters = self._parameters
        rng = self._system.rng
        old_count = len(self.rows)
        count = min(count, parameters.max_count - old_count)
        self._storage = ensure_capacity(self._storage, old_count + count)
        self.rows = self._storage[: old_count + count]
        speeds = rng.uniform(*parameters.speed_range, count)
        angles = rng.uniform(*parameters.angle_range, count)
        lifetimes = rng.uniform(*parameters.lifetime_range, count)
        new_rows = self.rows[old_count:]
        new_rows["position"] = position
        new_rows["age"] = 0
        new_rows["velocity"] = speeds * np.exp(1j * (angles + angle))
        new_rows["inverse_lifetime"] = 1 / lifetimes

    def integrate_particles(self, dt: float) -> None:
        parameters = self._parameters
        alive_count = particles.integrate_particles(
            self.rows,
            dt,
            parameters.acceleration,
            parameters.damping,
            parameters.bounds,
            parameters.restitution,
        )
        self.rows = self._storage[:alive_count]

    def clear(self) -> None:
        self.rows = self._storage[:0]

    def marks(self) -> Marks:
        scene = self._system.scene
        parameters = self._parameters
        marks = np.zeros(len(self.rows), MARK)
        particles.write_particle_marks(
            self.rows,
            (1 - scene.blend) * scene.dt,
            parameters.color_ramp,
            parameters.radius_ramp,
            parameters.streak_seconds,
            marks,
        )
        return marks


class ParticleSystem(System):
    """Integrates the particles, and then runs the emitters."""

    stage = Stage.PROJECTILES

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.rng = np.random.default_rng(0)
        """Separate from `scene.random`, so that particles do not affect the game."""
        self._buffers: dict[Particles, ParticleBuffer] = {}

    def get_buffer(self, effect: Particles, parameters: ParticleParameters) -> ParticleBuffer:
        """Return the buffer of `effect`, which is created from its `parameters` if necessary."""
        if effect not in self._buffers:
            self._buffers[effect] = ParticleBuffer(parameters, self)
            get_render_list(get_context(self.scene)).add_drawable(self._buffers[effect])
        return self._buffers[effect]

    def run(self, dt: float) -> None:
        for effect, buffer in list(self._buffers.items()):
            buffer.integrate_particles(dt)
            if not len(buffer.rows):
                get_render_list(get_context(self.scene)).remove_drawable(self._buffers.pop(effect))
        for emitter in self.scene.components(Emitter):
            state = cast(EmitterState, get_component_state(emitter))
            # The epsilon keeps rounding errors from delaying a particle that is due at this step.
            increment = emitter.rate * (dt + 1e-12) * state.is_active
            count, state.emission_accumulator = divmod(state.emission_accumulator + increment, 1)
            if count:
                emitter.burst(int(count))

    def on_switch(self) -> None:
        for buffer in self._buffers.values():
            buffer.clear()
