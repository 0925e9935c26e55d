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
from wv_cli.kernels.labels import (
    NOT_OFFERED,
    ROW_BYTES,
    choose_labels,
    find_probabilities,
    score_labels,
    write_label_rows,
)
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.machine import keep_freed_memory
from wv_cli.runtime.wording import as_cell, some_of
from wv_cli.search.scoring import label_scratch, new_scores, not_finite, scorer_of
from wv_cli.settings.reading import LABEL_PREFIX
from wv_cli.text.packed import PackedWords
from wv_cli.vectors.features import Features
from wv_cli.vectors.model import Model
from wv_cli.vectors.row_map import distinct_shares
from wv_cli.vectors.rows import Floats

Result = TypeVar("Result")
_NUMBERS_AT_ONCE = 1 << 16


class Best(NamedTuple):
    """Both are (texts, k), best first. A text with fewer labels has -1 for the rest."""

    labels: NDArray[np.int64]
    probabilities: Floats


class Labeller:
    """It numbers the labels from the rarest, since that one wins a tie in fastText."""

    def __init__(self, model: Model, name: str = "the model") -> None:
        if model.classifier is None:
            raise DataError(
                f"{name} holds {'an unfinished run' if model.run else 'word vectors'}, and no "
                "classifier; train one with `model` classifier"
            )
        self.name, self.tables = name, (classifier := model.classifier)
        self.labels, size = classifier.names[::-1], classifier.inputs.shape[1]
        self._model = model
        marked = [each for each in classifier.labels if not each.startswith(LABEL_PREFIX)]
        self.needs = Needs(whole_texts=True, verbatim=classifier.verbatim, marked=marked)
        if marked:  # Under another prefix, a word may have the usual one.
            unmarked = [word for word in model.words if word.startswith(LABEL_PREFIX)]
            self.needs = self.needs._replace(unmarked=unmarked)
        self._most = max(_NUMBERS_AT_ONCE // max(len(self.labels), size), 16)
        # Where no label may apply, a text's best one may be quite unlikely.
        is_alone = len(self.labels) == 1 and classifier.link in ("sigmoid", "steps")
        self.least_best = 0.5 if is_alone or model.provenance.get("texts_without_labels") else 0
        self._cells = PackedWords.of([as_cell(label) for label in self.labels])
        self.scorer = scorer_of(classifier)

    @cached_property
    def _features(self) -> Features:
        return Features(self._model)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        names = {label_name(label): number for number, label in enumerate(self.labels)}
        return {label_key(name): number for name, number in names.items()} | names

    def find(self, label: str) -> int | None:
        return self._numbers.get(name := label_name(label), self._numbers.get(label_key(name)))

    def number(self, label: str) -> int:
        if (number := self.find(label)) is None:
            raise DataError(
                f"{self.name} has no label '{label[:60]}'; it has {some_of(self.labels[::-1], 30)}"
            )
        return number

    def how_many(self, k: int) -> int:
        """Return how many labels a text can get; -1 asks for all."""
        return len(self.labels) if k == -1 else min(k, len(self.labels))

    def probabilities_of(
        self, texts: Floats, lengths: NDArray[Any], least: float, only_best: bool
    ) -> Floats:
        """Return (texts, labels) for texts' vectors. A text of length 0 is offered no label."""
        scorer, scores = self.scorer, new_scores(self.scorer, len(texts))
        score_labels(texts, scorer.columns, scores)
        found = scores[:, : scorer.labels]
        if self.tables.curve and self.tables.link != "tree":
            with np.errstate(all="ignore"):
                found[:] = self.tables.curve.logits(found, lengths)
        scratch = label_scratch(scorer)
        if not find_probabilities(scorer, texts, float(least), only_best, scratch, scores):
            raise not_finite(self.name)
        found[lengths == 0] = NOT_OFFERED
        return found

    def probabilities(self, batch: Batch, least: float, only_best: bool) -> Iterator[Floats]:
        """Yield (texts, labels) for some texts at a time. What is below `least` may be -1."""
        has_text, done = batch.has_text, 0
        shares = distinct_shares(batch.ids) if self.tables.curve else np.ones(len(has_text))
        for texts, sizes in self._features.means(batch, self._most):
            own = slice(done, done := done + len(texts))
            yield self.probabilities_of(
                texts, sizes * shares[own] * has_text[own], least, only_best
            )

    def ranked(self, parts: Iterable[Floats], k: int, threshold: float) -> Best:
        """Return the best labels in what `probabilities` yields."""
        k, tops = self.how_many(k), list[Best]()
        scratch = label_scratch(self.scorer)
        for found in parts:
            shape = len(found), k
            tops.append(top := Best(np.empty(shape, np.int64), np.empty(shape, np.float32)))
            choose_labels(self.scorer, np.ascontiguousarray(found), float(threshold), scratch, *top)
        return tops[0] if len(tops) == 1 else Best(*map(np.concatenate, zip(*tops, strict=True)))

    def best(self, batch: Batch, k: int, threshold: float) -> Best:
        only_best = self.how_many(k) == 1
        return self.ranked(self.probabilities(batch, threshold, only_best), k, threshold)

    def named(self, best: Best) -> list[list[tuple[str, float]]]:
        is_given = best.labels >= 0
        names = map(self.labels.__getitem__, best.labels[is_given].tolist())
        pairs = zip(names, best.probabilities[is_given].tolist(), strict=True)
        if best.labels.shape[1] == 1 and is_given.all():
            return [[pair] for pair in pairs]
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
        _ = self._features  # or each thread would build its own
        return texts.map(work)
