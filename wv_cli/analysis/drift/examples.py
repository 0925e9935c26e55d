"""Passages that show how a word is used in one period, and not in the others."""

import math
import zlib
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.analysis.replicates.reading import PeriodText
from wv_cli.corpus.passages import KeptDocuments
from wv_cli.io.decoding import word_bytes
from wv_cli.kernels.tokens import LINE_END
from wv_cli.runtime.progress import stage
from wv_cli.text.word_table import WordTable, by_id

_LEAST_SAMPLE = 200  # passages for each word and period
_WINDOW = 8


class Example(NamedTuple):
    period: str
    document: str | int  # FILE:NUMBER, or the number alone in a program's list
    text: str


class _Use(NamedTuple):
    number: int  # of its document
    passage: str
    context: frozenset[int]  # the words around it


def _kept(period: PeriodText) -> KeptDocuments:
    assert isinstance(period.documents, KeptDocuments)
    return period.documents


def _sample(period: PeriodText, table: WordTable, wanted: int, size: int) -> list[list[_Use]]:
    """For each of the table's first `wanted` words, up to `size` distinct passages that hold it.

    Those with the lowest checksums are a fair sample, in which a repeated line counts once.
    """
    documents = _kept(period)
    waiting: deque[tuple[int, str]] = deque()

    def passages() -> Iterator[str]:
        for each in documents.all_passages(period.numbers):
            waiting.append(each)
            yield each[1]

    samples: list[dict[int, _Use]] = [{} for _ in range(wanted)]
    limits = np.full(wanted, 2**32)
    for batch in documents.as_documents(passages()).map(lambda batch: batch):
        own = [waiting.popleft() for _ in batch.numbers]
        keys = np.array([zlib.crc32(word_bytes(passage)) for _, passage in own])
        ids = by_id(table.add(batch.words.words))[batch.ids]
        edges = np.flatnonzero(np.append(LINE_END, ids) == LINE_END)
        spots = np.flatnonzero((ids >= 0) & (ids < wanted))
        places = edges.searchsorted(spots, "right") - 1
        is_low = keys[places] < limits[ids[spots]]
        for spot, place in zip(spots[is_low].tolist(), places[is_low].tolist(), strict=True):
            if (key := int(keys[place])) >= limits[word := ids[spot]] or key in samples[word]:
                continue
            near = ids[
                max(spot - _WINDOW, edges[place]) : min(spot + _WINDOW + 1, edges[place + 1])
            ]
            context = frozenset[int](near[(near >= 0) & (near != word)].tolist())
            samples[word][key] = _Use(own[place][0], own[place][1], context)
            if len(samples[word]) > size:
                limits[word] = max(samples[word])
                del samples[word][limits[word]]
    return [sorted(sample.values(), key=lambda use: use.number) for sample in samples]


def _most_telling(own: Sequence[_Use], others: Sequence[_Use], count: int) -> list[_Use]:
    """Those whose contexts are common among a period's own uses, and rare among the others."""
    here, there = (Counter(word for use in uses for word in use.context) for uses in (own, others))
    smoothing = 1 / max(min(len(own), len(others)), 1)
    weights = {  # a passage is no evidence for itself, hence the − 1
        word: math.log(
            ((seen - 1) / len(own) + smoothing) / (there[word] / max(len(others), 1) + smoothing)
        )
        for word, seen in here.items()
    }
    chosen: list[_Use] = []
    left, shown = list(own), set[int]()

    def merit(use: _Use) -> tuple[bool, float]:
        total = sum(map(weights.__getitem__, use.context))
        return use.number not in shown, total / math.sqrt(len(use.context) + 1)

    while left and len(chosen) < count:
        chosen.append(best := max(left, key=merit))
        left.remove(best)
        shown.add(best.number)
        for word in best.context:  # so that the next shows something else
            weights[word] = min(weights[word], weights[word] / 2)
    return chosen


def examples_of(
    words: Sequence[str], shown: NDArray[np.bool_], periods: Sequence[PeriodText], count: int
) -> Iterator[list[Example]]:
    """For each step of each word: if it is `shown`, `count` examples from each period.

    `shown` is (steps, words), and the words that it has come first. One step of a series has only
    its own two periods.
    """
    wanted = int(shown.any(axis=0).sum())
    (table := WordTable()).add(words[:wanted])
    samples = []
    with stage("Finding examples", len(periods), "periods") as advance:
        for period in periods if wanted else ():
            samples.append(_sample(period, table, wanted, max(count, _LEAST_SAMPLE)))
            advance(1)
    span = len(periods) + 1 - len(shown)
    for (word, step), is_shown in np.ndenumerate(shown.T):
        compared, examples = range(step, step + span) if is_shown else (), []
        for own in compared:
            others = [use for other in compared if other != own for use in samples[other][word]]
            name, documents = periods[own].name, _kept(periods[own])
            for use in _most_telling(samples[own][word], others, count):
                [document] = documents.names.of(np.array([use.number]))
                examples.append(Example(name, document, documents.as_written(use.passage)))
        yield examples
