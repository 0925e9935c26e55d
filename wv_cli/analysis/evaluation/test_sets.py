"""Reading analogy questions and word-similarity ratings, as published or from a spreadsheet."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

from wv_cli.io.columns import Columns
from wv_cli.io.decoding import Limit, read_lines
from wv_cli.io.dialect import Cells
from wv_cli.io.numbers import holds_number, number_in
from wv_cli.io.paths import StrPath, input_name
from wv_cli.io.table import Table
from wv_cli.io.table_sample import TableRow
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import some_of
from wv_cli.settings.reading import TableOptions

_PAIR = ("word1", "word2")
_COLUMNS = Columns(
    headers=[
        (*_PAIR, "word3", "word4"),
        (*_PAIR, "word3", "target"),
        # The first two are those of WordSim-353 and SimLex-999.
        *((*_PAIR, score) for score in ("Human (mean)", "SimLex999", "score", "similarity")),
        _PAIR,
    ],
    number_place=2,
    delimiters="\t;, |:",
)
# A question or a rating may start with the word ":" too, as in `:) smile 7`.
_SECTION = re.compile(r":(?:$| +[^\t;]*|\w[^\t;,]*)")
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


def _report_skipped(skipped: Sequence[TableRow], kept: int, name: str) -> None:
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


def _section_name(line: str) -> str | None:
    text = line.strip(' \t,;"')
    if not _SECTION.fullmatch(text):
        return None
    words = text.split()
    is_row = words[0] != ":" and (len(words) == 4 or (len(words) == 3 and holds_number(words[2])))
    return None if is_row else " ".join(words)[1:].strip()


def _sections(rows: Sequence[TableRow], names: dict[int, str], name: str) -> list[Section]:
    """`names` are those of the sections, by the numbers of the lines that open them."""
    sections, starts = [Section(each, []) for each in ["", *names.values()]], list(names)
    skipped = []
    for number, cells in rows:
        words = [cell for cell in cells if cell]
        if len(words) == 1:
            words = words[0].split()
        if len(words) != 4 or words[0].startswith("#"):
            skipped.append(TableRow(number, words))
        else:
            sections[bisect(starts, number)].questions.append(words)
    _report_skipped(skipped, sum(len(section.questions) for section in sections), name)
    return sections if sections[0].questions else sections[1:]


def _numeric_columns(rows: Sequence[TableRow]) -> list[int]:
    numbers = Counter(c for _, cells in rows for c, cell in enumerate(cells) if holds_number(cell))
    return sorted(c for c, count in numbers.items() if 2 * count >= max(numbers.values()))


def _most_varied(rows: Sequence[TableRow], columns: list[int]) -> list[int]:
    """Return the columns of text, less any that hold few values, as parts of speech do."""
    sizes = {c: len({cell for _, cells in rows for cell in cells[c : c + 1]}) for c in columns}
    second = sorted(sizes.values())[-2]
    return [column for column in columns if 2 * sizes[column] > second]


def _rating_columns(table: Table, rows: Sequence[TableRow], width: int) -> tuple[int, int, int]:
    """Return the places of the two words and the score, in a table that does not name them."""
    name, numeric = table.name, _numeric_columns(rows)
    words = [column for column in range(width) if column not in numeric]
    words = _most_varied(rows, words) if words[2:] else words
    if len(words) < 2 and len(table.headings) == width == 3 and table.headings[0]:
        words = [0, 1]  # The items have numbers for names.
    scores = [column for column in numeric if column not in words]
    scores = [column for column in scores if column > max(words[:2], default=0)] or scores
    choose = "choose the two words and the score with `columns`"
    if len(words) < 2 and len(scores) > 3:
        raise DataError(
            f"{name} is not a test set: it looks like vectors; check the order of the arguments"
        )
    if len(words) < 2 or len(scores) != 1:
        raise DataError(
            f"{name} has {len(numeric)} columns of numbers; {choose} (and if its commas are "
            "decimal commas, quote them or separate the columns with tabs)"
        )
    [column] = scores
    values = [cell for _, cells in rows for cell in cells[column : column + 1]]
    counts_rows = len(rows) > 2 and values in (
        [str(n + first) for n in range(len(rows))] for first in (0, 1)
    )
    if words[2:] or (column < words[0] and counts_rows):
        found = some_of(table.headings or rows[0].cells, 9)
        raise DataError(f"{name}: which of {found} are meant? {choose.capitalize()}")
    if width > 3:
        first = table.headings or rows[0].cells
        shown = [cell for c in (*words, column) for cell in first[c : c + 1]]
        log.info(f"{name}: using the columns of {some_of(shown)}; `columns` chooses others")
    return words[0], words[1], column


def _ratings(table: Table, rows: Sequence[TableRow]) -> Ratings:
    ratings, skipped = Ratings([], []), []
    if len(table.layout.places) == 3:
        width, (first, second, column) = 3, (0, 1, 2)
    else:
        width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
        first, second, column = _rating_columns(table, rows, width)
    widest = max(width, len(table.headings))
    for number, cells in rows:
        if len(cells) > widest and column == width - 1 and "".join(cells[column:]).isdigit():
            _check_not_split(cells[column:], number, table.name)
        if (
            cells[0].startswith("#")
            or not max(first, second, column) < len(cells) <= widest
            or not (holds_number(cells[column]) and cells[first] and cells[second])
        ):
            skipped.append(TableRow(number, cells))
            continue
        ratings.pairs.append((cells[first], cells[second]))
        ratings.scores.append(number_in(cells[column]))
    _report_skipped(skipped, len(ratings.pairs), table.name)
    return ratings


def _check_not_split(cells: Sequence[str], number: int, name: str) -> None:
    if len(cells) > 1 and cells[1]:
        raise DataError(
            f"{name}, line {number}: the score may be {cells[0]} or {cells[0]},{cells[1]}; quote "
            "decimal commas, or separate the columns with tabs"
        )


def _is_rated(cells: Cells) -> bool:
    return len(cells) > 2 and any(map(holds_number, cells))


def _related_pairs(rows: Sequence[TableRow], name: str) -> RelatedPairs:
    if len(rows) > _MOST_RELATED_PAIRS:
        raise DataError(
            f"{name} has over {_MOST_RELATED_PAIRS:,} pairs of words and no scores; {IF_BILINGUAL}"
        )
    return RelatedPairs([(word, partners.split("/")) for _, (word, partners) in rows])


def read_test_set(path: StrPath, options: TableOptions) -> list[Section] | RelatedPairs | Ratings:
    """Return analogy questions or similarity ratings, whichever the file holds."""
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
    found = enumerate(map(_section_name, lines), 1)
    sections = {number: section for number, section in found if section is not None}
    for number in sections:
        lines[number - 1] = "# "  # The table passes over a comment.
    # Sections show that a file holds questions, so nothing is asked about its first row.
    columns = _COLUMNS._replace(has_header_option=not sections)
    table = Table(lines, input_name(path), columns, options)
    if sections and not table.headings and (first := min(sections)) < table.first_line:
        rows = list(table.rows(lines[first:], first + 1))  # No title stands inside a section.
    else:
        rows = list(table)
    chosen = len(table.layout.places)
    if chosen == 3:
        return _ratings(table, rows)
    if not sections and chosen != 4:
        if (rated := sum(_is_rated(cells) for _, cells in rows)) and 2 * rated >= len(rows):
            return _ratings(table, rows)
        if len(rows) > 1 and all(
            len(c) == 2 and all(c) and not holds_number(c[1]) for _, c in rows
        ):
            return _related_pairs(rows, table.name)
    return _sections(rows, sections, table.name)
