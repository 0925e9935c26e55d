"""`wv bias` and `wv_cli.bias`: from periods, lists and options to rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from wv_cli.analysis.bias.lists import BiasList, NamedWords, shared_lists
from wv_cli.analysis.bias.scores import Bias, leaning
from wv_cli.analysis.bias.series import measure_series, without_lone_intervals
from wv_cli.analysis.report import Report, StudyOptions
from wv_cli.analysis.resampling import Resampling
from wv_cli.analysis.series import Period, named_model, period_name
from wv_cli.runtime.progress import log
from wv_cli.settings.declarations import declared
from wv_cli.settings.reading import TableOptions
from wv_cli.vectors.word_lists import WordList

Words = str | NamedWords  # A string is the path of a list.


@dataclass(frozen=True, kw_only=True)
class BiasOptions(StudyOptions):
    resampling: Resampling
    tables: TableOptions
    summary: bool = False


def _measured(
    periods: Sequence[Period], listed: Sequence[Words], options: BiasOptions
) -> tuple[Sequence[str], list[BiasList], list[Bias]]:
    """Return the periods' names, the words that all of them have, and the result of each."""
    tables, resampling = options.tables, options.resampling
    if options.train:  # These two then describe the corpus.
        tables = replace(tables, delimiter=None, header=None)
    files = [WordList(each, tables) if isinstance(each, str) else each for each in listed]
    if not options.train:
        models = (named_model(period, tables.encoding) for period in periods)
        lists = shared_lists(models, files, top=options.top, min_count=options.min_count)
        results = without_lone_intervals(measure_series(lists, resampling), lists)
        return list(map(period_name, periods)), lists, results
    from wv_cli.analysis.bias.study import with_replicates

    study = options.study_of(periods)
    named = zip(study.names, study.take_models(), strict=True)
    lists = shared_lists(named, files, top=options.top, min_count=study.min_count)
    results, count = measure_series(lists, resampling), options.replicate_count
    return study.names, lists, with_replicates(results, study, lists, count, resampling.confidence)


def _say_verdict(
    period: str, subject: str, group: str | None, result: Bias, confidence: float
) -> None:
    verdict = f"leans to {group}" if group and result.is_clear else "has no clear leaning"
    baseline = result.statistics.get("baseline")
    others = "" if baseline is None else f"; other words score {baseline:.3f}"
    log.info(f"{period}: {subject} {verdict}; {result.described(confidence)}{others}")


def bias_report(periods: Sequence[Period], listed: Sequence[Words], options: BiasOptions) -> Report:
    """`listed` is group A, group B, the words, and for WEAT the second words."""
    options.check_training({}, [*declared(TableOptions), "seed"])
    chart, confidence = options.planned_chart(periods, listed), options.resampling.confidence
    names, lists, results = _measured(periods, listed, options)
    if chart is not None:
        from wv_cli.analysis.bias.chart import draw_bias

        with chart.picture.figure() as figure:
            draw_bias(figure, results, chart.captions(names), lists, confidence)
    group_a, group_b, words, *words_b = (e if isinstance(e, str) else e.name for e in listed)
    lean = partial(leaning, groups=(group_a, group_b), is_weat=bool(words_b))
    by_period = list(zip(names, results, strict=True))
    subject = f"compared with {words_b[0]}, {words}" if words_b else words
    for name, result in by_period:
        _say_verdict(name, subject, lean(result.estimate), result, confidence)
    if options.summary or words_b:
        rows = [
            (name, key, value, lean(value) if result.shows_leaning(key, confidence) else None)
            for name, result in by_period
            for key, value in result.statistics.items()
        ]
        return Report(("model", "statistic", "value", "leans_to"), rows)
    rows = [
        (name, word, score, lean(score))
        for name, result in by_period
        for word, score in zip(lists[2].words, result.scores.tolist(), strict=True)
    ]
    return Report(("model", "word", "score", "leans_to"), rows)
