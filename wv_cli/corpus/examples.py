"""A classifier's training data: labelled texts on disk, in a random order.

Files are often sorted by label. So the texts are dealt at random onto piles, each of which is small
enough to be shuffled in memory.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.documents import Batch
from wv_cli.corpus.encoded import Data
from wv_cli.corpus.fingerprint import Fingerprint
from wv_cli.corpus.labelled import LabelledDocuments
from wv_cli.corpus.sources.texts import Texts
from wv_cli.corpus.vocabulary import Vocabulary, require_words
from wv_cli.io.spool import Spool
from wv_cli.kernels.tokens import LINE_END, NOTHING
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log, stage
from wv_cli.runtime.random_streams import stream_key
from wv_cli.runtime.wording import some_of
from wv_cli.settings.reading import LABEL_PREFIX
from wv_cli.text.word_table import Ids, WordTable, by_id

FIRST_LABEL = NOTHING - 1  # label i has the id FIRST_LABEL - i
_IDS_PER_PILE = 1 << 21
_MOST_SINGLE = 0.9  # of the texts may have a label that no other has


@dataclass(frozen=True)
class Examples(Data):
    """The spool holds each text's labels, its ids in `tokens`, and LINE_END.

    `vocabulary` has the tokens that get a row of their own, once that is settled.
    """

    tokens: WordTable
    labels: Vocabulary  # with how many texts have each
    starts: Spool  # of each text, and the end

    @property
    def count(self) -> int:
        return len(self.starts) - 1

    @property
    def has_several_labels(self) -> bool:
        return int(self.labels.counts.sum()) > self.count

    def read(self, first: int, stop: int) -> Ids:
        return self.spool.read(*(int(self.starts.read(at, at + 1)[0]) for at in (first, stop)))


def _lengths(ids: Ids) -> NDArray[np.intp]:
    return np.diff(np.flatnonzero(ids == LINE_END), prepend=-1)


def _reordered(ids: Ids, lengths: NDArray[np.intp], order: NDArray[Any]) -> Ids:
    shifts = lengths.cumsum()[order] - lengths[order].cumsum()
    reordered: Ids = ids[np.arange(len(ids)) + shifts.repeat(lengths[order])]
    return reordered


def _whole_texts(spool: Spool) -> Iterator[Ids]:
    rest = np.zeros(0, np.int32)
    for block in spool.blocks(_IDS_PER_PILE):
        ids = np.concatenate((rest, block))
        whole, rest = np.split(ids, [_lengths(ids).sum()])
        yield whole


def _piles(spool: Spool, random: np.random.Generator) -> Iterator[Ids]:
    """Deal the texts, in place."""
    count, cuts, at = -(-len(spool) // _IDS_PER_PILE), [], 0
    for ids in _whole_texts(spool):
        lengths = _lengths(ids)
        piles = random.integers(count, size=len(lengths))
        spool.write(at, _reordered(ids, lengths, np.argsort(piles, kind="stable")))
        sizes = np.bincount(piles, lengths, count).astype(np.int64)
        cuts.append(at + np.append(0, sizes.cumsum()))
        at += len(ids)
    for starts, stops in pairwise(np.transpose(cuts).tolist()):
        yield np.concatenate(list(map(spool.read, starts, stops)))


def _shuffled(spool: Spool, label_ranks: NDArray[np.intp], seed: int) -> tuple[Spool, Spool]:
    """The texts, with their labels numbered by rank; and where each starts."""
    random = np.random.default_rng(stream_key(seed, "examples"))
    texts, starts = Spool(spool.folder), Spool(spool.folder, np.int64)
    starts.append(np.zeros(1))
    for ids in _piles(spool, random):
        is_label = ids <= FIRST_LABEL
        ids[is_label] = FIRST_LABEL - label_ranks[FIRST_LABEL - ids[is_label]]
        order = random.permutation(len(lengths := _lengths(ids)))
        starts.append(texts.append(_reordered(ids, lengths, order)) + lengths[order].cumsum())
    return texts, starts


class _Collector:
    def __init__(self, spool: Spool) -> None:
        self.spool, self.tokens, self.text = spool, WordTable(), Fingerprint()
        self.ids: dict[str, int] = {}  # of the labels
        self.counts, self.labelled, self.unlabelled = Counter[int](), 0, 0

    def add(self, batch: Batch) -> None:
        names, documents, places = batch.labels or ([], *np.zeros((2, 0), np.intp))
        own = np.array([self.ids.setdefault(name, len(self.ids)) for name in names], np.int32)
        self.counts.update(dict(zip(own.tolist(), np.bincount(places).tolist(), strict=True)))
        lengths = _lengths(batch.ids)
        has_label = np.bincount(documents, minlength=len(lengths)) > 0
        self.labelled += int(has_label.sum())
        self.unlabelled += int((~has_label & (lengths > 1)).sum())
        ids, lengths = batch.ids[has_label.repeat(lengths)], lengths * has_label
        counts = np.bincount(ids[ids >= 0], minlength=len(batch.words))
        ids = by_id(self.tokens.add(batch.words.words, counts))[ids]
        firsts = (lengths.cumsum() - lengths)[documents]
        self.spool.append(np.insert(ids, firsts, FIRST_LABEL - own[places]))
        self.text = self.text.with_block(batch.text)


def _check_labels(labels: Vocabulary, texts: int, field: str | None) -> None:
    if not texts:
        raise DataError(
            f"no record has a label in its field '{field}'; check `label`"
            if field
            else f"no line has a label; begin each with {LABEL_PREFIX}NAME, or for records name "
            "`field` and `label`"
        )
    if len(labels) == 1:
        raise DataError(
            f"the only label is '{labels.words[0][:60]}'; a classifier needs texts of at least two"
        )
    if texts >= 1000 and (labels.counts == 1).sum() > _MOST_SINGLE * texts:
        raise DataError(
            f"nearly every text has a label of its own, such as '{labels.words[-1][:60]}', so "
            "there is nothing to learn; check that `label` and `field` name the right fields"
        )
    folded = Counter(map(str.casefold, labels.words))
    if alike := [name for name in labels.words if folded[name.casefold()] > 1]:
        alike.sort(key=str.casefold)
        log.warning(f"some labels differ only in case, and stay apart: {some_of(alike)}")


def read_examples(source: Texts, field: str | None, seed: int) -> Examples:
    """Those with a label, which records have in `field`."""
    found = _Collector(Spool(source.options.temp_dir))
    with stage("Reading") as advance:
        for batch in LabelledDocuments(source, field).map(lambda batch: batch):
            found.add(batch)
            advance(len(batch.ids))
    counts, names = np.array(list(found.counts.values()), np.int64), list(found.ids)
    order = np.argsort(-counts, kind="stable")
    labels = Vocabulary([names[at] for at in order], counts[order])
    _check_labels(labels, found.labelled, field)
    require_words(found.tokens)
    if found.unlabelled:
        kind, total = "records" if field else "lines", found.labelled + found.unlabelled
        log.warning(f"left out {found.unlabelled:,} of {total:,} {kind}, which have no label")
    spool, starts = _shuffled(found.spool, np.argsort(order), seed)
    words = Vocabulary(found.tokens.words, found.tokens.counts)
    return Examples(words, words, spool, found.tokens, labels, starts, text=found.text)
