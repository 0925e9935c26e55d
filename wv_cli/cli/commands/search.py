"""`wv search`."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from typer import Argument, Option

from wv_cli.base.errors import OptionError
from wv_cli.base.inputs import STANDARD_STREAM, expand_paths
from wv_cli.base.progress import log, reported
from wv_cli.cli.options import AsJson, Quiet
from wv_cli.cli.rows import print_rows
from wv_cli.cli.setting_options import with_settings
from wv_cli.training.resolve import resolve_settings

_DEFAULT_K = 10


@with_settings()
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
    given: dict[str, Any],
) -> None:
    """Rank documents by the cosine of their tf-idf vectors.

    \b
    Example:
      wv search corpus.txt --lines --query 'king queen' -k 5
      wv search corpus.txt --lines --like corpus.txt:3
      wv search corpus.txt --lines --matrix tfidf
    """
    settings = resolve_settings(given, {})
    tasks = {"--query": query, "--like": like, "--matrix": matrix}
    asked = [name for name, value in tasks.items() if value is not None]
    if len(asked) > 1:
        raise OptionError(f"{' and '.join(asked)} ask for different things; give one of them")
    if matrix and (k or show_query):
        raise OptionError("-k and --show-query mean nothing with --matrix, which has no queries")
    if settings.split_sentences:
        raise OptionError("--split-sentences means nothing here: a document is a file or a line")
    if not asked and STANDARD_STREAM in documents:
        raise OptionError("standard input holds the documents; give the query with --query")
    paths = expand_paths(documents)

    from wv_cli.corpus.sources.source import source_of
    from wv_cli.counts.documents import distinct_paths, locate
    from wv_cli.counts.tfidf import Index

    paths = distinct_paths(paths)
    place = None if like is None else locate(like, paths, lines=lines)
    index = Index(source_of(paths, settings), lines=lines)
    if matrix != "count":
        index.warn_of_zero_vectors()
    if matrix:
        cells = index.cells(weighted=matrix == "tfidf")
        print_rows(("term", "document", "value"), cells, as_json=as_json)
        return

    queries: Iterable[str] | None = query if like is None else [like]
    if queries is None:
        from wv_cli.cli.asking import typed_lines

        batches = typed_lines(settings.encoding, "type a query on each line")
        queries = (line for batch in batches for line in batch if line.strip())
    first = 0 if show_query else 1
    for wanted in queries:
        rows = []
        with reported():
            terms = (
                index.query_of_document(index.documents.number(*place))
                if place
                else index.query_of_text(wanted)
            )
            if not (ranking := index.rank(terms, k or _DEFAULT_K)):
                log.warning(f"no other document shares a weighted word with {wanted}")
            rows = [(" ".join(wanted.split()), *row)[first:] for row in ranking]
        print_rows(("query", "document", "cosine")[first:], rows, as_json=as_json)
