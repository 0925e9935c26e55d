"""`wv export`."""

import functools
from dataclasses import replace
from typing import Annotated, Literal

from typer import Option

from wv_cli.cli.options import BY_NAME, FormatName, Partial, VectorsPath
from wv_cli.cli.setting_options import with_tables
from wv_cli.io.output import check_output
from wv_cli.io.paths import check_one_stdin, expand_paths, input_name
from wv_cli.runtime.errors import OptionError
from wv_cli.runtime.progress import log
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
    import numpy as np

    from wv_cli.formats.format import format_named
    from wv_cli.formats.reading import read_model, read_vectors
    from wv_cli.formats.writing import check_vector_output, format_after, format_for, save
    from wv_cli.vectors import transforms
    from wv_cli.vectors.model import word_vectors
    from wv_cli.vectors.order import rows_to_read
    from wv_cli.vectors.trimming import subset
    from wv_cli.vectors.word_lists import listed_rows

    asked = format
    if rename_spaced and drop_spaced:
        raise OptionError("choose one of --rename-spaced and --drop-spaced")
    if classes and (format or format_for(output) != "text"):
        raise OptionError("--classes writes 'word class' text; drop --format, and name a .txt file")
    if dictionary is not None and align_to is None:
        raise OptionError("--dictionary means nothing without --align-to")
    others = [file for file in (words, align_to, dictionary) if file is not None]
    check_one_stdin([path, *others])
    expand_paths(others)
    if classes:
        check_output(output, [path, *others])
    else:  # vectors may replace the file that they came from
        check_vector_output(output, format := format_after(path, output, format), others)
    if float16 and format != "model":
        raise OptionError("--float16 is for the model file; name a .safetensors file")

    limit = rows_to_read(top) if top and not others else None
    vectors, _ = read_model(path, partial=partial, limit=limit, encoding=tables.encoding)
    if vectors.classifier:
        steps = (role, align_to, top, words, rename_spaced, drop_spaced, center, normalize, classes)
        stays_whole = not any(steps) and all_but_the_top is None
        if stays_whole and asked is None and format == "binary":  # its .bin is fastText's
            format = "fasttext"
        if not (stays_whole and format and format_named(format).holds_labels):
            log.info(f"{output} will hold the classifier's word vectors, and no labels")
            vectors = word_vectors(vectors).finite()
    if vectors.subwords and not (format and format_named(format).holds_subwords):
        log.info(f"{output} will hold the known words, and no n-grams")
        vectors = replace(vectors, subwords=None)
    if role:
        vectors = transforms.with_role(vectors, role, input_name(path))
    if align_to is not None:
        from wv_cli.analysis.alignment import align
        from wv_cli.analysis.dictionary import Dictionary

        pairs = None if dictionary is None else Dictionary(dictionary, tables)
        vectors = align(vectors, read_vectors(align_to)[0], pairs)
    rows = None if words is None else listed_rows(vectors, words, tables)
    if top and top < len(vectors):
        is_frequent = vectors.frequency_ranks("`top`", "keep a list of words with `words`") < top
        rows = np.flatnonzero(is_frequent) if rows is None else rows[is_frequent[rows]]
    if rows is not None:
        vectors = subset(vectors, rows)
    if rename_spaced or drop_spaced:
        vectors = transforms.without_spaced_words(vectors, rename=rename_spaced)
    if center or all_but_the_top is not None:
        vectors = transforms.centered(vectors, all_but_the_top or 0)
    if normalize:
        vectors = transforms.normalized(vectors)
    if classes:
        from wv_cli.analysis.clusters import save_classes

        save_classes(vectors, classes, output)
    else:
        save(replace(vectors, run={}), output, format, float16=float16)
