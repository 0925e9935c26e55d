"""Options that `plot`, `bias` and `drift` share."""

from typing import Annotated

from typer import Argument, Option

ModelPaths = Annotated[
    list[str], Argument(metavar="VECTORS...", help="Vector files, one for each period, in order.")
]
PlotPath = Annotated[
    str | None, Option("--plot", metavar="FILE", help="Also draw a .png, .svg or .pdf picture.")
]
Title = Annotated[str | None, Option(metavar="TEXT", help="A title for the picture.")]
Font = Annotated[
    str | None,
    Option(metavar="NAME", help="An installed font or a font file, for scripts such as Chinese."),
]
ListEncoding = Annotated[
    str, Option("--encoding", metavar="NAME", help="The encoding of the word lists.")
]
MinCount = Annotated[
    int | None,
    Option(
        min=1,
        max=2**63 - 1,
        metavar="N",
        help="Use only words seen N times or more in every model. Needs .safetensors files.",
    ),
]
