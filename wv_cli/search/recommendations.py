"""What is likely to come after a history of items.

Negative sampling learns w·c = ln P(c | w) − ln(negatives × noise(c)). So with h, a weighted mean
of the history's word vectors, each item c has the chance

    V(c) = negatives × noise(c) × exp(h·c)

with no sum over all items. A model of a log also has counts n(i, c) of what followed each item.
They are smoothed as a language model's are: a count keeps n / (n + 1) of itself, since a small one
may be chance, and the share that is thus freed, or was never kept, goes to the vectors.

    S(c) = Σ weight(i) × n(i, c)² / (n(i, c) + 1) / total(i)
    score(c) = ln [S(c) + TRUST × (1 − Σ S) × V(c)]

So counts decide after an item with a few firm sequels, and vectors after a rare or a vague one.
An item that is too rare for a vector has V = 0, and no part in h.
Subsampling leaves the noise as it is. Undoing its thinning of frequent items recommends worse.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.io.mapping import check_unchanged, release_pages
from wv_cli.runtime.errors import DataError
from wv_cli.search.index import Among, Answer, Boosts, DotProducts, Index
from wv_cli.search.top_k import Scores
from wv_cli.settings.training import Settings
from wv_cli.vectors.model import Model, once_per_model
from wv_cli.vectors.rows import RowNumbers, row_lengths
from wv_cli.vectors.successors import Successors

RECENT = 20  # items of a history that count
_WEIGHTS = np.arange(1, RECENT + 1) ** -1.2  # from the latest back
_TRUST = 3.0  # V sums to less than 1, and counts from one session repeat each other's evidence
_LEAST = 1e-6  # of a share, whose logarithm is taken
_NOTHING = Answer(np.zeros(0, np.intp), np.zeros(0))


class History(NamedTuple):
    rows: RowNumbers  # of its known items, oldest first; only the RECENT matter
    barred: RowNumbers  # that must not be offered


def history_of(rows: RowNumbers, repeats: bool) -> History:
    return History(rows, rows[:0] if repeats else rows)


def why_not_recommendable(model: Model) -> str | None:
    """Return the reason, in words that follow the name of its file."""
    if model.c_words is not None:
        return (
            "predicts contexts that are not its own items; use the .safetensors file of a model "
            "that was trained on sequences"
        )
    lacks = {"context vectors": model.c is None, "counts": model.w_counts is None}
    if not (lacking := [part for part in lacks if lacks[part]]):
        return None
    return (
        f"holds no {' or '.join(lacking)}, which recommending needs; use the .safetensors file "
        "straight from training, as in: wv train LOG -o model.safetensors (with a model that "
        "learns context vectors: ppmi and --hs alone do not)"
    )


class _Candidates:
    """All items, or those `among`."""

    def __init__(self, among: Among, counts: NDArray[np.int64]) -> None:
        self.among, self._counts = among, counts
        self.with_vectors = None if among is None else among[: among.searchsorted(len(counts))]

    def hold(self, rows: RowNumbers) -> NDArray[np.bool_]:
        if self.among is None:
            return np.ones(len(rows), bool)
        return np.equal(self.among.take(self.among.searchsorted(rows), mode="clip"), rows)

    @cached_property
    def _by_count(self) -> Answer:
        rows = np.arange(len(self._counts)) if self.with_vectors is None else self.with_vectors
        rows = rows[np.argsort(-self._counts[rows], kind="stable")]
        return Answer(rows, np.log(self._counts[rows].clip(min=1) / max(self._counts.sum(), 1)))

    @cached_property
    def _ranks(self) -> RowNumbers:
        """Return the place of each row in `_by_count`.

        The last stands for all that have no vector.
        """
        ranks = np.full(len(self._counts) + 1, len(self._counts))
        ranks[self._by_count.rows] = np.arange(len(self._by_count.rows))
        return ranks

    def most_popular(self, barred: RowNumbers, k: int) -> Answer:
        """Their score is the logarithm of their share."""
        (rows, scores), ranks = self._by_count, self._ranks.take(barred, mode="clip")
        is_free = np.ones(min(k + len(barred), len(rows)), bool)
        is_free[ranks[ranks < len(is_free)]] = False
        places = is_free.nonzero()[0][:k]
        return Answer(rows[places], scores[places])


def _summed_by(keys: RowNumbers, values: Scores) -> tuple[RowNumbers, Scores]:
    """Return the distinct keys, ascending, and their sums.

    A plain sort is far quicker than argsort.
    """
    bits = len(keys).bit_length()
    packed = np.sort(keys << bits | np.arange(len(keys)))
    firsts = np.flatnonzero(np.diff(keys := packed >> bits, prepend=-1))
    return keys[firsts], np.add.reduceat(values[packed & (1 << bits) - 1], firsts)


def _with_rare(answer: Answer, rare: Answer, barred: RowNumbers, k: int) -> Answer:
    """`rare` is best first."""
    if not len(rare.rows) or (len(answer.rows) == k and rare.scores[0] <= answer.scores[-1]):
        return answer
    seen = set(barred.tolist())
    is_new = [row not in seen for row in rare.rows.tolist()]
    rows = np.append(answer.rows, rare.rows[is_new])
    scores = np.append(answer.scores, rare.scores[is_new])
    best = np.argsort(-scores, kind="stable")[:k]
    return Answer(rows[best], scores[best])


class Recommender:
    """Its rows are those of `items`: the model's words, then any that have only counts."""

    def __init__(self, model: Model) -> None:
        assert model.c is not None and model.w_counts is not None
        self._w, self._centres, self._counts = model.w, model.centres, model.w_counts
        if not (np.isfinite(row_lengths(model.c)) & np.isfinite(row_lengths(model.w))).all():
            raise DataError("the model's vectors hold nan or inf; fetch the file again")
        release_pages(model.w)  # of which a request reads only a few rows
        self._negatives = model.settings.get("negative") or Settings.negative
        self._index = Index(model.c, bias=_log_noise(model, self._counts, self._negatives))
        self._table = Successors.stored(model.extra, len(model))
        names = [*model.words, *((self._table and self._table.rare) or ())]
        no_vectors = np.broadcast_to(np.float32(0), (len(names), 1))
        self.items = Model(names, no_vectors, settings=model.settings)
        self._last = _Candidates(None, self._counts)

    @property
    def has_successors(self) -> bool:
        return self._table is not None

    def _candidates(self, among: Among) -> _Candidates:
        if (last := self._last).among is not among:
            last = self._last = _Candidates(among, self._counts)
        return last

    def _means(
        self, rows: RowNumbers, owners: RowNumbers, weights: Scores
    ) -> tuple[Scores, Scores]:
        """Return each history's h, and what its h·c + ln noise lacks of ln V."""
        weights = weights * (rows < len(self._w))
        totals = np.bincount(owners, weights)
        weights /= np.where(totals, totals, 1)[owners]
        check_unchanged(self._w)
        terms = self._w[rows.clip(max=len(self._w) - 1)] * weights[:, None]
        means = np.add.reduceat(terms, np.flatnonzero(np.diff(owners, prepend=-1)))
        offsets = np.where(totals, 0, -math.log(self._negatives))  # without h, V is the noise
        if "w" in self._centres:
            means[totals > 0] += self._centres["w"]
        if "c" in self._centres:
            offsets += means @ self._centres["c"]
        return means, offsets

    def _scoring(self, histories: Sequence[History]) -> tuple[Scores, Scores, Boosts | None]:
        """Return each history's h, what its scores lack, and the counts' part without that."""
        recent = [history.rows[-RECENT:] for history in histories]
        rows, count = np.concatenate(recent), len(recent)
        lengths = np.fromiter(map(len, recent), np.intp)
        owners = np.arange(count).repeat(lengths)
        weights = _WEIGHTS[np.cumsum(lengths)[owners] - 1 - np.arange(len(rows))]
        weights /= np.bincount(owners, weights)[owners]
        means, offsets = self._means(rows, owners, weights)
        if (table := self._table) is None:
            return means, offsets, None
        items, places = table.cells_of(rows)
        counts, parts = table.counts[places], weights / np.maximum(table.totals[rows], _LEAST)
        shares = parts[items] * counts * (counts / (counts + 1))
        freed = 1 - np.bincount(queries := owners[items], shares, count)
        offsets += np.log(_TRUST * np.maximum(freed, _LEAST))
        cells, shares = _summed_by(table.rows[places].astype(np.intp) * count + queries, shares)
        following, queries = np.divmod(cells, count)
        return means, offsets, Boosts(queries, following, np.log(shares) - offsets[queries])

    def _rare(self, boosts: Boosts | None, count: int, candidates: _Candidates) -> list[Answer]:
        """Return, for each of `count` histories, the offers that have no vector."""
        if boosts is None or (first := boosts.rows.searchsorted(len(self._w))) == len(boosts.rows):
            return [_NOTHING] * count
        kept = first + np.flatnonzero(candidates.hold(boosts.rows[first:]))
        kept = kept[np.lexsort((-boosts.logs[kept], boosts.queries[kept]))]
        edges = boosts.queries[kept].searchsorted(np.arange(count + 1)).tolist()
        rows, logs = boosts.rows[kept], boosts.logs[kept]
        return [Answer(rows[start:stop], logs[start:stop]) for start, stop in pairwise(edges)]

    def most_popular(self, history: History, k: int, among: Among = None) -> Answer:
        return self._candidates(among).most_popular(history.barred, k)

    def answers(
        self, histories: Sequence[History], k: int, among: Among = None, threads: int = 1
    ) -> Iterator[Answer]:
        """Yield the `k` best items after each history; the most popular after an empty one."""
        candidates = self._candidates(among)
        asked = [history for history in histories if len(history.rows)]
        offsets, rare = np.empty(len(asked)), [_NOTHING] * len(asked)

        def scoring_of(part: slice) -> DotProducts:
            means, offsets[part], boosts = self._scoring(asked[part])
            rare[part] = self._rare(boosts, len(means), candidates)
            return DotProducts(means, boosts)

        def without_vectors(number: int) -> Answer:
            scoring_of(slice(number, number + 1))
            return _NOTHING

        barred, rows = [history.barred for history in asked], candidates.with_vectors
        found: Iterator[Answer] = map(without_vectors, range(len(asked)))
        if rows is None or len(rows):
            found = self._index.top_by(scoring_of, len(asked), k, rows, barred, threads)
        numbered = enumerate(found)
        for history in histories:
            if len(history.rows):
                number, answer = next(numbered)
                answer = _with_rare(answer, rare[number], history.barred, k)
                yield Answer(answer.rows, answer.scores + offsets[number])
            else:
                yield candidates.most_popular(history.barred, k)


def _log_noise(model: Model, counts: NDArray[np.int64], negatives: int) -> NDArray[np.float32]:
    """Return what w·c lacks of the logarithm of a chance. For an SVD it is a fair stand-in."""
    if (bias := model.extra.get("bias")) is not None and bias.shape == (1, len(counts)):
        return np.array(bias[0], np.float32)  # a full softmax has learned it
    if (bias := model.extra.get("c_bias")) is not None and bias.shape == (len(counts), 2):
        return np.array(bias[:, 0], np.float32)  # and so has GloVe
    exponent = model.settings.get("ns_exponent", Settings.ns_exponent)
    logs = exponent * np.log(counts.clip(min=1))
    noise: NDArray[np.float64] = logs - np.log(np.exp(logs).sum() / negatives)
    return noise.astype(np.float32)


@once_per_model
def _recommender(model: Model) -> Recommender:
    return Recommender(model)


def recommender_of(model: Model, name: str) -> Recommender:
    if reason := why_not_recommendable(model):
        raise DataError(f"{name} {reason}")
    return _recommender(model)
