"""Plain text: a line is a sentence, or else a paragraph is."""

import codecs
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from wv_cli.corpus.blocks import (
    WHOLE_TOKENS,
    Block,
    Fields,
    ending_in_line_feed,
    token_lines,
    with_ascii_spaces,
)
from wv_cli.corpus.sources.plain_text import UNSPACED, check_is_text, lacks_spaces
from wv_cli.corpus.sources.source import WHOLE_TEXT_BYTES, Source
from wv_cli.io.chunks import line_chunks
from wv_cli.io.decoding import decoded, small_text, whole_lines, word_text
from wv_cli.io.dialect import LONGEST_RECORD
from wv_cli.io.opening import HEAD_BYTES, is_plain_file
from wv_cli.io.records.batch import LINES, stored_lines
from wv_cli.runtime.errors import DataError
from wv_cli.settings.reading import TextOptions
from wv_cli.text.tokenizer import BLANK_LINES

_ASCII_STANDS_ALONE = re.compile(r"utf-8.*|ascii|iso8859-\d+|cp125\d|koi8-.|mac-.*")
_WIKI_TAG = re.compile(r'<doc(?: \w+="[^\n]*?")+>|</doc>')
_WIKI_START = re.compile(r'\s*<doc id="')


class _Stretch(io.RawIOBase):
    def __init__(self, file: io.BufferedReader, size: int) -> None:
        self._file, self._left = file, size

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        received = self._file.readinto(memoryview(buffer)[: self._left])
        self._left -= received
        return received


def _encoded(block: str) -> bytes:
    return with_ascii_spaces(block.encode("utf-8", "replace"))  # Some codecs give lone surrogates.


def _paragraphs(blocks: Iterable[str]) -> Iterator[Block]:
    """Yield each paragraph as one line, with the number of the line on which it begins."""
    line, gap, has_begun = 1, "", False  # `gap` separates the last token from the next
    for block in blocks:
        text, starts = block.strip(), []
        before = block[: len(block) - len(block.lstrip())]
        line, gap = line + before.count("\n"), gap + before
        if text:
            starts = [line] * (not has_begun or gap.count("\n") > 1)
            opening, done = ("\n" if starts else " " * bool(gap)) * has_begun, 0
            for blank in BLANK_LINES.finditer(text):
                starts.append(line := line + text.count("\n", done, done := blank.end()))
            gap, has_begun = block[len(before) + len(text) :], True
            line += text.count("\n", done) + gap.count("\n")
            lines = "\n".join([each.replace("\n", " ") for each in BLANK_LINES.split(text)])
            yield Block(_encoded(opening + lines), Fields(lines=starts))
        gap = "\n" * min(gap.count("\n"), 2) or gap[:1]


def _articles(blocks: Iterable[str], name: str) -> Iterator[str]:
    """WikiExtractor's text. Its tags leave blank lines, so that line numbers hold."""
    for block in whole_lines(blocks, name, LONGEST_RECORD, "a paragraph on each line"):
        text = _WIKI_TAG.sub("", block)
        yield text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


class Lines(Source):
    def _is_wiki(self, start: str) -> bool:
        return bool(_WIKI_START.match(start)) and not self.options.plain_text

    def _check(self, start: str, name: str) -> None:
        if self.options.plain_text:
            return
        check_is_text(start, name)
        if lacks_spaces(start, self.options):
            raise DataError(f"{name} is {UNSPACED}; or take it as it is with `plain_text`")

    def _text(self, blocks: Iterator[str], name: str) -> Iterator[str]:
        """Check the text of a file from its start, and take off WikiExtractor's tags."""
        first = next(blocks, "")
        if self._is_wiki(first):
            blocks = _articles(chain([first], blocks), name)
            first = next(blocks)
        self._check(first, name)
        return chain([first], blocks)

    def _whole_texts(self, stream: io.BufferedReader, name: str) -> Iterator[Block]:
        """Only LF ends one, as in fastText, and it may hold any character."""
        options = self.options
        keeps_bytes = self.needs.verbatim and options.errors == "strict"
        for chunk in line_chunks(stream, name, options, WHOLE_TEXT_BYTES):
            opens = chunk.lines.start == 1
            if keeps_bytes and chunk.encoding == "utf-8":
                text = chunk.with_line_feeds(chunk.raw).removeprefix(codecs.BOM_UTF8 * opens)
            else:
                text = chunk.utf8(options.errors, allows_nul=True)
            if opens and not options.plain_text:
                check_is_text(word_text(text[: 2 * WHOLE_TEXT_BYTES]), name)
            stored = stored_lines(chunk, LINES, chunk.lines) if self.needs.stored else None
            yield Block(
                text if self.needs.verbatim else with_ascii_spaces(text), Fields(stored=stored)
            )

    def read(self, stream: io.BufferedReader, name: str) -> Iterator[bytes]:
        if self.needs.whole_texts:
            return self._whole_texts(stream, name)
        blocks = self._text(decoded(stream, name, self.options), name)
        return ending_in_line_feed(
            _paragraphs(blocks) if self.options.paragraphs else map(_encoded, blocks)
        )

    def at_once(self, path: str, size: int) -> bytes | None:
        if self.options.encoding != "utf-8" or self.needs.whole_texts:
            return None
        if not (text := small_text(path, size)) or self._is_wiki(text):
            return None
        self._check(text, path)
        if not self.options.paragraphs:
            return _encoded(text if text.endswith("\n") else text + "\n")
        return next((Block(each + b"\n", each.fields) for each in _paragraphs([text])), None)

    def can_cut(self, path: str) -> bool:
        encoding = codecs.lookup(self.options.encoding).name
        is_simple = _ASCII_STANDS_ALONE.fullmatch(encoding) and not self.options.paragraphs
        if self.needs.whole_texts or not (is_simple and is_plain_file(path)):
            return False
        with open(path, "rb") as file:
            return not self._is_wiki(file.read(HEAD_BYTES).decode("utf-8-sig", "ignore"))

    def stretch(
        self, path: str, start: int, stop: int, opens: bool, closes: bool
    ) -> Iterator[bytes]:
        """One that neither `opens` nor `closes` is taken as the middle of a file."""
        with open(path, "rb") as file:
            file.seek(start)
            stream = io.BufferedReader(_Stretch(file, stop - start))
            text = decoded(stream, path, self.options, opens)
            blocks = map(_encoded, text if start else self._text(text, path))
            yield from ending_in_line_feed(blocks) if closes else blocks


class NamedLines(Lines):
    """Lines of a model's items, whose names may hold spaces. The model tells how to `cut` them."""

    separators = WHOLE_TOKENS

    def __init__(
        self, paths: Sequence[str], options: TextOptions, cut: Callable[[str], list[str]]
    ) -> None:
        super().__init__(paths, options)
        self._cut = cut

    def can_cut(self, path: str) -> bool:
        return False

    def at_once(self, path: str, size: int) -> bytes | None:
        return None

    def read(self, stream: io.BufferedReader, name: str) -> Iterator[bytes]:
        text = self._text(decoded(stream, name, self.options), name)
        for block in whole_lines(text, name, LONGEST_RECORD, "a sequence on each line"):
            yield token_lines(self._cut(line.rstrip("\n")) for line in io.StringIO(block))
