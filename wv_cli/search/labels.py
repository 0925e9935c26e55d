"""The labels of texts, and their probabilities."""

from collections.abc import Callable, Generator, Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.documents import Batch, Documents
from wv_cli.corpus.labels import label_key, label_name
from wv_cli.corpus.sources.source import Needs
from wv_cli.kernels.huffman import join_lightest
from wv_cli.kernels.labels import (
    COLUMNS_AT_ONCE,
    NUDGE,
    ROW_BYTES,
    score_labels,
    walk_tree,
    write_label_rows,
)
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.machine import keep_freed_memory
from wv_cli.runtime.wording import as_cell, some_of
from wv_cli.search.top_k import TopK
from wv_cli.settings.reading import LABEL_PREFIX
from wv_cli.text.packed import PackedWords
from wv_cli.vectors.features import Features
from wv_cli.vectors.model import Model
from wv_cli.vectors.row_map import distinct_shares
from wv_cli.vectors.rows import Floats

Result = TypeVar("Result")
_NUMBERS_AT_ONCE = 1 << 16
_NONE = np.float32(-1)  # the probability of a label that is not offered
_STEP, _LAST_STEP = 32, 8  # fastText's sigmoid has so many to a unit, as far as ±8


class Best(NamedTuple):
    """Both are (texts, k), best first. A text with fewer labels has -1 for the rest."""

    labels: NDArray[np.int64]
    probabilities: Floats


def _children(counts: NDArray[np.int64]) -> NDArray[np.int32]:
    """Return each node's children in fastText's Huffman tree. `counts` rise; label i is ~i."""
    labels = len(counts)
    weights = np.pad(counts.astype(float), (0, labels - 1))
    parents, depths = np.zeros(len(weights), np.int32), np.zeros(len(weights), np.int64)
    join_lightest(np.arange(labels), weights, parents, depths)
    children, own, parents = (
        np.empty((labels - 1, 2), np.int32),
        np.arange(len(weights) - 1),
        parents[:-1],
    )
    places = np.maximum(parents, ~parents), (parents < 0).astype(np.intp)
    children[places] = np.where(own < labels, ~own, own - labels)
    return children


def _sigmoid(scores: NDArray[Any]) -> Floats:
    return np.asarray(1 / (1 + np.exp(-scores)), np.float32)


class Labeller:
    """It numbers the labels from the rarest, since that one wins a tie in fastText."""

    def __init__(self, model: Model, name: str = "the model") -> None:
        if model.classifier is None:
            raise DataError(
                f"{name} holds {'an unfinished run' if model.run else 'word vectors'}, and no "
                "classifier; train one with `model` classifier"
            )
        self._name, self.tables = name, (classifier := model.classifier)
        self.labels, size = classifier.names[::-1], classifier.inputs.shape[1]
        self._features = Features(model)
        marked = [each for each in classifier.labels if not each.startswith(LABEL_PREFIX)]
        self.needs = Needs(whole_texts=True, verbatim=classifier.verbatim, marked=marked)
        self._most = max(_NUMBERS_AT_ONCE // max(len(self.labels), size), 16)
        # Where no label may apply, a text's best one may be quite unlikely.
        is_alone = len(self.labels) == 1 and classifier.link in ("sigmoid", "steps")
        self.least_best = 0.5 if is_alone or model.provenance.get("texts_without_labels") else 0
        self._cells = PackedWords.of([as_cell(label) for label in self.labels])
        if classifier.link == "tree":
            self._children = _children(classifier.label_counts[::-1])
            self._outputs = np.array(classifier.outputs)
        else:
            rows = np.pad(
                classifier.outputs[::-1], ((0, -len(self.labels) % COLUMNS_AT_ONCE), (0, 0))
            )
            self._outputs = rows.reshape(-1, COLUMNS_AT_ONCE, size).swapaxes(1, 2).copy()

    @cached_property
    def _numbers(self) -> dict[str, int]:
        names = {label_name(label): number for number, label in enumerate(self.labels)}
        return {label_key(name): number for name, number in names.items()} | names

    def find(self, label: str) -> int | None:
        return self._numbers.get(name := label_name(label), self._numbers.get(label_key(name)))

    def number(self, label: str) -> int:
        if (number := self.find(label)) is None:
            raise DataError(
                f"{self._name} has no label '{label[:60]}'; it has {some_of(self.labels[::-1], 30)}"
            )
        return number

    def how_many(self, k: int) -> int:
        """Return how many labels a text can get; -1 asks for all."""
        return len(self.labels) if k == -1 else min(k, len(self.labels))

    def _along_tree(self, texts: Floats, least: float, only_best: bool) -> Floats:
        count = len(self.labels)
        probabilities = np.full((len(texts), count), _NONE if count > 1 else 1, np.float32)
        if count > 1:
            scratch = np.empty(count + 1, np.int32), np.empty(count + 1)
            limits = least + NUDGE, only_best
            walk_tree(texts, self._outputs, self._children, *limits, *scratch, probabilities)
        return probabilities

    def _of_scores(self, texts: Floats, lengths: NDArray[Any]) -> Floats:
        link, curve = self.tables.link, self.tables.curve
        scores = np.empty((len(texts), len(self._outputs) * COLUMNS_AT_ONCE), np.float32)
        score_labels(texts, self._outputs, scores)
        scores = scores[:, : len(self.labels)]
        scores = curve.logits(scores, lengths) if curve else scores
        if link == "sigmoid":
            return _sigmoid(scores)
        if link == "steps":
            stepped = _sigmoid(np.floor((scores + _LAST_STEP) * _STEP) / _STEP - _LAST_STEP)
            stepped[scores > _LAST_STEP], stepped[scores < -_LAST_STEP] = 1, 0
            return stepped
        best = np.take_along_axis(scores, scores.argmax(axis=1)[:, None], 1)  # quicker than `max`
        weights: Floats = np.exp(scores - best)
        weights /= np.einsum("ij->i", weights)[:, None]
        return weights

    def _probabilities(
        self, texts: Floats, lengths: NDArray[Any], least: float, only_best: bool
    ) -> Floats:
        with np.errstate(all="ignore"):
            if self.tables.link == "tree":
                probabilities = self._along_tree(texts, least, only_best)
            else:
                probabilities = self._of_scores(texts, lengths)
            if np.isnan(probabilities.max()):
                raise DataError(f"{self._name} holds nan or inf, so it is damaged; fetch it again")
        probabilities[lengths == 0] = _NONE
        return probabilities

    def probabilities(self, batch: Batch, least: float, only_best: bool) -> Iterator[Floats]:
        """Yield (texts, labels) for some texts at a time. What is below `least` may be -1."""
        has_text, done = batch.has_text, 0
        shares = distinct_shares(batch.ids) if self.tables.curve else np.ones(len(has_text))
        for texts, sizes in self._features.means(batch, self._most):
            own = slice(done, done := done + len(texts))
            yield self._probabilities(texts, sizes * shares[own] * has_text[own], least, only_best)

    def ranked(self, parts: Iterable[Floats], k: int, threshold: float) -> Best:
        """Return the best labels in what `probabilities` yields."""
        k, tops = self.how_many(k), list[tuple[NDArray[np.intp], Floats]]()
        for found in parts:
            if k == 1:
                places = found.argmax(axis=1)[:, None]
            else:
                (top := TopK(len(found), k)).offer(found, slice(None), 0)
                places = top.ranked()[0]
            tops.append((places, np.take_along_axis(found, places, 1)))
        labels, probabilities = map(np.concatenate, zip(*tops, strict=True))
        labels[probabilities < threshold] = -1
        return Best(labels, probabilities)

    def best(self, batch: Batch, k: int, threshold: float) -> Best:
        only_best = self.how_many(k) == 1
        return self.ranked(self.probabilities(batch, threshold, only_best), k, threshold)

    def named(self, best: Best) -> list[list[tuple[str, float]]]:
        is_given = best.labels >= 0
        names = map(self.labels.__getitem__, best.labels[is_given].tolist())
        pairs = zip(names, best.probabilities[is_given].tolist(), strict=True)
        return [list(islice(pairs, size)) for size in is_given.sum(axis=1).tolist()]

    def rows(self, best: Best) -> bytes:
        """Return what `print_rows` would write to a pipe, in far less time."""
        spellings, starts = self._cells.spellings, self._cells.starts
        size = int(np.diff(starts)[best.labels].sum()) + ROW_BYTES * best.labels.size
        text = np.empty(size, np.uint8)
        return text[: write_label_rows(*best, spellings, starts, text)].tobytes()

    def map(
        self, work: Callable[[Batch], Result], texts: Documents
    ) -> Generator[Result, None, None]:
        """Yield what `work` makes of each batch, on threads and in order."""
        keep_freed_memory()
        return texts.map(work)
