from typing import Annotated

from typer import Option

from wv_cli.base.errors import OptionError
from wv_cli.base.output import check_output, open_output
from wv_cli.base.sources import STANDARD_STREAM, expand_sources
from wv_cli.cli.options import Quiet
from wv_cli.cli.text_options import CorpusPaths, TextOutput, with_text_options
from wv_cli.text.options import TextOptions


@with_text_options
def phrases_command(
    corpus: CorpusPaths,
    output: TextOutput = STANDARD_STREAM,
    min_count: Annotated[
        int, Option(min=0, max=2**62, help="Never join words or pairs seen fewer times.")
    ] = 5,
    threshold: Annotated[float, Option(help="The score to beat; higher joins less.")] = 100.0,
    passes: Annotated[
        int, Option(min=1, max=100, help="Each pass can double the length of a phrase.")
    ] = 1,
    quiet: Quiet = False,
    *,
    text: TextOptions,
) -> None:
    """Join collocations with _, as in new_york, and write the corpus again.

    \b
    Example:
      wv phrases corpus.txt --passes 2 | wv train - -o phrases.bin
    """
    if not threshold >= 0:
        raise OptionError(f"--threshold must be 0 or more, not {threshold}")
    sources = expand_sources(corpus)
    check_output(output, sources)

    from wv_cli.text.blocks import text_of_files
    from wv_cli.text.phrases import PhraseCorpus

    phrases = PhraseCorpus(text_of_files(sources, text), text)
    for _ in range(passes):
        phrases.join_pairs(min_count, threshold)
    with open_output(output) as file:
        file.writelines(phrases.text())
