"""Reading analogy questions and word-similarity ratings, as published or from a spreadsheet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from wv_cli.base.delimited import Cells, Columns, Row, Table
from wv_cli.base.errors import DataError
from wv_cli.base.inputs import StrPath, input_name, read_lines
from wv_cli.base.progress import log

_SCORE = re.compile(r"[-+−]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d{1,2})?")
_SCORE_HEADING = re.compile(r"score|sim|rating|human|mean|gold|related", re.IGNORECASE)
_WORD_HEADING = re.compile(r"(?:word|term|w)[ _]?[1-4a-d]", re.IGNORECASE)
_LAYOUTS = "each line should be 'word, word, score', or an analogy 'a b c d' under a ': section'"


@dataclass(frozen=True)
class Section:
    name: str  # empty for questions that precede every heading
    questions: list[list[str]]


@dataclass(frozen=True)
class Ratings:
    pairs: list[tuple[str, str]]
    scores: list[float]


def _report_skipped(skipped: Sequence[Row], kept: int, name: str) -> None:
    skipped = [line for line in skipped if not line[1][0].startswith("#")]
    if not skipped and not kept:
        raise DataError(f"{name} holds no questions or word pairs; {_LAYOUTS}")
    if not skipped:
        return
    number, cells = skipped[0]
    first = f"line {number}: '{' '.join(cells).strip()[:60]}'"
    if len(skipped) > kept:
        raise DataError(f"{name} is not a test set ({first}); {_LAYOUTS}")
    log.warning("%s: skipped %d malformed lines; the first is %s", name, len(skipped), first)


def _opens_section(cells: Sequence[str]) -> bool:
    """Whether the line opens a section. A question may start with the word ":" too."""
    words = " ".join(cells).split()
    return words[0].startswith(":") and (len(words) != 4 or words[0] == ":")


def _sections(table: Sequence[Row], name: str) -> list[Section]:
    sections = [Section("", [])]
    skipped = []
    for number, cells in table:
        words = [cell for cell in cells if cell]
        if len(words) == 1:
            words = words[0].split()
        if _opens_section(words):
            sections.append(Section(" ".join(words)[1:].strip(), []))
        elif len(words) != 4 or words[0].startswith("#"):
            skipped.append(Row(number, words))
        else:
            sections[-1].questions.append(words)
    _report_skipped(skipped, sum(len(section.questions) for section in sections), name)
    return sections if sections[0].questions else sections[1:]


def _numeric_columns(table: Sequence[Row]) -> list[int]:
    numbers = Counter(c for _, row in table for c, cell in enumerate(row) if _SCORE.fullmatch(cell))
    return sorted(c for c, count in numbers.items() if 2 * count >= max(numbers.values()))


def _score_column(numeric: Sequence[int], heading: Sequence[str], name: str) -> int:
    if len(numeric) == 1:
        return numeric[0]
    named = [c for c in numeric if c < len(heading) and _SCORE_HEADING.search(heading[c])]
    if not named:
        raise DataError(
            f"{name} has {len(numeric)} columns of numbers; head the right one 'score' (and if "
            "its commas are decimal commas, quote them or separate the columns with tabs)"
        )
    log.info("%s: scores are from the column '%s'", name, heading[named[0]])
    return named[0]


def _ratings(table: Sequence[Row], heading: Cells, name: str) -> Ratings:
    numeric = _numeric_columns(table)
    first, second, *_ = (c for c in range(len(numeric) + 2) if c not in numeric)
    numeric = [column for column in numeric if column > second] or numeric  # not a row number

    def has_number(cells: list[str], column: int) -> bool:
        return len(cells) > max(column, second) and bool(_SCORE.fullmatch(cells[column]))

    column = _score_column(numeric, heading, name)
    ratings = Ratings([], [])
    skipped = []
    for number, cells in table:
        if cells[0].startswith("#") or not (
            has_number(cells, column) and cells[first] and cells[second]
        ):
            skipped.append(Row(number, cells))
            continue
        if column == numeric[-1] and "".join(cells[column : column + 2]).isdigit():
            _check_not_split(cells[column:], number, name)
        ratings.pairs.append((cells[first], cells[second]))
        ratings.scores.append(float(cells[column].replace(",", ".").replace("−", "-")))
    _report_skipped(skipped, len(ratings.pairs), name)
    return ratings


def _check_not_split(cells: Sequence[str], number: int, name: str) -> None:
    if len(cells) > 1 and cells[1]:
        raise DataError(
            f"{name}, line {number}: the score may be {cells[0]} or {cells[0]},{cells[1]}; quote "
            "decimal commas, or separate the columns with tabs"
        )


def _is_rated(cells: Cells) -> bool:
    return len(cells) > 2 and any(map(_SCORE.fullmatch, cells))


def _fit(cells: Cells) -> bool:
    words = list(filter(None, cells))
    return bool(words) and (_is_rated(words) or len(words) == 4 or _opens_section(words))


def _are_headings(cells: Cells, below: list[Cells]) -> bool:
    """Names such as word1, or text just above a column of scores."""
    if len(cells) == 4 and all(map(_WORD_HEADING.fullmatch, cells)):
        return True
    if 2 * sum(map(_is_rated, below)) <= len(below) or not _is_rated(below[0]):
        return False
    numeric = _numeric_columns([Row(0, row) for row in below])
    return len(cells) > 2 and any(
        not _SCORE.fullmatch(cell) for c, cell in enumerate(cells) if c in numeric and c > 1
    )


def read_test_set(path: StrPath, encoding: str = "utf-8") -> list[Section] | Ratings:
    """Analogy questions or similarity ratings, whichever the file holds."""
    table = Table(read_lines(path, encoding), input_name(path), Columns(_fit, _are_headings))
    rows = list(table)
    rated = sum(_is_rated(cells) for _, cells in rows)
    has_sections = any(re.match(r":\s*\w", " ".join(c)) and not any(c[2:]) for _, c in rows)
    has_sections |= sum(bool(_WORD_HEADING.fullmatch(cell)) for cell in table.headings) == 4
    if rated and 2 * rated >= len(rows) and not has_sections:
        return _ratings(rows, table.headings, table.name)
    return _sections(rows, table.name)
