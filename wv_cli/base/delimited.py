"""The one reader of delimited files, as people type them and spreadsheets save them.

It finds the delimiter, and takes off quotes, padding, comments, titles and the header. Word
lists, groups, test sets, pairs and vocabularies differ only in their `Columns`.
"""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from wv_cli.base.errors import DataError

Cells = list[str]
SPACES = " "  # as a delimiter: any run of spaces and tabs

_DELIMITERS = "\t;, |"  # of equally good ones, the first is taken
_SAMPLED_LINES = 1000
_MOST_TITLES = 10
_COMMENT = re.compile(r'"?# (?!\d+\s*$)')  # `# 50` is a row of a vocabulary


class Columns(NamedTuple):
    fit: Callable[[Cells], bool]  # whether the cells could be a row
    are_headings: Callable[[Cells, list[Cells]], bool]  # of the rows below them
    raw_tokens: bool = False  # as programs write them: any word may be `#` or `"quoted"`


class Row(NamedTuple):
    number: int  # of the line
    cells: Cells


def is_content(line: str) -> bool:
    return bool(line.strip(" ")) and not _COMMENT.match(line) and not re.fullmatch("sep=.", line)


class Table:
    """Iterating gives the rows below the header, once."""

    def __init__(
        self, lines: Iterable[str], name: str, columns: Columns, delimiter: str | None = None
    ) -> None:
        self.name, self._columns = name, columns
        self._lines = enumerate(lines, 1)
        self._sample = list(islice(self._lines, _SAMPLED_LINES))
        content = [(number, line) for number, line in self._sample if is_content(line)]
        filled = [line for _, line in content if line.strip(" \t;,")]
        self._quotes_tabs = not columns.raw_tokens or all(
            re.match(r'"[^\t].*"\t', line) for line in filled
        )
        self._unused: set[int] = set()
        self.delimiter = delimiter or max(_DELIMITERS, key=lambda each: self._merit(each, filled))
        rows = list(self._rows(content))
        used = {place for row in rows for place, cell in enumerate(row.cells) if cell}
        self._unused = set(range(max(used, default=0))) - used
        self.headings: Cells = []
        self.first_line = self._find_first_line(list(self._rows(content)))

    @property
    def is_plain(self) -> bool:
        """Whether cells are just what lies between tabs or spaces."""
        return self.delimiter == SPACES or (self.delimiter == "\t" and not self._quotes_tabs)

    def _merit(self, delimiter: str, lines: list[str]) -> tuple[bool, int, int]:
        rows = [self.split(line, delimiter) for line in lines if delimiter in line]
        fitting = sum(self._columns.fit(row) and (delimiter != "|" or len(row) > 2) for row in rows)
        if 2 * fitting < len(lines):
            return False, 0, len(rows)
        # Spaces would split titles and names too, so they are the last resort of typed tables.
        return delimiter != SPACES and not self._columns.raw_tokens, fitting, len(rows)

    def _find_first_line(self, rows: list[Row]) -> int:
        """A title stands above the header, or is a lone cell above rows of several."""
        for place, (number, cells) in enumerate(rows[:_MOST_TITLES]):
            if self._columns.are_headings(cells, [row.cells for row in rows[place + 1 :]]):
                self.headings = cells
                return number + 1
            if self._columns.fit(cells):
                are_titles = all(sum(map(bool, row.cells)) == 1 for row in rows[:place])
                return number if are_titles and self.delimiter != SPACES else rows[0].number
        return rows[0].number if rows else 1

    def split(self, line: str, delimiter: str) -> Cells:
        """The cells of a line, without padding and without the empty ones at its end."""
        if delimiter == SPACES:
            return re.findall(r"[^ \t]+", line if self._columns.raw_tokens else line.strip())
        quotes = line.count('"')  # a lone one is a word
        if quotes and quotes % 2 == 0 and (delimiter != "\t" or self._quotes_tabs):
            try:
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            except csv.Error as error:
                raise DataError(f"{self.name} is not a table ({error})") from error
        else:
            cells = line.split(delimiter)
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if self._unused:  # spreadsheets add empty columns
            return [cell for place, cell in enumerate(cells) if cell or place not in self._unused]
        return cells

    def _rows(self, lines: Iterable[tuple[int, str]]) -> Iterator[Row]:
        for number, line in lines:
            cells = self.split(line, self.delimiter)
            if len(cells) == 1 and self._columns.raw_tokens:  # joined from unlike files
                others = (self.split(line, delimiter) for delimiter in " ;,")
                cells = next(filter(self._columns.fit, others), cells)
            if cells and (len(cells) > 1 or line.strip(" \t;,") or not self._columns.raw_tokens):
                yield Row(number, cells)

    def __iter__(self) -> Iterator[Row]:
        lines = (
            (number, line)
            for number, line in chain(self._sample, self._lines)
            if number >= self.first_line and (self._columns.raw_tokens or is_content(line))
        )
        return (row for row in self._rows(lines) if row.cells != self.headings)

    def error(self, row: Row, problem: str) -> DataError:
        return DataError(f"{self.name}, line {row.number}: {problem}")
