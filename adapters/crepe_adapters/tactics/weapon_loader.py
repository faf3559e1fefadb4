"""Loads a weapon table from a CSV or TOML file."""

import csv
import difflib
import io
import itertools
import re
import tomllib
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from crepe import PathLike, check
from crepe_adapters.tactics.text_files import read_text_file
from crepe_adapters.tactics.weapons import FIRE_MODES, Mode, Weapon

_MODE_FIELDS = ("cost", "accuracy")
_NUMERIC_COLUMNS = ("skill", "damage", "ammo", "weight", "price", "melee", "blast")
_COLUMNS = (
    "name",
    *(f"{mode}_{field}" for mode in FIRE_MODES for field in _MODE_FIELDS),
    *_NUMERIC_COLUMNS,
)
_SUMMARY_LABEL = re.compile(r"(grand_|sub_?)?totals?|sum|averages?|avg")
_MIN_SIMILARITY = 0.75
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_AMBIGUOUS_NUMBER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # a thousands or a decimal separator
_BLANK_CELLS = ("", "-", "\N{EN DASH}", "\N{EM DASH}")


class _Row(NamedTuple):
    """The unparsed values of one weapon."""

    line_number: int
    cells: dict[str, Any]
    """By column name."""


def _normalize_title(title: str) -> str:
    """Convert a title such as "Snap Cost (%)" to the column name "snap_cost"."""
    return "_".join(re.findall(r"[^\W_]+", title.lower()))


def _is_similar_word(word: str, expected: str) -> bool:
    """Match a typing error, a truncation ("acc") or an abbreviation without vowels ("dmg")."""
    is_plural_of_other_word = word.endswith("s") and word[0] != expected[0]  # "kills", for "skill"
    return not is_plural_of_other_word and (
        difflib.SequenceMatcher(None, word, expected).ratio() >= _MIN_SIMILARITY
        or (len(word) >= 3 and expected.startswith(word))
        or word == re.sub("[aeiou]", "", expected)
    )


def _resembles_column(name: str, column: str) -> bool:
    """Match a misspelling, and `column` with its words reordered, joined or added to."""
    words, expected_words = name.split("_"), column.split("_")
    if len(words) < len(expected_words):
        joined = "".join(expected_words)
        return abs(len(name) - len(joined)) <= 1 and _is_similar_word(name, joined)
    if len(words) > len(expected_words):  # stricter, so that "last edited" is not "blast"
        words = [word for word in words if word[0] in (expected[0] for expected in expected_words)]
    return all(
        any(_is_similar_word(word, expected) for word in words) for expected in expected_words
    )


def _check_columns(names: Collection[str], label: str) -> None:
    """Reject a repeated column, and an unknown one that resembles a known one that is absent."""
    absent_columns = [column for column in _COLUMNS if column not in names]
    # Such as "accuracy", in a table with no column for the accuracy of any mode.
    absent_words = {word for column in absent_columns for word in column.split("_")}.difference(
        *(column.split("_") for column in _COLUMNS if column in names)
    )
    for name, count in Counter(names).items():
        if name in _COLUMNS:
            if count > 1:
                raise ValueError(f"{label}, {name}, is duplicated")
        elif similar_columns := [
            column
            for column in absent_columns
            if _resembles_column(name, column) or (name in absent_words and name in column)
        ]:
            (suggestion,) = difflib.get_close_matches(name, similar_columns, 1, 0)
            raise ValueError(
                f"{label}, {name[:60]!r}, is unknown; is it {suggestion!r}? "
                "If not, give it a less similar name"
            )


def _find_header(text: str) -> tuple[str, int]:
    """Return the delimiter and the row index of the header.

    It is the first row with "name" and another known column, or else with "name" and any other.
    """
    fallback = None
    for delimiter in ",;\t":
        rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        for index, row in enumerate(rows):
            if len(row) > 1 and "name" in (names := set(map(_normalize_title, row))):
                if len(names.intersection(_COLUMNS)) > 1:
                    return delimiter, index
                fallback = fallback or (delimiter, index)
    if fallback is None:
        raise ValueError(f"no line is a header, with the columns {', '.join(_COLUMNS)}")
    return fallback


def _is_summary_row(name: str, row: list[str]) -> bool:
    """The label is the name; or, in a row with no name, it ends any cell ("Rifles Total")."""
    if name:
        return bool(_SUMMARY_LABEL.fullmatch(_normalize_title(name)))
    return any(_SUMMARY_LABEL.fullmatch(_normalize_title(cell).rpartition("_")[2]) for cell in row)


def _iter_csv_rows(text: str) -> Iterator[_Row]:
    delimiter, header_index = _find_header(text)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    titles = next(itertools.islice(reader, header_index, None))
    header = list(map(_normalize_title, titles))
    _check_columns(header, f"line {reader.line_num}: a column")
    for row in reader:
        pairs = zip(header, row, strict=False)
        cells = {column: cell.strip() for column, cell in pairs if column in _COLUMNS}
        if (
            _is_summary_row(cells.get("name", ""), row)
            or list(map(_normalize_title, row)) == header
        ):
            continue
        if any(
            cell.strip() and not title.strip()
            for title, cell in itertools.zip_longest(titles, row, fillvalue="")
        ):
            raise ValueError(f"line {reader.line_num}: a cell is in a column with no title")
        if any(cells.values()):
            yield _Row(reader.line_num, cells)


def _iter_toml_rows(text: str) -> Iterator[_Row]:
    line_numbers = {
        line.strip("[]\"' \t"): number for number, line in enumerate(text.splitlines(), 1)
    }
    for name, table in tomllib.loads(text).items():
        line_number = line_numbers.get(name, 1)
        label = f"line {line_number}: {name[:60]}"
        if not isinstance(table, dict | list) and _normalize_title(name) not in _COLUMNS:
            continue  # a top-level key such as `title`
        keys = [_normalize_title(key) for key in check.instance(label, table, dict)]
        cells = dict(zip(keys, table.values(), strict=True))
        for key, value in cells.items():
            if isinstance(value, dict) and any(
                _normalize_title(nested_key) in _COLUMNS
                or f"{key}_{_normalize_title(nested_key)}" in _COLUMNS
                for nested_key in value
            ):
                raise ValueError(
                    f"{label}: {key[:60]!r} is a nested table; write each weapon as one "
                    "top-level table, with keys such as snap_cost"
                )
        _check_columns(keys if "name" in keys else ["name", *keys], f"{label}: a key")
        known_cells = {key: cells[key] for key in keys if key in _COLUMNS}
        yield _Row(line_number, {"name": name} | known_cells)


def _parse_number(column: str, cell: Any) -> float:
    if not isinstance(cell, str):
        return check.number(column, cell)
    digits = cell.removesuffix("%").strip()
    if _AMBIGUOUS_NUMBER.fullmatch(digits):
        raise ValueError(
            f"{column} is {cell!r}, which could have a thousands separator or a decimal separator; "
            "write it with no separator, or with another number of decimals"
        )
    if not _NUMBER.fullmatch(digits):
        raise ValueError(check.format_error(column, "a number", cell))
    return float(digits.replace(",", "."))


def _create_weapon(cells: dict[str, Any]) -> Weapon:
    arguments: dict[str, Any] = {
        column: _parse_number(column, cell)
        for column, cell in cells.items()
        if column != "name" and cell not in _BLANK_CELLS
    }
    for mode in FIRE_MODES:
        cost, accuracy = (arguments.pop(f"{mode}_{field}", None) for field in _MODE_FIELDS)
        if (cost is None) != (accuracy is None):
            raise ValueError(f"{mode} needs both a cost and an accuracy")
        arguments[mode] = None if cost is None else Mode(cost, accuracy)
    if any(arguments[mode] for mode in FIRE_MODES):
        for column in ("damage", "ammo"):
            if column not in arguments:
                raise ValueError(f"a weapon with a fire mode needs a value in a column {column!r}")
    if "ammo" in arguments and arguments["ammo"].is_integer():
        arguments["ammo"] = int(arguments["ammo"])
    if not cells.get("name"):
        raise ValueError("the weapon has no name")
    return Weapon(cells["name"], **arguments)


def load_weapons(path: PathLike) -> dict[str, Weapon]:
    """Return the Weapons in the UTF-8 file at `path`, by name.

    A `.toml` file has a table for each weapon, and any other is CSV with a row for each. Raises
    FileNotFoundError for a missing file, and ValueError, with the line number, for an invalid one.
    """
    text = read_text_file(path)
    iter_rows = _iter_toml_rows if str(path).lower().endswith(".toml") else _iter_csv_rows
    weapons: dict[str, Weapon] = {}
    try:
        for line_number, cells in iter_rows(text):
            try:
                weapon = _create_weapon(cells)
            except (ValueError, TypeError) as error:
                raise ValueError(f"line {line_number}: {error}") from error
            if weapon.name in weapons:
                raise ValueError(f"line {line_number}: {weapon.name!r} is duplicated")
            weapons[weapon.name] = weapon
    except (ValueError, TypeError, csv.Error, RecursionError) as error:
        raise ValueError(f"cannot read the weapons in {path}: {error}") from error
    return weapons
