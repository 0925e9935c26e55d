"""What graph programs write around the edges: preambles and attributes."""

import re
from typing import NamedTuple

from wv_cli.runtime.errors import DataError

_ATTRIBUTES = re.compile(r"([ \t,;])\{('.*)?\}$", re.MULTILINE)
_WEIGHT_ATTRIBUTE = re.compile(r"'weight': (?:np\.\w+\()?([^,)]+)")
_MATRIX = re.compile(r"\s*%%?MatrixMarket(.*)\n(?:[ \t]*(?:%.*)?\n)*(.*)", re.IGNORECASE)
_KONECT = re.compile(
    r"(?:[ \t]*(?:[%#].*)?\n)*?%[ \t]*(bip|sym|asym)\b.*\n(?:%[ \t]*\d+\s(\d+)\s(\d+)[ \t]*\n)?"
)


def _weight_among(attributes: re.Match[str]) -> str:
    found = _WEIGHT_ATTRIBUTE.search(attributes[2] or "")
    return attributes[1] + (found[1] if found else "1")


def without_attributes(block: str) -> str:
    """NetworkX's attributes become a weight, which it takes to be 1 where there is none."""
    if "}\n" not in block:
        return block
    return _ATTRIBUTES.sub(_weight_among if "'weight': " in block else "", block)


class Preamble(NamedTuple):
    """What a file of Matrix Market or KONECT declares."""

    sides: tuple[str, str] = ("left", "right")
    is_bipartite: bool = False
    is_symmetric: bool = False  # an edge is listed one way, and stands for both
    sizes: tuple[int, int] = (0, 0)  # the nodes of each column count from 1 to this
    entries: int | None = None


def take_preamble(text: str, name: str) -> tuple[Preamble, str]:
    """Return what the start of a file declares, and the text with its sizes as a comment."""
    if found := _MATRIX.match(text):
        banner, sizes = found[1].lower(), found[2].split()
        if len(sizes) != 3 or not all(each.isdecimal() and len(each) < 19 for each in sizes):
            raise DataError(
                f"{name} is no sparse Matrix Market file, whose first line below the comments "
                "counts its rows, columns and entries; save it in the coordinate format"
            )
        rows, columns, entries = map(int, sizes)
        symmetric = "symmetric" in banner
        preamble = Preamble(("row", "column"), rows != columns, symmetric, (rows, columns), entries)
        return preamble, text[: found.start(2)] + "% " + text[found.start(2) :]
    if found := _KONECT.match(text):
        return Preamble(
            is_bipartite=found[1] == "bip",
            is_symmetric=found[1] == "sym",
            sizes=(int(found[2] or 0), int(found[3] or 0)),
        ), text
    return Preamble(), text
