"""Walks from every node, as lines of text. The seed alone decides them, not the threads."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.walks import Biases, Graph, spell_walks, take_walks
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log, stage
from wv_cli.runtime.random_streams import stream_key
from wv_cli.runtime.wording import some_of
from wv_cli.runtime.workers import in_threads
from wv_cli.text.packed import PackedWords
from wv_cli.text.spaced_names import SPACE, escaped, underscored
from wv_cli.text.tokenizer import LONGEST_TOKEN
from wv_cli.text.word_table import WordTable

_STEPS_PER_CHUNK = 1 << 16  # another number would give a seed other walks
_LARGEST_BIAS = 1e280  # times any weight, it stays finite
_DELIMITER = re.compile(rb"[,;|]|::")


@dataclass(frozen=True)
class Walking:
    walks: int
    length: int
    p: float
    q: float
    seed: int

    @property
    def biases(self) -> Biases:
        back, far = (min(max(1 / x, 1 / _LARGEST_BIAS), _LARGEST_BIAS) for x in (self.p, self.q))
        return Biases(back, 1.0, far)

    def chunks(self, nodes: int) -> Iterator[tuple[int, NDArray[np.integer]]]:
        """A key and some starting nodes. Each round starts from all nodes, in a new order."""
        size = max(_STEPS_PER_CHUNK // self.length, 1)
        for turn in range(self.walks):
            key = stream_key(self.seed, "walks", turn)
            order = np.random.default_rng(key).permutation(nodes)
            for first in range(0, nodes, size):
                yield stream_key(key, first), order[first : first + size]


def _as_tokens(names: PackedWords) -> PackedWords:
    """Each name as one token, and no two alike."""
    if (spaced := next(filter(SPACE.search, names), None)) is None:
        return names
    uses, tokens = Counter(map(underscored, names)), WordTable()
    written = [(underscored if uses[underscored(name)] == 1 else escaped)(name) for name in names]
    tokens.add(written)
    if len(tokens) < len(names):
        [(twice, _)] = Counter(written).most_common(1)
        raise DataError(f"two nodes would be written {some_of([twice])}; rename one")
    log.info(f"names lose their spaces in walks, as in {some_of([written[names.index(spaced)]])}")
    return tokens.words


def _longest(names: PackedWords) -> int:
    """In bytes, with the separator."""
    sizes = np.diff(names.starts)
    if sizes.max() > LONGEST_TOKEN + 1:
        raise DataError(
            f"the name of the node {some_of([names[int(sizes.argmax())]])} has over "
            f"{LONGEST_TOKEN:,} bytes, so training would skip it; shorten it"
        )
    return int(sizes.max())


def _say_where_walks_end(graph: Graph, names: PackedWords) -> None:
    if len(ends := np.flatnonzero(np.diff(graph.starts) == 0)):
        log.info(
            f"no edge leaves {len(ends):,} of the nodes ({some_of(names.at(ends[:6]))}), "
            "so walks end there"
        )


def walk_lines(
    graph: Graph, names: PackedWords, walking: Walking, threads: int = 1
) -> Iterator[memoryview]:
    _say_where_walks_end(graph, names)
    tokens = _as_tokens(names)
    # Between spaces, names such as Washington,_D.C. would make the walks look like a table.
    are_plain = tokens is names and not _DELIMITER.search(names.lines(0, len(names)))
    separator = " " if are_plain else "\t"
    longest = _longest(tokens)

    def lines(chunk: tuple[int, NDArray[np.integer]]) -> tuple[int, memoryview]:
        key, starts = chunk
        walks = np.empty((walking.length, len(starts)), np.int32)
        walks[0] = starts
        take_walks(graph, walking.biases, key, walks)
        text = np.empty(walks.size * longest, np.uint8)  # pages that stay unwritten cost nothing
        size = spell_walks(walks, tokens.spellings, tokens.starts, ord(separator), text)
        return len(starts), text[:size].data

    with stage("Walking", walking.walks * len(names), "walks") as advance:
        for count, text in in_threads(lines, walking.chunks(len(names)), threads, in_order=True):
            yield text
            advance(count)
