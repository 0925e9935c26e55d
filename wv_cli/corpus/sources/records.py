"""Records, each of which is one document: that of its fields which `field` names."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from io import BufferedReader
from typing import Any

from wv_cli.corpus.blocks import WHITESPACE, WHOLE_TOKENS, token_lines, with_ascii_spaces
from wv_cli.corpus.sources.plain_text import UNSPACED, lacks_spaces
from wv_cli.corpus.sources.source import Shard, Source
from wv_cli.io.decoding import BOM, SENTENCE_BREAK
from wv_cli.io.fields import DUMPED_NULLS, Columnar
from wv_cli.io.records.lists import with_printed_lists
from wv_cli.io.records.recognition import read_fields
from wv_cli.io.records.values import token_of, tokens_of
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import some_of
from wv_cli.runtime.workers import Ranks
from wv_cli.settings.reading import LIST_SEPARATORS, TextOptions
from wv_cli.text.tokenizer import tokens_in, with_sentence_breaks

_AS_WHOLE_TOKENS = bytes.maketrans(b"\0" + WHITESPACE, b"\n" + bytes(len(WHITESPACE)))


def _text_lines(texts: list[str], paragraphs: bool) -> bytes:
    """All at once, since a step for each token would take longer than training on it."""
    joined = "\0".join([*texts, ""])
    if joined.count("\0") > len(texts):
        joined = "".join(text.replace("\0", " ") + "\0" for text in texts)
    joined = with_sentence_breaks(joined.replace(BOM, ""), paragraphs)
    return with_ascii_spaces(joined).translate(_AS_WHOLE_TOKENS)


class Records(Source):
    separators = WHOLE_TOKENS
    parses_in_python = True

    def __init__(self, paths: Sequence[str], options: TextOptions) -> None:
        super().__init__(paths, options)
        self._id_fields: list[str] = []
        self._ids: deque[Any] = deque()
        self._records, self._empty = 0, Counter[str]()
        self._nulls: set[str] = set()  # that were met

    def carry(self, field: str) -> deque[Any]:
        self._id_fields = [field]
        return self._ids

    def _batches(self, stream: BufferedReader, name: str, fields: list[str]) -> Iterator[Columnar]:
        """The ids are the last column, if they are wanted."""
        for batch in read_fields(stream, name, [*fields, *self._id_fields], self.options):
            self._records += len(batch.numbers)
            count = len(self.options.fields)
            if not self.options.plain_text:
                batch.columns[:count] = map(with_printed_lists, batch.columns[:count])
            if self.options.lists in LIST_SEPARATORS:
                batch.columns[:count] = map(self._cut_into_items, batch.columns[:count])
            for field in self._id_fields:
                batch.columns[-1] = batch.converted(
                    -1, field, lambda id: id if id is None or type(id) is int else token_of(id)
                )
            yield batch

    def _without(self, nulls: frozenset[str], values: list[Any]) -> list[Any]:
        short = (each for each in values if type(each) is str and len(each) < 10)
        if self.options.plain_text or not (found := nulls.intersection(short)):
            return values
        self._nulls |= found
        return ["" if type(each) is str and each in found else each for each in values]

    def _cut_into_items(self, column: list[Any]) -> list[Any]:
        return [
            list(filter(None, map(str.strip, each.split(self.options.lists))))
            if type(each) is str
            else each
            for each in self._without(DUMPED_NULLS, column)
        ]

    def _check_spaces(self, batch: Columnar, name: str) -> None:
        for field, column in zip(self.options.fields, batch.columns, strict=False):
            text = "".join(f"{each[:1000]}\n" for each in column[:100] if type(each) is str)
            if lacks_spaces(text, self.options):
                raise DataError(
                    f"{name}: the field '{field}' is {UNSPACED}; or take it as it is with "
                    "`plain_text`"
                )

    def _text_tokens(self, value: Any) -> list[str]:
        """Each string of a list is text of its own, and other values are tokens."""
        if isinstance(value, str):
            return tokens_in(value, bool(self.options.paragraphs))
        if not isinstance(value, list):
            return tokens_of(value)
        texts = list(filter(None, map(self._text_tokens, value)))
        if all(len(text) == 1 for text in texts):  # a sentence that is cut into words already
            return [text[0] for text in texts]
        return [token for text in texts for token in (*text, SENTENCE_BREAK)][:-1]

    def _column(self, batch: Columnar, place: int, field: str) -> list[list[str]]:
        if self.options.lists == "text":
            return batch.converted(place, field, self._text_tokens)
        return batch.converted(
            place, field, lambda v: self._text_tokens(v) if isinstance(v, str) else tokens_of(v)
        )

    def _lines(self, batch: Columnar) -> bytes:
        fields = self.options.fields
        columns = [self._without(DUMPED_NULLS, each) for each in batch.columns[: len(fields)]]
        batch.columns[: len(fields)] = columns
        if all(set(map(type, column)) <= {str, type(None)} for column in columns):
            columns = [[text.strip() if text else "" for text in column] for column in columns]
            texts = list(map("\n\n".join, zip(*columns, strict=True)))
            lines = _text_lines(texts, bool(self.options.paragraphs))
        else:
            columns = [self._column(batch, *each) for each in enumerate(fields)]
            documents = columns[0]
            for column in columns[1:]:
                documents = [
                    [*a, SENTENCE_BREAK, *b] for a, b in zip(documents, column, strict=True)
                ]
            lines = token_lines(documents)
        for field, column in zip(fields, columns, strict=True):
            self._empty[field] += len(column) - sum(map(bool, column))
        return lines

    def read(self, stream: BufferedReader, name: str) -> Iterator[bytes]:
        for number, batch in enumerate(self._batches(stream, name, self.options.fields)):
            if number == 0 and not self.options.plain_text:
                self._check_spaces(batch, name)
            if self._id_fields:
                self._ids.extend(batch.columns[-1])
            yield self._lines(batch)

    def _warn_of_empty_fields(self) -> None:
        if counts := [f"'{field}' in {count:,}" for field, count in self._empty.items() if count]:
            kept = f"; `plain_text` keeps {some_of(sorted(self._nulls))}" if self._nulls else ""
            log.warning(
                f"null or empty fields: {', '.join(counts)} of {self._records:,} records{kept}"
            )

    def shards(self, ranks: Ranks) -> Iterator[Shard]:
        yield from super().shards(ranks)
        self._warn_of_empty_fields()
