"""What `similar` and `analogy` share: where queries come from, and their answers."""

import codecs
import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from wv_cli.base.delimited import TableOptions
from wv_cli.base.errors import DataError
from wv_cli.base.inputs import STANDARD_STREAM, check_one_stdin
from wv_cli.base.progress import log, reported
from wv_cli.cli.rows import Row
from wv_cli.vectors.encoder import has_vector
from wv_cli.vectors.lookup import unknown_message
from wv_cli.vectors.reading import read_vectors
from wv_cli.vectors.search.answers import Method, answers
from wv_cli.vectors.search.queries import Query
from wv_cli.vectors.word_lists import listed_rows

Labelled = tuple[str, Query]

_MAX_LINE_CHARACTERS = 1 << 20
_SUGGESTED_PER_BATCH = 50  # spelling advice for thousands of words would be slow, and unread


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


class Asking:
    """The vectors of a query command, and the words that may be answers."""

    def __init__(
        self,
        path: str,
        *,
        typed: bool,
        top: int | None,
        among: str | None,
        options: TableOptions,
        partial: bool,
    ) -> None:
        check_one_stdin([path, among, STANDARD_STREAM if typed else None])
        self.vectors = vectors = read_vectors(
            path, partial=partial, for_queries=True, encoding=options.encoding
        )[0]
        end = min(top or len(vectors), len(vectors))
        self._among = None if end == len(vectors) else np.arange(end)
        if among is not None:
            rows = np.sort(listed_rows(vectors, among, options))
            if rows[0] >= end:
                raise DataError(f"no word of {among} is among the first {end}; raise --top")
            self._among = rows[rows < end]

    def queries(
        self, batch: Iterable[Sequence[str]], ask: Callable[[Sequence[str]], Query]
    ) -> list[Labelled]:
        """The queries that can be asked, with their labels. The others are reported."""
        queries, unknown = [], 0
        for words in filter(None, batch):
            missing = [word for word in dict.fromkeys(words) if not has_vector(self.vectors, word)]
            for word in missing:
                unknown += 1
                log.error(
                    "%s", unknown_message(self.vectors, word, unknown <= _SUGGESTED_PER_BATCH)
                )
            if not missing:
                with reported():
                    queries.append((" ".join(words), ask(words)))
        return queries

    def best(self, queries: list[Labelled], k: int, method: Method, threads: int) -> Iterator[Row]:
        found = answers(
            self.vectors, [query for _, query in queries], k, method, self._among, threads
        )
        for (label, _), answer in zip(queries, found, strict=True):
            yield from ((label, self.vectors.words[row], score) for row, score in answer)
