"""The records of a CSV or TSV file."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

from wv_cli.io.dialect import Cells, RowBatch
from wv_cli.io.fields import NULLS, Columnar
from wv_cli.io.layout import Layout, places_of
from wv_cli.io.table_sample import trimmed
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import some_of

_SAMPLED_LINES = 1000
NUMBER = re.compile(r"[-+]?\d[\d.:/-]*")  # or a date


class _Shape(NamedTuple):
    """The row that says how many fields a record has, and where the wanted ones stand."""

    line: int
    cells: Cells
    places: list[int]


class DelimitedRecords:
    def __init__(self, lines: list[str], name: str, layout: Layout) -> None:
        self._lines, self.name, self._layout = lines, name, layout
        self.delimiter, self.first_line = layout.delimiter, layout.first_line
        self.headings, self._places = trimmed(layout.headings), layout.places

    def records(self, blocks: Iterator[str]) -> Iterator[Columnar]:
        """The `fields` of every row, streamed. `blocks` holds the whole file, the sample too."""
        if above := self._layout.titles:
            log.info(f"{self.name}: skipped {some_of(above, 3)}, above the row that has the fields")
        dialect = self._layout.dialect
        top = self.first_line - bool(self.headings)
        shape = _Shape(top, dialect.cells(self._lines[top - 1]), self._places)
        names = [self.headings[place] for place in self._places] if self.headings else []
        known = {name.casefold() for name in self.headings if name}
        numeric: set[str] | None = None
        for batch in dialect.rows(blocks, self.name, self.first_line - 1, len(shape.cells)):
            numbers, rows, places = batch.numbers, batch.cells, shape.places
            if numeric is None and rows:
                numeric = _numeric_columns(self.headings, rows[:_SAMPLED_LINES])
            counted = [at for at, name in enumerate(shape.cells) if name.strip() in (numeric or ())]
            if (
                set(map(len, rows)) != {len(shape.cells)}
                or (names and names[0] in chain(*rows))
                or any(cell.strip().casefold() in known for cell in {row[0][:100] for row in rows})
                or any(row[at] == shape.cells[at] for at in counted for row in rows)
            ):
                numbers, rows, places = [], [], list(range(len(places)))
                for at, (number, cells) in enumerate(zip(batch.numbers, batch.cells, strict=True)):
                    if names and (found := self._places_under(cells, names, known)):
                        shape = _Shape(number, cells, found)
                    elif numeric and _is_other_header(cells, shape.cells, numeric):
                        raise self.error(
                            number,
                            f"{some_of(cells)} seems to be another header than that on line "
                            f"{shape.line}; give the joined files the same headings",
                        )
                    elif (values := self._values(batch, at, shape)) is not None:
                        numbers.append(number)
                        rows.append(values)
            columns = [[row[place] for row in rows] for place in places]
            yield Columnar(columns, numbers, f"{self.name}, line", partial(_text, batch, numbers))

    def _places_under(self, cells: Cells, names: Cells, known: set[str]) -> list[int]:
        """Where `cat` has joined files: the places of the fields, if this is a later header."""
        if len(self.headings) == 1:  # nothing tells it from a value
            return []
        if len(known) > 1 and len(known & {cell[:100].strip().casefold() for cell in cells}) < 2:
            return []
        if (cells := trimmed([cell.strip() for cell in cells])) == self.headings:
            return self._places
        is_data = len(known) < 2 or any(c.isdecimal() and c not in known for c in cells)
        return [] if is_data else places_of(names, cells, numbers_are_names=True)

    def _values(self, batch: RowBatch, at: int, shape: _Shape) -> Cells | None:
        cells, width = batch.cells[at], len(shape.cells)
        if (
            len(cells) < width
            and self.delimiter == "\t"
            and batch.text(at).count("\t") == width - 1
        ):
            cells = batch.text(at).rstrip("\n").split("\t")  # stray quotes had joined two fields
        if not "".join(cells).strip() and len(cells) != width:
            # In a table of one column, a blank line is an empty field.
            return [""] * len(shape.places) if width == 1 else None
        needed = max(len(trimmed(shape.cells[:])) if self.headings else 0, max(shape.places) + 1)
        # Without a header a row may have more columns, unless they are clauses of its last one.
        has_extra = "".join(cells[width:]).strip() and (
            self.headings
            or (width - 1 in shape.places and f"{self.delimiter} {cells[width]}" in batch.text(at))
        )
        if len(cells) < needed or has_extra:
            fix = f"; name every column in the header, and quote fields with {self.delimiter!r}"
            raise self.error(
                batch.numbers[at],
                f"expected {width} fields as on line {shape.line}, found {len(cells)}"
                + (fix if has_extra else "; a field that holds a line end needs quotes"),
            )
        return [cells[place] for place in shape.places]

    def error(self, line: int, problem: str) -> DataError:
        return DataError(f"{self.name}, line {line}: {problem}")


def _text(batch: RowBatch, numbers: list[int], record: int) -> str:
    return batch.text(bisect_left(batch.numbers, numbers[record]))


def _repeats_a_name(cells: Cells, headings: Cells) -> bool:
    return any(a and a.strip() == b.strip() for a, b in zip(headings, cells, strict=False))


def _numeric_columns(headings: Cells, rows: list[Cells]) -> set[str]:
    rows = [row for row in rows if len(row) >= len(headings) and not _repeats_a_name(row, headings)]
    columns = zip(headings, zip(*rows, strict=False), strict=False)
    return {name for name, cells in columns if all(NUMBER.fullmatch(c.strip()) for c in cells)}


def _is_other_header(cells: Cells, headings: Cells, numeric: set[str]) -> bool:
    """It has some name in its place, and a word wherever the rows have numbers."""
    return _repeats_a_name(cells, headings) and all(
        cell.strip()[:1].isalpha() and cell.strip() not in NULLS
        for name, cell in zip(headings, cells, strict=False)
        if name.strip() in numeric
    )
