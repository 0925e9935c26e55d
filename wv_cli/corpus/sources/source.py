"""What every source has: files, which it gives out as shards of text."""

import os
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pkgutil import resolve_name
from typing import NamedTuple

from wv_cli.base.inputs import STANDARD_STREAM
from wv_cli.base.ranks import Ranks
from wv_cli.corpus.blocks import WHITESPACE, Text
from wv_cli.corpus.options import TextOptions
from wv_cli.corpus.sources import SOURCES
from wv_cli.corpus.sources.shards import Place, cuts_for_threads, plan_shards, scattered

_LARGE_FILE_BYTES = 1 << 16


class Shard(NamedTuple):
    """A part of the input that can be tokenised on its own."""

    place: Place
    text: Text
    any_thread: bool = False  # may read it; else the one that gave it out does, in order


class Source:
    """A subclass gives `blocks`: UTF-8 in which LF ends each document, the last one too."""

    separators = WHITESPACE
    lists_pairs = False  # lines are a word, a context and a count, not sentences
    original_tokens = False  # the C programs' rules: no word forms, and `</s>` ends a sentence

    def __init__(self, paths: Sequence[str], options: TextOptions) -> None:
        self.paths, self.options = paths, options

    def blocks(self, path: str) -> Iterator[bytes]:
        raise NotImplementedError

    def can_cut(self, path: str) -> bool:
        """Whether `stretch` can read the file from any token on."""
        return False

    def stretch(
        self, path: str, start: int, stop: int, opens: bool, closes: bool
    ) -> Iterator[bytes]:
        raise NotImplementedError

    def shards(self, ranks: Ranks) -> Iterator[Shard]:
        """This rank's shards, in corpus order. Together the ranks get every token once."""
        plan = plan_shards(self.paths, self.can_cut, ranks.size) if ranks.leads else ([], [])
        places, streams = ranks.gather(plan)[0]
        own = sorted([*places[ranks.rank], *map(Place, streams)])
        for place in own:
            path = self.paths[place.file]
            if place.file in streams:
                for start, block in scattered(self.blocks(path), self.separators, ranks):
                    yield Shard(Place(place.file, start), Text([block], self.separators))
                continue
            # Opening a small file is all Python, for which threads would only take turns.
            size = os.path.getsize(path) if path != STANDARD_STREAM and os.path.isfile(path) else 0
            if place.stop is not None or (size >= _LARGE_FILE_BYTES and self.can_cut(path)):
                stop = size if place.stop is None else place.stop
                for start, end in pairwise(cuts_for_threads(path, place.start, stop)):
                    blocks = self.stretch(path, start, end, start == place.start, end == stop)
                    yield Shard(Place(place.file, start, end), Text(blocks, self.separators), True)
            else:  # a lone stream is better unpacked by one thread and tokenised by the others
                is_one_of_many = size >= _LARGE_FILE_BYTES and len(own) > 1
                yield Shard(place, Text(self.blocks(path), self.separators), is_one_of_many)


def source_of(paths: Sequence[str], options: TextOptions) -> Source:
    name = next((SOURCES[each] for each in SOURCES if getattr(options, each)), "lines:Lines")
    source: Source = resolve_name(f"{__package__}.{name}")(paths, options)
    return source
