"""Picture files: their formats and fonts, and drawing one without a display."""

import io
import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from wv_cli.io.output import check_output, content_suffix, open_output
from wv_cli.runtime.errors import DataError, OptionError, import_extra
from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# No date in the metadata, so the same input gives the same bytes.
_METADATA: dict[str, dict[str, Any]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}
_BUNDLED_FONT = "DejaVu Sans"
_STYLE = {
    "text.parse_math": False,  # `$x$` is a word
    "svg.fonttype": "none",  # labels stay text that can be searched and edited
    "pdf.fonttype": 42,
    "svg.hashsalt": "wv",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
_LONGEST_LABEL = 40
_PNG_DPI = 144

# Okabe and Ito's colours, which colour-blind readers can tell apart, without the pale yellow.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
GREY = "#777777"


def label(text: str) -> str:
    """Return a user's word or name as a picture shows it."""
    text = printable(text)
    half = _LONGEST_LABEL // 2
    return text if len(text) <= _LONGEST_LABEL else f"{text[: half - 1]}…{text[-half:]}"


def _font_families(font: str | None) -> list[str]:
    if font is None:
        return [_BUNDLED_FONT]
    import_extra("matplotlib", "plot")
    from matplotlib.font_manager import findSystemFonts, fontManager, get_font

    if os.path.isfile(font):
        with suppress(OSError, RuntimeError, ValueError):
            fontManager.addfont(font)
            return [get_font(font).family_name, _BUNDLED_FONT]  # of a .ttc, the first face
    for look_again in (False, True):  # Matplotlib's list is as old as its first run
        known = {entry.fname for entry in fontManager.ttflist}
        for path in set(findSystemFonts()) - known if look_again else ():
            with suppress(OSError, RuntimeError, ValueError):
                fontManager.addfont(path)
        for entry in fontManager.ttflist:
            if entry.name.casefold() == font.casefold() and os.path.isfile(entry.fname):
                return [entry.name, _BUNDLED_FONT]
    raise DataError(
        f"--font {font} is neither an installed font nor a readable font file; "
        "give the path of a .ttf, .otf or .ttc file"
    )


def _warn_of_missing_glyphs(figure: "Figure", families: list[str]) -> None:
    from matplotlib.font_manager import FontProperties, findfont, get_font
    from matplotlib.text import Text

    shown = "".join(text.get_text() for text in figure.findobj(Text))
    missing = dict.fromkeys(shown.replace("\n", ""))
    for family in families:
        glyphs = get_font(findfont(FontProperties(family=[family]))).get_charmap()
        missing = {character: None for character in missing if ord(character) not in glyphs}
    if missing:
        log.warning(
            "the font has no glyph for %d of the characters (%s), so they may show as boxes; "
            "name one that has them with --font",
            len(missing),
            " ".join(list(missing)[:8]),
        )


@dataclass(frozen=True)
class Picture:
    """Where and how a picture is written."""

    path: str
    format: str
    families: list[str]
    title: str | None
    font_file: str | None = None

    @contextmanager
    def figure(self) -> Iterator["Figure"]:
        """Yield a figure, measured in typographic points; leaving the block writes it."""
        from matplotlib import style
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure

        own_style = _STYLE | {"font.family": [*self.families, "sans-serif"]}
        with style.context(["default", own_style]), warnings.catch_warnings():
            # Matplotlib would warn once for every glyph.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            figure = Figure(dpi=72, layout="constrained")
            FigureCanvasAgg(figure)
            if self.title:
                figure.suptitle(printable(self.title))
            yield figure
            _warn_of_missing_glyphs(figure, self.families)
            data = io.BytesIO()  # the PDF writer seeks, which a pipe cannot
            figure.savefig(data, format=self.format, dpi=_PNG_DPI, metadata=_METADATA[self.format])
        with open_output(self.path) as file:
            file.write(data.getvalue())


def plan_picture(
    path: str,
    inputs: Iterable[str],
    *,
    format: str | None = None,
    font: str | None = None,
    title: str | None = None,
    or_page: bool = False,
) -> Picture:
    """Check, before any work, that the picture, or perhaps a page, can be drawn and written."""
    format = format or content_suffix(path).removeprefix(".")
    if or_page and format in ("html", "htm"):
        format = "html"
    elif format not in _METADATA:
        raise OptionError(
            f"cannot tell the picture format of {os.fspath(path)}; "
            f"end its name in {'.html, ' * or_page}.png, .svg or .pdf"
        )
    check_output(path, inputs)
    import_extra("sklearn" if format == "html" else "matplotlib", "plot")
    font_file = font if font and os.path.isfile(font) else None
    return Picture(path, format, _font_families(font), title, font_file)
