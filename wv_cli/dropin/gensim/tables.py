"""A learner for gensim's model, which trains padded copies of the model's arrays."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from gensim.models.fasttext import FastTextKeyedVectors
from numpy.typing import NDArray

from wv_cli.corpus.vocabulary import Vocabulary
from wv_cli.dropin.gensim.texts import Encoded
from wv_cli.kernels.windows import ALWAYS_KEPT
from wv_cli.models.cbow import Cbow
from wv_cli.models.huffman import Paths
from wv_cli.models.learner import LossStats, new_tables
from wv_cli.models.prepared import Prepared
from wv_cli.models.skipgram import SkipGram
from wv_cli.runtime.machine import usable_cores
from wv_cli.settings.training import Settings
from wv_cli.text.ngrams import Listing
from wv_cli.training.parallel.hogwild import Hogwild
from wv_cli.training.parallel.schedule import Pause
from wv_cli.vectors.rows import Floats, row_slices

Indices = NDArray[np.integer[Any]]

# A window of this many sentences shrinks below one of them too seldom to matter.
_SENTENCES_IN_ENDLESS_WINDOW = 100


class _Original(NamedTuple):
    """Where gensim keeps a table."""

    array: Floats
    indices: Indices  # in it, of each of the learner's rows
    lock_factors: Floats | None = None


def _listing(arrays: Sequence[Any], indices: Indices) -> Listing:
    chosen = [arrays[index] for index in indices.tolist()]
    starts = np.cumsum([0, *map(len, chosen)], dtype=np.int64)
    return Listing(starts, np.concatenate(chosen).astype(np.int32))


def _paths(wv: Any, indices: Indices) -> tuple[Paths, int]:
    """Return gensim's tree and its root. It numbers the nodes towards the root, and we from it."""
    starts, points = _listing(wv.expandos["point"], indices)
    codes, root = _listing(wv.expandos["code"], indices).items, int(points.max(initial=0))
    return Paths(starts, np.where(codes, ~(root - points), root - points)), root


def _keep_chances(model: Any, indices: Indices) -> NDArray[np.uint32]:
    if not model.sample:
        return np.full(len(indices), ALWAYS_KEPT, np.uint32)
    out_of_2_to_32 = np.asarray(model.wv.expandos["sample_int"], np.uint32)[indices]
    return (out_of_2_to_32 >> 1) + 1


def _settings(model: Any, longest: int, has_ngrams: bool) -> Settings:
    window, fixed = int(model.window), not model.shrink_windows
    if window >= longest * (1 if fixed else _SENTENCES_IN_ENDLESS_WINDOW):
        window, fixed = max(longest - 1, 1), True
    cores = usable_cores()
    settings = Settings(
        model="sgns" if model.sg else "cbow",
        size=model.wv.vector_size,
        window=window,
        fixed_window=fixed,
        epochs=model.epochs,
        sample=min(max(model.sample or 0, 0), 1),
        negative=max(int(model.negative), 0),
        ns_exponent=1.0,  # gensim's table of weights holds the power already
        hs=bool(model.hs),
        as_original=True,
        threads=min(model.workers, cores) if model.workers > 0 else cores,
    )
    if not has_ngrams:
        return settings
    wv = model.wv
    return replace(settings, subwords=True, min_n=wv.min_n, max_n=wv.max_n, buckets=wv.bucket)


class Tables:
    """It reads the model once. Until `write_back`, the model's arrays stay as they were."""

    def __init__(self, model: Any, text: Encoded) -> None:
        wv, indices = model.wv, text.indices
        is_fasttext = isinstance(wv, FastTextKeyedVectors)
        buckets = _listing(wv.buckets_word, indices) if is_fasttext and wv.bucket else None
        has_ngrams = buckets is not None and len(buckets.items) > 0
        self._settings = settings = _settings(model, text.totals.longest, has_ngrams)
        paths, root = _paths(wv, indices) if model.hs else (None, 0)
        words = Vocabulary([wv.index_to_key[index] for index in indices.tolist()], text.counts)
        noise = words
        if settings.negative:
            noise = replace(words, counts=np.diff(model.cum_table, prepend=0)[indices])
        keep = _keep_chances(model, indices)
        self.kept_words = round(float(text.counts @ (keep / ALWAYS_KEPT)))  # in the average epoch
        data = Prepared(words, noise, text.spool, keep, paths, buckets, bool(model.compute_loss))
        self._learner = learner = (SkipGram if model.sg else Cbow)(data, settings)
        self._tables = new_tables(learner.shapes)

        if is_fasttext:
            self._originals = {"w": _Original(wv.vectors_vocab, indices, wv.vectors_vocab_lockf)}
        else:
            self._originals = {"w": _Original(wv.vectors, indices, wv.vectors_lockf)}
        if settings.negative:
            self._originals["c"] = _Original(model.syn1neg, indices)
        if settings.hs:
            self._originals["nodes"] = _Original(model.syn1, np.arange(root, -1, -1))
        if (subwords := learner.subwords(self._tables)) and subwords.buckets is not None:
            locks = wv.vectors_ngrams_lockf
            self._originals["ngrams"] = _Original(wv.vectors_ngrams, subwords.buckets, locks)
        for rows, array, places in self._blocks():
            rows[:] = array[places]
        learner.scale_rates(dict(self._lock_factors()))

    def _blocks(self) -> Iterator[tuple[Floats, Floats, Indices]]:
        """Yield a few of the learner's rows, gensim's array, and their places in that."""
        for name, (array, indices, _) in self._originals.items():
            for part in row_slices(len(indices), array.shape[1], 1 << 16):
                yield self._tables[name][part], array, indices[part]

    def _lock_factors(self) -> Iterator[tuple[str, Floats]]:
        """As in gensim, an array that is too short is repeated."""
        for name, (_, indices, factors) in self._originals.items():
            if factors is not None and np.any(factors != 1):
                yield name, np.ravel(factors)[indices % len(factors)].astype(np.float32)

    def train_epoch(self, first_rate: float, last_rate: float, seed: int) -> float:
        """Return the summed loss."""
        settings = replace(
            self._settings, epochs=1, alpha=first_rate, min_alpha=last_rate, seed=seed
        )
        scheduler = Hogwild(self._learner, self._tables, settings, None)
        with self._learner.training(), closing(scheduler):
            return sum(scheduler.run(0, 0, lambda: Pause.NO), LossStats()).loss

    def write_back(self) -> None:
        for rows, array, places in self._blocks():
            array[places] = rows
