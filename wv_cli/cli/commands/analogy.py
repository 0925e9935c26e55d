"""`wv analogy`."""

from typing import Annotated, Literal

from typer import Argument, Option

from wv_cli.base.delimited import TableOptions
from wv_cli.base.errors import OptionError
from wv_cli.base.threads import search_threads
from wv_cli.cli.options import (
    AmongFile,
    AnswerCount,
    AsJson,
    Partial,
    Quiet,
    TopCandidates,
    VectorsPath,
)
from wv_cli.cli.rows import print_rows
from wv_cli.cli.setting_options import with_tables


@with_tables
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
    partial: Partial = False,
    as_json: AsJson = False,
    quiet: Quiet = False,
    *,
    tables: TableOptions,
) -> None:
    """Answer: A is to B as C is to what?

    \b
    Example:
      wv analogy vectors.bin man king woman
      wv analogy vectors.bin man king woman --method mul -k 3
    """
    threads = search_threads()
    from wv_cli.cli.asking import Asking, typed_lines
    from wv_cli.vectors.encoder import analogy_query, split_words

    if words and len(words) == 1:
        words = words[0].split() or words
    if words and len(words) != 3:
        raise OptionError(f"give three words, not {len(words)}: A B C for A is to B as C is to ?")
    asking = Asking(path, typed=not words, top=top, among=among, options=tables, partial=partial)
    for lines in [[]] if words else typed_lines(tables.encoding, "type three words on each line"):
        batch = [words] if words else [split_words(asking.vectors, line) for line in lines]
        questions = asking.queries(batch, lambda three: analogy_query(asking.vectors, three))
        rows = asking.best(questions, k, method, threads)
        print_rows(("query", "answer", "score"), rows, as_json=as_json)
