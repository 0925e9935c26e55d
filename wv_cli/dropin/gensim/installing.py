"""Putting our classes in the place of gensim's, for every module of the process."""

import copyreg
import sys
from functools import cache, wraps
from types import ModuleType
from typing import Any

import gensim.models
from gensim.models import fasttext

from wv_cli.dropin.gensim.models import OURS, adopted, pickled_as


def _replace_for_outsiders(module: ModuleType, name: str, value: Any) -> None:
    """The module's own code calls `super(Word2Vec, self)`, so its global must stay as it is."""
    held = [value]
    seen = property(lambda _: held[0], lambda _, new: held.__setitem__(0, new))
    module.__class__ = type("module", (ModuleType,), {name: seen})


@cache
def install() -> None:
    for original, ours in OURS.items():
        setattr(gensim.models, original.__name__, ours)
        _replace_for_outsiders(sys.modules[original.__module__], original.__name__, ours)
        # Models that were made before must still be saved and copied.
        copyreg.pickle(original, pickled_as(original))
        original.__copy__ = ours.__copy__

    load_facebook = fasttext._load_fasttext_format

    @wraps(load_facebook)
    def load_as_ours(*args: Any, **kwargs: Any) -> Any:
        return adopted(load_facebook(*args, **kwargs))

    fasttext._load_fasttext_format = load_as_ours
