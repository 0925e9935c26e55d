"""How a setting is declared. Its flag, help, checks and storage all follow from the one place."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import field, fields
from functools import cache
from numbers import Integral, Real
from typing import Any, NamedTuple, get_args

from wv_cli.runtime.errors import OptionError

ABOVE_ZERO = 1e-30
_SIZE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*(?:([kmgt])i?b?|(b))?\s*", re.IGNORECASE)


class Declaration(NamedTuple):
    default: Any
    group: str | None  # its heading in the help; None for no flag
    help: str
    range: tuple[float, float] | None = None
    choices: Collection[str] = ()
    shown: str | None = None  # the default, in words
    metavar: str | None = None
    recorded: bool = True  # in the model file; false for how to run, as against what to learn
    inherited: bool = True  # by --init, if it is recorded
    repeated: bool = False  # its value is a list of strings
    kind: type = str


def setting(default: Any, group: str | None, help: str, **more: Any) -> Any:
    """Return a dataclass field."""
    return field(default=default, metadata={"declared": Declaration(default, group, help, **more)})


@cache
def declared(settings: type) -> dict[str, Declaration]:
    """Return the declarations of a dataclass, by name. The first type of a union is the flag's."""
    return {
        each.name: each.metadata["declared"]._replace(kind=(*get_args(each.type), each.type)[0])
        for each in fields(settings)
    }


def parse_bytes(text: str, option: str) -> int:
    """Parse `512M`, `4G` or `1.5GiB`; a bare number counts MiB."""
    size = _SIZE.fullmatch(text)
    if size is None or not 0 < float(size[1]) < 1e18:
        raise OptionError(f"{option} must be an amount such as 512M or 4G, not {text!r}")
    unit = (size[2] or size[3] or "m").lower()
    return max(1, int(float(size[1]) * 1024 ** "bkmgt".index(unit)))


def _checked(name: str, value: Any, declaration: Declaration) -> Any:
    if declaration.metavar == "SIZE" and isinstance(value, str):
        value = parse_bytes(value, f"`{name}`")
    if declaration.repeated:
        values = list(value) if isinstance(value, list | tuple) else [value]
        if not (values and all(isinstance(each, str) for each in values)):
            raise OptionError(f"`{name}` must be a name or a list of names, not {value!r}")
        return list(dict.fromkeys(values))
    if declaration.metavar in ("NAME", "TEXT", "REGEX", "A,B") and not isinstance(value, str):
        raise OptionError(f"`{name}` must be a string, not {value!r}")
    if declaration.range:
        low, high = declaration.range
        wanted, kind = (Integral, "whole number") if declaration.kind is int else (Real, "number")
        is_number = isinstance(value, wanted) and not isinstance(value, bool)
        if not (is_number and low <= value <= high):
            span = "above 0" if low == ABOVE_ZERO else f"from {low:,} to {high:,}"
            if high >= 1e9 and low != ABOVE_ZERO and not (is_number and high < value < math.inf):
                span = f"of {low} or more"
            raise OptionError(f"`{name}` must be a {kind} {span}, not {value!r}")
        return declaration.kind(value)
    if declaration.choices and value not in declaration.choices:
        choices = ", ".join(declaration.choices)
        raise OptionError(f"`{name}` must be one of {choices}, not {value!r}")
    return bool(value) if declaration.kind is bool else value


def checked(settings: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the given values, each in its range and of its type. None means the default."""
    known = declared(settings)
    given = {name: value for name, value in given.items() if value is not None}
    if unknown := sorted(given.keys() - known.keys()):
        raise TypeError(f"train() has no setting {unknown[0]!r}; they are named as the flags")
    return {name: _checked(name, value, known[name]) for name, value in given.items()}


def refuse_without(needed: str, given: Mapping[str, Any], allowed: Collection[str] = ()) -> None:
    """Refuse options that mean nothing without another. Those that are None were not given."""
    for name, value in given.items():
        if value is not None and name not in allowed:
            raise OptionError(f"`{name}` means nothing without {needed}")
