"""Rows: a table on a terminal, tab-separated in a pipe, or in the format that a name chooses."""

import json
import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, BinaryIO, cast

from wv_cli.formats import BY_SUFFIX, FOREIGN
from wv_cli.io.decoding import word_bytes
from wv_cli.io.output import content_suffix, open_output
from wv_cli.io.paths import STANDARD_STREAM
from wv_cli.io.spreadsheets import guarded_cell
from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.runtime.wording import as_cell, printable

Cell = str | int | float | list[str] | None
Row = Sequence[Cell]
ROW_FORMATS = ("csv", "tsv", "jsonl", "parquet")
_ROWS_PER_WRITE = 2000
_ROWS_PER_GROUP = 200_000  # of Parquet
_to_json = json.JSONEncoder(ensure_ascii=False).encode


class PValue(float):
    """Six decimals would show a small one as 0, so that gets three significant digits."""

    @property
    def is_small(self) -> bool:
        return 0 < self < 1e-4


def _text(cell: Cell) -> str:
    if isinstance(cell, str):
        return as_cell(cell)
    if isinstance(cell, list):
        return as_cell(", ".join(cell))
    if isinstance(cell, PValue) and cell.is_small:
        return f"{cell:.2e}"
    if isinstance(cell, float):
        digits = f"{cell:.6f}"
        return "0.000000" if digits == "-0.000000" else digits
    return "" if cell is None else str(cell)


def _column_text(cells: Sequence[Cell]) -> Iterable[str]:
    """Return `_text` of each cell. A column of one kind is done at once, which is much quicker."""
    kinds = set(map(type, cells))
    if kinds == {float}:
        return ("%.6f " * len(cells) % tuple(cells)).replace("-0.000000", "0.000000").split()
    if kinds == {str}:
        words = cast(Sequence[str], cells)
        if as_cell(joined := "".join(words)) == joined:
            return words
    return map(str if kinds == {int} else _text, cells)


def _json_cell(cell: Cell) -> Cell:
    if isinstance(cell, PValue) and cell.is_small:
        return float(_text(cell))
    if isinstance(cell, float):
        return round(cell, 6) + 0.0 if math.isfinite(cell) else None  # JSON has no nan
    return cell


def json_object(columns: Sequence[str], row: Row) -> dict[str, Cell]:
    """A row may lack its last cells."""
    return dict(zip(columns[: len(row)], map(_json_cell, row), strict=True))


def _json_column(cells: Sequence[Cell]) -> Iterable[str]:
    kinds, alike = set(map(type, cells)), cast(Sequence[Any], cells)
    if kinds == {str}:
        return map(json.encoder.encode_basestring, alike)
    if kinds == {int} or (kinds == {float} and math.isfinite(sum(alike))):
        return map(repr, alike if kinds == {int} else [round(cell, 6) + 0.0 for cell in alike])
    return map(_to_json, map(_json_cell, cells))


def _json_lines(columns: Sequence[str], rows: Sequence[Row]) -> str:
    """Whole rows are spelled a column at a time, which is much quicker."""
    if set(map(len, rows)) != {len(columns)}:
        return "".join(_to_json(json_object(columns, row)) + "\n" for row in rows)
    members = ", ".join(_to_json(name).replace("%", "%%") + ": %s" for name in columns)
    texts = zip(*map(_json_column, zip(*rows, strict=True)), strict=True)
    return "".join(map(f"{{{members}}}\n".__mod__, texts))


def _json_bytes(lines: str) -> bytes:
    return lines.encode("utf-8", "backslashreplace")  # stray bytes as \udcXX


def _print_table(columns: Sequence[str], rows: Sequence[Row]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD)
    for name, cell in zip(columns, rows[0], strict=True):
        table.add_column(
            name, justify="left" if isinstance(cell, str | list) else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(printable(_text(cell))) for cell in row))
    Console().print(table)


def _batches(rows: Iterable[Row], size: int) -> Iterator[list[Row]]:
    remaining = iter(rows)
    return iter(lambda: list(islice(remaining, size)), [])


def _csv_line(row: Row) -> str:
    return ",".join(guarded_cell(c) if isinstance(c, str) else _text(c) for c in row) + "\n"


def _write_parquet(
    columns: Sequence[str], kinds: Sequence[type], rows: Iterable[Row], file: BinaryIO, codec: str
) -> None:
    import pyarrow as arrow

    by_kind = {str: arrow.string(), float: arrow.float64(), list: arrow.list_(arrow.string())}
    types = [by_kind[kind] for kind in kinds]
    named = (
        {"schema": arrow.schema(zip(columns, types, strict=True))}
        if kinds
        else {"names": list(columns)}
    )
    tables = (
        arrow.table(list(map(list, zip(*batch, strict=True))), **named)
        for batch in _batches(rows, _ROWS_PER_GROUP)
    )
    write_parquet_tables(tables, arrow.table([[] for _ in columns], **named), file, codec)


def write_parquet_tables(
    tables: Iterable[Any], empty: Any, file: BinaryIO, codec: str = "snappy"
) -> None:
    """Write PyArrow's tables one after another, or `empty` if there are none."""
    from pyarrow import parquet

    try:
        first = next(tables := iter(tables), empty)
        with parquet.ParquetWriter(file, first.schema, compression=codec) as writer:
            for table in chain([first], tables):
                writer.write_table(table)
    except UnicodeError as error:
        raise DataError("Parquet cannot hold words that are not UTF-8; name a .csv file") from error


def cell_bytes(column: str, cells: Sequence[Cell], format: str | None) -> list[bytes]:
    """Return each cell as it stands in a line of `write_rows`; in JSON, after its name."""
    if format == "jsonl":
        name = _to_json(column)
        return [_json_bytes(f"{name}: {text}") for text in _json_column(cells)]
    if format == "csv":
        return [word_bytes(_csv_line([cell]))[:-1] for cell in cells]
    return word_bytes("\n".join(_column_text(list(cells)))).split(b"\n")


def check_text_name(output: str, others: str = "") -> None:
    """Refuse a name that promises anything but plain text."""
    if (suffix := content_suffix(output)) in {*BY_SUFFIX, *FOREIGN}:
        raise OptionError(
            f"cannot write {output}: this command writes no {suffix} format; end the name in "
            f".txt{others}"
        )


def row_format(output: str, as_json: bool) -> str | None:
    """Return csv, tsv, jsonl or parquet, if the name or `--json` chooses one.

    Call it before any work.
    """
    named = content_suffix(output)[1:]
    if named not in ROW_FORMATS:
        if not (as_json and named in ("json", "ndjson")):
            check_text_name(output, ", .tsv, .csv, .jsonl or .parquet")
        return "jsonl" if as_json else None
    if as_json and named != "jsonl":
        raise OptionError(f"`json` and the name {output} ask for different formats")
    return named


def write_rows(
    columns: Sequence[str],
    batches: Iterable[Sequence[Row]],
    file: BinaryIO,
    format: str | None,
    separator: str | None = None,
    kinds: Sequence[type] = (),
    codec: str | None = None,
) -> None:
    """Parquet needs the `kinds` of columns that may begin with None: str, float or list."""
    if format == "parquet":
        _write_parquet(columns, kinds, chain.from_iterable(batches), file, codec or "snappy")
        return
    if format == "csv":
        file.write(word_bytes(_csv_line(columns)))
    for batch in batches:
        if format == "csv":
            file.write(word_bytes("".join(map(_csv_line, batch))))
        elif format == "jsonl":
            file.write(_json_bytes(_json_lines(columns, batch)))
        else:
            texts = zip(*map(_column_text, zip(*batch, strict=True)), strict=True)
            file.write(word_bytes("\n".join(map((separator or "\t").join, texts)) + "\n"))


def print_rows(
    columns: Sequence[str],
    rows: Iterable[Row],
    *,
    as_json: bool = False,
    output: str = STANDARD_STREAM,
    separator: str | None = None,
    kinds: Sequence[type] = (),
) -> None:
    """Write rows and flush them. Scores must be Python floats, which get six decimals.

    The name of the output chooses the format, unless a `separator` is given.
    """
    format = None if separator else row_format(output, as_json)
    batches = _batches(rows, _ROWS_PER_WRITE)
    with open_output(output) as file:
        if output == STANDARD_STREAM and not format and sys.stdout.isatty():
            for batch in batches:
                _print_table(columns, batch)
        else:
            write_rows(columns, batches, file, format, separator, kinds)
