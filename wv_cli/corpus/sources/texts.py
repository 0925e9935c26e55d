"""Texts to be labelled. Each line or record is one, whatever it holds and however long it is.

Tokens lie between fastText's separators, and may be of any length, as in scripts without spaces.
"""

import codecs
import re
import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from io import BufferedReader
from itertools import compress, count, islice
from typing import Any

from wv_cli.corpus.blocks import with_ascii_spaces
from wv_cli.corpus.sources.plain_text import check_is_text
from wv_cli.corpus.sources.shards import Place
from wv_cli.corpus.sources.source import Shard, Source
from wv_cli.io.decoding import (
    BOM,
    decoded,
    line_end_in,
    whole_lines,
    without_surrogates,
    word_bytes,
    word_text,
)
from wv_cli.io.dialect import LONGEST_RECORD
from wv_cli.io.fields import DUMPED_NULLS, Columnar
from wv_cli.io.opening import HEAD_BYTES
from wv_cli.io.records.lists import with_printed_lists
from wv_cli.io.records.recognition import read_fields
from wv_cli.io.records.values import tokens_of
from wv_cli.io.signatures import known_kind
from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import some_of
from wv_cli.runtime.workers import Ranks
from wv_cli.settings.reading import LABEL_PREFIX, TextOptions

_BLOCK_BYTES = 96 << 10
_TEXTS_PER_BLOCK = 2000


def label_key(name: str) -> str:
    """What a truth or a whole number has in common, as CSV, JSON and Parquet each spell it."""
    if name.lower() in ("true", "false"):
        return name.lower()
    return name.removesuffix(".0") if name.removesuffix(".0").lstrip("-").isdecimal() else name


def labels_of(value: Any) -> list[str] | None:
    """Return the labels that a value names: none for `[]`, and None if they are not known."""
    names = [name for each in tokens_of(value) if (name := each.strip().removeprefix(LABEL_PREFIX))]
    if len(names) > 2 and set(map(label_key, names)) <= {"0", "1", "true", "false"}:
        raise ValueError("is a row of 0 and 1; give a text's labels by name, or by their numbers")
    return names if names or value == [] else None


class Texts(Source):
    """A model of fastText's takes them `verbatim`: as bytes, of which none is changed."""

    separators = b" \n\t\r\v\f\0"
    parses_in_python = True

    def __init__(self, paths: Sequence[str], options: TextOptions, *, verbatim: bool) -> None:
        super().__init__(paths, options)
        for name in ("group_by", "paragraphs", "lists", "split_sentences"):
            if getattr(options, name):
                raise OptionError(
                    f"`{name}` means nothing to a classifier, which takes whole texts"
                )
        if options.delimiter and not options.field:
            raise OptionError("`delimiter` needs `field`, to name the column of text")
        self.verbatim = verbatim
        self._label_fields: list[str] = []
        self._labels: deque[list[str] | None] = deque()
        self.without_text: set[int] = set()  # records by number, until they are in a batch
        self._records = self._missing = 0

    def carry(self, field: str) -> deque[Any]:
        """The labels in this field."""
        if not self.options.field:
            raise OptionError("`label` needs `field`, to name the field of text")
        if field in self.options.fields:
            raise OptionError(f"`label` and `field` both name '{field}'; the text is another field")
        self._label_fields = [field]
        return self._labels

    def _encoded(self, lines: str) -> bytes:
        if self.verbatim or lines.isascii():
            return word_bytes(lines)
        # Most lines pass Unicode's quick check, where a whole block would not.
        normal = map(partial(unicodedata.normalize, "NFC"), lines.replace(BOM, "").split("\n"))
        return with_ascii_spaces("\n".join(normal))

    def _lines(self, texts: list[str]) -> bytes:
        joined = "\n".join([*texts, ""])
        if joined.count("\n") > len(texts):
            joined = "".join(text.replace("\n", " ") + "\n" for text in texts)
        return self._encoded(joined)

    def _note_missing(self, are_missing: list[bool]) -> None:
        self.without_text.update(compress(count(self._records), are_missing))
        self._records += len(are_missing)
        self._missing += sum(are_missing)

    def _warn_of_missing(self) -> None:
        if self._missing:
            where = f" in {some_of(self.options.fields)}" if self.options.field else ""
            log.warning(f"{self._missing:,} of {self._records:,} records have no text{where}")

    def shards(self, ranks: Ranks) -> Iterator[Shard]:
        yield from super().shards(ranks)
        self._warn_of_missing()

    def _present(self, column: list[Any]) -> list[Any]:
        if self.options.plain_text:
            return column
        values = [None if type(each) is str and each in DUMPED_NULLS else each for each in column]
        return with_printed_lists(values)

    def of_records(self, batch: Columnar) -> bytes:
        batch.columns[:] = map(self._present, batch.columns)
        for field in self._label_fields:
            self._labels.extend(batch.converted(-1, field, labels_of))
        columns = [
            batch.converted(at, field, lambda v: v if type(v) is str else " ".join(tokens_of(v)))
            for at, field in enumerate(self.options.fields)
        ]
        texts = list(map(" ".join, zip(*columns, strict=True)))
        self._note_missing([not text or text.isspace() for text in texts])
        return self._lines(texts)

    def _as_stored(self, stream: BufferedReader, name: str, line_end: str) -> Iterator[bytes]:
        head = stream.peek(HEAD_BYTES)[:HEAD_BYTES]
        is_utf16 = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        if kind := "UTF-16; name that as its `encoding`" if is_utf16 else known_kind(head):
            raise DataError(f"{name} is not utf-8 text: it is {kind}")
        stream.read(len(codecs.BOM_UTF8) * head.startswith(codecs.BOM_UTF8))
        blocks = iter(partial(stream.read, _BLOCK_BYTES), b"")
        return blocks if line_end == "\n" else (re.sub(rb"\r\n?", b"\n", each) for each in blocks)

    def _plain_lines(self, stream: BufferedReader, name: str) -> Iterator[bytes]:
        options, line_end = self.options, line_end_in(stream)
        as_stored = self.verbatim and (options.encoding, options.errors) == ("utf-8", "strict")
        text: Iterator[str]
        if as_stored:  # Latin-1 carries any bytes
            text = (each.decode("latin-1") for each in self._as_stored(stream, name, line_end))
        else:
            newline = line_end if line_end == "\n" else None
            text = decoded(stream, name, options, newline=newline, size=_BLOCK_BYTES)
        for number, lines in enumerate(
            whole_lines(text, name, LONGEST_RECORD, "a text on each line")
        ):
            block = lines.encode("latin-1") if as_stored else self._encoded(lines)
            if number == 0 and not options.plain_text:
                check_is_text(word_text(block), name)
            yield block

    def records(self, stream: BufferedReader, name: str) -> Iterator[Columnar]:
        return read_fields(stream, name, [*self.options.fields, *self._label_fields], self.options)

    def read(self, stream: BufferedReader, name: str) -> Iterator[bytes]:
        """Blocks of whole lines."""
        if self.options.field:
            return map(self.of_records, self.records(stream, name))
        return self._plain_lines(stream, name)


class Strings(Texts):
    """From a Python program, or a terminal."""

    def __init__(
        self,
        pairs: Iterable[tuple[str | None, list[str] | None]],
        options: TextOptions,
        *,
        verbatim: bool,
    ) -> None:
        """`pairs` holds each text with its labels."""
        super().__init__([], options, verbatim=verbatim)
        self._pairs = iter(pairs)

    def carry(self, field: str) -> deque[Any]:
        self._label_fields = [field]
        return self._labels

    def _blocks(self) -> Iterator[bytes]:
        while pairs := list(islice(self._pairs, _TEXTS_PER_BLOCK)):
            if self._label_fields:
                self._labels.extend(labels for _, labels in pairs)
            self._note_missing([text is None for text, _ in pairs])
            try:
                errors = self.options.errors
                yield self._lines([without_surrogates(text or "", errors) for text, _ in pairs])
            except ValueError as error:
                raise DataError(f"a text {error}") from None

    def shards(self, ranks: Ranks) -> Iterator[Shard]:
        yield Shard([(Place(0), self._blocks())])
        self._warn_of_missing()
