"""`FastTextModel`: the answers that fastText gives with a model, to its own definitions."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from io import BufferedIOBase
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from wv_cli.analysis.evaluation.meter import Meter
from wv_cli.formats.fasttext_classifier import tables_of, text_rule_of
from wv_cli.formats.parsing.fasttext_layout import SUPERVISED, Stored
from wv_cli.io.decoding import whole_line_blocks, word_bytes
from wv_cli.io.mapping import check_unchanged
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.workers import Ranks, in_threads
from wv_cli.search.index import DotProducts, Index
from wv_cli.search.line_labels import Labelled, LineLabeller
from wv_cli.search.scoring import scorer_of
from wv_cli.settings.reading import LABEL_PREFIX
from wv_cli.text.ngrams import hash_of, ngrams_of
from wv_cli.vectors.classifier import END_OF_LINE
from wv_cli.vectors.line_reader import LineReader, fasttext_tokens
from wv_cli.vectors.rows import Floats, row_lengths, row_slices

END = END_OF_LINE.encode()
_WRITTEN_END = re.compile(rb"(?<![^\s\0])</s>(?![^\s\0])")
_BLOCK_BYTES, _SCORES_AT_ONCE = 1 << 20, 1 << 20


def tokens_with_ends(text: bytes) -> list[bytes]:
    return fasttext_tokens(text.replace(b"\n", b" " + END + b" "))


def whole_lines(stream: BufferedIOBase) -> Iterator[bytes]:
    """Yield the lines that have arrived, without waiting for more. The last may have no end."""
    return whole_line_blocks(iter(partial(stream.read1, _BLOCK_BYTES), b""))


def texts_in(lines: bytes) -> list[bytes]:
    """Cut lines into a classifier's texts, each with its end. A written `</s>` ends one too."""
    *ended, last = (_WRITTEN_END.sub(b"\n", lines) if END in lines else lines).split(b"\n")
    return [text + b"\n" for text in ended] + [last] * bool(last)


def _units(rows: Floats) -> Floats:
    """Scale the rows in place. Those of zeros stay so."""
    rows /= np.maximum(np.sqrt(np.vecdot(rows, rows)), np.float32(1e-30))[:, None]
    return rows


class FastTextModel:
    """It never changes. Words are bytes, as they are to fastText."""

    def __init__(self, stored: Stored, prefix: str = LABEL_PREFIX) -> None:
        self.stored, self.prefix = stored, prefix
        self.is_classifier = stored.arguments.model == SUPERVISED
        self.rule = text_rule_of(stored.arguments)

    @cached_property
    def reader(self) -> LineReader:
        stored = self.stored
        rule = self.rule if self.is_classifier else self.rule._replace(word_ngrams=1)
        return LineReader(
            stored.words, stored.labels, rule, stored.inputs, stored.kept, prefix=self.prefix
        )

    @cached_property
    def labeller(self) -> LineLabeller:
        """It numbers the labels as `rarest_first` lists them."""
        if not self.is_classifier:
            raise DataError("Model needs to be supervised for prediction!")
        scorer = scorer_of(tables_of(self.stored), as_fasttext=True)
        return LineLabeller(self.reader, scorer, "the model")

    @cached_property
    def rarest_first(self) -> list[str]:
        return self.stored.labels[::-1]

    @cached_property
    def word_ids(self) -> dict[bytes, int]:
        return {word_bytes(word): row for row, word in enumerate(self.stored.words)}

    @cached_property
    def label_ids(self) -> dict[bytes, int]:
        return {word_bytes(label): number for number, label in enumerate(self.stored.labels)}

    def how_many(self, k: int) -> int:
        """Return how many labels a text can get; -1 asks for all."""
        if k < 1 and k != -1:
            raise DataError("k needs to be 1 or higher!")
        return len(self.stored.labels) if k == -1 else min(k, len(self.stored.labels))

    def labelled(self, texts: Sequence[bytes], k: int, threshold: float) -> Iterator[Labelled]:
        """Yield the labels of what `texts_in` gives, some at a time."""
        labeller, k = self.labeller, self.how_many(k)
        threads = min(Ranks.cores, max(len(texts) // 500, 1))
        at_once = max(min(-(-len(texts) // (4 * threads)), _SCORES_AT_ONCE // k), 1)

        def label(part: slice) -> Labelled:
            return labeller.many(b"".join(texts[part]), len(texts[part]), k, threshold)

        return in_threads(label, row_slices(len(texts), 1, at_once), threads, in_order=True)

    def measured(
        self, stream: BufferedIOBase, k: int, threshold: float, *, keeps_scores: bool = False
    ) -> Meter:
        """Score the texts that have a known label and any row."""
        count, ids = len(self.stored.labels), self.label_ids
        _ = self.labeller, self.how_many(k)
        meter = Meter(count, keeps_scores=keeps_scores)
        for texts in map(texts_in, whole_lines(stream)):
            true = [[ids[t] for t in fasttext_tokens(text) if t in ids] for text in texts]
            rest = filter(None, true)
            for labels, scores, sizes in self.labelled(list(compress(texts, true)), k, threshold):
                has_rows = sizes >= 0
                own = [each for has, each in zip(has_rows.tolist(), rest, strict=False) if has]
                numbers = np.where(labels < 0, -1, count - 1 - labels)
                meter.add(own, numbers[has_rows], scores[has_rows])
        return meter

    def words_and_labels(self, line: bytes) -> tuple[list[bytes], list[bytes]]:
        """Return a line's words up to its end, and those of its labels that the model has."""
        tokens, prefix = tokens_with_ends(line), word_bytes(self.prefix)
        tokens = tokens[: tokens.index(END) + 1] if END in tokens else tokens
        labels = [token for token in tokens if token in self.label_ids]
        words = [
            token for token in tokens if not token.startswith(prefix) or token in self.word_ids
        ]
        return [word for word in words if word not in self.label_ids] if labels else words, labels

    def sentence_vectors(self, texts: Sequence[bytes]) -> Floats:
        """Each text but the last must end in its only line feed."""
        if self.is_classifier:
            return self.reader.line_means(b"".join(texts), len(texts))[0]
        vectors = np.zeros((len(texts), self.stored.arguments.size), np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            rows = self.reader.word_means(text.split())
            lengths = np.sqrt(np.vecdot(rows, rows))
            if count := np.count_nonzero(lengths):
                vector[:] = (1 / count / np.maximum(lengths, np.float32(1e-30))) @ rows
        return vectors

    def _in_file(self, rows: NDArray[np.int32]) -> NDArray[np.int64]:
        coded = self.stored.coded
        return (rows if coded is None else coded.order[rows]).astype(np.int64)

    def subwords(self, word: bytes) -> tuple[list[bytes], NDArray[np.int64]]:
        """Return the word, if it is known, and its n-grams; and the rows of those that have one."""
        ngrams = ngrams_of(word, self.rule.min_n, self.rule.max_n) if word != END else []
        return [word] * (word in self.word_ids) + ngrams, self._in_file(self.reader.word_rows(word))

    def subword_row(self, ngram: bytes) -> int:
        """Return the row that it has as long as the model is not pruned."""
        if not self.rule.buckets:
            raise DataError("the model has no buckets, so a subword has no id")
        return len(self.stored.words) + hash_of(ngram) % self.rule.buckets

    def ngram_vectors(self, word: bytes) -> tuple[list[bytes], Floats]:
        """Return what `subwords` spells out, and their rows; zeros for those that were pruned."""
        spelled, stored = self.subwords(word)[0], self.stored
        own = [self.word_ids[word]] if word in self.word_ids else []
        buckets = np.array([hash_of(each) % self.rule.buckets for each in spelled[len(own) :]], int)
        has_row = np.ones(len(spelled), np.bool_)
        if stored.kept is not None:
            has_row[len(own) :] = np.isin(buckets, stored.kept)
        vectors = np.zeros((len(spelled), stored.arguments.size), np.float32)
        vectors[has_row] = self.reader.inputs[self.reader.word_rows(word)]
        return spelled, vectors

    def input_row(self, row: int) -> Floats:
        """Return a copy of the row that has this number in the file."""
        inputs, coded = self.reader.inputs, self.stored.coded
        if not 0 <= row < len(inputs):
            raise IndexError(f"the input matrix has {len(inputs):,} rows, and no row {row}")
        if self.reader.file is not None:
            self.reader.file.check()
        found: Floats = inputs[row if coded is None else self._rows_from_file[row]].copy()
        return found

    @cached_property
    def _rows_from_file(self) -> NDArray[np.intp]:
        assert self.stored.coded
        return np.argsort(self.stored.coded.order)

    def matrices(self) -> tuple[Floats, Floats]:
        """Return the inputs and the outputs, which must not be changed."""
        if self.stored.coded:
            raise DataError("Can't get quantized Matrix")
        check_unchanged(self.stored.inputs)
        return self.stored.inputs, self.stored.outputs

    def with_matrices(self, inputs: Floats, outputs: Floats) -> Stored:
        """They may have another number of columns."""
        old = self.matrices()
        size = inputs.shape[-1] if inputs.ndim else 0
        if not size or [inputs.shape, outputs.shape] != [(len(each), size) for each in old]:
            raise DataError(
                f"the matrices must have {len(old[0]):,} and {len(old[1]):,} rows of one length, "
                f"not the shapes {inputs.shape} and {outputs.shape}"
            )
        return self.stored._replace(
            arguments=self.stored.arguments._replace(size=size),
            inputs=np.ascontiguousarray(inputs, np.float32),
            outputs=np.ascontiguousarray(outputs, np.float32),
        )

    def word_vectors(self) -> Iterator[tuple[Sequence[str], Floats]]:
        """Yield all words with their vectors, some at a time."""
        words, reader = self.stored.words, self.reader

        def composed(part: slice) -> tuple[Sequence[str], Floats]:
            return words[part], reader.word_means(list(map(word_bytes, words[part])))

        parts = row_slices(len(words), self.stored.arguments.size, 1 << 19)
        return in_threads(composed, parts, Ranks.cores, in_order=True)

    @cached_property
    def _index(self) -> Index:
        units, done = np.empty((len(self.stored.words), self.stored.arguments.size), "f4"), 0
        for _, rows in self.word_vectors():
            units[done : (done := done + len(rows))] = _units(rows)
        return Index(units, row_lengths(units))

    def nearest(
        self, plus: Iterable[bytes], minus: bytes | None, k: int
    ) -> list[tuple[float, str]]:
        """Return the cosines and the words nearest to a sum of unit vectors, but for its own."""
        words = [*plus, *([] if minus is None else [minus])]
        terms = _units(np.vstack([self.reader.word_means([word]) for word in words]))
        terms[-1] *= 1 if minus is None else -1
        own = {self.word_ids[word] for word in words if word in self.word_ids}
        most = len(self.stored.words) - len(own)
        if not (k := most if k < 0 else min(k, most)):
            return []
        query = DotProducts(_units(terms.sum(axis=0)[None]))
        answer = self._index.top_of_one(query, k, None, own)
        return [(cosine, word) for word, cosine in answer.named(self.stored.words)]
