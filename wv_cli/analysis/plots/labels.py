"""Finding room for labels, so that none covers another or a point."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

MARKER_RADIUS = 4.0  # lengths here are in typographic points
_GAPS = (MARKER_RADIUS + 1, 10, 16, 24, 34, 46, 60, 78, 100, 125, 150, 175, 200)
# Sixteen directions on a square, in order of preference: beside, above and below, then the rest.
_DIRECTIONS = np.array(
    [(1, 0), (-1, 0), (0, 1), (0, -1)]
    + [(x * a, y * b) for a, b in ((1, 1), (1, 0.5), (0.5, 1)) for x in (1, -1) for y in (1, -1)]
)


def _clear_of(centres: Floats, half: Floats, boxes: Floats) -> NDArray[np.bool_]:
    """For a box at each centre, whether it misses all `boxes` (x, y, half width, half height)."""
    apart = np.abs(centres[:, None] - boxes[:, :2]) >= half + boxes[:, 2:]
    return np.asarray(np.all(apart[..., 0] | apart[..., 1], axis=1))


def place_labels(points: Floats, sizes: Floats, frame: Floats, lines: Floats) -> Floats:
    """The centre of each point's label, or NaN where there is no room.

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
