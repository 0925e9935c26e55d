"""Reading by the rules of the C programs: raw bytes, no CR, and `</s>` for each line's end."""

from collections.abc import Iterator
from io import BufferedReader

from wv_cli.corpus.encoded import Corpus, encode_corpus
from wv_cli.corpus.scan import scan
from wv_cli.corpus.sources.source import Source
from wv_cli.corpus.vocabulary import choose_vocabulary
from wv_cli.corpus.vocabulary_file import read_vocabulary_file
from wv_cli.io.opening import BLOCK_CHARACTERS
from wv_cli.io.paths import input_name
from wv_cli.kernels.tokens import LINE_END
from wv_cli.runtime.machine import usable_cores
from wv_cli.settings.reading import TextOptions
from wv_cli.text.lexicon import Lexicon
from wv_cli.text.tokenizer import Tokenizer
from wv_cli.text.word_table import WordTable

SENTENCE_MARK = "</s>"  # a word like any other, except here


class _Verbatim(Tokenizer):
    def lexicon(self, tokens: WordTable) -> Lexicon:
        marks = tokens.add([SENTENCE_MARK])
        (lexicon := Lexicon.unchanged(tokens)).word_of[marks] = LINE_END
        return lexicon


class OriginalText(Source):
    separators = b" \t\n"

    def __init__(self, path: str) -> None:
        super().__init__([path], TextOptions(threads=usable_cores()))
        self.tokenizer = _Verbatim()

    def read(self, stream: BufferedReader, name: str) -> Iterator[bytes]:
        while block := stream.read(BLOCK_CHARACTERS):
            yield block.replace(b"\r", b"")


def read_original(path: str, min_count: int, vocabulary_path: str | None) -> tuple[Corpus, int]:
    """Return the corpus, and the count of `</s>`, which is not in its vocabulary."""
    listed = read_vocabulary_file(vocabulary_path, raw_bytes=True) if vocabulary_path else None
    scanned = scan(OriginalText(path))
    table, marks = (scanned.lexicon.words, scanned.lines) if listed is None else (listed, 0)
    mark = table.add([SENTENCE_MARK])[0]
    marks, table.counts[mark] = marks + int(table.counts[mark]), 0
    vocabulary = choose_vocabulary(table, min_count, None, input_name(vocabulary_path or path))
    return encode_corpus(scanned, vocabulary), marks
