"""CSV and TSV, streamed. Unlike in `base/delimited.py`, a quoted field may hold line ends."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from wv_cli.base.delimited import Cells, Row, TableOptions
from wv_cli.base.errors import DataError
from wv_cli.base.progress import log
from wv_cli.base.words import some_of
from wv_cli.corpus.records.batch import LONGEST_RECORD, Batch, no_such_field

DELIMITERS = "\t,;|"
_LINES_TO_FIND_THE_HEADER = 10


def _reader(lines: Iterable[str], delimiter: str, strict: bool) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _loose_cells(line: str, delimiter: str) -> Cells:
    return next(_reader([line.rstrip("\n")], delimiter, strict=False), [])


def _lines(blocks: Iterator[str], count: int = 1) -> list[str]:
    return io.StringIO("".join(islice(blocks, count))).readlines()


def _unquoted(line: str, delimiter: str, place: str) -> Cells:
    """A line whose quotes do not enclose its fields."""
    if delimiter == "\t":  # much TSV is written without any quoting
        return line.rstrip("\n").split("\t")
    if line.count('"') % 2 == 0:
        return _loose_cells(line, delimiter)
    raise DataError(
        f"{place}: a quote is not closed at the end of its field; inside quotes, write a quote "
        'as ""'
    )


def row_batches(
    blocks: Iterator[str], delimiter: str, name: str, skipped: int = 0
) -> Iterator[tuple[list[int], list[Cells]]]:
    """Rows, and the numbers of the lines on which they begin. A blank line is a row of no cells."""
    lines, first, wanted = _lines(blocks), 1, 1
    at = skipped  # in `lines`, where the next row begins
    while lines:
        numbers, rows, more = [], [], list[str]()
        while at < len(lines) and not more:
            start = at
            reader = _reader(map(lines.__getitem__, range(at, len(lines))), delimiter, strict=True)
            try:
                for cells in reader:
                    numbers.append(first + at)
                    rows.append(cells)
                    at = start + reader.line_num
            except csv.Error as error:
                if "end of data" in str(error) and (more := _lines(blocks, wanted)):
                    wanted = 1 if at else 2 * wanted  # the open field is read again, but seldom
                else:
                    numbers.append(first + at)
                    rows.append(_unquoted(lines[at], delimiter, f"{name}, line {first + at}"))
                    at += 1
        yield numbers, rows
        lines, first, at = lines[at:] + (more or _lines(blocks)), first + at, 0


def _place(field: str, names: Cells, by_name: bool) -> int | None:
    """By its name, else by its name in any case, else by its number from 1."""
    for form in (str, str.casefold) if by_name else ():
        if form(field) in (known := list(map(form, names))):
            return known.index(form(field))
    return int(field) - 1 if field.isdecimal() and 0 < int(field) <= len(names) else None


def _filled(cells: Cells) -> int:
    return sum(map(bool, cells))


def _possible_headers(lines: list[str], delimiters: str) -> list[tuple[Row, str]]:
    """Rows with only titles above them. Of a line's delimiters, the one that fits best is first."""
    found = []
    for delimiter in delimiters:
        rows = [
            Row(number, [cell.strip() for cell in _loose_cells(line, delimiter)])
            for number, line in enumerate(lines, 1)
            if line.strip(" \t,;") and not re.match('"?sep=', line)
        ]
        for place, row in enumerate(rows):
            if all(_filled(above.cells) < _filled(row.cells) for above in rows[:place]):
                alike = sum(len(each.cells) == len(row.cells) for each in rows)
                found.append(((row.number, -alike * (len(row.cells) > 1)), row, delimiter))
    return [each[1:] for each in sorted(found, key=lambda each: each[0])]


def _find_header(
    lines: list[str], name: str, fields: Sequence[str], options: TableOptions
) -> tuple[Row, str, list[int]]:
    """The first row that has all the fields, its delimiter, and their places in it."""
    by_name = options.header is not False
    rows = _possible_headers(lines, options.separator or DELIMITERS)
    for row, delimiter in rows:
        places = [_place(field, row.cells, by_name) for field in fields]
        if None in places:
            continue
        known = [cell.casefold() for cell in row.cells]
        if options.header is None and any(field.casefold() not in known for field in fields):
            raise DataError(
                f"{name}: a field is given by its number, so say by `header` or `no_header` "
                f"whether the first row ({some_of(row.cells)}) names the columns"
            )
        if twice := [field for field in fields if by_name and row.cells.count(field) > 1]:
            raise DataError(f"{name} has two columns '{twice[0]}'; give its number, and `header`")
        return row, delimiter, [place for place in places if place is not None]
    first = next((row.cells for row, _ in rows if row.cells[1:]), rows[0][0].cells if rows else [])
    absent = next((field for field in fields if _place(field, first, by_name) is None), fields[0])
    fix = "; where no row names the columns, give their numbers from 1, and `no_header`"
    raise no_such_field(name, absent, list(filter(None, first)), fix)


def table_batches(
    blocks: Iterator[str], name: str, fields: Sequence[str], options: TableOptions
) -> Iterator[Batch]:
    first = next(blocks)
    top = first.split("\n", _LINES_TO_FIND_THE_HEADER)[:-1]
    header, delimiter, places = _find_header(top, name, fields, options)
    if titles := [line for line in top[: header.number - 1] if line.strip(" \t,;")]:
        log.info(f"{name}: skipped {some_of(titles, 3)}, above the row that has the fields")
    has_header, width = options.header is not False, len(header.cells)
    named = max(place + 1 for place, cell in enumerate(header.cells) if cell or place in places)
    repeated = _loose_cells(top[header.number - 1], delimiter) if has_header and width > 1 else None
    skipped = header.number - (not has_header)
    for numbers, rows in row_batches(chain([first], blocks), delimiter, name, skipped):
        if repeated in rows or set(map(len, rows)) != {width}:
            kept = []
            for number, cells in zip(numbers, rows, strict=True):
                if not "".join(cells).strip() and len(cells) != width:
                    # In a table of one column, a blank line is an empty field.
                    kept += [(number, [""])] if width == 1 else []
                elif len(cells) < named or "".join(cells[width:]).strip():
                    raise DataError(
                        f"{name}, line {number}: expected {width} fields as on line "
                        f"{header.number}, found {len(cells)}; a field that holds "
                        f"{delimiter!r} or a line end needs quotes"
                    )
                elif cells != repeated:  # where `cat` has joined files
                    kept.append((number, cells))
            numbers, rows = [number for number, _ in kept], [cells for _, cells in kept]
        yield Batch([[row[place] for row in rows] for place in places], numbers, f"{name}, line")
