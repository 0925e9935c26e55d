"""From the settings that the user gave to all the settings of a run."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from wv_cli.runtime.errors import OptionError
from wv_cli.runtime.machine import usable_cores
from wv_cli.settings.declarations import declared
from wv_cli.settings.models import MODELS
from wv_cli.settings.training import Settings

_SEARCHABLE: dict[str, Any] = {"lowercase": True, "strip_punctuation": True}


class _Conflict(OptionError):
    def __init__(self, message: str, *yielding: str) -> None:
        """`yielding` names the settings that give way, in turn, if they were only inherited."""
        super().__init__(message)
        self.yielding = yielding


def _why_meaningless(name: str, settings: Settings) -> str | None:
    users = [model for model, entry in MODELS.items() if name in entry.options]
    if users and settings.model not in users:
        return f"for `model` {settings.model}; it is for {', '.join(users)}"
    classifies = settings.model == "classifier"
    if classifies and name in ("window", "vectors", "vocab"):
        return "for `model` classifier"
    if not MODELS[settings.model].has_windows and name in ("window", "vectors"):
        return f"for `model` {settings.model}, which learns from whole documents"
    if settings.pairs and name in ("window", "fixed_window", "distance"):
        return "with `pairs`, whose rows are the pairs already"
    if name in ("resume", "checkpoint_every") and settings.checkpoint is None:
        return "without `checkpoint` FILE"
    if name in ("keep_rows", "freeze") and settings.init is None:
        return "without `init` FILE"
    if name in ("min_n", "max_n", "buckets") and not (settings.subwords or classifies):
        return "without `subwords`"
    if name == "subwords" and settings.pairs:
        return "with `pairs`"
    if name == "columns" and not settings.pairs:
        return "without `pairs`"
    if name == "ns_exponent" and settings.negative == 0:
        return "with `negative` 0"
    return None


def _conflicts(settings: Settings, chosen: Mapping[str, Any]) -> Iterator[_Conflict]:
    for name, value in chosen.items():
        if (value is not False or name == "header") and (
            reason := _why_meaningless(name, settings)
        ):
            yield _Conflict(f"`{name}` means nothing {reason}", name)
    only_tree = settings.negative == 0
    if only_tree and not settings.hs:
        yield _Conflict(
            "`negative` 0 leaves nothing to learn from; add `hs` or use 1 or more", "negative"
        )
    if only_tree and settings.tied:
        yield _Conflict(
            "`tied` needs context vectors, which `negative` 0 leaves out", "tied", "negative"
        )
    if settings.vectors != "w" and (only_tree or MODELS[settings.model].sparse):
        yield _Conflict(
            f"`vectors` {settings.vectors} needs context vectors, which this model does not have",
            "vectors",
        )
    if settings.subwords and settings.tied:
        yield _Conflict(
            "`tied` cannot be had with `subwords`, as contexts have no n-grams", "tied", "subwords"
        )
    if settings.freeze and settings.preset:
        yield _Conflict("`preset` centres all vectors, so it cannot be had with `freeze`")
    if settings.min_n > settings.max_n and (settings.max_n or settings.subwords):
        yield _Conflict(
            f"`min_n` {settings.min_n} is above `max_n` {settings.max_n}", "min_n", "max_n"
        )
    if settings.alpha > 1 and "negative" in MODELS[settings.model].options:
        yield _Conflict(
            f"`alpha` {settings.alpha:g} would give only noise; it may be up to 1, and is "
            "usually 0.025",
            "alpha",
        )
    if settings.min_alpha > settings.alpha:
        yield _Conflict(
            f"`min_alpha` {settings.min_alpha} is above `alpha` {settings.alpha}; lower it",
            "min_alpha",
            "alpha",
        )
    if settings.deterministic and settings.mpi and settings.threads > 1:
        yield _Conflict("`deterministic` with `mpi` needs `threads` 1: a rank's threads race")
    has_labels = settings.label or (settings.folder_labels and settings.field)
    if settings.model == "classifier" and bool(settings.field) != bool(has_labels):
        yield _Conflict("a classifier reads records by `field` and `label`; give both, or neither")
    if settings.mpi and settings.pairs:
        yield _Conflict("`mpi` reads text, not `pairs`; train on one machine with `threads`")
    if settings.split_sentences and settings.pairs:
        yield _Conflict("`split_sentences` means nothing with `pairs`", "split_sentences")


def completed(chosen: Mapping[str, Any]) -> Settings:
    fitting = dict(MODELS[chosen.get("model", Settings.model)].defaults)
    if chosen.get("subwords"):
        fitting |= {"alpha": 0.05, "sample": 1e-4}  # fastText's
    if chosen.get("pairs"):
        fitting["sample"] = 0.0  # rows are trained as they are given
    settings = Settings(**fitting | dict(chosen))
    has_own_tokens = settings.reads_items or settings.token_pattern or settings.joins is not None
    if settings.model == "lsa" and not has_own_tokens:
        # It serves search, where a word must match wherever it stands in a sentence.
        settings = Settings(**fitting | _SEARCHABLE | dict(chosen))
    if "min_alpha" in chosen:
        return settings
    return replace(settings, min_alpha=min(settings.min_alpha, settings.alpha))


def resolve_settings(
    given: Mapping[str, Any],
    defaults: Mapping[str, Any],
    inherited: Mapping[str, Any] | None = None,
) -> Settings:
    """`given` overrides `defaults`, and both override `inherited`, which yields in a conflict."""
    kept = {name: value for name, value in (inherited or {}).items() if name not in given}
    while True:
        settings = completed({"threads": usable_cores(), **kept, **defaults, **given})
        if (conflict := next(_conflicts(settings, {**given, **kept}), None)) is None:
            settings.check()
            return settings
        if not (blamed := [name for name in conflict.yielding if name in kept]):
            raise conflict
        del kept[blamed[0]]


def recorded(settings: Settings) -> dict[str, Any]:
    """Return what the model file says of how it was made: every setting that bore on it."""
    values = {name: getattr(settings, name) for name, d in declared(Settings).items() if d.recorded}
    return {n: v for n, v in values.items() if v is not None and not _why_meaningless(n, settings)}
