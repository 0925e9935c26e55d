from typing import Annotated

from typer import Option

from wv_cli.base.delimited import TableOptions
from wv_cli.base.progress import log
from wv_cli.cli.options import (
    AsJson,
    Font,
    MinCount,
    ModelPaths,
    PlotPath,
    Quiet,
    Seed,
    Title,
)
from wv_cli.cli.rows import Row, print_rows
from wv_cli.cli.setting_options import with_tables


@with_tables
def bias_command(
    paths: ModelPaths,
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
    plot: PlotPath = None,
    title: Title = None,
    font: Font = None,
    as_json: AsJson = False,
    quiet: Quiet = False,
    *,
    tables: TableOptions,
) -> None:
    """Measure how words lean between two groups, in one model or a series.

    The score is Garg's relative norm distance: negative means nearer group A. With --words-b
    it is WEAT: a positive effect size means that --words are nearer group A than --words-b are.
    Only words that every model has are used.

    \b
    Example:
      wv bias vectors.bin --group-a male.txt --group-b female.txt --words trades.txt
      wv bias early.bin late.bin --group-a male.txt --group-b female.txt --words care.txt --summary
    """
    from wv_cli.analysis.bias.lists import shared_lists
    from wv_cli.analysis.bias.scores import relative_norm_distance, weat
    from wv_cli.analysis.plots.pictures import plan_picture
    from wv_cli.analysis.resampling import Resampling
    from wv_cli.analysis.series import short_names
    from wv_cli.base.inputs import check_one_stdin

    resampling = Resampling(resamples, confidence, seed)
    list_paths = [group_a, group_b, words, *([] if words_b is None else [words_b])]
    inputs = [*paths, *list_paths]
    check_one_stdin(inputs)
    picture = None if plot is None else plan_picture(plot, inputs, font=font, title=title)
    lists = shared_lists(paths, list_paths, options=tables, top=top, min_count=min_count)

    targets = lists[2:]
    sizes = [len(target.words) for target in targets]
    if sizes[0] != sizes[-1]:
        log.warning("WEAT is meant for lists of equal length, and these have %d and %d", *sizes)
    if min(sizes) == 1 and (summary or words_b is not None):
        log.warning("a list of one word has no spread, so the interval is too narrow")
    results = [
        relative_norm_distance(x, a, b, resampling) if not y else weat(x, y[0], a, b, resampling)
        for a, b, x, *y in zip(*(word_list.rows for word_list in lists), strict=True)
    ]
    if picture is not None:
        from wv_cli.analysis.bias.chart import draw_bias

        with picture.figure() as figure:
            draw_bias(figure, results, short_names(paths), lists, confidence)

    by_model = list(zip(paths, results, strict=True))
    rows: list[Row]
    if summary or words_b is not None:
        rows = [(path, *item) for path, result in by_model for item in result.statistics.items()]
        print_rows(("model", "statistic", "value"), rows, as_json=as_json)
        return
    rows = [
        (path, word, float(score))
        for path, result in by_model
        for word, score in zip(targets[0].words, result.scores, strict=True)
    ]
    print_rows(("model", "word", "score"), rows, as_json=as_json)
    for path, result in by_model:
        log.info(
            "%s: mean %.4f, %g%% interval %.4f to %.4f; negative is nearer %s",
            *(path, result.estimate, 100 * confidence, *result.interval, group_a),
        )
