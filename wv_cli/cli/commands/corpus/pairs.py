"""`wv pairs`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from wv_cli.cli.options import AsJson
from wv_cli.cli.rows import Row, print_rows, row_format
from wv_cli.cli.setting_options import CorpusPaths, TextOutput, with_settings
from wv_cli.io.output import check_output
from wv_cli.io.paths import STANDARD_STREAM, expand_paths
from wv_cli.runtime.errors import OptionError
from wv_cli.runtime.progress import log
from wv_cli.settings.resolve import resolve_settings
from wv_cli.settings.training import Settings

if TYPE_CHECKING:
    from wv_cli.corpus.encoded import Data

_DEFAULTS: dict[str, Any] = {"min_count": 1, "smoothing": 1.0, "distance": "flat", "sample": 0.0}
_FOR_DRAWING = ("sample", "dynamic_window", "negative", "seed")
_FOR_PMI = ("smoothing", "shift")
_FOR_COUNTING = ("pairs", "distance", "memory", *_FOR_PMI)
_MOST_THREADS = 4  # one thread writes, so more would only hold more rows


def _check_meaning(given: Iterable[str], weight: str | None) -> None:
    for name in given:
        if weight and name in _FOR_DRAWING:
            raise OptionError(f"`{name}` means nothing with --weight, which counts every pair")
        if name in _FOR_PMI and weight not in ("pmi", "ppmi"):
            raise OptionError(f"`{name}` means nothing without --weight pmi or ppmi")
        if name in _FOR_COUNTING and not weight:
            raise OptionError(f"`{name}` means nothing without --weight count, pmi or ppmi")


def _matrix_rows(data: "Data", weight: str, settings: Settings) -> Iterable[Row]:
    from wv_cli.counts.cells import holds_whole_numbers, list_cells
    from wv_cli.counts.cooccurrence import counts_of
    from wv_cli.counts.pmi import pmi_bands

    counts, names = counts_of(data, settings), (data.vocabulary.words, data.contexts.words)
    if weight == "count":
        yield from list_cells(counts.bands(), *names, whole=holds_whole_numbers(counts))
        return
    bands = pmi_bands(counts, settings.smoothing, settings.shift, positive=weight == "ppmi")
    rows = list_cells(bands, *names, whole=False)
    if first := next(rows, None):
        yield first
        yield from rows
    else:
        log.warning("no pair has a positive PMI; --weight pmi shows the values")


@with_settings("window", "max_vocab", "seed", "columns", *_FOR_COUNTING, **_DEFAULTS)
def pairs_command(
    corpus: CorpusPaths,
    output: TextOutput = STANDARD_STREAM,
    dynamic_window: Annotated[
        bool, Option("--dynamic-window", help="Draw each word's reach from 1 to --window.")
    ] = False,
    negative: Annotated[
        int | None,
        Option(min=0, max=10_000, help="Follow each pair (label 1) by this many with label 0."),
    ] = None,
    weight: Annotated[
        Literal["count", "pmi", "ppmi"] | None,
        Option(help="Print the co-occurrence matrix instead, one row for each non-zero cell."),
    ] = None,
    as_json: AsJson = False,
    *,
    given: dict[str, Any],
) -> None:
    """List the (target, context) pairs of a corpus, or their counts or PMI.

    \b
    Example:
      echo 'I hold a dog' | wv pairs - --window 2
      wv pairs corpus.txt --weight ppmi --smoothing 0.75 --min-count 5
    """
    own = {"dynamic_window": dynamic_window or None, "negative": negative}
    _check_meaning([*given, *(name for name in own if own[name] is not None)], weight)
    model = "ppmi" if weight else "sgns"
    settings = resolve_settings(given, _DEFAULTS | {"model": model})
    paths = expand_paths(corpus)
    check_output(output, paths)
    row_format(output, as_json)

    from wv_cli.cli.coded_rows import print_coded_rows
    from wv_cli.corpus.pair_listing import list_pairs
    from wv_cli.corpus.sources.source import source_of
    from wv_cli.corpus.training_data import read_data, vocabulary_rule

    data = read_data(
        source_of(paths, settings), vocabulary_rule(settings.min_count, settings.max_vocab)
    )
    if weight:
        rows = _matrix_rows(data, weight, settings)
        print_rows(["target", "context", "value"], rows, as_json=as_json, output=output)
        return
    batches = list_pairs(
        data,
        settings.window,
        sample=settings.sample,
        dynamic=dynamic_window,
        negative=negative or 0,
        seed=settings.seed,
    )
    columns: dict[str, Any] = dict.fromkeys(["target", "context"], data.vocabulary.words)
    if negative:
        columns["label"] = [0, 1]
    print_coded_rows(columns, batches, as_json, output, min(settings.threads, _MOST_THREADS))
