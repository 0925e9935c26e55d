"""From text to words. Training, queries and `embed` all go through one `Tokenizer`."""

import re
import string
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from wv_cli.io.decoding import BOM, SENTENCE_BREAK, word_bytes
from wv_cli.runtime.errors import OptionError
from wv_cli.settings.reading import Joins
from wv_cli.text.forms import cutter, ends_sentence, lemmatizer, lowered, without_edge_punctuation

if TYPE_CHECKING:  # these load Numba, which one string does not need
    from wv_cli.text.joins import Phrases
    from wv_cli.text.lexicon import Lexicon
    from wv_cli.text.word_table import Ids, WordTable

LONGEST_TOKEN = 1000  # bytes
_ALNUM_OR_SPACE = (string.ascii_letters + string.digits + string.whitespace).encode()
_MOST_KEPT_TOKENS = 1 << 15
BLANK_LINES = re.compile(r"\n\s*\n")


def with_sentence_breaks(text: str, paragraphs: bool = False) -> str:
    """Each line end, or else each run of blank lines, becomes the token SENTENCE_BREAK."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    mark = f" {SENTENCE_BREAK} "
    return BLANK_LINES.sub(mark, text) if paragraphs else text.replace("\n", mark)


def tokens_in(text: str, paragraphs: bool = False) -> list[str]:
    text = text.replace("\0", " ").replace(BOM, "").strip()
    first, *others = with_sentence_breaks(text, paragraphs).split(SENTENCE_BREAK)
    tokens = first.split()
    for sentence in others:
        tokens += [SENTENCE_BREAK, *sentence.split()]
    return tokens


@dataclass(frozen=True)
class Tokenizer:
    """The text options that make words of tokens. A model records them among its settings.

    `words` cuts one string. For a corpus, `lexicon` takes each distinct token once, and `encode`
    then works on ids alone. The two ways give the same words.
    """

    lowercase: bool = False
    strip_punctuation: bool = False
    split_sentences: bool = False
    lemmatize: str | None = None
    token_pattern: str | None = None
    joins: Joins | None = None

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        return cls(**{f.name: settings[f.name] for f in fields(cls) if f.name in settings})

    @property
    def settings(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @property
    def respells(self) -> bool:
        """Return whether `word` does more than put a token in NFC."""
        return bool(self.lowercase or self.strip_punctuation or self.lemmatize)

    @property
    def recuts(self) -> bool:
        """Return whether a token can become several words, or several tokens one."""
        return bool(self.token_pattern or self.joins)

    def check(self) -> Self:
        """Fail now, not after the corpus is read, if an option cannot be used."""
        if self.lemmatize:
            lemmatizer(self.lemmatize)
        if self.token_pattern is not None:
            cutter(self.token_pattern)
        _ = self._passes
        return self

    def parts(self, token: str) -> list[str]:
        """Return the pattern's matches, or the token; then SENTENCE_BREAK if it ends a sentence."""
        parts = [token]
        if self.token_pattern and token != SENTENCE_BREAK:
            cut = cutter(self.token_pattern)
            parts = [p for each in unicodedata.normalize("NFC", token).split() for p in cut(each)]
        if self.split_sentences and ends_sentence(token):
            parts.append(SENTENCE_BREAK)
        return parts

    def word(self, part: str) -> str:
        """Return the word for a token or a part of one, in NFC; empty if nothing is left of it."""
        word = unicodedata.normalize("NFC", part)
        if self.strip_punctuation:
            word = without_edge_punctuation(word)
        if self.lemmatize and word:
            # A German noun is known by its capital, but a word in all capitals says nothing.
            if self.lowercase and not word.istitle():
                word = lowered(word)
            word = "_".join(lemmatizer(self.lemmatize)(word).split())
        return unicodedata.normalize("NFC", lowered(word) if self.lowercase else word)

    def words(self, text: str) -> list[str]:
        if len(text) <= LONGEST_TOKEN and text.isascii() and self._only_cuts(text):
            return (text.lower() if self.lowercase else text).split()
        return self.words_of(tokens_in(text))

    def _only_cuts(self, text: str) -> bool:
        """Return whether a text in ASCII has no other words than its tokens, but for case."""
        if self.token_pattern or self.joins or self.lemmatize or "\0" in text:
            return False
        return not (self.strip_punctuation and text.encode().translate(None, _ALNUM_OR_SPACE))

    def words_of(self, whole_tokens: Iterable[str]) -> list[str]:
        known = self._words_of_tokens
        return self.joined(
            [word for token in whole_tokens for word in known.get(token) or self._learn(token)]
        )

    @cached_property
    def _words_of_tokens(self) -> dict[str, list[str]]:
        return {}

    def _learn(self, token: str) -> list[str]:
        """Return a token's words, and keep them, as most tokens come again."""
        if len(word_bytes(token)) > LONGEST_TOKEN:
            return [SENTENCE_BREAK]
        if token.isascii() and token.isalnum() and self._only_cuts(token):
            words = [token.lower() if self.lowercase else token]
        else:
            words = self.unjoined_words(token)
        if len(known := self._words_of_tokens) >= _MOST_KEPT_TOKENS:
            known.clear()
        known[token] = words
        return words

    def unjoined_words(self, token: str) -> list[str]:
        parts = self.parts(token)
        return list(filter(None, (p if p == SENTENCE_BREAK else self.word(p) for p in parts)))

    def joined(self, words: list[str]) -> list[str]:
        """Join the phrases, and then drop the breaks between sentences."""
        for pairs in self._passes:
            words = _joined(words, pairs)
        if SENTENCE_BREAK not in words:
            return words
        return [word for word in words if word != SENTENCE_BREAK]

    def lexicon(self, tokens: "WordTable") -> "Lexicon":
        from wv_cli.text.lexicon import build_lexicon

        return build_lexicon(
            tokens,
            mark=SENTENCE_BREAK,
            cut=self.parts if self.token_pattern else None,
            spell=self.word,
            respells=self.respells,
            keeps_plain=not self.lemmatize,
            ends=ends_sentence if self.split_sentences and not self.token_pattern else None,
        )

    def encode(self, lexicon: "Lexicon", blocks: Iterable["Ids"]) -> Iterator["Ids"]:
        """Turn ids of tokens into ids of `lexicon.words`, which gains the phrases."""
        words = map(lexicon.word_ids, blocks)
        return self._phrases.joined(lexicon.words, words) if self.joins else words

    @cached_property
    def _phrases(self) -> "Phrases":
        from wv_cli.text.joins import Phrases

        return Phrases(self.joins or ())

    @cached_property
    def _passes(self) -> list[set[tuple[str, ...]]]:
        with suppress(TypeError, ValueError):
            passes = [set(map(tuple, pairs)) for pairs in self.joins or ()]
            words = {word for pairs in passes for a, b in pairs for word in (a, b)}
            if not words & {"", SENTENCE_BREAK} and b"\n" not in word_bytes("".join(words)):
                return passes
        raise OptionError("the phrases are not pairs of words")


def _joined(words: list[str], pairs: set[tuple[str, ...]]) -> list[str]:
    """A pass joins from the left, and a joined word cannot join again in it."""
    result: list[str] = []
    free = None
    for word in words:
        if (free, word) in pairs:
            result[-1], free = f"{free}_{word}", None
        else:
            result.append(free := word)
    return result
