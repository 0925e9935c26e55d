"""Random walks, as in DeepWalk and node2vec.

A walk that came from `last` to `here` takes an edge in proportion to its weight times a bias:
`back` (1/p) if it leads to `last`, `near` (1) if `last` has an edge to the same node, and
`far` (1/q) otherwise. A table for each pair of edges would take the sum of the squared degrees.
Instead an edge is drawn by its weight and accepted by its bias. Where that keeps failing, as for
an extreme q, the step is worked out from the neighbours that the two nodes share. Both ways are
exact, and together cost about the smaller of the two degrees at worst, for any p and q.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import helper, kernel
from wv_cli.kernels.scalars import random_bits

ENDED = -1  # fills a walk after a dead end


class Graph(NamedTuple):
    """Node i has the edges from starts[i] to starts[i + 1], in the order of their targets.

    Weights are whole numbers, so that their sums are exact. `sums` may wrap around, which leaves
    the differences within a node right.
    """

    starts: NDArray[np.int64]
    targets: NDArray[np.int32]
    sums: NDArray[np.uint64]  # of the weights before each edge, and of all; empty if each is 1


class Biases(NamedTuple):
    back: float
    near: float
    far: float


@helper
def _fraction(key: Any, index: int) -> Any:
    return np.int64(random_bits(key, index) >> np.uint64(11)) * 2.0**-53


@helper
def _point_in(weight: int, key: Any, index: int) -> Any:
    return np.int64(_fraction(key, index) * weight)


@helper
def _weight(graph: Graph, first: int, stop: int) -> Any:
    """Of the edges from `first` to `stop`."""
    return np.int64(graph.sums[stop] - graph.sums[first]) if len(graph.sums) else stop - first


@helper
def _weight_of(graph: Graph, edge: int) -> Any:
    """0 for -1, which is no edge."""
    return _weight(graph, edge, edge + 1) if edge >= 0 else 0


@helper
def _edge_at(graph: Graph, first: int, stop: int, point: int) -> int:
    """With the weights laid end to end, the edge that covers `point`."""
    if not len(graph.sums):
        return first + point
    low = first
    while stop - low > 1:
        middle = (low + stop) >> 1
        low, stop = (middle, stop) if _weight(graph, first, middle) <= point else (low, middle)
    return low


@helper
def _edge_between(graph: Graph, source: int, target: int) -> int:
    """-1 if there is none."""
    low, stop = graph.starts[source], graph.starts[source + 1]
    while stop - low > 1:
        middle = (low + stop) >> 1
        low, stop = (middle, stop) if graph.targets[middle] <= target else (low, middle)
    return low if low < stop and graph.targets[low] == target else -1


@helper
def _degree(graph: Graph, node: int) -> Any:
    return graph.starts[node + 1] - graph.starts[node]


@helper
def _fewer_neighbours(graph: Graph, last: int, here: int) -> Any:
    return min(_degree(graph, last), _degree(graph, here))


@helper
def _near_edge(graph: Graph, last: int, here: int, place: int) -> int:
    """The edge from `here` to neighbour `place` of the node with fewer, if it is near; else -1."""
    if _degree(graph, here) <= _degree(graph, last):
        edge: int = graph.starts[here] + place
        node = graph.targets[edge]
        return edge if node != last and _edge_between(graph, last, node) >= 0 else -1
    node = graph.targets[graph.starts[last] + place]
    return _edge_between(graph, here, node) if node != last else -1


@helper
def _near_edge_at(graph: Graph, last: int, here: int, point: int) -> int:
    edge, place = -1, 0
    while point >= 0:
        edge, place = _near_edge(graph, last, here, place), place + 1
        point -= _weight_of(graph, edge)
    return edge


@helper
def _far_edge_at(graph: Graph, last: int, here: int, way_back: int, point: int) -> int:
    """A point among the far edges moves past each edge of another kind that starts before it."""
    first, stop = graph.starts[here], graph.starts[here + 1]
    places, back_to_pass = _fewer_neighbours(graph, last, here), _weight_of(graph, way_back)
    for place in range(places + 1):
        edge = _near_edge(graph, last, here, place) if place < places else stop
        if edge < 0:
            continue
        if back_to_pass and way_back < edge and _weight(graph, first, way_back) <= point:
            point += back_to_pass
            back_to_pass = 0
        if _weight(graph, first, edge) > point:
            break
        point += _weight_of(graph, edge)
    return _edge_at(graph, first, stop, point)


@helper
def _worked_out(graph: Graph, biases: Biases, last: int, here: int, key: Any) -> int:
    """Choose between back, near and far by their sums, and then an edge of that kind."""
    way_back = _edge_between(graph, here, last)
    back, near = _weight_of(graph, way_back), 0
    for place in range(_fewer_neighbours(graph, last, here)):
        near += _weight_of(graph, _near_edge(graph, last, here, place))
    far = _weight(graph, graph.starts[here], graph.starts[here + 1]) - back - near
    not_far = back * biases.back + near * biases.near
    kind = _fraction(key, 0) * (not_far + far * biases.far)
    if kind < back * biases.back:
        return way_back
    if kind < not_far:
        return _near_edge_at(graph, last, here, _point_in(near, key, 1))
    return _far_edge_at(graph, last, here, way_back, _point_in(far, key, 1))


@helper
def _biased_edge(graph: Graph, biases: Biases, last: int, here: int, key: Any) -> int:
    first, stop = graph.starts[here], graph.starts[here + 1]
    total = _weight(graph, first, stop)
    lower, ceiling = min(biases.near, biases.far), max(biases.near, biases.far)
    # What the way back has above the ceiling is drawn apart, so a small p fails no draws.
    way_back = _edge_between(graph, here, last) if biases.back > ceiling else -1
    excess = _weight_of(graph, way_back) * (biases.back - ceiling)
    for attempt in range(1, _fewer_neighbours(graph, last, here) + 3):
        if _fraction(key, 3 * attempt) * (excess + total * ceiling) < excess:
            return way_back
        edge = _edge_at(graph, first, stop, _point_in(total, key, 3 * attempt + 1))
        node, height = graph.targets[edge], _fraction(key, 3 * attempt + 2) * ceiling
        if node == last:
            if height < biases.back:
                return edge
        elif height < lower or height < (
            biases.near if _edge_between(graph, last, node) >= 0 else biases.far
        ):
            return edge
    return _worked_out(graph, biases, last, here, key)


@kernel
def take_walks(graph: Graph, biases: Biases, key: int, walks: NDArray[np.int32]) -> None:
    """Fill `walks`, which is (length, walks) and has the starting nodes in its first row.

    All walks take a step before any takes the next, so that their cache misses overlap.
    """
    is_biased = biases.back != biases.near or biases.far != biases.near
    for step in range(1, walks.shape[0]):
        for walk in range(walks.shape[1]):
            here = walks[step - 1, walk]
            if here == ENDED or _degree(graph, here) == 0:
                walks[step, walk] = ENDED
                continue
            first, stop = graph.starts[here], graph.starts[here + 1]
            bits = random_bits(key, step * walks.shape[1] + walk)
            if is_biased and step > 1 and stop - first > 1:
                edge = _biased_edge(graph, biases, walks[step - 2, walk], here, bits)
            else:
                edge = _edge_at(graph, first, stop, _point_in(_weight(graph, first, stop), bits, 0))
            walks[step, walk] = graph.targets[edge]


@kernel
def spell_walks(
    walks: NDArray[np.int32],
    spellings: NDArray[np.uint8],
    starts: NDArray[np.int64],
    separator: int,
    text: NDArray[np.uint8],
) -> int:
    """Write a line for each walk, from packed words, and return the number of bytes."""
    size = 0
    for walk in range(walks.shape[1]):
        for step in range(walks.shape[0]):
            node = walks[step, walk]
            if node == ENDED:
                break
            for place in range(starts[node], starts[node + 1]):
                text[np.uint64(size)] = spellings[np.uint64(place)]
                size += 1
            text[size - 1] = separator
        text[size - 1] = ord("\n")
    return size
