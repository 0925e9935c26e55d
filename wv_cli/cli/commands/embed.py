"""`wv embed`."""

from typing import Annotated, Any, Literal

from typer import Argument, Option

from wv_cli.cli.help import OUTPUT
from wv_cli.cli.options import AsJson, VectorsPath
from wv_cli.cli.setting_options import with_settings
from wv_cli.io.paths import STANDARD_STREAM, check_one_stdin, expand_paths
from wv_cli.runtime.errors import OptionError
from wv_cli.settings.resolve import resolve_settings


@with_settings()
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
    id_field: Annotated[
        str | None,
        Option("--id", metavar="NAME", help="With --field: carry this field along, as `id`."),
    ] = None,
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
    """Give each line or record a vector: the mean of its words' vectors.

    A model file applies the text options that it was trained with. For other files, case,
    punctuation and phrases follow from their words.

    \b
    Example:
      echo 'the king and the queen' | wv embed vectors.bin
      wv embed vectors.bin corpus.txt -o lines.npy --weight sif --normalize
    """
    from wv_cli.corpus.sources.source import options_for, source_of
    from wv_cli.formats.reading import read_vectors
    from wv_cli.formats.text_vectors import check_text_output, save_texts
    from wv_cli.vectors.features import Features

    settings = resolve_settings(given, {})
    if id_field is not None and "field" not in given:
        raise OptionError("--id means nothing without --field")
    paths = expand_paths(texts or [STANDARD_STREAM])
    check_one_stdin([path, *paths])
    format = check_text_output(output, as_json, id_field is not None, [path, *paths])
    vectors = read_vectors(path, for_queries=True, encoding=settings.encoding)[0]
    source = source_of(paths, options_for(vectors.lookup.text_tokenizer, settings, given))
    save_texts(Features(vectors, weight), source, output, format, id_field, normalize=normalize)
