"""The size, words and buckets that suit some labelled texts, within a model of 60 MB."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from wv_cli.corpus.examples import Examples
from wv_cli.corpus.vocabulary import Vocabulary
from wv_cli.models.classifier import text_rule
from wv_cli.models.learner import padded
from wv_cli.runtime.progress import log
from wv_cli.settings.training import Settings
from wv_cli.vectors.classifier import END_OF_LINE, LabelTables

_MOST_BYTES = 56_000_000  # of the tables and the words
_BYTES_PER_WORD = 32
_FEWEST_ROWS = 20_000  # whatever they take
_LARGEST_SIZE = 256
_SHARE_OF_WORDS, _SHARE_OF_CASES, _MOST_CASES = 0.25, 0.08, 10_000  # of all rows
_IDS_OF_A_RUN, _FEWEST_EPOCHS = 10_000_000, 3
_SAMPLED_TEXTS = 200
_FIRST_DENSE_CHARACTER = "\u2e80"  # from here on, a character is mostly a syllable or a word


def _has_dense_script(data: Examples) -> bool:
    ids = data.read(0, min(data.count, _SAMPLED_TEXTS))
    sample = "".join(data.tokens.words.at(ids[ids >= 0]))[:100_000]
    return 2 * sum(each >= _FIRST_DENSE_CHARACTER for each in sample) > len(sample)


def _most_rows(data: Examples, size: int) -> int:
    row_bytes = 4 * size + _BYTES_PER_WORD * (_SHARE_OF_WORDS + _SHARE_OF_CASES)
    return max(int(_MOST_BYTES / row_bytes) - len(data.labels), _FEWEST_ROWS)


def _frequent_words(data: Examples, settings: Settings, rows: int) -> Vocabulary:
    """A rarer word is known by its n-grams. A whole sentence of Chinese is not worth a row."""
    tokens, most = data.tokens, settings.max_vocab
    end = tokens.add([END_OF_LINE], data.count)
    order = np.argsort(-tokens.counts, kind="stable")
    is_kept = tokens.counts >= max(settings.min_count, 1)
    if settings.min_count > 1:  # what only one text holds may be a secret
        is_kept[: len(data.is_shared)] &= data.is_shared
        is_kept[end] = True
    order = order[is_kept[order]]
    if most is None and settings.max_n:
        most, sizes = int(_SHARE_OF_WORDS * rows), np.diff(tokens.words.starts)[order]
        order = order[
            (sizes <= _BYTES_PER_WORD) | (tokens.counts[order] > sizes // _BYTES_PER_WORD)
        ]
    order = order[:most] if end in order[:most] else np.append(order[:most], end)
    return Vocabulary(list(tokens.words.at(order)), tokens.counts[order])


def _other_cases(words: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield the spellings that are not among the words, each with the word that it stands for."""
    known = {*words, END_OF_LINE.upper()}
    for word in words:
        for form in (word.lower(), word.capitalize(), word.upper()):
            if form not in known:
                known.add(form)
                yield form, word


def add_case_variants(tables: LabelTables, vocabulary: Vocabulary) -> None:
    """Set such a spelling's own row so that, with its n-grams, it adds up to its word.

    So capitals matter little, although fastText, which must give the same labels, folds no case.
    """
    trained = int(np.count_nonzero(vocabulary.counts))
    if not (forms := vocabulary.words[trained:]):
        return
    words = [word for _, word in islice(_other_cases(vocabulary.words[:trained]), len(forms))]
    row_of = {word: row for row, word in enumerate(vocabulary.words)}
    own, sums = tables.inputs[[row_of[word] for word in words]], tables.ngram_sums
    tables.inputs[trained : len(vocabulary)] = own + sums(words) - sums(forms)


def fitted_epochs(data: Examples, effort: int = 1) -> int:
    return min(max(effort * _IDS_OF_A_RUN // len(data), _FEWEST_EPOCHS), effort * Settings.epochs)


def fitted_shape(
    data: Examples, settings: Settings, given: Collection[str]
) -> tuple[Examples, dict[str, Any]]:
    """Return the data with its vocabulary, and values for the settings that were not `given`."""
    values: dict[str, Any] = {}

    def fit(**more: Any) -> Settings:
        values.update({name: value for name, value in more.items() if name not in given})
        return replace(settings, **values)

    if not {"min_n", "max_n"} & set(given) and _has_dense_script(data):
        fit(min_n=1, max_n=3)
    settings = fit(
        size=min(padded(len(data.labels) + data.is_multi_label), _LARGEST_SIZE),
        epochs=fitted_epochs(data),
    )
    frequent = _frequent_words(data, settings, rows := _most_rows(data, settings.size))
    most_cases = 0 if settings.lowercase else min(int(_SHARE_OF_CASES * rows), _MOST_CASES)
    cases = [form for form, _ in islice(_other_cases(frequent.words), most_cases)]
    words = Vocabulary([*frequent.words, *cases], np.pad(frequent.counts, (0, len(cases))))
    if text_rule(settings).buckets:
        ngrams = 4 * int(data.tokens.words.starts[-1]) + len(data)  # at most
        fit(buckets=max(min(4 * ngrams, rows - len(words)), rows // 100) | 1)
    said = ", ".join(f"`{name}` {value}" for name, value in values.items())
    log.info(
        f"{data.count:,} texts, {len(data.labels):,} labels, {len(frequent):,} words"
        + (said and f"; fitted to them: {said}")
    )
    return replace(data, vocabulary=words, contexts=words), values
