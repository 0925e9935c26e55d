"""The one decision on whether a table's first row names its columns.

It goes by the names that are expected, by form and by recurrence, and never by what words mean.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, pairwise

from wv_cli.io.numbers import holds_number
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.wording import some_of

# A row none of whose cells recur stands out only where at most this share of the rows are so.
_RARE_SHARE = 1 / 3
# In fewer rows than this, cells may all have one trait by chance.
_ROWS_FOR_A_TRAIT = 8


def has_digit(cell: str) -> bool:
    return re.search(r"\d", cell) is not None


_TRAITS: tuple[Callable[[str], object], ...] = (
    len,
    str.isupper,
    str.islower,
    str.isascii,
    lambda cell: " " in cell,
    has_digit,
)


def heading_key(name: str) -> str:
    """Return the form in which documented names are compared, so that `Word 1` is `word1`."""
    return re.sub(r"[ _]", "", name.casefold())


def has_header(
    first: Sequence[str],
    below: Sequence[Sequence[str]],
    *,
    names: Iterable[Sequence[str]] = (),
    given: bool | None,
    file_name: str,
) -> bool:
    """Return whether `first` is a header above the rows `below`, which may be ragged.

    Cells come without padding. `names` lists the expected headers, such as [("source", "target")],
    and `given` is the user's `header` or `no_header`. Where the first row is neither an expected
    header nor like the rest, a DataError asks for that option.
    """
    if given is not None:
        return given
    if header_among(first, names):
        return True
    if not is_like_the_rest(first, below) and is_unlike_the_rest(first, below):
        raise DataError(
            f"{file_name}: its first row ({some_of(first)}) is unlike the rest; say by `header` or "
            "`no_header` whether it names the columns"
        )
    return False


def header_among(cells: Sequence[str], headers: Iterable[Sequence[str]]) -> Sequence[str]:
    """Return the first of the headers whose names are all among the cells, or else nothing."""
    keys = set(map(heading_key, cells))
    return next((each for each in headers if keys.issuperset(map(heading_key, each))), ())


def is_like_the_rest(first: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Return whether the row has a number where its column has numbers, or a cell that recurs."""
    below = _other_rows(first, below)
    cells = set(filter(None, first))
    return any(not cells.isdisjoint(row) for row in below) or any(
        _is_numbered_alike(cell, column) for cell, column in _columns_under(first, below)
    )


def is_unlike_the_rest(first: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Return whether a row that is not like the rest also differs from them as a header would."""
    below = _other_rows(first, below)
    return bool(below) and (
        any(_differs_in_form(cell, column) for cell, column in _columns_under(first, below))
        or _differs_throughout(first, below)
        or _numbers_its_columns(first)
        or _alone_lacks_recurring_cells(first, below)
    )


def _other_rows(first: Sequence[str], below: Sequence[Sequence[str]]) -> list[Sequence[str]]:
    """Files that were joined repeat their header, though never in two rows running."""
    rows = [row for row in below if any(row)]
    are_copies = [list(row) == list(first) for row in rows]
    if any(map(all, pairwise([True, *are_copies]))):
        return rows
    return [row for row, is_copy in zip(rows, are_copies, strict=True) if not is_copy]


def _columns_under(
    first: Sequence[str], below: Sequence[Sequence[str]]
) -> Iterator[tuple[str, list[str]]]:
    for place, cell in enumerate(first):
        if cell and (column := [row[place] for row in below if place < len(row) and row[place]]):
            yield cell, column


def digit_pattern(cell: str) -> str:
    """Return the cell with each run of digits as 0, so that n8 equals n1397."""
    return re.sub(r"\d+", "0", cell)


def _is_numbered_alike(cell: str, column: list[str]) -> bool:
    """Return whether it is a number above numbers, a date above dates, or n8 above n1397."""
    if holds_number(cell):
        return any(map(holds_number, column))
    return has_digit(cell) and digit_pattern(cell) in map(digit_pattern, column)


def _differs_in_form(cell: str, column: list[str]) -> bool:
    if all(map(holds_number, column)):
        return True
    if len(column) > 1 and not has_digit(cell) and all(map(has_digit, column)):
        return True
    return len(column) >= _ROWS_FOR_A_TRAIT and any(
        len(values := set(map(trait, column))) == 1 and trait(cell) not in values
        for trait in _TRAITS
    )


def _differs_throughout(first: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Return whether all cells below have a trait, such as lower case, and none above has it."""
    cells, others = list(filter(None, first)), list(filter(None, chain.from_iterable(below)))
    return len(cells) > 1 and any(
        all(map(trait, others)) and not any(map(trait, cells))
        for trait in (str.islower, str.isupper, lambda cell: "_" not in cell)
    )


def _numbers_its_columns(cells: Sequence[str]) -> bool:
    """Return whether the last cells count up from 0 or 1, as in `id,Item 1,Item 2`."""
    stem = "".join(cells[-1:]).rstrip("0123456789")
    return any(
        list(cells[-count:]) == [f"{stem}{start + n}" for n in range(count)]
        for start in (0, 1)
        for count in range(2, len(cells) + 1)
        if cells[-count] == f"{stem}{start}"
    )


def _alone_lacks_recurring_cells(first: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    occurrences = Counter(filter(None, chain.from_iterable(map(set, below))))
    if len(cells := list(filter(None, first))) > len(set(cells)):
        return False  # A name recurs within the row, as in a loop.
    if len({len(cell) for cell in chain(cells, occurrences)}) == 1:
        return False  # These are codes of one length, as BOS is like JFK.
    isolated = sum(all(occurrences[cell] <= 1 for cell in row) for row in below)
    return isolated <= _RARE_SHARE * len(below)
