"""Scoring aligned vectors on a bilingual dictionary: is a translation among a word's nearest?"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wv_cli.analysis.alignment import pairs_that_aligned
from wv_cli.analysis.dictionary import Dictionary, Pairs
from wv_cli.analysis.evaluation.scores import WHOLE, Measure, ScoredModel, advice, hit_rate
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log, stage
from wv_cli.search.neighbours import Search
from wv_cli.search.queries import Query


class Translations(NamedTuple):
    dictionary: Dictionary
    target: ScoredModel  # the model of the second column


def _unseen_pairs(models: Sequence[ScoredModel], test_set: Translations) -> Pairs:
    """A rotation can learn its own anchors by heart, so those are no test of it."""
    dictionary, target = test_set.dictionary, test_set.target.vectors
    seen = set().union(*(pairs_that_aligned(each.vectors, target, dictionary) for each in models))
    if not seen:
        return dictionary.pairs
    if seen >= dictionary.known_rows(models[0].vectors, target).keys():
        raise DataError(
            f"{dictionary.name}: the models were aligned on these very pairs, so they are no test; "
            "align on one part of the dictionary, and test on the other"
        )
    log.warning(f"{dictionary.name}: left out {len(seen):,} pairs that the models were aligned on")
    return [pair for place, pair in enumerate(dictionary.pairs) if place not in seen]


def translation_measures(
    models: Sequence[ScoredModel], test_set: Translations, k: int, threads: int
) -> list[list[Measure]]:
    """Return each model's precision at 1 and at `k`. A case is a word with its translations."""
    dictionary, pairs = test_set.dictionary, _unseen_pairs(models, test_set)
    models = [model.reading([word for word, _ in pairs]) for model in models]
    target = test_set.target.reading([translation for _, translation in pairs])

    def known(pairs: Pairs) -> Pairs:
        answerable = (pair for pair in pairs if target.row(pair[1]) is not None)
        return [pair for pair in answerable if all(model.terms(pair[:1]) for model in models)]

    dictionary.check_direction(lambda pairs: len(known(pairs)))
    key, right = models[0].key, dict[str, tuple[str, set[str]]]()
    for word, translation in known(pairs):
        right.setdefault(key(word), (word, set()))[1].add(target.key(translation))
    total = len({key(word) for word, _ in pairs})
    if not right:
        raise DataError(
            f"{dictionary.name}: 0 of {total} words are in the vocabulary and have a translation "
            f"in that of `in`; {advice(models, (word for word, _ in pairs))}"
        )

    def measures(model: ScoredModel) -> list[Measure]:
        terms = model.terms([word for word, _ in right.values()]) or []
        search = Search(model.vectors, target.vectors, among=target.among, threads=threads)
        found, ranks = search.best([Query((term,)) for term in terms], k), []
        with stage("Translating", len(terms)) as advance:
            for (_, wanted), answer in zip(right.values(), found, strict=True):
                are_right = [target.keys[row] in wanted for row in answer.rows.tolist()]
                ranks.append(are_right.index(True) if any(are_right) else k)
                advance(1)
        return [
            hit_rate(WHOLE, f"precision@{n}", np.less(ranks, n), np.ones(len(ranks)), total)
            for n in sorted({1, k})
        ]

    return list(map(measures, models))
