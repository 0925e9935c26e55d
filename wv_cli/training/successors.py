"""Counting what follows each item, for a corpus that is a log."""

import numpy as np

from wv_cli.corpus.encoded import Corpus
from wv_cli.counts.cells import Band
from wv_cli.counts.cooccurrence import count_cooccurrences
from wv_cli.runtime.workers import Ranks, in_threads
from wv_cli.settings.training import Settings
from wv_cli.vectors.successors import Successors

_REACH = 5  # an item that comes d steps later counts 1/d
_BACKWARD = 0.4  # and one that came before counts this much of that: many logs run both ways
_MEMORY = 1 << 27  # counts beyond this wait on disk


def can_blend(settings: Settings) -> bool:
    """Only negative sampling gives chances on a known scale, which counts can be added to."""
    return settings.model in ("sgns", "cbow") and settings.negative > 0 and not settings.pairs


def _strongest(band: Band) -> Successors:
    items, counts = np.arange(len(band.lengths)).repeat(band.lengths), band.cells["value"]
    totals = np.bincount(items, counts, len(band.lengths))
    return Successors.strongest(items, band.cells["column"], counts, totals)


def count_successors(corpus: Corpus, settings: Settings, ranks: Ranks) -> Successors:
    data, own = corpus.unabridged or corpus, None
    if len(data):  # a rank may have got none of a small corpus
        matrix = count_cooccurrences(
            data,
            window=_REACH,
            distance="harmonic",
            memory=_MEMORY,
            threads=settings.threads,
            backward=_BACKWARD,
        )
        bands = in_threads(_strongest, matrix.bands(take=True), settings.threads, in_order=True)
        own = Successors.stacked(bands)
    tables = [table for table in ranks.gather(own) if table is not None]
    rare = data.vocabulary.words[len(corpus.vocabulary) :] if corpus.unabridged else None
    return (Successors.summed(tables) if tables[1:] else tables[0])._replace(rare=rare)
