"""`wv bias`."""

from typing import Annotated, Any

from typer import Option

from wv_cli.cli.options import (
    AsJson,
    ByFile,
    CutAt,
    Font,
    MinCount,
    PeriodField,
    PeriodPaths,
    PlotPath,
    Replicates,
    Seed,
    Title,
    Train,
)
from wv_cli.cli.rows import PValue, print_rows
from wv_cli.cli.setting_options import with_settings, with_tables
from wv_cli.settings.reading import TableOptions
from wv_cli.settings.studies import CONFIDENCE, RESAMPLES, STUDY_SETTINGS

_P_VALUES = ("p_value", "difference_p")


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
    ] = RESAMPLES,
    confidence: Annotated[float, Option(help="The coverage of the intervals.")] = CONFIDENCE,
    seed: Seed = 1,
    train: Train = False,
    replicates: Replicates = None,
    period: PeriodField = None,
    cut_at: CutAt = None,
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
    from wv_cli.analysis.bias.report import BiasOptions, bias_report
    from wv_cli.analysis.resampling import Resampling

    options = BiasOptions(
        given=given,
        tables=tables,
        summary=summary,
        top=top,
        min_count=min_count,
        resampling=Resampling(resamples, confidence, seed),
        train=train,
        replicates=replicates,
        period=period,
        cut_at=cut_at or (),
        by_file=by_file,
        plot=plot,
        title=title,
        font=font,
    )
    lists = [group_a, group_b, words, *([] if words_b is None else [words_b])]
    columns, rows = bias_report(paths, lists, options)
    if "statistic" in columns:
        rows = [
            (model, name, PValue(value) if name in _P_VALUES else value, group)
            for model, name, value, group in rows
        ]
    print_rows(columns, rows, as_json=as_json)
