"""Options that several commands share."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from wv_cli.cli.help import OUTPUT
from wv_cli.formats import BY_SUFFIX, FORMATS
from wv_cli.runtime.errors import OptionError
from wv_cli.runtime.progress import log
from wv_cli.settings.declarations import declared
from wv_cli.settings.reading import DOCUMENTS, TableOptions
from wv_cli.settings.studies import REPLICATES

ANSWERS = 10
_MOST_USUAL_ANSWERS = 100
PICTURE = "Picture"  # a group in the help
TABLE_OPTIONS = tuple(declared(TableOptions))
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
PeriodField = Annotated[
    str | None,
    Option(
        "--period",
        metavar="FIELD",
        rich_help_panel=STUDY,
        help="With --field: read all input as one; each value of this field is a period.",
    ),
]
CutAt = Annotated[
    list[str] | None,
    Option(
        "--cut-at",
        metavar="VALUE",
        rich_help_panel=STUDY,
        help="With --period: a new period starts at this number or date. May be repeated.",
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


def point_out_k(top: int | None, *, k_is_given: bool) -> None:
    """Few candidates are more likely meant as few answers, as gensim's `topn` is."""
    if top is not None and top <= _MOST_USUAL_ANSWERS and not k_is_given:
        log.warning(
            f"--top {top} uses only the {top} most frequent words; for {top} answers, give -k {top}"
        )


def check_share(share: float) -> None:
    if not 0 < share < 1:
        raise OptionError(f"--share must be between 0 and 1, such as 0.1, not {share:g}")
