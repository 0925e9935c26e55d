"""From a source to training data. Each rank spools its own shards, and all agree on the words."""

from dataclasses import replace
from functools import partial

import numpy as np

from wv_cli.corpus.encoded import Data, encode_corpus, require_pairs
from wv_cli.corpus.pair_rows import read_pair_rows
from wv_cli.corpus.scan import Scan, scan
from wv_cli.corpus.sources.source import Source
from wv_cli.corpus.vocabulary import Vocabulary, VocabularyRule, choose_vocabulary
from wv_cli.corpus.vocabulary_file import read_vocabulary_file
from wv_cli.io.paths import StrPath, input_name
from wv_cli.kernels.tokens import PAIRED, SEEN
from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import some_of
from wv_cli.runtime.workers import Ranks
from wv_cli.text.word_table import WordTable


def vocabulary_rule(
    min_count: int, max_vocab: int | None = None, path: StrPath | None = None, spaced: bool = False
) -> VocabularyRule:
    """Choose by the counts of the corpus, or else by those of the vocabulary file at `path`.

    Its words may hold spaces if they are `spaced`.
    """
    choose = partial(choose_vocabulary, min_count=min_count, max_vocab=max_vocab)
    if path is None:
        return VocabularyRule(choose, choose)
    listed = choose(read_vocabulary_file(path, spaced=spaced), place=input_name(path))

    def choose_listed(table: WordTable) -> Vocabulary:
        ids = table.add(listed.words)
        if absent := int((table.counts[ids] == 0).sum()):
            log.warning(
                f"the corpus lacks {absent:,} of the words in `vocab`, which get zero vectors"
            )
        return listed

    return VocabularyRule(choose_listed, lambda _: listed)


def _words_of_all(scanned: Scan, ranks: Ranks) -> WordTable:
    """Return the words of all ranks, to the leader.

    Merged in corpus order, so that counts and ties are those of one reader.
    """
    words = scanned.lexicon.words
    if ranks.size == 1:
        return words
    first_seen, first = [], 0
    for place, stop in scanned.words_so_far:
        if stop > first:
            first_seen.append((place, "\n".join(words.words[first:stop]), words.counts[first:stop]))
            first = stop
    received = ranks.exchange([first_seen] + [[]] * (ranks.size - 1))
    table = WordTable()
    for _, joined, counts in sorted((s for rank in received for s in rank), key=lambda s: s[0]):
        table.add(joined.split("\n"), counts)
    return table


def _say_what_is_left_out(table: WordTable, kept: int, counted: int | None) -> None:
    """`counted` tokens are among a log's successors, if those keep rare items."""
    tokens = int(table.counts.sum())
    if counted is None and tokens > kept:
        log.info(
            f"left out {tokens - kept:,} of {tokens:,} tokens, whose words are not in the "
            "vocabulary; `min_count` and `max_vocab` decide"
        )
    if counted is not None and counted > kept:
        log.info(
            f"{counted - kept:,} of {tokens:,} tokens get no vector, but their rare items can be "
            "asked and offered; `min_count` keeps them out"
        )


def _say_what_stands_alone(alone: list[str], is_log: bool) -> None:
    if alone and is_log:  # where sessions of one item are usual
        log.info(f"{len(alone):,} of the items are only ever alone in a session ({some_of(alone)})")
    elif alone:
        log.warning(
            f"{len(alone):,} of the words only ever stand alone on a line, so nothing is learned "
            f"about them ({some_of(alone)}); put a sentence on each line, or lower `min_count`"
        )


def read_data(
    source: Source, rule: VocabularyRule, ranks: Ranks | None = None, name: str = "the corpus"
) -> Data:
    if source.lists_pairs:
        return read_pair_rows(source, rule)
    ranks = ranks or Ranks()
    scanned = scan(source, ranks)
    table, vocabulary = _words_of_all(scanned, ranks), None
    if ranks.leads:
        vocabulary = rule.fixed[0] if rule.fixed else rule.words(table)
    vocabulary = ranks.gather(vocabulary)[0]
    assert vocabulary is not None
    unabridged = None
    if rule.keeps_rest:
        whole = ranks.gather(vocabulary.and_rest_of(table) if ranks.leads else vocabulary)[0]
        unabridged = encode_corpus(scanned.copy(), whole)
    corpus = replace(encode_corpus(scanned, vocabulary), unabridged=unabridged)
    words, sentences = np.sum(ranks.gather((len(corpus), corpus.sentences)), axis=0).tolist()
    company = np.max(ranks.gather(corpus.company), axis=0)
    if ranks.leads:
        require_pairs(words, sentences, name)
    counted = None if unabridged is None else sum(ranks.gather(len(unabridged)))
    if ranks.leads and not rule.fixed:
        _say_what_is_left_out(table, words, counted)
        alone = np.flatnonzero(company[:, SEEN] & ~company[:, PAIRED]).tolist()
        _say_what_stands_alone([vocabulary.words[i] for i in alone], source.options.reads_items)
    ranks.gather(None)  # nobody goes on until the leader has found the corpus usable
    return replace(corpus, absent=~company.any(axis=1))
