"""`wv bias`."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from typer import Option

from wv_cli.cli.options import (
    REPLICATES,
    STUDY_SETTINGS,
    TABLE_OPTIONS,
    AsJson,
    ByFile,
    Font,
    MinCount,
    PeriodPaths,
    PlotPath,
    Replicates,
    Seed,
    Title,
    Train,
    refuse_without,
)
from wv_cli.cli.rows import Row, print_rows
from wv_cli.cli.setting_options import with_settings, with_tables
from wv_cli.runtime.progress import log
from wv_cli.settings.reading import TableOptions


@with_settings(*STUDY_SETTINGS)
@with_tables
def bias_command(
    paths: PeriodPaths,
    group_a: Annotated[str, Option(metavar="FILE", help="Words for one group (he, man, ...).")],
    group_b: Annotated[str, Option(metavar="FILE", help="Words for the other (she, woman, ...).")],
    words: Annotated[str, Option(metavar="FILE", help="The words to score, one on each line.")],
    words_b: Annotated[
        str | None, Option(metavar="FILE", help="Words to contrast with --words: runs WEAT.")
    ] = None,
    summary: Annotated[
        bool, Option("--summary", help="Print each model's mean and interval, not its words.")
    ] = False,
    top: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Use only words among every model's N most frequent."),
    ] = None,
    min_count: MinCount = None,
    resamples: Annotated[
        int,
        Option(min=1, max=10**7, help="Bootstrap samples, and permutations if too many to list."),
    ] = 10_000,
    confidence: Annotated[float, Option(help="The coverage of the intervals.")] = 0.95,
    seed: Seed = 1,
    train: Train = False,
    replicates: Replicates = None,
    by_file: ByFile = None,
    plot: PlotPath = None,
    title: Title = None,
    font: Font = None,
    as_json: AsJson = False,
    *,
    tables: TableOptions,
    given: dict[str, Any],
) -> None:
    """Measure how words lean between two groups, in one model or a series.

    The score is Garg's relative norm distance, or with --words-b WEAT's effect size. A clear
    result names the group that it leans to. Only words that every model has are used. With
    --train, intervals also cover the text and the seed, and periods are tested against the first.

    \b
    Example:
      wv bias vectors.bin --group-a male.txt --group-b female.txt --words trades.txt
      wv bias early.bin late.bin --group-a male.txt --group-b female.txt --words care.txt --summary
      wv bias corpus.txt --train --size 16 --group-a male.txt --group-b female.txt --words care.txt
    """
    from wv_cli.analysis.bias.lists import shared_lists
    from wv_cli.analysis.bias.scores import leaning
    from wv_cli.analysis.bias.series import measure_series, without_lone_intervals
    from wv_cli.analysis.plots.pictures import plan_picture
    from wv_cli.analysis.resampling import Resampling
    from wv_cli.analysis.series import read_period, short_names
    from wv_cli.io.paths import check_one_stdin
    from wv_cli.vectors.word_lists import WordList

    if not train:
        own = {"replicates": replicates, "by_file": by_file}
        refuse_without("--train", given | own, allowed=[*TABLE_OPTIONS, "min_count", "seed"])
    resampling = Resampling(resamples, confidence, seed)
    list_paths = [group_a, group_b, words, *([] if words_b is None else [words_b])]
    inputs = [*paths, *list_paths]
    check_one_stdin(inputs)
    picture = None if plot is None else plan_picture(plot, inputs, font=font, title=title)
    if train:  # these two then describe the corpus
        tables = replace(tables, delimiter=None, header=None)
    files = [WordList(path, tables) for path in list_paths]
    if train:
        from wv_cli.analysis.bias.study import with_replicates
        from wv_cli.analysis.replicates.study import Study

        study = Study(paths, given, by_file=by_file)
        lists = shared_lists(
            zip(paths, study.models(), strict=True), files, top=top, min_count=study.min_count
        )
    else:
        models = ((path, read_period(path, tables.encoding)) for path in paths)
        lists = shared_lists(models, files, top=top, min_count=min_count)

    results = measure_series(lists, resampling)
    if train:
        results = with_replicates(results, study, lists, replicates or REPLICATES, confidence)
    else:
        results = without_lone_intervals(results, lists)
    if picture is not None:
        from wv_cli.analysis.bias.chart import draw_bias

        with picture.figure() as figure:
            draw_bias(figure, results, short_names(paths), lists, confidence)

    by_model = list(zip(paths, results, strict=True))
    lean = partial(leaning, groups=(group_a, group_b), is_weat=words_b is not None)
    rows: list[Row]
    if summary or words_b is not None:
        columns = ("model", "statistic", "value", "leans_to")
        rows = [
            (path, name, value, lean(value) if result.shows_leaning(name, confidence) else None)
            for path, result in by_model
            for name, value in result.statistics.items()
        ]
    else:
        columns = ("model", "word", "score", "leans_to")
        rows = [
            (path, word, score, lean(score))
            for path, result in by_model
            for word, score in zip(lists[2].words, result.scores.tolist(), strict=True)
        ]
    print_rows(columns, rows, as_json=as_json)
    subject = words if words_b is None else f"compared with {words_b}, {words}"
    for path, result in by_model:
        group, baseline = (
            result.is_clear and lean(result.estimate),
            result.statistics.get("baseline"),
        )
        verdict = f"leans to {group}" if group else "has no clear leaning"
        others = "" if baseline is None else f"; other words score {baseline:.3f}"
        log.info(f"{path}: {subject} {verdict}; {result.described(confidence)}{others}")
