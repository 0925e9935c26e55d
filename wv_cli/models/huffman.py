"""Each word's path through the Huffman tree."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.huffman import join_lightest, trace_paths


class Paths(NamedTuple):
    """Word i passes nodes[starts[i]:starts[i + 1]], root first; ~node where its label is 0."""

    starts: NDArray[np.int64]
    nodes: NDArray[np.int32]

    def passing(self, counts: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each node, the summed counts of the words below it."""
        nodes, weights = np.maximum(self.nodes, ~self.nodes), counts.repeat(np.diff(self.starts))
        return np.bincount(nodes, weights, minlength=1).astype(np.float64)


def huffman_paths(counts: NDArray[np.int64]) -> Paths:
    words = len(counts)
    weights = np.zeros(2 * words - 1)
    weights[:words] = np.maximum(counts, 1)  # words of count 0 would hang in one long chain
    parents, depths = np.zeros(len(weights), np.int32), np.zeros(len(weights), np.int64)
    join_lightest(np.argsort(-counts, kind="stable")[::-1].copy(), weights, parents, depths)
    starts = np.concatenate(([0], np.cumsum(depths[:words])))
    nodes = np.empty(starts[-1], np.int32)
    trace_paths(parents, starts, nodes)
    return Paths(starts, nodes)
