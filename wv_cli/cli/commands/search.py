"""`wv search`."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

from typer import Argument, Option

from wv_cli.cli.options import AsJson, IdField
from wv_cli.cli.rows import Row, print_rows
from wv_cli.cli.setting_options import with_settings
from wv_cli.io.paths import STANDARD_STREAM, check_one_stdin, expand_paths
from wv_cli.runtime.errors import OptionError
from wv_cli.runtime.progress import log, reported
from wv_cli.settings.reading import TextOptions
from wv_cli.settings.resolve import resolve_settings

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
    show: Annotated[
        bool,
        Option(
            "--show", help="Add the part of each document that matched best, as a terminal does."
        ),
    ] = False,
    show_query: Annotated[
        bool, Option("--show-query", help="Begin each row with the query that it answers.")
    ] = False,
    vectors: Annotated[
        str | None,
        Option(metavar="VECTORS", help="Compare embedded text, so that related words match too."),
    ] = None,
    weight: Annotated[
        Literal["mean", "sif"] | None,
        Option(help="With --vectors: as in `wv embed`.  [default: mean]"),
    ] = None,
    matrix: Annotated[
        Literal["count", "tfidf"] | None,
        Option(help="Print the non-zero cells of the term-document matrix instead."),
    ] = None,
    id_field: IdField = None,
    as_json: AsJson = False,
    *,
    given: dict[str, Any],
) -> None:
    """Rank documents by the cosine of their tf-idf vectors, or of their embedded text.

    With --field each record is a document. Its name is its --id, or else FILE:NUMBER, where
    NUMBER counts records from 1, not lines.

    \b
    Example:
      wv search corpus.txt --lines --query 'king queen' -k 5 --show
      wv search corpus.txt --lines --like corpus.txt:3
      wv search corpus.txt --lines --query 'king queen' --vectors vectors.bin
      wv search corpus.txt --lines --matrix tfidf
    """
    settings = resolve_settings(given, {})
    tasks = {"--query": query, "--like": like, "--matrix": matrix}
    asked = [name for name, value in tasks.items() if value is not None]
    if len(asked) > 1:
        raise OptionError(f"{' and '.join(asked)} ask for different things; give one of them")
    if matrix and (k or show or show_query):
        raise OptionError("-k, --show and --show-query mean nothing with --matrix")
    if matrix and vectors is not None:
        raise OptionError("--matrix holds counts of words; leave out --vectors")
    if weight and vectors is None:
        raise OptionError("--weight means nothing without --vectors")
    if settings.split_sentences and not (settings.joins or settings.prose):
        raise OptionError("--split-sentences means nothing here: a document is a file or a line")
    if not asked and STANDARD_STREAM in documents:
        raise OptionError("standard input holds the documents; give the query with --query")
    check_one_stdin(
        [vectors, STANDARD_STREAM if not asked or STANDARD_STREAM in documents else None]
    )
    paths, lines = expand_paths(documents), lines or bool(settings.field)

    from wv_cli.corpus.document_names import distinct_paths, locate
    from wv_cli.corpus.documents import Documents
    from wv_cli.corpus.passages import KeptDocuments
    from wv_cli.corpus.sources.source import Needs, options_for, source_of
    from wv_cli.search.documents import EmbeddedSearch

    paths = distinct_paths(paths)
    place = None if like is None or id_field else locate(like, paths, lines=lines)
    show = show or (sys.stdout.isatty() and not (as_json or matrix))

    def read(options: TextOptions) -> Documents:
        source = source_of(paths, replace(options, by_file=not lines), Needs(key=id_field))
        return (KeptDocuments if show else Documents)(source, keeps_names=True)

    if vectors is None:
        from wv_cli.search.tfidf import TfIdfSearch

        stream = read(settings)
        tfidf = TfIdfSearch(stream, weighted=matrix != "count")
        if matrix != "count":
            tfidf.warn_of_zero_vectors()
        if matrix:
            print_rows(("term", "document", "value"), tfidf.cells(), as_json=as_json)
            return
        search: TfIdfSearch | EmbeddedSearch = tfidf
    else:
        from wv_cli.formats.reading import read_vectors

        model = read_vectors(vectors, for_queries=True, encoding=settings.encoding)[0]
        stream = read(options_for(model.lookup.text_tokenizer, settings, given))
        search = EmbeddedSearch(model, weight or "mean", stream)

    queries: Iterable[str] | None = query if like is None else [like]
    if queries is None:
        from wv_cli.cli.standard_input import typed_lines

        batches = typed_lines(settings.encoding, "type a query on each line")
        queries = (line for batch in batches for line in batch if line.strip())
    columns = ("query", "document", "cosine", "text")[: 3 + show]
    first = 0 if show_query else 1
    for wanted in queries:
        rows: list[Row] = []
        with reported():
            own = [stream.names.number_at(*place)] if place else []
            if like is not None and id_field:
                own = [stream.names.number_of_key(like)]
            sought = search.query(own[0] if own else wanted)
            found, cosines = search.rank(sought, k or _DEFAULT_K, own)
            if not len(found):
                cause = "shares a weighted word with" if vectors is None else "can be compared with"
                log.warning(f"no other document {cause} {wanted}")
            cells = [
                [" ".join(wanted.split())] * len(found),
                stream.names.of(found),
                cosines.tolist(),
            ]
            if isinstance(stream, KeptDocuments):
                scores = partial(search.scores, sought)
                cells.append([stream.best_passage(number, scores) for number in found.tolist()])
            rows = list(zip(*cells[first:], strict=True))
        print_rows(columns[first:], rows, as_json=as_json)
