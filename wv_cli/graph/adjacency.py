"""From listed edges to each node's sorted neighbours."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.walks import Graph
from wv_cli.runtime.machine import require_memory
from wv_cli.runtime.progress import log

_WEIGHT_OF_A_NODE = 2.0**52  # its edges' weights are rounded to whole parts of this


class Edges(NamedTuple):
    sources: NDArray[np.int32]
    targets: NDArray[np.int32]
    weights: NDArray[np.float64] | None  # None if none were given


def _keys(sources: NDArray[np.int32], targets: NDArray[np.int32]) -> NDArray[np.int64]:
    return sources.astype(np.int64) << 32 | targets


def _distinct(edges: Edges) -> Edges:
    """Sorted. Repeats of an edge add their weights, and without weights they count once."""
    keys, weights = _keys(edges.sources, edges.targets), edges.weights
    if weights is None:
        keys.sort()
    else:
        order = np.argsort(keys, kind="stable")
        keys, weights = keys[order], weights[order]
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    keys = keys[firsts]
    return Edges(
        (keys >> 32).astype(np.int32),
        keys.astype(np.int32),
        None if weights is None else np.add.reduceat(weights, firsts),
    )


def both_ways(edges: Edges) -> Edges:
    sources, targets, weights = edges
    turned = sources != targets
    return Edges(
        np.concatenate((sources, targets[turned])),
        np.concatenate((targets, sources[turned])),
        None if weights is None else np.concatenate((weights, weights[turned])),
    )


def _running_sums(edges: Edges) -> NDArray[np.uint64]:
    if edges.weights is None:
        return np.zeros(0, np.uint64)
    shares = edges.weights / np.bincount(edges.sources, edges.weights)[edges.sources]
    sums = np.zeros(len(shares) + 1, np.uint64)
    np.cumsum(np.rint(shares * _WEIGHT_OF_A_NODE).clip(min=1).astype(np.uint64), out=sums[1:])
    return sums


def build_graph(edges: Edges, nodes: int, *, directed: bool) -> Graph:
    arcs = len(edges.sources) * (1 if directed else 2)
    require_memory(arcs * (40 if edges.weights is None else 72), "the graph", "drop some edges")
    if edges.weights is not None and not (walkable := edges.weights > 0).all():
        edges = Edges(edges.sources[walkable], edges.targets[walkable], edges.weights[walkable])
    listed = len(edges.sources)
    edges = _distinct(edges if directed else both_ways(edges))
    kept = len(edges.sources) if directed else np.count_nonzero(edges.sources <= edges.targets)
    log.info(f"graph: {nodes:,} nodes, {kept:,} {'' if directed else 'un'}directed edges")
    if kept < listed:
        log.info(
            f"{listed - kept:,} rows repeat an edge"
            + ("" if directed else ", perhaps in reverse (see `directed`),")
            + (" and count once" if edges.weights is None else " and add to its weight")
        )
    starts = np.zeros(nodes + 1, np.int64)
    np.cumsum(np.bincount(edges.sources, minlength=nodes), out=starts[1:])
    return Graph(starts, edges.targets, _running_sums(edges))
