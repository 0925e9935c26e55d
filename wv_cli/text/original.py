"""Reading by the rules of the C programs: raw bytes, no CR, and `</s>` for each line's end."""

from collections.abc import Iterator
from dataclasses import replace

from wv_cli.base.sources import BLOCK_CHARACTERS, open_bytes, source_name
from wv_cli.text.blocks import Text
from wv_cli.text.corpus import Corpus, read_corpus
from wv_cli.text.options import TextOptions
from wv_cli.text.scan import SENTENCE_MARK
from wv_cli.text.vocabulary import Vocabulary, choose_vocabulary
from wv_cli.text.vocabulary_file import read_vocabulary_file
from wv_cli.text.word_table import WordTable

ORIGINAL = replace(TextOptions(), original_tokens=True)


class OriginalText:
    def __init__(self, path: str) -> None:
        self._path = path
        self.sentence_marks = 0  # the count of `</s>`, once the text has been read

    def _blocks(self) -> Iterator[bytes]:
        with open_bytes(self._path) as stream:
            while block := stream.read(BLOCK_CHARACTERS):
                self.sentence_marks += block.count(b"\n")
                yield block.replace(b"\r", b"")

    def text(self) -> Text:
        return Text(self._blocks(), b" \t\n")

    def corpus(self, min_count: int, vocabulary_path: str | None) -> Corpus:
        """The vocabulary is without `</s>`, which is never trained."""
        listed = vocabulary_path and read_vocabulary_file(vocabulary_path, ORIGINAL)

        def choose(table: WordTable) -> Vocabulary:
            if vocabulary_path and isinstance(listed, WordTable):
                table, self.sentence_marks = listed, 0
            mark = table.add([SENTENCE_MARK])[0]
            self.sentence_marks += int(table.counts[mark])
            table.counts[mark] = 0
            return choose_vocabulary(
                table, min_count, None, source_name(vocabulary_path or self._path)
            )

        return read_corpus(self.text(), ORIGINAL, choose)
