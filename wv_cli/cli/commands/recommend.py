"""`wv recommend`."""

from typing import Annotated, Any

from typer import Argument, Option

from wv_cli.cli.options import AsJson, IdField
from wv_cli.cli.setting_options import with_settings
from wv_cli.cli.standard_input import Rank, Reply
from wv_cli.io.paths import STANDARD_STREAM, check_one_stdin, expand_paths, input_name
from wv_cli.runtime.errors import OptionError
from wv_cli.runtime.progress import log
from wv_cli.runtime.workers import search_threads
from wv_cli.settings.reading import TableOptions
from wv_cli.settings.resolve import resolve_settings

# Without these, each line of stdin can be answered as soon as it arrives.
_FOR_DOCUMENTS = ("field", "paragraphs", "header", "errors", "quotes")


@with_settings()
def recommend_command(
    path: Annotated[str, Argument(metavar="MODEL", help="A .safetensors file from `wv train`.")],
    inputs: Annotated[
        list[str] | None,
        Argument(
            metavar="[INPUT...]",
            help="Histories, oldest item first, read as a corpus is; else the lines of stdin.",
        ),
    ] = None,
    k: Annotated[int, Option("-k", min=1, metavar="K", help="Items for each history.")] = 10,
    among: Annotated[
        str | None, Option(metavar="FILE", help="Offer only these items, one on each line.")
    ] = None,
    repeats: Annotated[bool, Option("--repeats", help="Offer a history's own items too.")] = False,
    id_field: IdField = None,
    rank: Rank = False,
    reply: Reply = False,
    as_json: AsJson = False,
    *,
    given: dict[str, Any],
) -> None:
    """Offer what is likely to come next after each history of items.

    Unknown items are passed over, and a history with no known item gets the most popular.

    \b
    Example:
      wv train log.csv --field item --group-by user --order-by time -o items.safetensors
      echo i1 i4 | wv recommend items.safetensors -k 5
    """
    settings = resolve_settings(given, {})
    if id_field is not None and "field" not in given:
        raise OptionError("--id means nothing without --field")
    bulk = [*(["INPUT"] if inputs else ()), *(f"`{n}`" for n in _FOR_DOCUMENTS if n in given)]
    if reply and bulk:
        raise OptionError(f"--reply answers the lines of stdin; leave out {' and '.join(bulk)}")
    paths = expand_paths(inputs or [STANDARD_STREAM])
    check_one_stdin([path, among, *paths])

    threads = search_threads()
    from wv_cli.cli.serving import Server
    from wv_cli.formats.reading import read_vectors
    from wv_cli.search.recommendations import recommender_of
    from wv_cli.vectors.word_lists import listed_rows

    model = read_vectors(path, encoding=settings.encoding)[0]
    recommender, listed = recommender_of(model, input_name(path)), None
    if not recommender.has_successors:
        log.info(
            f"{input_name(path)} holds no successors, so its vectors alone rank; a log does better "
            "if skip-gram is trained on it with `group_by` or `delimiter`, which may be space"
        )
    if among is not None:
        options = TableOptions(settings.encoding)  # The other options describe the histories.
        (listed := listed_rows(recommender.items, among, options, has_options=False)).sort()
    threads = given.get("threads", threads)
    server = Server(recommender, k, listed, repeats, threads, rank, as_json)
    if bulk:
        server.print_documents(paths, settings, given, id_field)
    else:
        server.print_lines(settings, given, reply)
