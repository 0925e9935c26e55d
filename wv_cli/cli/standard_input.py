"""Queries that arrive on standard input, one on each line."""

import codecs
import io
import os
import sys
from collections.abc import Iterator
from typing import Annotated

from typer import Option

from wv_cli.cli.help import OUTPUT
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log

Rank = Annotated[
    bool, Option("--rank", rich_help_panel=OUTPUT, help="Add a last column: the rank, from 1.")
]
Reply = Annotated[
    bool,
    Option(
        "--reply",
        rich_help_panel=OUTPUT,
        help="Write one JSON line for each line of stdin: its answers, or its error.",
    ),
]

MAX_LINE_CHARACTERS = 1 << 20
TOO_LONG = (
    f"a line of standard input is over {MAX_LINE_CHARACTERS:,} characters long; give one query "
    "on each line"
)


def waiting_lines(encoding: str = "utf-8", *, verbatim: bool = False) -> Iterator[list[str]]:
    """Yield standard input's lines: as many at once as have arrived, without waiting for more.

    `verbatim` serves a program that counts its lines. Only LF ends one, and none is refused:
    one that is too long is shortened, though not to the limit.
    """
    decoder = codecs.getincrementaldecoder(encoding)("surrogateescape")
    lines_of = decoder if verbatim else io.IncrementalNewlineDecoder(decoder, translate=True)
    rest, ended = "", False
    while not ended:
        data = os.read(0, 1 << 18)
        ended = not data
        try:
            text = rest + lines_of.decode(data, final=ended)
            if "\0" in text and not verbatim:
                raise UnicodeError("it holds NUL characters")
        except UnicodeError as error:
            raise DataError(
                f"standard input is not {encoding} text ({error}); name its --encoding"
            ) from error
        *lines, rest = text.split("\n")
        if len(rest) > MAX_LINE_CHARACTERS and not verbatim:
            raise DataError(TOO_LONG)
        rest = rest[: 2 * MAX_LINE_CHARACTERS]
        if ended and rest:
            lines.append(rest)
        yield [line.removeprefix("\ufeff").removesuffix("\r") for line in lines]


def typed_lines(encoding: str, hint: str, *, verbatim: bool = False) -> Iterator[list[str]]:
    if os.isatty(0):
        log.info("%s; %s ends", hint, "Ctrl-Z" if sys.platform == "win32" else "Ctrl-D")
    return waiting_lines(encoding, verbatim=verbatim)
