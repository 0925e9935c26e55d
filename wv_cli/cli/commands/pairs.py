from functools import partial
from typing import Annotated

from typer import Option

from wv_cli.base.errors import OptionError
from wv_cli.base.output import check_output
from wv_cli.base.sources import STANDARD_STREAM, expand_sources
from wv_cli.cli.options import AsJson, Quiet, Seed
from wv_cli.cli.rows import print_rows
from wv_cli.cli.text_options import CorpusPaths, MaxVocab, MinCount, TextOutput, with_text_options
from wv_cli.text.options import TextOptions


@with_text_options
def pairs_command(
    corpus: CorpusPaths,
    output: TextOutput = STANDARD_STREAM,
    window: Annotated[int, Option(min=1, max=1_000_000, help="Reach on each side.")] = 5,
    min_count: MinCount = 1,
    max_vocab: MaxVocab = None,
    sample: Annotated[float, Option(help="Thin out words more frequent than this.")] = 0.0,
    dynamic_window: Annotated[
        bool, Option("--dynamic-window", help="Draw each word's reach from 1 to --window.")
    ] = False,
    negative: Annotated[
        int, Option(min=0, max=10_000, help="Follow each pair (label 1) by this many with label 0.")
    ] = 0,
    seed: Seed = 1,
    as_json: AsJson = False,
    quiet: Quiet = False,
    *,
    text: TextOptions,
) -> None:
    """List the (target, context) pairs of a corpus.

    \b
    Example:
      echo 'I hold a dog' | wv pairs - --window 2
    """
    if not 0 <= sample <= 1:
        raise OptionError(f"--sample must be a number from 0 to 1, not {sample}")
    sources = expand_sources(corpus)
    check_output(output, sources)

    from wv_cli.text.blocks import text_of_files
    from wv_cli.text.corpus import read_corpus, require_pairs
    from wv_cli.text.pair_listing import list_pairs
    from wv_cli.text.vocabulary import choose_vocabulary

    choose = partial(choose_vocabulary, min_count=min_count, max_vocab=max_vocab)
    encoded = read_corpus(text_of_files(sources, text), text, choose)
    require_pairs(len(encoded), encoded.sentences)
    rows = list_pairs(
        encoded, window, sample=sample, dynamic=dynamic_window, negative=negative, seed=seed
    )
    columns = ("target", "context", "label") if negative else ("target", "context")
    print_rows(columns, rows, as_json=as_json, output=output)
