"""A source as blocks of lines, which threads can turn into words without knowing of each other."""

import re
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from wv_cli.corpus.blocks import Dropped, lines_in, whole_token_blocks
from wv_cli.corpus.sources.source import Source

BLOCK_BYTES = 1 << 20


class LineBlocks:
    """Each block ends in LF, or else is a part of one long line.

    Such a line is cut at distances from its own start, so the lines before it change nothing.
    """

    def __init__(self, source: Source, most_lines: int, *, whole_files: bool = False) -> None:
        """With `whole_files`, each file becomes one line."""
        self.source, self._most_lines, self._whole_files = source, most_lines, whole_files
        self._separator = re.compile(b"[%s]" % re.escape(source.separators))
        self.files: list[tuple[str, int]] = []  # those read so far, with their numbers of lines

    def _text(self) -> Iterator[bytes]:
        source = self.source
        space = source.separators.replace(b"\n", b"")[:1]
        by_file = groupby(source.all_parts(), lambda part: (part[0].file, part[0].member))
        for (file, member), own in by_file:
            lines, text = 0, (block for _, blocks in own for block in blocks)
            for block in whole_token_blocks(text, source.separators):
                if not isinstance(block, Dropped):
                    lines += lines_in(block)
                    yield block.replace(b"\n", space) if self._whole_files else block
            if source.paths:
                self.files.append((member or source.paths[file], lines))
            if self._whole_files:
                yield b"\n"

    def _take(self, held: bytearray) -> Iterator[bytes]:
        if not (end := held.rfind(b"\n", 0, BLOCK_BYTES) + 1):
            found = self._separator.search(held, BLOCK_BYTES)
            end = found.end() if found else len(held)
        text, start = bytes(memoryview(held)[:end]), 0
        del held[:end]
        inner_ends = np.flatnonzero(np.frombuffer(text, np.uint8)[:-1] == ord("\n")) + 1
        for stop in (*inner_ends[self._most_lines - 1 :: self._most_lines], end):
            yield text[start:stop]
            start = stop

    def __iter__(self) -> Iterator[bytes]:
        held = bytearray()
        for block in self._text():
            held += block
            while len(held) > BLOCK_BYTES:
                yield from self._take(held)
        while held:
            yield from self._take(held)
