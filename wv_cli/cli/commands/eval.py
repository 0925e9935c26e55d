"""`wv eval`."""

from dataclasses import astuple
from typing import Annotated

from typer import Argument, Option

from wv_cli.base.delimited import TableOptions
from wv_cli.base.errors import DataError
from wv_cli.base.inputs import check_one_stdin, expand_paths, input_name
from wv_cli.base.progress import log, reported
from wv_cli.base.threads import search_threads
from wv_cli.cli.options import AsJson, Partial, Quiet, VectorsPath
from wv_cli.cli.rows import Row, print_rows
from wv_cli.cli.setting_options import with_tables


@with_tables
def eval_command(
    path: VectorsPath,
    files: Annotated[
        list[str],
        Argument(metavar="FILE...", help="Analogy questions, or word pairs with human scores."),
    ],
    top: Annotated[int, Option(min=1, metavar="N", help="Use only the first N words.")] = 300_000,
    case_sensitive: Annotated[
        bool, Option("--case-sensitive", help="Tell capitals from small letters.")
    ] = False,
    unseen: Annotated[
        bool, Option("--unseen", help="Compose words that a subword model has not seen.")
    ] = False,
    rename_spaced: Annotated[
        bool, Option("--rename-spaced", help="Let New York find new_york.")
    ] = False,
    partial: Partial = False,
    as_json: AsJson = False,
    quiet: Quiet = False,
    *,
    tables: TableOptions,
) -> None:
    """Score vectors: accuracy on analogies, Spearman correlation on word similarity.

    Questions and pairs with an unknown word are left out, so compare scores only at the same
    coverage.

    \b
    Example:
      wv eval vectors.bin questions-words.txt wordsim353.tsv
    """
    threads = search_threads()
    from wv_cli.analysis.evaluation.scores import FoldedWords, evaluate, ignoring_case, keeping_case
    from wv_cli.analysis.evaluation.test_sets import read_test_set
    from wv_cli.vectors.embedding import subwords_of
    from wv_cli.vectors.reading import read_vectors

    check_one_stdin([path, *files])
    test_sets = [(file, read_test_set(file, tables)) for file in expand_paths(files)]
    vectors, _ = read_vectors(
        path, partial=partial, limit=min(top, 2**31), encoding=tables.encoding
    )
    if unseen and subwords_of(vectors) is None:
        raise DataError(
            f"--unseen needs n-grams, and {input_name(path)} has none; train with --subwords to a "
            ".safetensors file"
        )
    fold = keeping_case if case_sensitive else ignoring_case
    vocabulary = FoldedWords(
        vectors, top, (lambda word: fold(word.replace(" ", "_"))) if rename_spaced else fold, unseen
    )
    log.info(
        "using %s words (limit: --top %d); case %s",
        *(f"{len(vocabulary.keys):,}", top, "matters" if case_sensitive else "is ignored"),
    )
    rows: list[Row] = []
    for file, test_set in test_sets:
        with reported():
            scores = evaluate(vocabulary, test_set, input_name(file), threads)
            rows += [(file, *astuple(score)) for score in scores]
    if unseen:
        log.info(
            f"composed {sum(term is not None for term in vocabulary.composed.values()):,} unseen "
            "words of n-grams"
        )
    elif subwords_of(vectors):
        log.info("unseen words are left out; --unseen composes them of n-grams")
    print_rows(("file", "section", "metric", "value", "covered", "total"), rows, as_json=as_json)
