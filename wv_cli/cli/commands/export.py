"""`wv export`."""

import functools
from typing import Annotated, Literal

from typer import Option

from wv_cli.cli.options import BY_NAME, FormatName, Partial, VectorsPath
from wv_cli.cli.setting_options import with_tables
from wv_cli.settings.reading import TableOptions

_step = functools.partial(Option, rich_help_panel="Steps, in this order")


@with_tables
def export_command(
    path: VectorsPath,
    output: Annotated[
        str, Option("--output", "-o", metavar="OUT", help="Where to write; - for stdout.")
    ],
    format: Annotated[
        FormatName | None,
        Option(help=f"By default the name decides: {BY_NAME}"),
    ] = None,
    role: Annotated[
        Literal["w", "c", "w+c"] | None,
        _step("--vectors", help="A model file's target vectors, context vectors or their sum."),
    ] = None,
    align_to: Annotated[
        str | None, _step(metavar="MODEL", help="Rotate the vectors into this model's space.")
    ] = None,
    dictionary: Annotated[
        str | None,
        _step(metavar="FILE", help="Align by these pairs: a word, and its translation in MODEL."),
    ] = None,
    top: Annotated[int | None, _step(min=1, metavar="N", help="Keep the first N words.")] = None,
    words: Annotated[
        str | None, _step(metavar="FILE", help="Keep these words, one on each line, in order.")
    ] = None,
    rename_spaced: Annotated[
        bool, _step("--rename-spaced", help="Put _ for each space inside a word.")
    ] = False,
    drop_spaced: Annotated[
        bool, _step("--drop-spaced", help="Leave out words that hold a space.")
    ] = False,
    center: Annotated[bool, _step("--center", help="Subtract the mean vector.")] = False,
    all_but_the_top: Annotated[
        int | None,
        _step(min=0, metavar="D", help="Centre, then remove the top D principal directions."),
    ] = None,
    normalize: Annotated[bool, _step("--normalize", help="Scale vectors to length 1.")] = False,
    float16: Annotated[
        bool, _step("--float16", help="Halve a model file, by rounding to 16-bit numbers.")
    ] = False,
    classes: Annotated[
        int | None,
        _step(min=1, metavar="K", help="Write 'word class' rows, by k-means, instead of vectors."),
    ] = None,
    partial: Partial = False,
    *,
    tables: TableOptions,
) -> None:
    """Convert, trim or post-process vectors; or convert a classifier, for fastText.

    \b
    Example:
      wv export vectors.bin -o vectors.txt
      wv export vectors.bin -o small.npy --top 100 --normalize
      wv export vectors.bin -o classes.txt --classes 10
    """
    from wv_cli.analysis.export import Steps, export

    steps = Steps(
        role=role,
        align_to=align_to,
        dictionary=dictionary,
        top=top,
        words=words,
        rename_spaced=rename_spaced,
        drop_spaced=drop_spaced,
        center=center,
        all_but_the_top=all_but_the_top,
        normalize=normalize,
        classes=classes,
    )
    export(path, output, format, steps, tables, partial=partial, float16=float16)
