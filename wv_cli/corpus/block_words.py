"""The words of one block of documents, for commands that answer while they read."""

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.spool import Spool
from wv_cli.corpus.joining import with_joins
from wv_cli.corpus.lexicon import build_lexicon, cut_tokens
from wv_cli.corpus.sources.source import Source
from wv_cli.corpus.word_table import WordTable
from wv_cli.kernels.tokens import LINE_END, OVERLONG


def block_words(block: bytes, source: Source) -> tuple[WordTable, NDArray[np.int32]]:
    """The distinct words of whole lines, and the lines as their ids, with LINE_END and OVERLONG."""
    tokens, options = WordTable(), source.options
    ids = tokens.count(block, source.separators, on_overlong=len)
    if options.token_pattern:
        parts = cut_tokens(tokens, options)
        tokens, ids = parts.table, parts.of(ids)
    lexicon = build_lexicon(tokens, source)
    if options.joins:
        (spool := Spool(options.temp_dir)).append(ids)
        spool, lexicon = with_joins(spool, lexicon, options.joins)
        ids = spool.read(0, len(spool))
    words = np.append(lexicon.word_of, np.array([OVERLONG, LINE_END], np.int32))[ids]
    return lexicon.words, words[(words >= 0) | (ids < 0)]
