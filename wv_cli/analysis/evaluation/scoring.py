"""From test files to rows of scores: what `wv eval` and `Vectors.evaluate` share."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

from wv_cli.analysis.alignment import why_not_alignable
from wv_cli.analysis.dictionary import Dictionary
from wv_cli.analysis.evaluation.comparison import BOOTSTRAP, SectionScore, TestSet, evaluate
from wv_cli.analysis.evaluation.scores import ScoredModel, ignoring_case, keeping_case
from wv_cli.analysis.evaluation.test_sets import read_test_set
from wv_cli.analysis.evaluation.translations import Translations
from wv_cli.analysis.series import above_floor
from wv_cli.io.paths import expand_paths, input_name
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log, reported
from wv_cli.search.recommendations import recommender_of, why_not_recommendable
from wv_cli.settings.reading import TableOptions
from wv_cli.settings.resolve import resolve_settings
from wv_cli.vectors.model import Model
from wv_cli.vectors.trimming import subset

USUAL_TOP = 300_000  # gensim's

Named = tuple[str, Model]
ScoreTable = tuple[str, list[list[SectionScore]]]  # a test file, and each model's scores on it


@dataclass(frozen=True)
class Evaluation:
    """The options of `wv eval`."""

    next_item: bool = False
    repeats: bool = False
    k: int | None = None
    top: int | None = None
    case_sensitive: bool = False
    unseen: bool = False
    rename_spaced: bool = False
    intervals: bool = False
    tables: TableOptions = field(default_factory=TableOptions)
    given: Mapping[str, Any] = field(default_factory=dict)  # the options that read sequences
    threads: int = 1
    goes_on: bool = False  # past a file that cannot be scored, which is logged and not raised

    @property
    def most_words(self) -> int | None:
        return self.top or (None if self.next_item else USUAL_TOP)

    @property
    def _case_matters(self) -> bool:
        return self.case_sensitive or self.next_item  # the ids aB3 and Ab3 are two items

    def _tested(self, name: str, vectors: Model) -> ScoredModel:
        vectors.comparable()
        by_case, top = keeping_case if self._case_matters else ignoring_case, self.most_words
        fold = (lambda word: by_case(word.replace(" ", "_"))) if self.rename_spaced else by_case
        if not (is_frequent := above_floor(vectors, name, top, None))[:top].all():
            vectors = subset(vectors, is_frequent.nonzero()[0])
        return ScoredModel(vectors, top, fold, self.unseen)

    def _test_sets(
        self, models: Sequence[ScoredModel], files: Sequence[str], other: Named | None
    ) -> list[tuple[str, TestSet]]:
        if self.next_item:
            from wv_cli.analysis.evaluation.sequences import read_steps  # which loads Numba
            from wv_cli.corpus.sources.source import options_for

            settings = resolve_settings(self.given, {})
            items = models[0].vectors
            options = options_for(items.tokenizer, settings, self.given)
            if not why_not_recommendable(items):
                items = recommender_of(items, "the model").items
            names = None if self.rename_spaced else items
            return [(file, read_steps(file, options, names)) for file in files]
        if other is None:
            return [(file, read_test_set(file, self.tables)) for file in expand_paths(files)]
        target = self._tested(*other)
        if reason := why_not_alignable([each.vectors for each in (*models, target)]):
            raise DataError(
                f"{reason}; --in takes dense models that `wv export --align-to` aligned"
            )
        return [
            (f, Translations(Dictionary.read(f, self.tables), target)) for f in expand_paths(files)
        ]

    def score_tables(
        self, named: Sequence[Named], files: Sequence[str], other: Named | None = None
    ) -> list[ScoreTable]:
        """Score the models on each file. With `other`, the files are dictionaries into it."""
        models = [self._tested(*each) for each in named]
        has_ngrams = any(model.vectors.ngrams for model in models)
        if self.unseen and not has_ngrams:
            raise DataError(
                f"`unseen` needs n-grams, and {input_name(named[0][0])} has none; train with "
                "`subwords` to a .safetensors file"
            )
        for name, model in named if self.next_item else ():
            if reason := why_not_recommendable(model):
                if self.repeats:
                    raise DataError(f"{input_name(name)} {reason}")
                log.warning(f"only neighbours are scored: {input_name(name)} {reason}")
        test_sets = self._test_sets(models, files, other)
        log.info(
            "using %s words%s; case %s",
            " and ".join(f"{len(model.keys):,}" for model in models),
            f" (limit: --top {self.most_words})" if self.most_words else "",
            "matters" if self._case_matters else "is ignored",
        )
        scored: list[ScoreTable] = []
        for file, test_set in test_sets:
            with reported() if self.goes_on else nullcontext():
                scores = evaluate(
                    models,
                    test_set,
                    input_name(file),
                    k=self.k or 10,
                    repeats=self.repeats,
                    resampling=BOOTSTRAP if self.intervals else None,
                    threads=self.threads,
                )
                scored.append((file, scores))
        if self.unseen:
            composed = {w for m in models for w, term in m.composed.items() if term is not None}
            log.info(f"composed {len(composed):,} unseen words of n-grams")
        elif has_ngrams:
            log.info("unseen words are left out; --unseen composes them of n-grams")
        return scored
