"""`wv search`."""

from collections.abc import Callable, Iterable
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from wv_cli.base.errors import DataError, OptionError
from wv_cli.base.progress import log
from wv_cli.base.sources import STANDARD_STREAM, expand_sources
from wv_cli.cli.options import AsJson, Quiet
from wv_cli.cli.rows import print_rows
from wv_cli.cli.text_options import with_text_options
from wv_cli.text.options import TextOptions

_DEFAULT_K = 10


def _print_rankings(
    queries: Iterable[str],
    rank: Callable[[str], list[tuple[str, float]]],
    *,
    show_query: bool,
    as_json: bool,
) -> bool:
    """Answer each query as it comes. Say whether every one could be answered."""
    all_answered = True
    for query in queries:
        try:
            ranking = rank(query)
        except DataError as error:
            log.error("%s", error)
            all_answered = False
            continue
        if not ranking:
            log.warning(f"no other document shares a weighted word with {query}")
        label = [" ".join(query.split())] * show_query
        columns = ["query"] * show_query + ["document", "cosine"]
        print_rows(columns, [(*label, *row) for row in ranking], as_json=as_json)
    return all_answered


@with_text_options
def search_command(
    documents: Annotated[
        list[str],
        Argument(metavar="DOCS...", help="Files, folders or - for stdin; plain or compressed."),
    ],
    query: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="Words to look for; without it, each line of stdin."),
    ] = None,
    like: Annotated[
        str | None, Option(metavar="DOC", help="Rank the other documents by likeness to this one.")
    ] = None,
    lines: Annotated[
        bool, Option("--lines", help="Each line is a document, named FILE:NUMBER.")
    ] = False,
    k: Annotated[
        int | None,
        Option("-k", min=1, metavar="K", help=f"Answers for each query.  [default: {_DEFAULT_K}]"),
    ] = None,
    show_query: Annotated[
        bool, Option("--show-query", help="Begin each row with the query that it answers.")
    ] = False,
    matrix: Annotated[
        Literal["count", "tfidf"] | None,
        Option(help="Print the non-zero cells of the term-document matrix instead."),
    ] = None,
    as_json: AsJson = False,
    quiet: Quiet = False,
    *,
    text: TextOptions,
) -> None:
    """Rank documents by the cosine of their tf-idf vectors.

    \b
    Example:
      wv search corpus.txt --lines --query 'king queen' -k 5
      wv search corpus.txt --lines --like corpus.txt:3
      wv search corpus.txt --lines --matrix tfidf
    """
    tasks = {"--query": query, "--like": like, "--matrix": matrix}
    asked = [name for name, value in tasks.items() if value is not None]
    if len(asked) > 1:
        raise OptionError(f"{' and '.join(asked)} ask for different things; give one of them")
    if matrix and (k or show_query):
        raise OptionError("-k and --show-query mean nothing with --matrix, which has no queries")
    if text.split_sentences:
        raise OptionError("--split-sentences means nothing here: a document is a file or a line")
    if not asked and STANDARD_STREAM in documents:
        raise OptionError("standard input holds the documents; give the query with --query")
    sources = expand_sources(documents)

    from wv_cli.counts.documents import distinct_sources, locate
    from wv_cli.counts.tfidf import Index

    sources = distinct_sources(sources)
    place = None if like is None else locate(like, sources, lines=lines)
    index = Index(sources, text, lines=lines)
    if matrix != "count":
        index.warn_of_zero_vectors()
    if matrix:
        cells = index.cells(weighted=matrix == "tfidf")
        print_rows(("term", "document", "value"), cells, as_json=as_json)
        return

    def rank(wanted: str) -> list[tuple[str, float]]:
        if place is None:
            return index.rank(index.query_of_text(wanted), k or _DEFAULT_K)
        return index.rank(index.query_of_document(index.documents.number(*place)), k or _DEFAULT_K)

    queries: Iterable[str] | None = query if like is None else [like]
    if queries is None:
        from wv_cli.cli.asking import typed_lines

        batches = typed_lines(text.encoding, "type a query on each line")
        queries = (line for batch in batches for line in batch if line.strip())
    if not _print_rankings(queries, rank, show_query=show_query, as_json=as_json):
        raise Exit(1)
