"""`wv similar`."""

from collections.abc import Iterable
from typing import Annotated

from typer import Argument, Exit, Option

from wv_cli.base.errors import OptionError
from wv_cli.base.sources import STANDARD_STREAM, check_encoding
from wv_cli.cli.options import AsJson, Quiet, VectorsPath
from wv_cli.cli.query_options import (
    AmongFile,
    AnswerCount,
    ListEncoding,
    Partial,
    TopCandidates,
    search_threads,
)


def similar_command(
    path: VectorsPath,
    words: Annotated[
        list[str] | None,
        Argument(metavar="[WORD]...", help="Queries; with none, each line of stdin is one."),
    ] = None,
    k: AnswerCount = 10,
    minus: Annotated[
        list[str] | None, Option(metavar="WORD", help="Subtract this word; may be repeated.")
    ] = None,
    to: Annotated[
        list[str] | None,
        Option(metavar="WORD", help="Give just the cosine with this word; may be repeated."),
    ] = None,
    top: TopCandidates = None,
    among: AmongFile = None,
    encoding: ListEncoding = "utf-8",
    partial: Partial = False,
    as_json: AsJson = False,
    quiet: Quiet = False,
) -> None:
    """List each word's nearest neighbours by cosine.

    Words in one quoted argument or on one line of stdin are summed. With --minus, all the WORD
    arguments make one sum.

    \b
    Example:
      wv similar vectors.bin king queen -k 5
      wv similar vectors.bin king woman --minus man
      wv similar vectors.bin king --to queen
    """
    threads = search_threads()
    from wv_cli.cli.asking import candidates, check_one_stdin, print_answers, typed_lines
    from wv_cli.vectors.lookup import split_words
    from wv_cli.vectors.queries import Answer, Query, answers, cosines_to, query_row, sum_query
    from wv_cli.vectors.reading import read_vectors

    if to and (top or among):
        raise OptionError("--to names the only answers; leave out --top and --among")
    if words and not all(words):
        raise OptionError("a WORD is empty; give a word, or none at all to read them from stdin")
    check_encoding(encoding)
    check_one_stdin(
        vectors=path == STANDARD_STREAM, candidates=among == STANDARD_STREAM, queries=not words
    )
    vectors, _ = read_vectors(path, partial=partial, for_queries=True)
    allowed = candidates(vectors, top, among, encoding)
    subtracted = [word for text in minus or () for word in split_words(vectors, text)]
    for word in subtracted:
        query_row(vectors, word)  # fail once, not for each query
    targets = [query_row(vectors, word) for word in to or ()]

    def answer(queries: list[Query]) -> Iterable[Answer]:
        if targets:
            return [cosines_to(vectors, query, targets) for query in queries]
        return answers(vectors, queries, k, "cos", allowed, threads)

    lines = [words] if words else typed_lines(encoding, "type a word on each line")
    batches = ([split_words(vectors, line) for line in batch] for batch in lines)
    if words and minus:
        batches = ([[word for query in batch for word in query]] for batch in batches)
    if not print_answers(
        vectors,
        batches,
        lambda query: sum_query(vectors, query, subtracted),
        answer,
        columns=("query", "neighbour", "cosine"),
        as_json=as_json,
    ):
        raise Exit(1)
