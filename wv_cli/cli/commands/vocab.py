from wv_cli.base.output import check_output
from wv_cli.base.sources import STANDARD_STREAM, expand_sources
from wv_cli.cli.options import AsJson, Quiet
from wv_cli.cli.rows import print_rows
from wv_cli.cli.text_options import CorpusPaths, MaxVocab, MinCount, TextOutput, with_text_options
from wv_cli.text.options import TextOptions


@with_text_options
def vocab_command(
    corpus: CorpusPaths,
    output: TextOutput = STANDARD_STREAM,
    min_count: MinCount = 1,
    max_vocab: MaxVocab = None,
    as_json: AsJson = False,
    quiet: Quiet = False,
    *,
    text: TextOptions,
) -> None:
    """Count the words of a corpus, most frequent first.

    \b
    Example:
      wv vocab corpus.txt --min-count 5 -o vocab.txt
    """
    sources = expand_sources(corpus)
    check_output(output, sources)

    from wv_cli.text.blocks import text_of_files
    from wv_cli.text.scan import Scanner, build_lexicon
    from wv_cli.text.vocabulary import choose_vocabulary

    scanner = Scanner()
    scanner.scan(text_of_files(sources, text))
    vocabulary = choose_vocabulary(build_lexicon(scanner.tokens, text).words, min_count, max_vocab)
    rows = zip(vocabulary.words, vocabulary.counts.tolist(), strict=True)
    print_rows(("word", "count"), rows, as_json=as_json, output=output, separator=" ")
