"""`wv similar`."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from typing import TYPE_CHECKING, Annotated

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
from wv_cli.cli.rows import print_rows
from wv_cli.cli.setting_options import with_tables
from wv_cli.cli.standard_input import Rank, Reply, typed_lines
from wv_cli.io.paths import STANDARD_STREAM, check_one_stdin
from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.runtime.progress import log, stage
from wv_cli.runtime.workers import search_threads
from wv_cli.settings.reading import TableOptions

if TYPE_CHECKING:
    from wv_cli.cli.queries import Found, Printer, Typed
    from wv_cli.search.neighbours import Search

_HINT = "type a word on each line"
# What each option does, and what therefore cannot go with it.
_CONFLICTS = {
    "--to": ("names the only answers", "--top --among --rank"),
    "--all": ("asks about every word", "WORD --minus --to --pairs --reply"),
    "--pairs": (
        "gives one row for each two items on stdin",
        "WORD --minus --to --top --among --rank --reply",
    ),
    "--contexts": ("answers from the model's own contexts", "--in"),
}


@with_tables
def similar_command(
    path: VectorsPath,
    words: Annotated[
        list[str] | None,
        Argument(metavar="[WORD]...", help="Queries; with none, each line of stdin is one."),
    ] = None,
    k: AnswerCount = ANSWERS,
    minus: Annotated[
        list[str] | None, Option(metavar="WORD", help="Subtract this word; may be repeated.")
    ] = None,
    to: Annotated[
        list[str] | None,
        Option(metavar="WORD", help="Give just the cosine with this word; may be repeated."),
    ] = None,
    every_word: Annotated[bool, Option("--all", help="Ask about every word.")] = False,
    pairs: Annotated[
        bool, Option("--pairs", help="Give the cosine of the two items on each line of stdin.")
    ] = False,
    contexts: Annotated[
        bool, Option("--contexts", help="Rank by w·c: what occurs with the query.")
    ] = False,
    other: Annotated[
        str | None, Option("--in", metavar="OTHER", help="Answer from this aligned model.")
    ] = None,
    top: TopCandidates = None,
    among: AmongFile = None,
    partial: Partial = False,
    rank: Rank = False,
    reply: Reply = False,
    as_json: AsJson = False,
    *,
    tables: TableOptions,
) -> None:
    """List each word's nearest neighbours by cosine.

    Words in one quoted argument or on one line of stdin are summed. With --minus, all the WORD
    arguments make one sum. A sum goes on without a word that has no vector, and warns of it.

    \b
    Example:
      wv similar vectors.bin king queen -k 5
      wv similar vectors.bin king woman --minus man
      wv similar vectors.bin king --to queen
      wv similar vectors.bin --all --rank > neighbours.tsv
      echo king queen | wv similar vectors.bin --pairs
    """
    given = {"WORD": words, "--minus": minus, "--to": to, "--all": every_word, "--pairs": pairs}
    given |= {"--contexts": contexts, "--rank": rank, "--reply": reply}
    _check_conflicts(given | {"--in": other, "--top": top, "--among": among})
    if words and not all(words):
        raise OptionError("a WORD is empty; give a word, or none at all to read them from stdin")
    check_one_stdin([path, other, among, None if words or every_word else STANDARD_STREAM])

    point_out_k(top, k_is_given=k != ANSWERS)
    threads = search_threads()
    from wv_cli.cli.queries import Printer, open_search

    search = open_search(
        path,
        "dot" if contexts else "cos",
        other=other,
        top=top,
        among=among,
        options=tables,
        partial=partial,
        threads=threads,
    )
    names = ("context", "score") if contexts else ("neighbour", "cosine")
    printer = Printer(names, rank, reply, as_json)
    if every_word:
        _print_all(search, k, printer)
    elif pairs:
        _print_pairs(search, typed_lines(tables.encoding, "type two words on each line"), printer)
    else:
        batches = _typed_queries(search, words, bool(minus), tables.encoding, reply)
        _print_each(search, batches, k, minus, to, printer)


def _check_conflicts(given: dict[str, object]) -> None:
    for option, (purpose, others) in _CONFLICTS.items():
        if given[option] and (clashing := [other for other in others.split() if given[other]]):
            raise OptionError(f"{option} {purpose}; leave out {' and '.join(clashing)}")


def _typed_queries(
    search: "Search", words: list[str] | None, as_one: bool, encoding: str, reply: bool
) -> Iterator[list["Typed"]]:
    from wv_cli.cli.queries import typed

    if words and as_one:
        yield [typed(search.asked, *words)]
        return
    for lines in [words] if words else typed_lines(encoding, _HINT, verbatim=reply):
        yield [typed(search.asked, line) for line in lines]


def _print_each(
    search: "Search",
    batches: Iterable[list["Typed"]],
    k: int,
    minus: list[str] | None,
    to: list[str] | None,
    printer: "Printer",
) -> None:
    from wv_cli.cli.queries import best_words, questions_from, typed
    from wv_cli.search.queries import Query
    from wv_cli.search.typed_words import encoded, name_of, sum_query, term_of

    vectors = search.asked
    subtracted = []
    for word in typed(vectors, *minus or ()).words:
        try:
            subtracted.append(encoded(vectors, word))
        except DataError as error:
            log.warning("going on without a word of --minus: %s", error)
    targets = [term_of(search.answering, word) for word in to or ()]
    names = [name_of(search.answering, word) for word in to or ()]

    def named_scores(queries: list[Query]) -> Iterator["Found"]:
        return (list(zip(names, search.scores(q, targets), strict=True)) for q in queries)

    for batch in batches:
        asked = questions_from(
            vectors, batch, lambda plus: sum_query(vectors, plus, subtracted), needs_all=False
        )
        printer.answer(asked, named_scores if to else best_words(search, k))


def _print_all(search: "Search", k: int, printer: "Printer") -> None:

    words = [search.asked.words[row] for row in search.askable_rows()]
    if zeros := len(search.asked) - len(words):
        log.warning(f"skipped {zeros:,} words with a zero vector, which has no neighbours")

    def answers() -> Iterator["Found"]:
        # On a terminal the tables show the progress, and a bar would draw over them.
        with nullcontext() if sys.stdout.isatty() else stage("Searching", len(words)) as advance:
            for done, answer in enumerate(search.best_for_all(k), 1):
                yield answer.named(search.answering.words)
                if advance and done % 1000 == 0:
                    advance(1000)

    printer.print_found(words, answers())


def _print_pairs(search: "Search", batches: Iterable[list[str]], printer: "Printer") -> None:
    from wv_cli.search.pair_scores import PairScores

    scores, columns = PairScores(search), ("first", "second", printer.names[1])
    for lines in batches:
        print_rows(columns, scores.rows(lines), as_json=printer.as_json)
    scores.report()
