import os
import sys
from typing import Annotated, Literal

from typer import Argument, Option

from wv_cli.cli.options import Font, Title, VectorsPath
from wv_cli.cli.setting_options import with_tables
from wv_cli.formats import BY_SUFFIX
from wv_cli.io.decoding import read_lines
from wv_cli.io.output import check_output, content_suffix
from wv_cli.io.paths import STANDARD_STREAM, file_of, input_name
from wv_cli.runtime.errors import OptionError
from wv_cli.runtime.progress import log, reported
from wv_cli.runtime.workers import search_threads
from wv_cli.settings.reading import TableOptions

_PICTURE_TOP, _PAGE_TOP = 50, 10_000


def _split_arrows(options: list[str]) -> list[str]:
    arrows = [arrow for option in options for arrow in option.split(",") if arrow.strip()]
    for arrow in arrows:
        if ":" not in arrow.strip()[1:-1]:
            raise OptionError(f"--arrows: '{arrow}' is not FROM:TO; write man:woman,king:queen")
    return arrows


def _is_vector_file(argument: str) -> bool:
    """A name such as `late.bin` counts even if it is mistyped, so that the error says so."""
    exists = os.path.exists(file := file_of(argument)) and not os.path.isdir(file)
    return exists or content_suffix(argument) in {*BY_SUFFIX, ".txt", ".vec"}


@with_tables
def plot_command(
    path: VectorsPath,
    output: Annotated[
        str,
        Option("--output", "-o", metavar="FILE", help="The .html, .png, .svg or .pdf to write."),
    ],
    words: Annotated[
        list[str] | None,
        Argument(
            metavar="[VECTORS]... [WORD]...",
            help="For a page, more models to compare. Then words to plot.",
            show_default=False,
        ),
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
    k: Annotated[
        int, Option("-k", min=1, help="Neighbours for each --near, and in the lists of a page.")
    ] = 10,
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
        Literal["html", "png", "svg", "pdf"] | None,
        Option(help="The format, whatever the name; for -o -."),
    ] = None,
    title: Title = None,
    font: Font = None,
    *,
    tables: TableOptions,
) -> None:
    """Draw a map of words: a page to explore in a browser, or a picture.

    A page (.html) works offline, and has a search, neighbours and analogies. It places words by
    t-SNE, and a picture by PCA; size-2 vectors are drawn as they are.

    With no WORD, --words, --top or --near, words are read from stdin. If that gives none, a page
    shows the 10,000 most frequent (it holds up to 50,000). A picture shows those of --groups and
    --arrows, or else the 50 most frequent.

    \b
    Example:
      wv plot vectors.bin -o map.html
      wv plot early.bin late.bin -o periods.html
      wv plot vectors.bin --near king --near paris -o near.png
      wv plot vectors.bin --arrows man:woman,king:queen -o analogy.svg
    """
    threads = search_threads()
    from wv_cli.analysis.plots.pictures import plan_picture
    from wv_cli.analysis.plots.selection import Selection, read_groups
    from wv_cli.analysis.series import short_names
    from wv_cli.formats.reading import read_vectors
    from wv_cli.io.paths import check_one_stdin
    from wv_cli.search.typed_words import split_words
    from wv_cli.vectors.word_lists import WordList

    pairs = _split_arrows(arrows or [])
    picture = plan_picture(output, [], format=format, font=font, title=title, or_page=True)
    is_page, paths, words, near = picture.format == "html", [path], words or [], near or []
    while is_page and words and _is_vector_file(words[0]):
        paths.append(words.pop(0))
    inputs = [name for name in (*paths, word_list, groups) if name is not None]
    check_one_stdin(inputs)
    check_output(output, inputs)
    group_of = {} if groups is None else read_groups(groups, tables)
    models = [read_vectors(each, encoding=tables.encoding)[0].comparable() for each in paths]
    vectors = models[0]

    named = bool(words or near or top or word_list is not None)
    if not named and STANDARD_STREAM not in inputs and sys.stdin and not sys.stdin.isatty():
        lines = read_lines(STANDARD_STREAM, tables.encoding)
        words = [word for line in lines for word in split_words(vectors, line)]
        named = bool(words)
    if not named and (is_page or not (group_of or pairs)):
        top = _PAGE_TOP if is_page else _PICTURE_TOP
        if top < max(map(len, models)):
            log.info(f"no words named; plotting the {top:,} most frequent")

    selection = Selection(models, picture)
    selection.add_words(words)
    if word_list is not None:
        selection.add_listed(WordList(word_list, tables).entries(vectors), input_name(word_list))
    for word in near:
        with reported():
            selection.add_near(word, k)
    for pair in pairs:
        selection.add_arrow(pair)
    if top:
        selection.add_frequent(top, paths)
    if groups is not None:
        selection.colour(group_of, input_name(groups), add=not named)
    selection.check()
    if is_page:
        from wv_cli.analysis.plots.map_page import write_page

        names = list(map(input_name, paths))
        names = short_names(names) if names[1:] else [os.path.basename(names[0])]
        write_page(selection, names, picture, k=k, normalize=normalize, threads=threads)
    else:
        selection.draw(normalize=normalize)
