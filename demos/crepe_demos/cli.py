"""The `crepe-demo` command: lists, plays and records the demos.

A demo is a module with `build(scene)`, which creates the game, and `autoplay(scene)`, which
injects input for `SECONDS` seconds.
"""

import argparse
import enum
import importlib
import warnings
from collections.abc import Sequence
from functools import partial
from types import ModuleType

import crepe
from crepe_demos.common import Records, Report

DEMOS = (
    "artillery",
    "platformer",
    "grenades",
    "balls",
    "archery",
    "range",
    "storm",
    "demolition",
    "squad",
    "sandbox",
    "flood",
)


class _InputSource(enum.Enum):
    USER = enum.auto()
    AUTOPLAY = enum.auto()
    USER_REPLAY = enum.auto()


class _DemoController(crepe.Script):
    """Quits on Escape or after `timeout` seconds, and prints each Report if `print_reports`."""

    def __init__(self, print_reports: bool, timeout: float | None) -> None:
        self.print_reports = print_reports
        self.timeout = timeout

    def start(self) -> None:
        self.on(crepe.KeyDown, lambda event: self.scene.quit() if event.key == "escape" else None)
        if self.print_reports:
            self.on(Report, lambda report: print(f"{self.scene.time:6.2f} s  {report.text}"))
        if self.timeout is not None:
            self.after(self.timeout, self.scene.quit)


def _import_demo(name: str) -> ModuleType:
    return importlib.import_module(f"crepe_demos.{name}")


def _get_summary(demo: ModuleType) -> str:
    return (demo.__doc__ or "").splitlines()[0]


def _create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="crepe-demo", description="With no NAME, lists the demos."
    )
    parser.add_argument("name", nargs="?", choices=DEMOS, type=str.lower, metavar="NAME")
    output_group = parser.add_mutually_exclusive_group()
    output_group.add_argument("--headless", action="store_true", help="autoplay and print events")
    output_group.add_argument("--record", metavar="FILE", help="autoplay into a .gif or a .png")
    parser.add_argument("--seconds", type=float, metavar="S", help="the duration in game time")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    replay_group = parser.add_mutually_exclusive_group()
    replay_group.add_argument("--save-replay", metavar="FILE", help="record the seed and input")
    replay_group.add_argument("--replay", metavar="FILE", help="play back a saved replay")
    return parser


def _build_demo(
    scene: crepe.Scene, name: str, input_source: _InputSource, timeout: float | None = None
) -> None:
    is_interactive = input_source is _InputSource.USER
    records = Records({})
    if input_source is not _InputSource.AUTOPLAY:  # in a replay, crepe keeps the saves in memory
        store = crepe.Store("crepe-demos", name)
        records = Records(store if is_interactive else {}, store.path.with_suffix(".scene"))
    scene.spawn(_DemoController(not is_interactive, timeout), records).persistent = True
    demo = _import_demo(name)
    demo.build(scene)
    if input_source is _InputSource.AUTOPLAY:
        demo.autoplay(scene)


def _print_final_state(scene: crepe.Scene) -> None:
    print(f"Played {scene.time:g} s. State hash: {scene.state_hash()}")


def _run_headless(name: str, seconds: float, seed: int, replay_path: str | None) -> None:
    scene = crepe.Scene(seed=seed)
    # The "player" note marks an autoplay recording for `_run_replay`.
    replay = crepe.Replay.record(scene, demo=name, player="itself") if replay_path else None
    _build_demo(scene, name, _InputSource.AUTOPLAY)
    while scene.steps < round(seconds * scene.rate):  # the frames of a kill-cam run no step
        scene.advance(scene.dt)
    if replay and replay_path:
        replay.save(replay_path)
    _print_final_state(scene)


def _run_demo(options: argparse.Namespace) -> None:
    name = options.name
    demo = _import_demo(name)  # before the first Scene, which compiles the imported kernels
    seconds = demo.SECONDS if options.seconds is None else options.seconds
    crepe.check.number("--seconds", seconds, 0, 86_400)
    if options.record:
        build = partial(_build_demo, name=name, input_source=_InputSource.AUTOPLAY)
        crepe.record(build, options.record, seconds, seed=options.seed)
        print(f"Wrote {options.record}")
    elif options.headless or not crepe.has_display():
        if not options.headless:
            print(f"There is no display, so {name} plays itself.")
        _run_headless(name, seconds, options.seed, options.save_replay)
    else:
        scene = crepe.run(
            partial(
                _build_demo, name=name, input_source=_InputSource.USER, timeout=options.seconds
            ),
            f"crepe: {name}",
            save_replay=options.save_replay,
            notes={"demo": name},
            seed=options.seed,
        )
        if options.save_replay:
            _print_final_state(scene)


def _run_replay(options: argparse.Namespace) -> None:
    replay = crepe.Replay.load(options.replay)
    name = crepe.check.choice(
        "the replay's demo", replay.notes.get("demo", ""), [options.name] if options.name else DEMOS
    )
    input_source = _InputSource.AUTOPLAY if replay.notes.get("player") else _InputSource.USER_REPLAY
    build = partial(_build_demo, name=name, input_source=input_source)
    is_headless = options.headless or not crepe.has_display()
    with warnings.catch_warnings(action="ignore", category=crepe.ReplayUnverified):
        if not replay.verifiable:
            print("This replay cannot be verified: it is from another version of the simulation.")
        if is_headless:
            scene = replay.play(build)
        else:
            scene = crepe.run(build, f"crepe: {name}", replay=replay)
    _print_final_state(scene)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = _create_parser()
    options = parser.parse_args(arguments)
    if options.record and (options.replay or options.save_replay):
        parser.error("--record cannot be used with a replay")
    if options.name is None and options.replay is None:
        for name in DEMOS:
            print(f"{name:12}{_get_summary(_import_demo(name))}")
        return
    try:
        if options.replay:
            _run_replay(options)
        else:
            _run_demo(options)
    except (ValueError, OSError, crepe.DisplayError, crepe.ReplayDiverged) as error:
        parser.exit(1, f"crepe-demo: {error}\n")
    except KeyboardInterrupt:
        parser.exit(130)
