"""Options that several commands share."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from wv_cli.cli.help import OUTPUT
from wv_cli.formats import BY_SUFFIX, FORMATS
from wv_cli.runtime.errors import OptionError
from wv_cli.settings.declarations import declared
from wv_cli.settings.reading import DOCUMENTS, TABLES, TableOptions
from wv_cli.settings.training import Settings

PICTURE = "Picture"  # a group in the help
TABLE_OPTIONS = tuple(declared(TableOptions))
# A study passes on the settings of `train`, but for those about one long run, labels or pairs.
STUDY_SETTINGS = [
    name
    for name, each in declared(Settings).items()
    if each.group not in (*(declared(Settings)[n].group for n in ("checkpoint", "label")), TABLES)
    and name != "folder_labels"
]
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
    Option(
        "--by-file/--no-by-file",
        rich_help_panel=STUDY,
        help="A document is a file, not a line or record.  [default: in folders and archives]",
    ),
]
IdField = Annotated[
    str | None,
    Option(
        "--id",
        metavar="NAME",
        rich_help_panel=DOCUMENTS,
        help="With --field: this field is each document's key, which opens its rows.",
    ),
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


AsJson = Annotated[
    bool, Option("--json", rich_help_panel=OUTPUT, help="Write JSON Lines, keyed by column name.")
]
Seed = Annotated[int, Option(min=0, max=2**63 - 1, help="Seed of the random choices.")]
VectorsPath = Annotated[
    str, Argument(metavar="VECTORS", help="A vector file in any known format, or - for stdin.")
]

BY_NAME = ", ".join(BY_SUFFIX) + ", or else word2vec text."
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


def refuse_without(flag: str, given: Mapping[str, Any], allowed: Collection[str] = ()) -> None:
    """Options that are None were not given."""
    for name, value in given.items():
        if value is not None and name not in allowed:
            option = "-k" if name == "k" else f"`{name}`"
            raise OptionError(f"{option} means nothing without {flag}")
