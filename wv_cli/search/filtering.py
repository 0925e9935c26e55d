"""Keeping the texts that have some labels, and lack others."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.documents import Batch, Documents
from wv_cli.corpus.record_filter import RecordFilter
from wv_cli.corpus.sources.source import source_of
from wv_cli.io.output import open_output
from wv_cli.runtime.errors import OptionError
from wv_cli.runtime.progress import log
from wv_cli.search.labels import Labeller
from wv_cli.settings.reading import TextOptions
from wv_cli.vectors.rows import Floats


class LabelFilter:
    """It passes the texts that have a label to `keep`, if any is named, and none to `drop`.

    A text has its best label or, with a threshold, all that reach it.
    """

    def __init__(
        self, labeller: Labeller, keep: Sequence[str], drop: Sequence[str], threshold: float | None
    ) -> None:
        self._wanted, self._unwanted = (list(map(labeller.number, own)) for own in (keep, drop))
        self._threshold, self._least_best = threshold, labeller.least_best
        if both := set(self._wanted) & set(self._unwanted):
            raise OptionError(f"'{labeller.labels[min(both)]}' is named by both `keep` and `drop`")

    def _has(self, labels: list[int], found: Floats) -> NDArray[np.bool_]:
        if self._threshold is None:
            is_best = (found.argmax(axis=1)[:, None] == labels).any(axis=1)
            return np.asarray(is_best & (found.max(axis=1) >= self._least_best))
        return np.asarray((found[:, labels] >= self._threshold).any(axis=1))

    def passes(self, found: Floats) -> NDArray[np.bool_]:
        """`found` holds the probabilities, as (texts, labels)."""
        is_passed = self._has(self._wanted, found) if self._wanted else np.ones(len(found), bool)
        return is_passed & ~self._has(self._unwanted, found) if self._unwanted else is_passed


def filter_texts(
    labeller: Labeller,
    paths: Sequence[str],
    options: TextOptions,
    output: str,
    keep: Sequence[str],
    drop: Sequence[str],
    threshold: float | None,
) -> None:
    """Write the lines or records that have a label to `keep`, if any is, and none to `drop`."""
    chooser = LabelFilter(labeller, keep, drop, threshold)

    def passed(batch: Batch) -> NDArray[np.bool_]:
        found = labeller.probabilities(batch, threshold or 0, threshold is None)
        return batch.has_text & np.concatenate(list(map(chooser.passes, found)))

    texts = Documents(source_of(paths, options, labeller.needs._replace(stored=True)))
    kept = total = 0
    with (
        open_output(output) as file,
        RecordFilter(texts.stored, file, output, options.encoding) as records,
    ):
        for chosen in labeller.map(passed, texts):
            records.write(chosen)
            kept, total = kept + int(chosen.sum()), total + len(chosen)
    log.info(f"kept {kept:,} of {total:,} {texts.kind}")
