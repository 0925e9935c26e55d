"""What every source has: files, which it gives out as shards of text."""

import os
import stat
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from io import BufferedReader
from itertools import pairwise
from pkgutil import resolve_name
from typing import Any, NamedTuple

from wv_cli.corpus.blocks import FASTTEXT_SEPARATORS, WHITESPACE
from wv_cli.corpus.sources import SOURCES
from wv_cli.corpus.sources.shards import Part, Place, cuts_for_threads, plan_shards, scattered
from wv_cli.io.decoding import UndecodableError
from wv_cli.io.opening import open_files
from wv_cli.io.paths import STANDARD_STREAM, input_name
from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.runtime.workers import Chunk, Ranks, Result, in_threads, in_threads_promptly
from wv_cli.settings.reading import TextOptions
from wv_cli.text.tokenizer import Tokenizer

_LARGE_FILE_BYTES = 1 << 16
WHOLE_TEXT_BYTES = 96 << 10  # in a classifier's batch, whose rows then stay in the cache


class Needs(NamedTuple):
    """What a command needs of each document, besides its tokens."""

    key: str | None = None  # the field that names it, or GROUP_NAME
    label: str | None = None  # the field of its labels
    # A classifier takes a text whole: as one sentence, with tokens of any length.
    whole_texts: bool = False
    verbatim: bool = False  # A model of fastText's takes the bytes of a text as they are.
    marked: Sequence[str] = ()  # tokens that are labels although they lack the prefix
    unmarked: Sequence[str] = ()  # tokens that are words although they have it
    stored: bool = False  # A filter writes the document as its file has it.
    prompt: bool = False  # The input is a pipe, and what has come is answered when it pauses.


NO_NEEDS = Needs()
GROUP_NAME = "\0"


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


def _check_suits_whole_texts(options: TextOptions) -> None:
    for name in ("group_by", "order_by", "paragraphs", "split_sentences"):
        if getattr(options, name) and not (name == "split_sentences" and options.prose):
            raise OptionError(f"`{name}` means nothing to a classifier, which takes whole texts")
    if options.delimiter and not options.field:
        raise OptionError("`delimiter` needs `field`, to name the column of text")


class Source:
    """A subclass gives `read`: UTF-8 in which LF ends each document, the last one too."""

    separators = WHITESPACE
    lists_pairs = False  # lines are a word, a context and a count, not sentences

    def __init__(self, paths: Sequence[str], options: TextOptions, needs: Needs = NO_NEEDS) -> None:
        self.paths, self.options, self.needs = paths, options, needs
        self.tokenizer = Tokenizer.of(vars(options)).check()
        self.spaces = WHITESPACE  # what separates the tokens of running text
        self._has_several_files = len(paths) > 1
        if needs.whole_texts:
            _check_suits_whole_texts(options)
            self.spaces = self.separators = FASTTEXT_SEPARATORS
            self.tokenizer = replace(self.tokenizer, split_sentences=False)

    @property
    def has_whole_tokens(self) -> bool:
        """Whether a token may hold spaces."""
        return b" " not in self.separators

    def read(self, stream: BufferedReader, name: str) -> Iterator[bytes]:
        raise NotImplementedError

    def at_once(self, path: str, size: int) -> bytes | None:
        """Return all that `read` would give for a small file, if there is a cheaper way to it."""
        return None

    def can_cut(self, path: str) -> bool:
        """Return whether `stretch` can read the file from any token on."""
        return False

    def stretch(
        self, path: str, start: int, stop: int, opens: bool, closes: bool
    ) -> Iterator[bytes]:
        raise NotImplementedError

    def in_order(
        self, work: Callable[[Chunk], Result], chunks: Iterable[Chunk]
    ) -> Generator[Result, None, None]:
        """Yield what `work` makes of each chunk of this input, on threads."""
        if self.needs.prompt:
            return in_threads_promptly(work, chunks, self.options.threads)
        return in_threads(work, chunks, self.options.threads, in_order=True)

    def name_of(self, place: Place) -> str:
        return place.member or self.paths[place.file]

    def opened(self, file: int) -> Iterator[tuple[Place, str, BufferedReader]]:
        """Yield the file with its name, or each file in it if it is an archive."""
        path = self.paths[file]
        files = open_files(path, self.options.temp_dir, prompt=self.needs.prompt)
        for number, (name, stream) in enumerate(files):
            member = None if name == input_name(path) else name
            self._has_several_files |= number > 0
            yield Place(file, number, None, member), name, stream

    @contextmanager
    def advising_on_encodings(self) -> Iterator[None]:
        """Naming an encoding would silently spoil the other files, if they are in another."""
        try:
            yield
        except UndecodableError as error:
            if not self._has_several_files:
                raise
            raise DataError(
                f"{error.problem}; convert that file, as by iconv -f latin1 -t utf-8, since all "
                "files are read in one encoding"
            ) from error

    def _advised(self, blocks: Callable[..., Iterator[bytes]], *more: Any) -> Iterator[bytes]:
        with self.advising_on_encodings():
            yield from blocks(*more)

    def parts(self, file: int) -> Iterator[Part]:
        for place, name, stream in self.opened(file):
            yield place, self._advised(self.read, stream, name)

    def shards(self, ranks: Ranks) -> Iterator[Shard]:
        """Yield this rank's shards, in corpus order. Together the ranks get every token once."""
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
            size = _size(path)
            if place.stop is not None or (size >= _LARGE_FILE_BYTES and self.can_cut(path)):
                stop = size if place.stop is None else place.stop
                for start, end in pairwise(cuts_for_threads(path, place.start, stop)):
                    ends = start == place.start, end == stop
                    blocks = self._advised(self.stretch, path, start, end, *ends)
                    yield Shard([(Place(place.file, start, end), blocks)], any_thread=True)
            elif 0 < size < _LARGE_FILE_BYTES and (block := self.at_once(path, size)):
                yield Shard([(place, [block])])
            else:  # a lone stream is better unpacked by one thread and tokenised by the others
                yield Shard(self.parts(place.file), size >= _LARGE_FILE_BYTES and len(own) > 1)

    def all_parts(self) -> Iterator[Part]:
        """Yield the whole input in order, for one reader."""
        return (part for shard in self.shards(Ranks()) for part in shard.parts)


def source_of(paths: Sequence[str], options: TextOptions, needs: Needs = NO_NEEDS) -> Source:
    if needs.key not in (None, GROUP_NAME) and not options.field:
        raise OptionError("`id` means nothing without `field`")
    if needs.key and options.by_file:
        raise OptionError("with `by_file` a document's key is its path, so leave out `id`")
    if needs.label and not options.field:
        raise OptionError("`label` needs `field`, to name the field of text")
    if needs.label in options.fields:
        raise OptionError(
            f"`label` and `field` both name '{needs.label}'; the text is another field"
        )
    if needs.label and (options.by_file or options.folder_labels):
        other = "folder_labels" if options.folder_labels else "by_file"
        raise OptionError(f"`label` gives each record its label, so leave out `{other}`")
    name = next((SOURCES[each] for each in SOURCES if getattr(options, each)), "lines:Lines")
    source: Source = resolve_name(f"{__package__}.{name}")(paths, options, needs)
    return source


def options_for(tokenizer: Tokenizer, options: TextOptions, given: Collection[str]) -> TextOptions:
    """Return these options, with those of a model's tokenizer for any that were not `given`."""
    return replace(options, **{n: v for n, v in tokenizer.settings.items() if n not in given})
