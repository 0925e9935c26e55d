from typing import Annotated, Any

from typer import Option

from wv_cli.base.errors import OptionError
from wv_cli.base.inputs import STANDARD_STREAM, expand_paths
from wv_cli.base.output import check_output, open_output
from wv_cli.cli.options import Quiet
from wv_cli.cli.setting_options import CorpusPaths, TextOutput, with_settings
from wv_cli.training.resolve import resolve_settings


@with_settings()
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
    given: dict[str, Any],
) -> None:
    """Join collocations with _, as in new_york, and write the corpus again.

    \b
    Example:
      wv phrases corpus.txt --passes 2 | wv train - -o phrases.bin
    """
    if not threshold >= 0:
        raise OptionError(f"--threshold must be 0 or more, not {threshold}")
    settings = resolve_settings(given, {})
    paths = expand_paths(corpus)
    check_output(output, paths)

    from wv_cli.corpus.phrases import PhraseCorpus
    from wv_cli.corpus.sources.source import source_of

    phrases = PhraseCorpus(source_of(paths, settings))
    for _ in range(passes):
        phrases.join_pairs(min_count, threshold)
    with open_output(output) as file:
        file.writelines(phrases.text())
