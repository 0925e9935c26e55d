"""`wv analogy`."""

from collections.abc import Iterable
from typing import Annotated, Literal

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


def analogy_command(
    path: VectorsPath,
    words: Annotated[
        list[str] | None,
        Argument(metavar="[A B C]", help="The question; with none, each line of stdin is one."),
    ] = None,
    k: AnswerCount = 10,
    method: Annotated[
        Literal["add", "mul"], Option(help="Score by 3CosAdd or by 3CosMul.")
    ] = "add",
    top: TopCandidates = None,
    among: AmongFile = None,
    encoding: ListEncoding = "utf-8",
    partial: Partial = False,
    as_json: AsJson = False,
    quiet: Quiet = False,
) -> None:
    """Answer: A is to B as C is to what?

    \b
    Example:
      wv analogy vectors.bin man king woman
      wv analogy vectors.bin man king woman --method mul -k 3
    """
    threads = search_threads()
    from wv_cli.cli.asking import candidates, check_one_stdin, print_answers, typed_lines
    from wv_cli.vectors.lookup import split_words
    from wv_cli.vectors.queries import analogy_query, answers
    from wv_cli.vectors.reading import read_vectors

    if words and len(words) == 1:
        words = words[0].split() or words
    if words and len(words) != 3:
        raise OptionError(f"give three words, not {len(words)}: A B C for A is to B as C is to ?")
    check_encoding(encoding)
    check_one_stdin(
        vectors=path == STANDARD_STREAM, candidates=among == STANDARD_STREAM, questions=not words
    )
    vectors, _ = read_vectors(path, partial=partial, for_queries=True)
    allowed = candidates(vectors, top, among, encoding)
    batches: Iterable[list[list[str]]]
    if words:
        batches = [[words]]
    else:
        lines = typed_lines(encoding, "type three words on each line")
        batches = ([split_words(vectors, line) for line in batch] for batch in lines)
    if not print_answers(
        vectors,
        batches,
        lambda question: analogy_query(vectors, question),
        lambda questions: answers(vectors, questions, k, method, allowed, threads),
        columns=("query", "answer", "score"),
        as_json=as_json,
    ):
        raise Exit(1)
