"""Commands that read a corpus only with a flag: `eval --next`, `bias --train`, `drift --train`."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any

from typer import Argument, Option

from wv_cli.base.declarations import declared
from wv_cli.base.delimited import TableOptions
from wv_cli.base.errors import OptionError

TABLE_OPTIONS = tuple(declared(TableOptions))
TRAINING = ("size", "window", "epochs", "sample", "min_count", "seed")  # what a study passes on
REPLICATES = 20
STUDY = "Training with controls"  # a group in the help

PeriodPaths = Annotated[
    list[str],
    Argument(
        metavar="VECTORS...",
        help="A vector file for each period, in order; with --train, a corpus file or folder.",
    ),
]
Train = Annotated[
    bool,
    Option(
        "--train",
        rich_help_panel=STUDY,
        help="Train each period here, and again on random samples of the documents.",
    ),
]
Replicates = Annotated[
    int | None,
    Option(
        min=2,
        max=10_000,
        metavar="R",
        rich_help_panel=STUDY,
        help=f"How many random samples.  [default: {REPLICATES}]",
    ),
]
ByFile = Annotated[
    bool | None,
    Option("--by-file", rich_help_panel=STUDY, help="A document is a file, not a line or record."),
]
MinCount = Annotated[
    int | None,
    Option(
        min=1,
        max=2**63 - 1,
        metavar="N",
        help="Use only words seen N times or more in every period. Needs .safetensors files, "
        "or --train, where the default is 5.",
    ),
]


def refuse_without(flag: str, given: Mapping[str, Any], allowed: Collection[str] = ()) -> None:
    """Options that are None were not given."""
    for name, value in given.items():
        if value is not None and name not in allowed:
            option = "-k" if name == "k" else f"`{name}`"
            raise OptionError(f"{option} means nothing without {flag}")
