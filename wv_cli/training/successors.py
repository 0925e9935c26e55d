"""Counting what follows each item, for a corpus that is a log."""

from itertools import starmap

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.encoded import Corpus
from wv_cli.counts.cells import Band, starts_of
from wv_cli.counts.cooccurrence import strongest_cooccurrences
from wv_cli.runtime.workers import Ranks
from wv_cli.settings.training import Settings
from wv_cli.vectors.successors import MOST, Successors

_REACH = 5  # an item that comes d steps later counts 1/d
_BACKWARD = 0.4  # and one that came before counts this much of that: many logs run both ways
_MEMORY = 1 << 27  # counts beyond this wait on disk


def can_blend(settings: Settings) -> bool:
    """Only negative sampling gives chances on a known scale, which counts can be added to."""
    return settings.model in ("sgns", "cbow") and settings.negative > 0 and not settings.pairs


def _as_successors(band: Band, totals: NDArray[np.float64]) -> Successors:
    rows, counts = band.cells["column"].copy(), band.cells["value"].astype(np.float32)
    return Successors(starts_of(band.lengths), rows, counts, totals.astype(np.float32))


def count_successors(corpus: Corpus, settings: Settings, ranks: Ranks) -> Successors:
    data, own = corpus.unabridged or corpus, None
    if len(data):  # a rank may have got none of a small corpus
        bands = strongest_cooccurrences(
            data,
            MOST,
            window=_REACH,
            backward=_BACKWARD,
            # A token takes 8 bytes, so a batch needs the memory that the two tables soon will.
            batch=len(corpus.vocabulary) * settings.size,
            memory=_MEMORY,
            threads=settings.threads,
        )
        own = Successors.stacked(starmap(_as_successors, bands))
    tables = [table for table in ranks.gather(own) if table is not None]
    rare = data.vocabulary.words[len(corpus.vocabulary) :] if corpus.unabridged else None
    return (Successors.summed(tables) if tables[1:] else tables[0])._replace(rare=rare)
