"""The one pass over the text: tokens are counted, and their ids go to a spool.

Threads count in tables of their own. The tokens that are new to a table join the common one in
corpus order, so ids and counts are the same for any number of threads.
"""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import lru_cache, reduce
from itertools import groupby
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.inputs import BLOCK_CHARACTERS
from wv_cli.base.progress import log, stage
from wv_cli.base.ranks import Ranks
from wv_cli.base.spool import Spool
from wv_cli.base.threads import in_threads
from wv_cli.corpus.blocks import whole_token_blocks
from wv_cli.corpus.fingerprint import Fingerprint
from wv_cli.corpus.joining import with_joins
from wv_cli.corpus.lexicon import Lexicon, Parts, as_they_are, build_lexicon, cut_tokens
from wv_cli.corpus.sources.shards import Part, Place
from wv_cli.corpus.sources.source import Source
from wv_cli.corpus.tokenising import OwnTable, Piece, Task, Tokenisers
from wv_cli.corpus.word_table import LONGEST_TOKEN, WordTable
from wv_cli.kernels.tokens import LINE_END, OVERLONG

Ids = NDArray[np.int32]
Outcome = TypeVar("Outcome")
_IDS_PER_PIECE = 1 << 18


class Extent(NamedTuple):
    """What a shard, or a part of one, held."""

    place: Place
    lines: int
    tokens_so_far: int  # distinct ones; exact to the shard only under MPI, which needs it


class Scan(NamedTuple):
    """The spool has LINE_END after each document, so that their numbers survive."""

    spool: Spool
    pieces: list[Piece]  # of it, in corpus order
    common_ids: Spool | None  # what the pieces' ids stand for, unless there was one table
    lexicon: Lexicon
    extents: list[Extent]
    source: Source
    text: Fingerprint  # of all the ranks' shards

    @property
    def threads(self) -> int:
        return self.source.options.threads

    @property
    def files(self) -> list[tuple[str, int]]:
        """The name of each file, those in archives too, and its number of documents."""
        by_file = groupby(self.extents, lambda each: (each.place.file, each.place.member))
        return [
            (member or self.source.paths[file], sum(each.lines for each in extents))
            for (file, member), extents in by_file
        ]

    def rewrite(
        self, values: Ids, change: Callable[[Ids, Ids], tuple[int, Outcome]]
    ) -> list[tuple[int, int, Outcome]]:
        """Change each piece in place, on threads. Gives its start, new length and outcome.

        `values` has one for each token. `change` gets a piece's ids and the values by those ids.
        """

        @lru_cache(2 * self.threads)
        def values_of(owner: OwnTable) -> Ids:
            return (
                values if self.common_ids is None else values[self.common_ids.read(*owner.on_disk)]
            )

        def work(piece: Piece) -> tuple[int, int, Outcome]:
            ids = self.spool.read(piece.start, piece.start + piece.length)
            length, outcome = change(ids, values_of(piece.owner))
            self.spool.write(piece.start, ids[:length])
            return piece.start, length, outcome

        return list(in_threads(work, self.pieces, self.threads, in_order=True))

    def token_ids(self) -> Spool:
        """The corpus in the lexicon's token ids. This uses the scan up."""

        def translate(ids: Ids, common: Ids) -> tuple[int, None]:
            ids[:] = np.append(common, np.array([OVERLONG, LINE_END], np.int32))[ids]
            return len(ids), None

        if self.common_ids is not None:
            self.rewrite(np.arange(len(self.lexicon.word_of), dtype=np.int32), translate)
        self.spool.arrange([piece[:2] for piece in self.pieces])
        return self.spool


def warn_of_overlong(count: int) -> None:
    if count:
        plural = "" if count == 1 else "s"
        log.warning(f"skipped {count:,} token{plural} longer than {LONGEST_TOKEN:,} bytes")


def _tasks(source: Source, ranks: Ranks) -> Iterator[Task]:
    """Large shards are read by the threads. Streams and small files are read here, for them."""
    task: list[Part] = []
    size, separators = 0, source.separators
    for shard in source.shards(ranks):
        if shard.any_thread:
            parts = ((place, whole_token_blocks(text, separators)) for place, text in shard.parts)
            yield from filter(None, [task, parts])
            task, size = [], 0
            continue
        for place, blocks in shard.parts:
            held: list[bytes] = []
            task.append((place, held))
            for block in whole_token_blocks(blocks, separators):
                held.append(block)
                size += len(block)
                if size >= BLOCK_CHARACTERS // 2 or ranks.size > 1:
                    yield task
                    task, size = [(place, held := [])], 0
            if ranks.size > 1:  # there, a task lies in one place
                task = []
    yield task


def _with_tokens(scanned: Scan, tokens: Spool, lexicon: Lexicon, extents: list[Extent]) -> Scan:
    owner, size = OwnTable(lexicon.words), len(tokens)
    pieces = [
        Piece(at, min(_IDS_PER_PIECE, size - at), owner) for at in range(0, size, _IDS_PER_PIECE)
    ]
    return Scan(tokens, pieces, None, lexicon, extents, scanned.source, scanned.text)


def _cut(scanned: Scan, parts: Parts, keep_ids: bool) -> Scan:
    """As if the text had held the matches of `token_pattern` in place of its tokens."""
    spool = Spool(scanned.spool.folder)
    if keep_ids:
        for ids in in_threads(parts.of, scanned.token_ids().blocks(), scanned.threads, True):
            spool.append(ids)
    parts_after = np.append(0, np.maximum.accumulate(parts.ids) + 1).clip(0)[parts.starts]
    extents = [
        each._replace(tokens_so_far=int(parts_after[each.tokens_so_far]))
        for each in scanned.extents
    ]
    return _with_tokens(scanned, spool, build_lexicon(parts.table, scanned.source), extents)


def _joined(scanned: Scan) -> Scan:
    """As if `wv phrases` had rewritten the text. MPI's ranks then add their words in turn."""
    joins = scanned.source.options.joins or ()
    spool, lexicon = with_joins(scanned.token_ids(), scanned.lexicon, joins)
    extents = [each._replace(tokens_so_far=len(lexicon.word_of)) for each in scanned.extents]
    return _with_tokens(scanned, spool, lexicon, extents)


def scan(
    source: Source,
    ranks: Ranks | None = None,
    *,
    keep_ids: bool = True,
    keep_overlong: Callable[[bytes], object] | None = None,
) -> Scan:
    """Read this rank's shards. `keep_overlong` gets such tokens in parts, and LF after each."""
    ranks, options = ranks or Ranks(), source.options
    threads, folder, keep_ids = options.threads, options.temp_dir, keep_ids or bool(options.joins)
    spool, common_ids, tokens = Spool(folder), Spool(folder), WordTable()
    only = tokens if threads == 1 else None
    tokenisers = Tokenisers(
        source.separators, spool if keep_ids else None, bool(keep_overlong), only
    )
    pieces, extents, texts, overlong = [], [], [], 0

    def retire(owner: OwnTable) -> None:
        assert owner.table is not None
        ids = np.concatenate(owner.common_ids)
        tokens.counts[ids] += owner.table.counts
        start = common_ids.append(ids) if keep_ids else 0
        owner.table, owner.common_ids, owner.on_disk = None, [], (start, start + len(ids))

    results = in_threads(tokenisers.run, _tasks(source, ranks), threads, in_order=True)
    with stage("Reading") as advance, closing(results):
        try:
            for result in results:
                for piece, new_tokens in result.pieces:
                    piece.owner.common_ids.append(tokens.add(new_tokens))
                    pieces.append(piece)
                    advance(piece.length)
                for owner in result.full:
                    retire(owner)
                extents += [Extent(*each, len(tokens)) for each in result.lines]
                texts += [(place, result.text) for place, _ in result.lines[:1]]
                overlong += sum(part.endswith(b"\n") for part in result.overlong)
                if keep_overlong:
                    for part in result.overlong:
                        keep_overlong(part)
        finally:
            tokenisers.abandoned = True
    for owner in tokenisers.tables.values() if only is None else ():
        retire(owner)
    overlong = sum(ranks.gather(overlong))
    if ranks.leads and not keep_overlong:
        warn_of_overlong(overlong)
    texts = sorted((each for rank in ranks.gather(texts) for each in rank), key=lambda e: e[0][:2])
    text = reduce(Fingerprint.followed_by, (each for _, each in texts), Fingerprint())
    lexicon = as_they_are(tokens) if options.token_pattern else build_lexicon(tokens, source)
    scanned = Scan(
        spool, pieces, common_ids if only is None else None, lexicon, extents, source, text
    )
    if options.token_pattern:
        scanned = _cut(scanned, cut_tokens(tokens, options), keep_ids)
    return _joined(scanned) if options.joins else scanned
