"""Plain text: a line is a sentence."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from wv_cli.base.inputs import input_name, is_plain_file, open_bytes
from wv_cli.base.progress import log
from wv_cli.corpus.blocks import stream_blocks
from wv_cli.corpus.sources.markup import what_else
from wv_cli.corpus.sources.source import Source

_ASCII_STANDS_ALONE = re.compile(r"utf-8.*|ascii|iso8859-\d+|cp125\d|koi8-.|mac-.*")


class _Stretch(io.RawIOBase):
    def __init__(self, file: io.BufferedReader, size: int) -> None:
        self._file, self._left = file, size

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        received = self._file.readinto(memoryview(buffer)[: self._left])
        self._left -= received
        return received


class Lines(Source):
    _files_to_sample = 10

    def _sampled(self, blocks: Iterator[bytes], path: str) -> Iterator[bytes]:
        first = next(blocks, b"")
        self._files_to_sample -= 1
        if self._files_to_sample >= 0 and (kind := what_else(first)):
            self._files_to_sample = 0
            log.warning(f"{input_name(path)} looks like {kind}")
        return chain([first], blocks)

    def blocks(self, path: str) -> Iterator[bytes]:
        with open_bytes(path) as stream:
            yield from self._sampled(stream_blocks(stream, path, self.options), path)

    def can_cut(self, path: str) -> bool:
        encoding = codecs.lookup(self.options.encoding).name
        return bool(_ASCII_STANDS_ALONE.fullmatch(encoding)) and is_plain_file(path)

    def stretch(
        self, path: str, start: int, stop: int, opens: bool, closes: bool
    ) -> Iterator[bytes]:
        with open(path, "rb") as file:
            file.seek(start)
            stream = io.BufferedReader(_Stretch(file, stop - start))
            blocks = stream_blocks(stream, path, self.options, opens, closes)
            yield from blocks if start else self._sampled(blocks, path)
