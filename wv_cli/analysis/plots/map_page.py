"""The map as one HTML file: the sources in page/, and the data that page/data.js reads."""

import io
import json
import logging
import re
from base64 import b64encode
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wv_cli.analysis.plots import layout
from wv_cli.analysis.plots.layout import Neighbours, Part
from wv_cli.analysis.plots.packing import packed_vectors
from wv_cli.analysis.plots.pictures import Picture
from wv_cli.analysis.plots.projection import project
from wv_cli.analysis.plots.selection import Selection
from wv_cli.io.output import open_output
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import printable
from wv_cli.search.queries import stacked
from wv_cli.vectors.model import Model

_BYTES_PER_WORD, _LEAST_ROOM = 480, 4_800_000
_MOST_NEIGHBOURS = 100
# They become one module, so each stands after those that it imports.
_SCRIPTS = ("data", "spelling", "search", "labels", "dots", "drawing", "map", "main")
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./\w+\.js";\n', re.MULTILINE)
_NONE = 0xFFFF


def _source(name: str) -> str:
    return (files("wv_cli.analysis.plots") / "page" / name).read_text("utf-8")


def _html(title: str, data: dict[str, Any]) -> bytes:
    # With no "<" in the data, no word can end its element or open a comment.
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    script = "\n".join(_IMPORT.sub("", _source(f"{name}.js")) for name in _SCRIPTS)
    page = Template(_source("page.html")).substitute(
        title=escape(printable(title)),
        style=f"<style>\n{_source('page.css')}</style>",
        scripts=f'<script id="data" type="application/json">{text}</script>\n'
        f'<script type="module">\n{script}</script>',
    )
    return page.encode()


def _base64(values: Any, dtype: str) -> str:
    return b64encode(np.asarray(values).astype(dtype).tobytes()).decode()


def _font_subset(path: str, text: str) -> str:
    """Return the glyphs that the page needs, for readers who lack the font."""
    from fontTools import subset

    logging.getLogger("fontTools").setLevel(logging.ERROR)  # it names each table that it drops
    options = subset.Options(font_number=0, layout_features=["*"])
    font, cutter, data = subset.load_font(path, options), subset.Subsetter(options), io.BytesIO()
    cutter.populate(text=text)
    cutter.subset(font)
    subset.save_font(font, data, options)
    return b64encode(data.getvalue()).decode()


def _part(selection: Selection, model: Model, name: str) -> Part:
    if not (terms := selection.terms_in(model)):
        raise DataError(f"{name} has none of the map's words; name other words, or leave it out")
    words = selection.words
    rows = Model([words[place] for place in terms], stacked(model, list(terms.values())))
    return Part(rows.finite(), np.array(list(terms)))


def _points(first: Part, links: Neighbours, normalize: bool) -> tuple[NDArray[np.float64], str]:
    """Return the points, within ±0.5 and with y downwards, and how they were placed."""
    count, model = len(links.places), first.model
    if (model.size == 2 and len(model) == count) or count < layout.FEWEST_FOR_TSNE:
        points = np.zeros((count, 2))
        as_they_are = model.size == 2 and not normalize
        points[first.places] = project(model.matrix if as_they_are else first.units).points
        method = "Words lie at their vectors." if model.size == 2 else "Words are placed by PCA."
    else:
        points = layout.tsne(links, first)
        method = "Placed by t-SNE: close words are alike, but long distances mean little."
    low, high = points.min(axis=0), points.max(axis=0)
    return (points - (low + high) / 2) / ((high - low).max() or 1) * (1, -1), method


def _colours(selection: Selection, first: Part, links: Neighbours) -> dict[str, Any]:
    given = selection.groups
    if names := [name for name in dict.fromkeys(given) if name is not None]:
        numbers = {name: number for number, name in enumerate(names)}
        group_of: Any = [_NONE if name is None else numbers[name] for name in given]
    else:
        group_of, typical = layout.clusters(links, first)
        named = [[selection.words[place] for place in places] for places in typical]
        has_titles = any(" " in word for words in named for word in words)  # which may hold commas
        names = list(map((" · " if has_titles else ", ").join, named))
    return {
        "groups": list(map(printable, names)),
        "groupOf": _base64(group_of, "<u2"),
        "clustered": not any(given),
    }


def _model_data(name: str, part: Part, found: Neighbours, k: int) -> dict[str, Any]:
    places = found.places[:, :k].copy()
    places[part.places[part.model.lengths == 0]] = -1  # a zero vector has no cosines
    return {
        "name": printable(name),
        "has": _base64(np.isin(np.arange(len(places)), part.places), "u1"),
        "neighbours": _base64(np.where(places < 0, _NONE, places), "<u2"),
        "cosines": _base64(np.rint(1000 * found.cosines[:, :k]), "<i2"),
        "step": None,
    }


def write_page(
    selection: Selection,
    names: Sequence[str],
    picture: Picture,
    *,
    k: int,
    normalize: bool,
    threads: int,
) -> None:
    """`names` are those of the selection's models, and each word lists `k` neighbours."""
    words, k = selection.words, min(k, _MOST_NEIGHBOURS)
    parts = [_part(selection, *each) for each in zip(selection.models, names, strict=True)]
    lists = [part.neighbours(len(words), max(k, layout.LINKS), threads) for part in parts]
    links = layout.links_of(lists)
    points, method = _points(parts[0], links, normalize)
    if len(parts) > 1:
        method += f" The map follows {printable(names[0])}, where that has the word."
    shown, title = list(map(printable, words)), picture.title or ", ".join(names)
    data = {
        "words": shown,
        "points": _base64(points, "<f4"),
        "method": f"{method} Neighbours and answers come from the map's words.",
        **_colours(selection, parts[0], links),
        "arrows": selection.arrows,
        "opensAt": next(iter(selection.bold), None),
        "font": picture.families[0] if picture.families[1:] else None,
        "fontFile": picture.font_file and _font_subset(picture.font_file, "".join(shown) + title),
    }
    models = data["models"] = [
        _model_data(*each, k) for each in zip(names, parts, lists, strict=True)
    ]

    room = max(_BYTES_PER_WORD * len(words), _LEAST_ROOM) - len(_html(title, data))
    for model, packed in zip(models, packed_vectors(parts, len(words), room * 3 / 4), strict=True):
        if packed:
            model |= {"vectors": b64encode(packed.data).decode(), "step": packed.step}
    if left_out := [model["name"] for model in models if model["step"] is None]:
        log.warning(
            f"the page answers no analogies for {', '.join(left_out)}: the vectors are too large "
            "for it; give a lower `top`, such as 1000"
        )
    with open_output(picture.path) as file:
        file.write(_html(title, data))
