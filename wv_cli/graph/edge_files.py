"""Reading files of edges into one graph, with the habits of graph programs."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from io import BufferedReader
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from wv_cli.graph.adjacency import Edges, both_ways
from wv_cli.graph.edge_table import (
    AN_EDGE,
    COMMENT_MARKS,
    HEADERS_OF_ONE_KIND,
    EdgeBlock,
    EdgeTable,
)
from wv_cli.graph.markup import take_preamble, without_attributes
from wv_cli.io.decoding import decoded_blocks, whole_lines
from wv_cli.io.header import header_among
from wv_cli.io.numbers import is_number
from wv_cli.io.opening import BLOCK_CHARACTERS, open_files
from wv_cli.io.paths import input_name
from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.runtime.machine import require_memory
from wv_cli.runtime.progress import Advance, log, stage
from wv_cli.runtime.wording import some_of
from wv_cli.settings.reading import TableOptions
from wv_cli.text.packed import PackedWords
from wv_cli.text.word_table import Ids, WordTable

_DECODING_FIX = "name its encoding with `encoding` (such as cp1252 or utf-16)"
_NO_EDGES = Edges(np.zeros(0, np.int32), np.zeros(0, np.int32), None)
_SIDES_FIX = "give `bipartite` if the columns hold two kinds of node, or else `no_bipartite`"
# A comment that could be an edge, as it has no space after its mark.
_MARKED_NAME = re.compile(rf"\n((?:{'|'.join(COMMENT_MARKS)})\w.*)")


def _kind(heading: str) -> str:
    """Return the kind of node under a heading: `userId` heads the kind `user`."""
    name = "_".join(re.findall(r"\w+", heading.lower()))
    return re.sub(r"(?<=.)_id$|(?<=\w{4})id$", "", name)


def _name_one_kind(first: str, second: str) -> bool:
    """Return whether the headings are documented as such, or count on, as gene_a,gene_b do."""
    if header_among([first, second], HEADERS_OF_ONE_KIND) or not (first and second):
        return True
    return first[:-1] == second[:-1] and ord(second[-1]) - ord(first[-1]) in (0, 1)


def _joined(parts: Sequence[Edges]) -> Edges:
    """The weight is nan where only other edges have one."""
    sources, targets, weights = zip(_NO_EDGES, *parts, strict=True)
    filled = (np.full(len(e.sources), np.nan) if e.weights is None else e.weights for e in parts)
    return Edges(
        np.concatenate(sources),
        np.concatenate(targets),
        None if all(each is None for each in weights) else np.concatenate(list(filled)),
    )


class _File:
    """One file, with numbers of its own for the names in it."""

    def __init__(
        self, name: str, stream: BufferedReader, options: TableOptions, adjacency: bool | None
    ) -> None:
        self.name, self.names, self._adjacency = name, WordTable(), adjacency
        decoded = decoded_blocks(stream, name, options.encoding, "strict", _DECODING_FIX)
        self._texts = (  # in the form that training gives words, so that a name is one node
            without_attributes(unicodedata.normalize("NFC", text))
            for text in whole_lines(decoded, name, BLOCK_CHARACTERS, AN_EDGE)
        )
        # A last line without LF comes apart.
        self.preamble, head = take_preamble("".join(islice(self._texts, 2)), name)
        self._lines = head.split("\n")
        self._table = table = EdgeTable(self._lines, name, options, adjacency=bool(adjacency))
        if adjacency is not False and not any(self.preamble.sizes) and table.may_be_a_matrix():
            raise DataError(
                f"{name} looks like an adjacency matrix; list its edges instead, one a row, or "
                f"give `no_adjacency` if each row is already {AN_EDGE}"
            )
        if adjacency is None and not any(self.preamble.sizes) and table.may_list_neighbours():
            raise DataError(
                f"{name} looks like an adjacency list; give `adjacency` if each row is a node and "
                f"its neighbours, or `no_adjacency` if it is {AN_EDGE}"
            )
        self.headings = table.headings[:2] if table.headings[1:] else []

    def _blocks(self) -> Iterator[EdgeBlock]:
        table, number = self._table, self._table.first_line
        read = table.neighbours if self._adjacency else table.edges
        table.announce()
        marked: list[str] = []
        for text in chain(["\n".join(self._lines[number - 1 :])], self._texts):
            yield read(text, number)
            number += text.count("\n")
            if len(marked) < 4 and any(mark in text for mark in COMMENT_MARKS):
                marked += _MARKED_NAME.findall("\n" + text)
        if marked:
            log.warning(
                f"{self.name}: skipped {some_of(marked, 3)} as comments; if they are "
                "edges, put their first names in double quotes"
            )

    def read(self, advance: Advance) -> tuple[Edges, tuple[Ids, Ids]]:
        """Return the edges, and all the nodes of each column, with those that have no edge."""
        parts, lone = [], []
        for block in self._blocks():
            ids = self.names.add(block.nodes)
            parts.append(Edges(ids[::2], ids[1::2], block.weights))
            lone.append(self.names.add(block.lone))
            advance(len(ids) // 2)
        edges = _joined(parts)
        listed = self._distinct(edges.sources, *lone), self._distinct(edges.targets)
        return edges, self._with_declared(listed, len(edges.sources))

    def _distinct(self, *ids: Ids) -> Ids:
        occurs = np.zeros(len(self.names), bool)
        for each in ids:
            occurs[each] = True
        return np.flatnonzero(occurs).astype(np.int32)

    def _with_declared(self, listed: tuple[Ids, Ids], entries: int) -> tuple[Ids, Ids]:
        sizes, promised = self.preamble.sizes, self.preamble.entries
        if promised not in (None, entries):
            raise DataError(
                f"{self.name} declares {promised:,} entries, and has {entries:,}; it is cut short, "
                "or joined to another: fetch it again"
            )
        if not any(sizes):
            return listed
        for ids, size in zip(listed, sizes, strict=True):
            for name in self.names.words.at(ids):
                if not (name.isdecimal() and name[0] != "0" and int(name[:20]) <= size):
                    if promised is None:  # then it was only a comment
                        return listed
                    raise DataError(
                        f"{self.name} declares nodes from 1 to {size:,}, and names "
                        f"{some_of([name])}; correct its line of sizes"
                    )
        require_memory(150 * sum(sizes), f"the nodes that {self.name} declares", "check its sizes")
        declared = self.names.add(list(map(str, range(1, max(sizes) + 1))))
        return declared[: sizes[0]], declared[: sizes[1]]


class _Nodes:
    """The names of all files. The two sides of a bipartite graph are named apart: user:7."""

    def __init__(self, bipartite: bool | None) -> None:
        self.names, self._bipartite = WordTable(), bipartite
        self._sides: Sequence[str] = ()  # a later part of a file has no header of its own
        self._by_kind: dict[str, Ids] = {}
        self._examples: dict[bool, str] = {}  # of a file that is bipartite, and of one that is not

    def add(self, file: _File, columns: tuple[Ids, Ids]) -> list[Ids]:
        """Return, for each column, the graph's numbers by the file's."""
        words, kinds = file.names.words, list(map(_kind, file.headings))
        apart = file.preamble.is_bipartite if self._bipartite is None else self._bipartite
        self._examples[apart] = file.name
        if len(self._examples) > 1:
            raise DataError(
                f"{self._examples[True]} is bipartite, and {self._examples[False]} does "
                f"not say so; {_SIDES_FIX}"
            )
        if not apart:
            ids = self.names.add(words)
            if self._bipartite is None and kinds and not _name_one_kind(*file.headings):
                for own, column in zip(kinds, columns, strict=True):
                    self._claim(own, ids[column], file.name)
            return [ids, ids]
        if file.preamble.is_symmetric:
            raise DataError(f"{file.name} says that it is symmetric; leave out `bipartite`")
        self._sides = kinds if len(set(kinds) - {""}) == 2 else self._sides or file.preamble.sides
        numbers = [np.zeros(len(words), np.int32) for _ in columns]
        for side, column, ids in zip(self._sides, columns, numbers, strict=True):
            ids[column] = self.names.add([f"{side}:{name}" for name in words.at(column)])
        return numbers

    def _claim(self, own: str, ids: Ids, place: str) -> None:
        """Refuse a number under two headings. User 7 is not item 7, but Ann is always Ann."""
        for other, taken in self._by_kind.items():
            in_both = self.names.words.at(ids[np.isin(ids, taken)]) if other != own else []
            if shared := list(islice(filter(is_number, in_both), 4)):
                raise DataError(
                    f"{place}: {some_of(shared, 3)} may be both '{other}' and '{own}'; {_SIDES_FIX}"
                )
        self._by_kind[own] = np.union1d(self._by_kind.get(own, ids), ids)


def _all_weights(weights: NDArray[np.float64] | None) -> NDArray[np.float64] | None:
    if weights is not None and (missing := np.count_nonzero(np.isnan(weights))):
        log.warning(f"{missing:,} of {len(weights):,} rows have no weight, and get 1")
        np.nan_to_num(weights, copy=False, nan=1.0)
    return weights


def read_edges(
    paths: Sequence[str],
    options: TableOptions,
    *,
    directed: bool = False,
    bipartite: bool | None = None,
    adjacency: bool | None = None,
) -> tuple[PackedWords, Edges]:
    """Return the names of the nodes, and the edges between their numbers."""
    if len(options.chosen_columns) not in (0, 2, 3):
        raise OptionError(f"`columns` must name {AN_EDGE}")
    if adjacency and options.columns:
        raise OptionError("`columns` means nothing with `adjacency`")
    nodes, parts = _Nodes(bipartite), []
    with stage("Reading", unit="edges") as advance:
        for name, stream in chain.from_iterable(map(open_files, paths)):
            file = _File(name, stream, options, adjacency)
            edges, columns = file.read(advance)
            if len(file.names):
                sources, targets = nodes.add(file, columns)
                edges = Edges(sources[edges.sources], targets[edges.targets], edges.weights)
                parts.append(both_ways(edges) if directed and file.preamble.is_symmetric else edges)
    if not (edges := _joined(parts)).sources.size:
        raise DataError(f"{input_name(paths[0])} holds no edges; expected rows of {AN_EDGE}")
    return nodes.names.words, edges._replace(weights=_all_weights(edges.weights))
