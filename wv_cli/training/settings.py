"""Every training setting: its default, its range and the models that it means something to."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from numbers import Integral, Real
from typing import Any, Literal, get_args, get_type_hints

from wv_cli.base.choices import Role
from wv_cli.base.errors import OptionError
from wv_cli.base.sources import StrPath
from wv_cli.base.units import parse_bytes

Model = Literal["sgns", "cbow", "softmax", "glove", "ppmi", "svd"]
CbowGradient = Literal["original", "corrected"]
Distance = Literal["flat", "harmonic"]
Preset = Literal["quality"]


@dataclass(frozen=True)
class Settings:
    """Named as the flags of `wv train`. Build one with `resolve_settings`."""

    model: Model = "sgns"
    size: int = 100
    window: int = 5
    fixed_window: bool = False
    negative: int = 5
    ns_exponent: float = 0.75
    hs: bool = False
    tied: bool = False
    sample: float = 1e-3
    min_count: int = 5
    max_vocab: int | None = None
    epochs: int = 5
    alpha: float = 0.025
    min_alpha: float = 1e-4
    cbow_gradient: CbowGradient = "original"
    distance: Distance = "flat"
    x_max: float = 100.0
    smoothing: float = 0.75
    shift: float = 1.0
    power: float = 0.5
    seed: int = 1
    vectors: Role = "w"
    pairs: bool = False
    preset: Preset | None = None
    deterministic: bool = False
    mpi: bool = False
    # These say how to run, not what to learn, and are not recorded in the model file.
    threads: int = 1
    memory: int = 1 << 30
    vocab: StrPath | None = None
    init: StrPath | None = None
    validate: StrPath | None = None
    checkpoint: StrPath | None = None
    checkpoint_every: float = 10.0
    resume: bool = False

    def recorded(self) -> dict[str, Any]:
        names = [field.name for field in fields(self)]
        values = asdict(self)
        return {
            name: values[name]
            for name in names[: names.index("threads")]
            if values[name] is not None and not _why_meaningless(name, self)
        }


_WORD2VEC = ("sgns", "cbow")
_PREDICTING = (*_WORD2VEC, "softmax")
_ITERATIVE = (*_PREDICTING, "glove")
_COUNTING = ("glove", "ppmi", "svd")
_ONLY_FOR: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("negative", "ns_exponent", "hs", "init", "validate"), _WORD2VEC),
    **dict.fromkeys(("deterministic", "mpi"), _WORD2VEC),
    **dict.fromkeys(("sample", "fixed_window", "min_alpha"), _PREDICTING),
    **dict.fromkeys(("epochs", "alpha", "checkpoint", "checkpoint_every", "resume"), _ITERATIVE),
    **dict.fromkeys(("distance", "memory"), _COUNTING),
    **dict.fromkeys(("smoothing", "shift"), ("ppmi", "svd")),
    "size": (*_ITERATIVE, "svd"),
    "tied": ("sgns", "softmax"),
    "pairs": ("sgns", "softmax", *_COUNTING),
    "cbow_gradient": ("cbow",),
    "x_max": ("glove",),
    "power": ("svd",),
    "preset": ("sgns",),
}
_MODEL_DEFAULTS: dict[str, dict[str, Any]] = {
    "cbow": {"alpha": 0.05},
    "softmax": {"sample": 0.0},
    "glove": {"alpha": 0.05, "vectors": "w+c", "distance": "harmonic"},
}
_ABOVE_ZERO = 1e-30
_RANGES: dict[str, tuple[float, float]] = {
    "size": (1, 100_000),
    "window": (1, 1_000_000),
    "negative": (0, 10_000),
    "ns_exponent": (-10, 10),
    "sample": (0, 1),
    "min_count": (0, 2**62),
    "max_vocab": (1, 2**62),
    "epochs": (1, 10**9),
    "alpha": (_ABOVE_ZERO, 1e30),
    "min_alpha": (0, 1e30),
    "x_max": (_ABOVE_ZERO, 1e30),
    "smoothing": (0, 1),
    "shift": (_ABOVE_ZERO, 1e30),
    "power": (-1, 2),
    "seed": (0, 2**63 - 1),
    "threads": (1, 1024),
    "memory": (1, 2**62),
    "checkpoint_every": (0, 1e9),
}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _why_meaningless(name: str, settings: Settings) -> str | None:
    if settings.model not in _ONLY_FOR.get(name, (settings.model,)):
        return f"for --model {settings.model}; it is for {', '.join(_ONLY_FOR[name])}"
    if settings.pairs and name in ("window", "fixed_window", "distance"):
        return "with --pairs, whose rows are the pairs already"
    if name in ("resume", "checkpoint_every") and settings.checkpoint is None:
        return "without --checkpoint FILE"
    if name == "ns_exponent" and settings.negative == 0:
        return "with --negative 0"
    return None


def _checked(name: str, value: Any, kind: Any) -> Any:
    if name == "memory" and isinstance(value, str):
        value = parse_bytes(value, flag(name))
    if name in _RANGES:
        low, high = _RANGES[name]
        whole = kind is not float
        is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
        if not (is_number and math.isfinite(value) and low <= value <= high):
            span = "above 0" if low == _ABOVE_ZERO else f"from {low:,} to {high:,}"
            raise OptionError(
                f"{flag(name)} must be a {'whole ' * whole}number {span}, not {value!r}"
            )
        return int(value) if whole else float(value)
    choices = get_args(Preset if name == "preset" else kind)
    if choices and isinstance(choices[0], str) and value not in choices:
        raise OptionError(f"{flag(name)} must be one of {', '.join(choices)}, not {value!r}")
    return bool(value) if kind is bool else value


def _check_combination(settings: Settings) -> None:
    only_tree = settings.hs and settings.negative == 0
    conflicts = {
        "--negative 0 leaves nothing to learn from; add --hs or use 1 or more": (
            settings.negative == 0 and not settings.hs
        ),
        "--tied needs context vectors, which --hs with --negative 0 does not have": (
            settings.tied and only_tree
        ),
        f"--vectors {settings.vectors} needs context vectors, which this model does not have": (
            settings.vectors != "w" and (only_tree or settings.model == "ppmi")
        ),
        f"--min-alpha {settings.min_alpha} is above --alpha {settings.alpha}; lower it": (
            settings.min_alpha > settings.alpha
        ),
        "--deterministic with --mpi needs --threads 1: a rank's threads race": (
            settings.deterministic and settings.mpi and settings.threads > 1
        ),
        "--mpi reads text, not --pairs; train on one machine with --threads": (
            settings.mpi and settings.pairs
        ),
    }
    for message, applies in conflicts.items():
        if applies:
            raise OptionError(message)


def resolve_settings(
    given: Mapping[str, Any], defaults: Mapping[str, Any] | None = None
) -> Settings:
    """Check the settings that the user gave, and fill in the rest for the chosen model."""
    kinds = get_type_hints(Settings)
    if unknown := sorted(given.keys() - kinds.keys()):
        raise TypeError(f"train() has no setting {unknown[0]!r}; they are named as the flags")
    given = {name: _checked(name, value, kinds[name]) for name, value in given.items()}
    chosen = {**(defaults or {}), **given}
    fitting = dict(_MODEL_DEFAULTS.get(chosen.get("model", "sgns"), {}))
    if chosen.get("pairs"):
        fitting["sample"] = 0.0  # rows are trained as they are given
    settings = Settings(**(fitting | chosen))
    if "min_alpha" not in given:
        settings = replace(settings, min_alpha=min(settings.min_alpha, settings.alpha))
    for name, value in given.items():
        if value is not False and (reason := _why_meaningless(name, settings)):
            raise OptionError(f"{flag(name)} means nothing {reason}")
    _check_combination(settings)
    return settings
