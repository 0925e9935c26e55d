"""Turn three dictd dictionaries (GCIDE, WordNet, FOLDOC) into the benchmark corpus.

Each entry becomes one line of lower-case ASCII words. The lines are shuffled with a fixed seed,
since alphabetical order would feed the trainer one topic at a time. The text keeps the
dictionaries' licences, so it is built on demand and not stored here.
"""

import argparse
import base64
import gzip
import random
import re
import sys
from collections.abc import Iterator
from pathlib import Path

DICTIONARIES = ("gcide", "wn", "foldoc")
FEWEST_WORDS = 3
WORD = re.compile(rb"[a-z]+")
MARKUP = re.compile(
    rb"""
      \\ [^\n\\]* \\    # a pronunciation
    | \[ [^]]* ]        # an etymology or a source, which may span lines
    | < [^\n>]* >       # a subject label or an address
    """,
    re.VERBOSE,
)


def index_number(digits: bytes) -> int:
    """A dictd index writes its numbers in base 64, whose zero is A."""
    return int.from_bytes(base64.b64decode(digits.rjust(8, b"A")), "big")


def entries(folder: Path, name: str) -> Iterator[bytes]:
    """Yield each entry once, in file order, however many headwords point to it."""
    spans = set()
    for line in (folder / f"{name}.index").read_bytes().splitlines():
        _headword, offset, length, *_ = line.split(b"\t")
        spans.add((index_number(offset), index_number(length)))
    with gzip.open(folder / f"{name}.dict.dz") as file:
        text = file.read()
    for start, size in sorted(spans):
        yield text[start : start + size]


def corpus_lines(folder: Path) -> list[bytes]:
    lines = []
    for name in DICTIONARIES:
        for entry in entries(folder, name):
            words = WORD.findall(MARKUP.sub(b" ", entry).lower())
            if len(words) >= FEWEST_WORDS:
                lines.append(b" ".join(words) + b"\n")
    random.Random(0).shuffle(lines)
    return lines


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the .index and .dict.dz files are")
    try:
        corpus = corpus_lines(parser.parse_args().folder)
    except FileNotFoundError as error:
        sys.exit(f"error: no {error.filename}; it is in dict-gcide, dict-wn or dict-foldoc")
    sys.stdout.buffer.writelines(corpus)
