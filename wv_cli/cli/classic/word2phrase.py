"""The C program `word2phrase`."""

from wv_cli.cli.classic.flags import Flag, parse_flags, remark, usage, wants_usage
from wv_cli.io.output import check_output, open_output
from wv_cli.io.paths import expand_paths
from wv_cli.runtime.errors import OptionError

FLAGS = {
    "-train": Flag(str, None, "the corpus"),
    "-output": Flag(str, None, "where to write it again, with phrases joined"),
    "-min-count": Flag(int, 5, "never join words or pairs seen fewer times"),
    "-threshold": Flag(float, 100, "the score to beat; higher joins less"),
    "-debug": Flag(int, 2, "0 prints no totals"),
}


def word2phrase(arguments: list[str]) -> int:
    if wants_usage(arguments):
        remark(usage("word2phrase", FLAGS))
        return 0
    flags = parse_flags(arguments, FLAGS)
    if flags["-output"] is None:
        raise OptionError("there is nowhere to write; name a file with -output FILE")
    remark(f"Starting training using file {flags['-train']}\n")
    check_output(flags["-output"], expand_paths([flags["-train"]]))

    from wv_cli.corpus.classic import SENTENCE_MARK, OriginalText
    from wv_cli.corpus.phrases import PhraseCorpus

    phrases = PhraseCorpus(OriginalText(flags["-train"]), joins_punctuation=True)
    mark = phrases.words.add([SENTENCE_MARK])
    phrases.words.counts[mark] = 0
    words = int(phrases.words.counts.sum())
    frequent = phrases.join_pairs(flags["-min-count"], flags["-threshold"])
    if flags["-debug"] > 0:  # the original counts `</s>` among its entries
        remark(f"\nVocab size (unigrams + bigrams): {frequent + 1}\nWords in train file: {words}\n")
    with open_output(flags["-output"]) as file:
        file.writelines(phrases.text(leading_space=True))
    return 0
