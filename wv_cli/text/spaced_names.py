"""How a name that holds spaces is written where spaces separate the tokens."""

import re

SPACE = re.compile(r"[^\S\t\n]")  # tabs and line ends are never part of a name


def underscored(name: str) -> str:
    return SPACE.sub("_", name)


def escaped(name: str) -> str:
    """Escape as in a URL a name that would else be written as another is."""
    return SPACE.sub(lambda space: "%" + space[0].encode().hex("%").upper(), name)
