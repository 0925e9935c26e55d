import sys
from typing import Annotated, Literal

from typer import Argument, Option

from wv_cli.cli.options import Font, Title, VectorsPath
from wv_cli.cli.setting_options import with_tables
from wv_cli.io.decoding import read_lines
from wv_cli.io.paths import STANDARD_STREAM, input_name
from wv_cli.runtime.errors import OptionError
from wv_cli.runtime.progress import log, reported
from wv_cli.settings.reading import TableOptions

_DEFAULT_TOP = 50


def _split_arrows(options: list[str]) -> list[str]:
    arrows = [arrow for option in options for arrow in option.split(",") if arrow.strip()]
    for arrow in arrows:
        if ":" not in arrow.strip()[1:-1]:
            raise OptionError(f"--arrows: '{arrow}' is not FROM:TO; write man:woman,king:queen")
    return arrows


@with_tables
def plot_command(
    path: VectorsPath,
    output: Annotated[
        str, Option("--output", "-o", metavar="FILE", help="The .png, .svg or .pdf file to write.")
    ],
    words: Annotated[
        list[str] | None, Argument(metavar="[WORD]...", help="Words to plot.", show_default=False)
    ] = None,
    word_list: Annotated[
        str | None, Option("--words", metavar="FILE", help="Plot the words of this list.")
    ] = None,
    top: Annotated[
        int | None, Option(min=1, metavar="N", help="Plot the N most frequent words.")
    ] = None,
    near: Annotated[
        list[str] | None, Option(metavar="WORD", help="Plot a word and its neighbours. Repeatable.")
    ] = None,
    k: Annotated[int, Option("-k", min=1, help="Neighbours for each --near.")] = 10,
    groups: Annotated[
        str | None,
        Option(metavar="FILE", help="Colour by this file: a word, a tab and its group on a line."),
    ] = None,
    arrows: Annotated[
        list[str] | None,
        Option(metavar="A:B,C:D", help="Plot these pairs as arrows, joined into parallelograms."),
    ] = None,
    normalize: Annotated[
        bool, Option("--normalize", help="Scale the vectors to length 1 first.")
    ] = False,
    format: Annotated[
        Literal["png", "svg", "pdf"] | None, Option(help="The format, whatever the name; for -o -.")
    ] = None,
    title: Title = None,
    font: Font = None,
    *,
    tables: TableOptions,
) -> None:
    """Draw words in two dimensions: size-2 vectors as they are, others by PCA.

    With no WORD, --words, --top or --near, words are read from stdin. If that gives none, the
    plot shows those of --groups and --arrows, or else the 50 most frequent.

    \b
    Example:
      wv plot vectors.bin --near king --near paris -o near.png
      wv plot vectors.bin --arrows man:woman,king:queen -o analogy.svg
    """
    from wv_cli.analysis.plots.pictures import plan_picture
    from wv_cli.analysis.plots.selection import Selection, read_groups
    from wv_cli.analysis.series import above_floor
    from wv_cli.formats.reading import read_vectors
    from wv_cli.io.paths import check_one_stdin
    from wv_cli.search.typed_words import split_words
    from wv_cli.vectors.word_lists import WordList

    pairs = _split_arrows(arrows or [])
    inputs = [name for name in (path, word_list, groups) if name is not None]
    check_one_stdin(inputs)
    picture = plan_picture(output, inputs, format=format, font=font, title=title)
    group_of = {} if groups is None else read_groups(groups, tables)
    vectors, _ = read_vectors(path, encoding=tables.encoding)

    words, near = words or [], near or []
    named = bool(words or near or top or word_list is not None)
    if not named and STANDARD_STREAM not in inputs and sys.stdin and not sys.stdin.isatty():
        lines = read_lines(STANDARD_STREAM, tables.encoding)
        words = [word for line in lines for word in split_words(vectors, line)]
        named = bool(words)
    if not (named or group_of or pairs):
        top = _DEFAULT_TOP
        log.info("no words named; plotting the %d most frequent", min(top, len(vectors)))

    selection = Selection(vectors)
    selection.add_words(words)
    if word_list is not None:
        selection.add_listed(WordList(word_list, tables).entries(vectors), input_name(word_list))
    for word in near:
        with reported():
            selection.add_near(word, k)
    for pair in pairs:
        selection.add_arrow(pair)
    if top:
        selection.add_rows(above_floor(vectors, path, top, None).nonzero()[0].tolist())
    if groups is not None:
        selection.colour(group_of, input_name(groups), add=not named)
    selection.draw(picture, normalize=normalize)
