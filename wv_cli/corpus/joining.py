"""Joining neighbours in a corpus of word ids, by pairs that are given."""

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.spool import Spool
from wv_cli.base.words import SENTENCE_BREAK, Joins
from wv_cli.corpus.lexicon import Lexicon
from wv_cli.corpus.word_table import WordTable
from wv_cli.kernels.tokens import LINE_END, OVERLONG

Ids = NDArray[np.int32]
Keys = NDArray[np.int64]  # a pair of ids as one number
_REMOVED = -4


def pair_keys(firsts: Ids, seconds: Ids) -> Keys:
    keys: Keys = firsts.astype(np.int64) << 32 | seconds.view(np.uint32)
    return keys


def word_ids(tokens: Spool, lexicon: Lexicon, mark: int, nothing: int = _REMOVED) -> Spool:
    """`mark` follows a sentence that ends inside a line, and `nothing` is a wordless token."""
    words = np.where(lexicon.word_of < 0, nothing, lexicon.word_of)
    word_of = np.append(words, [OVERLONG, LINE_END]).astype(np.int32)  # for ids -2 and -1
    ends_sentence = np.append(lexicon.ends_sentence & (words != LINE_END), [False, False])
    result, done = Spool(tokens.folder), 0
    for block in tokens.blocks():
        done += len(block)
        following = np.concatenate((block[1:], tokens.read(done, done + 1), [LINE_END]))
        ends = ends_sentence[block] & (following[: len(block)] != LINE_END)
        ids = np.insert(word_of[block], np.flatnonzero(ends) + 1, mark)
        result.append(ids[ids != _REMOVED])
    return result


def _leftmost(places: NDArray[np.intp]) -> NDArray[np.intp]:
    """Those that a scan from the left joins: every other one in each run."""
    run_starts = np.maximum.accumulate(np.where(np.diff(places, prepend=-2) > 1, places, 0))
    return places.compress((places - run_starts) % 2 == 0)


def joined(corpus: Spool, words: WordTable, firsts: Ids, seconds: Ids) -> Spool:
    """One pass. The phrases are added to `words`, and take over the counts of their parts."""
    if not len(firsts):
        return corpus
    keys, order = np.unique(pair_keys(firsts, seconds), return_index=True)
    halves = words.words.at(firsts[order]), words.words.at(seconds[order])
    phrase_ids = words.add(list(map("{}_{}".format, *halves)))
    is_first, is_second = np.zeros((2, len(words) - _REMOVED), np.bool_)  # negative ids too
    is_first[firsts] = is_second[seconds] = True
    result, held = Spool(corpus.folder), np.zeros(0, np.int32)
    for block in corpus.blocks():
        ids = np.concatenate((held, block))
        places = np.flatnonzero(is_first[ids[:-1]] & is_second[ids[1:]])
        pairs = pair_keys(ids[places], ids[places + 1])
        places = _leftmost(places[keys.take(keys.searchsorted(pairs), mode="clip") == pairs])
        np.subtract.at(words.counts, np.concatenate((ids[places], ids[places + 1])), 1)
        found = keys.searchsorted(pair_keys(ids[places], ids[places + 1]))
        ids[places], ids[places + 1] = phrase_ids[found], _REMOVED
        np.add.at(words.counts, ids[places], 1)
        # The last word may yet join the first of the next block.
        ids, held = ids[:-1], ids[-1:][ids[-1:] != _REMOVED]
        result.append(ids[ids != _REMOVED])
    result.append(held)
    return result


def _in_first_seen_order(corpus: Spool, words: WordTable) -> Ids:
    is_seen = np.append(words.counts == 0, [True, True])
    found = [np.zeros(0, np.int32)]
    for block in corpus.blocks():
        new, places = np.unique(block[~is_seen[block]], return_index=True)
        is_seen[new] = True
        found.append(new[places.argsort()])
    return np.concatenate(found)


def with_joins(tokens: Spool, lexicon: Lexicon, joins: Joins) -> tuple[Spool, Lexicon]:
    """The tokens and the lexicon that the text would have had, had it been joined beforehand."""
    words = lexicon.words
    [mark] = words.add([SENTENCE_BREAK])
    corpus = word_ids(tokens, lexicon, mark)
    for pairs in joins:
        firsts, seconds = (words.add([pair[side] for pair in pairs]) for side in (0, 1))
        occur = (words.counts[firsts] > 0) & (words.counts[seconds] > 0)  # few, in a short text
        corpus = joined(corpus, words, firsts[occur], seconds[occur])
    kept, order = WordTable(), _in_first_seen_order(corpus, words)
    word_of = np.full(len(words), -1, np.int32)
    word_of[order] = kept.add(words.words.at(order), words.counts[order])
    return corpus, Lexicon(kept, word_of, np.arange(len(words)) == mark)
