"""Bringing stored models up to date, once, as they are read. Only this file knows older forms.

Version 1 is a model file or checkpoint with words alone, 2 adds n-grams, 3 float16 and 4
classifiers. Version 5 gives those the probabilities that fastText can compute.
"""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from wv_cli.formats.parsing.safetensors import Tensors
from wv_cli.text.ngrams import NgramRule
from wv_cli.text.packed import PackedWords
from wv_cli.vectors.model import Model
from wv_cli.vectors.subwords import Subwords

VERSION = 5

_CUT_OTHERWISE = ("lowercase", "split_sentences", "token_pattern")  # their rules have changed
_CURVE_NAMES = {
    "bend": "score_scale",
    "height": "logit_scale",
    "offset": "offset",
    "rivalry": "runner_up_weight",
    "power": "power",
    "usual_rows": "usual_length",
    "fewest_rows": "least_length",
}


def _run(stored: Mapping[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    run = dict(stored)
    if isinstance(at := run.get("position"), dict) and at.get("steps") is None:
        # Without the number of steps in an epoch, nothing says which of them are done.
        run["position"] = {"epoch": at.get("epoch"), "step": 0, "tally": {}, "steps": None}
    if "identity" in run and any(map(settings.get, _CUT_OTHERWISE)) and not settings.get("pairs"):
        run["keeps_vocabulary"] = True
    return run


def _to_version_4(about: Mapping[str, Any]) -> dict[str, Any]:
    settings = {name: value for name, value in about["settings"].items() if name != "text_rules"}
    settings |= {name: [settings[name]] for name in ("group_by", "order_by") if settings.get(name)}
    return {**about, "settings": settings, "run": _run(about["run"], settings)}


def _with_curve(stored: Mapping[str, Any], tensors: Tensors) -> dict[str, Any]:
    """In version 4 every classifier had a curve, which kept the order of labels.

    Under a softmax, a line now takes its place. The outputs had the curve's slope up to a typical
    score, but doubtful texts lie lower, where it is steeper.
    """
    if not (old := stored["calibration"]):
        return {**stored, "curve": None}
    if stored["link"] == "softmax":
        steepest = abs(old["bend"] * old["height"])
        tensors["classifier.outputs"] = tensors["classifier.outputs"] * steepest**0.2
        return {**stored, "curve": None}
    return {**stored, "curve": {new: old[name] for name, new in _CURVE_NAMES.items()}}


def _to_version_5(about: Mapping[str, Any], tensors: Tensors) -> Mapping[str, Any]:
    if "classifier" in about:
        return {**about, "classifier": _with_curve(about["classifier"], tensors)}
    if about["run"] and about["settings"].get("model") == "classifier":
        # Its rows are those of other words, and have learned texts that are now held out.
        return {**about, "run": {**about["run"], "starts_again": True}}
    if "identity" in about["run"] and about["settings"].get("group_by"):
        # Its log may have been shuffled, which now gives another order.
        return {**about, "run": {**about["run"], "keeps_vocabulary": True, "is_reordered": True}}
    return about


def migrated(about: Mapping[str, Any], tensors: Tensors) -> dict[str, Any]:
    """Return what a model says of itself, as today's would say it, and update its `tensors`."""
    if about["version"] < 4:
        about = _to_version_4(about)
    if about["version"] < 5:
        about = _to_version_5(about, tensors)
    return {**about, "version": VERSION}


def pickled_state(model: Model) -> dict[str, Any]:
    """Return only built-in types and arrays, so that a pickle names no class that could move."""
    state = {each.name: getattr(model, each.name) for each in fields(model)}
    del state["classifier"]  # vectors have none
    for name in ("w_words", "c_words"):
        state[name] = list(state[name]) if isinstance(state[name], PackedWords) else state[name]
    if subwords := model.subwords:
        state["subwords"] = {each.name: getattr(subwords, each.name) for each in fields(subwords)}
        state["subwords"]["rule"] = tuple(subwords.rule)
    return state | {"version": VERSION}


def _state_of_attributes(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Up to version 3, a pickle held the vectors that queries saw, and the weights behind them."""
    words, matrix, counts = (attributes[name] for name in ("words", "matrix", "counts"))
    state = {"w_words": words, "w": matrix, "w_counts": counts, "run": {}}
    state |= {"settings": attributes["settings"], "version": 1}
    if attributes.get("_weights") is None:
        return state
    old = vars(attributes["_weights"])
    state |= {name: old[name] for name in ("w", "c", "extra", "run")}
    state |= {"c_words": old["context_words"], "provenance": old.get("provenance") or {}}
    if old["context_words"] is not None and matrix is old["c"]:
        state |= {"w_words": list(old["words"]), "w_counts": old["counts"], "c_words": words}
    if subwords := old.get("subwords"):
        state["subwords"] = {each.name: getattr(subwords, each.name) for each in fields(subwords)}
    return state


def unpickled(state: Mapping[str, Any]) -> Model:
    parts = migrated(state if "version" in state else _state_of_attributes(state), {})
    del parts["version"]
    if subwords := parts.get("subwords"):
        parts["subwords"] = Subwords(**subwords | {"rule": NgramRule(*subwords["rule"])})
    return Model(**parts)
