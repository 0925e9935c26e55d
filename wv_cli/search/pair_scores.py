"""One score for each typed line of two items."""

import math
from collections.abc import Sequence

from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import some_of
from wv_cli.search.neighbours import Search
from wv_cli.vectors.model import Model, Term

_SHOWN = 3


def _items(line: str) -> list[str]:
    if "\t" in line:
        return line.rstrip("\t ").split("\t")
    return list(filter(None, line.split(" ")))


def _term(vectors: Model, item: str) -> Term | None:
    """Return None for an item that has no cosines."""
    term = vectors.term(item.strip() if vectors.lookup.row(item) is None else item)
    return None if isinstance(term, int) and not vectors.lengths[term] else term


class _Cases:
    """How often something happened, with the first few examples."""

    def __init__(self) -> None:
        self.count = 0
        self.examples: list[str] = []

    def add(self, example: str) -> None:
        self.count += 1
        if len(self.examples) <= _SHOWN and example not in self.examples:
            self.examples.append(example)


class PairScores:
    def __init__(self, search: Search) -> None:
        self._search, self._lines = search, 0
        self._malformed, self._unknown, self._composed = _Cases(), _Cases(), _Cases()

    def rows(self, lines: Sequence[str]) -> list[tuple[str, str, float]]:
        """Return the two items and their score, which is nan if it cannot be had."""
        split = list(map(_items, lines))
        pairs = {place: items for place, items in enumerate(split) if len(items) == 2}
        first, second = (
            {item: _term(vectors, item) for item in {pair[side] for pair in pairs.values()}}
            for side, vectors in enumerate((self._search.asked, self._search.answering))
        )
        places, firsts, seconds = [], [], []
        for place, line in enumerate(lines):
            if place not in pairs:
                self._malformed.add(line)
                continue
            a, b = pairs[place]
            if (one := first[a]) is None or (other := second[b]) is None:
                self._unknown.add(a if one is None else b)
                continue
            if not (isinstance(one, int) and isinstance(other, int)):
                self._composed.add(b if isinstance(one, int) else a)
            places.append(place)
            firsts.append(one)
            seconds.append(other)
        self._lines += len(lines)
        scores = dict(zip(places, self._search.paired(firsts, seconds).tolist(), strict=True))
        return [
            (
                "".join(items[:1]).strip(" "),
                " ".join(items[1:]).strip(" "),
                scores.get(at, math.nan),
            )
            for at, items in enumerate(split)
        ]

    def report(self) -> None:
        for say, cases, what in (
            (log.info, self._composed, "have an unseen word, composed of n-grams"),
            (log.warning, self._unknown, "score nan, as an item is unknown or its vector is zero"),
            (
                log.warning,
                self._malformed,
                "score nan, as they are not two items separated by a tab or else by spaces",
            ),
        ):
            if cases.count:
                examples = some_of(cases.examples, _SHOWN)
                say(f"{cases.count:,} of {self._lines:,} lines {what}: {examples}")
