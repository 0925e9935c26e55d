"""Reading analogy questions and word-similarity ratings, as published or from a spreadsheet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

from wv_cli.io.decoding import Limit, read_lines
from wv_cli.io.dialect import Cells
from wv_cli.io.paths import StrPath, input_name
from wv_cli.io.table import Columns, Row, Table
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import some_of
from wv_cli.settings.reading import TableOptions

_SCORE = re.compile(r"[-+−]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d{1,2})?")
_SCORE_HEADING = re.compile(r"score|sim|rating|human|mean|gold|related", re.IGNORECASE)
_MEAN_HEADING = re.compile(r"mean|average|gold|^simlex", re.IGNORECASE)
_SPREAD_HEADING = re.compile(r"(?<![a-z])(?:sd|std|stdev|dev|var)", re.IGNORECASE)
_WORD_HEADING = re.compile(r"(?:word|term|item|id|w)[ _]?[1-4a-d]|target", re.IGNORECASE)
_LIMIT = Limit("a test set", 1_000_000, 50_000_000)
_MOST_RELATED_PAIRS = 1000  # every two of them make a question
IF_BILINGUAL = "to score a bilingual dictionary, name the model of its second column with `in`"
_LAYOUTS = (
    "each line should be 'word, word, score', or an analogy 'a b c d' under a ': section'; "
    "`columns` and `delimiter` choose them from a wider table; for sequences of items, give `next`"
)


@dataclass(frozen=True)
class Section:
    name: str  # empty for questions that precede every heading
    questions: list[list[str]]  # a b c, and every right answer


@dataclass(frozen=True)
class Ratings:
    pairs: list[tuple[str, str]]
    scores: list[float]


@dataclass(frozen=True)
class RelatedPairs:
    """As in BATS: a word and its partner, or several such as dogs/doggies, on each line."""

    pairs: list[tuple[str, list[str]]]

    def questions(self) -> list[list[str]]:
        return [[a, b[0], c, *d] for (a, b), (c, d) in permutations(self.pairs, 2)]


def _report_skipped(skipped: Sequence[Row], kept: int, name: str) -> None:
    if comments := [row.number for row in skipped if row.cells[0].startswith("#")]:
        log.info(f"{name}: skipped {len(comments)} comments, from line {comments[0]} on")
    skipped = [row for row in skipped if not row.cells[0].startswith("#")]
    if not skipped and not kept:
        raise DataError(f"{name} holds no questions or word pairs; {_LAYOUTS}")
    if not skipped:
        return
    number, cells = skipped[0]
    first = f"line {number}: '{' '.join(cells).strip()[:60]}'"
    if len(skipped) > kept:
        if 2 * sum(len(row.cells) == 2 for row in skipped) > len(skipped):
            raise DataError(f"{name} is not a test set ({first}); {_LAYOUTS}; {IF_BILINGUAL}")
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


def _headed_words(headings: Cells) -> list[int]:
    return [place for place, cell in enumerate(headings) if _WORD_HEADING.fullmatch(cell)]


def _most_varied(rows: Sequence[Row], columns: list[int]) -> list[int]:
    """The two columns of words, if the others are plainly labels, such as parts of speech."""
    sizes = {c: len({cell for _, cells in rows for cell in cells[c : c + 1]}) for c in columns}
    second = sorted(sizes.values())[-2]
    return [column for column in columns if 2 * sizes[column] > second]


def _rating_columns(table: Table, rows: Sequence[Row]) -> tuple[int, int, int]:
    """The two words and the score."""
    headings, name, numeric = table.headings, table.name, _numeric_columns(rows)
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    words = _headed_words(headings)
    if len(words) != 2:
        words = [column for column in range(width) if column not in numeric]
        words = _most_varied(rows, words) if words[2:] else words
    if len(words) < 2 and len(headings) == 3 and _SCORE_HEADING.search(headings[2]):
        words = [0, 1]  # numbers for names
    scores = [column for column in numeric if column not in words]
    scores = [column for column in scores if column > max(words[:2], default=0)] or scores
    named = [c for c in scores if c < len(headings) and _SCORE_HEADING.search(headings[c])]
    named = [c for c in named if not _SPREAD_HEADING.search(headings[c])]
    named = [c for c in named if _MEAN_HEADING.search(headings[c])] or named
    choose = "choose the two words and the score with `columns`"
    if len(words) < 2 and len(scores) > 3:
        raise DataError(
            f"{name} is not a test set: it looks like vectors; check the order of the arguments"
        )
    if len(words) < 2 or not scores or (len(scores) > 1 and not named):
        raise DataError(
            f"{name} has {len(numeric)} columns of numbers; {choose} (and if its commas are "
            "decimal commas, quote them or separate the columns with tabs)"
        )
    column = (named or scores)[0]
    values = [cell for _, cells in rows for cell in cells[column : column + 1]]
    counts_rows = len(rows) > 2 and values in (
        [str(n + first) for n in range(len(rows))] for first in (0, 1)
    )
    if words[2:] or named[1:] or (column < words[0] and not named and counts_rows):
        found = some_of(headings or rows[0].cells, 9)
        raise DataError(f"{name}: which of {found} are meant? {choose.capitalize()}")
    if width > 3:
        shown = [cell for c in (*words, column) for cell in (headings or rows[0].cells)[c : c + 1]]
        log.info(f"{name}: using the columns of {some_of(shown)}; `columns` chooses others")
    return words[0], words[1], column


def _ratings(table: Sequence[Row], first: int, second: int, column: int, name: str) -> Ratings:
    ratings, skipped = Ratings([], []), []
    last_numeric = max(_numeric_columns(table), default=column)
    for number, cells in table:
        if (
            cells[0].startswith("#")
            or len(cells) <= max(first, second, column)
            or not (_SCORE.fullmatch(cells[column]) and cells[first] and cells[second])
        ):
            skipped.append(Row(number, cells))
            continue
        if column == last_numeric and "".join(cells[column : column + 2]).isdigit():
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
    if len(_headed_words(cells)) == 4:
        return True
    if 2 * sum(map(_is_rated, below)) <= len(below) or not _is_rated(below[0]):
        return False
    numeric = _numeric_columns([Row(0, row) for row in below])
    return len(cells) > 2 and any(
        not _SCORE.fullmatch(cells[c])
        for c in numeric
        if c < len(cells) and c != 1 and (c or not _is_rated(cells))
    )


def _related_pairs(rows: Sequence[Row], name: str) -> RelatedPairs:
    if len(rows) > _MOST_RELATED_PAIRS:
        raise DataError(
            f"{name} has over {_MOST_RELATED_PAIRS:,} pairs of words and no scores; {IF_BILINGUAL}"
        )
    return RelatedPairs([(word, partners.split("/")) for _, (word, partners) in rows])


def read_test_set(path: StrPath, options: TableOptions) -> list[Section] | RelatedPairs | Ratings:
    """Analogy questions or similarity ratings, whichever the file holds."""
    columns = Columns(_fit, _are_headings, delimiters="\t;, |:")
    lines = read_lines(path, options.encoding, _LIMIT)
    if (
        len(lines) > 2
        and re.fullmatch(r"\d+ \d+", lines[0])
        and re.search(r" -?\d\.\d+ ?$", lines[1])
    ):
        raise DataError(
            f"{input_name(path)} is not a test set: it looks like vectors; check the order "
            "of the arguments"
        )
    table = Table(lines, input_name(path), columns, options)
    rows, chosen = list(table), len(options.chosen_columns)
    if chosen == 3:
        return _ratings(rows, 0, 1, 2, table.name)
    if len(four := _headed_words(table.headings)) == 4:
        rows = [
            Row(n, [cells[c] for c in four if c < len(cells)] if any(cells[1:]) else cells)
            for n, cells in rows
        ]
        return _sections([row for row in rows if any(row.cells)], table.name)
    rated = sum(_is_rated(cells) for _, cells in rows)
    has_sections = any(re.match(r":\s*\w", " ".join(c)) and not any(c[2:]) for _, c in rows)
    if rated and 2 * rated >= len(rows) and not has_sections and chosen != 4:
        return _ratings(rows, *_rating_columns(table, rows), table.name)
    if (
        len(rows) > 1
        and not has_sections
        and all(len(c) == 2 and all(c) and not _SCORE.fullmatch(c[1]) for _, c in rows)
    ):
        return _related_pairs(rows, table.name)
    return _sections([row for row in rows if any(row.cells)], table.name)
