"""`wv train`."""

import sys
from typing import Annotated, Any

from typer import Option

from wv_cli.cli.help import OUTPUT
from wv_cli.cli.options import BY_NAME, FormatName
from wv_cli.cli.setting_options import CorpusPaths, with_settings
from wv_cli.io.paths import STANDARD_STREAM
from wv_cli.runtime.errors import OptionError
from wv_cli.settings.declarations import declared
from wv_cli.settings.training import COMMON, Settings

# With the examples, these fill the help's first screen.
FIRST_SCREEN = {
    "field": "Read this field of JSON, CSV, TSV or Parquet. May be repeated.",
    "label": "Train a classifier, of the labels in this field.",
    "group_by": "Records that share this field are a sequence, and each --field an item.",
    "order_by": "Order each sequence by this number or time.",
    "lowercase": "",
    "strip_punctuation": "Remove it from the edges of words.",
    "min_count": "Leave out rarer words.",
    "size": "Dimensions.",
    "preset": "",
    "model": "",
}


@with_settings(*declared(Settings), common=FIRST_SCREEN)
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
    """Train on text, records, labels, items or a graph.

    \b
    Examples:
      wv train book.txt --lowercase --strip-punctuation -o m.safetensors # text
      wv train pages.jsonl --field text -o m.safetensors                 # records
      wv train tickets.csv --field text --label topic -o m.safetensors   # labels
      wv train labelled.txt --model classifier -o m.safetensors          # labels
      wv train log.csv --field item --group-by user --order-by time \\
        -o m.safetensors                                                 # items
      wv walks edges.csv | wv train - -o m.safetensors                   # a graph
    """
    from wv_cli.training.parallel.mpi import join_ranks
    from wv_cli.training.run import Run

    with join_ranks(mpi="mpi" in given) as ranks:
        if given.keys() & {"label", "folder_labels"} or given.get("model") == "classifier":
            from wv_cli.training.classifier.run import ClassifierRun

            run: Run = ClassifierRun(given, ranks)
        else:
            run = Run(given, ranks)
        target = run.output(output, format)
        if output == STANDARD_STREAM and target.format != "text" and sys.stdout.isatty():
            raise OptionError("this format is not for a terminal; name a file, or use a pipe")
        run.train(run.read(run.source(corpus), target), target)
