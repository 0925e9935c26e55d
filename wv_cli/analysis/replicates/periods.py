"""The periods of a study, read once into one pool of documents, and samples of that pool."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from wv_cli.analysis.replicates.reading import FEWEST_DOCUMENTS, PeriodText
from wv_cli.corpus.encoded import Data, encode_corpus, require_pairs
from wv_cli.corpus.scan import Scan
from wv_cli.corpus.training_data import vocabulary_rule
from wv_cli.corpus.vocabulary import Vocabulary, choose_vocabulary
from wv_cli.io.paths import input_name
from wv_cli.io.spool import Spool
from wv_cli.kernels.tokens import LINE_END
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log, stage
from wv_cli.runtime.random_streams import stream_key
from wv_cli.runtime.ranges import ranges
from wv_cli.settings.training import Settings
from wv_cli.text.lexicon import Lexicon
from wv_cli.text.word_table import WordTable

Numbers = NDArray[np.intp]

_WORDS_PER_BLOCK = 1 << 18


def _common_vocabulary(periods: Sequence[PeriodText], settings: Settings) -> Vocabulary:
    table = WordTable()
    for period in periods:
        table.add(period.words.words, period.words.counts)
    spaced = periods[0].documents.source.has_whole_tokens
    return vocabulary_rule(settings.min_count, settings.max_vocab, settings.vocab, spaced).words(
        table
    )


def _line_lengths(period: PeriodText, vocabulary: Vocabulary) -> Numbers:
    """How many words of the vocabulary each line has."""
    is_kept, edges, before = vocabulary.ids_of(period.words) >= 0, [np.zeros(1, np.intp)], 0
    for ids in period.ids.blocks():
        kept = np.cumsum(is_kept[ids]) + before
        edges.append(kept[ids == LINE_END])
        before = kept[-1]
    return np.diff(np.concatenate(edges)).astype(np.intp, copy=False)


def _check_documents(count: int, name: str, by_file: bool) -> None:
    if count >= FEWEST_DOCUMENTS:
        return
    fix = "put a document on each line"
    if by_file:
        fix = "a file is one document, so name more files, or give `no_by_file` if each line or "
        fix += "record is one, independent of the others"
    raise DataError(
        f"{name} has too few documents to resample ({count}, and {FEWEST_DOCUMENTS} are needed); "
        + fix
    )


class Periods:
    """A document is a line as the source yields it, or with `by_file` all the lines of a file.

    The pool holds all lines in one random order, so that real periods and their controls differ
    in nothing but their documents. A sample is a list of documents.
    """

    def __init__(self, periods: Sequence[PeriodText], settings: Settings, *, by_file: bool) -> None:
        self.settings = settings
        for period in periods:  # Is any word frequent?
            choose_vocabulary(period.words, settings.min_count, 1, input_name(period.name))
        self.vocabulary = _common_vocabulary(periods, settings)
        spools, lengths, documents = [], [], []  # the last two for each line that has words
        self._firsts = [0]  # the first document of each period
        for period in periods:
            name, own = input_name(period.name), _line_lengths(period, self.vocabulary)
            scanned = Scan.of_words(period.ids, Lexicon.unchanged(period.words), settings.threads)
            corpus = encode_corpus(scanned, self.vocabulary)
            require_pairs(len(corpus), corpus.sentences, name)
            units = period.numbers[np.flatnonzero(own)]
            units = period.documents.names.files_of(units) if by_file else units
            opens = np.diff(units, prepend=-1) > 0
            _check_documents(count := int(opens.sum()), name, by_file)
            log.info(
                f"{name}: {len(corpus):,} words in {count:,} {'files' if by_file else 'documents'}"
            )
            spools.append(corpus.spool)
            lengths.append(own[own > 0])
            documents.append(np.cumsum(opens) + (self._firsts[-1] - 1))
            self._firsts.append(self._firsts[-1] + count)
        self.sizes = list(map(len, spools))
        self._pool_lines(spools, np.concatenate(lengths), np.concatenate(documents))

    def _pool_lines(self, spools: Sequence[Spool], lengths: Numbers, documents: Numbers) -> None:
        generator = np.random.default_rng(stream_key(self.settings.seed, "pool"))
        order = generator.permutation(len(lengths))
        self._documents, self._document_sizes = documents[order], np.bincount(documents, lengths)
        self._edges = np.concatenate(([0], np.cumsum(lengths[order])))
        cuts = np.searchsorted(self._edges, np.arange(0, self._edges[-1], _WORDS_PER_BLOCK))
        self._blocks = list(pairwise(np.union1d(cuts, [len(order)]).tolist()))
        self._pool = Spool(self.settings.temp_dir)
        ends, offsets = np.cumsum(lengths), np.cumsum([0, *self.sizes])
        with stage("Shuffling", sum(self.sizes)) as advance:
            for first, stop in self._blocks:
                lines = order[first:stop]
                periods = np.searchsorted(offsets, ends[lines]) - 1
                stops = ends[lines] - offsets[periods]
                places = np.column_stack((periods, stops - lengths[lines], stops)).tolist()
                ids = np.concatenate([spools[period].read(a, b) for period, a, b in places])
                self._pool.append(ids)
                advance(len(ids))

    def real(self, period: int, key: int) -> Numbers:
        """Return the period's own documents."""
        return np.arange(self._firsts[period], self._firsts[period + 1])

    def resampled(self, period: int, key: int) -> Numbers:
        """Draw as many documents as the period has, from its own and with replacement."""
        own = self.real(period, key)
        return np.random.default_rng([key, period]).choice(own, len(own))

    def shuffled(self, period: int, key: int) -> Numbers:
        """Deal out all documents anew, to each period by its size, and return this one's."""
        order = np.random.default_rng(key).permutation(len(self._document_sizes))
        sizes = self._document_sizes[order]
        cuts = np.searchsorted(np.cumsum(sizes) - sizes / 2, np.cumsum([0, *self.sizes]))
        # Beside a huge document, a small period must still get one.
        steps = np.arange(len(cuts))
        cuts = np.maximum.accumulate(np.minimum(cuts - steps, len(order) - steps[-1])) + steps
        return order[cuts[period] : cuts[period + 1]]

    def corpus_of(self, documents: Numbers, key: int) -> Data:
        """Copy these documents, as often as they are named, to a spool of their own."""
        copies = np.bincount(documents, minlength=len(self._document_sizes))
        generator, edges = np.random.default_rng(key), self._edges
        spool, counts = Spool(self.settings.temp_dir), np.zeros(len(self.vocabulary), np.int64)
        for first, stop in self._blocks:
            lines = np.repeat(np.arange(first, stop), copies[self._documents[first:stop]])
            generator.shuffle(lines)  # so that copies do not follow each other
            places = ranges(edges[lines] - edges[first], edges[lines + 1] - edges[lines])
            ids = self._pool.read(int(edges[first]), int(edges[stop]))[places]
            np.add.at(counts, np.maximum(ids, ~ids), 1)
            spool.append(ids)
        vocabulary = Vocabulary(self.vocabulary.words, counts)
        return Data(vocabulary, vocabulary, spool)
