"""`wv drift`."""

import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from wv_cli.cli.options import (
    REPLICATES,
    STUDY,
    STUDY_SETTINGS,
    AsJson,
    ByFile,
    Font,
    MinCount,
    PeriodPaths,
    PlotPath,
    Replicates,
    Title,
    Train,
    refuse_without,
)
from wv_cli.cli.rows import Row, print_rows
from wv_cli.cli.setting_options import with_settings
from wv_cli.runtime.errors import OptionError
from wv_cli.runtime.workers import search_threads
from wv_cli.settings.models import MODELS

if TYPE_CHECKING:
    from wv_cli.analysis.drift.history import Period
    from wv_cli.analysis.plots.pictures import Picture

_RANKED_WORDS, _NEIGHBOURS = 20, 10
_MOST_PLOTTED_NEIGHBOURS = 100
_FDR = 0.05


def _print_examples(
    columns: Sequence[str], rows: Iterable[Row], found: Iterable[Sequence[Row]], as_json: bool
) -> None:
    """A row of the ranking is repeated for each of its examples; a terminal gets two tables."""
    added, both = ("period", "document", "text"), list(zip(rows, found, strict=True))
    if as_json or not sys.stdout.isatty():
        none: list[Row] = [(None,) * len(added)]
        joined = [(*row, *example) for row, own in both for example in own or none]
        print_rows((*columns, *added), joined, as_json=as_json)
        return
    print_rows(columns, [row for row, _ in both])
    print_rows(("word", *added[1:]), [(row[0], *each[1:]) for row, own in both for each in own])


def _print_history(periods: Sequence["Period"], picture: "Picture | None", as_json: bool) -> None:
    from wv_cli.analysis.drift.history import draw_path
    from wv_cli.analysis.series import short_names

    if picture is not None and periods:
        draw_path(periods, short_names([period.path for period in periods]), picture)
    rows = [
        (each.path, *found) for each in periods for found in each.neighbours.named(each.model.words)
    ]
    print_rows(("model", "neighbour", "cosine"), rows, as_json=as_json)


@with_settings(*STUDY_SETTINGS)
def drift_command(
    paths: PeriodPaths,
    word: Annotated[
        str | None, Option("--word", metavar="WORD", help="Show its neighbours in each model.")
    ] = None,
    method: Annotated[
        Literal["procrustes", "overlap"] | None,
        Option(
            help="procrustes: 1 - cosine after alignment (the default). overlap: minus the number "
            "of shared neighbours (the default for sparse vectors, unequal sizes, or no more "
            "shared words than dimensions)."
        ),
    ] = None,
    k: Annotated[
        int | None,
        Option("-k", min=1, help="Words to list: 20, or with --word 10 for each model."),
    ] = None,
    every: Annotated[bool, Option("--all", help="List every ranked word.")] = False,
    steps: Annotated[
        bool, Option("--steps", help="Score each step from one period to the next.")
    ] = False,
    top: Annotated[
        int | None,
        Option(
            min=1,
            metavar="N",
            help="The frequency floor: use only words among every model's N most frequent. "
            "By default a quarter of the vocabulary, within 1,000 to 10,000; with --word, all.",
        ),
    ] = None,
    min_count: MinCount = None,
    neighbours: Annotated[
        int | None,
        Option(
            min=1,
            metavar="K",
            help="Neighbours that overlap compares: a tenth of the ranked words, at most 1,000.",
        ),
    ] = None,
    train: Train = False,
    replicates: Replicates = None,
    fdr: Annotated[
        float | None,
        Option(
            metavar="RATE",
            rich_help_panel=STUDY,
            help=f"Flag words at this false discovery rate.  [default: {_FDR}]",
        ),
    ] = None,
    examples: Annotated[
        int | None,
        Option(
            min=1,
            max=100,
            metavar="N",
            rich_help_panel=STUDY,
            help="For each flagged word, N lines from each period that show its use there. "
            "In FILE:NUMBER, a table's NUMBER counts records, not lines.",
        ),
    ] = None,
    by_file: ByFile = None,
    plot: PlotPath = None,
    title: Title = None,
    font: Font = None,
    as_json: AsJson = False,
    *,
    given: dict[str, Any],
) -> None:
    """List the words whose meaning moved most between models, largest change first.

    With three or more models, a word scores its largest change from the first. With --word,
    --plot draws the word's path. Words also move by chance: --train says which moved more.

    \b
    Example:
      wv drift early.bin late.bin
      wv drift early.bin late.bin --word mouse --plot mouse.png
      wv drift corpus.txt more.txt --train --replicates 5 --size 16 --examples 2
    """
    threads = search_threads()
    from wv_cli.analysis.drift.history import history_of
    from wv_cli.analysis.drift.ranking import rank_drift
    from wv_cli.analysis.plots.pictures import plan_picture
    from wv_cli.analysis.series import read_period, short_names
    from wv_cli.io.paths import check_one_stdin

    if len(paths) < 2:
        raise OptionError("drift compares periods; name two or more vector files, or corpora")
    if not train:
        own = {"replicates": replicates, "fdr": fdr, "examples": examples, "by_file": by_file}
        refuse_without("--train", given | own, allowed=["min_count"])
    elif word is not None or method == "overlap":
        raise OptionError("--train ranks all words by procrustes; leave out --word and --method")
    elif "model" in given and MODELS[given["model"]].sparse:
        raise OptionError("--train aligns the periods, so it needs dense vectors; try --model svd")
    if fdr is not None and not 0 < fdr < 1:
        raise OptionError(f"--fdr must lie between 0 and 1, such as 0.05, not {fdr}")
    if plot is not None and word is None and not train:
        raise OptionError("--plot draws one word's path, or with --train a ranking; add --word")
    if steps and word is not None:
        raise OptionError("--steps is for the ranking; --word shows every period already")
    if plot is not None and not train and (k or 0) > _MOST_PLOTTED_NEIGHBOURS:
        raise OptionError(f"--plot draws at most {_MOST_PLOTTED_NEIGHBOURS} neighbours; lower -k")
    if every and (word is not None or k is not None):
        raise OptionError("--all lists the whole ranking; leave out -k and --word")
    if neighbours is not None and (method != "overlap" or word is not None):
        raise OptionError("--neighbours is for ranking by --method overlap; -k sets the rows")
    check_one_stdin(paths)
    picture = None if plot is None else plan_picture(plot, paths, font=font, title=title)

    if word is not None:
        periods = history_of(word, paths, k or _NEIGHBOURS, top, min_count)
        _print_history(periods, picture, as_json)
        return
    if train:
        from wv_cli.analysis.drift.examples import examples_of
        from wv_cli.analysis.drift.study import study_drift
        from wv_cli.analysis.replicates.study import Study

        study = Study(paths, given, by_file=by_file, keeps_text=bool(examples))
        ranking = study_drift(study, replicates or REPLICATES, fdr or _FDR, top, steps)
    else:
        models = list(map(read_period, paths))
        ranking = rank_drift(models, paths, method, top, min_count, neighbours, threads, steps)
    count = None if every else k or _RANKED_WORDS
    columns = ["word", *(("from", "to") if steps else ()), *ranking.columns]
    if picture is not None:
        from wv_cli.analysis.drift.chart import draw_ranking

        with picture.figure() as figure:
            draw_ranking(figure, ranking, count, short_names(paths))
    if not examples:
        print_rows(columns, ranking.rows(count, paths if steps else None), as_json=as_json)
        return
    if count and k is None:
        count = max(count, ranking.flagged_words)
    found = examples_of(ranking, count, list(zip(paths, study.texts, strict=True)), examples)
    _print_examples(columns, ranking.rows(count, paths if steps else None), found, as_json)
