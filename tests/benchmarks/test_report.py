from xml.etree import ElementTree

import numpy as np

from benchmarks import report
from benchmarks.harness import Row

ROWS = [
    Row("Step", "a & b", np.float64(0.002), np.float64(0.003), 2),
    Row("Memory", "budget", 250, 500, 1, "bytes"),
    Row("Read", "a", 1e-6, 4e-6, None, object_count=1000),
]


def test_format_tables_marks_ratio_below_target_as_missed():
    lines = report.format_tables(ROWS).splitlines()
    assert "| Step | a & b | 2.00 ms | 3.00 ms | 1.50 | 2 missed |" in lines


def test_format_tables_uses_unit_of_row():
    lines = report.format_tables(ROWS).splitlines()
    assert "| Memory | budget | 250 bytes | 500 bytes | 2.00 | 1 |" in lines


def test_format_tables_puts_row_with_object_count_in_scaling_table():
    assert "| Read | 1.0 µs (4.00) |" in report.format_tables(ROWS).splitlines()


def test_render_chart_returns_valid_xml_with_label_and_ratio_of_each_row():
    texts = set(ElementTree.fromstring(report.render_chart(ROWS)).itertext())
    assert {"Step / a & b", "1.5", "Memory / budget", "2"} <= texts
