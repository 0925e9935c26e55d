"""The one decision on whether a table's first row names its columns.

It goes by the names that are expected, by form and by recurrence, and never by what words mean.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from wv_cli.io.numbers import holds_number
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.wording import some_of

# A row none of whose cells recur stands out only where under this share of the rows are so.
_RARE_SHARE = 0.1
# In fewer rows than this, cells may all have one trait by chance.
_ROWS_FOR_A_TRAIT = 8


def _has_digit(cell: str) -> bool:
    return re.search(r"\d", cell) is not None


_TRAITS: tuple[Callable[[str], object], ...] = (
    len,
    str.isupper,
    str.islower,
    str.isascii,
    lambda cell: " " in cell,
    _has_digit,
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
    keys = set(map(heading_key, first))
    if any(header and keys.issuperset(map(heading_key, header)) for header in names):
        return True
    # Files that were joined repeat their header, which must not pass for a recurring cell.
    below = [row for row in below if any(row) and sorted(row) != sorted(first)]
    columns = [
        (cell, column)
        for place, cell in enumerate(first)
        if cell and (column := [row[place] for row in below if place < len(row) and row[place]])
    ]
    if any(_is_numbered_alike(cell, column) for cell, column in columns):
        return False
    occurrences = Counter(filter(None, chain.from_iterable(map(set, below))))
    if any(cell in occurrences for cell in first):
        return False
    if (
        any(_differs_in_form(cell, column) for cell, column in columns)
        or (below and _numbers_its_columns(first))
        or _alone_lacks_recurring_cells(first, below, occurrences)
    ):
        raise DataError(
            f"{file_name}: its first row ({some_of(first)}) is unlike the rest; say by `header` or "
            "`no_header` whether it names the columns"
        )
    return False


def _without_numbers(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


def _is_numbered_alike(cell: str, column: list[str]) -> bool:
    """Return whether it is a number above numbers, a date above dates, or n8 above n1397."""
    if holds_number(cell):
        return any(map(holds_number, column))
    return _has_digit(cell) and _without_numbers(cell) in map(_without_numbers, column)


def _differs_in_form(cell: str, column: list[str]) -> bool:
    if all(map(holds_number, column)):
        return True
    if len(column) > 1 and not _has_digit(cell) and all(map(_has_digit, column)):
        return True
    return len(column) >= _ROWS_FOR_A_TRAIT and any(
        len(values := set(map(trait, column))) == 1 and trait(cell) not in values
        for trait in _TRAITS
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


def _alone_lacks_recurring_cells(
    first: Sequence[str], below: Sequence[Sequence[str]], occurrences: Counter[str]
) -> bool:
    if len({len(cell) for cell in chain(first, occurrences) if cell}) == 1:
        return False  # These are codes of one length, as BOS is like JFK.
    isolated = sum(all(occurrences[cell] <= 1 for cell in row) for row in below)
    return isolated < _RARE_SHARE * len(below)
