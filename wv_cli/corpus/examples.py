"""A classifier's training data: labelled texts on disk, in a random order.

Files are often sorted by label. So the texts are dealt at random onto piles, each of which is small
enough to be shuffled in memory. They are also cut into parts, to be held out. A text's part follows
from its words, since a copy of it in training would make it an easy test.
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
from wv_cli.runtime.ranges import ranges
from wv_cli.runtime.wording import some_of
from wv_cli.settings.reading import LABEL_PREFIX
from wv_cli.text.word_table import Ids, WordTable, by_id

FIRST_LABEL = NOTHING - 1  # label i has the id FIRST_LABEL - i
_IDS_PER_PILE = 1 << 21
_FEW_TEXTS, _FEW_IDS = 1000, 50_000
EVEN_PARTS = 13  # of so few; of more, there is a small part and the rest
_MOST_HELD_OUT, _SHARE_HELD_OUT = 1500, 0.2  # of the distinct texts
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Examples(Data):
    """The spool holds each text's labels, its ids in `tokens`, and LINE_END.

    `vocabulary` has the tokens that get a row of their own, once that is settled.
    """

    tokens: WordTable
    labels: Vocabulary  # with how many texts have each
    starts: Spool  # of each text, and the end
    parts: list[range]  # of the texts; none is empty
    is_few: bool
    without_labels: int  # texts to which no label applies

    @property
    def count(self) -> int:
        return len(self.starts) - 1

    @property
    def is_multi_label(self) -> bool:
        """Whether any text has several labels, or none."""
        return self.without_labels > 0 or int(self.labels.counts.sum()) > self.count

    def read(self, first: int, stop: int) -> Ids:
        return self.spool.read(*(int(self.starts.read(at, at + 1)[0]) for at in (first, stop)))


def _lengths(ids: Ids) -> NDArray[np.intp]:
    return np.diff(np.flatnonzero(ids == LINE_END), prepend=-1)


def text_keys(ids: Ids, seed: int = 0) -> NDArray[np.uint64]:
    """For each text a hash of its words, in any order."""
    codes = (ids.astype(np.uint64) + np.uint64(stream_key(seed, "texts"))) * _SCRAMBLE
    codes = (codes ^ codes >> np.uint64(29)) * _SCRAMBLE
    codes = (codes ^ codes >> np.uint64(32)) * (ids > FIRST_LABEL)
    keys: NDArray[np.uint64] = np.diff(codes.cumsum()[ids == LINE_END], prepend=np.uint64(0))
    return keys


def _reordered(ids: Ids, lengths: NDArray[np.intp], order: NDArray[Any]) -> Ids:
    starts = lengths.cumsum() - lengths
    return ids[ranges(starts[order], lengths[order])]


def _whole_texts(spool: Spool) -> Iterator[Ids]:
    rest = np.zeros(0, np.int32)
    for block in spool.blocks(_IDS_PER_PILE):
        ids = np.concatenate((rest, block))
        whole, rest = np.split(ids, [_lengths(ids).sum()])
        yield whole


def _first_keys(lowest: NDArray[np.uint64], is_few: bool) -> NDArray[np.uint64]:
    """Of each part but the first, from the lowest keys of all texts."""
    if not is_few:
        return lowest[[min(max(int(_SHARE_HELD_OUT * len(lowest)), 1), _MOST_HELD_OUT)]]
    count = min(EVEN_PARTS, len(lowest))
    return lowest.take(len(lowest) * np.arange(1, count) // count)


def _piles(
    spool: Spool, first_keys: NDArray[np.uint64], seed: int, random: np.random.Generator
) -> Iterator[tuple[int, Ids]]:
    """Deal the texts, in place. Gives each pile with its part, in the order of those."""
    count, cuts, at = -(-len(spool) // _IDS_PER_PILE), [], 0
    for ids in _whole_texts(spool):
        lengths, parts = _lengths(ids), first_keys.searchsorted(text_keys(ids, seed), "right")
        piles = parts * count + random.integers(count, size=len(lengths))
        spool.write(at, _reordered(ids, lengths, np.argsort(piles, kind="stable")))
        sizes = np.bincount(piles, lengths, (len(first_keys) + 1) * count).astype(np.int64)
        cuts.append(at + np.append(0, sizes.cumsum()))
        at += len(ids)
    for pile, (starts, stops) in enumerate(pairwise(np.transpose(cuts).tolist())):
        yield pile // count, np.concatenate(list(map(spool.read, starts, stops)))


def _shuffled(
    spool: Spool, label_ranks: NDArray[np.intp], first_keys: NDArray[np.uint64], seed: int
) -> tuple[Spool, Spool, list[range]]:
    """The texts, with their labels numbered by rank; where each starts; and the parts."""
    random = np.random.default_rng(stream_key(seed, "examples"))
    texts, starts, ends = Spool(spool.folder), Spool(spool.folder, np.int64), {}
    starts.append(np.zeros(1))
    for part, ids in _piles(spool, first_keys, seed, random):
        is_label = ids <= FIRST_LABEL
        ids[is_label] = FIRST_LABEL - label_ranks[FIRST_LABEL - ids[is_label]]
        order = random.permutation(len(lengths := _lengths(ids)))
        starts.append(texts.append(_reordered(ids, lengths, order)) + lengths[order].cumsum())
        ends[part] = len(starts) - 1
    return texts, starts, [range(*edges) for edges in pairwise([0, *ends.values()])]


def _distinct(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Ascending. `np.unique` may hash them first, which takes far longer."""
    keys = np.sort(keys)
    return np.append(keys[:1], keys[1:][keys[1:] != keys[:-1]])


class _Collector:
    def __init__(self, spool: Spool, seed: int) -> None:
        self._seed, self.lowest_keys = seed, np.zeros(0, np.uint64)
        self.spool, self.tokens, self.text = spool, WordTable(), Fingerprint()
        self.ids: dict[str, int] = {}  # of the labels
        self.counts, self.labelled, self.unlabelled = Counter[int](), 0, 0
        self.without_labels = 0  # of the labelled texts, those to which no label applies

    def add(self, batch: Batch) -> None:
        lengths, has_text = _lengths(batch.ids), batch.has_text
        if batch.labels is None:
            self.unlabelled += int((lengths > 1).sum())
            self.text = self.text.with_block(batch.text)
            return
        names, documents, places, is_labelled = batch.labels
        has_label = is_labelled & has_text
        documents, places = documents[has_text[documents]], places[has_text[documents]]
        own, uses = np.zeros(len(names), np.int32), np.bincount(places, minlength=len(names))
        for place in np.flatnonzero(uses).tolist():
            own[place] = label = self.ids.setdefault(names[place], len(self.ids))
            self.counts[label] += int(uses[place])
        self.labelled += int(has_label.sum())
        self.without_labels += int(has_label.sum()) - len(np.unique(documents))
        self.unlabelled += int((~is_labelled & (lengths > 1)).sum())
        ids, lengths = batch.ids[has_label.repeat(lengths)], lengths * has_label
        counts = np.bincount(ids[ids >= 0], minlength=len(batch.words))
        used, token_of = np.flatnonzero(counts), np.zeros(len(counts), np.int32)
        token_of[used] = self.tokens.add(batch.words.words.at(used), counts[used])
        ids, lowest = by_id(token_of)[ids], self.lowest_keys
        keys = text_keys(ids, self._seed)
        keys = keys[keys < lowest[-1]] if len(lowest) == _FEW_IDS else keys
        self.lowest_keys = _distinct(np.append(lowest, keys))[:_FEW_IDS]
        firsts = (lengths.cumsum() - lengths)[documents]
        self.spool.append(np.insert(ids, firsts, FIRST_LABEL - own[places]))
        self.text = self.text.with_block(batch.text)


def _check_labels(labels: Vocabulary, texts: int, field: str | None) -> None:
    if not len(labels):
        raise DataError(
            f"no record has a label in its field '{field}'; check `label`"
            if field
            else f"no line has a label; begin each with {LABEL_PREFIX}NAME, or for records name "
            "`field` and `label`"
        )
    if len(labels) == 1 and labels.counts[0] == texts:
        raise DataError(
            f"the only label is '{labels.words[0][:60]}'; a classifier needs texts of at least two"
        )
    if len(labels) > 1 and labels.counts.min() > 0.9 * texts:
        raise DataError(
            f"nearly every text has all the labels ({some_of(labels.words)}); give a text's labels "
            "by name, not as a row of 0 and 1"
        )
    single = int((labels.counts == 1).sum())
    if texts >= 1000 and single > 0.9 * texts:
        raise DataError(
            f"nearly every text has a label of its own, such as '{labels.words[-1][:60]}', so "
            "there is nothing to learn; check that `label` and `field` name the right fields"
        )
    if single > 0.15 * texts and labels.counts.sum() == texts:
        log.warning(
            f"{single:,} of {texts:,} texts have a label that no other has, such as "
            f"'{labels.words[-1][:60]}'; if that is right, they fail when held out, and the "
            "probabilities will be too low"
        )
    folded = Counter(map(str.casefold, labels.words))
    if alike := [name for name in labels.words if folded[name.casefold()] > 1]:
        alike.sort(key=str.casefold)
        log.warning(f"some labels differ only in case, and stay apart: {some_of(alike)}")


def read_examples(source: Texts, field: str | None, seed: int) -> Examples:
    """Those with a label, which records have in `field`."""
    found = _Collector(Spool(source.options.temp_dir), seed)
    with stage("Reading") as advance:
        for batch in LabelledDocuments(source, field).map(lambda batch: batch):
            found.add(batch)
            advance(len(batch.ids))
    counts, names = np.array(list(found.counts.values()), np.int64), list(found.ids)
    order = np.argsort(-counts, kind="stable")
    labels = Vocabulary([names[at] for at in order], counts[order])
    _check_labels(labels, found.labelled, field)
    require_words(found.tokens)
    if len(found.lowest_keys) == 1:
        raise DataError("all texts have the same words, so there is nothing to learn")
    if found.unlabelled:
        kind, total = "records" if field else "lines", found.labelled + found.unlabelled
        log.warning(f"left out {found.unlabelled:,} of {total:,} {kind}, which have no label")
    is_few = found.labelled <= _FEW_TEXTS or len(found.spool) <= _FEW_IDS
    first_keys = _first_keys(found.lowest_keys, is_few)
    spool, starts, parts = _shuffled(found.spool, np.argsort(order), first_keys, seed)
    words = Vocabulary(found.tokens.words, found.tokens.counts)
    return Examples(
        words,
        words,
        spool,
        found.tokens,
        labels,
        starts,
        parts,
        is_few,
        found.without_labels,
        text=found.text,
    )
