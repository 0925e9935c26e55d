"""Drawing words as points, with labels that cover neither each other nor a point."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from numpy.typing import NDArray

from wv_cli.analysis.plots.pictures import COLOURS, GREY, label
from wv_cli.analysis.plots.projection import Projection
from wv_cli.runtime.progress import log

Floats = NDArray[np.float64]

MARKER_RADIUS = 4.0  # lengths here are in typographic points
_GAPS = (MARKER_RADIUS + 1, 10, 16, 24, 34, 46, 60, 78, 100, 125, 150, 175, 200)
# Sixteen directions on a square, in order of preference: beside, above and below, then the rest.
_DIRECTIONS = np.array(
    [(1, 0), (-1, 0), (0, 1), (0, -1)]
    + [(x * a, y * b) for a, b in ((1, 1), (1, 0.5), (0.5, 1)) for x in (1, -1) for y in (1, -1)]
)
_SHAPES = "os^Dv<>pP*X"  # with the seven colours, these tell 77 groups apart
_LONGEST_LEGEND = 30
_PADDING = 3.0
_LEADER_FROM = 9.0  # a label farther than this from its point gets a line to it


def _clear_of(centres: Floats, half: Floats, boxes: Floats) -> NDArray[np.bool_]:
    """Return whether a box at each centre misses all `boxes` (x, y, half width, half height)."""
    apart = np.abs(centres[:, None] - boxes[:, :2]) >= half + boxes[:, 2:]
    return np.asarray(np.all(apart[..., 0] | apart[..., 1], axis=1))


def place_labels(points: Floats, sizes: Floats, frame: Floats, lines: Floats) -> Floats:
    """Return the centre of each point's label, or NaN where there is no room.

    Earlier labels choose first and take the nearest free place inside `frame` (lower left and
    upper right corner). `lines` holds spots along lines, which labels avoid if they easily can.
    """
    count = len(points)
    taken = np.hstack([points, np.full((count, 2), MARKER_RADIUS)])
    spots = np.hstack([lines, np.ones_like(lines)])
    centres = np.full((count, 2), np.nan)
    for index, (point, half) in enumerate(zip(points, sizes / 2, strict=True)):
        for gap in _GAPS:
            places = point + _DIRECTIONS * (half + gap)
            nearby = (np.abs(taken[:, :2] - point) < 2 * half + gap + taken[:, 2:]).all(axis=1)
            inside = ((places - half >= frame[0]) & (places + half <= frame[1])).all(axis=1)
            free = inside & _clear_of(places, half, taken[nearby])
            if gap <= _GAPS[2]:
                free &= _clear_of(places, half, spots)
            if free.any():
                centres[index] = places[free.argmax()]
                taken = np.vstack([taken, [*centres[index], *half]])
                break
    return centres


@dataclass(frozen=True)
class WordMap:
    """What to draw besides the points. Numbers are positions in `words`."""

    words: Sequence[str]
    groups: Sequence[str | None]
    bold: Sequence[int] = ()
    arrows: Sequence[tuple[int, int]] = ()
    parallelograms: bool = False  # join the tails, and the heads, of successive arrows


def _draw_points(figure: Figure, axes: Axes, points: Floats, groups: Sequence[str | None]) -> None:
    names = [name for name in dict.fromkeys(groups) if name is not None]
    dots = []
    for number, name in enumerate(names):
        x, y = points[[group == name for group in groups]].T
        colour, shape = COLOURS[number % len(COLOURS)], _SHAPES[number % len(_SHAPES)]
        dots.append(axes.scatter(x, y, s=24, color=colour, marker=shape, zorder=3))
    x, y = points[[group is None for group in groups]].T
    axes.scatter(x, y, s=24, color=GREY if names else COLOURS[0], zorder=3)
    if len(names) > _LONGEST_LEGEND:
        log.warning("there is no legend for over %d groups (found %d)", _LONGEST_LEGEND, len(names))
    elif names:
        figure.legend(dots, [label(name) for name in names], loc="outside right upper")


def _draw_arrows(axes: Axes, points: Floats, word_map: WordMap) -> Floats:
    """Draw the arrows, and return spots along every line drawn."""
    ends = points[np.array(word_map.arrows, dtype=int).reshape(-1, 2)]
    for tail, head in ends:
        arrow = FancyArrowPatch(tail, head, arrowstyle="-|>", mutation_scale=14, color="#333333")
        axes.add_patch(arrow)
    if word_map.parallelograms:
        sides = np.stack([ends[:-1], ends[1:]], axis=2).reshape(-1, 2, 2)
        for side in sides:
            axes.plot(*side.T, color=GREY, linestyle=":", linewidth=1)
        ends = np.concatenate([ends, sides])
    return np.linspace(ends[:, 0], ends[:, 1], 60).reshape(-1, 2)


def _set_frame(figure: Figure, axes: Axes, points: Floats) -> None:
    """Fit the points in at one scale for both axes, and freeze the layout for the labels."""
    low, high = points.min(axis=0), points.max(axis=0)
    centre, span = (low + high) / 2, high - low
    if span.max() <= 1e-9 * np.abs(centre).max():  # a single spot has no scale of its own
        span = np.full(2, max(np.abs(centre).max(), 1))
    for _ in range(2):  # the first limits change the ticks, and so the room that is left
        figure.draw_without_rendering()
        room = axes.bbox.size
        half = 1.2 * (span / room).max() * room / 2
        axes.set_xlim(centre[0] - half[0], centre[0] + half[0])
        axes.set_ylim(centre[1] - half[1], centre[1] + half[1])
    figure.set_layout_engine("none")


def _draw_labels(axes: Axes, points: Floats, word_map: WordMap, lines: Floats, size: int) -> None:
    # Bold words and the ends of arrows are the ones to keep if room runs out.
    order = list(dict.fromkeys([*word_map.bold, *np.ravel(word_map.arrows), *range(len(points))]))
    texts = [
        axes.text(
            0,
            0,
            label(word_map.words[index]),
            fontsize=size,
            fontweight="bold" if index in word_map.bold else "normal",
            ha="center",
            va="center",
            zorder=4,
        )
        for index in order
    ]
    # Glyphs are a little wider or narrower in each format and at each resolution.
    sizes = np.array([text.get_window_extent().size for text in texts]) * (1.06, 1) + _PADDING
    to_page, to_data = axes.transData.transform, axes.transData.inverted().transform
    spots = to_page(points[order])
    centres = place_labels(spots, sizes, axes.bbox.get_points(), to_page(lines))
    for text, spot, centre, half in zip(texts, spots, centres, sizes / 2, strict=True):
        if np.isnan(centre[0]):
            text.remove()
            continue
        text.set_position(tuple(to_data(centre)))
        edge = spot.clip(centre - half, centre + half)
        crowded = (np.hypot(*(spots - edge).T) < 3 * MARKER_RADIUS).sum() > 1
        if crowded or np.hypot(*(edge - spot)) > _LEADER_FROM:
            axes.plot(*to_data([spot, edge]).T, color="#aaaaaa", linewidth=0.6)
    if left_off := int(np.isnan(centres[:, 0]).sum()):
        log.warning("%d of %d labels had no room; plot fewer words", left_off, len(points))


def draw_word_map(figure: Figure, projection: Projection, word_map: WordMap) -> None:
    points = projection.points
    growth = float(np.clip(np.sqrt(len(points) / 50), 1, 3.5))
    figure.set_size_inches(8 * growth, 6 * growth)
    axes = figure.add_subplot()
    if projection.explained is None:
        axes.set(xlabel="dimension 1", ylabel="dimension 2")
    else:
        first, second = projection.explained
        axes.set(xlabel=f"PC1 ({first:.1%} of variance)", ylabel=f"PC2 ({second:.1%} of variance)")
    _draw_points(figure, axes, points, word_map.groups)
    lines = _draw_arrows(axes, points, word_map)
    _set_frame(figure, axes, points)
    _draw_labels(axes, points, word_map, lines, size=11 if len(points) <= 30 else 9)
