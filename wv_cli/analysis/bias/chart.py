"""Drawing bias scores: the words of one model, or the trend over a series."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from wv_cli.analysis.bias.lists import BiasList
from wv_cli.analysis.bias.scores import Bias
from wv_cli.analysis.plots.pictures import COLOURS, GREY, label
from wv_cli.runtime.progress import log

_MOST_BARS = 120


def _draw_words(
    figure: Figure, result: Bias, targets: Sequence[BiasList], axis: str, confidence: float
) -> None:
    words = [word for target in targets for word in target.words]
    list_of = np.repeat(range(len(targets)), [len(target.words) for target in targets])
    order = np.argsort(result.scores, kind="stable")
    if len(order) > _MOST_BARS:
        log.warning("the picture shows the %d most extreme of %d words", _MOST_BARS, len(order))
        order = np.concatenate([order[: _MOST_BARS // 2], order[-_MOST_BARS // 2 :]])
    figure.set_size_inches(8, 2 + 0.22 * len(order))
    axes = figure.add_subplot(xlabel=axis, ylim=(len(order) - 0.3, -0.7))
    axes.set_yticks(range(len(order)), [label(words[index]) for index in order])
    axes.axvline(0, color="black", linewidth=0.8)
    handles, names = [], []
    for number, target in enumerate(targets):
        (places,) = np.nonzero(list_of[order] == number)
        if len(places):
            bars = axes.barh(places, result.scores[order[places]], color=COLOURS[number])
            handles.append(bars[0])
            names.append(_name(target))
    title = result.described(confidence)
    if len(targets) == 1:
        axes.axvspan(*result.interval, color=GREY, alpha=0.2, linewidth=0, zorder=0)
        axes.axvline(result.estimate, color=COLOURS[1], linestyle="--")
        axes.set_title(title, fontsize=10)
    else:
        axes.set_title(f"{title}, p = {result.statistics['p_value']:.3g}", fontsize=10)
        figure.legend(handles, names, loc="outside right upper")


def _draw_trend(
    figure: Figure, results: Sequence[Bias], names: Sequence[str], axis: str, confidence: float
) -> None:
    width = min(max(7, 0.4 * len(results)), 40)
    figure.set_size_inches(width, 5)
    axes = figure.add_subplot(ylabel=axis, xlim=(-0.4, len(results) - 0.6))
    periods, labels = range(len(results)), [label(name) for name in names]
    upright = max(map(len, labels)) * len(labels) > 9 * width
    axes.set_xticks(periods, labels, rotation=90 if upright else 0)
    axes.axhline(0, color="black", linewidth=0.8)
    low, high = zip(*(result.interval for result in results), strict=True)
    axes.fill_between(periods, low, high, color=COLOURS[0], alpha=0.2, linewidth=0)
    axes.plot(periods, [result.estimate for result in results], "o-", color=COLOURS[0])
    axes.set_title(f"shaded: {confidence * 100:g}% interval", fontsize=10)


def _name(word_list: BiasList) -> str:
    return label(Path(word_list.name).stem)


def draw_bias(
    figure: Figure,
    results: Sequence[Bias],
    names: Sequence[str],
    lists: Sequence[BiasList],
    confidence: float,
) -> None:
    """`lists` is group A, group B, the words, and for WEAT the second words."""
    a, b, x, *weat = map(_name, lists)
    if len(results) == 1:
        score, below, above = ("association", b, a) if weat else ("relative norm distance", a, b)
        axis = f"← nearer {below}      {score}      nearer {above} →"
        _draw_words(figure, results[0], lists[2:], axis, confidence)
    else:
        axis = f"mean relative norm distance of {x}\n← nearer {a}      nearer {b} →"
        if weat:
            axis = f"WEAT effect size\nabove 0: {x} nearer {a}, {weat[0]} nearer {b}"
        _draw_trend(figure, results, names, axis, confidence)
