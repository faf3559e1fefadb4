"""python -m benchmarks.quality [SCENE ...] [--engines ENGINE ...] [--seeds N] [--verbose]"""

import argparse
from collections.abc import Iterator

from benchmarks.quality.runner import ENGINES, SEED_COUNT, Results, run_scenes
from benchmarks.quality.scenes import SCENES


def _format_passes(results: Results, scene_names: list[str]) -> str:
    passes = [result.passed for (name, _), result in results.items() if name in scene_names]
    return f"{sum(passes)}/{len(passes)}"


def _format_table(results: dict[str, Results], scene_names: list[str]) -> Iterator[str]:
    yield f"| Scene | {' | '.join(results)} |"
    yield "|---|" + "--:|" * len(results)
    for label, names in [*((name, [name]) for name in scene_names), ("Total", scene_names)]:
        cells = (_format_passes(engine_results, names) for engine_results in results.values())
        yield f"| {label} | {' | '.join(cells)} |"


def _format_failures(results: dict[str, Results]) -> Iterator[str]:
    for engine, engine_results in results.items():
        for (name, seed), result in engine_results.items():
            if not result.passed:
                yield f"- {engine}, {name}, seed {seed}: {result.measurement}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality")
    parser.add_argument(
        "scenes", nargs="*", choices=SCENES, metavar="SCENE", help=", ".join(SCENES)
    )
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=list(ENGINES))
    parser.add_argument(
        "--seeds", type=int, default=SEED_COUNT, metavar="N", help="variations of each scene"
    )
    parser.add_argument("--verbose", action="store_true", help="list each failure's measurement")
    options = parser.parse_args()
    if options.seeds < 1:
        parser.error(f"--seeds must be at least 1, got {options.seeds}")
    names = options.scenes or list(SCENES)
    results = {engine: run_scenes(names, engine, options.seeds) for engine in options.engines}
    print(*_format_table(results, names), sep="\n")
    if {"crepe", "box2d"} <= results.keys():
        failure_count = sum(
            result.passed and not results["crepe"][key].passed
            for key, result in results["box2d"].items()
        )
        print(f"\nVariations that Box2D passes and crepe fails: {failure_count}")
    if options.verbose:
        print("", *_format_failures(results), sep="\n")


if __name__ == "__main__":
    main()
