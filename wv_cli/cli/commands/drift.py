"""`wv drift`."""

import sys
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from wv_cli.cli.options import (
    STUDY,
    AsJson,
    ByFile,
    CutAt,
    Font,
    MinCount,
    PeriodField,
    PeriodPaths,
    PlotPath,
    Replicates,
    Title,
    Train,
    point_out_k,
)
from wv_cli.cli.rows import PValue, print_rows
from wv_cli.cli.setting_options import with_settings
from wv_cli.runtime.workers import search_threads
from wv_cli.settings.studies import FALSE_DISCOVERY_RATE, STUDY_SETTINGS

if TYPE_CHECKING:
    from wv_cli.analysis.report import Report


def _print_part(report: "Report", *columns: str) -> None:
    """Print these columns of the rows that fill them all, without repeats."""
    places = list(map(report.columns.index, columns))
    parts = ([row[place] for place in places] for row in report.rows)
    print_rows(columns, {repr(part): part for part in parts if None not in part}.values())


def _print_report(report: "Report", as_json: bool) -> None:
    """Rows repeat a word's scores for each of its examples. A terminal gets separate tables."""
    columns = report.columns
    if "p" in columns:
        at = columns.index("p")
        rows = [(*row[:at], PValue(row[at]), *row[at + 1 :]) for row in report.rows]
        report = report._replace(rows=rows)
    if as_json or "period" not in columns or not sys.stdout.isatty():
        print_rows(*report, as_json=as_json)
        return
    _print_part(report, *columns[: columns.index("period")])
    if "neighbours" in columns:
        _print_part(report, "period", "neighbours")
    _print_part(report, "word", "period", "document", "text")


@with_settings(*STUDY_SETTINGS)
def drift_command(
    paths: PeriodPaths,
    word: Annotated[
        str | None,
        Option(
            "--word",
            metavar="WORD",
            help="Show its neighbours in each model; with --train, also its p and examples, "
            "flagged or not.",
        ),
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
    period: PeriodField = None,
    cut_at: CutAt = None,
    fdr: Annotated[
        float | None,
        Option(
            metavar="RATE",
            rich_help_panel=STUDY,
            help=f"Flag words at this false discovery rate.  [default: {FALSE_DISCOVERY_RATE}]",
        ),
    ] = None,
    examples: Annotated[
        int | None,
        Option(
            min=1,
            max=100,
            metavar="N",
            rich_help_panel=STUDY,
            help="For each flagged word, N lines from each period that show its use there; 3 for "
            "--word. "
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
    point_out_k(top, k_is_given=k is not None or every)
    threads = search_threads()
    from wv_cli.analysis.drift.report import DriftOptions, drift_report

    options = DriftOptions(
        given=given,
        word=word,
        method=method,
        k=k,
        every=every,
        steps=steps,
        top=top,
        min_count=min_count,
        neighbours=neighbours,
        train=train,
        replicates=replicates,
        period=period,
        cut_at=cut_at or (),
        fdr=fdr,
        examples=examples,
        by_file=by_file,
        plot=plot,
        title=title,
        font=font,
        threads=threads,
    )
    _print_report(drift_report(paths, options), as_json)
