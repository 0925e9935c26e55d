"""Cutting a log into its earlier and its latest sessions."""

import math
from collections.abc import Iterator, Sequence
from typing import BinaryIO

import numpy as np

from wv_cli.corpus.documents import Documents
from wv_cli.corpus.sources.groups import Groups
from wv_cli.corpus.sources.source import source_of
from wv_cli.corpus.vocabulary import require_words
from wv_cli.io.decoding import word_bytes
from wv_cli.io.output import all_or_none, open_output
from wv_cli.io.spool import Spool
from wv_cli.kernels.tokens import LINE_END, OVERLONG
from wv_cli.runtime.progress import log
from wv_cli.settings.reading import TextOptions
from wv_cli.text.tokenizer import Tokenizer
from wv_cli.text.word_table import Ids, WordTable

_IDS_AT_ONCE = 1 << 18


def _cell(item: str) -> bytes:
    needs_quotes = item.startswith('"') or "\t" in item or "\r" in item
    return word_bytes('"' + item.replace('"', '""') + '"' if needs_quotes else item)


def _without_empty_lines(batches: Iterator[Ids]) -> Iterator[Ids]:
    """Every end of a sentence becomes a LINE_END."""
    last = LINE_END
    for ids in batches:
        if len(ids := ids[ids != OVERLONG].clip(min=LINE_END)):
            yield ids[(ids >= 0) | (np.append(last, ids[:-1]) >= 0)]
            last = ids[-1]


def _write(spool: Spool, start: int, stop: int, cells: list[bytes], file: BinaryIO) -> None:
    spelled = np.array([*cells, b""], object)
    for first in range(start, stop, _IDS_AT_ONCE):
        ids = spool.read(first, (end := min(first + _IDS_AT_ONCE, stop)) + (end < stop))
        own, following = ids[: end - first], np.append(ids[1:], LINE_END)[: end - first]
        ends = np.array([b"\t", b"\n"], object)[(following[own >= 0] < 0).astype(np.intp)]
        file.write(b"".join(spelled[own[own >= 0]] + ends))


def split_by_time(
    paths: Sequence[str], options: TextOptions, share: float, earlier: str, latest: str
) -> None:
    """At least one session stays in `earlier`."""
    source = source_of(paths, options)
    source.tokenizer = Tokenizer()  # words are made once, by the command that reads the result
    if isinstance(source, Groups):
        source.by_time = True
    items, spool, ends = WordTable(), Spool(options.temp_dir, np.int32), []
    for ids in _without_empty_lines(Documents(source).in_ids_of(items)):
        ends.append(len(spool) + np.flatnonzero(ids < 0) + 1)
        spool.append(ids)
    require_words(items)
    stops = np.concatenate(ends)
    kept = max(math.floor(len(stops) * (1 - share) + 1e-9), 1)
    cells, cut = list(map(_cell, items.words)), int(stops[kept - 1])
    with all_or_none():
        for path, start, stop in ((earlier, 0, cut), (latest, cut, len(spool))):
            with open_output(path) as file:
                _write(spool, start, stop, cells, file)
    some = f"{len(stops) - kept:,} of {len(stops):,} sessions"
    which = f"latest {some}" if options.order_by else f"last {some}, in the file's order"
    log.info(f"held out the {which}; read both files with `delimiter` tab")
