"""What the count models share."""

from wv_cli.base.progress import log
from wv_cli.corpus.encoded import Data
from wv_cli.counts.cells import CellMatrix
from wv_cli.counts.cooccurrence import count_cooccurrences
from wv_cli.models.settings import Settings


def counts_of(data: Data, settings: Settings) -> CellMatrix:
    counts = count_cooccurrences(
        data,
        window=settings.window,
        distance=settings.distance,
        memory=settings.memory,
        threads=settings.threads,
    )
    log.info(f"co-occurrences: {len(counts):,} non-zero cells")
    return counts
