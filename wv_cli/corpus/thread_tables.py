"""Counting tokens on one of several threads, each with a table of its own."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.blocks import Dropped, lines_in
from wv_cli.corpus.fingerprint import Fingerprint
from wv_cli.corpus.sources.shards import Part, Place
from wv_cli.io.opening import BLOCK_CHARACTERS
from wv_cli.io.spool import Spool
from wv_cli.text.packed import PackedWords
from wv_cli.text.tokenizer import LONGEST_TOKEN
from wv_cli.text.word_table import WordTable

Task = Iterable[Part]  # blocks of whole tokens

_MOST_OWN_TOKENS = 250_000  # then a thread starts a new table, so that they stay small


class OwnTable:
    """A thread's table. Only the thread that merges uses `common_ids`."""

    def __init__(self, table: WordTable) -> None:
        self.table: WordTable | None = table
        self.common_ids: list[NDArray[np.int32]] = []  # of its tokens, until they go to disk
        self.on_disk = (0, 0)


class Piece(NamedTuple):
    """A stretch of the spool, in the ids of one thread's table."""

    start: int
    length: int
    owner: OwnTable


@dataclass
class Result:
    # With the common ids of the tokens that were new to the table, and the tokens that have -1.
    pieces: list[tuple[Piece, NDArray[np.int32], PackedWords]] = field(default_factory=list)
    places: list[Place] = field(default_factory=list)
    lines: int = 0
    overlong: list[bytes] = field(default_factory=list)  # in parts, with LF after each token
    full: list[OwnTable] = field(default_factory=list)
    text: Fingerprint = field(default_factory=Fingerprint)


class ThreadTables:
    def __init__(
        self,
        common: WordTable,
        threads: int,
        separators: bytes,
        spool: Spool | None,
        keep_overlong: bool,
    ) -> None:
        """A single thread counts in the `common` table itself. Others only look into it."""
        self._common, self.is_shared = common, threads > 1
        self._separators, self._spool, self._keep_overlong = separators, spool, keep_overlong
        self.tables: dict[int, OwnTable] = {}  # by thread
        self.abandoned = False

    def _count(self, blocks: list[bytes], result: Result) -> None:
        thread = threading.get_ident()
        if thread not in self.tables:
            self.tables[thread] = OwnTable(WordTable() if self.is_shared else self._common)
        table = (owner := self.tables[thread]).table
        assert table is not None

        def on_overlong(token: bytes) -> None:
            result.overlong.append(token + b"\n" if self._keep_overlong else b"\n")

        known, ids = (
            len(table),
            table.count(b"".join(blocks), self._separators, on_overlong, LONGEST_TOKEN),
        )
        piece = Piece(0 if self._spool is None else self._spool.append(ids), len(ids), owner)
        common_ids = self._common.find(table, known if self.is_shared else len(table))
        unknown = table.words.at(known + np.flatnonzero(common_ids < 0))
        result.pieces.append((piece, common_ids, unknown))
        blocks.clear()
        if self.is_shared and len(table) > _MOST_OWN_TOKENS:
            result.full.append(self.tables.pop(thread))

    def run(self, task: Task) -> Result:
        result, size = Result(), 0
        waiting: list[bytes] = []
        for place, blocks in task:
            for block in blocks:
                if self.abandoned:
                    return result
                result.text = result.text.with_block(block)
                is_dropped = isinstance(block, Dropped)
                if waiting and (is_dropped or size >= BLOCK_CHARACTERS // 2):
                    self._count(waiting, result)
                    size = 0
                if not is_dropped:
                    waiting.append(block)
                    size += len(block)
                    result.lines += lines_in(block)
                elif self._keep_overlong:
                    result.overlong.append(block)
            result.places.append(place)
        if waiting:
            self._count(waiting, result)
        return result
