"""What `wv classify` is asked about each text, and writing records with the answers."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.annotations import Columns, NewField
from wv_cli.corpus.documents import Batch, Documents
from wv_cli.corpus.record_filter import RecordFilter
from wv_cli.runtime.machine import keep_freed_memory
from wv_cli.search.explanations import Explainer
from wv_cli.search.filtering import LabelFilter
from wv_cli.search.labels import Best, Labeller
from wv_cli.settings.classifying import Request
from wv_cli.vectors.model import Model
from wv_cli.vectors.rows import Floats

KEPT, TEXTS = "kept", "texts"  # counts
_LARGEST_ARRAY_BYTES = 1 << 24  # of those that a batch needs


class Answers(NamedTuple):
    is_kept: NDArray[np.bool_]
    best: Best | None  # of the texts that are kept; with `score`, that label alone
    words: list[list[str]] | None  # likewise


class Labelling:
    """It computes each text's probabilities once, whatever is asked of them."""

    def __init__(self, model: Model, name: str, request: Request) -> None:
        self.labeller, self.request = (labeller := Labeller(model, name)), request
        self._explainer = Explainer(model) if request.explain else None
        keep_freed_memory(_LARGEST_ARRAY_BYTES)
        self.k = labeller.how_many(request.k)
        self._scored = None if request.score is None else labeller.number(request.score)
        self._filter = LabelFilter(labeller, request.keep, request.drop, request.threshold)

    def _label_scored(self, parts: Iterable[Floats]) -> Best:
        """A label that a tree does not reach has the probability 0."""
        assert self._scored is not None
        own = [(found[:, [self._scored]], found.max(axis=1, keepdims=True)) for found in parts]
        scores, highest = map(np.concatenate, zip(*own, strict=True))
        return Best(np.where(highest < 0, -1, self._scored), scores.clip(min=0))

    def _filtered(self, batch: Batch) -> tuple[NDArray[np.bool_], Best | None]:
        request, passed = self.request, list[NDArray[np.bool_]]()

        def parts(least: float, only_best: bool) -> Iterator[Floats]:
            for found in self.labeller.probabilities(batch, least, only_best):
                passed.append(self._filter.passes(found))
                yield found

        best, by_best = None, request.threshold is None
        if request.annotate is None:
            for _ in parts(request.threshold or 0, by_best):
                pass
        elif self._scored is None:
            # The best label of a text that `keep` passes has reached the threshold too.
            least = (request.threshold or 0) if request.keep and self.k == 1 else 0
            best = self.labeller.ranked(parts(least, by_best and self.k == 1), self.k, 0)
        else:
            best = self._label_scored(parts(0, False))
        return batch.has_text & np.concatenate(passed), best

    def answers(self, batch: Batch) -> Answers:
        request, is_kept = self.request, np.ones(len(batch.numbers), np.bool_)
        if request.filters:
            is_kept, best = self._filtered(batch)
        elif self._scored is None:
            best = self.labeller.best(batch, self.k, request.threshold or 0)
        else:
            best = self._label_scored(self.labeller.probabilities(batch, 0, False))
        if best is None:
            return Answers(is_kept, None, None)
        words = None
        if self._explainer:
            labels = np.where(is_kept, best.labels[:, 0], -1)
            found = self._explainer.best_words(batch, labels, request.explain)
            words = [found[place] for place in np.flatnonzero(is_kept).tolist()]
        return Answers(is_kept, Best(best.labels[is_kept], best.probabilities[is_kept]), words)

    @property
    def new_fields(self) -> list[NewField]:
        if (name := self.request.annotate) is None:
            return []
        joined_by = None if self.request.k == 1 else "|"
        fields = [NewField(name, str, joined_by), NewField(f"{name}_probability", float, joined_by)]
        words = [NewField(f"{name}_words", str, " ")] if self._explainer else []
        return (fields if self._scored is None else [NewField(name, float)]) + words

    def _values(self, best: Best) -> list[list[Any]]:
        if self.request.k != 1:
            named = self.labeller.named(best)
            return [[[pair[side] for pair in own] for own in named] for side in (0, 1)]
        labels = best.labels[:, 0].tolist()
        probabilities: list[float | None] = best.probabilities[:, 0].tolist()
        for place in np.flatnonzero(best.labels[:, 0] < 0).tolist():
            probabilities[place] = None
        if self._scored is not None:
            return [probabilities]
        names = self.labeller.labels
        return [[None if label < 0 else names[label] for label in labels], probabilities]

    def _annotations(self, batch: Batch) -> tuple[NDArray[np.bool_], Columns]:
        is_kept, best, words = self.answers(batch)
        values = [] if best is None else self._values(best)
        return is_kept, values if words is None else [*values, words]

    def write_records(
        self, texts: Documents, file: BinaryIO, name: str = "", root: str | None = None
    ) -> Counter[str]:
        """Write the records that pass the filter, with any new fields. See `RecordFilter`."""
        counts, source = Counter[str](), texts.source
        with RecordFilter(
            texts.stored, file, name, source.options.encoding, self.new_fields, root
        ) as records:
            for is_kept, columns in self.labeller.map(self._annotations, texts):
                records.write(is_kept, columns)
                counts.update({KEPT: int(is_kept.sum()), TEXTS: len(is_kept)})
                if source.needs.prompt:
                    file.flush()
        return counts
