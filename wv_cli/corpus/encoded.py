"""The encoded corpus: vocabulary ids on disk, which every epoch reads instead of the text."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.errors import DataError
from wv_cli.base.spool import Spool
from wv_cli.corpus.scan import Scan
from wv_cli.corpus.vocabulary import Vocabulary
from wv_cli.kernels.tokens import encode_tokens


@dataclass(frozen=True)
class Data:
    """What a model trains on."""

    vocabulary: Vocabulary
    contexts: Vocabulary  # has the same `words`, unless the contexts are a vocabulary of their own
    spool: Spool

    def __len__(self) -> int:
        return len(self.spool)

    @property
    def context_words(self) -> list[str] | None:
        return None if self.contexts.words is self.vocabulary.words else list(self.contexts.words)


@dataclass(frozen=True)
class Corpus(Data):
    """The spool holds word ids, and the first of each sentence as ~id."""

    sentences: int
    company: NDArray[np.uint8]  # for each word: 0 if it is absent, else ALONE or PAIRED


def encode_corpus(scanned: Scan, vocabulary: Vocabulary) -> Corpus:
    """Rewrite the spool of token ids, in place, as vocabulary ids."""
    spool, lexicon = scanned.ids, scanned.lexicon
    word_of = vocabulary.ids_of(lexicon.words)[lexicon.word_of]
    size = sentences = 0
    previous, company = -1, np.zeros(len(vocabulary), np.uint8)
    for block in spool.blocks():
        written, previous = encode_tokens(block, word_of, lexicon.ends_sentence, company, previous)
        spool.write(size, block[:written])
        size += written
        sentences += int(np.count_nonzero(block[:written] < 0))
    spool.truncate(size)
    return Corpus(vocabulary, vocabulary, spool, sentences, company)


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
