"""What every source has: files, which it gives out as shards of text."""

import os
import stat
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from io import BufferedReader
from itertools import pairwise
from pkgutil import resolve_name
from typing import Any, NamedTuple

from wv_cli.corpus.blocks import WHITESPACE
from wv_cli.corpus.sources import SOURCES
from wv_cli.corpus.sources.shards import Part, Place, cuts_for_threads, plan_shards, scattered
from wv_cli.io.opening import open_files
from wv_cli.io.paths import STANDARD_STREAM, input_name
from wv_cli.runtime.errors import OptionError
from wv_cli.runtime.workers import Ranks
from wv_cli.settings.reading import TextOptions
from wv_cli.text.tokenizer import Tokenizer

_LARGE_FILE_BYTES = 1 << 16


class Shard(NamedTuple):
    """Some of the input that can be tokenised on its own. Its parts must be read in order."""

    parts: Iterable[Part]
    any_thread: bool = False  # may read it; else the one that gave it out does, in order


def _size(path: str) -> int:
    try:
        about = os.stat(path)
    except OSError:  # opening it will say why
        return 0
    return about.st_size if stat.S_ISREG(about.st_mode) and path != STANDARD_STREAM else 0


class Source:
    """A subclass gives `read`: UTF-8 in which LF ends each document, the last one too."""

    separators = WHITESPACE
    lists_pairs = False  # lines are a word, a context and a count, not sentences
    parses_in_python = False  # so threads would only take turns at reading

    def __init__(self, paths: Sequence[str], options: TextOptions) -> None:
        self.paths, self.options = paths, options
        self.tokenizer = Tokenizer.of(vars(options)).check()

    @property
    def has_whole_tokens(self) -> bool:
        """Whether a token may hold spaces."""
        return b" " not in self.separators

    def read(self, stream: BufferedReader, name: str) -> Iterator[bytes]:
        raise NotImplementedError

    def at_once(self, path: str, size: int) -> bytes | None:
        """All that `read` would give for a small file, if there is a cheaper way to it."""
        return None

    def can_cut(self, path: str) -> bool:
        """Whether `stretch` can read the file from any token on."""
        return False

    def stretch(
        self, path: str, start: int, stop: int, opens: bool, closes: bool
    ) -> Iterator[bytes]:
        raise NotImplementedError

    def carry(self, field: str) -> deque[Any]:
        """A queue that gets this field of each document, no later than the document is read."""
        raise OptionError(f"only records have a field '{field}'; name that of the text by `field`")

    def name_of(self, place: Place) -> str:
        return place.member or self.paths[place.file]

    def parts(self, file: int) -> Iterator[Part]:
        """The file, or each file in it if it is an archive."""
        path = self.paths[file]
        for number, (name, stream) in enumerate(open_files(path, self.options.temp_dir)):
            member = None if name == input_name(path) else name
            yield Place(file, number, None, member), self.read(stream, name)

    def shards(self, ranks: Ranks) -> Iterator[Shard]:
        """This rank's shards, in corpus order. Together the ranks get every token once."""
        plan = plan_shards(self.paths, self.can_cut, ranks.size) if ranks.leads else ([], [])
        places, streams = ranks.gather(plan)[0]
        own = sorted([*places[ranks.rank], *map(Place, streams)])
        for place in own:
            if place.file in streams:
                whole = (block for _, blocks in self.parts(place.file) for block in blocks)
                yield Shard(scattered(place.file, whole, self.separators, ranks))
                continue
            # Opening a small file is all Python, for which threads would only take turns.
            path = self.paths[place.file]
            size = 0 if self.parses_in_python else _size(path)
            if place.stop is not None or (size >= _LARGE_FILE_BYTES and self.can_cut(path)):
                stop = size if place.stop is None else place.stop
                for start, end in pairwise(cuts_for_threads(path, place.start, stop)):
                    blocks = self.stretch(path, start, end, start == place.start, end == stop)
                    yield Shard([(Place(place.file, start, end), blocks)], any_thread=True)
            elif 0 < size < _LARGE_FILE_BYTES and (block := self.at_once(path, size)):
                yield Shard([(place, [block])])
            else:  # a lone stream is better unpacked by one thread and tokenised by the others
                yield Shard(self.parts(place.file), size >= _LARGE_FILE_BYTES and len(own) > 1)

    def all_parts(self) -> Iterator[Part]:
        """The whole input in order, for one reader."""
        return (part for shard in self.shards(Ranks()) for part in shard.parts)


def source_of(paths: Sequence[str], options: TextOptions) -> Source:
    name = next((SOURCES[each] for each in SOURCES if getattr(options, each)), "lines:Lines")
    source: Source = resolve_name(f"{__package__}.{name}")(paths, options)
    return source


def options_for(tokenizer: Tokenizer, options: TextOptions, given: Collection[str]) -> TextOptions:
    """These options, with those of a model's tokenizer in place of any that were not `given`."""
    return replace(options, **{n: v for n, v in tokenizer.settings.items() if n not in given})
