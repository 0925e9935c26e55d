"""fastText's settings under its own names, and the errors that its callers expect."""

import operator
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from enum import Enum
from numbers import Real
from typing import Any, Self

from wv_cli.formats.parsing import fasttext_layout as layout
from wv_cli.runtime.errors import DataError, Diverged, NotFinite, OptionError
from wv_cli.runtime.workers import Ranks


class _Numbered(Enum):
    def __int__(self) -> int:
        return int(self.value)


class loss_name(_Numbered):
    hs, ns, softmax, ova = layout.TREE, layout.NEGATIVES, layout.SOFTMAX, layout.ONE_VS_ALL


class model_name(_Numbered):
    cbow, skipgram, supervised = layout.CBOW, layout.SKIPGRAM, layout.SUPERVISED


# By the library's names for them.
STORED_NAMES = {
    "size": "dim",
    "window": "ws",
    "epochs": "epoch",
    "min_count": "minCount",
    "negative": "neg",
    "word_ngrams": "wordNgrams",
    "loss": "loss",
    "model": "model",
    "buckets": "bucket",
    "min_n": "minn",
    "max_n": "maxn",
    "rate_update": "lrUpdateRate",
    "sample": "t",
}
_OWN_NAMES = STORED_NAMES | {"alpha": "lr", "threads": "thread", "min_label_count": "minCountLabel"}
_ALIASES = {
    "min_count": "minCount",
    "word_ngrams": "wordNgrams",
    "lr_update_rate": "lrUpdateRate",
    "label_prefix": "label",
    "pretrained_vectors": "pretrainedVectors",
}
SUPERVISED_DEFAULTS = {"lr": 0.1, "minCount": 1, "minn": 0, "maxn": 0, "loss": "softmax"}


@dataclass
class Args:
    """In the order in which the training functions take them."""

    input: str = ""
    model: model_name = model_name.skipgram
    lr: float = 0.05
    dim: int = 100
    ws: int = 5
    epoch: int = 5
    minCount: int = 5
    minCountLabel: int = 0
    minn: int = 3
    maxn: int = 6
    neg: int = 5
    wordNgrams: int = 1
    loss: loss_name = loss_name.ns
    bucket: int = 2_000_000
    thread: int = 12
    lrUpdateRate: int = 100
    t: float = 1e-4
    label: str = "__label__"
    verbose: int = 2
    pretrainedVectors: str = ""
    seed: int = 0
    autotuneValidationFile: str = ""
    autotuneMetric: str = "f1"
    autotunePredictions: int = 1
    autotuneDuration: int = 300
    autotuneModelSize: str = ""

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """Complete and check the settings that a caller gave."""
        if given.get("model") == "supervised":
            given = {**SUPERVISED_DEFAULTS, **given}
        self = cls(**{name: _checked(name, value) for name, value in given.items()})
        if self.wordNgrams <= 1 and self.maxn == 0:
            self.bucket = 0
        return self

    @property
    def stored(self) -> layout.Arguments:
        values = {name: getattr(self, own) for name, own in STORED_NAMES.items()}
        return layout.Arguments(**values | {"loss": int(self.loss), "model": int(self.model)})

    def take(self, stored: layout.Arguments) -> None:
        for name, own in STORED_NAMES.items():
            setattr(self, own, getattr(stored, name))
        self.loss, self.model = loss_name(stored.loss), model_name(stored.model)

    @property
    def threads(self) -> int:
        """More than there are cores would only take turns."""
        return min(max(self.thread, 1), Ranks.cores)


KINDS: dict[str, Any] = {each.name: each.type for each in fields(Args)}
NAMES = list(KINDS)
ATTRIBUTES = NAMES[NAMES.index("lr") : NAMES.index("seed")]  # that a trained model has


def _checked(name: str, value: Any) -> Any:
    kind = KINDS[name]
    if issubclass(kind, Enum):
        if not isinstance(value, str) or value not in kind.__members__:
            raise OptionError(f"Unrecognized {name} name")
        return kind[value]
    if kind is int and hasattr(value, "__index__") and -(2**31) <= operator.index(value) < 2**31:
        return operator.index(value)
    if kind is float and isinstance(value, Real):
        return float(value)
    if kind is str and isinstance(value, str | bytes | os.PathLike):
        return os.fsdecode(value)
    if name == "autotuneModelSize" and type(value) is int:
        return str(value)
    if name == "pretrainedVectors" and value is None:
        return ""
    wanted = {int: "a whole number of 32 bits", float: "a number", str: "a string"}[kind]
    raise TypeError(f"{name} must be {wanted}, not {value!r}")


def by_name(
    names: Sequence[str], in_order: Sequence[Any], named: Mapping[str, Any]
) -> dict[str, Any]:
    if len(in_order) > len(names):
        raise TypeError(f"at most {len(names)} arguments can be given, not {len(in_order)}")
    given = dict(zip(names, in_order, strict=False))
    for alias, value in named.items():
        if (name := _ALIASES.get(alias, alias)) not in names:
            raise TypeError(f"unexpected keyword argument '{name}'")
        if name in given:
            raise TypeError(f"multiple values for argument '{name}'")
        given[name] = value
    return given


@contextmanager
def fasttext_errors() -> Iterator[None]:
    """Name the settings as fastText does, and raise RuntimeError where it would."""
    try:
        yield
    except (DataError, OptionError) as error:
        message = re.sub(r"`(\w+)`", lambda name: _OWN_NAMES.get(name[1], name[1]), str(error))
        if isinstance(error, Diverged | NotFinite):
            raise RuntimeError(f"Encountered NaN: {message}") from None
        error.args = (message,)
        raise
