"""A source as a stream of documents: its lines, records or groups, or else its files.

They come in batches that threads turn into words without knowing of each other, so memory does
not grow with the input.
"""

import os
import re
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import cached_property
from itertools import chain, groupby, pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.blocks import Dropped, lines_in, whole_token_blocks
from wv_cli.corpus.scan import warn_of_overlong
from wv_cli.corpus.sources.source import Source
from wv_cli.io.decoding import SENTENCE_BREAK
from wv_cli.io.output import same_file
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import stage
from wv_cli.runtime.workers import in_threads
from wv_cli.text.joins import in_first_seen_order
from wv_cli.text.tokenizer import LONGEST_TOKEN
from wv_cli.text.word_table import Ids, WordTable, by_id

Result = TypeVar("Result")

BATCH_BYTES = 1 << 20


class Labels(NamedTuple):
    """Document `documents[i]` of a batch has the label `names[places[i]]`. They are in order."""

    names: list[str]
    documents: NDArray[np.int64]
    places: NDArray[np.int64]
    is_labelled: NDArray[np.bool_]  # for each document; `[]` is a label's absence, null unknown


class Batch(NamedTuple):
    """Whole documents, the first of which may have begun earlier; or a part of one long one.

    That is cut at distances from its own start, so the documents before it change nothing.
    """

    words: WordTable  # the distinct ones of this batch
    ids: Ids  # LINE_END follows each document that ends here
    numbers: range  # of those, counted from 0 through all files
    keys: Sequence[Any]  # of those: a field, if one was asked for, or else their numbers from 1
    text: bytes = b""  # as the source gave it, before any text option; LF ends each document
    labels: Labels | None = None  # if they were asked for, and any has one
    without_text: Sequence[int] = ()  # the places of records whose text is null, absent or empty

    @property
    def has_text(self) -> NDArray[np.bool_]:
        found = np.ones(len(self.numbers), np.bool_)
        found[list(self.without_text)] = False
        return found


class Documents:
    def __init__(self, source: Source, *, by_file: bool = False, key: str | None = None) -> None:
        """`key` names the field of records that their keys come from."""
        self.source, self.by_file = source, by_file
        self.files: list[tuple[str, int]] = []  # read so far, with their numbers of documents
        self._keys = None if key is None else source.carry(key)
        self._separator = re.compile(b"[%s]" % re.escape(source.separators))
        self._overlong: list[int] = []

    def _text(self) -> Iterator[bytes]:
        source = self.source
        space = source.separators.replace(b"\n", b"")[:1]
        line_end = space + SENTENCE_BREAK.encode() + space
        by_file = groupby(source.all_parts(), lambda part: (part[0].file, part[0].member))
        for (file, member), own in by_file:
            lines, text = 0, (block for _, blocks in own for block in blocks)
            for block in whole_token_blocks(text, source.separators):
                if not isinstance(block, Dropped):
                    lines += lines_in(block)
                    yield block.replace(b"\n", line_end) if self.by_file else block
            if source.paths:
                self.files.append((member or source.paths[file], 1 if self.by_file else lines))
            if self.by_file:
                yield b"\n"

    def _blocks(self, most: int) -> Iterator[bytes]:
        held = bytearray()
        for block in chain(self._text(), [None]):
            held += block or b""
            while len(held) > (0 if block is None else BATCH_BYTES):
                if not (end := held.rfind(b"\n", 0, BATCH_BYTES) + 1):
                    found = self._separator.search(held, BATCH_BYTES)
                    end = found.end() if found else len(held)
                text = bytes(memoryview(held)[:end])
                del held[:end]
                inner_ends = np.flatnonzero(np.frombuffer(text, np.uint8)[:-1] == ord("\n")) + 1
                for start, stop in pairwise((0, *inner_ends[most - 1 :: most], end)):
                    yield text[start:stop]

    def _tasks(self, most: int) -> Iterator[tuple[bytes, range, Sequence[Any]]]:
        done = 0
        for block in self._blocks(most):
            numbers = range(done, done := done + lines_in(block))
            if self._keys is None:
                yield block, numbers, range(numbers.start + 1, done + 1)
            else:
                yield block, numbers, [self._keys.popleft() for _ in numbers]

    def _words(self, tokens: WordTable, ids: Ids) -> tuple[WordTable, Ids]:
        tokenizer = self.source.tokenizer
        lexicon = tokenizer.lexicon(tokens)
        ids = np.concatenate(list(tokenizer.encode(lexicon, [ids])))
        if tokenizer.joins:
            lexicon = in_first_seen_order(lexicon.words, [ids])
            ids = lexicon.word_ids(ids)
        return lexicon.words, ids

    def _batch(self, text: bytes, numbers: range, keys: Sequence[Any]) -> Batch:
        tokens, separators = WordTable(), self.source.separators
        ids = tokens.count(text, separators, lambda _: self._overlong.append(1), LONGEST_TOKEN)
        return Batch(*self._words(tokens, ids), numbers, keys, text)

    def map(
        self, work: Callable[[Batch], Result], most: int = BATCH_BYTES
    ) -> Generator[Result, None, None]:
        """What `work` makes of each batch of up to `most` documents: on threads, and in order."""
        self._overlong.clear()
        tasks, threads = self._tasks(most), self.source.options.threads
        yield from in_threads(lambda task: work(self._batch(*task)), tasks, threads, in_order=True)
        warn_of_overlong(len(self._overlong))

    def in_ids_of(self, words: WordTable) -> Iterator[Ids]:
        """Each batch's ids in one table, which gains the words and their counts."""
        with stage("Reading") as advance:
            for batch in self.map(lambda batch: batch):
                yield by_id(words.add(batch.words.words, batch.words.counts))[batch.ids]
                advance(len(batch.ids))

    def __len__(self) -> int:
        return sum(count for _, count in self.files)

    @cached_property
    def _firsts(self) -> NDArray[np.int64]:
        return np.cumsum([0, *(count for _, count in self.files)])

    def files_of(self, numbers: NDArray[np.integer]) -> NDArray[np.intp]:
        """Once all have been read: for each of these documents, its place in `files`."""
        return np.searchsorted(self._firsts, numbers, "right") - 1

    def names(self, numbers: NDArray[np.integer]) -> list[str]:
        """Once all have been read: FILE, or FILE:NUMBER."""
        files = self.files_of(numbers)
        names = [self.files[file][0] for file in files.tolist()]
        if self.by_file:
            return names
        return list(map("{}:{}".format, names, (numbers - self._firsts[files] + 1).tolist()))

    def number(self, name: str, line: int) -> int:
        """Once all have been read: the document at a place from `locate`."""
        if name not in (names := [each for each, _ in self.files]):
            raise DataError(f"--like {name} names no file in its archive; check the name")
        if line > (length := self.files[file := names.index(name)][1]):
            raise DataError(f"{name} has no line {line}: its last is {length}; check --like")
        return int(self._firsts[file]) + line - 1


def distinct_paths(paths: Sequence[str]) -> list[str]:
    """A file that is named twice, say once through its folder, is one document."""
    first_names: dict[str, str] = {}
    for source in paths:
        first_names.setdefault(os.path.realpath(source), source)
    return list(first_names.values())


def locate(name: str, paths: Sequence[str], *, lines: bool) -> tuple[str, int]:
    """The file and the line (1 for a whole file) that a document's name stands for."""
    path, _, digits = name.rpartition(":") if lines else (name, "", "1")
    if not (path and digits.isdecimal() and len(digits) < 19 and int(digits) > 0):
        raise DataError(
            f"--like {name} names no line; with --lines a document is FILE:NUMBER, "
            f"such as {paths[0]}:1"
        )
    for source in paths:
        if same_file(source, path):
            return source, int(digits)
    if path.startswith(tuple(f"{source}/" for source in paths)):  # in an archive
        return path, int(digits)
    raise DataError(
        f"--like {path} is not among the files to search; name it there too"
        + ("" if lines else ", or add --lines if it is FILE:NUMBER")
    )
