"""Users' word lists: one word a line, typed by hand or saved from a spreadsheet."""

import re

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.delimited import Cells, Columns, Table, is_content
from wv_cli.base.errors import DataError
from wv_cli.base.inputs import StrPath, input_name, read_lines
from wv_cli.base.progress import log
from wv_cli.base.words import some_of
from wv_cli.vectors.embedding import Embedding
from wv_cli.vectors.lookup import find

_HEADINGS = {"word", "words", "term", "terms", "token", "tokens"}
_NUMBER = re.compile(r"[-+]?\d[\d.,]*")


def _word_column(cells: Cells) -> int | None:
    return next((place for place, cell in enumerate(cells) if cell.lower() in _HEADINGS), None)


_COLUMNS = Columns(
    fit=lambda cells: len(cells) > 1,
    are_headings=lambda cells, _: len(cells) > 1 and _word_column(cells) is not None,
)


def _unquoted(cell: str) -> str:
    quoted = len(cell) > 2 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if quoted else cell


def _column_of_words(table: Table) -> list[str]:
    rows = [row.cells for row in table]
    if (column := _word_column(table.headings)) is not None and rows:
        return [row[column] for row in rows if len(row) > column and row[column]]
    rows = [list(filter(None, row)) for row in rows or [table.headings]]
    if len(rows) == 1:  # typed across one line
        return rows[0]
    for row in rows[1:]:
        if not all(map(_NUMBER.fullmatch, row[1:])):
            raise DataError(
                f"{table.name} has several columns of text ('{row[0]}', '{row[1]}'); put one word "
                "on each line, or head the right column 'word'"
            )
    return [row[0] for row in rows]


def _entries(path: StrPath, encoding: str) -> list[list[str]]:
    """The spellings to try for each entry: exactly as written, then tidied."""
    lines = list(filter(is_content, read_lines(path, encoding)))
    in_all = (each for each in "\t;," if all(each in line for line in lines if line.strip()))
    table = Table(lines, input_name(path), _COLUMNS, next(in_all, None))
    body = [line for line in lines[table.first_line - 1 if table.headings else 0 :] if line.strip()]
    if (
        table.delimiter in "\t;,"
        and all(table.delimiter in line for line in body)
        # A lone "," or "1,000" is a word.
        and any(line.strip(table.delimiter) and not _NUMBER.fullmatch(line) for line in lines)
    ):
        return [[word, word] for word in _column_of_words(table)]
    counted = all(re.fullmatch(r"[^ ]+ \d+", line) for line in lines)  # from `wv vocab`
    cells = [line.partition(" ")[0] for line in lines] if counted else lines
    return [[cell, _unquoted(cell.strip()).strip()] for cell in cells]


def _read(path: StrPath, encoding: str) -> list[list[str]]:
    entries = _entries(path, encoding)
    if len(entries) > 1 and entries[0][1].lower() in _HEADINGS:
        log.warning(
            "%s: took the first line, '%s', for a heading; repeat it if it is one of the words",
            input_name(path),
            entries.pop(0)[1],
        )
    if not any(tidy for _, tidy in entries):
        raise DataError(f"{input_name(path)} holds no words; put one word on each line")
    return entries


def read_word_list(path: StrPath, encoding: str = "utf-8") -> list[str]:
    """The distinct words of a list, in its order, without quotes, padding or heading."""
    return list(dict.fromkeys(tidy for _, tidy in _read(path, encoding) if tidy))


def find_listed(vectors: Embedding, word: str) -> int | None:
    """As `find`, but a listed "King" or "New York" may also be "king" or "new_york"."""
    joined = "_".join(word.split())
    for spelling in dict.fromkeys((word, joined, word.lower(), joined.lower())):
        if spelling and (row := find(vectors, spelling)) is not None:
            return row
    return None


def listed_rows(vectors: Embedding, path: StrPath, encoding: str = "utf-8") -> NDArray[np.intp]:
    """The distinct rows of a list's words, in its order. Unknown words get one warning."""
    rows, missing = [], []
    for written, tidy in _read(path, encoding):
        row = find(vectors, written)
        if row is None:
            row = find_listed(vectors, tidy)
        if row is not None:
            rows.append(row)
        elif tidy:
            missing.append(tidy)
    name = input_name(path)
    if not rows:
        raise DataError(
            f"no word of {name} is in the vocabulary ({some_of(missing)}); "
            "put one word on each line"
        )
    if missing:
        total = len(rows) + len(missing)
        log.warning(
            "%s: %d of %d words are not in the vocabulary: %s",
            *(name, len(missing), total, some_of(missing)),
        )
    return np.array(list(dict.fromkeys(rows)), np.intp)
