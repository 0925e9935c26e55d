"""`wv eval`."""

import math
import sys
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from wv_cli.cli.options import TABLE_OPTIONS, AsJson, Partial, VectorsPath
from wv_cli.cli.rows import Row, print_rows
from wv_cli.cli.setting_options import with_settings, with_tables
from wv_cli.io.paths import check_one_stdin, input_name
from wv_cli.runtime.errors import OptionError
from wv_cli.runtime.progress import log
from wv_cli.runtime.workers import search_threads
from wv_cli.settings.declarations import refuse_without
from wv_cli.settings.reading import TableOptions

if TYPE_CHECKING:
    from wv_cli.analysis.evaluation.scoring import Named, ScoreTable

_CONFUSIONS = 10  # shown for each file
_COMPARING = "Comparing models"  # a group in the help


@with_settings("folder_labels")
@with_tables
def eval_command(
    path: VectorsPath,
    files: Annotated[
        list[str],
        Argument(
            metavar="FILE...",
            help="Analogy questions, word pairs with human scores, for --in a dictionary, "
            "for --next sequences, or for a classifier labelled texts.",
        ),
    ],
    next_item: Annotated[
        bool,
        Option("--next", help="Predict each next item of sequences, read as a corpus is."),
    ] = False,
    repeats: Annotated[
        bool, Option("--repeats", help="With --next: offer and count items that came before, too.")
    ] = False,
    other: Annotated[
        str | None,
        Option("--in", metavar="OTHER", help="Translate a dictionary's words into this model."),
    ] = None,
    label: Annotated[
        str | None,
        Option(
            metavar="NAME", help="For a classifier, with --field: the field of the true labels."
        ),
    ] = None,
    k: Annotated[
        int | None,
        Option(
            "-k",
            min=-1,
            metavar="K",
            help="Offers for --next and --in; or labels, -1 for all.  "
            "[default: 10; 1 for a classifier]",
        ),
    ] = None,
    threshold: Annotated[
        float | None,
        Option(min=0, max=1, metavar="P", help="For a classifier: give only labels this probable."),
    ] = None,
    top: Annotated[
        int | None,
        Option(
            min=1,
            metavar="N",
            help="Use only the first N words.  [default: 300000; with --next, all]",
        ),
    ] = None,
    case_sensitive: Annotated[
        bool, Option("--case-sensitive", help="Tell capitals from small letters, as --next does.")
    ] = False,
    unseen: Annotated[
        bool, Option("--unseen", help="Compose words that a subword model has not seen.")
    ] = False,
    rename_spaced: Annotated[
        bool, Option("--rename-spaced", help="Let new_york find the word New York.")
    ] = False,
    partial: Partial = False,
    also: Annotated[
        list[str] | None,
        Option(
            metavar="VECTORS",
            rich_help_panel=_COMPARING,
            help="Score this model too, and all on what all cover. May be repeated.",
        ),
    ] = None,
    intervals: Annotated[
        bool,
        Option(
            "--intervals",
            rich_help_panel=_COMPARING,
            help="Add 95% bootstrap intervals of each total, and of differences from VECTORS.",
        ),
    ] = False,
    at_least: Annotated[
        float | None,
        Option(metavar="X", help="Exit with status 1 if any file's main score is below X."),
    ] = None,
    as_json: AsJson = False,
    *,
    tables: TableOptions,
    given: dict[str, Any],
) -> None:
    """Score vectors on analogies, similarity, translation or the next item; or a classifier.

    What holds an unknown word is left out, so compare models with --also, which gives them the
    same coverage.

    \b
    Example:
      wv eval vectors.bin questions-words.txt wordsim353.tsv
      wv eval early.bin wordsim353.tsv --also late.bin --intervals
      wv eval vectors.bin more.txt --next -k 20
      wv eval topics.safetensors labelled.txt
    """
    paths = [path, *(also or [])]
    check_one_stdin([*paths, *files, other])
    if at_least is not None and not math.isfinite(at_least):
        raise OptionError(f"--at-least takes a number, such as 0.25, not {at_least}")
    if k == 0:
        raise OptionError("-k must be 1 or more")
    if not next_item:
        refuse_without("--next", {"repeats": repeats or None})
    elif "folder_labels" in given:
        raise OptionError("--folder-labels is for a classifier, and means nothing with --next")
    elif other is not None:
        raise OptionError("choose one of --next and --in")
    elif tables.columns:
        raise OptionError("--next reads sequences, not --columns; name their field by --field")

    threads = search_threads()
    from wv_cli.analysis.evaluation.scoring import Evaluation
    from wv_cli.formats.reading import read_model, read_vectors
    from wv_cli.vectors.order import rows_to_read

    evaluation = Evaluation(
        next_item=next_item,
        repeats=repeats,
        k=k,
        top=top,
        case_sensitive=case_sensitive,
        unseen=unseen,
        rename_spaced=rename_spaced,
        intervals=intervals,
        tables=tables,
        given=given,
        threads=given.get("threads", threads),
        goes_on=True,
    )

    def read(path: str, whole: bool = False) -> "Named":
        limit = evaluation.most_words and rows_to_read(evaluation.most_words)
        return path, (read_model if whole else read_vectors)(
            path, partial=partial, limit=limit, encoding=tables.encoding
        )[0]

    first = read(path, whole=not next_item and other is None)
    if first[1].classifier:
        of_words = {"top": top, "columns": tables.columns, "intervals": intervals or None}
        flags = {"unseen": unseen, "case_sensitive": case_sensitive, "rename_spaced": rename_spaced}
        refuse_without("word vectors", of_words | {name: on or None for name, on in flags.items()})
        models = [first, *(read(each, whole=True) for each in paths[1:])]
        from wv_cli.analysis.evaluation.labels import score_classifiers  # which loads Numba

        scored, confusions = score_classifiers(models, files, label, k or 1, threshold or 0, given)
        _print_scores(paths, scored, as_json, at_least)
        if sys.stdout.isatty() and not as_json:
            rows = [(file, *each) for file, own in confusions.items() for each in own[:_CONFUSIONS]]
            print_rows(("file", "label", "taken for", "texts"), rows)
        return
    refuse_without("a classifier", {"label": label, "threshold": threshold})
    if k == -1:
        raise OptionError("-k must be 1 or more; -1 is for a classifier")
    if not next_item:
        refuse_without("--next or a classifier", given, TABLE_OPTIONS)
        if other is None:
            refuse_without("--next, --in or a classifier", {"k": k})
    models = [first, *map(read, paths[1:])]
    _print_scores(
        paths,
        evaluation.score_tables(models, files, None if other is None else read(other)),
        as_json,
        at_least,
    )


def _print_scores(
    paths: list[str], scored: list["ScoreTable"], as_json: bool, at_least: float | None
) -> None:
    """Print the scores, and hold the first model to `at_least` by them as they were printed."""
    from wv_cli.analysis.evaluation.comparison import main_of

    columns = ("model", "file", "section", "metric", "value", "covered", "total")
    rows: list[Row] = [
        (path, file, *score)
        for file, by_model in scored
        for path, scores in zip(paths, by_model, strict=True)
        for score in scores
    ]
    first = 0 if paths[1:] else 1
    print_rows(columns[first:], [row[first:] for row in rows], as_json=as_json)
    if at_least is None:
        return
    for file, (scores, *_) in scored:
        if not round((main := main_of(scores)).value, 6) >= at_least:
            log.error(
                "%s: %s is %.6f, below --at-least %g",
                *(input_name(file), main.metric, main.value, at_least),
            )
