"""Scoring texts while they are unseen, and then learning from them too.

Of many texts, one part is held out, and catches up afterwards. Of few, there are many models,
each without some of them. They cost little, their mean is better than any, and each text tests
those that have not seen it.
"""

from collections import defaultdict
from contextlib import closing
from dataclasses import replace

import numpy as np

from wv_cli.corpus.examples import EVEN_PARTS, Examples
from wv_cli.models.classifier import LabelLearner
from wv_cli.models.learner import Tables, new_tables
from wv_cli.runtime.progress import stage
from wv_cli.runtime.random_streams import stream_key
from wv_cli.settings.training import Settings
from wv_cli.training.classifier.calibration import Outcomes, outcomes_of
from wv_cli.training.parallel.hogwild import Hogwild
from wv_cli.training.parallel.schedule import Pause
from wv_cli.vectors.bags import Bags
from wv_cli.vectors.row_map import distinct_shares
from wv_cli.vectors.rows import Floats, row_slices

_APART = (0, 1, 4)  # of EVEN_PARTS, those that one model leaves out; no two share two of them


def held_out_texts(data: Examples) -> list[list[range]]:
    """Return for each model the texts that it shall not see."""
    if not data.is_few:
        return [data.parts[:1]]
    count, apart = len(data.parts), _APART if len(data.parts) == EVEN_PARTS else (0,)
    return [
        [data.parts[at] for at in sorted((first + n) % count for n in apart)]
        for first in range(count)
    ]


def _train(learner: LabelLearner, tables: Tables, settings: Settings) -> None:
    with closing(Hogwild(learner, tables, replace(settings, checkpoint=None), None)) as scheduler:
        for epoch in range(settings.epochs):
            list(scheduler.run(epoch, 0, lambda: Pause.NO))


def _vectors(learner: LabelLearner, tables: Tables, texts: range) -> Floats:
    """Return the texts' vectors, as they will be once the idf is part of the rows."""
    return np.concatenate(
        [
            Bags(starts, rows, learner.idf[rows]).sums(tables["w"]) / np.diff(starts)[:, None]
            for starts, rows, _, _ in learner.texts(texts.start, texts.stop)
        ],
        dtype=np.float32,
    )


def _outcomes(learner: LabelLearner, texts: range, scores: Floats) -> Outcomes:
    is_true, sizes = np.zeros(scores.shape, np.bool_), list[int]()
    for starts, _, label_starts, labels in learner.texts(texts.start, texts.stop):
        own = np.arange(len(sizes), len(sizes) + len(starts) - 1).repeat(np.diff(label_starts))
        is_true[own, labels[label_starts[0] : label_starts[-1]]] = True
        sizes += np.diff(starts).tolist()
    shares = distinct_shares(learner.data.read(texts.start, texts.stop))
    return outcomes_of(scores, is_true, shares * sizes)


def _average(
    learner: LabelLearner, tables: Tables, settings: Settings, unseen: dict[range, list[Floats]]
) -> None:
    """Make `tables` the mean of all the models, and add the others' vectors to `unseen`."""
    _, *others = held_out_texts(learner.data)
    with stage("Averaging", len(others), "models") as advance:
        for number, held_out in enumerate(others):
            learner.hold_out(held_out)
            learner.initialise(own := new_tables(learner.shapes))
            _train(learner, own, replace(settings, seed=stream_key(settings.seed, "model", number)))
            for texts in held_out:
                unseen[texts].append(_vectors(learner, own, texts))
            tables["w"] += own["w"]
            tables["outputs"] += own["outputs"]
            advance(1)
    tables["w"] /= len(others) + 1
    tables["outputs"] /= len(others) + 1


def score_and_learn_the_rest(learner: LabelLearner, tables: Tables, settings: Settings) -> Outcomes:
    """`tables` hold the first of the models of `held_out_texts`, and then the final one."""
    first, *others = held_out_texts(learner.data)
    unseen = defaultdict(list, {texts: [_vectors(learner, tables, texts)] for texts in first})
    if others:
        _average(learner, tables, settings, unseen)
    found = [
        _outcomes(learner, texts[part], np.mean([v[part] for v in own], 0) @ tables["outputs"].T)
        for texts, own in unseen.items()
        for part in row_slices(len(texts), len(tables["outputs"]), 1 << 20)
    ]
    if not others:  # beside as many other texts, so as not to push those aside
        learner.hold_out([range(learner.data.count)[2 * first[0].stop :]])
        _train(learner, tables, replace(settings, alpha=settings.alpha / 2))
    tests = learner.data.tests_among(list(unseen))
    return Outcomes(*(np.concatenate(each)[tests] for each in zip(*found, strict=True)))
