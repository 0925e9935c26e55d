"""Plain text: a line is a sentence, or else a paragraph is."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from wv_cli.corpus.blocks import ending_in_line_feed, with_ascii_spaces
from wv_cli.corpus.sources.source import Source
from wv_cli.io.decoding import decoded, small_text
from wv_cli.io.opening import is_plain_file
from wv_cli.runtime.progress import log
from wv_cli.text.tokenizer import BLANK_LINES

_ASCII_STANDS_ALONE = re.compile(r"utf-8.*|ascii|iso8859-\d+|cp125\d|koi8-.|mac-.*")
_SAMPLED_CHARACTERS, _SAMPLED_LINES = 1 << 16, 50
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_LONGEST_SEGMENTED = 8  # characters in the average token
_MARKUP = "so its markup becomes words"
_FOR_TABLES = "name the column of text with `field`, or read baskets with `delimiter`"
_XML = f"XML or HTML, {_MARKUP}; extract the text first"
_KINDS = {
    r'\s*[\[{]\s*[{"]': f"JSON, {_MARKUP}; name the field of text with `field`",
    r".*</(?!s>)[\w:]+>|\s*<[\w:?!]+[^<>]*[ /][^<>]*>": _XML,
    r'.*[^\s,;][,;]("|[^\s\d])|[^\s,;]*[,;]\d|.*\d[,;]\d+[.,;]': f"CSV, {_MARKUP}; {_FOR_TABLES}",
    r"[^\t]*\t[^\t]*\w \w": f"a table with tabs, {_MARKUP}; {_FOR_TABLES}",
}


class _Stretch(io.RawIOBase):
    def __init__(self, file: io.BufferedReader, size: int) -> None:
        self._file, self._left = file, size

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        received = self._file.readinto(memoryview(buffer)[: self._left])
        self._left -= received
        return received


def _unwrapped(blocks: Iterable[str]) -> Iterator[str]:
    """Each paragraph on one line."""
    gap = None  # what separates the last token from the next
    for block in blocks:
        block = block.lstrip() if gap is None else gap + block
        text = block.rstrip()
        if block:
            gap = "\n" * min(block.count("\n", len(text)), 2) or " " * (text != block)
        yield "\n".join([each.replace("\n", " ") for each in BLANK_LINES.split(text)])


class Lines(Source):
    _files_to_sample = 10

    def _sampled(self, blocks: Iterator[str], name: str) -> Iterator[str]:
        if self._files_to_sample <= 0:
            return blocks
        self._files_to_sample -= 1
        first = next(blocks, "")
        if kind := what_else(first):
            self._files_to_sample = 0
            log.warning(f"{name} looks like {kind}")
        return chain([first], blocks)

    def read(self, stream: io.BufferedReader, name: str) -> Iterator[bytes]:
        blocks = self._sampled(decoded(stream, name, self.options), name)
        if self.options.paragraphs:
            blocks = _unwrapped(blocks)
        return ending_in_line_feed(map(with_ascii_spaces, blocks))

    def at_once(self, path: str, size: int) -> bytes | None:
        if self._files_to_sample > 0 or self.options.encoding != "utf-8":
            return None
        if not (text := small_text(path, size)):
            return None
        if self.options.paragraphs:
            text = "".join(_unwrapped([text]))
        return with_ascii_spaces(text if text[-1:] in "\n" else text + "\n")

    def can_cut(self, path: str) -> bool:
        encoding = codecs.lookup(self.options.encoding).name
        is_simple = _ASCII_STANDS_ALONE.fullmatch(encoding) and not self.options.paragraphs
        return bool(is_simple) and is_plain_file(path)

    def stretch(
        self, path: str, start: int, stop: int, opens: bool, closes: bool
    ) -> Iterator[bytes]:
        """One that neither `opens` nor `closes` is taken as the middle of a file."""
        with open(path, "rb") as file:
            file.seek(start)
            stream = io.BufferedReader(_Stretch(file, stop - start))
            text = decoded(stream, path, self.options, opens)
            blocks = map(with_ascii_spaces, text if start else self._sampled(text, path))
            yield from ending_in_line_feed(blocks) if closes else blocks


def what_else(block: str) -> str | None:
    """What the text that starts with `block` seems to be, and the remedy."""
    text = block[:_SAMPLED_CHARACTERS]
    lines = [line[:2000] for line in text.split("\n")[:_SAMPLED_LINES] if line.strip()]
    for pattern, kind in _KINDS.items():
        if 3 * sum(bool(re.match(pattern, line)) for line in lines) > 2 * len(lines):
            return kind
    if not text.isascii() and len(_UNSPACED.findall(text)) > _LONGEST_SEGMENTED * len(text.split()):
        return "text without spaces between its words; run it through a segmenter such as jieba"
    return None
