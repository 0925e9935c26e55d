import sys
from typing import Any

from wv_cli.cli.options import AsJson
from wv_cli.cli.rows import print_rows, row_format
from wv_cli.cli.setting_options import CorpusPaths, TextOutput, with_settings
from wv_cli.io.output import check_output, open_output
from wv_cli.io.paths import STANDARD_STREAM, expand_paths
from wv_cli.settings.resolve import resolve_settings


@with_settings("max_vocab", min_count=1)
def vocab_command(
    corpus: CorpusPaths,
    output: TextOutput = STANDARD_STREAM,
    as_json: AsJson = False,
    *,
    given: dict[str, Any],
) -> None:
    """Count the words of a corpus, most frequent first.

    \b
    Example:
      wv vocab corpus.txt --min-count 5 -o vocab.txt
    """
    settings = resolve_settings(given, {"min_count": 1})
    paths = expand_paths(corpus)
    check_output(output, paths)
    format = row_format(output, as_json)

    from wv_cli.corpus.scan import scan
    from wv_cli.corpus.sources.source import source_of
    from wv_cli.corpus.vocabulary import choose_vocabulary
    from wv_cli.corpus.vocabulary_file import vocabulary_rows

    words = scan(source_of(paths, settings), keep_ids=False).lexicon.words
    vocabulary = choose_vocabulary(words, settings.min_count, settings.max_vocab)
    del words
    if format or (output == STANDARD_STREAM and sys.stdout.isatty()):
        rows = zip(vocabulary.words, map(int, vocabulary.counts), strict=True)
        print_rows(("word", "count"), rows, as_json=as_json, output=output)
    else:
        with open_output(output) as file:
            file.writelines(vocabulary_rows(vocabulary))
