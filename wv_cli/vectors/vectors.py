"""The names that stored pickles of `Vectors` ask for. Each imports this module first."""

import sys
from types import ModuleType

from wv_cli.api.vectors import Vectors
from wv_cli.text.ngrams import NgramRule
from wv_cli.text.packed import PackedWords

__all__ = ["Vectors", "Weights"]


class Weights:
    """Takes any attributes, for `formats/migration.py` to read."""


_CACHED = Weights  # for what a pickle kept of its queries, which is dropped
_NAMES: dict[str, dict[str, type]] = {
    "base.ngrams": {"NgramRule": NgramRule},
    "base.packed": {"PackedWords": PackedWords},
    "vectors.embedding": {"Weights": Weights},
    "vectors.lookup": dict.fromkeys(("_Index", "_index", "_decomposed_words"), _CACHED),
    "vectors.matrices": {"lengths": _CACHED},
    "vectors.search": {"_inverse_lengths": _CACHED},
    "vectors.spelling": {"_sketches_and_lengths": _CACHED},
}

for _home, _names in _NAMES.items():
    vars(sys.modules.setdefault(f"wv_cli.{_home}", ModuleType(_home))).update(_names)
