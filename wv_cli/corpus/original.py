"""Reading by the rules of the C programs: raw bytes, no CR, and `</s>` for each line's end."""

from collections.abc import Iterator
from io import BufferedReader

from wv_cli.base.inputs import BLOCK_CHARACTERS, input_name
from wv_cli.base.machine import usable_cores
from wv_cli.corpus.encoded import Corpus, encode_corpus
from wv_cli.corpus.lexicon import SENTENCE_MARK
from wv_cli.corpus.options import TextOptions
from wv_cli.corpus.scan import scan
from wv_cli.corpus.sources.source import Source
from wv_cli.corpus.vocabulary import choose_vocabulary
from wv_cli.corpus.vocabulary_file import read_vocabulary_file


class OriginalText(Source):
    separators = b" \t\n"
    sentence_mark = SENTENCE_MARK
    original_tokens = True

    def __init__(self, path: str) -> None:
        super().__init__([path], TextOptions(threads=usable_cores()))

    def read(self, stream: BufferedReader, name: str) -> Iterator[bytes]:
        while block := stream.read(BLOCK_CHARACTERS):
            yield block.replace(b"\r", b"")


def read_original(path: str, min_count: int, vocabulary_path: str | None) -> tuple[Corpus, int]:
    """The corpus, and the count of `</s>`, which is never trained and not in its vocabulary."""
    listed = read_vocabulary_file(vocabulary_path, raw_bytes=True) if vocabulary_path else None
    scanned = scan(OriginalText(path))
    table, marks = (
        (scanned.lexicon.words, sum(each.lines for each in scanned.extents))
        if listed is None
        else (listed, 0)
    )
    mark = table.add([SENTENCE_MARK])[0]
    marks, table.counts[mark] = marks + int(table.counts[mark]), 0
    vocabulary = choose_vocabulary(table, min_count, None, input_name(vocabulary_path or path))
    return encode_corpus(scanned, vocabulary), marks
