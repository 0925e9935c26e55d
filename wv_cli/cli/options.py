"""Options that several commands share."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from wv_cli.cli.console import start_reporting
from wv_cli.cli.help import OUTPUT
from wv_cli.vectors.formats import FORMATS

PICTURE = "Picture"  # a group in the help


def _set_quiet(quiet: bool) -> bool:
    start_reporting(quiet=quiet)
    return quiet


Quiet = Annotated[
    bool,
    Option(
        "--quiet",
        "-q",
        callback=_set_quiet,
        rich_help_panel=OUTPUT,
        help="Show only warnings and errors.",
    ),
]
AsJson = Annotated[
    bool, Option("--json", rich_help_panel=OUTPUT, help="Write JSON Lines, keyed by column name.")
]
Seed = Annotated[int, Option(min=0, max=2**63 - 1, help="Seed of the random choices.")]
VectorsPath = Annotated[
    str, Argument(metavar="VECTORS", help="A vector file in any known format, or - for stdin.")
]

BY_NAME = (
    ", ".join(f"{suffix} is {name}" for name, suffix in FORMATS.items() if suffix)
    + ", anything else text."
)
if TYPE_CHECKING:
    FormatName = str
else:
    FormatName = Literal[*FORMATS]

Partial = Annotated[
    bool,
    Option(
        "--partial",
        help="Use the whole rows of a vector file that was cut short.",
    ),
]
AnswerCount = Annotated[int, Option("-k", min=1, metavar="K", help="Answers for each query.")]
TopCandidates = Annotated[
    int | None, Option("--top", min=1, metavar="N", help="Answer only from the first N words.")
]
AmongFile = Annotated[
    str | None,
    Option("--among", metavar="FILE", help="Answer only from these words, one on each line."),
]


PlotPath = Annotated[
    str | None,
    Option(
        "--plot",
        metavar="FILE",
        rich_help_panel=PICTURE,
        help="Also draw a .png, .svg or .pdf picture.",
    ),
]
Title = Annotated[
    str | None, Option(metavar="TEXT", rich_help_panel=PICTURE, help="A title for the picture.")
]
Font = Annotated[
    str | None,
    Option(
        metavar="NAME",
        rich_help_panel=PICTURE,
        help="An installed font or a font file, for scripts such as Chinese.",
    ),
]
