"""Users' word lists: one word a line, typed by hand or saved from a spreadsheet."""

import csv
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.errors import DataError
from wv_cli.base.progress import log
from wv_cli.base.sources import StrPath, read_lines, source_name
from wv_cli.vectors.lookup import find
from wv_cli.vectors.vectors import Vectors

_HEADINGS = {"word", "words", "term", "terms", "token", "tokens"}
_NUMBER = re.compile(r"[-+]?\d[\d.,]*")


def _delimiter(lines: Sequence[str]) -> str | None:
    """The character that parts every line into cells. A lone "," or "1,000" is a word."""
    for delimiter in "\t;,":
        if all(delimiter in line for line in lines) and any(
            line.strip(delimiter) and not _NUMBER.fullmatch(line) for line in lines
        ):
            return delimiter
    return None


def _unquoted(cell: str) -> str:
    quoted = len(cell) > 2 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if quoted else cell


def _entries(path: StrPath, encoding: str) -> list[list[str]]:
    """The spellings to try for each entry: exactly as written, then tidied."""
    name = source_name(path)
    lines = [
        line
        for line in read_lines(path, encoding)
        if line.strip(" ") and not line.startswith("# ") and not re.fullmatch("sep=.", line)
    ]
    delimiter = _delimiter([line for line in lines if line.strip()])
    if delimiter is None:
        counted = all(re.fullmatch(r"[^ ]+ \d+", line) for line in lines)  # from `wv vocab`
        cells = [line.partition(" ")[0] for line in lines] if counted else lines
        return [[cell, _unquoted(cell.strip()).strip()] for cell in cells]
    try:
        table = [next(csv.reader([line], delimiter=delimiter)) for line in lines]
    except csv.Error as error:
        raise DataError(f"{name} is not a word list ({error}); put one word on each line") from None
    table = [row for row in ([cell.strip() for cell in row] for row in table) if any(row)]
    if len(table) == 1:  # typed across one line
        return [[cell, cell] for cell in table[0] if cell]
    filled = [[cell for cell in row if cell] for row in table]
    headed = [i for i, cell in enumerate(filled[0]) if cell.lower() in _HEADINGS] if filled else []
    if headed and len(filled[0]) > 1:
        column = table[0].index(filled[0][headed[0]])
        return [[row[column]] * 2 for row in table[1:] if len(row) > column and row[column]]
    for row in filled[1:]:
        if not all(map(_NUMBER.fullmatch, row[1:])):
            raise DataError(
                f"{name} has several columns of text ('{row[0]}', '{row[1]}'); put one word on "
                "each line, or head the right column 'word'"
            )
    return [[row[0], row[0]] for row in filled]


def _read(path: StrPath, encoding: str) -> list[list[str]]:
    entries = _entries(path, encoding)
    if len(entries) > 1 and entries[0][1].lower() in _HEADINGS:
        log.warning(
            "%s: took the first line, '%s', for a heading; repeat it if it is one of the words",
            source_name(path),
            entries.pop(0)[1],
        )
    if not any(tidy for _, tidy in entries):
        raise DataError(f"{source_name(path)} holds no words; put one word on each line")
    return entries


def read_word_list(path: StrPath, encoding: str = "utf-8") -> list[str]:
    """The distinct words of a list, in its order, without quotes, padding or heading."""
    return list(dict.fromkeys(tidy for _, tidy in _read(path, encoding) if tidy))


def find_listed(vectors: Vectors, word: str) -> int | None:
    """As `find`, but a listed "King" or "New York" may also be "king" or "new_york"."""
    joined = "_".join(word.split())
    for spelling in dict.fromkeys((word, joined, word.lower(), joined.lower())):
        if spelling and (row := find(vectors, spelling)) is not None:
            return row
    return None


def some_of(words: Sequence[str], shown: int = 5) -> str:
    listed = ", ".join(f"'{word[:60]}'" for word in words[:shown])
    return listed + (", ..." if len(words) > shown else "")


def listed_rows(vectors: Vectors, path: StrPath, encoding: str = "utf-8") -> NDArray[np.intp]:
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
    name = source_name(path)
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
