"""Standard output: a table on a terminal, tab-separated rows in a pipe, or JSON Lines."""

import json
import math
import sys
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import cast

from wv_cli.io.decoding import word_bytes
from wv_cli.io.output import open_output
from wv_cli.io.paths import STANDARD_STREAM
from wv_cli.runtime.wording import as_cell, printable

Cell = str | int | float | None
Row = Sequence[Cell]
_ROWS_PER_WRITE = 2000


def _text(cell: Cell) -> str:
    if isinstance(cell, str):
        return as_cell(cell)
    if isinstance(cell, float):
        digits = f"{cell:.6f}"
        return "0.000000" if digits == "-0.000000" else digits
    return "" if cell is None else str(cell)


def _column_text(cells: Sequence[Cell]) -> Iterable[str]:
    """`_text` of each cell. A column of one kind is done at once, which is much quicker."""
    kinds = set(map(type, cells))
    if kinds == {float}:
        return ("%.6f " * len(cells) % tuple(cells)).replace("-0.000000", "0.000000").split()
    if kinds == {str}:
        words = cast(Sequence[str], cells)
        if as_cell(joined := "".join(words)) == joined:
            return words
    return map(str if kinds == {int} else _text, cells)


def _json_cell(cell: Cell) -> Cell:
    if isinstance(cell, float):
        return round(cell, 6) + 0.0 if math.isfinite(cell) else None  # JSON has no nan
    return cell


def json_object(columns: Sequence[str], row: Row) -> dict[str, Cell]:
    return dict(zip(columns, map(_json_cell, row), strict=True))


def _json_line(columns: Sequence[str], row: Row) -> str:
    return json.dumps(json_object(columns, row), ensure_ascii=False) + "\n"


def _print_table(columns: Sequence[str], rows: Sequence[Row]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD)
    for name, cell in zip(columns, rows[0], strict=True):
        table.add_column(
            name, justify="left" if isinstance(cell, str) else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(printable(_text(cell))) for cell in row))
    Console().print(table)


def print_rows(
    columns: Sequence[str],
    rows: Iterable[Row],
    *,
    as_json: bool = False,
    output: str = STANDARD_STREAM,
    separator: str = "\t",
) -> None:
    """Write rows and flush them. Scores must be Python floats, which get six decimals."""
    as_table = output == STANDARD_STREAM and not as_json and sys.stdout.isatty()
    remaining = iter(rows)
    with open_output(output) as file:
        while batch := list(islice(remaining, _ROWS_PER_WRITE)):
            if as_table:
                _print_table(columns, batch)
            elif as_json:
                lines = "".join(_json_line(columns, row) for row in batch)
                file.write(lines.encode("utf-8", "backslashreplace"))  # stray bytes as \udcXX
            else:
                texts = zip(*map(_column_text, zip(*batch, strict=True)), strict=True)
                file.write(word_bytes("\n".join(map(separator.join, texts)) + "\n"))
