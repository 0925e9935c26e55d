"""Training that gives fastText's own kind of model, from its settings and its kind of text."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.examples import Examples
from wv_cli.corpus.fasttext_text import FastTextText
from wv_cli.corpus.scan import Scan
from wv_cli.corpus.vocabulary import Vocabulary, choose_vocabulary, require_words
from wv_cli.formats.fasttext_classifier import tables_of, text_rule_of
from wv_cli.formats.parsing.fasttext_layout import (
    CBOW,
    NEGATIVES,
    ONE_VS_ALL,
    SOFTMAX,
    TREE,
    VERSION,
    Arguments,
    Stored,
)
from wv_cli.formats.reading import read_vectors
from wv_cli.models.classifier import ExampleBags
from wv_cli.runtime.errors import DataError, NoPairs
from wv_cli.runtime.machine import require_memory
from wv_cli.runtime.progress import log
from wv_cli.runtime.workers import Ranks
from wv_cli.settings.declarations import checked
from wv_cli.settings.training import Settings
from wv_cli.training.classifier.fasttext_shape import Pretrained, train_in_shape
from wv_cli.training.run import Run
from wv_cli.vectors.classifier import END_OF_LINE
from wv_cli.vectors.model import Model
from wv_cli.vectors.rows import Floats, dense

OnRead = Callable[[int, int, int], object]  # gets the numbers of tokens, words and labels


class Job(NamedTuple):
    """What training needs, besides the `Arguments` that a file stores."""

    path: str
    prefix: str  # of the labels
    threads: int
    seed: int = 0
    rate: float = 0.05
    min_label_count: int = 0
    pretrained: str = ""  # the path of vectors to start from
    on_read: OnRead = lambda *_: None

    def source(self) -> FastTextText:
        return FastTextText(self.path, self.prefix, self.min_label_count, self.threads)


def _pretrained(job: Job, size: int) -> Model | None:
    if not job.pretrained:
        return None
    vectors = read_vectors(job.pretrained)[0]
    if vectors.size != size:
        raise DataError(
            f"Dimension of pretrained vectors ({vectors.size}) does not match dimension ({size})!"
        )
    return Model(vectors.words, dense(vectors.matrix))


def _with_all_buckets(
    own: Floats, buckets: NDArray[np.int32], rows: Floats, count: int, constant: float = 0
) -> Floats:
    """Return the words' rows and then `count` more, of which those that were not trained are 0."""
    shape = len(own) + count, own.shape[1]
    require_memory(4 * shape[0] * shape[1], "the model", "lower `buckets` or `size`")
    inputs = np.zeros(shape, np.float32)
    if constant:
        inputs[:, -1] = constant
    inputs[: len(own)], inputs[len(own) + buckets] = own, rows
    return inputs


def _learner_settings(given: Arguments, job: Job) -> dict[str, Any]:
    return checked(Settings, {"size": given.size, "threads": job.threads, "seed": job.seed})


def _words_of_texts(scanned: Scan, given: Arguments, start: Model | None) -> Vocabulary:
    """The frequent words, those that have pretrained vectors, and always that for a line's end."""
    table = scanned.lexicon.words
    if not (start or text_rule_of(given).buckets):  # Without n-grams, some word must count.
        choose_vocabulary(table, given.min_count, None)
    require_words(table)
    ids = np.flatnonzero(table.counts >= max(given.min_count, 1)).astype(np.int32)
    more = table.add([END_OF_LINE, *(start.words if start else ())])
    ids = np.union1d(ids, more[more >= 0])
    ids = ids[np.argsort(-table.counts[ids], kind="stable")]
    return Vocabulary(list(table.words.at(ids)), np.maximum(table.counts[ids], 1))


def train_classifier(given: Arguments, job: Job) -> Stored:
    """The loss is one-vs-all if that was asked for, and else softmax."""
    settings, start = _learner_settings(given, job), _pretrained(job, given.size)
    scanned = (source := job.source()).scan_whole_tokens()
    labels = source.tokenizer.labels
    if start:
        rows = [row for row, word in enumerate(start.words) if not word.startswith(job.prefix)]
        start = Model([start.words[row] for row in rows], start.w[rows])
    words = _words_of_texts(scanned, given, start)
    job.on_read(source.tokenizer.total, len(words), len(labels))
    data = source.examples(scanned, labels, job.seed)
    data = replace(data, vocabulary=words, contexts=words, one_vs_all=given.loss == ONE_VS_ALL)
    first = None
    if start:
        row_of = {word: row for row, word in enumerate(words.words)}
        known = [row for row, word in enumerate(start.words) if word in row_of]
        first = Pretrained(np.array([row_of[start.words[row]] for row in known]), start.w[known])
    tables = train_in_shape(data, text_rule_of(given), settings, first)
    assert tables.kept is not None
    own, trained = np.split(tables.inputs, [len(words)])
    constant = tables.constant if data.one_vs_all else 0
    return Stored(
        VERSION,
        given._replace(loss=ONE_VS_ALL if data.one_vs_all else SOFTMAX),
        list(words.words),
        list(labels.words),
        np.append(words.counts, labels.counts),
        None,
        _with_all_buckets(own, tables.kept, trained, given.buckets, constant),
        np.ascontiguousarray(tables.outputs),
        source.tokenizer.total,
    )


def _examples_for(stored: Stored, job: Job) -> Examples:
    """Return the job's texts, with the words, buckets and labels of a classifier."""
    count, scanned = len(stored.words), (source := job.source()).scan_whole_tokens()
    data = source.examples(scanned, Vocabulary(stored.labels, stored.counts[count:]), job.seed)
    words = Vocabulary(stored.words, np.maximum(stored.counts[:count], 1))
    one_vs_all = stored.arguments.loss in (ONE_VS_ALL, NEGATIVES)
    return replace(
        data, vocabulary=words, contexts=words, buckets=stored.kept, one_vs_all=one_vs_all
    )


def row_uses(stored: Stored, job: Job) -> NDArray[np.int64]:
    """Return how often each of a classifier's rows occurs in the job's texts."""
    return ExampleBags(_examples_for(stored, job), tables_of(stored).rule).uses()


def retrained(stored: Stored, job: Job) -> Stored:
    """Train a pruned classifier afresh, with only the rows that it has left."""
    if END_OF_LINE not in stored.words:
        raise DataError(f"a model without the word {END_OF_LINE} cannot be retrained")
    data, given = _examples_for(stored, job), stored.arguments
    tables = train_in_shape(data, tables_of(stored).rule, _learner_settings(given, job))
    return stored._replace(
        arguments=given._replace(loss=ONE_VS_ALL if data.one_vs_all else SOFTMAX),
        inputs=np.ascontiguousarray(tables.inputs),
        outputs=np.ascontiguousarray(tables.outputs),
    )


def _trained_vectors(given: Arguments, job: Job, source: FastTextText) -> Model:
    rule, has_tree = text_rule_of(given), given.loss == TREE
    settings = _learner_settings(given, job) | checked(
        Settings,
        {
            "model": "cbow" if given.model == CBOW else "sgns",
            "window": given.window,
            "epochs": given.epochs,
            "min_count": given.min_count,
            "negative": 0 if has_tree else given.negative,
            "hs": has_tree,
            "alpha": job.rate,
            "min_alpha": 0.0,
            "sample": min(given.sample, 1),
        },
    )
    if start := _pretrained(job, given.size):
        settings["init"] = start
    data = Run(settings, Ranks()).read(source)
    words = data.vocabulary.words
    job.on_read(source.tokenizer.total, len(words), len(source.tokenizer.labels))
    if rule.max_n and any(len(word) + 2 >= rule.min_n and word != END_OF_LINE for word in words):
        ngrams = {"subwords": True, **{n: getattr(rule, n) for n in ("min_n", "max_n", "buckets")}}
        settings |= checked(Settings, ngrams)
    return Run(settings, Ranks()).train(data)


def train_vectors(given: Arguments, job: Job) -> Stored:
    """The loss is the hierarchical softmax if that was asked for, and else negative sampling."""
    try:
        model = _trained_vectors(given, job, source := job.source())
    except NoPairs:
        log.warning("subsampling left nothing of so short a text, so all of its words are used")
        model = _trained_vectors(given._replace(sample=1), job, source := job.source())
    words, labels, own = list(model.w_words), source.tokenizer.labels, dense(model.w)
    buckets, trained = np.zeros(0, np.int32), own[:0]
    if subwords := model.subwords:
        assert subwords.buckets is not None
        own, buckets, trained = subwords.own_rows(words, own), subwords.buckets, subwords.rows
    outputs = np.zeros(own.shape, np.float32)
    learned = model.extra["nodes"] if model.c is None else model.c
    outputs[: len(learned)] = learned
    assert model.w_counts is not None
    return Stored(
        VERSION,
        given._replace(loss=TREE if given.loss == TREE else NEGATIVES),
        words,
        list(labels.words),
        np.append(np.maximum(model.w_counts, 1), labels.counts),
        None,
        _with_all_buckets(own, buckets, trained, given.buckets),
        outputs,
        source.tokenizer.total,
    )
