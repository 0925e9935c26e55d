"""Drawing a ranking: each word's change beside what chance gives it."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from matplotlib.figure import Figure

from wv_cli.analysis.drift.ranking import CHANCE_LEVELS, Ranking
from wv_cli.analysis.plots.pictures import COLOURS, GREY, label
from wv_cli.runtime.progress import log

_MOST_WORDS = 120


def draw_ranking(figure: Figure, ranking: Ranking, count: int | None, names: Sequence[str]) -> None:
    """Draw the first `count` words, in a panel for each step."""
    assert ranking.chance is not None
    words, columns = ranking.words[:count], ranking.columns
    if len(words) > _MOST_WORDS:
        log.warning("the picture shows the first %d of %d words", _MOST_WORDS, len(words))
        words = words[:_MOST_WORDS]
    steps, places = len(columns["score"]), np.arange(len(words))
    spans = list(pairwise(names)) if steps > 1 else [(names[0], names[-1])]
    figure.set_size_inches(min(5 + 2.5 * steps, 40), 2 + 0.22 * len(words))
    panels = figure.subplots(1, steps, sharex=True, sharey=True, squeeze=False)[0]
    chance = f"chance: median and {CHANCE_LEVELS[-1] - CHANCE_LEVELS[0]:.0%} range"
    for step, (axes, span) in enumerate(zip(panels, spans, strict=True)):
        low, median, high = ranking.chance[:, step, places].clip(max=2)  # as 1 − cosine is
        scores, flagged = columns["score"][step, places], columns["flagged"][step, places] > 0
        axes.barh(places, high - low, 0.6, low, color=GREY, alpha=0.3, label=chance)
        axes.plot(median, places, "|", color=GREY)
        for chosen, fill, name in (
            (flagged, COLOURS[1], "flagged"),
            (~flagged, "none", "not flagged"),
        ):
            axes.plot(scores[chosen], places[chosen], "o", color=COLOURS[1], mfc=fill, label=name)
        axes.set_title(" to ".join(map(label, span)), fontsize=10)
        axes.set_xlabel("change (1 − cosine)")
    panels[0].set_yticks(places, list(map(label, words)))
    panels[0].set(xlim=(0, None), ylim=(len(words) - 0.3, -0.7))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
