"""The Huffman tree of hierarchical softmax. Leaves are 0..V-1; inner node n is V + n."""

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import kernel


@kernel
def join_lightest(
    leaves: NDArray[np.int64],
    weights: NDArray[np.float64],
    parents: NDArray[np.int32],
    depths: NDArray[np.int64],
) -> None:
    """Build the tree from `leaves` in rising order of weight.

    A parent is stored as its inner node n for the first child (label 1) and ~n for the second.
    """
    words = len(leaves)
    leaf, inner = 0, words
    for node in range(words - 1):
        for branch in range(2):
            if leaf < words and (inner == words + node or weights[leaves[leaf]] < weights[inner]):
                child, leaf = leaves[leaf], leaf + 1
            else:
                child, inner = inner, inner + 1
            weights[words + node] += weights[child]
            parents[child] = ~node if branch else node
    for child in range(2 * words - 3, -1, -1):
        depths[child] = depths[words + max(parents[child], ~parents[child])] + 1


@kernel
def trace_paths(
    parents: NDArray[np.int32], starts: NDArray[np.int64], nodes: NDArray[np.int32]
) -> None:
    """Fill each word's path, root first. Rows are numbered from the root: busiest first."""
    words = len(starts) - 1
    for word in range(words):
        child = word
        for place in range(starts[word + 1] - 1, starts[word] - 1, -1):
            node = max(parents[child], ~parents[child])
            row = words - 2 - node
            nodes[place] = row if parents[child] >= 0 else ~row
            child = words + node
