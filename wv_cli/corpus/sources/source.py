"""What every source has: files, which it gives out as shards of text."""

from collections.abc import Iterator, Sequence
from pkgutil import resolve_name
from typing import NamedTuple

from wv_cli.base.ranks import Ranks
from wv_cli.corpus.blocks import WHITESPACE, Text
from wv_cli.corpus.options import TextOptions
from wv_cli.corpus.sources import SOURCES
from wv_cli.corpus.sources.shards import Place, plan_shards, scattered


class Shard(NamedTuple):
    """A part of the input that can be tokenised on its own."""

    place: Place
    text: Text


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
        """Whether `stretch` can read the file from any line on."""
        return False

    def stretch(self, path: str, start: int, stop: int) -> Iterator[bytes]:
        raise NotImplementedError

    def shards(self, ranks: Ranks) -> Iterator[Shard]:
        """This rank's shards, in corpus order. Together the ranks get every token once."""
        plan = plan_shards(self.paths, self.can_cut, ranks.size) if ranks.leads else ([], [])
        places, streams = ranks.gather(plan)[0]
        for place in sorted([*places[ranks.rank], *map(Place, streams)]):
            path = self.paths[place.file]
            if place.file in streams:
                for start, block in scattered(self.blocks(path), self.separators, ranks):
                    yield Shard(Place(place.file, start), Text([block], self.separators))
            elif place.stop is None:
                yield Shard(place, Text(self.blocks(path), self.separators))
            else:
                yield Shard(
                    place, Text(self.stretch(path, place.start, place.stop), self.separators)
                )


def source_of(paths: Sequence[str], options: TextOptions) -> Source:
    name = next((SOURCES[each] for each in SOURCES if getattr(options, each)), "lines:Lines")
    source: Source = resolve_name(f"{__package__}.{name}")(paths, options)
    return source
