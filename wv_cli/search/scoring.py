"""A classifier's outputs, laid out for the kernels that score its labels."""

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.huffman import join_lightest
from wv_cli.kernels.labels import (
    COLUMNS_AT_ONCE,
    SIGMOID,
    SOFTMAX,
    STEPS,
    TREE,
    LabelScratch,
    Scorer,
)
from wv_cli.runtime.errors import NotFinite
from wv_cli.vectors.classifier import LabelTables
from wv_cli.vectors.rows import Floats

_LINKS = {"softmax": SOFTMAX, "sigmoid": SIGMOID, "steps": STEPS, "tree": TREE}


def not_finite(name: str) -> NotFinite:
    return NotFinite(f"{name} holds nan or inf, so it is damaged; fetch it again")


def tree_children(counts: NDArray[np.int64]) -> NDArray[np.int32]:
    """Return each node's children in fastText's Huffman tree. `counts` rise; label i is ~i."""
    labels = len(counts)
    weights = np.pad(counts.astype(float), (0, labels - 1))
    parents, depths = np.zeros(len(weights), np.int32), np.zeros(len(weights), np.int64)
    join_lightest(np.arange(labels), weights, parents, depths)
    children = np.empty((labels - 1, 2), np.int32)
    own, parents = np.arange(len(weights) - 1), parents[:-1]
    places = np.maximum(parents, ~parents), (parents < 0).astype(np.intp)
    children[places] = np.where(own < labels, ~own, own - labels)
    return children


def _leaves_from_left(children: NDArray[np.int32]) -> NDArray[np.int32]:
    pairs, waiting, leaves = children.tolist(), [len(children) - 1], []
    while waiting:
        if (node := waiting.pop()) < 0:
            leaves.append(~node)
        else:
            waiting += reversed(pairs[node])
    return np.array(leaves, np.int32)


def scorer_of(tables: LabelTables, *, as_fasttext: bool = False) -> Scorer:
    labels, size = tables.outputs.shape
    rows, nodes, children = tables.outputs[::-1], tables.outputs[:0], np.zeros((0, 2), np.int32)
    order = np.arange(labels, dtype=np.int32)[::-1].copy()
    if tables.link == "tree":
        rows, nodes = nodes, tables.outputs
        children = tree_children(tables.label_counts[::-1]) if labels > 1 else children
        order = _leaves_from_left(children)
    rows = np.pad(rows, ((0, -len(rows) % COLUMNS_AT_ONCE), (0, 0)))
    columns = rows.reshape(-1, COLUMNS_AT_ONCE, size).swapaxes(1, 2).copy()
    return Scorer(_LINKS[tables.link], labels, columns, nodes.copy(), children, order, as_fasttext)


def new_scores(scorer: Scorer, texts: int) -> Floats:
    """Return room for the scores of so many texts, with padding after each one's labels."""
    return np.empty((texts, -(-scorer.labels // COLUMNS_AT_ONCE) * COLUMNS_AT_ONCE), np.float32)


def label_scratch(scorer: Scorer) -> LabelScratch:
    return LabelScratch(
        np.empty(scorer.labels + 1, np.int64), np.empty(scorer.labels + 1, np.float32)
    )
