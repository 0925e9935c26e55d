"""Options that several commands share."""

from typing import Annotated

from typer import Argument, Option

from wv_cli.cli.console import start_reporting


def _set_quiet(quiet: bool) -> bool:
    start_reporting(quiet=quiet)
    return quiet


Quiet = Annotated[
    bool, Option("--quiet", "-q", callback=_set_quiet, help="Show only warnings and errors.")
]
AsJson = Annotated[bool, Option("--json", help="Write JSON Lines, keyed by column name.")]
Seed = Annotated[int, Option(min=0, max=2**63 - 1, help="Seed of the random choices.")]
VectorsPath = Annotated[
    str, Argument(metavar="VECTORS", help="A vector file in any known format, or - for stdin.")
]
