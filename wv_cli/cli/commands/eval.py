"""`wv eval`."""

from dataclasses import astuple
from typing import Annotated

from typer import Argument, Exit, Option

from wv_cli.base.errors import DataError, OptionError
from wv_cli.base.progress import log
from wv_cli.base.sources import STANDARD_STREAM, expand_sources, source_name
from wv_cli.cli.options import AsJson, Quiet, VectorsPath
from wv_cli.cli.query_options import Partial, search_threads
from wv_cli.cli.rows import Row, print_rows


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
    encoding: Annotated[str, Option(metavar="NAME", help="Encoding of each FILE.")] = "utf-8",
    partial: Partial = False,
    as_json: AsJson = False,
    quiet: Quiet = False,
) -> None:
    """Score vectors: accuracy on analogies, Spearman correlation on word similarity.

    Questions and pairs with an unknown word are left out, so compare scores only at the same
    coverage.

    \b
    Example:
      wv eval vectors.bin questions-words.txt wordsim353.tsv
    """
    threads = search_threads()
    from wv_cli.analysis.evaluation import Vocabulary, evaluate, ignoring_case, keeping_case
    from wv_cli.analysis.evaluation_files import read_test_set
    from wv_cli.vectors.reading import read_vectors

    if [path, *files].count(STANDARD_STREAM) > 1:
        raise OptionError("only one input can come from standard input (-); name the others")
    test_sets = [(file, read_test_set(file, encoding)) for file in expand_sources(files)]
    vectors, _ = read_vectors(path, partial=partial, limit=min(top, 2**31))
    vocabulary = Vocabulary(vectors, top, keeping_case if case_sensitive else ignoring_case)
    log.info(
        "using %s words (limit: --top %d); case %s",
        *(f"{len(vocabulary.keys):,}", top, "matters" if case_sensitive else "is ignored"),
    )
    rows: list[Row] = []
    failed = False
    for file, test_set in test_sets:
        try:
            scores = evaluate(vocabulary, test_set, source_name(file), threads)
            rows += [(file, *astuple(score)) for score in scores]
        except DataError as error:
            log.error("%s", error)
            failed = True
    print_rows(("file", "section", "metric", "value", "covered", "total"), rows, as_json=as_json)
    if failed:
        raise Exit(1)
