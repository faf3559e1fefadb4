"""Parses the arguments of the `crepe` command."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from crepe.cli.game_script import GameScript
from crepe.cli.new_project import create_project
from crepe.errors import DisplayError
lazy from crepe.cli.live_reload import run_with_reload


def _create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="crepe", description="Create and run crepe games.")
    commands = parser.add_subparsers(dest="command", required=True)
    new_parser = commands.add_parser("new", help="write a small game, with assets and a test")
    new_parser.add_argument("directory", type=Path, help="a new or empty directory")
    run_parser = commands.add_parser("run", help="run a game's script")
    run_parser.add_argument("file", type=Path, help="the script that calls crepe.run")
    run_parser.add_argument(
        "--reload",
        action="store_true",
        help="when its code or assets change, load them and replay the input so far",
    )
    run_parser.add_argument("arguments", nargs="*", help="the script's own arguments, after --")
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    parser = _create_parser()
    options = parser.parse_args(arguments)
    if options.command == "new":
        try:
            create_project(options.directory)
        except OSError as error:
            sys.exit(f"crepe: {error}")
        print(f"Play it with: crepe run {options.directory / 'game.py'} --reload")
        return
    if not options.file.is_file():
        parser.error(f"{options.file} is not a file")
    script = GameScript(options.file, options.arguments)
    try:
        if options.reload:
            run_with_reload(script)
        else:
            script.execute_code()
    except DisplayError as error:
        sys.exit(f"crepe: {error}")
