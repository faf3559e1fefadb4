"""Formats result rows as Markdown tables and an SVG bar chart."""

import math
from html import escape

from benchmarks.harness import Row

# The chart's dimensions, in pixels.
_ROW_HEIGHT = 18
_LABEL_WIDTH = 470
_DECADE_WIDTH = 105


def _format_quantity(value: float, unit: str) -> str:
    if unit != "s":
        return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"
    return f"{value * 1e3:,.2f} ms" if value >= 1e-3 else f"{value * 1e6:.1f} µs"


def _is_below_target(row: Row) -> bool:
    return row.target is not None and row.ratio < row.target


def _format_comparison_table(rows: list[Row]) -> list[str]:
    lines = [
        "| Workload | Baseline | crepe | Baseline cost | Ratio | Target |",
        "|---|---|--:|--:|--:|--:|",
    ]
    for row in rows:
        target = "" if row.target is None else f"{row.target:.3g}"
        cells = (
            row.name,
            row.baseline,
            _format_quantity(row.crepe_cost, row.unit),
            _format_quantity(row.baseline_cost, row.unit),
            f"{row.ratio:.2f}",
            f"{target} missed" if _is_below_target(row) else target,
        )
        lines.append(f"| {' | '.join(cells)} |")
    return lines


def _format_scaling_table(rows: list[Row]) -> list[str]:
    """Return a table with a column for each `object_count`."""
    object_counts = dict.fromkeys(row.object_count for row in rows)
    cells_by_name: dict[str, list[str]] = {}
    for row in rows:
        cell = f"{_format_quantity(row.crepe_cost, row.unit)} ({row.ratio:.2f})"
        cells_by_name.setdefault(row.name, []).append(cell)
    return [
        "| crepe (ratio) | " + " | ".join(f"{count:,} objects" for count in object_counts) + " |",
        "|---|" + "--:|" * len(object_counts),
        *(f"| {name} | {' | '.join(cells)} |" for name, cells in cells_by_name.items()),
    ]


def format_tables(rows: list[Row]) -> str:
    """Return one table of the rows without an `object_count`, and one of those with it."""
    groups = (
        (_format_comparison_table, [row for row in rows if not row.object_count]),
        (_format_scaling_table, [row for row in rows if row.object_count]),
    )
    return "\n\n".join("\n".join(format_table(group)) for format_table, group in groups if group)


def _get_chart_x(ratio: float) -> float:
    """Return the x in pixels of `ratio`, on a logarithmic axis clamped to [0.1, 1000]."""
    return round(_LABEL_WIDTH + _DECADE_WIDTH * (1 + math.log10(min(max(ratio, 0.1), 1000))), 1)


def render_chart(rows: list[Row]) -> str:
    """Return an SVG with a bar for each row's ratio, and a tick at its target."""
    rows = [row for row in rows if not row.object_count] or rows
    width = _get_chart_x(1000) + 50
    height = _ROW_HEIGHT * (len(rows) + 3)
    elements = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        ' font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="white"/>',
        '<text x="8" y="18">Baseline cost / crepe cost. Tick: target. Orange: below target.</text>',
    ]
    for ratio in (0.1, 1, 10, 100, 1000):
        x = _get_chart_x(ratio)
        elements.append(f'<path d="M{x} 24V{height}" stroke="#ccc"/>')
        elements.append(f'<text x="{x}" y="18" text-anchor="middle">{ratio:,g}</text>')
    for index, row in enumerate(rows):
        y = _ROW_HEIGHT * (index + 2)
        bar_end_x = _get_chart_x(row.ratio)
        color = "#e08a1e" if _is_below_target(row) else "#2f6fc4" if row.ratio >= 1 else "#8a93a0"
        value_x = max(bar_end_x, _get_chart_x(max(row.target or 1, 1))) + 5
        label = escape(f"{row.title} / {row.baseline}")
        elements += [
            f'<text x="{_LABEL_WIDTH - 8}" y="{y + 4}" text-anchor="end">{label}</text>',
            f'<path d="M{_get_chart_x(1)} {y}H{bar_end_x}" stroke="{color}" stroke-width="12"/>',
            f'<text x="{value_x}" y="{y + 4}">{row.ratio:.3g}</text>',
        ]
        if row.target:
            elements.append(f'<path d="M{_get_chart_x(row.target)} {y - 8}v16" stroke="black"/>')
    return "\n".join([*elements, "</svg>\n"])
