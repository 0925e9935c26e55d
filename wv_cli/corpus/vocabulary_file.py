"""`word count` rows, as `wv vocab` and the original programs write them."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from itertools import pairwise

import numpy as np

from wv_cli.corpus.vocabulary import Vocabulary
from wv_cli.io.columns import Columns
from wv_cli.io.decoding import Limit, read_lines, word_text
from wv_cli.io.numbers import number_in
from wv_cli.io.opening import BLOCK_CHARACTERS, open_bytes
from wv_cli.io.paths import StrPath, input_name
from wv_cli.io.table import Table
from wv_cli.runtime.errors import DataError
from wv_cli.settings.reading import TableOptions
from wv_cli.text.packed import WORDS_PER_BATCH, PackedWords
from wv_cli.text.tokenizer import Tokenizer
from wv_cli.text.word_table import WordTable

_LIMIT = Limit("a vocabulary", 50_000_000, 1_000_000_000)
_LARGEST_COUNT = 2**62
# A count may be 1,200, but 1.200 and 1.000 could each be a thousand or about one.
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(?:,[0-9]{3})+")
_UNCLEAR = re.compile(r"[0-9]+[.,][0-9]{3}")
_AS_WRITTEN = re.compile(r"(.+) ([0-9]{1,30})")
_COLUMNS = Columns(
    headers=[
        (word, count)
        for word in ("word", "token", "term")
        for count in ("count", "frequency", "freq", "n")
    ],
    most=2,
    number_place=1,
    raw_tokens=True,
    has_header_option=False,
)


def vocabulary_rows(vocabulary: Vocabulary) -> Iterator[bytes]:
    """Words with one count stand together, so they get it at once and never become strings."""
    words, counts = vocabulary.words, vocabulary.counts
    assert isinstance(words, PackedWords)
    changes = np.flatnonzero(np.diff(counts)) + 1
    edges = sorted({*changes.tolist(), *range(0, len(words), WORDS_PER_BATCH), len(words)})
    for first, stop in pairwise(edges):
        yield (
            words.lines(first, stop).replace(b"\t", b"\\t").replace(b"\n", b" %d\n" % counts[first])
        )


def _count_in(cell: str) -> int | None:
    if cell.isascii() and cell.isdecimal():
        return int(cell[:40])
    if _THOUSANDS.fullmatch(cell):
        return int(cell[:40].replace(",", ""))
    if _UNCLEAR.fullmatch(cell) or not 0 <= number_in(cell) < 1e30:
        return None
    count = Decimal(cell.replace(",", ".").replace("−", "-"))  # A float would round a large one.
    return int(count) if count == int(count) else None


def _lines(path: StrPath, raw_bytes: bool) -> list[str]:
    if not raw_bytes:  # always UTF-8, as `wv vocab` writes it, whatever the corpus is in
        return read_lines(path, limit=_LIMIT)
    with open_bytes(path) as stream:
        blocks = (
            block.decode("latin-1") for block in iter(partial(stream.read, BLOCK_CHARACTERS), b"")
        )
        data = _LIMIT.whole(blocks, input_name(path)).encode("latin-1")
    return word_text(data.replace(b"\r", b"")).split("\n")


def _as_written(lines: list[str], spaced: bool) -> list[tuple[str, int]] | None:
    """Return the rows if `wv vocab` wrote them. All before a row's last space is then its word."""
    rows = []
    for line in filter(None, lines):
        if (row := _AS_WRITTEN.fullmatch(line)) is None or (" " in row[1] and not spaced):
            return None
        rows.append((row[1], int(row[2])))
    is_padded_table = all(word[-1] in ",;\t " for word, _ in rows)
    return None if is_padded_table else rows


def _rows(lines: list[str], name: str) -> Iterator[tuple[str, int]]:
    for row in (rows := Table(lines, name, _COLUMNS, TableOptions())):
        *parts, last = row.cells
        word, count = rows.delimiter.join(parts), _count_in(last)
        # A word may hold commas without quotes, unless the count could begin inside it.
        is_clear = len(parts) == 1 or (
            rows.delimiter in ",;"
            and not (parts[-1:] and parts[-1].isdigit() and not parts[0].isdigit())
        )
        if not (word and is_clear and count is not None):
            found = rows.delimiter.join(row.cells)[:60]
            raise rows.error(
                row,
                f"expected a word and a whole count, found {found!r}; `wv vocab` writes such "
                "rows, and a header must be word,count",
            )
        yield word, count


def read_vocabulary_file(
    path: StrPath, *, raw_bytes: bool = False, spaced: bool = False
) -> WordTable:
    """Return the words, in NFC unless `raw_bytes`. The counts of a repeated word are added."""
    words, counts, plain, lines = [], [], Tokenizer(), _lines(path, raw_bytes)
    for word, count in _as_written(lines, spaced) or _rows(lines, input_name(path)):
        words.append(word if raw_bytes else plain.word(word))
        counts.append(count)
    if sum(counts) > _LARGEST_COUNT:
        raise DataError(f"the counts in {input_name(path)} add up to over 2^62; scale them down")
    table = WordTable()
    table.add(words, np.array(counts, np.int64))
    return table
