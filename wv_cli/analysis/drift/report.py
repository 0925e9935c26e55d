"""`wv drift` and `wv_cli.drift`: from periods and options to rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from wv_cli.analysis.drift.history import WordInPeriod, draw_path, history_of
from wv_cli.analysis.drift.ranking import Method, Ranking, rank_drift
from wv_cli.analysis.report import Chart, Report, StudyOptions
from wv_cli.analysis.series import Period, named_model
from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.settings.models import MODELS
from wv_cli.settings.studies import FALSE_DISCOVERY_RATE

if TYPE_CHECKING:
    from wv_cli.analysis.replicates.study import Study

EXAMPLE_COLUMNS = ("period", "document", "text")
_RANKED_WORDS, _NEIGHBOURS, _EXAMPLES_OF_A_WORD = 20, 10, 3
_MOST_PLOTTED_NEIGHBOURS = 100


@dataclass(frozen=True, kw_only=True)
class DriftOptions(StudyOptions):
    word: str | None = None
    method: Method | None = None
    k: int | None = None
    every: bool = False
    steps: bool = False
    neighbours: int | None = None
    fdr: float | None = None
    examples: int | None = None
    threads: int = 1

    def check(self, periods: int) -> None:
        word, model = self.word, self.given.get("model")
        if periods < 2 and self.period is None:
            raise OptionError(
                "drift compares periods; name two or more vector files or corpora, or divide one "
                "corpus by `period`"
            )
        self.check_training({"fdr": self.fdr, "examples": self.examples}, ())
        if self.train and self.method == "overlap":
            raise OptionError("`train` ranks all words by procrustes; leave out `method`")
        if self.train and model and MODELS[model].sparse:
            raise OptionError(
                "`train` aligns the periods, so it needs dense vectors; try `model` svd"
            )
        if self.fdr is not None and not 0 < self.fdr < 1:
            raise OptionError(f"`fdr` must lie between 0 and 1, such as 0.05, not {self.fdr}")
        if self.plot is not None and word is None and not self.train:
            raise OptionError("`plot` draws one word's path, or with `train` a ranking; add `word`")
        if self.steps and word is not None and not self.train:
            raise OptionError("`steps` is for the ranking; `word` shows every period already")
        if self.plot is not None and word is not None and (self.k or 0) > _MOST_PLOTTED_NEIGHBOURS:
            raise OptionError(
                f"`plot` draws at most {_MOST_PLOTTED_NEIGHBOURS} neighbours; lower `k`"
            )
        if self.every and (word is not None or self.k is not None):
            raise OptionError("`all` lists the whole ranking; leave out `k` and `word`")
        if self.neighbours is not None and (self.method != "overlap" or word is not None):
            raise OptionError("`neighbours` is for ranking by `method` overlap; `k` sets the rows")

    @property
    def listed_words(self) -> int | None:
        return None if self.every else self.k or _RANKED_WORDS


def _ranking_report(ranking: Ranking, count: int | None, steps: Sequence[str] | None) -> Report:
    """With `steps`, which are the periods' names, each word has a row for each step."""
    columns = ("word", *(("from", "to") if steps else ()), *ranking.columns)
    return Report(columns, list(ranking.rows(count, steps)))


def _with_examples(
    ranking: Ranking, count: int | None, study: "Study", options: DriftOptions
) -> Report:
    """A row of the ranking is repeated for each of its examples."""
    from wv_cli.analysis.drift.examples import examples_of

    report = _ranking_report(ranking, count, study.names if options.steps else None)
    shown = ranking.columns["flagged"][:, :count] > 0
    shown |= options.word is not None
    found = examples_of(ranking.words, shown, study.texts, options.examples or _EXAMPLES_OF_A_WORD)
    none = [(None,) * len(EXAMPLE_COLUMNS)]
    rows = [
        (*row, *each) for row, own in zip(report.rows, found, strict=True) for each in own or none
    ]
    return Report((*report.columns, *EXAMPLE_COLUMNS), rows)


def _draw_history(history: Sequence[WordInPeriod], chart: Chart | None) -> None:
    if chart is not None:
        draw_path(history, chart.captions([each.period for each in history]), chart.picture)


def _studied_word(study: "Study", word: str, options: DriftOptions, chart: Chart | None) -> Report:
    from wv_cli.analysis.drift.study import studied_spelling, study_drift

    word, named = studied_spelling(study, word), zip(study.names, study.models(), strict=True)
    history = history_of(word, named, options.k or _NEIGHBOURS, options.top, None)
    fdr = options.fdr or FALSE_DISCOVERY_RATE
    ranking = study_drift(study, options.replicate_count, fdr, options.top, options.steps, word)
    _draw_history(history, chart)
    near = {each.period: [other for other, _ in each.nearest] for each in history}
    columns, rows = _with_examples(ranking.only(word), 1, study, options)
    period = columns.index("period")
    return Report((*columns, "neighbours"), [(*row, near.get(row[period], [])) for row in rows])


def _studied(periods: Sequence[Period], options: DriftOptions, chart: Chart | None) -> Report:
    from wv_cli.analysis.drift.study import study_drift

    study = options.study_of(periods, keeps_text=bool(options.examples) or options.word is not None)
    if len(study.names) < 2:
        raise DataError(
            f"drift compares periods, but the field '{options.period}' has only the value "
            f"{study.names[0]}; check `period`"
        )
    if options.word is not None:
        return _studied_word(study, options.word, options, chart)
    fdr, count = options.fdr or FALSE_DISCOVERY_RATE, options.listed_words
    ranking = study_drift(study, options.replicate_count, fdr, options.top, options.steps)
    if chart is not None:
        from wv_cli.analysis.drift.chart import draw_ranking

        with chart.picture.figure() as figure:
            draw_ranking(figure, ranking, count, chart.captions(study.names))
    if not options.examples:
        return _ranking_report(ranking, count, study.names if options.steps else None)
    if count and options.k is None:
        count = max(count, ranking.flagged_words)
    return _with_examples(ranking, count, study, options)


def drift_report(periods: Sequence[Period], options: DriftOptions) -> Report:
    options.check(len(periods))
    chart = options.planned_chart(periods)
    if options.train:
        return _studied(periods, options, chart)
    named, floor = list(map(named_model, periods)), (options.top, options.min_count)
    if options.word is not None:
        history = history_of(options.word, named, options.k or _NEIGHBOURS, *floor)
        _draw_history(history, chart)
        rows = [(each.period, *found) for each in history for found in each.nearest]
        return Report(("model", "neighbour", "cosine"), rows)
    names, models = zip(*named, strict=True)
    ranking = rank_drift(
        models, names, options.method, *floor, options.neighbours, options.threads, options.steps
    )
    return _ranking_report(ranking, options.listed_words, names if options.steps else None)
