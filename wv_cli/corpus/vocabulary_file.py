"""Reading `word count` rows, as `wv vocab` and the original programs write them."""

import re

import numpy as np

from wv_cli.base.delimited import Columns, Table
from wv_cli.base.errors import DataError
from wv_cli.base.inputs import StrPath, input_name, open_bytes, read_lines
from wv_cli.base.words import WordForm, word_text
from wv_cli.corpus.word_table import WordTable

_LARGEST_COUNT = 2**62
_COUNT = re.compile("[0-9]{1,30}")
_COUNT_HEADING = re.compile("(count|freq|frequency|n)s?", re.IGNORECASE)
_COLUMNS = Columns(
    fit=lambda cells: len(cells) == 2 and bool(_COUNT.fullmatch(cells[1])),
    are_headings=lambda cells, _: len(cells) == 2 and bool(_COUNT_HEADING.fullmatch(cells[1])),
    raw_tokens=True,
)


def _lines(path: StrPath, raw_bytes: bool) -> list[str]:
    if not raw_bytes:
        return read_lines(path)  # always UTF-8, as `wv vocab` writes it, whatever the corpus is in
    with open_bytes(path) as stream:
        return word_text(stream.read().replace(b"\r", b"")).split("\n")


def read_vocabulary_file(path: StrPath, *, raw_bytes: bool = False) -> WordTable:
    """The file's words, in NFC unless `raw_bytes`. The counts of a repeated word are added."""
    words, counts = [], []
    for row in (rows := Table(_lines(path, raw_bytes), input_name(path), _COLUMNS)):
        *parts, count = row.cells
        word = rows.delimiter.join(parts)  # a word may hold commas without quotes
        if not (word and _COUNT.fullmatch(count)) or (parts[1:] and rows.delimiter not in ",;"):
            found = " ".join(row.cells)[:60]
            raise rows.error(
                row,
                f"expected a word and a whole count, found {found!r}; `wv vocab` writes such rows",
            )
        words.append(word if raw_bytes else WordForm().apply(word))
        counts.append(int(count))
    if sum(counts) > _LARGEST_COUNT:
        raise DataError(f"the counts in {input_name(path)} add up to over 2^62; scale them down")
    table = WordTable()
    table.add(words, np.array(counts, np.int64))
    return table
