"""Rows in JSON are what Python's `json` writes, however they are spelled."""

import io
import json
import math

from hypothesis import given
from hypothesis import strategies as st

from wv_cli.cli.rows import write_rows

COLUMNS = ["100%", "é", "n", "mixed"]
CELLS = st.text(), st.floats(), st.integers(), st.none() | st.floats() | st.lists(st.text())


def rounded(cell):
    if not isinstance(cell, float):
        return cell
    return round(cell, 6) + 0.0 if math.isfinite(cell) else None


@given(st.lists(st.tuples(*CELLS)), st.booleans())
def test_json_rows(rows, is_ragged):
    rows += [("short",)] * is_ragged
    write_rows(COLUMNS, [rows], file := io.BytesIO(), "jsonl")
    objects = (dict(zip(COLUMNS, map(rounded, row), strict=False)) for row in rows)
    expected = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in objects)
    assert file.getvalue().decode() == expected
