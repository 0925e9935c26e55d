"""A corpus for a model that another library keeps, and whose choices training must follow."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.encoded import Data
from wv_cli.models.huffman import Paths
from wv_cli.text.ngrams import Listing


@dataclass(frozen=True)
class Prepared(Data):
    """A learner takes these in place of what it would derive from the words and their counts."""

    keep: NDArray[np.uint32]  # each word's chance to survive subsampling, as `keep_chances` gives
    paths: Paths | None  # through the Huffman tree
    buckets: Listing | None  # of each word's n-grams
    sums_loss: bool  # whether to measure the loss of every example, not of a sample
