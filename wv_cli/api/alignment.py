"""`Vectors.aligned_to`: from a program's arguments to the alignment of `wv export`."""

import os
from collections.abc import Mapping
from typing import Any

from wv_cli.analysis.alignment import align
from wv_cli.analysis.dictionary import Dictionary
from wv_cli.api.arguments import is_word, listed, word_from, wrong_kind
from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.settings.declarations import checked
from wv_cli.settings.reading import TableOptions
from wv_cli.vectors.model import Model


def _pairs(given: Any) -> list[tuple[str, str]]:
    if isinstance(given, Mapping):
        return [
            (word_from(word), word_from(each))
            for word, own in given.items()
            for each in ([own] if is_word(own) else listed(own, "a translation, or several"))
        ]
    pairs = []
    for entry in listed(given, "a dict, a list of pairs or a path for the dictionary"):
        if len(pair := listed(entry, "a word and its translation")) != 2:
            raise wrong_kind(entry, "a word and its translation")
        pairs.append((word_from(pair[0]), word_from(pair[1])))
    return pairs


def aligned(model: Model, base: Model, dictionary: Any, reading: Mapping[str, Any]) -> Model:
    """`reading` holds the options for a dictionary's file."""
    given = checked(TableOptions, reading)
    if isinstance(dictionary, str | os.PathLike):
        return align(model, base, Dictionary.read(dictionary, TableOptions.among(given)))
    for name in given:
        raise OptionError(f"`{name}` is for a dictionary that is given by its path")
    if dictionary is None:
        return align(model, base)
    if not (pairs := _pairs(dictionary)):
        raise DataError("the dictionary is empty; give some pairs, or None for the shared words")
    return align(model, base, Dictionary(pairs))
