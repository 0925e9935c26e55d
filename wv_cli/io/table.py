"""The rows of a small or plain table: word lists, groups, test sets, pairs, edges and the like.

`io/layout.py` settles how the file is spelled. A table applies that to its lines.
"""

import re
from collections.abc import Iterator
from functools import cache, cached_property

from wv_cli.io.columns import Columns
from wv_cli.io.dialect import Cells
from wv_cli.io.layout import find_layout
from wv_cli.io.numbers import number_in
from wv_cli.io.spreadsheets import unguarded
from wv_cli.io.table_sample import TableRow, padded_cells, rows_among, trimmed
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import some_of
from wv_cli.settings.reading import SPACES, TableOptions

_SAMPLED_LINES = 1000
# A number whose mark cannot be one of thousands, as that of 1,200 can.
_CLEAR_DECIMAL = re.compile(r"(?![1-9]\d{0,2}[.,]\d{3}$)\d*([.,])[\deE+-]+")
# `wv vocab` and `wv pairs` open CSV so, and guard its cells against spreadsheets.
_OWN_HEADERS = (["word", "count"], ["target", "context"])


class Table:
    """Iterating gives the rows among `lines`.

    A large file is opened with its first lines only. Each of its blocks then goes to
    `plain_columns`, which is quick, or else to `rows`.
    """

    def __init__(
        self, lines: list[str], name: str, columns: Columns, options: TableOptions
    ) -> None:
        self.name, self._lines, self._columns, self._options = name, lines, columns, options
        self.layout = layout = find_layout(lines, name, columns, options)
        self.delimiter, self.first_line = layout.delimiter, layout.first_line
        self._header = trimmed(layout.headings)
        takes_all = self._header and layout.places == list(range(len(self._header)))
        # A later header may put the columns in another order.
        self._places = [] if takes_all and not options.columns else layout.places
        self.headings = self._chosen(self._header)
        self.is_guarded = self.delimiter == "," and self._header[:2] in _OWN_HEADERS

    def __iter__(self) -> Iterator[TableRow]:
        self.announce()
        return self.rows(self._lines[self.first_line - 1 :], self.first_line)

    @property
    def chooses_columns(self) -> bool:
        return bool(self._places)

    def announce(self) -> None:
        """Say what was skipped or left out, unless the user asked for it."""
        options, skipped = self._options, list(self.layout.titles)
        if self._header and options.header is None and not options.columns:
            # Any word can be a token, so such a header could have been a row.
            could_be_row = self._columns.raw_tokens and self._columns.fit(self._header)
            (log.warning if could_be_row else log.info)(
                f"{self.name}: took {some_of(self._header)} for a header; `no_header` keeps it"
            )
        if skipped:
            log.info(f"{self.name}: skipped {some_of(skipped, 3)} as a title or comment")
        if self._places and not options.columns and len(self._places) < len(self._header):
            log.info(f"{self.name}: reading {some_of(self.headings)}; `columns` chooses others")

    def error(self, row: TableRow, problem: str) -> DataError:
        return DataError(f"{self.name}, line {row.number}: {problem}")

    @cached_property
    def opening_rows(self) -> list[TableRow]:
        """The first rows with all their cells, for tests of their form."""
        lines = self._lines[self.first_line - 1 :][:_SAMPLED_LINES]
        return list(rows_among(lines, self.first_line, self.layout.dialect, self._columns))

    def rows(self, lines: list[str], first_number: int) -> Iterator[TableRow]:
        """Yield the wanted cells of each row. Comments, empty rows and headers are left out."""
        dialect, header, margin = self.layout.dialect, sorted(self._header), self._margin

        @cache
        def header_is_data() -> bool:
            rows = rows_among(lines, first_number, dialect, self._columns)
            return self._is_header_data([row.cells for row in rows])

        for row in rows_among(lines, first_number, dialect, self._columns):
            place = row.number - first_number
            cells, line = row.cells, lines[place]
            spells_header = cells[-1] in header and len(cells) > 1 and sorted(cells) == header
            if spells_header and not (self._columns.fit(cells) and header_is_data()):
                self._follow(cells)
                continue
            if '"' in line:
                self._check_quotes(row, *lines[place : place + 2])
            if len(cells) != len(header) and (header or self._places):
                self._check_width(row, line)
            if self._places:
                cells = self._chosen(cells)
            elif margin and not any(cells[:margin]):
                cells = cells[margin:]
            if self.is_guarded and "'" in line:
                cells = list(map(unguarded, cells))
            if cells:
                yield row if cells is row.cells else TableRow(row.number, cells)

    @cached_property
    def _margin(self) -> int:
        """The number of empty columns at the left, which spreadsheets add."""
        rows = [row.cells for row in self.opening_rows] + ([self._header] if self._header else [])
        if max(map(len, rows), default=0) <= (self._columns.most or 0):
            return 0  # The empty column may be one that is needed.
        return min((cells.index(next(filter(None, cells))) for cells in rows), default=0)

    def _chosen(self, cells: Cells) -> Cells:
        if not self._places or (len(cells) == 1 and self._places[1:]):
            return cells  # A lone cell among rows of several is for the reader to judge.
        return trimmed([cells[place] if place < len(cells) else "" for place in self._places])

    def _is_header_data(self, rows: list[Cells]) -> bool:
        """Return whether rows that spell the header are data, and not headers that `cat` left.

        They are if its names all recur in other rows, or if they list a pair both ways.
        """
        header = sorted(self._header)
        others = {cell for cells in rows if sorted(cells) != header for cell in cells}
        is_mirrored = self._header in rows and self._header[::-1] in rows
        return others.issuperset(header) or (self._columns.raw_tokens and is_mirrored)

    def _follow(self, header: Cells) -> None:
        """Read on in the order of a later header."""
        if (self._places or header != self._header) and len(set(header)) == len(header):
            self._places = [header.index(heading) for heading in self.headings]

    def _check_quotes(self, row: TableRow, line: str, following: str = "") -> None:
        """Refuse a quoted cell that goes on in the next line. Any other lone quote is text."""
        is_open = line.count('"') % 2 and any(re.fullmatch('"[^"]+', cell) for cell in row.cells)
        if not is_open:
            return
        is_closed = following.count('"') % 2 and not following.startswith('"')
        if is_closed and self.layout.quoted and self.delimiter != SPACES:
            raise self.error(row, "a quoted cell holds a line end; put it on one line")

    def _check_width(self, row: TableRow, line: str) -> None:
        """Refuse a row whose cells may stand under the wrong headings, or would be cut off."""
        width = self.layout.width
        is_wider = len(row.cells) > width and (
            self._places or (self._header and self._columns.most)
        )
        is_narrower = (
            self._places
            and 1 < len(row.cells) < len(self._header)
            and len(padded_cells(line, self.layout.dialect, self._columns)) < len(self._header)
        )
        if is_wider or is_narrower:
            raise self.error(
                row,
                f"expected {width} cells as in the {'header' if self._header else 'first row'}, "
                f"and found {len(row.cells)} ({some_of(row.cells)}); give every row the same "
                "columns, and quote a cell that holds the delimiter",
            )

    @cached_property
    def decimal_mark(self) -> str:
        """The decimal mark in the column of numbers; empty if the file leaves it open."""
        place = self._columns.number_place or 0
        place = self._places[place] if self._places[place:] else self._margin + place
        for _, cells in self.opening_rows:
            if place < len(cells) and (clear := _CLEAR_DECIMAL.fullmatch(cells[place])):
                return clear[1]
        # Spreadsheets that separate by semicolons write a thousand as 1.000.
        return "" if self.delimiter == ";" else "."

    def number(self, cell: str) -> float:
        """Return the value of a cell of that column, or nan if it could be misread."""
        return number_in(cell, self.decimal_mark)

    def may_repeat_header(self, text: str) -> bool:
        """Return whether some line holds nothing but headings."""
        if not self._header[1:] or not all(heading in text for heading in self._header):
            return False
        names = sorted(filter(None, self._header), key=len, reverse=True)
        parts = "|".join(map(re.escape, [*names, self.delimiter, *' \t"']))
        return bool(re.search(rf"\n(?:{parts})++\n", "\n" + text))

    def plain_columns(self, text: str) -> list[Cells] | None:
        """Return the wanted columns of whole lines, if they are as programs write them.

        This takes no Python step for a row. The result is None if any row needs `rows`.
        """
        delimiter = self.delimiter
        if " " in text and '"' not in text:  # Some programs put a space after a delimiter or a row.
            text = text.replace(" \n", "\n").replace(f"{delimiter} ", delimiter)
        width = text.count(delimiter, 0, text.find("\n")) + 1
        if self._places or self._header:
            width = self.layout.width
        if not self._plain_rows(text, width).fullmatch(text) or self.may_repeat_header(text):
            return None
        if self.layout.quoted and '"' in text:
            text = text.replace('"', "")
        cells = text[:-1].replace(delimiter, "\n").split("\n")
        return [cells[place::width] for place in self._places or range(width)] if text else None

    def _plain_rows(self, text: str, width: int) -> re.Pattern[str]:
        """Return a pattern of full rows without padding, comments or quotes that hide anything.

        It is quicker for leaving out what the text does not hold.
        """
        quote = '"' if self.layout.quoted and '"' in text else ""
        cell = rf"[^\s{quote}{re.escape(self.delimiter)}]++"
        if self.delimiter != SPACES and " " in text:
            cell = rf"{cell}(?: {cell})*+"
        if self.is_guarded:
            cell = f"(?!'){cell}"
        if quote:
            cell = f'(?:{cell}|"{cell}")'
        marks = () if self._columns.raw_tokens else self._columns.comment_marks
        start = "".join(f"(?!{re.escape(mark)})" for mark in marks if mark[0] in text)
        return re.compile(rf"(?:{start}{re.escape(self.delimiter).join([cell] * width)}\n)*+")
