"""`wv embed`."""

from typing import Annotated, Any, Literal

from typer import Argument, Option

from wv_cli.cli.help import OUTPUT
from wv_cli.cli.options import AsJson, IdField, VectorsPath
from wv_cli.cli.setting_options import with_settings
from wv_cli.io.paths import STANDARD_STREAM, check_one_stdin, expand_paths
from wv_cli.settings.resolve import resolve_settings


@with_settings("by_file")
def embed_command(
    path: VectorsPath,
    texts: Annotated[
        list[str] | None,
        Argument(metavar="[TEXT...]", help="Files or folders, plain or compressed; else stdin."),
    ] = None,
    weight: Annotated[
        Literal["mean", "sif"],
        Option(help="Count all words alike, or frequent ones less (smooth inverse frequency)."),
    ] = "mean",
    normalize: Annotated[bool, Option("--normalize", help="Scale vectors to length 1.")] = False,
    id_field: IdField = None,
    output: Annotated[
        str,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="The name chooses .npy, .tsv, .csv, .jsonl or .parquet.  [default: stdout]",
            show_default=False,
            rich_help_panel=OUTPUT,
        ),
    ] = STANDARD_STREAM,
    as_json: AsJson = False,
    *,
    given: dict[str, Any],
) -> None:
    """Give each line, record or file a vector: the mean of its words' vectors.

    A model file applies the text options that it was trained with. For other files, case,
    punctuation and phrases follow from their words.

    \b
    Example:
      echo 'the king and the queen' | wv embed vectors.bin
      wv embed vectors.bin corpus.txt -o lines.npy --weight sif --normalize
    """
    from wv_cli.corpus.sources.source import Needs, options_for, source_of
    from wv_cli.formats.reading import read_vectors
    from wv_cli.formats.text_vectors import check_text_output, save_texts
    from wv_cli.vectors.features import Features

    settings = resolve_settings(given, {})
    paths = expand_paths(texts or [STANDARD_STREAM])
    check_one_stdin([path, *paths])
    format = check_text_output(
        output, as_json, id_field is not None or bool(settings.by_file), [path, *paths]
    )
    vectors = read_vectors(path, for_queries=True, encoding=settings.encoding)[0]
    options = options_for(vectors.lookup.text_tokenizer, settings, given)
    source = source_of(paths, options, Needs(key=id_field))
    save_texts(Features(vectors, weight), source, output, format, normalize=normalize)
