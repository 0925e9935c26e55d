"""What the headings of a file of edges say: whether they are any, and what kinds of node."""

import re

from wv_cli.io.dialect import Cells
from wv_cli.io.first_row import shape

NUMBER = re.compile(r"[-+]?\.?\d[\d.,]*(e[-+]?\d+)?|nan|-?inf", re.IGNORECASE)

_ENDS = "source|target|src|dst|dest|destination|from|to|start|end|head|tail|node|vertex|id"
_USUAL = f"{_ENDS}|parent|child|user|item|product|customer|movie|author|paper|tag"
_NODE_HEADING = re.compile(rf"[#%]?(?:(?:{_USUAL})[ _.:]?)+(?:name|[12ab])?", re.IGNORECASE)
_TARGET_HEADING = re.compile("(target|dst|dest|destination|to)[ _]?(node)?(id)?", re.IGNORECASE)
_WEIGHT_HEADING = re.compile("(weight|count|freq|frequency)s?", re.IGNORECASE)
_LISTED_HEADINGS = re.compile(r"[^\W\d][\w.-]*(?:[\t,;][^\W\d][\w.-]*)+")

_WORD = re.compile(r"[A-Z]+(?![^\W\d_A-Z])|[A-Z]?[^\W\d_A-Z]+")  # of fromNodeID or node_1
# These words tell the two ends of an edge apart, and say nothing of what kind of node is there.
_END = re.compile(
    f"(?:{_ENDS}|name|index|idx|key|tgt|origin|left|right|first|second|one|two|in|out|prev|previous"
    "|next|citing|cited|sender|receiver|recipient|caller|callee|winner|loser|home|away|subject"
    "|object|employee|manager|von|nach|col|column)+"
)
# With one of these, the node is of the kind of the other: user,friend.
_PEER = re.compile(r"(?:friend|follow\w*|neighbou?r|parent|child|other|related|similar)s?(?:id)?")


def _is_code(cell: str) -> bool:
    return cell.isupper() or any(map(str.isdecimal, cell))


def _are_usual(cells: Cells) -> bool:
    return sum(bool(_NODE_HEADING.fullmatch(cell)) for cell in cells) >= 2


def are_headings(cells: Cells, below: list[Cells]) -> bool:
    """Usual names, or names above numbers or codes; never what a row below could hold."""
    below = [row for row in below if sorted(row) != sorted(cells)]  # as in joined files
    shapes = {shape(cell) for row in below for cell in row}
    if len(cells) < 2 or any(shape(cell) in shapes or NUMBER.fullmatch(cell) for cell in cells):
        return False
    above_numbers = bool(below) and all(row and NUMBER.fullmatch(row[-1]) for row in below)
    above_codes = len(below) > 1 and all(_is_code(cell) for row in below for cell in row[:2])
    return (
        _are_usual(cells)
        or (above_codes and not any(map(_is_code, cells)))
        or bool(_NODE_HEADING.fullmatch(cells[0]) and _WEIGHT_HEADING.fullmatch(cells[1]))
        or (above_numbers and len(cells) > 2)
        or (above_numbers and all(NUMBER.fullmatch(row[0]) for row in below))
    )


def names_columns(comment: str) -> bool:
    """Whether the text of a comment is a header, as SNAP's `# FromNodeId ToNodeId` is."""
    words = re.split(r"[\s,;]+", comment)
    is_prose = words[1:2] == ["to"] and words[0].lower() != "from"  # user to user
    return bool(_LISTED_HEADINGS.fullmatch(comment)) or (_are_usual(words) and not is_prose)


def are_out_of_order(headings: Cells) -> bool:
    """Whether these are anything but a source, a target and perhaps a weight."""
    return (
        "" in headings[:1]  # pandas' row numbers
        or any(map(_TARGET_HEADING.fullmatch, headings[:1]))
        or any(map(_WEIGHT_HEADING.fullmatch, headings[:2]))
        or any(map(_NODE_HEADING.fullmatch, headings[2:]))
        or len(headings) > 3
    )


def _words(heading: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(heading)]


def are_unlike(first: str, second: str) -> bool:
    """Whether two headings name two kinds of node, as user,item do and from,to do not."""
    own, other = set(_words(first)), set(_words(second))
    if any(map(_PEER.fullmatch, own ^ other)):
        return False
    ends = [
        "".join(sorted(word for word in each if not _END.fullmatch(word)))
        for each in (own - other, other - own)
    ]
    in_sequence = (
        all(ends)
        and ends[0][:-1] == ends[1][:-1]
        and (
            ord(ends[1][-1]) - ord(ends[0][-1]) == 1  # u,v and gene_a,gene_b
        )
    )
    return any(ends) and not in_sequence


def kind(heading: str) -> str:
    """`userId` heads the kind `user`."""
    name = "_".join(re.findall(r"\w+", heading.lower()))
    return re.sub(r"(?<=.)_id$|(?<=\w{4})id$", "", name)
