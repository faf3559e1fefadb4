"""Replay: a run's options and input, and their file format. docs/saves.md specifies the format."""

import dataclasses
import gzip
import json
import os
import warnings
import zlib
from collections.abc import Callable
from typing import Any, get_args

from crepe import check
from crepe.core.attributes import StrictAttributes
from crepe.core.context import get_context
from crepe.core.snapshot.declarations import Opaque
from crepe.errors import ReplayUnverified
from crepe.files import PathLike, validate_output_path, write_atomic
from crepe.input.controls import (
    GAMEPAD_CONTROLS,
    KEYS,
    MOUSE_BUTTONS,
    InputEvent,
    PadMove,
    check_bindable_control,
    check_device_index,
)
from crepe.persistence.replay_drivers import Binding, InputBatch, ReplayPlayer, ReplayRecorder
from crepe.physics.chipmunk.space import get_solver_id
from crepe.scene import Scene, get_game_loop, get_scene_options, get_snapshot_manager

FORMAT_VERSION = 3
SIMULATION_VERSION = 3
"""Increment this in any change after which the same input produces another `state_hash()`."""
MAX_UNCOMPRESSED_BYTES = 256 * 2**20
"""Enough for over ten hours of play."""
_FORMAT_NAME = "crepe replay"
_ENGINE_DIRECTORY = os.path.dirname(os.path.dirname(__file__))
"""A warning is attributed to the first caller outside this directory."""
_EVENT_TYPES: dict[str, Any] = {
    event_type.__name__: event_type for event_type in get_args(InputEvent)
}
_EVENT_FIELD_CHECKS: dict[str, check.Check[Any]] = {
    "key": lambda name, value: check.choice(name, value, KEYS),
    "button": lambda name, value: check.choice(name, value, MOUSE_BUTTONS),
    "control": lambda name, value: check.choice(name, value, GAMEPAD_CONTROLS),
    "position": check.vector,
    "amount": check.number,
    "value": check.fraction,
    "number": check.whole,
    "device_index": check_device_index,
    "focused": check.flag,
    "width": check.whole,
    "height": check.whole,
}
_DECODING_ERRORS = ValueError, TypeError, EOFError, RecursionError, gzip.BadGzipFile, zlib.error


@dataclasses.dataclass
class Replay(StrictAttributes, Opaque):
    """A run's scene options and input, from which a deterministic game reaches the same state."""

    # The names and the order of these fields are those of the file's keys.
    options: dict[str, Any]
    """The keyword arguments of the recorded Scene."""
    notes: dict[str, str] = dataclasses.field(default_factory=dict)
    """The game's metadata, such as the name of the level."""
    steps: int = 0
    """The number of recorded steps."""
    inputs: list[InputBatch] = dataclasses.field(default_factory=list)
    """For each batch of input: the completed steps, False if it was paused, and the events."""
    checks: dict[int, str] = dataclasses.field(default_factory=dict)
    """For each checked step, the first eight digits of `state_hash()` after it."""
    bindings: list[Binding] = dataclasses.field(default_factory=list)
    """The run's `Input.bind` calls. In playback, these override the game's arguments."""
    simulation: int = SIMULATION_VERSION
    """The simulation version with which it was recorded."""
    solver: int = dataclasses.field(default_factory=get_solver_id)
    """The id of the Chipmunk contact solver that the recording's processor ran."""

    @property
    def verifiable(self) -> bool:
        """Whether `simulation` and `solver` match this process, so that playback checks hashes."""
        return (self.simulation, self.solver) == (SIMULATION_VERSION, get_solver_id())

    @staticmethod
    def record(scene: Scene, **notes: str) -> Replay:
        """Start to record `scene`, and return the Replay, which grows as the scene runs.

        The keywords `notes` are its metadata. Raises ValueError if `scene` has objects, has been
        stepped or already has a replay.
        """
        loop = get_game_loop(check.instance("scene", scene, Scene))
        if scene.steps or scene.objects or loop.replay_driver:
            raise ValueError("only a new, empty scene can be recorded")
        notes = {key: check.text(key, note) for key, note in notes.items()}
        replay = Replay(get_scene_options(scene), notes)
        loop.replay_driver = ReplayRecorder(scene, replay)
        return replay

    def save(self, path: PathLike) -> None:
        """Write it to the file `path` atomically. Raises OSError if that cannot be written."""
        inputs = [
            (step_count, is_in_step, [_encode_event(event) for event in events])
            for step_count, is_in_step, events in self.inputs
        ]
        content = vars(self) | {"inputs": inputs, "format": _FORMAT_NAME, "version": FORMAT_VERSION}
        output_path = validate_output_path(path)
        encoded = json.dumps(content, separators=(",", ":")).encode()
        write_atomic(output_path, gzip.compress(encoded, mtime=0))

    @staticmethod
    def load(path: PathLike) -> Replay:
        """Return the Replay in the file `path`.

        Raises ValueError if the file is corrupt or has a newer format, and OSError if it cannot be
        opened.
        """
        try:
            with gzip.open(path) as file:
                encoded = file.read(MAX_UNCOMPRESSED_BYTES + 1)
            check.whole("its size", len(encoded), 0, MAX_UNCOMPRESSED_BYTES)
            return _parse_replay(json.loads(encoded))
        except KeyError as error:
            raise ValueError(f"cannot read the replay {path}: it has no {error}") from error
        except _DECODING_ERRORS as error:
            raise ValueError(f"cannot read the replay {path}: {error}") from error

    def start(self, build: Callable[[Scene], object]) -> Scene:
        """Return a new Scene, filled by `build(scene)`, that plays this replay as it is stepped.

        The scene ignores live input, and quits at the replay's end. The game's writes to a Store
        stay in memory. Warns with ReplayUnverified unless the replay is `verifiable`.
        """
        check.callback("build", build)
        if not self.verifiable:
            warning = ReplayUnverified(self._describe_mismatch())
            warnings.warn(warning, skip_file_prefixes=(_ENGINE_DIRECTORY,))
        scene = Scene(**self.options)
        loop = get_game_loop(scene)
        loop.replay_driver = ReplayPlayer(scene, self)
        loop.run_game_code(lambda: build(scene))
        return scene

    def play(self, build: Callable[[Scene], object]) -> Scene:
        """Call `start(build)`, step the scene to the replay's end with no window, and return it.

        Raises ReplayDiverged if a state hash differs from the recorded one.
        """
        scene = self.start(build)
        scene.step(self.steps)
        loop = get_game_loop(scene)
        assert loop.replay_driver is not None
        loop.run_game_code(loop.replay_driver.on_step_start)  # the input of a final pause
        return scene

    def seek(self, scene: Scene, step: int) -> None:
        """Move `scene`, which `start` returned, forwards or backwards to the end of `step`.

        From `update`, that happens once the frame has ended. Raises RuntimeError in a step,
        ValueError unless `scene` plays this replay and `step` is from 0 to `steps`, and
        SnapshotError if it must go back in a game that `Scene.create_snapshot` cannot capture.
        """
        player = get_game_loop(check.instance("scene", scene, Scene)).replay_driver
        if not (isinstance(player, ReplayPlayer) and player.replay is self):
            raise ValueError("scene is not playing this replay; pass the result of its `start`")
        step = check.whole("step", step, 0, self.steps)
        schedule = get_context(scene).schedule
        if schedule.is_running and schedule.is_in_step:
            raise RuntimeError("a replay cannot seek during one of its steps; seek from `update`")
        get_snapshot_manager(scene).call_between_steps(lambda: player.seek_step(step))

    def _describe_mismatch(self) -> str:
        cause = (
            "on a processor that runs another contact solver"
            if self.simulation == SIMULATION_VERSION
            else f"with simulation version {self.simulation}, and this is {SIMULATION_VERSION}"
        )
        return (
            f"the replay cannot be verified: it was recorded {cause}. "
            "All its input is played, but the result may differ."
        )


def _encode_event(event: InputEvent) -> tuple[Any, ...]:
    return type(event).__name__, *dataclasses.astuple(event)


def _parse_event(type_name: str, *values: Any) -> InputEvent:
    event_type = _EVENT_TYPES[check.choice("an event", type_name, _EVENT_TYPES)]
    if event_type is PadMove and len(values) == 2:  # formats 1 and 2 have one gamepad
        values = *values, 0
    arguments = [
        _EVENT_FIELD_CHECKS[field.name](field.name, value)
        for field, value in zip(dataclasses.fields(event_type), values, strict=True)
    ]
    event: InputEvent = event_type(*arguments)
    return event


def _parse_inputs(inputs: Any) -> list[InputBatch]:
    """Step counts must not decrease."""
    batches = []
    min_step_count = 0
    for step_count, is_in_step, events in check.instance("inputs", inputs, list):
        min_step_count = check.whole("the step of an input", step_count, min_step_count)
        events = [_parse_event(*event) for event in check.instance("events", events, list)]
        batches.append(InputBatch(step_count, check.flag("a step's flag", is_in_step), events))
    return batches


def _parse_binding(values: Any) -> Binding:
    if len(check.instance("a binding", values, list)) != len(Binding._fields):
        raise ValueError(check.format_error("a binding", f"[{', '.join(Binding._fields)}]", values))
    started_step_count, consumed_batch_count, action, controls = values
    return Binding(
        check.whole("a binding's step", started_step_count),
        check.whole("a binding's batch", consumed_batch_count),
        check.text("a binding's action", action),
        tuple(
            check_bindable_control("a binding's control", control)
            for control in check.instance("a binding's controls", controls, list)
        ),
    )


def _parse_replay(content: Any) -> Replay:
    check.instance("its content", content, dict)
    check.choice("its format", content["format"], [_FORMAT_NAME])
    if check.whole("its version", content["version"], 1) > FORMAT_VERSION:
        raise ValueError(f"it is of version {content['version']}, from a newer crepe")
    if content["version"] == 1:
        content = content | {"bindings": [], "simulation": 1, "solver": 0}
    options, notes, checks = (
        check.instance(key, content[key], dict) for key in ("options", "notes", "checks")
    )
    return Replay(
        options=get_scene_options(Scene(**options)),  # the constructor validates them
        notes={key: check.text("a note", note) for key, note in notes.items()},
        steps=check.whole("steps", content["steps"]),
        checks={int(step): check.text("a check", digest) for step, digest in checks.items()},
        simulation=check.whole("simulation", content["simulation"], 1),
        solver=check.whole("solver", content["solver"]),
        bindings=list(map(_parse_binding, check.instance("bindings", content["bindings"], list))),
        inputs=_parse_inputs(content["inputs"]),
    )
