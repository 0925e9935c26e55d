"""Training the periods many times over.

Each training has one thread and a seed of its own, and they run side by side. So a study gives the
same results for any number of threads.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from itertools import islice, product
from typing import Any, Literal, TypeVar

import numpy as np

from wv_cli.analysis.replicates.period_field import PeriodField
from wv_cli.analysis.replicates.periods import Periods
from wv_cli.analysis.replicates.reading import read_periods
from wv_cli.analysis.series import NamedTexts
from wv_cli.models.learner import Shape, check_tables_fit
from wv_cli.runtime.errors import OptionError
from wv_cli.runtime.progress import log, stage, within_stage
from wv_cli.runtime.random_streams import stream_key
from wv_cli.runtime.workers import Ranks, in_threads
from wv_cli.settings.models import MODELS
from wv_cli.training.fitted import fitted
from wv_cli.training.run import Run
from wv_cli.vectors.model import Model
from wv_cli.vectors.transforms import excerpt

Result = TypeVar("Result")
Sampling = Literal["real", "resampled", "shuffled"]  # methods of `Periods`


class Study:
    def __init__(
        self,
        corpora: Sequence[str | NamedTexts],
        given: Mapping[str, Any],
        *,
        field: PeriodField | None = None,
        by_file: bool | None = None,
        keeps_text: bool = False,
    ) -> None:
        """`given` holds the checked settings that the user chose."""
        self._settings = Run(given, Ranks()).settings
        if not MODELS[self._settings.model].has_windows:
            raise OptionError(
                f"`model` {self._settings.model} is for searching documents, and a study compares "
                "the contexts of words; try `model` svd"
            )
        texts = read_periods(corpora, self._settings, field, keeps_text=keeps_text)
        self.names, self.texts = [each.name for each in texts], texts if keeps_text else []
        if by_file is None:  # The lines of a file share its topic, so they are not independent.
            by_file = field is None and any(each.documents.names.files[1:] for each in texts)
        self._periods = Periods(texts, self._settings, by_file=by_file)
        self._models: list[Model] = []
        self.min_count = max(self._settings.min_count, 1)
        self._words = list(self._periods.vocabulary.words)
        # Once, for a mean period: periods that were trained differently would seem to differ.
        counts = self._periods.vocabulary.counts / len(texts)
        self._given = {**given, **fitted(counts, self._settings, given, for_study=True)}

    def models(self) -> list[Model]:
        """A model of each period, which has the words that reach `min_count` in it."""

        def frequent(model: Model) -> Model:
            assert model.counts is not None
            rows = np.argsort(-model.counts, kind="stable")
            return excerpt(model, rows[model.counts[rows] >= self.min_count])

        if not self._models:
            [self._models] = self._train("real", 1, frequent, list)
        return self._models

    def take_models(self) -> list[Model]:
        """Return the `models` and keep them no longer, since the replicates need the memory."""
        models, self._models = self.models(), []
        return models

    def replicates(
        self,
        sampling: Sampling,
        count: int,
        words: Sequence[str],
        measure: Callable[[list[Model]], Result],
    ) -> list[Result]:
        """What `measure` makes of each replicate: a model of each period, with just these words."""
        places = {word: row for row, word in enumerate(self._words)}
        rows = np.array([places[word] for word in words])
        return self._train(sampling, count, lambda model: excerpt(model, rows), measure)

    def _train(
        self,
        sampling: Sampling,
        count: int,
        keep: Callable[[Model], Model],
        measure: Callable[[list[Model]], Result],
    ) -> list[Result]:
        periods, settings = self._periods, self._settings
        tasks = list(product(range(count), range(len(self.names))))
        threads = min(settings.threads, len(tasks))
        # A thread has W and C, and up to two results wait for each.
        check_tables_fit({"w": Shape(len(self._words), settings.size)}, copies=4 * threads)

        def train(task: tuple[int, int]) -> Model:
            replicate, period = task
            key = stream_key(settings.seed, sampling, replicate)
            seed = stream_key(key, period)
            corpus = periods.corpus_of(getattr(periods, sampling)(period, key), seed)
            with within_stage(lambda amount, loss=None: None):
                run = Run({**self._given, "seed": seed, "threads": 1}, Ranks())
                kept = keep(run.train(corpus))
            advance(1)
            return kept

        models, results = in_threads(train, tasks, threads, in_order=True), []
        with (
            stage(f"Training {sampling} periods", len(tasks), "models") as advance,
            closing(models),
        ):
            for replicate in range(count):
                results.append(measure(list(islice(models, len(self.names)))))
                log.info(f"trained the {sampling} periods: {replicate + 1}/{count}")
        return results
