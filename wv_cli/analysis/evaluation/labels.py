"""Scoring a classifier on labelled texts. A label that it lacks is a miss."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from wv_cli.analysis.evaluation.comparison import SectionScore
from wv_cli.analysis.evaluation.scores import WHOLE
from wv_cli.analysis.evaluation.scoring import Named, ScoreTable
from wv_cli.corpus.documents import Batch, Documents
from wv_cli.corpus.label_checks import refuse_joined_labels
from wv_cli.corpus.labels import label_name
from wv_cli.corpus.sources.source import options_for, source_of
from wv_cli.io.paths import expand_paths, input_name
from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.runtime.progress import log, reported, stage
from wv_cli.runtime.wording import some_of
from wv_cli.search.labels import Labeller
from wv_cli.settings.reading import LABEL_PREFIX
from wv_cli.settings.resolve import resolve_settings


class Confusion(NamedTuple):
    """So many texts had the first label, and got the second as their best, which was wrong."""

    label: str
    taken_for: str
    texts: int


class _LabelCounts:
    def __init__(self, known: list[str]) -> None:
        self.known, self._is_known = known, set(known).__contains__
        self.true, self.given, self.hits = Counter[str](), Counter[str](), Counter[str]()
        self.confused = Counter[tuple[str, str]]()
        self.labelled = self.covered = self.unlabelled = 0

    def add(self, true: list[str], given: list[str]) -> None:
        self.labelled, self.covered = (
            self.labelled + 1,
            self.covered + (not true or any(map(self._is_known, true))),
        )
        self.true.update(true)
        self.given.update(given)
        self.hits.update(each for each in given if each in true)
        if given and given[0] not in true:
            self.confused.update((each, given[0]) for each in true)

    def of_label(self, name: str) -> list[SectionScore]:
        hits, given, true = self.hits[name], self.given[name], self.true[name]
        values = hits / max(given, 1), hits / max(true, 1), 2 * hits / (given + true)
        named = zip(("precision", "recall", "f1"), values, strict=True)
        section = LABEL_PREFIX + name if name == WHOLE else name
        return [SectionScore(section, *each, true * self._is_known(name), true) for each in named]

    def scores(self, k: int) -> list[SectionScore]:
        """The most frequent labels come first; those that neither side has are left out."""
        names = sorted(self.true | self.given, key=lambda name: (-self.true[name], name))
        by_label, hits = list(map(self.of_label, names)), self.hits.total()
        totals = {
            f"precision@{k}": hits / max(self.given.total(), 1),
            f"recall@{k}": hits / max(self.true.total(), 1),
            "macro-f1": float(np.mean([f1.value for *_, f1 in by_label] or 0)),
        }
        rows = [SectionScore(WHOLE, *each, self.covered, self.labelled) for each in totals.items()]
        return rows + [score for scores in by_label for score in scores]


def label_scores(
    labeller: Labeller, texts: Documents, k: int, threshold: float, name: str
) -> tuple[list[SectionScore], list[Confusion]]:
    """Score each text's `k` best labels that reach the threshold."""
    field = texts.source.needs.label
    counts = _LabelCounts(list(map(label_name, labeller.labels)))

    def answered(batch: Batch) -> tuple[list[tuple[list[str], list[int]]], int]:
        """Return the true and the given labels of each labelled text, and how many are not."""
        true: list[list[str]] = [[] for _ in batch.numbers]
        is_labelled = np.zeros(len(true), np.bool_)
        if labels := batch.labels:
            is_labelled = labels.is_labelled
            found = zip(labels.names, map(labeller.find, labels.names), strict=True)
            names = [own if number is None else counts.known[number] for own, number in found]
            for text, place in zip(labels.documents.tolist(), labels.places.tolist(), strict=True):
                if names[place] not in true[text]:  # as `1` and `1.0` are one label
                    true[text].append(names[place])
        lines = batch.text.split(b"\n")
        unlabelled = sum(bool(line.strip()) for line in compress(lines, ~is_labelled))
        pairs = zip(true, labeller.best(batch, k, threshold).labels.tolist(), strict=True)
        return list(compress(pairs, is_labelled & batch.has_text)), unlabelled

    with stage("Classifying", unit="texts") as advance:
        for pairs, unlabelled in labeller.map(answered, texts):
            for own, numbers in pairs:
                counts.add(own, [counts.known[number] for number in numbers if number >= 0])
            counts.unlabelled += unlabelled
            advance(len(pairs))
    if not counts.labelled and not texts.source.paths:
        raise DataError("no text has a label to test a classifier on; give one for each")
    if not counts.labelled:
        raise DataError(
            f"no record of {name} has a label in its field '{field}'; check `label`"
            if field
            else f"{name} has no label to test a classifier on; begin each line with "
            f"{LABEL_PREFIX}NAME, or for records name `field` and `label`"
        )
    if counts.unlabelled:
        log.warning(f"{name}: left out {counts.unlabelled:,} texts, which have no label")
    if unknown := sorted(counts.true.keys() - set(counts.known)):
        if not texts.source.options.lists:
            refuse_joined_labels({*counts.known, *unknown}, field, among=unknown)
        log.warning(f"{name}: the model lacks {len(unknown):,} of its labels ({some_of(unknown)})")
    return counts.scores(k), [Confusion(*pair, n) for pair, n in counts.confused.most_common()]


def score_classifiers(
    models: Sequence[Named],
    files: Sequence[str],
    field: str | None,
    k: int,
    threshold: float,
    given: Mapping[str, Any],
) -> tuple[list[ScoreTable], dict[str, list[Confusion]]]:
    """Score the models on each file, which the `given` options read; one that fails is logged.

    Also returns, by file, the labels that the first model most often takes for others.
    """
    if "field" in given and field is None and "folder_labels" not in given:
        raise OptionError("`field` needs `label`, to name the field of the true labels")
    settings = resolve_settings(given, {})
    labellers = [Labeller(model, input_name(path)) for path, model in models]
    tables, confusions = list[ScoreTable](), dict[str, list[Confusion]]()
    # Each folder holds one label, so only together are they a test.
    test_sets = [files] if settings.folder_labels else [[file] for file in files]
    for own in test_sets:
        with reported():
            found, file, paths = [], " ".join(own), expand_paths(own)
            for labeller, (_, model) in zip(labellers, models, strict=True):
                options = options_for(model.tokenizer, settings, given)
                texts = Documents(source_of(paths, options, labeller.needs._replace(label=field)))
                asked = len(labeller.labels) if k == -1 else k, threshold
                found.append(label_scores(labeller, texts, *asked, input_name(file)))
            tables.append((file, [scores for scores, _ in found]))
            confusions[file] = found[0][1]
    return tables, confusions
