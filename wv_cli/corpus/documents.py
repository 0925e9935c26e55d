"""A source as a stream of documents: its lines, records or groups, or else its files.

They come in batches that threads turn into words without knowing of each other, so memory does
not grow with the input.
"""

import os
import re
import unicodedata
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, groupby, pairwise
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.blocks import Block, Dropped, Fields, fields_of, lines_in, whole_token_blocks
from wv_cli.corpus.document_names import DocumentNames
from wv_cli.corpus.labels import Labels, LabelTokens, joined_labels, one_label
from wv_cli.corpus.scan import warn_of_overlong
from wv_cli.corpus.sources.source import WHOLE_TEXT_BYTES, Source
from wv_cli.io.decoding import SENTENCE_BREAK, word_bytes, word_text
from wv_cli.io.paths import STANDARD_STREAM
from wv_cli.io.records.batch import LINES, StoredRecords
from wv_cli.kernels.tokens import LINE_END
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import stage
from wv_cli.text.joins import in_first_seen_order
from wv_cli.text.tokenizer import LONGEST_TOKEN, Tokenizer
from wv_cli.text.word_table import Ids, WordTable, by_id

Result = TypeVar("Result")

BATCH_BYTES = 1 << 20
LONGEST_TEXT = 1 << 19  # tokens whose rows a classifier lists at once; those take 100 bytes each


class Batch(NamedTuple):
    """Whole documents, the first of which may have begun earlier; or a part of one long one.

    That is cut at distances from its own start, so the documents before it change nothing. A
    classifier's texts are never cut, and labels are never among their words.
    """

    words: WordTable  # the distinct ones of this batch
    ids: Ids  # LINE_END follows each document that ends here
    numbers: range  # of those, counted from 0 through all files
    keys: Sequence[Any]  # of those: a field or a path, if one was asked for, or else their lines
    text: bytes = b""  # as the source gave it, before any text option; LF ends each document
    labels: Labels | None = None  # if they were asked for, and any has one
    without_text: Sequence[int] = ()  # the places of records whose text is null, absent or empty

    @property
    def has_text(self) -> NDArray[np.bool_]:
        found = np.ones(len(self.numbers), np.bool_)
        found[list(self.without_text)] = False
        return found


def text_lengths(ids: Ids) -> NDArray[np.intp]:
    """Return the number of ids in each text, with its LINE_END."""
    return np.diff(np.flatnonzero(ids == LINE_END), prepend=-1)


def _folder_of(name: str) -> str:
    if name == STANDARD_STREAM:
        raise DataError("standard input is in no folder; name the folders for `folder_labels`")
    return Path(os.path.abspath(name)).parent.name


def _stored_path(name: str) -> StoredRecords:
    """A filter of whole files lists those that it keeps."""
    return StoredRecords(
        name, LINES, 1, lambda is_kept: [word_bytes(name) + b"\n"] * int(is_kept[0])
    )


def _in_nfc(text: bytes) -> bytes:
    """A small batch has fewer lines than distinct tokens, and most pass Unicode's quick check."""
    if text.isascii():
        return text
    lines = map(partial(unicodedata.normalize, "NFC"), word_text(text).split("\n"))
    return word_bytes("\n".join(lines))


def _distinct_tokens_in(size: int) -> int:
    """Return a high guess for so many bytes, by Heaps' law, so that a table seldom has to grow."""
    return min(int(size**0.8), 1 << 17)


def _shifted(lines: Sequence[int], by: int) -> NDArray[np.int64]:
    if isinstance(lines, range):  # NumPy would take its numbers one at a time.
        return np.arange(lines.start + by, lines.stop + by)
    return np.asarray(lines, np.int64) + by


def _joined(blocks: list[bytes]) -> Block:
    """Join blocks of whole documents, with their labels and the places of those without text."""
    parts = list(map(fields_of, blocks))
    firsts = np.cumsum([0, *map(lines_in, blocks)]).tolist()
    without_text = [
        n + at for part, n in zip(parts, firsts, strict=False) for at in part.without_text
    ]
    labels = [part.labels for part in parts if part.labels]
    about = Fields(labels=joined_labels(labels) if labels else None, without_text=without_text)
    return Block(b"".join(blocks), about)


class Documents:
    def __init__(self, source: Source, *, keeps_names: bool = False) -> None:
        self.source, options = source, source.options
        self.by_file = bool(options.by_file or (options.folder_labels and not options.field))
        self.names = DocumentNames(
            keeps_names, by_file=self.by_file, of_records=bool(options.field)
        )
        self.stored = deque[StoredRecords]()  # if the source was asked for that: what has been read
        self._keys = deque[Any]()  # lists and arrays, for the documents that are in no batch yet
        self._separator = re.compile(b"[%s]" % re.escape(source.separators))
        self._label_tokens = LabelTokens(source.needs.marked, source.needs.unmarked)
        self._overlong: list[int] = []

    @property
    def kind(self) -> str:
        """What messages call them."""
        return "files" if self.by_file else "records" if self.source.options.field else "lines"

    def _as_one_document(self, name: str, blocks: Iterable[bytes]) -> Iterator[bytes]:
        source = self.source
        space = source.separators.replace(b"\n", b"")[:1]
        line_end = space + SENTENCE_BREAK.encode() + space
        about = Fields(keys=[name], stored=_stored_path(name) if source.needs.stored else None)
        parts = (block.replace(b"\n", line_end) for block in blocks)
        if not source.needs.whole_texts:
            return chain([Block(b"", about)], parts, [b"\n"])
        text = b"".join([*parts, b"\n"])
        without_text = [] if text.strip(source.separators) else [0]
        return iter([Block(text, about._replace(without_text=without_text))])

    def _text(self) -> Iterator[bytes]:
        """Yield the blocks of all files, and note each document's key before its end."""
        source, lines_before = self.source, 0
        by_file = groupby(source.all_parts(), lambda part: (part[0].file, part[0].member))
        for (file, member), parts in by_file:
            name = member or (source.paths[file] if source.paths else "")
            blocks: Iterable[bytes] = (block for _, own in parts for block in own)
            self.names.open_file(name)
            last_line, gives_lines = 0, False
            for block in self._as_one_document(name, blocks) if self.by_file else blocks:
                about, count = fields_of(block), lines_in(block)
                gives_lines |= about.lines is not None or about.keys is not None
                counted = range(last_line + 1, last_line + 1 + count)
                lines = (about.lines or ()) if gives_lines else counted
                last_line = lines[-1] if lines else last_line
                self._keys.append(about.keys or _shifted(lines, lines_before))
                self.names.add(count, about)
                if about.stored:
                    self.stored.append(about.stored)
                if source.options.folder_labels:
                    block = Block(block, about._replace(labels=one_label(_folder_of(name), count)))
                yield block
            lines_before += last_line

    def _next_keys(self, count: int) -> list[Any]:
        keys: list[Any] = []
        while len(keys) < count:
            first, room = self._keys.popleft(), count - len(keys)
            keys += first[:room].tolist() if isinstance(first, np.ndarray) else first[:room]
            if len(first) > room:
                self._keys.appendleft(first[room:])
        return keys

    def _recut(self, most: int) -> Iterator[bytes]:
        """Yield blocks of one size, with up to `most` documents each."""
        held = bytearray()
        for block in chain(whole_token_blocks(self._text(), self.source.separators), [None]):
            held += b"" if block is None or isinstance(block, Dropped) else block
            while len(held) > (0 if block is None else BATCH_BYTES):
                if not (end := held.rfind(b"\n", 0, BATCH_BYTES) + 1):
                    found = self._separator.search(held, BATCH_BYTES)
                    end = found.end() if found else len(held)
                text = bytes(memoryview(held)[:end])
                del held[:end]
                inner_ends = np.flatnonzero(np.frombuffer(text, np.uint8)[:-1] == ord("\n")) + 1
                for start, stop in pairwise((0, *inner_ends[most - 1 :: most], end)):
                    yield text[start:stop]

    def _gathered(self) -> Iterator[bytes]:
        """Yield the blocks as they come, except that those of small files are joined."""
        least = 0 if self.source.needs.prompt else WHOLE_TEXT_BYTES // 2
        held, size = list[bytes](), 0
        for block in chain(filter(None, self._text()), [None]):
            held += filter(None, [block])
            size += len(block or b"")
            if held and (block is None or size >= least):
                yield _joined(held) if held[1:] else held[0]
                held, size = [], 0

    def _tasks(self, most: int) -> Iterator[tuple[bytes, range, Sequence[Any]]]:
        done = 0
        for block in self._gathered() if self.source.needs.whole_texts else self._recut(most):
            numbers = range(done, done := done + lines_in(block))
            yield block, numbers, self._next_keys(len(numbers))

    def _words(self, tokens: WordTable, ids: Ids) -> tuple[WordTable, Ids]:
        tokenizer = self.source.tokenizer
        if self.source.needs.whole_texts and tokenizer == Tokenizer():
            return tokens, ids
        lexicon = tokenizer.lexicon(tokens)
        ids = np.concatenate(list(tokenizer.encode(lexicon, [ids])))
        if tokenizer.joins:
            lexicon = in_first_seen_order(lexicon.words, [ids])
            ids = lexicon.word_ids(ids)
        return lexicon.words, ids

    def _batch(self, text: bytes, numbers: range, keys: Sequence[Any]) -> Batch:
        separators = self.source.separators
        if not self.source.needs.whole_texts:
            tokens = WordTable()
            ids = tokens.count(text, separators, lambda _: self._overlong.append(1), LONGEST_TOKEN)
            return Batch(*self._words(tokens, ids), numbers, keys, text)
        tokens = WordTable(_distinct_tokens_in(len(text)))
        ids = tokens.count(text if self.source.needs.verbatim else _in_nfc(text), separators)
        ids, labels = self._label_tokens.taken_from(tokens, ids)
        about = fields_of(text)
        labels = about.labels or labels
        return Batch(*self._words(tokens, ids), numbers, keys, text, labels, about.without_text)

    def map(
        self, work: Callable[[Batch], Result], most: int = BATCH_BYTES
    ) -> Generator[Result, None, None]:
        """Yield what `work` makes of each batch of up to `most` documents, on threads, in order."""
        self._overlong.clear()
        yield from self.source.in_order(lambda task: work(self._batch(*task)), self._tasks(most))
        warn_of_overlong(len(self._overlong))

    def in_ids_of(self, words: WordTable) -> Iterator[Ids]:
        """Yield each batch's ids in one table, which gains the words and their counts."""
        with stage("Reading") as advance:
            for batch in self.map(lambda batch: batch):
                yield by_id(words.add(batch.words.words, batch.words.counts))[batch.ids]
                advance(len(batch.ids))

    def __len__(self) -> int:
        return len(self.names)
