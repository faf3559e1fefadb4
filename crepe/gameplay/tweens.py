"""Tweens: eased interpolation of number, vector and colour attributes, in the fixed step."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from crepe import check
from crepe.core.attributes import StrictAttributes, is_reserved_name
from crepe.core.callbacks import is_built_in_callback
from crepe.core.component import Component
from crepe.core.game_object import GameObject, get_node
from crepe.core.saved_fields import SavedField
from crepe.core.schedule import Stage
from crepe.core.system import System
from crepe.graphics.colors import Color, check_color
from crepe.scene import Scene
from crepe.vec import Vec2

type EasingFunction = Callable[[float], float]

_EASING_FUNCTIONS: dict[str, EasingFunction] = {
    "linear": lambda t: t,
    "in": lambda t: t * t,
    "out": lambda t: 1 - (1 - t) ** 2,
    "smooth": lambda t: (1 - math.cos(math.pi * t)) / 2,
    "back": lambda t: 1 + 2.7 * (t - 1) ** 3 + 1.7 * (t - 1) ** 2,
}
_MIN_PRUNE_THRESHOLD = 64


class Track(NamedTuple):
    """The first and last value of one attribute: two numbers, Vec2s or Colors."""

    start: Any
    end: Any


def _create_track(name: str, start: Any, end: Any) -> Track:
    """Validate `end`, and convert it to the type of `start`, the attribute's current value."""
    if isinstance(start, Color):
        return Track(start, check_color(name, end))
    if isinstance(start, Vec2):
        return Track(start, check.vector(name, end))
    check.number(f"the current value of {name}", start)
    return Track(start, check.number(name, end))


def _interpolate_values(start: Any, end: Any, fraction: float) -> Any:
    """`fraction` may be outside 0 to 1, so the channels of a colour are clamped."""
    if isinstance(start, Color):
        channels = (round(a + (b - a) * fraction) for a, b in zip(start, end, strict=True))
        return Color(*(min(max(channel, 0), 255) for channel in channels))
    return start + (end - start) * fraction


def _check_ease(name: str, value: Any) -> str:
    return check.choice(name, value, _EASING_FUNCTIONS)


def _check_track(name: str, value: Any) -> Track:
    return _create_track(name, *check.instance(name, value, tuple))


class TweenState:
    """The engine's side of a Tween."""

    saved_fields = (
        SavedField("owner", check.of_type(GameObject), "owner"),
        SavedField("target", check.of_type(object), "target"),
        SavedField(
            "tracks",
            check.dict_of(check.text, _check_track),
            "tracks",
            read=lambda self: {name: tuple(track) for name, track in self.tracks.items()},
        ),
        SavedField("step_count", lambda name, value: check.whole(name, value, 1), "step_count"),
        SavedField("elapsed_steps", check.whole, "elapsed_steps"),
        SavedField("ease", _check_ease),
        SavedField("then", check.optional(check.callback), "on_complete"),
        SavedField("is_from_frame", check.flag, "is_from_frame", default=False),
    )

    def __init__(
        self,
        target: GameObject | Component,
        tracks: dict[str, Track],
        step_count: int,
        ease: str,
        on_complete: Callable[[], object] | None,
    ) -> None:
        self.owner = target if isinstance(target, GameObject) else target.owner
        self.tracks = tracks
        """By attribute name. It is empty once the tween is complete or cancelled."""
        self.target = target
        self.step_count = step_count
        self.elapsed_steps = 0
        self._ease = ease
        self.is_from_frame = get_node(self.owner).context.schedule.is_in_frame
        """Frames are not deterministic, so a tween that one has started is not hashed."""
        self.on_complete = on_complete

    @property
    def is_active(self) -> bool:
        return bool(self.tracks) and self.owner.alive

    def advance_step(self) -> None:
        self.elapsed_steps += 1
        is_complete = self.elapsed_steps == self.step_count
        fraction = _EASING_FUNCTIONS[self._ease](self.elapsed_steps / self.step_count)
        tracks = self.tracks
        self.tracks = {}  # so that the tween ends if a setter raises
        for name, (start, end) in tracks.items():
            value = end if is_complete else _interpolate_values(start, end, fraction)
            setattr(self.target, name, value)
        if not is_complete:
            self.tracks = tracks
        elif (on_complete := self.on_complete) is not None and (
            get_node(self.owner).context.runs_game_code or is_built_in_callback(on_complete)
        ):
            on_complete()

    def finish_loading(self) -> None:
        """A file must not use a tween to assign the engine's private attributes."""
        if not isinstance(self.target, GameObject):
            check.instance("target", self.target, Component)
        for name in self.tracks:
            if name.startswith("_") and is_reserved_name(type(self.target), name):
                raise ValueError(
                    f"a tween cannot assign {name!r} of a {type(self.target).__name__}"
                )


class Tween(StrictAttributes):
    """The handle of a running interpolation, which `tween` returns."""

    saved_fields = (SavedField("state", check.of_type(TweenState)),)

    def __init__(self, state: TweenState) -> None:
        """Internal: call `tween`."""
        self._state = state

    @property
    def active(self) -> bool:
        """False once it is complete, cancelled or fully replaced, or its object is destroyed."""
        state = self._state
        return state.is_active and state.owner.scene.system(TweenSystem).has_tween(state)

    def cancel(self) -> None:
        """Stop it. The attributes keep their current values, and `then` is not called."""
        self._state.tracks = {}


class TweenSystem(System):
    stage = Stage.SCRIPTS

    saved_fields = (SavedField("tweens", check.list_of(check.of_type(TweenState))),)

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._tweens_by_attribute: dict[tuple[int, str], TweenState] = {}
        """The key is the `id` of the target, and the attribute's name."""
        self._prune_threshold = _MIN_PRUNE_THRESHOLD

    def add_tween(self, state: TweenState) -> None:
        """Register `state`, and remove its attributes from the earlier tweens of its target."""
        if len(self._tweens_by_attribute) > self._prune_threshold:
            self._prune_inactive_tweens()  # `run` is not called while the scene is paused
        for name in state.tracks:
            key = id(state.target), name
            if previous_state := self._tweens_by_attribute.get(key):
                previous_state.tracks.pop(name, None)
            self._tweens_by_attribute[key] = state

    def has_tween(self, state: TweenState) -> bool:
        """False for one that is newer than a snapshot that has been restored."""
        keys = [(id(state.target), name) for name in state.tracks]
        return state in map(self._tweens_by_attribute.get, keys)

    def _prune_inactive_tweens(self) -> None:
        self._tweens_by_attribute = {
            key: state for key, state in self._tweens_by_attribute.items() if state.is_active
        }
        self._prune_threshold = 2 * len(self._tweens_by_attribute) + _MIN_PRUNE_THRESHOLD

    def run(self, dt: float) -> None:
        self._prune_inactive_tweens()
        for state in dict.fromkeys(self._tweens_by_attribute.values()):
            if state.is_active and state.owner.active:
                state.advance_step()

    def hash_state(self) -> object:
        """The values are omitted, since a camera's or a drawable's may come from a frame."""
        return [
            (state.step_count, state.elapsed_steps, list(state.tracks))
            for state in self._tweens
            if not state.is_from_frame
        ] or None

    @property
    def _tweens(self) -> list[TweenState]:
        return [
            state for state in dict.fromkeys(self._tweens_by_attribute.values()) if state.is_active
        ]

    @_tweens.setter
    def _tweens(self, states: list[TweenState]) -> None:
        self._tweens_by_attribute = {}
        for state in states:
            self.add_tween(state)


def tween(
    target: GameObject | Component,
    seconds: float,
    *,
    ease: str = "smooth",
    then: Callable[[], object] | None = None,
    **goals: Any,
) -> Tween:
    """Interpolate attributes of the object or component `target` over `seconds`; return the Tween.

    Each keyword in `goals` is the name of a number, vector or colour attribute, with its end value.
    `seconds` is rounded to a number of fixed steps, at least 1. `ease` is the easing function:
    "linear", "in", "out", "smooth" (in and out) or "back" (which overshoots). `then` is called with
    no arguments on completion. It replaces any earlier tween of the same attribute, and is
    suspended while the object is inactive. Raises TypeError if there are no `goals`.
    """
    if isinstance(target, GameObject):
        owner = target
    else:
        owner = check.instance("target", target, Component).owner
    get_node(owner).require_alive()
    step_count = max(round(check.non_negative("seconds", seconds) * owner.scene.rate), 1)
    ease = _check_ease("ease", ease)
    on_complete = None if then is None else check.callback("then", then)
    if not goals:
        raise TypeError("tween needs an attribute and its end value, such as position=(1, 2)")
    tracks = {name: _create_track(name, getattr(target, name), end) for name, end in goals.items()}
    state = TweenState(target, tracks, step_count, ease, on_complete)
    owner.scene.system(TweenSystem).add_tween(state)
    return Tween(state)
