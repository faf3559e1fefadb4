"""python -m benchmarks [NAME ...] [--json FILE] [--chart FILE]"""

import argparse
import json
import sys
from pathlib import Path

from benchmarks import (
    api_calls,
    battle,
    bullets,
    engine,
    explosions,
    gameplay,
    hitches,
    joints,
    liquid,
    memory_growth,
    report,
    snapshots,
    tactics,
    trajectories,
)
from benchmarks.harness import Row
from benchmarks.quality import runner as quality

BENCHMARKS = (
    engine.BENCHMARKS
    | trajectories.BENCHMARKS
    | bullets.BENCHMARKS
    | explosions.BENCHMARKS
    | hitches.BENCHMARKS
    | gameplay.BENCHMARKS
    | tactics.BENCHMARKS
    | joints.BENCHMARKS
    | liquid.BENCHMARKS
    | snapshots.BENCHMARKS
    | battle.BENCHMARKS
    | memory_growth.BENCHMARKS
    | api_calls.BENCHMARKS
    | quality.BENCHMARKS
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the ratios to FILE")
    parser.add_argument(
        "--chart",
        type=Path,
        metavar="FILE",
        default=Path("benchmarks.svg"),
        help="the output path of the SVG chart (default: %(default)s)",
    )
    options = parser.parse_args()
    for unknown_name in set(options.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {unknown_name!r}; choose from {', '.join(BENCHMARKS)}")
    names = options.names or list(BENCHMARKS)
    rows: list[Row] = []
    for number, name in enumerate(names, 1):
        print(f"[{number} of {len(names)}] {name}", file=sys.stderr)
        for row in BENCHMARKS[name]():
            print(f"  {row.title} / {row.baseline}: {row.ratio:.2f}", file=sys.stderr)
            rows.append(row)
    print(report.format_tables(rows))
    options.chart.write_text(report.render_chart(rows), encoding="utf-8")
    print(f"The chart is in {options.chart}", file=sys.stderr)
    if options.json:
        results = [
            {"name": row.title, "peer": row.baseline, "ratio": row.ratio, "target": row.target}
            for row in rows
        ]
        options.json.write_text(json.dumps(results, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
