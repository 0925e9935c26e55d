import sys
from contextlib import nullcontext
from typing import Annotated, Any

from typer import Option

from wv_cli.cli.rows import check_text_name
from wv_cli.cli.setting_options import CorpusPaths, TextOutput, with_settings
from wv_cli.io.guard import allow_rewriting, holds_input
from wv_cli.io.opening import is_archive_file
from wv_cli.io.output import all_or_none, check_output, open_output, same_file
from wv_cli.io.paths import STANDARD_STREAM, expand_paths
from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import brief
from wv_cli.settings.resolve import resolve_settings


@with_settings()
def phrases_command(
    corpus: CorpusPaths,
    output: TextOutput = STANDARD_STREAM,
    save: Annotated[
        str | None,
        Option(metavar="FILE", help="Keep the joins and the text options, for --phrases."),
    ] = None,
    min_count: Annotated[
        int, Option(min=0, max=2**62, help="Never join words or pairs seen fewer times.")
    ] = 5,
    threshold: Annotated[float, Option(help="The score to beat; higher joins less.")] = 100.0,
    passes: Annotated[
        int | None,
        Option(
            min=1,
            max=100,
            help="Each pass can double the length of a phrase.  [default: 1; none with --phrases]",
        ),
    ] = None,
    *,
    given: dict[str, Any],
) -> None:
    """Join collocations with _, as in new_york, and write the corpus again.

    \b
    Example:
      wv phrases corpus.txt --lowercase --passes 2 --save phrases.json -o joined.txt
      wv train corpus.txt --phrases phrases.json -o model.safetensors
    """
    if not threshold >= 0:
        raise OptionError(f"--threshold must be 0 or more, not {threshold}")
    settings = resolve_settings(given, {})
    paths = expand_paths(corpus)
    check_output(output, paths)
    check_text_name(output)
    if save is not None:
        if settings.phrases and holds_input(save, settings.phrases) and not is_archive_file(save):
            allow_rewriting(save)  # with its passes, and more
        check_output(save, paths)
        if same_file(save, output):
            raise OptionError("--save and --output name one file; give each its own")

    from wv_cli.corpus.phrases import PhraseCorpus
    from wv_cli.corpus.sources.source import source_of
    from wv_cli.text.phrase_file import phrase_file

    phrases = PhraseCorpus(source_of(paths, settings))
    for _ in range(passes or (0 if settings.phrases else 1)):
        phrases.join_pairs(min_count, threshold)
    if save is None and phrases.has_spaced_words:
        raise DataError(
            "names that hold spaces would be read back from this text as several words; keep the "
            "joins with --save, and give them to the next command with `phrases`"
        )
    # The joins are saved even if the reader of a pipe, such as `head`, leaves early.
    with nullcontext() if output == STANDARD_STREAM else all_or_none():
        if save is not None:
            with open_output(save) as file:
                file.write(phrase_file(phrases.tokenizer))
        if save is None or not (output == STANDARD_STREAM and sys.stdout.isatty()):
            with open_output(output) as file:
                file.writelines(phrases.text())
    if save is not None:
        log.info(f"saved {brief('joins', phrases.tokenizer.joins)} to {save}")
