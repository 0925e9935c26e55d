"""`wv analogy`."""

from typing import Annotated, Literal

from typer import Argument, Option

from wv_cli.cli.options import (
    ANSWERS,
    AmongFile,
    AnswerCount,
    AsJson,
    Partial,
    TopCandidates,
    VectorsPath,
    point_out_k,
)
from wv_cli.cli.setting_options import with_tables
from wv_cli.cli.standard_input import Rank, Reply, typed_lines
from wv_cli.io.paths import STANDARD_STREAM, check_one_stdin
from wv_cli.runtime.errors import OptionError
from wv_cli.runtime.workers import search_threads
from wv_cli.settings.reading import TableOptions


@with_tables
def analogy_command(
    path: VectorsPath,
    words: Annotated[
        list[str] | None,
        Argument(metavar="[A B C]", help="The question; with none, each line of stdin is one."),
    ] = None,
    k: AnswerCount = ANSWERS,
    method: Annotated[
        Literal["add", "mul"], Option(help="Score by 3CosAdd or by 3CosMul.")
    ] = "add",
    top: TopCandidates = None,
    among: AmongFile = None,
    partial: Partial = False,
    rank: Rank = False,
    reply: Reply = False,
    as_json: AsJson = False,
    *,
    tables: TableOptions,
) -> None:
    """Answer: A is to B as C is to what?

    \b
    Example:
      wv analogy vectors.bin man king woman
      wv analogy vectors.bin man king woman --method mul -k 3
    """
    if words and len(words) == 1:
        words = words[0].split() or words
    if words and len(words) != 3:
        raise OptionError(f"give three words, not {len(words)}: A B C for A is to B as C is to ?")
    check_one_stdin([path, among, None if words else STANDARD_STREAM])

    point_out_k(top, k_is_given=k != ANSWERS)
    threads = search_threads()
    from wv_cli.cli.queries import Printer, Typed, best_words, open_search, questions_from, typed
    from wv_cli.search.typed_words import analogy_query

    search = open_search(
        path, method, top=top, among=among, options=tables, partial=partial, threads=threads
    )
    printer = Printer(("answer", "score"), rank, reply, as_json)

    def answer(batch: list[Typed]) -> None:
        printer.answer(questions_from(search.asked, batch, analogy_query), best_words(search, k))

    if words:
        answer([Typed(" ".join(words), " ".join(words), words)])
        return
    for lines in typed_lines(tables.encoding, "type three words on each line", verbatim=reply):
        answer([typed(search.asked, line, wanted=3) for line in lines])
