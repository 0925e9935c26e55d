"""Finding the word and the vector among the named columns of another program's table."""

import re
from collections.abc import Sequence

from wv_cli.base.errors import DataError
from wv_cli.base.words import some_of

_USUAL = {
    "word": ("word", "token", "term", "key", "id", "name"),
    "vector": ("vector", "embedding"),
}
_NO_DIMENSION = re.compile("counts?|freq|frequency|id|index|rank|label|cluster|norm", re.IGNORECASE)


def column_for(role: str, candidates: Sequence[str], name: str) -> str:
    """The only candidate, or else the one with the most usual name."""
    by_name = {candidate.lower(): candidate for candidate in candidates}
    usual = [by_name[each] for each in _USUAL[role] if each in by_name]
    if usual or len(candidates) == 1:
        return (usual or candidates)[0]
    if candidates:
        raise DataError(
            f"{name}: the {role} may be any of {some_of(candidates)}; name its column '{role}'"
        )
    raise DataError(
        f"{name} is not a vector file: its records hold no {role}; "
        + ("add a column 'word'" if role == "word" else "for text, use: wv train --field NAME")
    )


def check_dimensions(columns: Sequence[str], name: str) -> None:
    if others := list(filter(_NO_DIMENSION.fullmatch, columns)):
        raise DataError(f"{name}: the column '{others[0]}' is no part of a vector; remove it")
