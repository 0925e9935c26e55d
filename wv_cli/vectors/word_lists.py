"""Users' word lists: one word a line, typed by hand or saved from a spreadsheet."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from wv_cli.io.decoding import read_lines
from wv_cli.io.paths import StrPath, input_name
from wv_cli.io.spreadsheets import unguarded
from wv_cli.io.table import Columns, Table, is_content
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import some_of
from wv_cli.settings.reading import TableOptions
from wv_cli.vectors.model import Model

_HEADING = re.compile("(word|term|token)s?", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?\d[\d.,]*")


_COLUMNS = Columns(lambda cells: len(cells) > 1, usual=[_HEADING.pattern])


def _unquoted(cell: str) -> str:
    quoted = len(cell) > 2 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if quoted else cell


def _column_of_words(table: Table, options: TableOptions) -> list[str]:
    rows = [row.cells for row in table]
    if (options.columns or table.is_headed_as_usual) and rows:
        return [row[0] for row in rows if row[0]]
    rows = [list(filter(None, row)) for row in rows or [table.headings]]
    if len(rows) == 1:  # typed across one line
        return rows[0]
    for row in rows[1:]:
        if not all(map(_NUMBER.fullmatch, row[1:])):
            raise DataError(
                f"{table.name} has several columns of text ('{row[0]}', '{row[1]}'); put one word "
                "on each line, or choose a column with `columns`"
            )
    return [row[0] for row in rows if row]


class WordList:
    """Whether its lines are words or rows of a table can depend on the vocabulary."""

    def __init__(self, path: StrPath, options: TableOptions) -> None:
        self.name, self._options = input_name(path), options
        self._lines = read_lines(path, options.encoding)

    def _table(self, lines: list[str], vectors: Model) -> Table | None:
        options, filled = self._options, [line for line in lines if line.strip()]
        if options.delimiter or options.columns:
            return Table(self._lines, self.name, _COLUMNS, options)
        some = filled[:100]
        if 2 * sum(
            vectors.lookup.row(line.strip(), listed=True) is not None for line in some
        ) >= len(some):
            return None
        in_all = (each for each in "\t;," if all(each in line for line in filled))
        table = Table(
            self._lines, self.name, _COLUMNS, replace(options, delimiter=next(in_all, None))
        )
        body = list(filter(is_content, self._lines[table.first_line - 1 :]))
        if not table.headings and 3 * len(body) < 2 * len(filled):  # too many for titles
            body = filled
        is_table = (
            table.delimiter in "\t;,"
            and all(table.delimiter in line for line in body if line.strip())
            # A lone "," or "1,000" is a word.
            and any(line.strip(table.delimiter) and not _NUMBER.fullmatch(line) for line in lines)
        )
        return table if is_table else None

    def entries(self, vectors: Model) -> list[tuple[str, str]]:
        """The spellings to try for each entry: exactly as written, then tidied."""
        lines = [
            line
            for line in self._lines
            if is_content(line) or vectors.lookup.exact(line) is not None
        ]
        header = self._options.header
        if table := self._table(lines, vectors):
            entries = [(word, unguarded(word)) for word in _column_of_words(table, self._options)]
            header = False if table.headings else header
        else:
            if all(
                re.fullmatch(r"[^ ]+ \d+", line) and vectors.lookup.row(line) is None
                for line in lines
            ):
                lines = [line.partition(" ")[0] for line in lines]  # from `wv vocab`
            entries = [(line, _unquoted(line.strip()).strip()) for line in lines]
        if header is None and len(entries) > 1 and _HEADING.fullmatch(entries[0][1]):
            log.warning(
                f"{self.name}: took the first line, '{entries[0][1]}', for a heading; "
                "`no_header` keeps it"
            )
            header = True
        entries = entries[1:] if header else entries
        if not any(tidy for _, tidy in entries):
            raise DataError(f"{self.name} holds no words; put one word on each line")
        return entries

    def words(self, vectors: Model) -> list[str]:
        """The distinct words, in order, without quotes, padding or heading."""
        return list(dict.fromkeys(tidy for _, tidy in self.entries(vectors) if tidy))


def find_entry(vectors: Model, written: str, tidy: str) -> int | None:
    """The row of one of a list's `entries`."""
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


def listed_rows(vectors: Model, path: StrPath, options: TableOptions) -> NDArray[np.intp]:
    """The distinct rows of a list's words, in its order. Unknown words get one warning."""
    rows, missing = [], []
    for written, tidy in WordList(path, options).entries(vectors):
        if (row := find_entry(vectors, written, tidy)) is not None:
            rows.append(row)
        elif tidy:
            missing.append(tidy)
    report_missing(input_name(path), missing, len(rows))
    return np.array(list(dict.fromkeys(rows)), np.intp)
