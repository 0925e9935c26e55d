"""Reading by fastText's rules: raw bytes, `</s>` for each line's end, and labels by any prefix."""

from collections.abc import Iterator
from functools import partial
from io import BufferedReader

import numpy as np

from wv_cli.corpus.blocks import FASTTEXT_SEPARATORS, ending_in_line_feed
from wv_cli.corpus.examples import FIRST_LABEL, Examples, shuffled_examples
from wv_cli.corpus.scan import Scan
from wv_cli.corpus.sources.source import Source
from wv_cli.corpus.vocabulary import Vocabulary
from wv_cli.io.decoding import whole_line_blocks, word_bytes
from wv_cli.io.opening import BLOCK_CHARACTERS
from wv_cli.io.spool import Spool
from wv_cli.kernels.tokens import LINE_END, NOTHING
from wv_cli.runtime.errors import DataError
from wv_cli.settings.reading import TextOptions
from wv_cli.text.lexicon import Lexicon
from wv_cli.text.tokenizer import Tokenizer
from wv_cli.text.word_table import Ids, WordTable, by_id

_END = "</s>"


class _LabelsApart(Tokenizer):
    """It takes the labels' counts out of the table, so that none becomes a word."""

    def __init__(self, prefix: str, min_count: int) -> None:
        self._prefix, self._min_count = word_bytes(prefix), min_count

    def lexicon(self, tokens: WordTable) -> Lexicon:
        self.total = int(tokens.counts.sum())
        self.label_ids = tokens.words.starting_with(self._prefix)
        ids = self.label_ids[np.argsort(-tokens.counts[self.label_ids], kind="stable")]
        ids = ids[tokens.counts[ids] >= self._min_count]
        self.labels = Vocabulary(list(tokens.words.at(ids)), tokens.counts[ids])
        tokens.counts[self.label_ids] = 0
        return Lexicon.unchanged(tokens)


class FastTextText(Source):
    """Once it is scanned, its tokenizer has the `labels`, and the `total` of all tokens."""

    separators = FASTTEXT_SEPARATORS
    tokenizer: _LabelsApart

    def __init__(self, path: str, prefix: str, min_label_count: int, threads: int) -> None:
        super().__init__([path], TextOptions(threads=threads))
        self.tokenizer = _LabelsApart(prefix, min_label_count)

    def read(self, stream: BufferedReader, name: str) -> Iterator[bytes]:
        blocks = iter(partial(stream.read, BLOCK_CHARACTERS), b"")
        return ending_in_line_feed(block.replace(b"\n", f" {_END}\n".encode()) for block in blocks)

    def scan_whole_tokens(self) -> Scan:
        """Do as `scan` does, but keep tokens of any length, as a paragraph of Chinese is one."""
        tokens, spool = WordTable(), Spool(None)
        for _, blocks in self.all_parts():
            for lines in whole_line_blocks(blocks):
                spool.append(tokens.count(lines, self.separators))
        return Scan.of_words(spool, self.tokenizer.lexicon(tokens), self.options.threads)

    def examples(self, scanned: Scan, labels: Vocabulary, seed: int) -> Examples:
        """Return the lines that have any of these labels."""
        tokens = scanned.lexicon.words
        label_ids, [end] = tokens.add(labels.words), tokens.add([_END])
        codes = np.arange(len(tokens), dtype=np.int32)
        codes[self.tokenizer.label_ids], codes[end] = NOTHING, LINE_END
        codes[label_ids] = FIRST_LABEL - np.arange(len(labels))
        codes = by_id(codes)
        spool, texts, rest = Spool(None), 0, np.zeros(0, np.int32)
        for block in scanned.token_ids():
            ids = np.append(rest, codes[block])
            ids, rest = np.split(ids, [np.flatnonzero(ids == LINE_END).max(initial=-1) + 1])
            spool.append(ids := _labelled_lines(ids))
            texts += int(np.count_nonzero(ids == LINE_END))
        if not texts:
            raise DataError(
                f"no line of {self.paths[0]} has a label; check `label` and `min_label_count`"
            )
        ranks, threads = np.arange(len(labels)), self.options.threads
        return shuffled_examples(spool, tokens, texts, labels, ranks, seed, threads)


def _labelled_lines(ids: Ids) -> Ids:
    """Keep the lines that have a label, with their words and each of their labels once."""
    is_end, places = ids == LINE_END, np.flatnonzero(ids <= FIRST_LABEL)
    lines = is_end.cumsum() - is_end
    is_kept = (ids >= 0) | is_end
    is_kept[places[np.unique(lines[places] << 32 | -ids[places], return_index=True)[1]]] = True
    has_label = np.zeros(np.count_nonzero(is_end), np.bool_)
    has_label[lines[places]] = True
    kept: Ids = ids[is_kept & has_label[lines]]
    return kept
