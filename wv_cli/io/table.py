"""The one reader of delimited files, as people type them and spreadsheets save them.

It settles the dialect, and takes off padding, comments, titles and the header. Records, word lists,
groups, test sets, pairs, edges, vocabularies and vectors differ only in their `Columns`.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from wv_cli.io.dialect import Cells, Dialect
from wv_cli.io.fields import no_such_field
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import some_of
from wv_cli.settings.reading import SPACES, TableOptions

_SAMPLED_LINES = 1000
_MOST_TITLES = 10
_COMMENT = re.compile(r'"?# (?!\d+\s*$)')  # `# 50` is a row of a vocabulary
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[\t,;]*')


class Columns(NamedTuple):
    """What a kind of table holds: named `fields`, or else rows that `fit`."""

    fit: Callable[[Cells], bool] = any  # whether the cells could be a row
    are_headings: Callable[[Cells, list[Cells]], bool] = lambda cells, below: False
    # For each column, a pattern of its usual headings. A row that has them all is the header,
    # and picks those columns.
    usual: Sequence[str] = ()
    fields: Sequence[str] = ()  # names, or numbers from 1; no line below the header is a comment
    raw_tokens: bool = False  # as programs write them: any word may be `#` or `"quoted"`
    delimiters: str = "\t;, "  # of equally good ones, the first is taken
    mixed: str = ""  # where these delimit, a line without them may be from an unlike file
    quotes_between_spaces: bool = False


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
        self._wanted = list(columns.fields) or options.chosen_columns
        self._lines = enumerate(lines, 1)
        self._sample = list(islice(self._lines, _SAMPLED_LINES))
        hint = _EXCEL_HINT.fullmatch(self._sample[0][1]) if self._sample else None
        content = [
            each for each in self._sample[bool(hint) :] if columns.fields or is_content(each[1])
        ]
        self.sample = [line for _, line in content if line.strip(" \t;,")]
        self._quotes_tabs = not columns.raw_tokens or all(
            re.match(r'"[^\t].*"\t', line) for line in self.sample[-5:]
        )
        self._unused: set[int] = set()
        self._places: list[int] = []
        self.delimiter = (
            options.separator or (hint and hint[1]) or max(columns.delimiters, key=self._merit)
        )
        self.headings: Cells = []
        self._header_line, self.is_headed_as_usual = 0, False
        if self._wanted:
            self._choose_columns(list(self._rows(content[:_MOST_TITLES])))
        else:
            used = {at for row in self._rows(content) for at, cell in enumerate(row.cells) if cell}
            self._unused = set(range(max(used, default=0))) - used
        if not columns.fields:
            self.first_line = self._find_first_line(list(self._rows(content)))

    @property
    def is_plain(self) -> bool:
        """Whether cells are just what lies between tabs or spaces."""
        unquoted = self.delimiter == SPACES or (self.delimiter == "\t" and not self._quotes_tabs)
        return unquoted and not (self._places or self._unused or self._options.delimiter)

    def _merit(self, delimiter: str) -> tuple[bool, int, int]:
        rows = [self.split(line, delimiter) for line in self.sample if delimiter in line]
        if self._wanted:
            if (top := self._first_with_columns(rows[:_MOST_TITLES], delimiter)) is None:
                return False, 0, 0
            return delimiter != SPACES, 1, sum(len(row) == len(rows[top]) for row in rows)
        fitting = sum(map(self._columns.fit, rows))
        if 2 * fitting < len(self.sample):
            return False, 0, len(rows)
        # Spaces would split titles and names too, so they are the last resort of typed tables.
        return delimiter != SPACES and not self._columns.raw_tokens, fitting, len(rows)

    def _place(self, name: str, cells: Cells) -> int | None:
        """By its name, else by its name in any case, else by its number from 1."""
        is_name = not name.isdecimal() or (
            self._columns.fields and self._options.header is not False
        )
        for form in (str, str.casefold) if is_name else ():
            if form(name) in (known := list(map(form, cells))):
                return known.index(form(name))
        return int(name) - 1 if name.isdecimal() and 0 < int(name) <= len(cells) else None

    def _places_in(self, cells: Cells, names: Sequence[str]) -> list[int]:
        """Of these columns, if the cells have them all."""
        places = [place for name in names if (place := self._place(name, cells)) is not None]
        return places if len(places) == len(names) else []

    def _first_with_columns(self, rows: list[Cells], delimiter: str) -> int | None:
        """Only titles may stand above it, and those have fewer cells."""
        filled = [
            sum(map(bool, cells)) if delimiter != SPACES else at for at, cells in enumerate(rows)
        ]
        for at, cells in enumerate(rows):
            if self._places_in(cells, self._wanted) and max(filled[:at], default=-1) < filled[at]:
                return at
        return None

    def _lacks_columns(self) -> DataError:
        delimiters = (
            [self._options.separator] if self._options.separator else self._columns.delimiters
        )
        rows = [
            self.split(line, each) for line in self.sample[:_MOST_TITLES] for each in delimiters
        ]
        if not self._columns.fields:
            found = max(rows, key=len, default=[])
            return DataError(
                f"{self.name} lacks the `columns` {','.join(self._wanted)}; its {len(found)} are "
                f"{some_of(found, 20)}"
            )
        found = next((cells for cells in rows if cells[1:]), rows[0] if rows else [])
        absent = [name for name in self._wanted if self._place(name, found) is None] or self._wanted
        fix = "; where no row names the columns, give their numbers from 1, and `no_header`"
        return no_such_field(self.name, absent[0], list(filter(None, found)), fix)

    def _choose_columns(self, rows: list[Row]) -> None:
        if (top := self._first_with_columns([row.cells for row in rows], self.delimiter)) is None:
            raise self._lacks_columns()
        (number, cells), header = rows[top], self._options.header
        self._places = self._places_in(cells, self._wanted)
        if not self._columns.fields:
            self._header_line = 0 if all(map(str.isdecimal, self._wanted)) else number
            return
        known = [cell.casefold() for cell in cells]
        if header is None and any(name.casefold() not in known for name in self._wanted):
            raise DataError(
                f"{self.name}: a field is given by its number, so say by `header` or `no_header` "
                f"whether the first row ({some_of(cells)}) names the columns"
            )
        if twice := [
            name for name in self._wanted if header is not False and cells.count(name) > 1
        ]:
            raise DataError(
                f"{self.name} has two columns '{twice[0]}'; give its number, and `header`"
            )
        self._header_line, self.first_line = number, number + (header is not False)
        self.headings = [] if header is False else cells

    def _usual_places(self, cells: Cells) -> list[int]:
        places = [
            next((at for at, cell in enumerate(cells) if re.fullmatch(usual, cell, re.I)), -1)
            for usual in self._columns.usual
        ]
        return places if len(cells) > 1 and -1 not in places else []

    def _are_headings(self, cells: Cells, below: list[Cells]) -> bool:
        return bool(self._usual_places(cells)) or self._columns.are_headings(cells, below)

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
            is_one_column = not any(self.delimiter in line for line in self.sample)
            if number == self._header_line or (
                not self._header_line
                and (
                    (header and (is_one_column or not is_title)) or self._are_headings(cells, below)
                )
            ):
                places = [] if self._wanted else self._usual_places(as_split)
                self.is_headed_as_usual = bool(places)
                if places and places != list(range(len(as_split))):
                    self._places = places
                self.headings = self.cells(self._sample[number - 1][1])
                return number + 1
            if is_title and self._columns.mixed and self._are_headings(below[0], below[1:]):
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

    def _dialect(self, delimiter: str) -> Dialect:
        quoting = {SPACES: self._columns.quotes_between_spaces, "\t": self._quotes_tabs}
        return Dialect(delimiter, quoting.get(delimiter, True))

    def split(self, line: str, delimiter: str) -> Cells:
        """The cells of a line, without padding and without the empty ones at its end."""
        if delimiter == SPACES:
            return self._dialect(SPACES).cells(line if self._columns.raw_tokens else line.strip())
        return _trimmed([cell.strip() for cell in self._dialect(delimiter).cells(line)])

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
        rows = self._rows(each for each in lines if not self.heads_again(each[1]))
        return (row for row in rows if len(row.cells) == 1 or row.cells != self.headings)

    def may_head_again(self, text: str) -> bool:
        return bool(self.headings) and all(name in text for name in self.headings)

    def heads_again(self, line: str) -> bool:
        """Whether it is a later header, as `cat` leaves them. `cells` then follows its order."""
        if not (self.headings and self.headings[-1] in line):
            return False
        first = self.split(self._sample[self.first_line - 2][1], self.delimiter)
        if len(first) == 1 or sorted(cells := self.split(line, self.delimiter)) != sorted(first):
            return False
        if (cells != first or self._places) and len(set(self.headings)) == len(self.headings):
            self._places = [cells.index(name) for name in self.headings]
        return True

    def error(self, row: Row, problem: str) -> DataError:
        return DataError(f"{self.name}, line {row.number}: {problem}")


def _trimmed(cells: Cells) -> Cells:
    while cells and not cells[-1]:
        cells.pop()
    return cells
