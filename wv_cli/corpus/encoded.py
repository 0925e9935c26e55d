"""The encoded corpus: vocabulary ids on disk, which every epoch reads instead of the text."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.fingerprint import Fingerprint
from wv_cli.corpus.scan import Scan
from wv_cli.corpus.vocabulary import Vocabulary
from wv_cli.io.spool import Spool
from wv_cli.kernels.tokens import ENDED, LINE_END, PAIRED, SENTENCE_END, UNTOUCHED, encode_tokens
from wv_cli.runtime.errors import DataError
from wv_cli.text.word_table import Ids


@dataclass(frozen=True)
class Data:
    """What a model trains on."""

    vocabulary: Vocabulary
    contexts: Vocabulary  # has the same `words`, unless the contexts are a vocabulary of their own
    spool: Spool
    text: Fingerprint = field(default_factory=Fingerprint, kw_only=True)  # as it was read
    # For each word, whether the text lacks it, if that is known.
    absent: NDArray[np.bool_] | None = field(default=None, kw_only=True)

    def __len__(self) -> int:
        return len(self.spool)

    @property
    def context_words(self) -> list[str] | None:
        return None if self.contexts.words is self.vocabulary.words else list(self.contexts.words)


@dataclass(frozen=True)
class Corpus(Data):
    """The spool holds word ids, and the first of each sentence as ~id."""

    sentences: int
    company: NDArray[np.bool_]  # for each word, whether it was SEEN first in a sentence, and PAIRED
    unabridged: "Corpus | None" = None  # with the words that the vocabulary leaves out


def encode_corpus(scanned: Scan, vocabulary: Vocabulary) -> Corpus:
    """Rewrite the spool of token ids, in place, as vocabulary ids."""
    spool, lexicon = scanned.spool, scanned.lexicon
    ends_sentence = lexicon.ends_sentence | np.isin(lexicon.word_of, (LINE_END, SENTENCE_END))
    codes = vocabulary.ids_of(lexicon.words)[lexicon.word_of] << 1 | ends_sentence
    company = np.zeros((len(vocabulary), 2), np.bool_)

    def encode(ids: Ids, own_codes: Ids) -> tuple[int, tuple[int | None, int, int]]:
        length, last, goes_on = encode_tokens(ids, own_codes, company)
        return length, (
            ~int(ids[0]) if goes_on else None,
            last,
            int(np.count_nonzero(ids[:length] < 0)),
        )

    pieces, previous, sentences = scanned.rewrite(codes, encode), ENDED, 0
    for start, _, (first, last, begun) in pieces:
        if first is not None and previous >= 0:  # a sentence runs on from the piece before
            spool.write(start, np.array([first]))
            company[[previous, first], PAIRED], begun = True, begun - 1
        previous, sentences = previous if last == UNTOUCHED else last, sentences + begun
    spool.arrange([piece[:2] for piece in pieces])
    return Corpus(vocabulary, vocabulary, spool, sentences, company, text=scanned.text)


def require_pairs(words: int, sentences: int, place: str = "the corpus") -> None:
    if words == 0:
        raise DataError(
            f"no word of {place} is in the vocabulary; check that it is the right text, "
            "read with the same text options"
        )
    if words == sentences:
        raise DataError(
            f"{place} has no pairs: no line holds more than one word of the vocabulary; "
            "put a sentence on each line, or lower `min_count`"
        )
