"""Records and baskets in CSV and its like, which PyArrow parses."""

import codecs
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, compress, pairwise

import numpy as np

from wv_cli.io.chunks import LineChunk, byte_table
from wv_cli.io.columns import Columns
from wv_cli.io.dialect import Dialect
from wv_cli.io.layout import Layout, find_layout
from wv_cli.io.records.batch import TABLE, ParseJob, RecordBatch, StoredRecords
from wv_cli.io.records.column import Column, Flags, Places
from wv_cli.io.records.rows import DelimitedRows, RowCutter
from wv_cli.io.table_sample import trimmed
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import some_of
from wv_cli.settings.reading import TextOptions

DELIMITERS = "\t,;|"
_LINES_OF_A_LAYOUT = 50
_OPENING_BYTES, _SMALL_LETTERS = 4, 0x20202020


def empty_rows(rows: DelimitedRows, edges: Places) -> list[int]:
    """Return those that hold nothing but delimiters, spaces and empty quotes."""
    filling = rows.delimiter + b' \t\r\n"'
    data, is_filling = np.frombuffer(rows.text, np.uint8), byte_table(filling)
    found = np.flatnonzero(is_filling.take(data.take(edges[:-1])))
    for share in (1, 0.5):  # of the way to its end
        places = edges[found] + share * (edges[found + 1] - edges[found] - 2).clip(0)
        found = found[is_filling[data[places.astype(np.intp)]]]
    texts = ((n, rows.text[edges[n] : edges[n + 1]]) for n in found.tolist())
    return [n for n, text in texts if not (text.strip(filling) or any(cells_of(rows, text)))]


def cells_of(rows: DelimitedRows, row: bytes) -> list[str]:
    dialect = Dialect(rows.delimiter.decode(), rows.quoted)
    return [cell.strip() for cell in dialect.cells(row.decode().rstrip("\r\n"))]


def later_headers(
    rows: DelimitedRows, edges: Places, headings: Sequence[str]
) -> dict[int, list[str]]:
    """Return the rows that repeat the headings in any order, as where `cat` has joined files."""
    names = sorted(name.casefold() for name in headings if name)
    if len(headings) < 2 or len(rows.text) < _OPENING_BYTES:  # A lone heading may be a value.
        return {}
    data, starts = np.frombuffer(rows.text, np.uint8), edges[:-1]
    if rows.quoted:
        starts = starts + (data.take(starts) == ord('"'))
    # Each row's first bytes, in small letters, rule out nearly all rows at once.
    openings = {(name.encode() or rows.delimiter)[:_OPENING_BYTES] for name in headings}
    fours = np.ndarray(len(data) - _OPENING_BYTES + 1, "<u4", rows.text, strides=(1,))
    firsts = fours[starts.clip(max=len(fours) - 1)] | _SMALL_LETTERS
    is_possible = np.zeros(len(starts), np.bool_)
    for opening in openings:
        mask = (1 << 8 * len(opening)) - 1
        is_possible |= firsts & mask == (int.from_bytes(opening, "little") | _SMALL_LETTERS) & mask
    found = np.flatnonzero(is_possible).tolist()
    marks = [re.compile(re.escape(name.encode()), re.I) for name in filter(None, headings)][:3]
    texts = ((n, rows.text[edges[n] : edges[n + 1]]) for n in found)
    cells = {n: cells_of(rows, text) for n, text in texts if all(m.search(text) for m in marks)}
    return {n: own for n, own in cells.items() if sorted(c.casefold() for c in own if c) == names}


class _TableReader:
    def __init__(self, first: LineChunk, fields: Sequence[str], options: TextOptions) -> None:
        self._name, self._fields, self._options = first.file_name, fields, options
        text = first.utf8(options.errors)
        *top, _ = text.split(b"\n", _LINES_OF_A_LAYOUT)
        lines = [line.decode().removesuffix("\r") for line in top]
        columns = Columns(fields=fields, delimiters=DELIMITERS)
        self.layout: Layout = find_layout(lines, self._name, columns, options)
        if self.layout.titles:
            log.info(f"{self._name}: skipped {some_of(self.layout.titles, 3)} as a title")
        above = sum(len(line) + 1 for line in top[: self.layout.first_line - 1])
        mark = codecs.BOM_UTF8 * first.raw.startswith(codecs.BOM_UTF8)
        self._header, self.rest_of_first = mark + text[:above], text[above:]
        self._line_end = b"\r\n" if top[0].endswith(b"\r") else b"\n"
        self.cutter = RowCutter(
            self._name, self.layout.delimiter, self.layout.width, options.quotes
        )

    def _without_filling(self, rows: DelimitedRows) -> tuple[DelimitedRows, Places]:
        """Leave out empty rows and later headers, and return the lines of the rest."""
        edges, lines = rows.edges_and_lines()
        headings = [each.casefold() for each in trimmed(self.layout.headings)]
        left_out = empty_rows(rows, edges) if self.layout.width > 1 else []
        for row, cells in later_headers(rows, edges, self.layout.headings).items():
            if [cell.casefold() for cell in trimmed(cells)] != headings:
                raise DataError(
                    f"{self._name}, line {lines[row]}: this header has the columns in another "
                    "order; name the files themselves, without joining them"
                )
            left_out.append(row)
        if not left_out:
            return rows, lines
        is_kept = np.ones(len(lines), np.bool_)
        is_kept[left_out] = False
        return rows.only(edges, is_kept), lines[is_kept]

    def _at_one_width(self, rows: DelimitedRows, lines: Places) -> tuple[DelimitedRows, Places]:
        """Rows may differ in empty cells at their end. Any other width is an error."""
        layout, edges = self.layout, rows.edges_and_lines()[0]
        widths = np.diff(rows.outside_quotes(ord(rows.delimiter)).searchsorted(edges)) + 1
        fewest = max(len(trimmed(layout.headings)) or layout.width, max(layout.places) + 1)
        texts = [rows.text[start : stop - 1] for start, stop in pairwise(edges.tolist())]
        is_kept = np.ones(len(lines), np.bool_)
        for row in np.flatnonzero(widths != layout.width).tolist():
            surplus = int(widths[row]) - layout.width
            if surplus < 0 and widths[row] >= fewest:
                texts[row] += rows.delimiter * -surplus
            elif surplus > 0 and (text := texts[row].rstrip(b" ")).endswith(
                rows.delimiter * surplus
            ):
                texts[row] = text[:-surplus]
            elif self._options.errors == "ignore":
                is_kept[row] = False
            else:
                raise DataError(
                    f"{self._name}, line {lines[row]}: expected {layout.width} fields, found "
                    f"{widths[row]}; put quotes around a field that holds {layout.delimiter!r} or "
                    "a line end, or skip such rows with `errors` ignore"
                )
        text = b"\n".join([*compress(texts, is_kept.tolist()), b""])
        return rows._replace(text=text), lines[is_kept]

    def _selected(self, rows: DelimitedRows, is_kept: Flags) -> list[bytes]:
        rows = rows.with_line_feeds()
        spans = compress(pairwise(rows.edges_and_lines()[0].tolist()), is_kept.tolist())
        return [self.cutter.as_written(rows.text[a : b - 1]) + self._line_end for a, b in spans]

    def batch(self, written: DelimitedRows) -> RecordBatch:
        layout, (rows, lines) = self.layout, self._without_filling(written)
        count, wanted = len(lines), (layout.width, layout.places, self._options.null_spellings)
        try:
            table = rows.parsed(*wanted)
        except ValueError:
            table = None
        if table is None or len(table) != count:  # Widths differ, or a lone CR ends a row.
            rows, lines = self._without_filling(written.with_line_feeds())
            count, (rows, lines) = len(lines), self._at_one_width(rows, lines)
            table = rows.parsed(*wanted)
        columns = {
            field: Column(table[str(place)].chunk(0))
            for field, place in zip(self._fields, layout.places, strict=True)
        }
        shape = layout.delimiter, layout.headings or layout.width
        select = partial(self._selected, rows)
        stored = StoredRecords(self._name, TABLE, len(lines), select, "utf-8", shape, self._header)
        numbered, skipped = f"{self._name}, line", count - len(lines)
        return RecordBatch(columns, lines.data, numbered, stored, skipped, has_real_nulls=False)


def table_jobs(
    chunks: Iterator[LineChunk], fields: Sequence[str], options: TextOptions
) -> Iterator[ParseJob]:
    reader = _TableReader(next(chunks), fields, options)
    texts = chain([reader.rest_of_first], (chunk.utf8(options.errors) for chunk in chunks))
    all_rows = reader.cutter.rows(texts, reader.layout.first_line)
    no_rows = DelimitedRows(
        b"", 0, reader.cutter.delimiter, quoted=False
    )  # A filter keeps a lone header.
    for rows in chain([next(all_rows, no_rows)], all_rows):
        yield partial(reader.batch, rows)
