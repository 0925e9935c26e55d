"""What `similar` and `analogy` share: where queries come from, and printing their answers."""

import codecs
import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from wv_cli.base.errors import DataError, OptionError
from wv_cli.base.progress import log
from wv_cli.base.sources import STANDARD_STREAM
from wv_cli.cli.rows import print_rows
from wv_cli.vectors.lookup import find, unknown_message
from wv_cli.vectors.queries import Answer, Query
from wv_cli.vectors.search import Among
from wv_cli.vectors.vectors import Vectors
from wv_cli.vectors.word_lists import listed_rows

_MAX_LINE_CHARACTERS = 1 << 20
_SUGGESTED_PER_BATCH = 50  # spelling advice for thousands of words would be slow, and unread


def check_one_stdin(**readers: bool) -> None:
    """Refuse if more than one of the named inputs would come from standard input."""
    names = [name for name, reads in readers.items() if reads]
    if len(names) > 1:
        raise OptionError(
            f"{' and '.join(names)} cannot both come from standard input ({STANDARD_STREAM}); "
            "give one of them as arguments or as a file"
        )


def waiting_lines(encoding: str = "utf-8") -> Iterator[list[str]]:
    """Standard input's lines: as many at once as have arrived, without waiting for more."""
    decoder = codecs.getincrementaldecoder(encoding)("surrogateescape")
    lines_of = io.IncrementalNewlineDecoder(decoder, translate=True)
    rest, ended = "", False
    while not ended:
        data = os.read(0, 1 << 18)
        ended = not data
        try:
            text = rest + lines_of.decode(data, final=ended)
            if "\0" in text:
                raise UnicodeError("it holds NUL characters")
        except UnicodeError as error:
            raise DataError(
                f"standard input is not {encoding} text ({error}); name its --encoding"
            ) from error
        *lines, rest = text.split("\n")
        if len(rest) > _MAX_LINE_CHARACTERS:
            raise DataError(
                f"a line of standard input is over {_MAX_LINE_CHARACTERS:,} characters long; "
                "give one query on each line"
            )
        if ended and rest:
            lines.append(rest)
        yield [line.removeprefix("\ufeff") for line in lines]


def typed_lines(encoding: str, hint: str) -> Iterator[list[str]]:
    if os.isatty(0):
        log.info("%s; %s ends", hint, "Ctrl-Z" if sys.platform == "win32" else "Ctrl-D")
    return waiting_lines(encoding)


def candidates(vectors: Vectors, top: int | None, among: str | None, encoding: str) -> Among:
    end = min(top or len(vectors), len(vectors))
    if among is None:
        return None if end == len(vectors) else np.arange(end)
    rows = np.sort(listed_rows(vectors, among, encoding))
    if rows[0] >= end:
        raise DataError(f"no word of {among} is among the first {end}; raise --top")
    return rows[rows < end]


def print_answers(
    vectors: Vectors,
    batches: Iterable[Iterable[Sequence[str]]],
    ask: Callable[[Sequence[str]], Query],
    answer: Callable[[list[Query]], Iterable[Answer]],
    *,
    columns: Sequence[str],
    as_json: bool,
) -> bool:
    """Answer each batch of queries as it comes. Say whether every query could be answered."""
    all_answered = True
    for batch in batches:
        labels, queries, unknown = [], [], 0
        for words in filter(None, batch):
            missing = [word for word in dict.fromkeys(words) if find(vectors, word) is None]
            for word in missing:
                unknown += 1
                log.error("%s", unknown_message(vectors, word, unknown <= _SUGGESTED_PER_BATCH))
            try:
                if not missing:
                    queries.append(ask(words))
                    labels.append(" ".join(words))
            except DataError as error:
                log.error("%s", error)
                all_answered = False
        all_answered &= not unknown
        answers = zip(labels, answer(queries), strict=True)
        rows = ((label, vectors.words[row], score) for label, a in answers for row, score in a)
        print_rows(columns, rows, as_json=as_json)
    return all_answered
