"""Reading (word, context[, count]) rows into ids on disk."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.encoded import Data
from wv_cli.corpus.fingerprint import Fingerprint
from wv_cli.corpus.scan import warn_of_overlong
from wv_cli.corpus.sources.pairs import ROW_FORMAT
from wv_cli.corpus.sources.shards import Part
from wv_cli.corpus.sources.source import Source
from wv_cli.corpus.vocabulary import Vocabulary, VocabularyRule
from wv_cli.io.numbers import number_in
from wv_cli.io.paths import input_name
from wv_cli.io.spool import Spool
from wv_cli.kernels.tokens import LINE_END, NOTHING
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log, stage
from wv_cli.text.lexicon import Lexicon
from wv_cli.text.tokenizer import LONGEST_TOKEN
from wv_cli.text.word_table import WordTable

PAIR = np.dtype([("word", np.int32), ("context", np.int32), ("count", np.float64)])
LARGEST_COUNT = 1e15


@dataclass(frozen=True)
class PairRows(Data):
    """The spool holds rows of PAIR. A pair may come more than once."""

    weighted: bool  # whether any count is other than 1


def _parse_count(token: str) -> float:
    count = number_in(token, ".")
    return count if 0 <= count <= LARGEST_COUNT else math.nan


def _counts_of(tokens: NDArray[np.int32], table: WordTable) -> NDArray[np.float64]:
    distinct, places = np.unique(tokens, return_inverse=True)
    return np.array(list(map(_parse_count, table.words.at(distinct))), np.float64)[places]


def _rows_of(
    part: Part, source: Source, tokens: WordTable, overlong: list[int]
) -> Iterator[tuple[bytes, NDArray[np.void]]]:
    (place, blocks), lines_before = part, 0
    path = source.name_of(place)
    for block in blocks:
        ids = tokens.count(
            block, source.separators, lambda token: overlong.append(len(token)), LONGEST_TOKEN
        )
        ends = np.flatnonzero(ids == LINE_END)
        fields = np.diff(ends, prepend=-1) - 1
        filled = np.flatnonzero(fields)
        firsts, fields = (ends - fields)[filled], fields[filled]
        rows = np.zeros(len(filled), PAIR)
        rows["word"], rows["context"], rows["count"] = ids[firsts], ids[firsts + 1], 1
        counted = np.flatnonzero(fields == 3)
        rows["count"][counted] = _counts_of(ids[firsts[counted] + 2].clip(0), tokens)
        wrong = (fields < 2) | (fields > 3) | np.isnan(rows["count"])
        if wrong.any():
            bad = int(wrong.argmax())
            found = tokens.words.at(ids[firsts[bad] : firsts[bad] + fields[bad]][:6].clip(0))
            a_count = (
                "a count from 0 to 1e15, written as 1670 or 0.5 (see `columns`; a "
                "first row of names "
                "needs `header`)"
            )
            raise DataError(
                f"{input_name(path)}, line {lines_before + filled[bad] + 1}: "
                f"expected {a_count if fields[bad] == 3 else ROW_FORMAT}; found {list(found)}"
            )
        lines_before += len(ends)
        yield block, rows[(rows["count"] > 0) & (rows["word"] >= 0) & (rows["context"] >= 0)]


def _totals(spool: Spool, role: str, lexicon: Lexicon) -> NDArray[np.int64]:
    totals = np.zeros(
        len(lexicon.words) - NOTHING
    )  # the last collect what the text options removed
    for rows in spool.blocks():
        np.add.at(totals, lexicon.word_of[rows[role]], rows["count"])
    return np.ceil(totals[:NOTHING]).clip(max=2**62).astype(np.int64)


def _say_contexts_are_apart(apart: int, contexts: int) -> None:
    (log.warning if apart < contexts else log.info)(
        f"{apart:,} of {contexts:,} contexts are never words, so they get no word vector; "
        "for a graph, list each edge both ways, or train on walks"
    )


def _vocabularies(
    spool: Spool, lexicon: Lexicon, rule: VocabularyRule
) -> tuple[Vocabulary, Vocabulary]:
    table = lexicon.words
    as_word, as_context = _totals(spool, "word", lexicon), _totals(spool, "context", lexicon)
    table.counts[:] = as_context
    contexts = rule.contexts(table)
    is_context = contexts.ids_of(table)[: len(as_word)] >= 0
    shared = as_word[is_context & (as_context > 0)].all()
    table.counts[: len(as_word)] = (
        np.maximum(as_word, as_context * is_context) if shared else as_word
    )
    if not shared:
        _say_contexts_are_apart(int(np.count_nonzero(is_context & (as_word == 0))), len(contexts))
    vocabulary = rule.words(table)
    if shared:
        places = table.add(vocabulary.words)
        as_context = np.pad(as_context, (0, len(table) - len(as_context)))
        contexts = Vocabulary(vocabulary.words, as_context[places])
    return vocabulary, contexts


def _scan(source: Source) -> tuple[Spool, Lexicon, Fingerprint]:
    spool, tokens = Spool(source.options.temp_dir, PAIR), WordTable()
    overlong: list[int] = []
    text = Fingerprint()
    with stage("Reading", unit="rows") as advance:
        for part in source.all_parts():
            for block, rows in _rows_of(part, source, tokens, overlong):
                text = text.with_block(block)
                spool.append(rows)
                advance(len(rows))
    warn_of_overlong(len(overlong))
    return spool, source.tokenizer.lexicon(tokens), text


def _encode(spool: Spool, lexicon: Lexicon, words: Vocabulary, contexts: Vocabulary) -> PairRows:
    word_of = words.ids_of(lexicon.words)[lexicon.word_of]
    context_of = contexts.ids_of(lexicon.words)[lexicon.word_of]
    size, weighted, absent = 0, False, np.ones(len(words), np.bool_)
    for rows in spool.blocks():
        rows["word"], rows["context"] = word_of[rows["word"]], context_of[rows["context"]]
        known = rows[(rows["word"] >= 0) & (rows["context"] >= 0)]
        spool.write(size, known)
        size += len(known)
        for role in ("word", "context") if contexts.words is words.words else ("word",):
            absent[known[role]] = False
        weighted |= bool((known["count"] != 1).any())
    if dropped := len(spool) - size:
        log.info(f"left out {dropped:,} of {len(spool):,} rows; `min_count` and `max_vocab` decide")
    spool.arrange([(0, size)])
    if size == 0:
        raise DataError(
            "no row has both its word and its context in the vocabulary; lower `min_count`"
        )
    return PairRows(words, contexts, spool, weighted, absent=absent)


def read_pair_rows(source: Source, rule: VocabularyRule) -> PairRows:
    """A word's count is the sum of its rows' counts, rounded up."""
    spool, lexicon, text = _scan(source)
    rows = _encode(spool, lexicon, *(rule.fixed or _vocabularies(spool, lexicon, rule)))
    return replace(rows, text=text)
