"""The vectors of a program's texts. A few short ones are cut in Python, which starts at once."""

from functools import cached_property

from wv_cli.api import arguments
from wv_cli.corpus.sources.source import options_for
from wv_cli.settings.reading import TextOptions
from wv_cli.text.tokenizer import LONGEST_TOKEN
from wv_cli.vectors.features import Features, Weight
from wv_cli.vectors.lookup import is_phrase
from wv_cli.vectors.model import Model
from wv_cli.vectors.rows import Floats

Text = str | list[str]

_MOST_TEXTS, _MOST_CHARACTERS = 32, 5000  # beyond these, a batch repays its start
_NEVER_OVERLONG = LONGEST_TOKEN // 4  # characters


class Embedder:
    def __init__(self, model: Model) -> None:
        self._model, self._lookup = model, model.lookup
        self._features: dict[Weight, Features] = {}
        self._has_spaced_items = arguments.has_spaced_items(model)

    @cached_property
    def _phrase_starts(self) -> set[str]:
        phrases = (word for word in self._model.words if "_" in word and is_phrase(word))
        return {"_".join(word.split("_", 2)[:2]) for word in phrases}

    def _words(self, text: Text) -> list[str] | None:
        """Return None for a text that only the readers of batches can mend, refuse or warn of."""
        tokenizer = self._lookup.text_tokenizer
        if isinstance(text, str):
            line = text.rstrip().replace("\t", " ")
            if not (tokenizer.joins or self._lookup.joins_by_spelling):  # no phrase ends at them
                line = line.replace("\n", " ").replace("\r", " ")
            is_short = len(line) <= (LONGEST_TOKEN if line.isascii() else _NEVER_OVERLONG)
            longest = 0 if is_short else max(map(len, line.split()))
            if longest > _NEVER_OVERLONG or not line.isprintable():
                return None
            words = tokenizer.words(line)
        else:
            line, longest = "".join(text), max(map(len, text), default=0)
            if longest > _NEVER_OVERLONG or not line.isprintable() or " " in line or "" in text:
                return None
            words = tokenizer.words_of(text)
        if not self._lookup.joins_by_spelling:
            return words
        return None if "_" in line else self._lookup.joined(words, self._phrase_starts)

    def matrix_of(self, texts: list[Text], weight: Weight) -> Floats:
        """Return a row for each text."""
        if not (isinstance(weight, str) and (features := self._features.get(weight))):
            features = self._features[weight] = Features(self._model, weight)
        if self._has_spaced_items:
            texts = [arguments.kept_whole(self._model, text) for text in texts]
        if 0 < len(texts) <= _MOST_TEXTS and sum(map(len, texts)) <= _MOST_CHARACTERS:
            cut = list(map(self._words, texts))
            if None not in cut:
                return features.of_words(cut)  # type: ignore[arg-type]
        options = TextOptions(threads=arguments.threads_for(texts))
        return features.matrix_of(texts, options_for(self._lookup.text_tokenizer, options, ()))
