"""From the settings that the user gave to all the settings of a run."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from wv_cli.base.declarations import declared
from wv_cli.base.errors import NAMED_SETTING, OptionError
from wv_cli.base.machine import usable_cores
from wv_cli.models import MODELS
from wv_cli.models.settings import Settings


def _why_meaningless(name: str, settings: Settings) -> str | None:
    users = [model for model, entry in MODELS.items() if name in entry.options]
    if users and settings.model not in users:
        return f"for `model` {settings.model}; it is for {', '.join(users)}"
    if settings.pairs and name in ("window", "fixed_window", "distance"):
        return "with `pairs`, whose rows are the pairs already"
    if name in ("resume", "checkpoint_every") and settings.checkpoint is None:
        return "without `checkpoint` FILE"
    if name in ("keep_rows", "freeze") and settings.init is None:
        return "without `init` FILE"
    if name in ("min_n", "max_n", "buckets") and not settings.subwords:
        return "without `subwords`"
    if name == "subwords" and settings.pairs:
        return "with `pairs`"
    if name == "text_rules" and not (settings.lowercase or settings.split_sentences):
        return "without `lowercase` or `split_sentences`"
    if name == "columns" and not settings.pairs:
        return "without `pairs`"
    if name == "ns_exponent" and settings.negative == 0:
        return "with `negative` 0"
    return None


def _problems(settings: Settings, chosen: Mapping[str, Any]) -> Iterator[str]:
    for name, value in chosen.items():
        if (value is not False or name == "header") and (
            reason := _why_meaningless(name, settings)
        ):
            yield f"`{name}` means nothing {reason}"
    only_tree = settings.negative == 0
    if only_tree and not settings.hs:
        yield "`negative` 0 leaves nothing to learn from; add `hs` or use 1 or more"
    if only_tree and settings.tied:
        yield "`tied` needs context vectors, which `negative` 0 leaves out"
    if settings.vectors != "w" and (only_tree or MODELS[settings.model].sparse):
        yield f"`vectors` {settings.vectors} needs context vectors, which this model does not have"
    if settings.subwords and settings.tied:
        yield "`tied` cannot be had with `subwords`, as contexts have no n-grams"
    if settings.freeze and settings.preset:
        yield "`preset` centres all vectors, so it cannot be had with `freeze`"
    if settings.min_n > settings.max_n:
        yield f"`min_n` {settings.min_n} is above `max_n` {settings.max_n}"
    if settings.min_alpha > settings.alpha:
        yield f"`min_alpha` {settings.min_alpha} is above `alpha` {settings.alpha}; lower it"
    if settings.deterministic and settings.mpi and settings.threads > 1:
        yield "`deterministic` with `mpi` needs `threads` 1: a rank's threads race"
    if settings.mpi and settings.pairs:
        yield "`mpi` reads text, not `pairs`; train on one machine with `threads`"
    if settings.split_sentences and settings.pairs:
        yield "`split_sentences` means nothing with `pairs`"


def completed(chosen: Mapping[str, Any]) -> Settings:
    fitting = dict(MODELS[chosen.get("model", Settings.model)].defaults)
    if chosen.get("subwords"):
        fitting |= {"alpha": 0.05, "sample": 1e-4}  # fastText's
    if chosen.get("pairs"):
        fitting["sample"] = 0.0  # rows are trained as they are given
    settings = Settings(**fitting | dict(chosen))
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
        if (problem := next(_problems(settings, {**given, **kept}), None)) is None:
            settings.check()
            return settings
        if not (blamed := [name for name in NAMED_SETTING.findall(problem) if name in kept]):
            raise OptionError(problem)
        del kept[blamed[0]]


def recorded(settings: Settings) -> dict[str, Any]:
    """What the model file says of how it was made."""
    values = {name: getattr(settings, name) for name, d in declared(Settings).items() if d.recorded}
    for name in ("subwords", "freeze"):  # only if on, so that older releases can resume the others
        values[name] = values[name] or None
    return {n: v for n, v in values.items() if v is not None and not _why_meaningless(n, settings)}


def with_unrecorded(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Stored settings, and for those that are newer than their file, what its release did."""
    defaults = {name: each.default for name, each in declared(Settings).items() if each.recorded}
    return defaults | {"text_rules": 1} | dict(stored)
