"""`TextLabeller`: the labels of a program's strings, which are read as records' texts would be."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import chain

import numpy as np

from wv_cli.io.decoding import BOM, word_bytes, word_text
from wv_cli.search.labels import Best, Labeller
from wv_cli.search.line_labels import LineLabeller, in_parts
from wv_cli.settings.reading import LABEL_PREFIX
from wv_cli.text.tokenizer import Tokenizer
from wv_cli.vectors.line_reader import LineReader, fasttext_tokens
from wv_cli.vectors.model import Model
from wv_cli.vectors.rows import Floats, row_slices

Pairs = list[tuple[str, float]]
_WIDE_SPACE = re.compile(r"[^\S\0-\x7f]")
_HALF_CHARACTER = re.compile("[\ud800-\udc7f\udd00-\udfff]")  # The others stand for stray bytes.
_PREFIX = LABEL_PREFIX.encode()
_CACHED_TOKENS = 1 << 16


class TextLabeller:
    def __init__(self, model: Model, labeller: Labeller) -> None:
        self._labeller, tables = labeller, labeller.tables
        self._is_verbatim = tables.verbatim
        self._tokenizer = Tokenizer.of({**model.tokenizer.settings, "split_sentences": False})
        self._has_options = self._tokenizer.check() != Tokenizer()
        self._words_of = lru_cache(_CACHED_TOKENS)(self._tokenizer.unjoined_words)
        self._reader = LineReader(
            model.words,
            tables.labels,
            tables.rule,
            tables.inputs,
            tables.kept,
            verbatim=tables.verbatim,
        )
        self._lines = None
        if not tables.curve:
            self._lines = LineLabeller(self._reader, labeller.scorer, labeller.name)

    def _line(self, text: str) -> bytes:
        """Return the text's words, in bytes and without a line feed."""
        if not (text.isascii() or self._is_verbatim):
            if not text.isprintable():
                text = _WIDE_SPACE.sub(" ", text.replace(BOM, ""))
            text = unicodedata.normalize("NFC", text)
        try:
            line = text.encode()
        except UnicodeError:
            line = word_bytes(_HALF_CHARACTER.sub("\ufffd", text))
        if not self._has_options:
            return line.replace(b"\n", b" ")
        tokens = (word_text(each) for each in fasttext_tokens(line) if not each.startswith(_PREFIX))
        words = self._tokenizer.joined(list(chain.from_iterable(map(self._words_of, tokens))))
        return word_bytes(" ".join(words))

    def _all_lines(self, texts: Sequence[str]) -> bytes:
        """Return each text's line with a line feed. Most batches need only be joined."""
        if not self._has_options and (self._is_verbatim or all(map(str.isascii, texts))):
            with suppress(UnicodeError):
                if (lines := "\n".join([*texts, ""]).encode()).count(b"\n") == len(texts):
                    return lines
        return b"\n".join([*map(self._line, texts), b""])

    def _along_curve(self, lines: Sequence[bytes], k: int, threshold: float) -> Best:
        def distinct_share(line: bytes) -> float:
            words = fasttext_tokens(line)
            if _PREFIX in line:
                words = [word for word in words if not word.startswith(_PREFIX)]
            return len(set(words)) / len(words) if words else 1

        def probabilities(part: slice) -> Floats:
            own = lines[part]
            means, sizes = self._reader.line_means(b"\n".join([*own, b""]), len(own))
            lengths = sizes * np.array(list(map(distinct_share, own)))
            return self._labeller.probabilities_of(means, lengths, threshold, k == 1)

        parts = row_slices(len(lines), len(self._labeller.labels), 1 << 16)
        return self._labeller.ranked(map(probabilities, parts), k, threshold)

    def one(self, text: str, k: int, threshold: float) -> Pairs:
        """`k` is at most the number of labels."""
        if self._lines is None:
            return self._some(k, threshold, [text])[0]
        labels, probabilities = self._lines.one(self._line(text) + b"\n", k, threshold)
        names = self._labeller.labels
        if len(labels) == 1:
            return [(names[labels[0]], probabilities[0])]
        return list(zip(map(names.__getitem__, labels), probabilities, strict=True))

    def _some(self, k: int, threshold: float, texts: Sequence[str]) -> list[Pairs]:
        if self._lines is None:
            lines = list(map(self._line, texts))
            return self._labeller.named(self._along_curve(lines, k, threshold))
        found = self._lines.many(self._all_lines(texts), len(texts), k, threshold)
        return self._labeller.named(Best(found.labels, found.probabilities))

    def many(self, texts: Sequence[str], k: int, threshold: float) -> list[Pairs]:
        return list(chain.from_iterable(in_parts(partial(self._some, k, threshold), texts)))
