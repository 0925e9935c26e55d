"""What `similar` and `analogy` share: from typed lines to questions, and on to printed answers."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, starmap
from typing import NamedTuple

from wv_cli.analysis.alignment import why_not_alignable
from wv_cli.cli.rows import Row, json_object, print_rows
from wv_cli.cli.standard_input import MAX_LINE_CHARACTERS, TOO_LONG
from wv_cli.formats.reading import read_vectors
from wv_cli.io.output import open_output
from wv_cli.io.paths import STANDARD_STREAM, input_name
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import some_of
from wv_cli.search.neighbours import Metric, Search, allowed_rows, words_and_contexts
from wv_cli.search.queries import Query
from wv_cli.search.typed_words import Encoded, encoded, split_words, trained_words
from wv_cli.settings.reading import TableOptions
from wv_cli.vectors.model import Model, once_per_model
from wv_cli.vectors.word_lists import listed_rows

Found = list[tuple[str, float]]

_SUGGESTED_PER_BATCH = 50  # spelling advice for thousands of words would be slow, and unread


class Typed(NamedTuple):
    line: str
    label: str  # for the first column
    words: Sequence[str]


class Question(NamedTuple):
    typed: Typed
    query: Query | None
    errors: Sequence[str] = ()  # why there is no query, or else why words are left out of it


def typed(vectors: Model, *texts: str, wanted: int | None = None) -> Typed:
    """Return one query, from a line or several arguments.

    Just the `wanted` number of words stay apart.
    """
    words = as_typed = [word for text in texts for word in split_words(vectors, text)]
    if len(words) != wanted:
        words = [word for text in texts for word in trained_words(vectors, text)]
    return Typed(" ".join(texts), " ".join(as_typed), words)


def open_search(
    path: str,
    metric: Metric,
    *,
    other: str | None = None,
    top: int | None,
    among: str | None,
    options: TableOptions,
    partial: bool,
    threads: int,
) -> Search:
    def read(path: str) -> Model:
        return read_vectors(path, partial=partial, for_queries=True, encoding=options.encoding)[0]

    asked = answering = read(path)
    if metric == "dot":
        asked, answering = words_and_contexts(asked, input_name(path))
    if other is not None and (reason := why_not_alignable([asked, answering := read(other)])):
        raise DataError(f"{reason}; --in takes dense models that `wv export --align-to` aligned")
    listed = None if among is None else listed_rows(answering, among, options)
    rows = allowed_rows(answering, top, listed, str(among))
    return Search(asked, answering, metric, rows, threads)


@once_per_model
def _has_spaced_words(vectors: Model) -> bool:
    return any(" " in word for word in vectors.words)


def _mistyped_names(vectors: Model, line: str) -> list[str]:
    """Return errors for the fields that nearly spell a word with spaces, such as a film's title."""
    if not _has_spaced_words(vectors):
        return []
    fields = [field for field in map(str.strip, line.split("\t")) if " " in field]
    return [
        str(vectors.lookup.unknown(field))
        for field in fields
        if vectors.lookup.row(field) is None
        and any(" " in w for w in vectors.lookup.spellings.close_to(field))
    ]


def questions_from(
    vectors: Model,
    batch: Iterable[Typed],
    combine: Callable[[list[Encoded]], Query],
    *,
    needs_all: bool = True,
) -> list[Question]:
    """Each distinct word of the batch is encoded once.

    Unless a query `needs_all` of its words, it goes on without those that have no vector.
    """
    known: dict[str, Encoded] = {}
    refused: dict[str, str] = {}
    failures = count()

    def message(error: DataError) -> str:
        return str(error if len(refused) < _SUGGESTED_PER_BATCH else error.args[0])

    def question(typed: Typed) -> Question:
        if len(typed.line) > MAX_LINE_CHARACTERS:
            return Question(typed._replace(line=typed.line[:80]), None, [TOO_LONG])
        for word in typed.words:
            if word not in known and word not in refused:
                try:
                    known[word] = encoded(vectors, word)
                except DataError as error:
                    refused[word] = message(error)
        usable = [known[word] for word in typed.words if word in known]
        if errors := [refused[word] for word in dict.fromkeys(typed.words) if word in refused]:
            goes_on, is_advised = usable and not needs_all, next(failures) < _SUGGESTED_PER_BATCH
            # The known words of a mistyped title are no query for that title.
            names = _mistyped_names(vectors, typed.line) if goes_on or is_advised else []
            if names or not goes_on:
                return Question(typed, None, names or errors)
        try:
            return Question(typed, combine(usable), errors)
        except DataError as error:
            return Question(typed, None, [str(error)])

    return list(map(question, batch))


def best_words(search: Search, k: int) -> Callable[[list[Query]], Iterator[Found]]:
    return lambda queries: (
        found.named(search.answering.words) for found in search.best(queries, k)
    )


@dataclass(frozen=True)
class Printer:
    names: tuple[str, str]  # of the columns after `query`
    rank: bool
    reply: bool
    as_json: bool

    @property
    def _columns(self) -> tuple[str, ...]:
        return ("query", *self.names, "rank") if self.rank else ("query", *self.names)

    def _rows(self, label: str, found: Found) -> list[Row]:
        if self.rank:
            return [(label, *each, rank) for rank, each in enumerate(found, 1)]
        return [(label, word, score) for word, score in found]

    def print_found(self, labels: Iterable[str], answers: Iterable[Found]) -> None:
        rows = chain.from_iterable(starmap(self._rows, zip(labels, answers, strict=True)))
        print_rows(self._columns, rows, as_json=self.as_json)

    def answer(
        self, questions: Sequence[Question], ask: Callable[[list[Query]], Iterator[Found]]
    ) -> None:
        answers = ask([question.query for question in questions if question.query])
        if self.reply:
            self._print_replies(questions, answers)
            return
        for typed, query, errors in questions:
            for error in errors if typed.words else ():  # a blank line asks nothing
                if query:
                    log.warning("going on without a word of %s: %s", some_of([typed.label]), error)
                else:
                    log.error("%s", error)
        self.print_found((typed.label for typed, query, _ in questions if query), answers)

    def _print_replies(self, questions: Sequence[Question], answers: Iterator[Found]) -> None:
        """Errors stay off stderr: a program that never reads it would see us block on it."""
        with open_output(STANDARD_STREAM) as file:
            for typed, query, errors in questions:
                reply: dict[str, object] = {"query": typed.line}
                if query:
                    rows = self._rows(typed.label, next(answers))
                    reply["answers"] = [json_object(self._columns[1:], row[1:]) for row in rows]
                if errors or not query:
                    reply["warning" if query else "error"] = "\n".join(errors)
                # ASCII, since some readers end a line at U+2028.
                file.write(json.dumps(reply).encode() + b"\n")
