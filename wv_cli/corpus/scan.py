"""The one pass over the text: tokens are counted, and their ids go to a spool.

Threads count in tables of their own. The tokens that are new to a table join the common one in
corpus order, so ids and counts are the same for any number of threads.
"""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import lru_cache, reduce
from typing import NamedTuple, TypeVar

import numpy as np

from wv_cli.corpus.blocks import whole_token_blocks
from wv_cli.corpus.fingerprint import Fingerprint
from wv_cli.corpus.punctuation import point_out_punctuation
from wv_cli.corpus.sources.shards import Part, Place
from wv_cli.corpus.sources.source import Source
from wv_cli.corpus.thread_tables import OwnTable, Piece, Task, ThreadTables
from wv_cli.io.opening import BLOCK_CHARACTERS
from wv_cli.io.spool import Spool, spooled
from wv_cli.runtime.progress import log, stage
from wv_cli.runtime.workers import Ranks, in_threads
from wv_cli.text.joins import in_first_seen_order
from wv_cli.text.lexicon import Lexicon
from wv_cli.text.tokenizer import LONGEST_TOKEN, Tokenizer
from wv_cli.text.word_table import Ids, WordTable, by_id

Outcome = TypeVar("Outcome")
_IDS_PER_PIECE = 1 << 18


class Scan(NamedTuple):
    """The corpus as ids of tokens, with LINE_END after each document."""

    spool: Spool
    pieces: list[Piece]  # of it, in corpus order
    common_ids: Spool | None  # what the pieces' ids stand for, unless there was one table
    lexicon: Lexicon
    # After each part of the input: the distinct words so far. Exact only under MPI, which needs it.
    words_so_far: list[tuple[Place, int]]
    lines: int
    threads: int
    text: Fingerprint  # of all the ranks' shards

    @classmethod
    def of_words(cls, spool: Spool, lexicon: Lexicon, threads: int) -> "Scan":
        """Make one of a spool that is in corpus order, in the ids of one table."""
        owner, size = OwnTable(lexicon.words), len(spool)
        pieces = [
            Piece(at, min(_IDS_PER_PIECE, size - at), owner)
            for at in range(0, size, _IDS_PER_PIECE)
        ]
        return cls(spool, pieces, None, lexicon, [], 0, threads, Fingerprint())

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

    def copy(self) -> "Scan":
        """Return a copy, to be rewritten in other ids."""
        spool = spooled(self.token_ids(), self.spool.folder)
        return Scan.of_words(spool, self.lexicon, self.threads)

    def token_ids(self) -> Iterator[Ids]:
        """Yield the corpus in order, in the ids that the lexicon takes."""
        for piece in self.pieces:
            ids = self.spool.read(piece.start, piece.start + piece.length)
            if self.common_ids is not None:
                ids = by_id(self.common_ids.read(*piece.owner.on_disk))[ids]
            yield ids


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


def _recut(scanned: Scan, tokenizer: Tokenizer) -> Scan:
    """Make it as if the text had held the pattern's matches, with its phrases joined."""
    words = scanned.lexicon.words
    spool = spooled(tokenizer.encode(scanned.lexicon, scanned.token_ids()), scanned.spool.folder)
    lexicon, so_far = Lexicon.unchanged(words), scanned.words_so_far
    if tokenizer.joins:  # MPI's ranks then add their words in turn
        lexicon = in_first_seen_order(words, spool.blocks())
        so_far = [(place, len(lexicon.words)) for place, _ in so_far]
    recut = Scan.of_words(spool, lexicon, scanned.threads)
    return recut._replace(words_so_far=so_far, lines=scanned.lines, text=scanned.text)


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
    counting = ThreadTables(
        tokens, threads, source.separators, spool if keep_ids else None, bool(keep_overlong)
    )
    pieces, places, tokens_so_far, texts, lines, overlong = [], [], [], [], 0, 0

    def retire(owner: OwnTable) -> None:
        assert owner.table is not None
        ids = np.concatenate(owner.common_ids)
        np.add.at(tokens.counts, ids, owner.table.counts)
        start = common_ids.append(ids) if keep_ids else 0
        owner.table, owner.common_ids, owner.on_disk = None, [], (start, start + len(ids))

    results = in_threads(counting.run, _tasks(source, ranks), threads, in_order=True)
    with stage("Reading") as advance, closing(results):
        try:
            for result in results:
                for piece, ids, unknown in result.pieces:
                    ids[ids < 0] = tokens.add(unknown)
                    piece.owner.common_ids.append(ids)
                    pieces.append(piece)
                    advance(piece.length)
                for owner in result.full:
                    retire(owner)
                places += result.places
                tokens_so_far += [len(tokens)] * len(result.places)
                texts += [(place, result.text) for place in result.places[:1]]
                lines += result.lines
                overlong += sum(part.endswith(b"\n") for part in result.overlong)
                if keep_overlong:
                    for part in result.overlong:
                        keep_overlong(part)
        finally:
            counting.abandoned = True
    for owner in counting.tables.values() if counting.is_shared else ():
        retire(owner)
    overlong = sum(ranks.gather(overlong))
    if ranks.leads and not keep_overlong:
        warn_of_overlong(overlong)
    texts = sorted((each for rank in ranks.gather(texts) for each in rank), key=lambda e: e[0][:2])
    text = reduce(Fingerprint.followed_by, (each for _, each in texts), Fingerprint())
    lexicon = source.tokenizer.lexicon(tokens)
    if ranks.leads:
        point_out_punctuation(lexicon.words, options)
    so_far = (
        list(zip(places, lexicon.words_in_first(tokens_so_far), strict=True))
        if ranks.size > 1
        else []
    )
    scanned = Scan(
        spool,
        pieces,
        common_ids if counting.is_shared else None,
        lexicon,
        so_far,
        lines,
        threads,
        text,
    )
    return _recut(scanned, source.tokenizer) if keep_ids and source.tokenizer.recuts else scanned
