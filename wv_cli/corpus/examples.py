"""A classifier's training data: labelled texts on disk, in a random order.

Files are often sorted by label. So the texts are dealt at random onto piles, each of which is small
enough to be shuffled in memory. They are also cut into parts, to be held out. Near copies of a
text stay in its part.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.documents import LONGEST_TEXT, Batch, Documents, text_lengths
from wv_cli.corpus.encoded import Data
from wv_cli.corpus.fingerprint import Fingerprint
from wv_cli.corpus.label_checks import check_labels
from wv_cli.corpus.labels import Labels, label_key
from wv_cli.corpus.near_copies import (
    Leaders,
    NearSignatures,
    SharedTokens,
    Signatures,
    SignatureSample,
    Signer,
    exact_signatures,
)
from wv_cli.corpus.sources.source import Source
from wv_cli.corpus.vocabulary import Vocabulary, require_words
from wv_cli.io.spool import Spool
from wv_cli.kernels.tokens import NOTHING
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log, stage
from wv_cli.runtime.random_streams import stream_key
from wv_cli.runtime.ranges import ranges
from wv_cli.runtime.workers import in_threads
from wv_cli.text.word_table import Ids, WordTable, by_id

FIRST_LABEL = NOTHING - 1  # label i has the id FIRST_LABEL - i
_IDS_PER_PILE = 1 << 21
_FEW_TEXTS, _FEW_IDS = 1000, 50_000
EVEN_PARTS = 13  # of so few; of more, there is a small part and the rest
_MOST_HELD_OUT, _SHARE_HELD_OUT = 1500, 0.2  # of the groups of near copies
_FEW_TEMPLATES, _TEXTS_PER_TEMPLATE = 100, 10


class Split(NamedTuple):
    """The texts that will be tested, and the part in which each stands with its near copies."""

    sign: Signer
    leaders: Leaders
    parts: NDArray[np.intp]  # for each leader, and last for the texts that have none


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
    split: Split
    is_shared: NDArray[np.bool_]  # for each token, whether two unlike texts have it
    without_labels: int = 0  # texts to which no label applies
    one_vs_all: bool | None = None  # whether each label has its own probability, if that is chosen
    buckets: NDArray[np.int32] | None = None  # those that get a row, ascending, if not all do

    @property
    def count(self) -> int:
        return len(self.starts) - 1

    @property
    def is_multi_label(self) -> bool:
        """Return whether any text has several labels, or none; or else what was chosen."""
        if self.one_vs_all is not None:
            return self.one_vs_all
        return self.without_labels > 0 or int(self.labels.counts.sum()) > self.count

    def read(self, first: int, stop: int) -> Ids:
        return self.spool.read(*(int(self.starts.read(at, at + 1)[0]) for at in (first, stop)))

    def tests_among(self, parts: Sequence[range]) -> NDArray[np.intp]:
        """Return the places, in these parts together, of one text for each held-out group."""
        signatures = [self.split.sign(self.read(part.start, part.stop)) for part in parts]
        return self.split.leaders.places(np.concatenate(signatures))


def _reordered(ids: Ids, lengths: NDArray[np.intp], order: NDArray[Any]) -> Ids:
    starts = lengths.cumsum() - lengths
    return ids[ranges(starts[order], lengths[order])]


def _whole_texts(spool: Spool) -> Iterator[Ids]:
    rest = np.zeros(0, np.int32)
    for block in spool.blocks(_IDS_PER_PILE):
        ids = np.concatenate((rest, block))
        whole, rest = np.split(ids, [text_lengths(ids).sum()])
        yield whole


def _signed(spool: Spool, sign: Signer, threads: int) -> Iterator[tuple[Ids, Signatures]]:
    return in_threads(lambda ids: (ids, sign(ids)), _whole_texts(spool), threads, in_order=True)


def _split(sign: Signer, leaders: Leaders, is_few: bool) -> Split:
    if is_few:  # every text has a leader
        parts = np.arange(len(leaders)) * min(EVEN_PARTS, len(leaders)) // len(leaders)
        return Split(sign, leaders, np.append(parts, 0))
    count = max(int(_SHARE_HELD_OUT * len(leaders)), 1)
    return Split(sign, leaders.first(count), np.append(np.zeros(count, np.intp), 1))


def _is_few(spool: Spool, texts: int) -> bool:
    return texts <= _FEW_TEXTS or len(spool) <= _FEW_IDS


def _compared(
    spool: Spool, tokens: WordTable, texts: int, seed: int, threads: int
) -> tuple[Split, NDArray[np.bool_]]:
    """Compare the texts. Returns their split, and which tokens are not those of one text alone."""
    is_few = _is_few(spool, texts)
    most = texts if is_few else int(_MOST_HELD_OUT / _SHARE_HELD_OUT)
    sign: Signer = NearSignatures(tokens)
    sample, shared = SignatureSample(seed), SharedTokens(len(tokens))
    for ids, signatures in _signed(spool, sign, threads):
        sample.add(signatures)
        shared.add(ids, signatures)
    leaders = Leaders(sample.signatures, most)
    if len(leaders) < max(min(_FEW_TEMPLATES, texts // _TEXTS_PER_TEMPLATE), 2):
        # All texts follow a few templates. New texts will too, so such copies are a fair test.
        sign, sample = exact_signatures, SignatureSample(seed)
        for _, signatures in _signed(spool, sign, threads):
            sample.add(signatures)
        leaders = Leaders(sample.signatures, most)
    return _split(sign, leaders, is_few), shared.is_shared


def _piles(
    spool: Spool, split: Split, threads: int, random: np.random.Generator
) -> Iterator[tuple[int, Ids]]:
    """Deal the texts, in place. Gives each pile with its part, in the order of those."""

    def with_parts(ids: Ids) -> tuple[Ids, NDArray[np.intp]]:
        return ids, split.parts[split.leaders.groups(split.sign(ids))]

    count, cuts, at = -(-len(spool) // _IDS_PER_PILE), [], 0
    for ids, parts in in_threads(with_parts, _whole_texts(spool), threads, in_order=True):
        lengths = text_lengths(ids)
        piles = parts * count + random.integers(count, size=len(lengths))
        spool.write(at, _reordered(ids, lengths, np.argsort(piles, kind="stable")))
        sizes = np.bincount(piles, lengths, (split.parts.max() + 1) * count).astype(np.int64)
        cuts.append(at + np.append(0, sizes.cumsum()))
        at += len(ids)
    for pile, (starts, stops) in enumerate(pairwise(np.transpose(cuts).tolist())):
        yield pile // count, np.concatenate(list(map(spool.read, starts, stops)))


def _shuffled(
    spool: Spool, label_ranks: NDArray[np.intp], split: Split, seed: int, threads: int
) -> tuple[Spool, Spool, list[range]]:
    """Return the texts with their labels numbered by rank, where each starts, and the parts."""
    random = np.random.default_rng(stream_key(seed, "examples"))
    texts, starts, ends = Spool(spool.folder), Spool(spool.folder, np.int64), {}
    starts.append(np.zeros(1))
    for part, ids in _piles(spool, split, threads, random):
        is_label = ids <= FIRST_LABEL
        ids[is_label] = FIRST_LABEL - label_ranks[FIRST_LABEL - ids[is_label]]
        order = random.permutation(len(lengths := text_lengths(ids)))
        starts.append(texts.append(_reordered(ids, lengths, order)) + lengths[order].cumsum())
        ends[part] = len(starts) - 1
    return texts, starts, [range(*edges) for edges in pairwise([0, *ends.values()])]


class _Collector:
    def __init__(self, spool: Spool) -> None:
        self.spool, self.tokens, self.text = spool, WordTable(), Fingerprint()
        self.names: list[str] = []  # of the labels
        self._ids: dict[str, int] = {}  # by their keys
        self.counts, self.labelled, self.unlabelled = Counter[int](), 0, 0
        self.shortened = 0
        self.without_labels = 0  # of the labelled texts, those to which no label applies

    def _id(self, name: str) -> int:
        """Exports spell one label as `1` and `1.0`, or as `True` and `true`."""
        label = self._ids.setdefault(key := label_key(name), len(self._ids))
        if label == len(self.names):
            self.names.append(name)
        elif self.names[label] != name:
            self.names[label] = key
        return label

    def _count(self, labels: Labels, is_used: NDArray[np.bool_]) -> tuple[NDArray[Any], Ids]:
        """Count the labels of the texts that are used. Returns those texts, and each label's id."""
        documents, places = (each[is_used[labels.documents]] for each in labels[1:3])
        own = np.zeros(len(labels.names), np.int64)
        used = np.flatnonzero(np.bincount(places)).tolist()
        own[used] = [self._id(labels.names[place]) for place in used]
        if len(set(own[used].tolist())) < len(used):  # a text may have two spellings of a label
            documents, ids = np.unique(np.stack((documents, own[places])), axis=1)
        else:
            ids = own[places]
        self.counts.update(ids.tolist())
        self.labelled += int(is_used.sum())
        self.without_labels += int(is_used.sum() - np.count_nonzero(np.bincount(documents)))
        return documents, ids.astype(np.int32)

    def add(self, batch: Batch) -> None:
        self.text, lengths = self.text.with_block(batch.text), text_lengths(batch.ids)
        if batch.labels is None:
            self.unlabelled += int((lengths > 1).sum())
            return
        self.unlabelled += int((~batch.labels.is_labelled & (lengths > 1)).sum())
        is_used = batch.labels.is_labelled & batch.has_text
        documents, labels = self._count(batch.labels, is_used)
        is_kept, ends = is_used.repeat(lengths), lengths.cumsum()
        for text in np.flatnonzero(is_used & (lengths > LONGEST_TEXT + 1)).tolist():
            is_kept[ends[text] - lengths[text] + LONGEST_TEXT : ends[text] - 1] = False
            self.shortened += 1
        ids, lengths = batch.ids[is_kept], np.minimum(lengths, LONGEST_TEXT + 1) * is_used
        counts = np.bincount(ids[ids >= 0], minlength=len(batch.words))
        used, token_of = np.flatnonzero(counts), np.zeros(len(counts), np.int32)
        token_of[used] = self.tokens.add(batch.words.words.at(used), counts[used])
        firsts = (lengths.cumsum() - lengths)[documents]
        self.spool.append(np.insert(by_id(token_of)[ids], firsts, FIRST_LABEL - labels))


def shuffled_examples(
    spool: Spool,
    tokens: WordTable,
    texts: int,
    labels: Vocabulary,
    label_ranks: NDArray[np.intp],
    seed: int,
    threads: int,
) -> Examples:
    """Split and shuffle so many spooled texts. Their label i is labels.words[label_ranks[i]]."""
    split, is_shared = _compared(spool, tokens, texts, seed, threads)
    shuffled, starts, parts = _shuffled(spool, label_ranks, split, seed, threads)
    words = Vocabulary(tokens.words, tokens.counts)
    return Examples(
        vocabulary=words,
        contexts=words,
        spool=shuffled,
        tokens=tokens,
        labels=labels,
        starts=starts,
        parts=parts,
        is_few=_is_few(spool, texts),
        split=split,
        is_shared=is_shared,
    )


def read_examples(source: Source, seed: int) -> Examples:
    """Read the texts that have labels."""
    texts, field = Documents(source), source.needs.label
    found, options = _Collector(Spool(source.options.temp_dir)), source.options
    with stage("Reading") as advance:
        for batch in texts.map(lambda batch: batch):
            found.add(batch)
            advance(len(batch.ids))
    counts = np.array([found.counts[label] for label in range(len(found.names))], np.int64)
    order = np.argsort(-counts, kind="stable")
    labels = Vocabulary([found.names[at] for at in order], counts[order])
    check_labels(labels, found.labelled, field, are_whole=bool(options.lists))
    require_words(found.tokens)
    examples = shuffled_examples(
        found.spool, found.tokens, found.labelled, labels, np.argsort(order), seed, options.threads
    )
    if len(examples.parts) == 1:
        raise DataError("all texts have the same words, so there is nothing to learn")
    if found.shortened:
        log.warning(f"learned only the first {LONGEST_TEXT:,} words of {found.shortened:,} texts")
    if found.unlabelled:
        kind, total = "records" if field else texts.kind, found.labelled + found.unlabelled
        log.warning(f"left out {found.unlabelled:,} of {total:,} {kind}, which have no label")
    return replace(examples, text=found.text, without_labels=found.without_labels)
