"""What gensim takes for a corpus, read as ids. A token is any key of a dict, as it is there."""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, count, islice, repeat
from typing import Any

import numpy as np
from gensim import utils
from gensim.models.word2vec import LineSentence, logger
from numpy.typing import NDArray

from wv_cli.corpus.blocks import WHITESPACE, with_ascii_spaces
from wv_cli.io.chunks import count_bytes
from wv_cli.io.spool import Spool
from wv_cli.kernels.tokens import LINE_END, OVERLONG, encode_tokens
from wv_cli.runtime.ranges import ranges
from wv_cli.text.word_table import Ids, WordTable

Sentences = Iterable[Sequence[Hashable]]
IdsOf = Callable[[list[Hashable]], Iterable[int]]
Lengths = NDArray[np.intp]

_TOKENS_PER_PIECE = 1 << 16  # so that the tokens stay in the cache between two passes
_MOST_STRINGS = 1 << 22  # which bounds the memory for tokens that no vocabulary holds
_BYTES_PER_PIECE = 1 << 20
_UNKNOWN = OVERLONG  # the id that is dropped without ending its sentence
_SEPARATORS = WHITESPACE + b"\r"


@dataclass
class Totals:
    sentences: int = 0
    words: int = 0
    longest: int = 0  # sentence


@dataclass
class Text:
    """Tokens with their counts, and the corpus as their ids, with LINE_END after each sentence."""

    corpus: Sentences
    spool: Spool | None  # None if only the counts are wanted
    keys: Sequence[Hashable] = ()
    counts: NDArray[np.int64] = field(default_factory=lambda: np.zeros(0, np.int64))
    totals: Totals = field(default_factory=Totals)
    pieces: list[tuple[int, int]] = field(default_factory=list)  # of the spool: start and length

    def is_of(self, corpus: Sentences) -> bool:
        if file_of(corpus) and file_of(self.corpus):
            return vars(corpus) == vars(self.corpus)
        return corpus is self.corpus

    def add(self, ids: Ids, lengths: Lengths) -> None:
        """Append whole sentences."""
        self.totals.sentences += len(lengths)
        self.totals.words += int(lengths.sum())
        self.totals.longest = max(self.totals.longest, int(lengths.max(initial=0)))
        if self.spool is not None:
            self.pieces.append((self.spool.append(ids), len(ids)))


@dataclass(frozen=True)
class Encoded:
    """A text as learners read it. They want the busiest rows first, so words are numbered anew."""

    spool: Spool
    indices: NDArray[np.intp]  # gensim's, for each row
    counts: NDArray[np.int64]  # in this text, for each row
    totals: Totals


def file_of(corpus: Any) -> str | None:
    """Return the path, if the corpus is all the lines of a file."""
    if type(corpus) is not LineSentence or corpus.limit is not None:
        return None
    is_file = isinstance(corpus.source, str | os.PathLike) and os.path.isfile(corpus.source)
    return os.fspath(corpus.source) if is_file else None


def _pieces(sentences: Sentences) -> Iterator[tuple[list[Hashable], Lengths]]:
    """Tokens are copied at once, since an iterable may fill one list again and again."""
    tokens: list[Hashable] = []
    lengths: list[int] = []
    for sentence in sentences:
        lengths.append(len(sentence))
        tokens.extend(sentence)
        if len(tokens) >= _TOKENS_PER_PIECE:
            yield tokens, np.array(lengths)
            tokens, lengths = [], []
    yield tokens, np.array(lengths, np.intp)


class _Numbering:
    """Gives tokens the ids that a dict has for them, which is asked once for each distinct string.

    Strings are found again by their bytes, in a third of the time that the dict would take.
    """

    def __init__(self, ids_of: IdsOf) -> None:
        self._ids_of = ids_of
        self._strings: WordTable | None = WordTable()
        self._ids = np.zeros(0, np.int32)  # of those strings, with room for more

    def _from_dict(self, tokens: list[Hashable]) -> Ids:
        return np.fromiter(self._ids_of(tokens), np.int32, len(tokens))

    def _by_bytes(self, strings: WordTable, tokens: list[Any]) -> Ids | None:
        """Return None unless each token is a string that is one word of the table."""
        try:
            block = "\0".join(tokens).encode() + b"\0"
        except (TypeError, UnicodeError):
            return None
        known, places = len(strings), strings.count(block, b"\0")
        if not len(places) == count_bytes(block, b"\0") == len(tokens):
            return None
        if len(strings) > len(self._ids):
            self._ids = np.pad(self._ids, (0, len(strings)))
        [new] = (places >= known).nonzero()
        firsts = new[np.unique(places[new], return_index=True)[1]].tolist()
        self._ids[known : len(strings)] = self._from_dict([tokens[at] for at in firsts])
        return self._ids.take(places)

    def __call__(self, tokens: list[Hashable]) -> Ids:
        if (strings := self._strings) is not None and len(tokens) >= _TOKENS_PER_PIECE:
            if (
                len(strings) < _MOST_STRINGS
                and (ids := self._by_bytes(strings, tokens)) is not None
            ):
                return ids
            self._strings = None
        return self._from_dict(tokens)


def _read_sentences(sentences: Sentences, text: Text, ids_of: IdsOf) -> None:
    numbering = _Numbering(ids_of)
    for tokens, lengths in _pieces(sentences):
        ids = numbering(tokens)
        if (needed := int(ids.max(initial=0)) + 1) > len(text.counts):
            text.counts = np.pad(text.counts, (0, needed))
        np.add.at(text.counts, ids[ids >= 0], 1)
        text.add(np.insert(ids, lengths.cumsum(), LINE_END), lengths)


def _read_file(corpus: LineSentence, text: Text, errors: str) -> None:
    """As `LineSentence` does, leave out empty lines and cut long ones."""
    table, most = WordTable(), corpus.max_sentence_length
    with utils.open(file_of(corpus), "rb") as file:
        while block := file.read(_BYTES_PER_PIECE) + file.readline():
            ids = table.count(with_ascii_spaces(block + b"\n"), _SEPARATORS)
            ends = np.flatnonzero(ids == LINE_END)
            lengths = np.diff(ends, prepend=-1) - 1
            cuts = np.maximum(lengths - 1, 0) // most
            if cuts.any():
                places = (ends - lengths).repeat(cuts) + most * ranges(np.ones_like(cuts), cuts)
                ids = np.insert(ids, places, LINE_END)
                lengths = np.diff(np.flatnonzero(ids == LINE_END), prepend=-1) - 1
            text.add(ids, lengths[lengths > 0])
    text.keys = table.words.lines(0, len(table)).decode("utf-8", errors).split("\n")[:-1]
    text.counts = table.counts


def scan(corpus: Sentences, *, keep_ids: bool) -> Text:
    """Count every token. Keys come in the order in which they were first seen."""
    text = Text(corpus, Spool(None) if keep_ids else None)
    if file_of(corpus):
        _read_file(corpus, text, "strict")
        return text
    ids: dict[Hashable, int] = defaultdict(count().__next__)
    first = list(islice(rest := iter(corpus), 1))
    if first and isinstance(first[0], str):
        logger.warning(
            "Each 'sentences' item should be a list of words (usually unicode strings). "
            "First item here is instead plain %s.",
            type(first[0]),
        )
    _read_sentences(chain(first, rest), text, lambda tokens: map(ids.__getitem__, tokens))
    text.keys, text.counts = list(ids), text.counts[: len(ids)]
    return text


def read(corpus: Sentences, indices: Mapping[Hashable, int]) -> Encoded:
    """Read the corpus for a vocabulary that is settled."""
    text = Text(corpus, Spool(None))
    if file_of(corpus):
        _read_file(corpus, text, "surrogateescape")
        return encode(text, indices)
    _read_sentences(corpus, text, lambda tokens: map(indices.get, tokens, repeat(_UNKNOWN)))
    size = _size_of(indices)
    return _encode(text, np.arange(min(size, len(text.counts))), size)


def encode(text: Text, indices: Mapping[Hashable, int]) -> Encoded:
    """Use up a scanned text."""
    found = np.fromiter(map(indices.get, text.keys, repeat(-1)), np.intp, len(text.keys))
    return _encode(text, found, _size_of(indices))


def _size_of(indices: Mapping[Hashable, int]) -> int:
    return max(indices.values()) + 1


def _encode(text: Text, index_of_id: NDArray[np.intp], size: int) -> Encoded:
    assert text.spool is not None
    known, counts = np.flatnonzero(index_of_id >= 0), np.zeros(size, np.int64)
    np.add.at(counts, index_of_id[known], text.counts[known])
    order = np.argsort(-counts, kind="stable")
    rows = np.full(size + 1, -1, np.int32)  # the last is for the unknown
    rows[order] = np.arange(size)
    codes, company, kept = rows[index_of_id] << 1, np.zeros((size, 2), np.bool_), []
    for start, length in text.pieces:
        ids = text.spool.read(start, start + length)
        length = encode_tokens(ids, codes, company)[0]
        kept.append((text.spool.write(start, ids[:length]), length))
    text.spool.arrange(kept)
    return Encoded(text.spool, order, counts[order], text.totals)


def watch(corpus: Any, *, may_change: bool) -> Callable[[], bool]:
    """Return a test of whether the corpus would still read as it does now.

    Any iterable but a file or a container of lists may shuffle, sample or walk anew on each pass.
    The others change only if the program gets control, as in a callback.
    """
    if path := file_of(corpus):
        stamp = _stamp(path)
        return lambda: not may_change or _stamp(path) == stamp
    is_container = type(corpus) in (list, tuple) or hasattr(corpus, "__array__")
    if not (is_container and set(map(type, corpus)) <= {list, tuple, str}):
        return lambda: False
    if not may_change:
        return lambda: True
    copy = [sentence[:] for sentence in corpus]
    return lambda: list(corpus) == copy


def _stamp(path: str) -> tuple[int, int, int]:
    status = os.stat(path)
    return status.st_ino, status.st_size, status.st_mtime_ns
