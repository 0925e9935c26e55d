"""The one reader of delimited files, as people type them and spreadsheets save them.

It finds the delimiter, and takes off quotes, padding, comments, titles and the header. Word
lists, groups, test sets, pairs, vocabularies and tables of vectors differ only in their `Columns`.
"""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from wv_cli.base.declarations import setting
from wv_cli.base.errors import DataError, OptionError
from wv_cli.base.inputs import check_encoding
from wv_cli.base.progress import log
from wv_cli.base.words import some_of

Cells = list[str]
SPACES = " "  # as a delimiter: any run of spaces and tabs
TABLES = "Reading tables and lists"  # a group in the help

_NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": SPACES}
_SAMPLED_LINES = 1000
_MOST_TITLES = 10
_COMMENT = re.compile(r'"?# (?!\d+\s*$)')  # `# 50` is a row of a vocabulary
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[\t,;]*')


@dataclass(frozen=True)
class TableOptions:
    encoding: str = setting(
        "utf-8", TABLES, "Encoding of the input.", metavar="NAME", recorded=False
    )
    delimiter: str | None = setting(
        None,
        TABLES,
        "What separates the columns; or tab, or space.",
        metavar="CHAR",
        recorded=False,
    )
    header: bool | None = setting(
        None, TABLES, "Whether the first row names the columns.", recorded=False
    )
    columns: str | None = setting(
        None, TABLES, "Use these columns: names, or numbers from 1.", metavar="A,B", recorded=False
    )

    @property
    def separator(self) -> str | None:
        return self.delimiter and _NAMED_DELIMITERS.get(self.delimiter, self.delimiter)

    @property
    def chosen_columns(self) -> list[str]:
        return [name.strip() for name in self.columns.split(",")] if self.columns else []

    def check(self) -> None:
        check_encoding(self.encoding)
        if self.delimiter is not None and not re.fullmatch('[^"\r\n\0]', self.separator or ""):
            raise OptionError(
                f"`delimiter` must be one character, tab or space, not {self.delimiter!r}"
            )
        if self.columns is not None and not all(
            name.strip("0") for name in self.chosen_columns or [""]
        ):
            raise OptionError(f"`columns` takes names, or numbers from 1, not {self.columns!r}")


class Columns(NamedTuple):
    fit: Callable[[Cells], bool]  # whether the cells could be a row
    are_headings: Callable[[Cells, list[Cells]], bool]  # of the rows below them
    raw_tokens: bool = False  # as programs write them: any word may be `#` or `"quoted"`
    delimiters: str = "\t;, "  # of equally good ones, the first is taken
    mixed: str = ""  # where these delimit, a line without them may be from an unlike file


class Row(NamedTuple):
    number: int  # of the line
    cells: Cells


def is_content(line: str) -> bool:
    return bool(line.strip(" ")) and not _COMMENT.match(line) and not _EXCEL_HINT.fullmatch(line)


class Table:
    """Iterating gives the rows below the header, once."""

    def __init__(
        self, lines: Iterable[str], name: str, columns: Columns, options: TableOptions
    ) -> None:
        self.name, self._columns, self._options = name, columns, options
        self._lines = enumerate(lines, 1)
        self._sample = list(islice(self._lines, _SAMPLED_LINES))
        content = [(number, line) for number, line in self._sample if is_content(line)]
        self.sample = [line for _, line in content if line.strip(" \t;,")]
        self._quotes_tabs = not columns.raw_tokens or all(
            re.match(r'"[^\t].*"\t', line) for line in self.sample[-5:]
        )
        self._unused: set[int] = set()
        self._places: list[int] = []
        hint = _EXCEL_HINT.fullmatch(self._sample[0][1]) if self._sample else None
        self.delimiter = (
            options.separator or (hint and hint[1]) or max(columns.delimiters, key=self._merit)
        )
        self.headings: Cells = []
        self._header_line = 0
        if options.columns:
            self._choose_columns(content)
        else:
            used = {at for row in self._rows(content) for at, cell in enumerate(row.cells) if cell}
            self._unused = set(range(max(used, default=0))) - used
        self.first_line = self._find_first_line(list(self._rows(content)))

    @property
    def is_plain(self) -> bool:
        """Whether cells are just what lies between tabs or spaces."""
        unquoted = self.delimiter == SPACES or (self.delimiter == "\t" and not self._quotes_tabs)
        return unquoted and not (self._places or self._unused or self._options.delimiter)

    def _merit(self, delimiter: str) -> tuple[bool, int, int]:
        rows = [self.split(line, delimiter) for line in self.sample if delimiter in line]
        if wanted := self._options.chosen_columns:
            named = any(_places(wanted, row) for row in rows[:_MOST_TITLES])
            return named and delimiter != SPACES, named, len(rows)
        fitting = sum(map(self._columns.fit, rows))
        if 2 * fitting < len(self.sample):
            return False, 0, len(rows)
        # Spaces would split titles and names too, so they are the last resort of typed tables.
        return delimiter != SPACES and not self._columns.raw_tokens, fitting, len(rows)

    def _choose_columns(self, content: list[tuple[int, str]]) -> None:
        wanted, rows = self._options.chosen_columns, list(self._rows(content[:_MOST_TITLES]))
        for row in rows:
            if places := _places(wanted, row.cells):
                self._places = places
                self._header_line = 0 if all(map(str.isdecimal, wanted)) else row.number
                return
        found = max((row.cells for row in rows), key=len, default=[])
        raise DataError(
            f"{self.name} lacks the `columns` {','.join(wanted)}; its {len(found)} are "
            f"{some_of(found, 20)}"
        )

    def _find_first_line(self, rows: list[Row]) -> int:
        """A title stands above the header, or is a lone cell above rows of several."""
        header, fit = self._options.header, self._columns.fit
        if header is False:
            is_row = (
                n for n, line in self._sample if self._columns.raw_tokens and fit(self.cells(line))
            )
            return min(next(is_row, 1), rows[0].number if rows else 1)
        for place, (number, cells) in enumerate(rows[:_MOST_TITLES]):
            below = [row.cells for row in rows[place + 1 :]]
            as_split = self.split(self._sample[number - 1][1], self.delimiter)
            is_title = sum(map(bool, as_split)) == 1 and self.delimiter != SPACES and bool(below)
            if number == self._header_line or (
                not self._header_line
                and ((header and not is_title) or self._columns.are_headings(cells, below))
            ):
                self.headings = cells
                return number + 1
            if is_title and self._columns.mixed and self._columns.are_headings(below[0], below[1:]):
                continue
            if fit(cells) and number > self._header_line:
                are_titles = all(sum(map(bool, row.cells)) == 1 for row in rows[:place])
                return number if are_titles and self.delimiter != SPACES else rows[0].number
        return rows[0].number if rows else 1

    def announce(self) -> None:
        """Say what was skipped above the first row, unless the user asked for it."""
        above = [line for _, line in self._sample[: self.first_line - 1] if line.strip(" \t;,")]
        above = [line for line in above if not _EXCEL_HINT.fullmatch(line)]
        if above and self._options.header is None and not self._header_line:
            # A line that could have been a row deserves to be seen under --quiet too.
            say = (
                log.warning
                if self._columns.raw_tokens
                and any(self._columns.fit(self.cells(line)) for line in above)
                else log.info
            )
            say(
                f"{self.name}: skipped {some_of(above, 3)} as a header or comment; `header` or "
                "`no_header` decides"
            )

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
        return _trimmed([cell.strip() for cell in cells])

    def cells(self, line: str) -> Cells:
        cells = self.split(line, self.delimiter)
        if (
            len(cells) == 1
            and self.delimiter in self._columns.mixed
            and not self._options.delimiter
        ):
            others = (self.split(line, delimiter) for delimiter in " ;,")
            cells = next(filter(self._columns.fit, others), cells)
        if self._places and len(cells) > 1:  # a lone cell is a title, or opens a section
            return _trimmed(
                [cells[place] if place < len(cells) else "" for place in self._places]
            ) or [""]
        # Spreadsheets add empty columns.
        return (
            [cell for at, cell in enumerate(cells) if cell or at not in self._unused]
            if self._unused
            else cells
        )

    def _rows(self, lines: Iterable[tuple[int, str]]) -> Iterator[Row]:
        for number, line in lines:
            cells = self.cells(line)
            if cells and (len(cells) > 1 or line.strip(" \t;,") or not self._columns.raw_tokens):
                yield Row(number, cells)

    def __iter__(self) -> Iterator[Row]:
        self.announce()
        lines = (
            (number, line)
            for number, line in chain(self._sample, self._lines)
            if number >= self.first_line and (self._columns.raw_tokens or is_content(line))
        )
        return (row for row in self._rows(lines) if row.cells != self.headings)

    def error(self, row: Row, problem: str) -> DataError:
        return DataError(f"{self.name}, line {row.number}: {problem}")


def _trimmed(cells: Cells) -> Cells:
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _places(wanted: list[str], cells: Cells) -> list[int]:
    """Of the wanted columns, if these cells have them all. Case does not matter."""
    numbered = {str(place + 1): place for place in range(len(cells))}
    known = {cell.lower(): place for place, cell in reversed(list(enumerate(cells)))}
    places = [(numbered if name.isdecimal() else known).get(name.lower()) for name in wanted]
    return [place for place in places if place is not None] if None not in places else []
