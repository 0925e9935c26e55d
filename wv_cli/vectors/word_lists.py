"""Users' word lists: one word a line, typed by hand or saved from a spreadsheet."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from wv_cli.io.columns import Columns
from wv_cli.io.decoding import read_lines
from wv_cli.io.layout import find_layout
from wv_cli.io.numbers import holds_number
from wv_cli.io.paths import StrPath, input_name
from wv_cli.io.spreadsheets import unguarded
from wv_cli.io.table import Table
from wv_cli.io.table_sample import EXCEL_HINT, is_comment
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import some_of
from wv_cli.settings.reading import TableOptions
from wv_cli.vectors.model import Model

WORD_HEADINGS = ("word", "words", "term", "token")
_COLUMNS = Columns(headers=[(heading,) for heading in WORD_HEADINGS])
_WITHOUT_QUESTIONS = _COLUMNS._replace(has_header_option=False)


def _unquoted(cell: str) -> str:
    quoted = len(cell) > 1 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if quoted else cell


def _is_entry(line: str) -> bool:
    return (
        bool(line.strip(" ")) and not is_comment(line, _COLUMNS) and not EXCEL_HINT.fullmatch(line)
    )


def _column_of_words(table: Table) -> list[str]:
    rows = list(table)
    if table.layout.places and rows:
        return [row.cells[0] for row in rows if row.cells[0]]
    if len(rows) < 2 and not (rows and table.headings):  # The words are typed across one line.
        return list(filter(None, rows[0].cells if rows else table.headings))
    for row in rows:
        if not all(map(holds_number, filter(None, row.cells[1:]))):
            raise table.error(
                row,
                f"there are several columns of text ({some_of(row.cells)}); put one word on each "
                "line, or choose a column with `columns`",
            )
    return [row.cells[0] for row in rows if row.cells[0]]


class WordList:
    """Whether its lines are words or rows of a table can depend on the vocabulary."""

    def __init__(self, path: StrPath, options: TableOptions, *, has_options: bool = True) -> None:
        """Where the user has no `options` for this file, only a documented header is one."""
        self.name, self._options = input_name(path), options
        self._columns = _COLUMNS if has_options else _WITHOUT_QUESTIONS
        self._lines = read_lines(path, options.encoding)

    def _table(self, lines: list[str], vectors: Model) -> Table | None:
        options, filled = self._options, [line.strip() for line in lines if line.strip()]
        if options.delimiter or options.columns:
            return Table(self._lines, self.name, self._columns, options)
        some = filled[:100]
        known = sum(vectors.lookup.row(line, listed=True) is not None for line in some)
        if 2 * known >= len(some):
            return None
        # A column of words may have an empty one beside it, which no delimiter is seen to divide.
        in_all = next((each for each in "\t;," if all(each in line for line in lines)), None)
        options = replace(options, delimiter=in_all)
        layout = find_layout(self._lines, self.name, _WITHOUT_QUESTIONS, options)
        body = list(filter(_is_entry, self._lines[layout.first_line - 1 :]))
        if not layout.headings and 3 * len(body) < 2 * len(filled):  # These are too many titles.
            body = filled
        is_table = (
            layout.delimiter in "\t;,"
            and all(layout.delimiter in line for line in body if line.strip())
            # A lone "," or "1,000" is a word.
            and any(line.strip(layout.delimiter) and not holds_number(line) for line in lines)
        )
        return Table(self._lines, self.name, self._columns, options) if is_table else None

    def entries(self, vectors: Model) -> list[tuple[str, str]]:
        """Return the spellings to try for each entry: exactly as written, then tidied."""

        def listed(lines: list[str]) -> list[str]:
            return [e for e in lines if _is_entry(e) or vectors.lookup.exact(e) is not None]

        if table := self._table(listed(self._lines), vectors):
            entries = [(word, unguarded(word)) for word in _column_of_words(table)]
        else:
            lines = listed(self._below_heading())
            if all(
                re.fullmatch(r"[^ ]+ \d+", line) and vectors.lookup.row(line) is None
                for line in lines
            ):
                lines = [line.partition(" ")[0] for line in lines]  # `wv vocab` wrote them.
            entries = [(line, _unquoted(line.strip()).strip()) for line in lines]
        if not any(tidy for _, tidy in entries):
            raise DataError(f"{self.name} holds no words; put one word on each line")
        return entries

    def _below_heading(self) -> list[str]:
        """Return the lines of a list of one column, less its heading and a title above that."""
        options = replace(self._options, delimiter="tab", columns=None)
        layout = find_layout(self._lines, self.name, _WITHOUT_QUESTIONS, options)
        below = self._lines[layout.first_line - 1 :]
        if not layout.headings or not (options.header or any(map(_is_entry, below))):
            return self._lines
        if options.header is None:
            log.warning(
                f"{self.name}: took '{layout.headings[0]}' for a heading, and reads the words "
                "below it; `no_header` keeps it"
            )
        return below

    def words(self, vectors: Model) -> list[str]:
        """Return the distinct words, in order, without quotes, padding or heading."""
        return list(dict.fromkeys(tidy for _, tidy in self.entries(vectors) if tidy))


def find_entry(vectors: Model, written: str, tidy: str) -> int | None:
    """Return the row of one of a list's `entries`."""
    return (
        vectors.lookup.row(tidy, listed=True)
        if (row := vectors.lookup.row(written)) is None
        else row
    )


def report_missing(
    name: str,
    missing: Sequence[str],
    found: int,
    fix: str = "; put one word on each line, or the word first",
) -> None:
    if not found:
        raise DataError(f"no word of {name} is in the vocabulary ({some_of(missing)}){fix}")
    if missing:
        total = found + len(missing)
        log.warning(
            f"{name}: {len(missing)} of {total} words are not in the vocabulary: {some_of(missing)}"
        )


def listed_rows(
    vectors: Model, path: StrPath, options: TableOptions, *, has_options: bool = True
) -> NDArray[np.intp]:
    """Return the distinct rows of a list's words, in order. Unknown words get one warning."""
    rows, missing = [], []
    for written, tidy in WordList(path, options, has_options=has_options).entries(vectors):
        if (row := find_entry(vectors, written, tidy)) is not None:
            rows.append(row)
        elif tidy:
            missing.append(tidy)
    report_missing(input_name(path), missing, len(rows))
    return np.array(list(dict.fromkeys(rows)), np.intp)
