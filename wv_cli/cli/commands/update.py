"""`wv update`."""

from typing import Annotated, Any

from typer import Argument, Option

from wv_cli.cli.help import OUTPUT
from wv_cli.cli.options import AsJson, FormatName, check_share
from wv_cli.cli.rows import Row, print_rows
from wv_cli.cli.setting_options import with_settings
from wv_cli.io.paths import STANDARD_STREAM, check_one_stdin, is_pipe
from wv_cli.runtime.errors import OptionError
from wv_cli.runtime.workers import search_threads

_TESTS = "Testing the new sessions"  # a group in the help
_TRAINING = (
    *("window", "epochs", "seed", "min_count", "max_vocab", "sample", "fixed_window", "negative"),
    *("alpha", "min_alpha", "weight_decay", "freeze", "deterministic"),
)


def _percent(help: str) -> Any:
    return Option(min=0, max=100, metavar="PERCENT", rich_help_panel=_TESTS, help=help)


@with_settings(*_TRAINING, helps={"freeze": "Old items keep their vectors."})
def update_command(
    path: Annotated[str, Argument(metavar="MODEL", help="The model so far, as .safetensors.")],
    inputs: Annotated[
        list[str], Argument(metavar="NEW...", help="The new sessions, read as a corpus is.")
    ],
    output: Annotated[
        str, Option("--output", "-o", metavar="FILE", help="For the new model; it may be MODEL.")
    ],
    keep_rows: Annotated[bool, Option(help="Whether old items keep their row numbers.")] = True,
    k: Annotated[
        int, Option("-k", min=1, metavar="K", rich_help_panel=_TESTS, help="Offers for a hit.")
    ] = 10,
    repeats: Annotated[
        bool,
        Option("--repeats", rich_help_panel=_TESTS, help="Count items that came before, too."),
    ] = False,
    share: Annotated[
        float, Option(metavar="X", rich_help_panel=_TESTS, help="The latest share, to test on.")
    ] = 0.1,
    least_known: Annotated[float, _percent("Of the steps, which the model must know.")] = 50,
    least_hits: Annotated[float, _percent("Of the usual hit rate; less is noise.")] = 50,
    most_copies: Annotated[
        int,
        Option(min=1, metavar="N", rich_help_panel=_TESTS, help="Copies that are never a robot's."),
    ] = 20,
    format: Annotated[
        FormatName | None,
        Option(help="Output format, whatever the name says.", rich_help_panel=OUTPUT),
    ] = None,
    as_json: AsJson = False,
    *,
    given: dict[str, Any],
) -> None:
    """Teach a model of items new sessions, unless they make it worse.

    It prints its scores on them. If they are noise, mostly unknown or mostly from robots, or the
    model gets clearly worse on the latest, it says so, writes nothing and exits with 1.

    \b
    Example:
      wv train log.csv --field item --group-by user --order-by time -o shop.safetensors
      wv update shop.safetensors today.csv --field item --group-by user --order-by time \\
        -o shop.safetensors
    """
    if output == STANDARD_STREAM:
        raise OptionError("standard output gets the scores, so name a file for the model")
    if is_pipe(path) or path == STANDARD_STREAM:
        raise OptionError("the model is read more than once, so name its file")
    check_share(share)
    check_one_stdin(inputs)
    search_threads()
    from wv_cli.analysis.updates.update import Limits, Update

    rows: list[Row] = []
    limits = Limits(k, repeats, share, least_known, least_hits, most_copies)
    update = Update(
        path,
        inputs,
        {**given, "keep_rows": keep_rows},
        limits,
        lambda part, model, scores: rows.extend((part, model, *score) for score in scores),
    )
    try:
        update.write(output, format)
    finally:
        columns = ("sessions", "model", "section", "metric", "value", "covered", "total")
        print_rows(columns, rows, as_json=as_json)
