"""The first lines of a table as one delimiter divides them, and how well that delimiter does."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from wv_cli.io.columns import Columns
from wv_cli.io.dialect import Cells, Dialect
from wv_cli.io.header import is_like_the_rest, is_unlike_the_rest
from wv_cli.settings.reading import SPACES, TableOptions

EXCEL_HINT = re.compile(r'"?sep=(.)"?[\t,;]*')
MOST_TITLES = 10
_QUOTED = re.compile(r'"[^"]*"')
_ENDS_IN_DECIMAL_COMMA = re.compile(r"[^,]+[\s;][^,]+[\s;][-+]?\d+,\d+")


class TableRow(NamedTuple):
    number: int  # of the line, from 1
    cells: Cells


def is_comment(line: str, columns: Columns) -> bool:
    return line.lstrip(" ").startswith(columns.comment_marks)


def trimmed(cells: Cells) -> Cells:
    """Return the cells without the empty ones at their end, which spreadsheets add."""
    while cells and not cells[-1]:
        cells = cells[:-1]
    return cells


def padded_cells(line: str, dialect: Dialect, columns: Columns) -> Cells:
    """Return the stripped cells of a line, with the empty ones at its end."""
    if dialect.delimiter == SPACES:
        return dialect.cells(line if columns.raw_tokens else line.strip())
    return list(map(str.strip, dialect.cells(line)))


def rows_among(
    lines: Iterable[str], first_number: int, dialect: Dialect, columns: Columns
) -> Iterable[TableRow]:
    """Yield the lines that are no comments, hints or empty rows."""
    marks = () if columns.raw_tokens or columns.fields else columns.comment_marks
    for number, line in enumerate(lines, first_number):
        if line.lstrip(" ").startswith(marks) or ("sep=" in line and EXCEL_HINT.fullmatch(line)):
            continue
        cells = padded_cells(line, dialect, columns)
        if "" in cells:
            cells = trimmed(cells)
        if len(cells) > 1 or (cells and (columns.fields or line.strip(" \t;,"))):
            yield TableRow(number, cells)


class Sample:
    """The `rows` of the sample are its titles, if it has any, and then its `body`."""

    def __init__(
        self, lines: list[str], delimiter: str, columns: Columns, options: TableOptions
    ) -> None:
        self.lines, self.delimiter = lines, delimiter
        self._columns, self._options = columns, options
        self.dialect = Dialect(delimiter, self._has_quotes())
        self.rows = list(rows_among(lines, 1, self.dialect, columns))

    def _has_quotes(self) -> bool:
        if not self._columns.raw_tokens or self.delimiter not in ("\t", SPACES):
            return True
        last = [line for line in self.lines if line.strip(" \t;,")][-5:]
        return self.delimiter == "\t" and all(re.match(r'"[^\t].*"\t', line) for line in last)

    def line(self, row: TableRow) -> str:
        return self.lines[row.number - 1]

    @cached_property
    def body(self) -> list[TableRow]:
        """The rows from the header on, or from the first row of data where there is none."""
        rows = self.rows[self._count_titles() :]
        for place, row in enumerate(rows[:MOST_TITLES]):
            is_named = self._columns.header_in(row.cells)
            if is_named and (place == 0 or self._heads_what_follows(rows[:place], row)):
                return rows[place:]
        return rows

    @property
    def header(self) -> Sequence[str]:
        """The known names in the first row. A pair that is then listed in reverse has none."""
        if not self.body:
            return ()
        first, *second = (row.cells for row in self.body[:2])
        is_mirrored = (
            self._columns.raw_tokens and not self.dialect.quoted and [first[::-1]] == second
        )
        return () if is_mirrored and not self._options.columns else self._columns.header_in(first)

    def delimiter_score(self) -> tuple[bool, float, int]:
        """Return whether it finds a known header, and the share and number of rows it divides."""
        body = self.body
        is_headed = bool(self.header)
        if is_headed and len(body[0].cells) == 1:  # The table may have only this column.
            return bool(self._options.columns), 0, 0
        divided = sum(map(self._is_divided, body))
        above = self.rows[: len(self.rows) - len(body)]
        titles = sum(not is_comment(self.line(row), self._columns) for row in above)
        # A delimiter in a few last lines does not make titles of all the lines above them.
        counted = len(body) + (titles if titles > divided else 0)
        return is_headed and self._is_divided(body[0]), divided / max(counted, 1), divided

    def _is_divided(self, row: TableRow) -> bool:
        line, cells, columns = self.line(row), row.cells, self._columns
        if self.delimiter not in ("\t", SPACES) and (
            self.delimiter not in _QUOTED.sub("", line)
            or any("\t" in cell for cell in cells)
            or (self.delimiter == "," and _ENDS_IN_DECIMAL_COMMA.fullmatch(line))
        ):
            return False
        if columns.most and len(cells) > columns.most:
            return self.delimiter != SPACES  # A table may be too wide, but so is any sentence.
        needs_number = columns.number_place is not None and columns.number_place < columns.fewest
        if needs_number and row is not self.body[0] and not columns.has_number(cells):
            return False
        return sum(map(bool, cells)) >= max(columns.fewest, 2)

    def _heads_what_follows(self, above: list[TableRow], row: TableRow) -> bool:
        """Return whether a row with known names is the header, and those `above` it are titles."""
        if self._options.header is False and not self._options.columns:
            return False
        if self._columns.raw_tokens and any(self._columns.fit(title.cells) for title in above):
            return False
        if len(self._columns.header_in(row.cells)) > 1:
            below = self._cells_below(row.number)
            return not any(is_like_the_rest(title.cells, below) for title in above)
        # One name could also be a word of the list.
        if len(row.cells) > 1:
            return all(len(title.cells) == 1 for title in above)
        return len(above) == 1 and above[0].number < self._only_gap < row.number

    def _count_titles(self) -> int:
        """Return how many of the first rows are titles, or the opening comments of raw tokens."""
        comments = list(takewhile(self._is_opening_comment, self.rows))
        rows = self.rows[len(comments) :]
        titles = list(takewhile(self._is_title, rows[:-1][:MOST_TITLES]))
        has_table_below = bool(titles) and len(rows[len(titles)].cells) > 1
        return len(comments) + len(titles) * has_table_below

    def _cells_below(self, number: int) -> list[Cells]:
        return [
            row.cells
            for row in self.rows
            if row.number > number and not is_comment(self.line(row), self._columns)
        ]

    def _could_be_data(self, cells: Cells, below: list[Cells]) -> bool:
        columns = self._columns
        return columns.fit(cells) and (columns.has_number(cells) or is_like_the_rest(cells, below))

    def _is_opening_comment(self, row: TableRow) -> bool:
        return is_comment(self.line(row), self._columns) and not self._could_be_data(
            row.cells, self._cells_below(row.number)
        )

    @cached_property
    def _only_gap(self) -> int:
        """The number of the empty line that alone divides the rows, or 0."""
        gaps = [
            row.number + 1
            for row in self.rows[:-1]
            if not self.lines[row.number].replace('""', "").strip(" \t;,")  # the next line
        ]
        return gaps[0] if len(gaps) == 1 and gaps[0] <= MOST_TITLES + self.rows[0].number else 0

    def _is_title(self, row: TableRow) -> bool:
        """A title is a lone cell, or stands above the only empty line, and is like no row."""
        is_set_off = row.number < self._only_gap
        below = self._cells_below(self._only_gap if is_set_off else row.number)
        if is_like_the_rest(row.cells, below) or self.line(row).count('"') % 2:
            return False
        if sum(map(bool, row.cells)) == 1 and self._columns.fewest > 1:
            return self._is_lone_title(row, below, is_set_off=is_set_off)
        if not (is_set_off and self._columns.fit(row.cells)):
            return is_set_off
        # A title may fit the columns, where spaces divide it or a row may be one cell.
        may_fit = self.delimiter == SPACES or len(row.cells) == 1
        return (
            may_fit and self._options.header is not False and is_unlike_the_rest(row.cells, below)
        )

    def _is_lone_title(self, row: TableRow, below: list[Cells], *, is_set_off: bool) -> bool:
        """A lone cell may also be a row with another delimiter, or one whose others are empty."""
        words = row.cells[-1].split()
        if is_set_off:
            alike = (is_like_the_rest([*[""] * n, word], below) for n, word in enumerate(words))
            return not (self._columns.fit(words) and all(alike))
        if len(words) == 1 and self.line(row).strip(' "') != words[0]:  # Delimiters pad it.
            is_above_header = bool(below and self._columns.header_in(below[0]))
            return is_above_header or is_unlike_the_rest(row.cells, below)
        return not self._could_be_data(words, below)
