"""Where the words of a page lie, and which of them form clusters."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wv_cli.runtime.progress import stage
from wv_cli.search.neighbours import cosine_index
from wv_cli.vectors.model import Model
from wv_cli.vectors.rows import Matrix, is_sparse

_PERPLEXITY = 10  # below the usual 30, which keeps fewer of the very nearest words together
LINKS = 3 * _PERPLEXITY + 1  # neighbours that t-SNE asks for
FEWEST_FOR_TSNE = 10
_MOST_CLUSTERS = 12
_VOTERS, _VOTES = 10, 3


@dataclass(frozen=True)
class Neighbours:
    """Each word's nearest, best first, as (words, k) places in the page. -1 fills short lists."""

    places: NDArray[np.intp]
    cosines: NDArray[np.float64]


@dataclass(frozen=True)
class Part:
    """The words of the page that a model has, in its own order, which decides ties."""

    model: Model
    places: NDArray[np.intp]  # of its rows, in the page

    @cached_property
    def units(self) -> Matrix:
        rows = self.model.unit_rows()
        if is_sparse(rows):  # scikit-learn takes no 64-bit indices
            rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
        return rows

    def neighbours(self, words: int, k: int, threads: int) -> Neighbours:
        found = Neighbours(np.full((words, k), -1), np.zeros((words, k)))
        answers = cosine_index(self.model).neighbours(k, threads)
        with stage("Finding neighbours", len(self.places)) as advance:
            for place, (rows, cosines) in zip(self.places, answers, strict=True):
                found.places[place, : len(rows)] = self.places[rows]
                found.cosines[place, : len(rows)] = cosines
                advance(1)
        return found


def links_of(lists: Sequence[Neighbours]) -> Neighbours:
    """Return each word's neighbours in the first model that gives it any."""
    first = np.argmax([each.places[:, 0] >= 0 for each in lists], axis=0)
    chosen = first, np.arange(len(first)), slice(LINKS)
    places, cosines = [each.places for each in lists], [each.cosines for each in lists]
    return Neighbours(np.array(places)[chosen], np.array(cosines)[chosen])


def tsne(links: Neighbours, first: Part) -> NDArray[np.float64]:
    from scipy.sparse import csr_array
    from sklearn.decomposition import PCA
    from sklearn.manifold import TSNE

    count, rng = len(links.places), np.random.default_rng(0)
    k = min(LINKS, count - 1)
    own = np.arange(count)[:, None]
    # scikit-learn wants each word before its neighbours, and as many for all. A short list is
    # filled with other words, too far away to have any pull.
    places = np.hstack([own, links.places[:, :k]])
    cosines = np.where(links.places < 0, -1e6, links.cosines)[:, :k]
    distances = np.sort(np.hstack([0 * own, np.sqrt((2 - 2 * cosines).clip(0))]), axis=1)
    for short in np.flatnonzero(places[:, -1] < 0):
        gaps = places[short] < 0
        places[short, gaps] = np.setdiff1d(np.arange(k + 1), places[short])[: gaps.sum()]
    graph = csr_array((distances.ravel(), places.ravel(), np.arange(count + 1) * (k + 1)))

    # Starting from PCA keeps the broad arrangement. The noise parts words with equal vectors.
    start, units = rng.normal(0, 1e-7, (count, 2)), first.units
    if min(units.shape) > 2:
        with np.errstate(invalid="ignore", divide="ignore"):  # equal vectors have no variance
            start[first.places] += 1e-3 * PCA(2, random_state=0).fit_transform(units)
    is_large = count > 2000
    layout = TSNE(
        perplexity=min(_PERPLEXITY, (k - 1) / 3),
        metric="precomputed",
        init=start,
        max_iter=500 if is_large else 1000,
        angle=1.0 if is_large else 0.5,
    )
    with stage("Laying out the map"):
        return np.asarray(layout.fit_transform(graph), np.float64)


def clusters(links: Neighbours, first: Part) -> tuple[NDArray[np.intp], list[list[int]]]:
    """Return each word's cluster, the largest first, and a few typical words of each.

    After k-means, words side with most of their neighbours, so that colours form regions.
    """
    from sklearn.cluster import KMeans

    count = len(links.places)
    wanted = min(_MOST_CLUSTERS, round((count / 3) ** 0.5), len(first.places))
    cluster_of = np.full(count + 1, -1)  # the last is for the -1 of short lists
    with warnings.catch_warnings(action="ignore"):  # that equal vectors make fewer clusters
        means = KMeans(wanted, n_init=3, random_state=0)
        cluster_of[first.places] = means.fit_predict(first.units)
    voters = np.column_stack([np.arange(count), links.places[:, : min(_VOTERS, count // 20)]])
    for _ in range(_VOTES):
        votes = (cluster_of[voters][..., None] == np.arange(wanted)).sum(axis=1)
        cluster_of[:-1] = votes.argmax(axis=1)
    sizes = np.bincount(cluster_of[:-1])
    cluster_of = np.argsort(np.argsort(-sizes, kind="stable"))[cluster_of[:-1]]

    # A typical word is frequent, and is often the neighbour of others in its cluster.
    nearest = links.places[:, :_VOTERS]
    is_inner = (nearest >= 0) & (cluster_of[nearest] == cluster_of[:, None])
    merit = np.bincount(nearest[is_inner], minlength=count) / np.sqrt(np.arange(count) + 200)
    best = np.argsort(-merit, kind="stable")
    typical = [best[cluster_of[best] == each][:3].tolist() for each in np.unique(cluster_of)]
    return cluster_of, typical
