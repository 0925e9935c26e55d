"""Rows of a word, a context and perhaps a count, reduced to tabs between their fields."""

import math
import re
from collections.abc import Iterator
from io import BufferedReader
from itertools import chain

from wv_cli.corpus.sources.source import Source
from wv_cli.io.columns import Columns
from wv_cli.io.decoding import decoded, whole_lines
from wv_cli.io.opening import BLOCK_CHARACTERS
from wv_cli.io.output import content_suffix
from wv_cli.io.signatures import PARQUET
from wv_cli.io.table import Table
from wv_cli.io.table_sample import TableRow
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.wording import as_cell, some_of
from wv_cli.settings.reading import SPACES

ROW_FORMAT = (
    "a word, a context and perhaps a count (see `columns` and `delimiter`); leave out `pairs` for "
    "running text"
)
_ROLES = [("word", "context"), ("target", "context"), ("source", "target"), ("user", "item")]
_COLUMNS = Columns(
    headers=[
        *((*roles, count) for roles in _ROLES for count in ("count", "weight", "value")),
        *_ROLES,
        ("user_id", "item_id"),
    ],
    most=3,
    number_place=2,
    raw_tokens=True,
)
_OTHER_SPACE = re.compile(r"[^\S\t\n]")


def _as_written(block: str, table: Table) -> str | None:
    """Return the block with tabs, if that takes no more than replacing its delimiter."""
    delimiter = table.delimiter
    if table.chooses_columns or (table.layout.quoted and '"' in block):
        return None
    if delimiter == SPACES:
        block = block.replace(" ", "\t") if block.isascii() else _OTHER_SPACE.sub("\t", block)
    elif (
        " " in block
        or not (block.isascii() or _OTHER_SPACE.search(block) is None)
        or (delimiter != "\t" and "\t" in block)
    ):
        return None
    else:
        block = block.replace(delimiter, "\t")
        if "\t\t" in block or "\n\t" in block or block.startswith("\t"):
            return None
    is_guarded = table.is_guarded and (block.startswith("'") or "\n'" in block or "\t'" in block)
    is_wider = table.headings and block.count("\t") > block.count("\n") * (table.layout.width - 1)
    return None if is_guarded or is_wider else block


def _line_of(row: TableRow, table: Table) -> str:
    cells = row.cells
    if "" in cells:
        raise table.error(row, f"a field is empty; expected {ROW_FORMAT}")
    if len(cells) == 3 and table.decimal_mark != "." and not cells[2].isdecimal():
        if math.isnan(count := table.number(cells[2])):
            raise table.error(
                row, f"expected a count, written as 1670 or 0,5, and found {some_of(cells[2:])}"
            )
        cells = [*cells[:2], repr(count)]
    line = "\t".join(cells)
    return line if line.count("\t") < len(cells) else "\t".join(map(as_cell, cells))


def _with_tabs(block: str, table: Table, first_number: int) -> str:
    """Return as many lines as were given, so that their numbers hold."""
    has_odd_counts = table.decimal_mark != "." and re.search(r"[.,]\d", block)
    if not (has_odd_counts or table.may_repeat_header(block)):
        if (text := _as_written(block, table)) is not None:
            return text
        if (columns := table.plain_columns(block)) is not None:
            return "\n".join(map("\t".join, zip(*columns, strict=True))) + "\n"
    lines = block.split("\n")
    written = [""] * len(lines)
    for row in table.rows(lines, first_number):
        written[row.number - first_number] = _line_of(row, table)
    return "\n".join(written)


class Pairs(Source):
    separators = b"\t\n"
    lists_pairs = True

    def read(self, stream: BufferedReader, name: str) -> Iterator[bytes]:
        """What stands above the first row is left blank, so that line numbers hold."""
        if re.match(PARQUET, stream.peek(8)) or content_suffix(name) in (".json", ".jsonl"):
            raise DataError(
                f"{name}: `pairs` reads text or CSV, and not JSON or Parquet; convert it to .tsv"
            )
        blocks = whole_lines(
            decoded(stream, name, self.options), name, BLOCK_CHARACTERS, ROW_FORMAT
        )
        lines = next(blocks, "").split("\n")
        table = Table(lines, name, _COLUMNS, self.options)
        table.announce()
        number = table.first_line
        above = "\n" * (number - 1)
        for block in chain(["\n".join(lines[number - 1 :])], blocks):
            yield (above + _with_tabs(block, table, number)).encode("utf-8", "replace")
            number, above = number + block.count("\n"), ""
