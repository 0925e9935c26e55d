"""`wv eval`."""

from typing import Annotated, Any

from typer import Argument, Option

from wv_cli.cli.options import TABLE_OPTIONS, AsJson, Partial, VectorsPath, refuse_without
from wv_cli.cli.rows import Row, print_rows
from wv_cli.cli.setting_options import with_settings, with_tables
from wv_cli.io.paths import check_one_stdin, expand_paths, input_name
from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.runtime.progress import log, reported
from wv_cli.runtime.workers import search_threads
from wv_cli.settings.reading import TableOptions
from wv_cli.settings.resolve import resolve_settings

_TOP = 300_000  # gensim's
_COMPARING = "Comparing models"  # a group in the help


@with_settings()
@with_tables
def eval_command(
    path: VectorsPath,
    files: Annotated[
        list[str],
        Argument(
            metavar="FILE...",
            help="Analogy questions, word pairs with human scores, for --in a dictionary, "
            "or for --next sequences.",
        ),
    ],
    next_item: Annotated[
        bool,
        Option("--next", help="Predict each next item of sequences, read as a corpus is."),
    ] = False,
    other: Annotated[
        str | None,
        Option("--in", metavar="OTHER", help="Translate a dictionary's words into this model."),
    ] = None,
    k: Annotated[
        int | None,
        Option("-k", min=1, metavar="K", help="Offers for --next and --in.  [default: 10]"),
    ] = None,
    top: Annotated[
        int | None,
        Option(
            min=1,
            metavar="N",
            help=f"Use only the first N words.  [default: {_TOP}; with --next, all]",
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
    as_json: AsJson = False,
    *,
    tables: TableOptions,
    given: dict[str, Any],
) -> None:
    """Score vectors on analogies, similarity, translation, or the next item of a sequence.

    What holds an unknown word is left out, so compare models with --also, which gives them the
    same coverage.

    \b
    Example:
      wv eval vectors.bin questions-words.txt wordsim353.tsv
      wv eval early.bin wordsim353.tsv --also late.bin --intervals
      wv eval vectors.bin more.txt --next -k 20
    """
    threads = search_threads()
    from wv_cli.analysis.alignment import why_not_alignable
    from wv_cli.analysis.dictionary import Dictionary
    from wv_cli.analysis.evaluation.comparison import BOOTSTRAP, TestSet, evaluate
    from wv_cli.analysis.evaluation.scores import Examined, ignoring_case, keeping_case
    from wv_cli.analysis.evaluation.test_sets import read_test_set
    from wv_cli.analysis.evaluation.translations import Translations
    from wv_cli.analysis.series import above_floor
    from wv_cli.formats.reading import read_vectors
    from wv_cli.vectors.order import rows_to_read
    from wv_cli.vectors.trimming import subset

    paths = [path, *(also or [])]
    check_one_stdin([*paths, *files, other])
    test_sets: list[tuple[str, TestSet]] = []
    if not next_item:
        top = top or _TOP
        refuse_without("--next", given, TABLE_OPTIONS)
        if other is None:
            refuse_without("--next or --in", {"k": k})
            test_sets = [(file, read_test_set(file, tables)) for file in expand_paths(files)]
    elif other is not None:
        raise OptionError("choose one of --next and --in")
    elif tables.columns:
        raise OptionError("--next reads sequences, not --columns; name their field by --field")
    case_matters = case_sensitive or next_item  # the ids aB3 and Ab3 are two items
    by_case = keeping_case if case_matters else ignoring_case
    fold = (lambda word: by_case(word.replace(" ", "_"))) if rename_spaced else by_case

    def examined(path: str) -> Examined:
        limit = top and rows_to_read(top)
        vectors, _ = read_vectors(path, partial=partial, limit=limit, encoding=tables.encoding)
        if not (is_frequent := above_floor(vectors, path, top, None))[:top].all():
            vectors = subset(vectors, is_frequent.nonzero()[0])
        return Examined(vectors, top, fold, unseen)

    models = list(map(examined, paths))
    if other is not None:
        target = examined(other)
        if reason := why_not_alignable([each.vectors for each in (*models, target)]):
            raise DataError(
                f"{reason}; --in takes dense models that `wv export --align-to` aligned"
            )
        test_sets = [(f, Translations(Dictionary(f, tables), target)) for f in expand_paths(files)]
    has_ngrams = any(model.vectors.ngrams for model in models)
    if unseen and not has_ngrams:
        raise DataError(
            f"--unseen needs n-grams, and {input_name(path)} has none; train with --subwords to a "
            ".safetensors file"
        )
    if next_item:
        from wv_cli.analysis.evaluation.sequences import read_steps
        from wv_cli.corpus.sources.source import options_for

        options = options_for(models[0].vectors.tokenizer, resolve_settings(given, {}), given)
        test_sets = [(file, read_steps(file, options)) for file in files]
    log.info(
        "using %s words%s; case %s",
        " and ".join(f"{len(model.keys):,}" for model in models),
        *(f" (limit: --top {top})" if top else "", "matters" if case_matters else "is ignored"),
    )
    rows: list[Row] = []
    for file, test_set in test_sets:
        with reported():
            scores = evaluate(
                models,
                test_set,
                input_name(file),
                k=k or 10,
                resampling=BOOTSTRAP if intervals else None,
                threads=given.get("threads", threads),
            )
            rows += [(m, file, *s) for m, own in zip(paths, scores, strict=True) for s in own]
    if unseen:
        composed = {w for model in models for w, term in model.composed.items() if term is not None}
        log.info(f"composed {len(composed):,} unseen words of n-grams")
    elif has_ngrams:
        log.info("unseen words are left out; --unseen composes them of n-grams")
    columns = ("model", "file", "section", "metric", "value", "covered", "total")
    first = 0 if also else 1
    print_rows(columns[first:], [row[first:] for row in rows], as_json=as_json)
