"""The words that a model knows, with their counts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.tokens import NOTHING
from wv_cli.runtime.errors import DataError
from wv_cli.text.word_table import Ids, WordTable


@dataclass(frozen=True)
class Vocabulary:
    """Words, most frequent first. A word's id is its place."""

    words: Sequence[str]
    counts: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.words)

    def ids_of(self, table: WordTable) -> Ids:
        """Return each of the table's words' ids here; -1 if it has none, or is no word."""
        places = table.add(self.words)
        ids = np.full(len(table) - NOTHING, -1, np.int32)
        ids[places] = np.arange(len(places))
        ids[NOTHING:] = -1
        return ids

    def and_rest_of(self, table: WordTable) -> "Vocabulary":
        """Return these words, then the table's others."""
        is_other = self.ids_of(table)[: len(table)] < 0
        rest = np.flatnonzero(is_other & (table.counts > 0))
        words = [*self.words, *table.words.at(rest)]
        return Vocabulary(words, np.append(self.counts, table.counts[rest]))


ChooseVocabulary = Callable[[WordTable], Vocabulary]


class VocabularyRule(NamedTuple):
    words: ChooseVocabulary
    contexts: ChooseVocabulary  # of listed pairs
    fixed: tuple[Vocabulary, Vocabulary] | None = (
        None  # words and contexts, whatever the text holds
    )
    keeps_rest: bool = False  # whether to make `Corpus.unabridged`


def require_words(table: WordTable, place: str = "the corpus") -> None:
    if not table.counts.any():
        raise DataError(f"{place} is empty: it holds no words; check the path and the text options")


def choose_vocabulary(
    table: WordTable, min_count: int, max_vocab: int | None, place: str = "the corpus"
) -> Vocabulary:
    """Return the words that reach `min_count`, most frequent first and ties in first-seen order."""
    require_words(table, place)
    counts = table.counts
    highest = int(counts.max())
    if highest < min_count:
        raise DataError(
            f"no word in {place} occurs {min_count} times (highest count: {highest}); "
            f"try `min_count` {max(1, highest // 2)}"
        )
    frequent = np.flatnonzero(counts >= max(min_count, 1))
    chosen = frequent[np.argsort(-counts[frequent], kind="stable")][:max_vocab]
    return Vocabulary(table.words.at(chosen), counts[chosen])
