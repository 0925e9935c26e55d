"""`wv train`."""

import sys
from typing import Annotated, Any

from typer import Option

from wv_cli.cli.help import OUTPUT
from wv_cli.cli.options import BY_NAME, FormatName
from wv_cli.cli.setting_options import CorpusPaths, with_settings
from wv_cli.io.paths import STANDARD_STREAM, expand_paths
from wv_cli.runtime.errors import OptionError
from wv_cli.settings.declarations import declared
from wv_cli.settings.training import COMMON, Settings


@with_settings(*declared(Settings))
def train_command(
    corpus: CorpusPaths,
    output: Annotated[
        str,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help=f"Where to write. The name chooses the format: {BY_NAME}",
            rich_help_panel=COMMON,
        ),
    ],
    format: Annotated[
        FormatName | None,
        Option(help="Output format, whatever the name says.", rich_help_panel=OUTPUT),
    ] = None,
    *,
    given: dict[str, Any],
) -> None:
    """Train word vectors on a corpus.

    \b
    Example:
      wv train corpus.txt -o vectors.bin
      wv train corpus.txt -o model.safetensors --model cbow --size 300 --lowercase
    """
    from wv_cli.corpus.sources.source import source_of
    from wv_cli.training.parallel.mpi import join_ranks
    from wv_cli.training.run import Run

    with join_ranks(mpi="mpi" in given) as ranks:
        run = Run(given, ranks)
        target = run.output(output, format)
        if output == STANDARD_STREAM and target.format != "text" and sys.stdout.isatty():
            raise OptionError("this format is not for a terminal; name a file, or use a pipe")
        source = source_of(expand_paths(corpus, without=run.settings.checkpoint), run.settings)
        run.train(run.read(source, target), target)
