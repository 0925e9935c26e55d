"""Reading analogy questions and word-similarity ratings, as published or from a spreadsheet."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from wv_cli.base.errors import DataError
from wv_cli.base.progress import log
from wv_cli.base.sources import StrPath, read_lines, source_name

Line = tuple[int, list[str]]  # its number in the file, and its cells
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


def _cells(line: str, delimiter: str | None) -> list[str]:
    if delimiter is None:
        return re.findall(r"[^ \t]+", line.strip())
    reader = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    # A lone quotation mark is a word, not the start of a quoted cell.
    raw = line.split(delimiter) if line.count('"') % 2 else next(reader)
    return [cell.strip() for cell in raw]


def _table(lines: Sequence[str], name: str) -> list[Line]:
    numbered = [
        (number, line)
        for number, line in enumerate(lines, 1)
        if line.strip() and not re.match(r'"?#(?:\s|$)|sep=.$', line)
    ]
    delimiter = next(
        (d for d in "\t;,|" if 2 * sum(line.count(d) >= 2 for _, line in numbered) > len(numbered)),
        None,
    )
    try:
        table = [(number, _cells(line, delimiter)) for number, line in numbered]
    except csv.Error as error:
        raise DataError(f"{name} is not a test set ({error}); {_LAYOUTS}") from None
    # Spreadsheets add empty rows and columns.
    used = sorted({column for _, cells in table for column, cell in enumerate(cells) if cell})
    return [(n, [cells[c] for c in used if c < len(cells)]) for n, cells in table if any(cells)]


def _report_skipped(skipped: Sequence[Line], kept: int, name: str) -> None:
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


def _is_heading(cells: Sequence[str]) -> bool:
    """Whether the line opens a section. A question may start with the word ":" too."""
    words = " ".join(cells).split()
    return words[0].startswith(":") and (len(words) != 4 or words[0] == ":")


def sections_of(table: Sequence[Line], name: str) -> list[Section]:
    sections = [Section("", [])]
    skipped = []
    for number, cells in table:
        words = [cell for cell in cells if cell]
        if len(words) == 1:
            words = words[0].split()
        if _is_heading(words):
            sections.append(Section(" ".join(words)[1:].strip(), []))
        elif len(words) != 4 or words[0].startswith("#"):
            skipped.append((number, words))
        elif not all(map(_WORD_HEADING.fullmatch, words)):
            sections[-1].questions.append(words)
    _report_skipped(skipped, sum(len(section.questions) for section in sections), name)
    return sections if sections[0].questions else sections[1:]


def _numeric_columns(table: Sequence[Line]) -> list[int]:
    numbers = Counter(c for _, row in table for c, cell in enumerate(row) if _SCORE.fullmatch(cell))
    return sorted(c for c, count in numbers.items() if 2 * count >= max(numbers.values()))


def _score_column(numeric: Sequence[int], heading: Sequence[str], name: str) -> int:
    if len(numeric) == 1:
        return numeric[0]
    named = [c for c in numeric if c < len(heading) and _SCORE_HEADING.search(heading[c])]
    if not named:
        raise DataError(
            f"{name} has {len(numeric)} columns of numbers; head the right one 'score' (and if "
            "its commas are decimal commas, quote them or part the columns with tabs)"
        )
    log.info("%s: scores are from the column '%s'", name, heading[named[0]])
    return named[0]


def _ratings(table: Sequence[Line], name: str) -> Ratings:
    numeric = _numeric_columns(table)
    first, second, *_ = (c for c in range(len(numeric) + 2) if c not in numeric)
    numeric = [column for column in numeric if column > second] or numeric  # not a row number

    def has_number(cells: list[str], column: int) -> bool:
        return len(cells) > max(column, second) and bool(_SCORE.fullmatch(cells[column]))

    start = next((i for i, (_, cells) in enumerate(table) if has_number(cells, numeric[0])), 0)
    heading = table[start - 1][1] if start else []
    column = _score_column(numeric, heading, name)
    ratings = Ratings([], [])
    skipped = list(table[: max(start - 1, 0)])
    for number, cells in table[start:]:
        if cells[0].startswith("#") or not (
            has_number(cells, column) and cells[first] and cells[second]
        ):
            skipped.append((number, cells))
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
            "decimal commas, or part the columns with tabs"
        )


def read_test_set(path: StrPath, encoding: str = "utf-8") -> list[Section] | Ratings:
    """Analogy questions or similarity ratings, whichever the file holds."""
    name = source_name(path)
    table = _table(read_lines(path, encoding), name)
    rated = sum(len(cells) > 2 and any(map(_SCORE.fullmatch, cells)) for _, cells in table)
    has_sections = any(re.match(r":\s*\w", " ".join(c)) and not any(c[2:]) for _, c in table)
    if rated and 2 * rated >= len(table) and not has_sections:
        return _ratings(table, name)
    return sections_of(table, name)
