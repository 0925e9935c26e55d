"""`wv pairs`."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Context, Option

from wv_cli.base.errors import OptionError
from wv_cli.base.output import check_output
from wv_cli.base.progress import log
from wv_cli.base.sources import STANDARD_STREAM, expand_sources
from wv_cli.base.threads import usable_cores
from wv_cli.cli.options import AsJson, Quiet
from wv_cli.cli.rows import Row, print_rows
from wv_cli.cli.text_options import CorpusPaths, MaxVocab, MinCount, TextOutput, with_text_options
from wv_cli.text.options import TextOptions
from wv_cli.training.settings import Distance, Settings, flag, resolve_settings

if TYPE_CHECKING:
    from wv_cli.training.examples import Data

_FOR_DRAWING = ("sample", "dynamic_window", "negative", "seed")
_FOR_PMI = ("smoothing", "shift")
_FOR_COUNTING = ("pairs", "distance", "memory", "threads", *_FOR_PMI)


def _check_meaning(given: Mapping[str, Any], weight: str | None) -> None:
    for name in given:
        if weight and name in _FOR_DRAWING:
            raise OptionError(f"{flag(name)} means nothing with --weight, which counts every pair")
        if name in _FOR_PMI and weight not in ("pmi", "ppmi"):
            raise OptionError(f"{flag(name)} means nothing without --weight pmi or ppmi")
        if name in _FOR_COUNTING and not weight:
            raise OptionError(f"{flag(name)} means nothing without --weight count, pmi or ppmi")


def _matrix_rows(data: "Data", weight: str, settings: Settings) -> Iterable[Row]:
    from wv_cli.counts.listing import holds_whole_numbers, list_cells
    from wv_cli.counts.pmi import pmi_bands
    from wv_cli.training.counting import counts_of
    from wv_cli.training.examples import contexts_of

    counts, names = counts_of(data, settings), (data.vocabulary.words, contexts_of(data).words)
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


@with_text_options
def pairs_command(
    context: Context,
    corpus: CorpusPaths,
    output: TextOutput = STANDARD_STREAM,
    window: Annotated[int | None, Option(help="Reach on each side.  [default: 5]")] = None,
    min_count: MinCount = 1,
    max_vocab: MaxVocab = None,
    sample: Annotated[float | None, Option(help="Thin out words more frequent than this.")] = None,
    dynamic_window: Annotated[
        bool, Option("--dynamic-window", help="Draw each word's reach from 1 to --window.")
    ] = False,
    negative: Annotated[
        int | None,
        Option(min=0, max=10_000, help="Follow each pair (label 1) by this many with label 0."),
    ] = None,
    seed: Annotated[
        int | None, Option(min=0, max=2**63 - 1, help="Seed of the random choices.  [default: 1]")
    ] = None,
    weight: Annotated[
        Literal["count", "pmi", "ppmi"] | None,
        Option(help="Print the co-occurrence matrix instead, one row for each non-zero cell."),
    ] = None,
    pairs: Annotated[
        bool, Option("--pairs", help="--weight: the input is rows of word, context and count.")
    ] = False,
    distance: Annotated[
        Distance | None, Option(help="--weight: a pair counts 1, or 1/distance.  [default: flat]")
    ] = None,
    smoothing: Annotated[
        float | None, Option(help="PMI: power of the context counts.  [default: 1, which is off]")
    ] = None,
    shift: Annotated[
        float | None, Option(help="PMI: subtract log2 of this.  [default: 1, which is off]")
    ] = None,
    memory: Annotated[
        str | None, Option(metavar="SIZE", help="--weight: spill to disk past this.  [default: 1G]")
    ] = None,
    threads: Annotated[
        int | None, Option(help="--weight: threads to count with.  [default: all usable cores]")
    ] = None,
    as_json: AsJson = False,
    quiet: Quiet = False,
    *,
    text: TextOptions,
) -> None:
    """List the (target, context) pairs of a corpus, or their counts or PMI.

    \b
    Example:
      echo 'I hold a dog' | wv pairs - --window 2
      wv pairs corpus.txt --weight ppmi --smoothing 0.75 --min-count 5
    """
    given = {k: v for k, v in context.params.items() if v is not None and v is not False}
    _check_meaning(given, weight)
    if sample is not None and not 0 <= sample <= 1:
        raise OptionError(f"--sample must be a number from 0 to 1, not {sample}")
    shared = given.keys() & {"window", "min_count", "max_vocab", "seed", *_FOR_COUNTING}
    defaults = {"model": "ppmi", "smoothing": 1.0, "threads": usable_cores()}
    settings = resolve_settings({name: given[name] for name in sorted(shared)}, defaults)
    if settings.pairs:
        text.check_fit_for_pairs()
    sources = expand_sources(corpus)
    check_output(output, sources)

    from wv_cli.text.corpus import Corpus
    from wv_cli.text.pair_listing import list_pairs
    from wv_cli.training.reading import read_data, vocabulary_rule
    from wv_cli.training.team import Team

    data = read_data(sources, settings, text, Team(), vocabulary_rule(settings, text))
    columns = ["target", "context"]
    if weight:
        columns.append("value")
        rows = _matrix_rows(data, weight, settings)
    else:
        assert isinstance(data, Corpus)
        columns += ["label"] * bool(negative)
        rows = list_pairs(
            data,
            settings.window,
            sample=sample or 0.0,
            dynamic=dynamic_window,
            negative=negative or 0,
            seed=settings.seed,
        )
    print_rows(columns, rows, as_json=as_json, output=output)
