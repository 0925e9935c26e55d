"""`Vectors` as a notebook shows them. Only the first few rows are read."""

from collections.abc import Iterable
from html import escape

from wv_cli.runtime.wording import brief, printable
from wv_cli.vectors.model import Model
from wv_cli.vectors.rows import dense, is_sparse

_WORDS, _NUMBERS = 8, 5
_LONGEST_CELL = 80


def _row(cells: Iterable[object], tag: str = "td") -> str:
    def shown(text: str) -> str:
        text = text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}…"
        return escape(printable(text)).replace("$", "<span>$</span>")  # or it is set as TeX

    return f"<tr>{''.join(f'<{tag}>{shown(str(cell))}</{tag}>' for cell in cells)}</tr>"


def _facts(model: Model) -> str:
    count, size = model.matrix.shape
    facts = [f"{count:,} words", f"size {size:,}" + ", sparse" * is_sparse(model.matrix)]
    if name := model.settings.get("model"):
        facts.append(f"{name}{' with subwords' * bool(model.subwords)}")
    if model.counts is not None:
        facts.append(f"{int(model.counts.sum()):,} tokens")
    return escape(", ".join(facts))


def as_html(model: Model) -> str:
    more = ["…"] * (model.matrix.shape[1] > _NUMBERS)
    counts = [] if model.counts is None else [f"{n:,}" for n in model.counts[:_WORDS].tolist()]
    numbers = dense(model.matrix[:_WORDS][:, :_NUMBERS])
    rows = [_row(["word", *["count"] * bool(counts), *range(numbers.shape[1]), *more], "th")]
    for row, (word, own) in enumerate(zip(model.words[:_WORDS], numbers, strict=False)):
        rows.append(_row([word, *counts[row : row + 1], *(f"{x:.3f}" for x in own), *more]))
    if len(model) > _WORDS:
        rows.append(_row(["…"]))
    settings = "".join(_row([name, brief(name, value)]) for name, value in model.settings.items())
    details = f"<details><summary>Settings</summary><table>{settings}</table></details>"
    return (
        f"<div><p><b>Vectors</b>: {_facts(model)}</p>"
        f"<table>{''.join(rows)}</table>{details if settings else ''}</div>"
    )
