"""What `recommend` prints: rows for documents or typed lines, or a reply to each line."""

import json
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import count, repeat
from typing import Any, NamedTuple

from wv_cli.cli.rows import Row, json_object, print_rows
from wv_cli.cli.standard_input import MAX_LINE_CHARACTERS, TOO_LONG, typed_lines
from wv_cli.io.output import open_output
from wv_cli.io.paths import STANDARD_STREAM
from wv_cli.io.records.baskets import is_no_basket
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log, stage
from wv_cli.search.histories import histories_in, history_from, source_for, tokens_on, unknown_among
from wv_cli.search.index import Among
from wv_cli.search.recommendations import History, Recommender
from wv_cli.settings.reading import TextOptions
from wv_cli.text.tokenizer import Tokenizer

_HINT = "type a history on each line, oldest item first"


class _Request(NamedTuple):
    history: History
    unknown: list[str]


@dataclass
class Server:
    recommender: Recommender
    k: int
    among: Among
    repeats: bool
    threads: int
    rank: bool
    as_json: bool
    _asked = _unknown = 0

    @property
    def _columns(self) -> tuple[str, ...]:
        return ("history", "item", "score", "rank")[: 3 + self.rank]

    def _rows(self, keys: Iterable[Any], histories: Sequence[History]) -> Iterator[list[Row]]:
        """Yield the rows of each history."""
        self._asked += len(histories)
        self._unknown += sum(not len(history.rows) for history in histories)
        answers = self.recommender.answers(histories, self.k, self.among, self.threads)
        words = self.recommender.items.words
        for key, (rows, scores) in zip(keys, answers, strict=False):
            columns = repeat(key), [words[row] for row in rows.tolist()], scores.tolist(), count(1)
            yield list(zip(*columns[: 3 + self.rank], strict=False))

    def _print(self, keys: Iterable[Any], histories: Sequence[History]) -> None:
        rows = (row for own in self._rows(keys, histories) for row in own)
        print_rows(self._columns, rows, as_json=self.as_json)

    def _report_unknown(self) -> None:
        said = f"{self._unknown:,} of {self._asked:,} histories hold no known item, and got the "
        if 2 * self._unknown > self._asked:
            log.warning(
                f"{said}most popular; read them with the options of training, such as "
                "`delimiter`, or `field` and `group_by`"
            )
        elif self._unknown:
            log.info(f"{said}most popular")

    def print_documents(
        self, paths: Sequence[str], options: TextOptions, given: Collection[str], key: str | None
    ) -> None:
        from wv_cli.corpus.documents import Documents  # which loads Numba
        from wv_cli.corpus.sources.source import GROUP_NAME, options_for

        items = self.recommender.items
        key = key or (GROUP_NAME if options.group_by else None)
        source = source_for(paths, options_for(items.tokenizer, options, given), items, key)
        documents = Documents(source)
        # On a terminal the tables show the progress, and a bar would draw over them.
        bar = nullcontext() if sys.stdout.isatty() else stage("Recommending", unit="histories")
        with bar as advance:
            for keys, histories in histories_in(documents, items, self.repeats):
                self._print(keys, histories)
                if advance:
                    advance(len(histories))
        self._report_unknown()

    def print_lines(self, options: TextOptions, given: Collection[str], reply: bool) -> None:
        """Answer the lines of stdin as they arrive."""
        chosen = {name: getattr(options, name) for name in given}
        items = self.recommender.items
        tokenizer = Tokenizer.of(items.tokenizer.settings | chosen).check()

        def tokens(line: str) -> list[str]:
            if len(line) > MAX_LINE_CHARACTERS:
                raise DataError(TOO_LONG)
            return tokens_on(line, items, options.separator)

        def history(own: list[str]) -> History:
            return history_from(own, items, tokenizer, self.repeats)

        def request(line: str) -> _Request | str:
            try:
                return _Request(history(own := tokens(line)), unknown_among(own, items, tokenizer))
            except DataError as error:
                return str(error)

        numbers = count(1)
        for lines in typed_lines(options.encoding, _HINT, verbatim=reply):
            if reply:
                self._reply(lines, list(map(request, lines)))
                continue
            asked = {
                number: history(tokens(line))
                for line, number in zip(lines, numbers, strict=False)
                if not (
                    options.separator and is_no_basket(line, options.separator, not self._asked)
                )
            }
            self._print(asked, list(asked.values()))
        if not reply:
            self._report_unknown()

    def _reply(self, lines: Sequence[str], asked: Sequence[_Request | str]) -> None:
        """Errors stay off stderr: a program that never reads it would see us block on it."""
        found = self._rows(repeat(None), [a.history for a in asked if isinstance(a, _Request)])
        with open_output(STANDARD_STREAM) as file:
            for line, request in zip(lines, asked, strict=True):
                reply: dict[str, object] = {"query": line[:80], "error": request}
                if isinstance(request, _Request):
                    answers = [json_object(self._columns[1:], row[1:]) for row in next(found)]
                    reply = {"query": line, "answers": answers}
                    if request.unknown:
                        reply["unknown"] = request.unknown
                file.write(json.dumps(reply).encode() + b"\n")
