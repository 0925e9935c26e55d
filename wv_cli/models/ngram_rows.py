"""A table row for each bucket that the vocabulary's n-grams fall into, and for no other."""

import numpy as np

from wv_cli.corpus.encoded import Data
from wv_cli.models.prepared import Prepared
from wv_cli.runtime.errors import DataError
from wv_cli.settings.training import Settings
from wv_cli.text.ngrams import Listing, NgramRule


class NgramRows:
    """The most frequent come first, so they share the cache, and replicas merge them most often."""

    def __init__(self, data: Data, settings: Settings) -> None:
        vocabulary = data.vocabulary
        self.rule = NgramRule(settings.min_n, settings.max_n, settings.buckets)
        if isinstance(data, Prepared) and data.buckets:
            blocks = [data.buckets]
        else:
            parts = self.rule.blocks(len(vocabulary))
            blocks = [self.rule.buckets_of(vocabulary.words[part]) for part in parts]
        sizes = np.concatenate([np.diff(block.starts) for block in blocks])
        buckets, rows = np.unique(
            np.concatenate([block.items for block in blocks]), return_inverse=True
        )
        if not len(buckets):
            raise DataError(
                f"no word is long enough for an n-gram of {settings.min_n} "
                "characters; lower `min_n`"
            )
        counts = np.bincount(rows, vocabulary.counts.repeat(sizes))
        order = np.argsort(-counts, kind="stable")
        self.buckets, self.counts = buckets[order], counts[order]
        self.of_words = Listing(
            np.concatenate(([0], np.cumsum(sizes))), np.argsort(order).astype(np.int32)[rows]
        )
