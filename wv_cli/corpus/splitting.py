"""Cutting a log into its earlier and its latest sessions."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.documents import Documents
from wv_cli.corpus.sources.groups import Groups
from wv_cli.corpus.sources.source import source_of
from wv_cli.corpus.vocabulary import require_words
from wv_cli.io.output import all_or_none, open_output
from wv_cli.io.records.baskets import NO_HEADER_MARK, opens_in_doubt
from wv_cli.io.spool import Spool
from wv_cli.kernels.tokens import LINE_END, OVERLONG
from wv_cli.runtime.errors import OptionError
from wv_cli.runtime.progress import log
from wv_cli.settings.reading import NULLS_IN_DOUBT, TextOptions
from wv_cli.text.packed import PackedWords
from wv_cli.text.spans import Spans
from wv_cli.text.tokenizer import Tokenizer
from wv_cli.text.word_table import Ids, WordTable

_IDS_AT_ONCE = 1 << 19
_LIKE_NULLS = {*TextOptions().null_spellings, *NULLS_IN_DOUBT}
_MISREAD_WHEN_BARE = re.compile(r'.*["\t]|#+ |```')


def _cell(item: str) -> str:
    """Put quotes around an item that would be read as a comment, a missing value or two items."""
    if item in _LIKE_NULLS or _MISREAD_WHEN_BARE.match(item):
        return '"' + item.replace('"', '""') + '"'
    return item


def _without_empty_lines(batches: Iterator[Ids]) -> Iterator[Ids]:
    """Every end of a sentence becomes a LINE_END."""
    last = LINE_END
    for ids in batches:
        if len(ids := ids[ids != OVERLONG].clip(min=LINE_END)):
            yield ids[(ids >= 0) | (np.append(last, ids[:-1]) >= 0)]
            last = ids[-1]


def _write(spool: Spool, start: int, stop: int, cells: Spans, file: BinaryIO) -> None:
    """Each of the `cells` ends in LF, which becomes a tab within a session."""
    for first in range(start, stop, _IDS_AT_ONCE):
        ids = spool.read(first, (end := min(first + _IDS_AT_ONCE, stop)) + (end < stop))
        own, following = ids[: end - first], np.append(ids[1:], LINE_END)[: end - first]
        text = (spelled := cells.at(own[own >= 0])).packed()
        text[spelled.lengths.cumsum()[following[own >= 0] >= 0] - 1] = ord("\t")
        if first == start and opens_in_doubt(text.tobytes()):
            file.write(NO_HEADER_MARK)
        file.write(text.data)


@dataclass(frozen=True)
class Sessions:
    """Some consecutive sessions of a spool, in which LINE_END closes each."""

    items: WordTable
    spool: Spool
    stops: NDArray[np.intp]  # where each ends
    start: int = 0

    @classmethod
    def read(cls, paths: Sequence[str], options: TextOptions) -> "Sessions":
        """They go by their first `order_by`, or else as they stand."""
        if options.order_by and not options.group_by and options.session_gap is None:
            raise OptionError(
                "`order_by` alone makes one sequence of the whole log; cut it by `session_gap` or, "
                "if each record is a whole session, name its id by `group_by`"
            )
        source = source_of(paths, options)
        source.tokenizer = Tokenizer()  # words are made once, by whatever reads the result
        if isinstance(source, Groups):
            source.by_time = True
        items, spool, ends = WordTable(), Spool(options.temp_dir, np.int32), []
        for ids in _without_empty_lines(Documents(source).in_ids_of(items)):
            ends.append(len(spool) + np.flatnonzero(ids < 0) + 1)
            spool.append(ids)
        require_words(items)
        return cls(items, spool, np.concatenate(ends))

    @property
    def _stop(self) -> int:
        return int(self.stops[-1]) if len(self.stops) else self.start

    @property
    def has_steps(self) -> bool:
        """Whether any has two items."""
        return self._stop - self.start > 2 * len(self.stops)

    def ids(self) -> Ids:
        return self.spool.read(self.start, self._stop)

    def each(self) -> Iterator[Ids]:
        ids, edges = self.ids(), [0, *(self.stops - self.start).tolist()]
        return (ids[start : stop - 1] for start, stop in pairwise(edges))

    def only(self, is_kept: NDArray[np.bool_]) -> "Sessions":
        lengths, spool = np.diff(self.stops, prepend=self.start), Spool(self.spool.folder)
        spool.append(self.ids()[is_kept.repeat(lengths)])
        return Sessions(self.items, spool, lengths[is_kept].cumsum())

    def cut(self, share: float) -> tuple["Sessions", "Sessions"]:
        """Return the earlier sessions, of which there is at least one, and the latest `share`."""
        kept = max(math.floor(len(self.stops) * (1 - share) + 1e-9), 1)
        earlier = replace(self, stops=self.stops[:kept])
        return earlier, replace(self, stops=self.stops[kept:], start=earlier._stop)

    def write(self, file: BinaryIO) -> None:
        """Write a line for each, with tabs between its items."""
        packed = PackedWords.of(list(map(_cell, self.items.words)))
        cells = Spans.between(packed.spellings, packed.starts)
        _write(self.spool, self.start, self._stop, cells, file)


def split_by_time(
    paths: Sequence[str], options: TextOptions, share: float, earlier: str, latest: str
) -> None:
    first, last = (sessions := Sessions.read(paths, options)).cut(share)
    with all_or_none():
        for path, own in ((earlier, first), (latest, last)):
            with open_output(path) as file:
                own.write(file)
    some = f"{len(last.stops):,} of {len(sessions.stops):,} sessions"
    which = f"latest {some}" if options.order_by else f"last {some}, in the file's order"
    log.info(f"held out the {which}; read both files with `delimiter` tab")
