"""fastText's `.bin`: settings, a dictionary, then the input and output matrices.

The input matrix has the words' own rows, then a row for every bucket. docs/formats.md has the
layout. The n-grams stay in the mapped file; only the words' composed vectors take memory.
"""

import re
import struct
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.formats.format import MAX_SIZE, MAX_WORD_BYTES, Format, VectorFile, write_float32
from wv_cli.io.decoding import word_bytes, word_text
from wv_cli.io.signatures import FASTTEXT
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.machine import require_memory
from wv_cli.text.ngrams import LONGEST_NGRAM, NgramRule
from wv_cli.vectors.model import Model
from wv_cli.vectors.order import are_stand_ins, stand_in_counts
from wv_cli.vectors.rows import row_slices
from wv_cli.vectors.subwords import Subwords

_MARK, _VERSION = 793712314, 12
_ARGUMENTS = struct.Struct("<12id")
_ENTRY = re.compile(rb"([^\0]*+\0)(.{9})|.+", re.DOTALL)  # the second branch is an unfinished one
_COUNT_AND_KIND = np.dtype([("count", "<i8"), ("is_label", "i1")])
_TREE, _NEGATIVES = 1, 2  # losses
_CBOW, _SKIPGRAM, _SUPERVISED = 1, 2, 3
_WORDS_PER_WRITE = 1 << 17


class _Arguments(NamedTuple):
    size: int
    window: int
    epochs: int
    min_count: int
    negative: int
    word_ngrams: int
    loss: int
    model: int
    buckets: int
    min_n: int
    max_n: int
    rate_update: int
    sample: float


class _Reader:
    """Nothing is allocated for what the file cannot hold."""

    def __init__(self, file: VectorFile) -> None:
        self._file, self.at = file, 0
        self._buffer = file.whole(0)

    def damaged(self, cause: str) -> DataError:
        return DataError(
            f"the fastText model {self._file.name} is damaged or cut short "
            f"({cause}); fetch it again"
        )

    def _reach(self, end: int) -> int:
        if not self._file.can_map:
            self._buffer = self._file.whole(end)
        return len(self._buffer)

    def skip(self, size: int) -> int:
        start, self.at = self.at, self.at + size
        if self.at > (self._file.length or self.at) or self.at > self._reach(self.at):
            raise self.damaged(f"it ends before byte {self.at:,}")
        return start

    def numbers(self, layout: str) -> tuple[Any, ...]:
        start = self.skip(struct.calcsize(layout))
        return struct.unpack_from(layout, self._buffer, start)

    def entries(self, count: int) -> tuple[list[str], NDArray[np.void]]:
        if self.at + 10 * count > (self._file.length or 2**62):
            raise self.damaged(f"it is too short for {count:,} words")
        words: list[str] = []
        counts = []
        while len(words) < count:
            self._reach(end := self.at + MAX_WORD_BYTES + min(20 * (count - len(words)), 1 << 20))
            found = [each for each in _ENTRY.findall(self._buffer, self.at, end) if each[0]]
            if not found:
                raise self.damaged(f"word {len(words) + 1:,} has no end")
            spellings, numbers = map(b"".join, zip(*found[: count - len(words)], strict=True))
            words += word_text(spellings).split("\0")[:-1]
            counts.append(numbers)
            self.at += len(spellings) + len(numbers)
        return words, np.frombuffer(b"".join(counts), _COUNT_AND_KIND)

    def matrix_start(self, rows: int, size: int, is_new: bool) -> int:
        if is_new and self.numbers("<?")[0]:
            raise _quantised(self._file.name)
        if (shape := self.numbers("<2q")) != (rows, size):
            raise self.damaged(f"a matrix is {shape[0]} x {shape[1]}, not {rows} x {size}")
        return self.skip(4 * rows * size)

    def matrix(self, start: int, rows: int, size: int) -> NDArray[np.float32]:
        return np.frombuffer(self._buffer, "<f4", rows * size, start).reshape(rows, size)


def _quantised(name: str) -> DataError:
    return DataError(
        f"{name} is a quantised fastText classifier (.ftz), which wv does not read; use its .bin"
    )


def _settings(given: _Arguments, rule: NgramRule | None) -> dict[str, Any]:
    of_ngrams = rule._asdict() | {"subwords": True} if rule else {}
    if given.model == _SUPERVISED:
        return of_ngrams
    settings = {
        name: getattr(given, name) for name in ("size", "window", "epochs", "min_count", "sample")
    }
    settings |= {"model": "cbow" if given.model == _CBOW else "sgns", "hs": given.loss == _TREE}
    settings["negative"] = 0 if given.loss == _TREE else given.negative
    return settings | of_ngrams


def _read(file: VectorFile) -> Model | None:
    if not re.match(FASTTEXT, file.head, re.DOTALL):
        return None
    reader, is_new = _Reader(file), file.head.startswith(struct.pack("<i", _MARK))
    version = reader.numbers("<2i")[1] if is_new else 0
    if version > _VERSION:
        raise DataError(
            f"{file.name} is a fastText model of version {version}; wv reads up to {_VERSION}"
        )
    given = _Arguments(*reader.numbers(_ARGUMENTS.format))
    entries, count, labels, _ = reader.numbers("<3iq")
    if is_new and reader.numbers("<q")[0] >= 0:  # pruned, as only quantising does
        raise _quantised(file.name)
    if not (
        0 < given.size <= MAX_SIZE
        and 0 < count == entries - labels <= entries
        and given.buckets >= 0
        and given.max_n <= LONGEST_NGRAM
    ):
        raise reader.damaged("its settings are impossible")
    words, listed = reader.entries(entries)
    outputs = labels if given.model == _SUPERVISED else count
    inputs_at = reader.matrix_start(count + given.buckets, given.size, is_new)
    outputs_at = reader.matrix_start(outputs, given.size, is_new)
    inputs = reader.matrix(inputs_at, count + given.buckets, given.size)

    is_by_count = (np.diff(listed["count"][:count]) <= 0).all()
    kept = min(count, file.limit or count) if is_by_count else count
    require_memory(
        4 * kept * given.size,
        f"{file.name} ({kept} x {given.size})",
        "keep its first words with: wv export --top N",
    )
    words, w, subwords = words[:kept], inputs[:kept], None
    rule = NgramRule(max(given.min_n, 1), given.max_n, given.buckets)
    if (
        rule.buckets
        and rule.min_n <= rule.max_n
        and not (given.model == _SUPERVISED and version < _VERSION)
    ):
        subwords = Subwords(rule, inputs[count:])
    has_contexts = given.model != _SUPERVISED and given.loss == _NEGATIVES
    if not has_contexts:
        file.left_out = "its labels" if given.model == _SUPERVISED else "its output matrix"
    c = reader.matrix(outputs_at, kept, given.size) if has_contexts else None
    w = subwords.composed(words, w) if subwords else np.array(w)  # BLAS needs aligned rows
    if subwords and not is_new and "</s>" in words:  # it had n-grams then, as any word has
        rows = [row := words.index("</s>"), *count + rule.buckets_of(["</s>"], unsplit=None).items]
        w[row] = inputs[rows].mean(axis=0)
    is_counted = not are_stand_ins(listed["count"][:count])
    counts = listed["count"][:kept].copy() if is_counted else None
    settings = _settings(given, rule if subwords else None)
    return Model(words, w, counts, c, subwords=subwords, settings=settings).finite()


def _write(vectors: Model, file: BinaryIO) -> None:
    (count, size), subwords, settings = vectors.matrix.shape, vectors.ngrams, vectors.settings
    min_n, max_n, buckets = subwords.rule if subwords else (0, 0, 0)
    window, epochs, min_count, negative = (
        min(settings.get(name) or 5, 2**31 - 1)
        for name in ("window", "epochs", "min_count", "negative")
    )
    model = _CBOW if settings.get("model") == "cbow" else _SKIPGRAM
    arguments = (
        size,
        window,
        epochs,
        min_count,
        negative,
        1,
        _NEGATIVES,
        model,
        buckets,
        min_n,
        max_n,
        100,
        settings.get("sample", 1e-4),
    )
    # Readers draw negatives by the counts, so there must be some.
    counts = stand_in_counts(count) if vectors.counts is None else np.maximum(vectors.counts, 1)
    file.write(struct.pack("<2i", _MARK, _VERSION) + _ARGUMENTS.pack(*arguments))
    file.write(struct.pack("<3i2q", count, count, 0, int(counts.sum()), -1))
    for part in row_slices(count, 1, _WORDS_PER_WRITE):
        words = subwords.as_trained(vectors.words[part]) if subwords else vectors.words[part]
        listed = zip(words, counts[part].tolist(), strict=True)
        file.write(b"".join(word_bytes(word) + struct.pack("<xqx", n) for word, n in listed))

    file.write(struct.pack("<x2q", count + buckets, size))
    for part in row_slices(count, size, 1 << 24):
        rows = vectors.matrix[part]
        write_float32(file, subwords.own_rows(vectors.words[part], rows) if subwords else rows)
    if subwords:
        for part in row_slices(buckets, size):
            write_float32(
                file, subwords.bucket_rows(np.arange(part.start, part.stop, dtype=np.int32))
            )

    file.write(struct.pack("<x2q", count, size))
    has_contexts = vectors.c is not None and vectors.c_words is None
    write_float32(
        file, vectors.c if has_contexts else np.broadcast_to(np.float32(0), (count, size))
    )


FORMAT = Format(_write, _read, unwritable="\0", holds_subwords=True)
