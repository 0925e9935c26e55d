"""Whether the first of many pairs of names is a pair too, or an unusual header."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from wv_cli.io.dialect import Cells
from wv_cli.io.table import Table, is_content
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.wording import some_of

_ROLE = re.compile(
    "(source|target|src|dst|dest|destination|origin|from|to|head|tail|modifier|dependent|governor"
    "|word|context|follow(er|ee|ed|ing)|friend|sender|recipient|receiver|citing|cited|caller|callee"
    "|parent|child|winner|loser|subject|object|employee|manager|actor|movie|film|author|paper"
    "|user|item|product|customer|tag)s?",
    re.IGNORECASE,
)
_MOST_LINES = 10_000
_ENDINGS = {("0", "1"), ("1", "2"), ("a", "b"), ("u", "v"), ("x", "y"), ("i", "j")}


def shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


def _is_like_the_rest(first: Cells, names: Collection[str]) -> bool:
    """As n8 is like n1397, and BOS like JFK."""
    shapes, lengths = set(map(shape, names)), set(map(len, [*first, *names]))
    return len(lengths) == 1 or any(
        shape(cell) in shapes or not any(map(str.isalpha, cell)) for cell in first
    )


def _sound_like_headings(one: str, other: str) -> bool:
    in_sequence = one[:-1] == other[:-1] and (one[-1:].lower(), other[-1:].lower()) in _ENDINGS
    return in_sequence or bool(_ROLE.fullmatch(one) and _ROLE.fullmatch(other))


def _may_be_headings(first: Cells, rows: Iterable[Cells]) -> bool:
    """Its names never recur, and either sound like headings or are almost alone in that."""
    if len(first) != 2:  # a third cell is a number, or is refused for not being one
        return False
    rest, are_names = [], _sound_like_headings(*first)
    for row in rows:
        if not (are_names and row == first):  # joined files repeat their header
            if first[0] in row or first[1] in row:
                return False
            rest.append(row[:2])
    seen = Counter(name for row in rest for name in row)
    alone = sum(all(seen[name] == 1 for name in row) for row in rest)
    if len(rest) < 2 or _is_like_the_rest(first, seen):
        return False
    if are_names:
        return True
    fits_a_column = any(
        all(len(row[at]) == len(cell) for row in rest if len(row) == 2)
        for at, cell in enumerate(first)
    )
    return not fits_a_column and alone < max(min(3, len(rest) / 3), len(rest) / 100)


def unclear_header(table: Table, first: Cells) -> DataError:
    return DataError(
        f"{table.name}: its first row ({some_of(first)}) looks unlike the rest; say by "
        "`header` or `no_header` whether it names the columns"
    )


def check_first_pair(table: Table, lines: list[str]) -> None:
    """Of a table that seems to have no header. `lines` open the file."""
    content = filter(is_content, lines[table.first_line - 1 :][:_MOST_LINES])
    rows = filter(None, map(table.cells, content))
    if _may_be_headings(first := next(rows, []), rows):
        raise unclear_header(table, first)
