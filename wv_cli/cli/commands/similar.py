"""`wv similar`."""

from typing import Annotated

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
    partial: Partial = False,
    as_json: AsJson = False,
    quiet: Quiet = False,
    *,
    tables: TableOptions,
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
    from wv_cli.cli.asking import Asking, typed_lines
    from wv_cli.vectors.encoder import name_of, split_words, sum_query, term_of
    from wv_cli.vectors.search.answers import cosines_to

    if to and (top or among):
        raise OptionError("--to names the only answers; leave out --top and --among")
    if words and not all(words):
        raise OptionError("a WORD is empty; give a word, or none at all to read them from stdin")
    asking = Asking(path, typed=not words, top=top, among=among, options=tables, partial=partial)
    vectors = asking.vectors
    subtracted = [word for text in minus or () for word in split_words(vectors, text)]
    for word in subtracted:
        term_of(vectors, word)  # fail once, not for each query
    targets = [term_of(vectors, word) for word in to or ()]
    names = [name_of(vectors, word) for word in to or ()]

    for lines in [words] if words else typed_lines(tables.encoding, "type a word on each line"):
        batch = [split_words(vectors, line) for line in lines]
        if words and minus:
            batch = [[word for query in batch for word in query]]
        queries = asking.queries(batch, lambda query: sum_query(vectors, query, subtracted))
        rows = asking.best(queries, k, "cos", threads)
        if targets:
            rows = (
                (label, *found)
                for label, query in queries
                for found in zip(names, cosines_to(vectors, query, targets), strict=True)
            )
        print_rows(("query", "neighbour", "cosine"), rows, as_json=as_json)
