"""The encoded corpus: vocabulary ids on disk, which every epoch reads instead of the text."""

from dataclasses import dataclass

import numpy as np

from wv_cli.base.errors import DataError
from wv_cli.kernels.tokens import encode_tokens
from wv_cli.text.blocks import Text
from wv_cli.text.options import TextOptions
from wv_cli.text.scan import Lexicon, Scanner, build_lexicon
from wv_cli.text.spool import Spool
from wv_cli.text.vocabulary import ChooseVocabulary, Vocabulary


@dataclass(frozen=True)
class Corpus:
    vocabulary: Vocabulary
    ids: Spool  # the first word of each sentence is stored as ~id
    sentences: int

    context_words = None  # the contexts are the words

    @property
    def spool(self) -> Spool:
        return self.ids

    def __len__(self) -> int:
        return len(self.ids)


def encode_corpus(spool: Spool, lexicon: Lexicon, vocabulary: Vocabulary) -> Corpus:
    """Rewrite a spool of token ids, in place, as vocabulary ids."""
    word_of = vocabulary.ids_of(lexicon.words)[lexicon.word_of]
    size = sentences = 0
    at_start = True
    for block in spool.blocks():
        written, at_start = encode_tokens(block, word_of, lexicon.ends_sentence, at_start)
        spool.write(size, block[:written])
        size += written
        sentences += int(np.count_nonzero(block[:written] < 0))
    spool.truncate(size)
    return Corpus(vocabulary, spool, sentences)


def read_corpus(text: Text, options: TextOptions, choose: ChooseVocabulary) -> Corpus:
    spool, scanner = Spool(options.temp_dir), Scanner()
    scanner.scan(text, spool.append)
    lexicon = build_lexicon(scanner.tokens, options)
    return encode_corpus(spool, lexicon, choose(lexicon.words))


def require_pairs(words: int, sentences: int, place: str = "the corpus") -> None:
    if words == 0:
        raise DataError(
            f"no word of {place} is in the vocabulary; check that it is the right text, "
            "read with the same text options"
        )
    if words == sentences:
        raise DataError(
            f"{place} has no pairs: no line holds more than one word of the vocabulary; "
            "put a sentence on each line, or lower --min-count"
        )
