"""`wv classify`."""

import os
import sys
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from wv_cli.cli.options import AsJson, refuse_without
from wv_cli.cli.rows import Row, print_rows, row_format
from wv_cli.cli.setting_options import TextOutput, with_settings
from wv_cli.cli.standard_input import typed_lines
from wv_cli.io.output import check_output, open_output
from wv_cli.io.paths import STANDARD_STREAM, check_one_stdin, expand_paths, input_name
from wv_cli.runtime.errors import OptionError
from wv_cli.runtime.progress import log
from wv_cli.runtime.workers import search_threads
from wv_cli.settings.resolve import resolve_settings

if TYPE_CHECKING:
    from wv_cli.corpus.sources.texts import Texts
    from wv_cli.search.labels import Labeller

_FILTERING = "Filtering"  # a group in the help


@with_settings()
def classify_command(
    path: Annotated[
        str, Argument(metavar="MODEL", help="A classifier: wv's, or fastText's .bin or .ftz.")
    ],
    inputs: Annotated[
        list[str] | None,
        Argument(metavar="[INPUT...]", help="Files or folders, plain or compressed; else stdin."),
    ] = None,
    k: Annotated[
        int | None,
        Option("-k", min=-1, metavar="K", help="Labels for each text; -1 for all.  [default: 1]"),
    ] = None,
    threshold: Annotated[
        float | None, Option(metavar="P", help="Count only labels with at least this probability.")
    ] = None,
    keep: Annotated[
        list[str] | None,
        Option(
            metavar="LABEL",
            rich_help_panel=_FILTERING,
            help="Write, unchanged, the texts whose best label this is or, with --threshold, "
            "whose probability for it reaches that. May be repeated.",
        ),
    ] = None,
    drop: Annotated[
        list[str] | None,
        Option(metavar="LABEL", rich_help_panel=_FILTERING, help="Write all the others."),
    ] = None,
    output: TextOutput = STANDARD_STREAM,
    as_json: AsJson = False,
    *,
    given: dict[str, Any],
) -> None:
    """Give each line or record its labels and their probabilities, or filter by them.

    \b
    Example:
      echo 'the king rode to paris' | wv classify topics.safetensors -k 2
      wv classify topics.safetensors corpus.txt --keep royal -o royal.txt.gz
    """
    if k == 0:
        raise OptionError("-k must be 1 or more, or -1 for all labels")
    if threshold is not None and not 0 <= threshold <= 1:
        raise OptionError(f"--threshold is a probability, from 0 to 1, not {threshold:g}")
    if keep or drop:
        refuse_without(
            "rows, which --keep and --drop do not write", {"k": k, "json": as_json or None}
        )
    else:
        row_format(output, as_json)
    settings, paths = resolve_settings(given, {}), expand_paths(inputs or [STANDARD_STREAM])
    check_one_stdin([path, *paths])
    check_output(output, [path, *paths])
    search_threads()
    from wv_cli.corpus.sources.sieve import Sieve
    from wv_cli.corpus.sources.source import options_for
    from wv_cli.corpus.sources.texts import Strings, Texts
    from wv_cli.formats.reading import read_vectors
    from wv_cli.search.labels import Labeller

    model = read_vectors(path, for_queries=True, with_labels=True)[0]
    labeller = Labeller(model, input_name(path))
    options, verbatim = options_for(model.tokenizer, settings, given), labeller.tables.verbatim
    if keep or drop:
        wanted, unwanted = ([labeller.number(each) for each in own or ()] for own in (keep, drop))
        if both := set(wanted) & set(unwanted):
            raise OptionError(f"'{labeller.labels[min(both)]}' is named by both --keep and --drop")
        with open_output(output) as file:
            sieve = Sieve(paths, options, file, output, verbatim=verbatim)
            kept = total = 0
            for chosen in labeller.map(labeller.chooser(wanted, unwanted, threshold), sieve):
                sieve.write(chosen)
                kept, total = kept + int(chosen.sum()), total + len(chosen)
            sieve.finish()
        log.info(f"kept {kept:,} of {total:,} {'records' if options.field else 'lines'}")
        return
    asked = min(len(labeller.labels), len(labeller.labels) if k == -1 else k or 1), threshold or 0
    if paths == [STANDARD_STREAM] == [output] and os.isatty(0) and not options.field:
        for lines in typed_lines(options.encoding, "type a text on each line"):
            typed = Strings(((line, []) for line in lines), options, verbatim=verbatim)
            _print_labels(labeller, typed, *asked, output, as_json)
    else:
        _print_labels(labeller, Texts(paths, options, verbatim=verbatim), *asked, output, as_json)


def _print_labels(
    labeller: "Labeller", texts: "Texts", k: int, threshold: float, output: str, as_json: bool
) -> None:
    is_shown = output == STANDARD_STREAM and sys.stdout.isatty()
    if row_format(output, as_json) in (None, "tsv") and not is_shown:
        with open_output(output) as file:
            file.writelines(
                labeller.map(lambda b: labeller.rows(labeller.best(b, k, threshold)), texts)
            )
        return

    def row(found: list[tuple[str, float]]) -> Row:
        return [cell for pair in found for cell in pair] + [None, None] * (k - len(found))

    suffixes = ["", *(f"_{rank}" for rank in range(2, k + 1))]
    columns = [name + suffix for suffix in suffixes for name in ("label", "probability")]
    batches = labeller.map(lambda batch: labeller.best(batch, k, threshold), texts)
    rows = (row(found) for best in batches for found in labeller.named(best))
    print_rows(columns, rows, as_json=as_json, output=output, kinds=[str, float] * k)
