"""The C programs' way with flags: one dash, a separate value, and the first of repeats wins."""

import math
import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from wv_cli.io.decoding import word_bytes
from wv_cli.io.output import discard_writes_to, open_output
from wv_cli.io.paths import STANDARD_STREAM
from wv_cli.runtime.errors import DataError, OptionError


class Flag(NamedTuple):
    kind: type
    default: Any
    meaning: str


def say(text: str | bytes) -> None:
    """The originals print every message on stdout."""
    with open_output(STANDARD_STREAM) as file:
        file.write(word_bytes(text) if isinstance(text, str) else text)


def remark(text: str) -> None:
    """Say what is no result: the work goes on even if nobody reads it."""
    try:
        if text.startswith("\r"):  # of a progress line; `say` would show it as text
            sys.stdout.buffer.write(b"\r")
        say(text.removeprefix("\r"))
    except (OSError, DataError):
        discard_writes_to(1)


def wants_usage(arguments: Sequence[str]) -> bool:
    return not arguments or arguments[0] in ("-h", "-help", "--help")


def usage(program: str, flags: Mapping[str, Flag]) -> str:
    lines = [
        f"Usage: wv classic {program} -train FILE -output FILE [FLAG VALUE]...",
        "",
        "Options:",
    ]
    for name, (kind, default, meaning) in flags.items():
        value = "FILE" if kind is str else kind.__name__.upper()
        shown = "" if default is None else f" (default {default})"
        lines.append(f"  {f'{name} {value}':<18}{meaning}{shown}")
    return "\n".join(lines) + "\n"


def _value(name: str, text: str, kind: type) -> Any:
    if kind is str:
        return text
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 <= number < 2**62 or (kind is int and not number.is_integer()):
        wanted = "a whole number" if kind is int else "a number"
        raise OptionError(f"{name} must be {wanted}, 0 or more, not {text!r}")
    return kind(number)


def parse_flags(arguments: Sequence[str], flags: Mapping[str, Flag]) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for place in range(0, len(arguments), 2):
        name = arguments[place]
        if name not in flags:
            raise OptionError(f"unknown flag {name}; the flags are {' '.join(flags)}")
        if place + 1 == len(arguments) or arguments[place + 1] in flags:
            say(f"Argument missing for {name}\n")
            raise DataError(f"{name} needs a value after it")
        given.setdefault(name, _value(name, arguments[place + 1], flags[name].kind))
    if "-train" not in given:
        raise DataError("there is no corpus to read; name one with -train FILE")
    return {name: flag.default for name, flag in flags.items()} | given
