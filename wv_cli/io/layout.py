"""How a delimited file is spelled, settled once from its first lines.

That is its delimiter and quotes, the titles above it, its header, and where the wanted columns
stand. Files of records and all other tables get their `Layout` here.
"""

from collections.abc import Sequence
from typing import NamedTuple

from wv_cli.io.columns import Columns
from wv_cli.io.dialect import Cells, Dialect
from wv_cli.io.fields import no_such_field
from wv_cli.io.header import has_digit, has_header, header_among, heading_key, is_like_the_rest
from wv_cli.io.table_sample import (
    EXCEL_HINT,
    MOST_TITLES,
    Sample,
    TableRow,
    is_comment,
    padded_cells,
    rows_among,
    trimmed,
)
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.wording import some_of
from wv_cli.settings.reading import SPACES, TableOptions

_SAMPLED_LINES = 1000
_SAMPLED_RECORDS = 50  # A corpus may be thousands of files, and its fields settle most of this.
_LINES_TO_FIND_A_RECURRENCE = 50_000


class Layout(NamedTuple):
    delimiter: str
    first_line: int  # the number of the first line of data, from 1
    headings: Cells  # stripped; empty without a header
    width: int  # the number of cells in the header, or else in the first row
    places: list[int]  # of the wanted columns, from 0; empty where every cell is wanted
    titles: Sequence[str] = ()  # the lines above the header, or above the first row
    quoted: bool = True

    @property
    def dialect(self) -> Dialect:
        return Dialect(self.delimiter, self.quoted)


def find_layout(lines: list[str], name: str, columns: Columns, options: TableOptions) -> Layout:
    """Return the layout of the file that opens with these lines, which have no line ends."""
    hint = EXCEL_HINT.fullmatch(lines[0]) if lines else None
    stated = options.separator or (hint[1] if hint else None)
    delimiters = [stated] if stated else list(columns.delimiters)
    if columns.fields:
        samples = [Sample(lines[:_SAMPLED_RECORDS], each, columns, options) for each in delimiters]
        return _layout_of_records(samples, name, columns, options)
    wanted = options.chosen_columns
    if wanted:
        # The declared shape is that of the chosen columns, and no longer that of the file.
        columns = columns._replace(fewest=max(len(wanted), 2), most=None, number_place=None)
    if names := [each for each in wanted if not each.isdecimal()]:
        columns = columns._replace(headers=[names])
    samples = [Sample(lines[:_SAMPLED_LINES], each, columns, options) for each in delimiters]
    return _layout_of_table(_best_divided(samples, columns), lines, name, columns, options)


def _place_of(wanted: str, cells: Cells, *, numbers_are_names: bool) -> int | None:
    """Find a column by its name, else by its name in any case, else by its number from 1."""
    if numbers_are_names or not wanted.isdecimal():
        for form in (str, str.casefold, heading_key):
            if form(wanted) in (known := list(map(form, cells))):
                return known.index(form(wanted))
    return int(wanted) - 1 if wanted.isdecimal() and 0 < int(wanted) <= len(cells) else None


def places_of(wanted: Sequence[str], cells: Cells, *, numbers_are_names: bool) -> list[int]:
    """Return the places of the wanted columns, or none unless the cells have them all."""
    found = (_place_of(each, cells, numbers_are_names=numbers_are_names) for each in wanted)
    places = [place for place in found if place is not None]
    return places if len(places) == len(wanted) else []


def _titles_above(sample: Sample, number: int) -> list[str]:
    above = sample.lines[: number - 1]
    return [line for line in above if line.strip(" \t;,#") and not EXCEL_HINT.fullmatch(line)]


def _row_with_fields(
    sample: Sample, rows: list[TableRow], columns: Columns, options: TableOptions
) -> TableRow | None:
    """Return the first row that has the fields. Only comments and narrower rows stand above it."""
    widest = 0
    for row in rows[:MOST_TITLES]:
        filled = sum(map(bool, row.cells))
        has_fields = places_of(
            columns.fields, row.cells, numbers_are_names=options.header is not False
        )
        if has_fields and (filled > widest or sample.delimiter == SPACES):
            return row
        if not is_comment(sample.line(row), columns):
            widest = max(widest, filled)
    return None


def _lacks_fields(samples: list[Sample], name: str, fields: Sequence[str]) -> DataError:
    rows = sorted(row for sample in samples for row in sample.rows[:MOST_TITLES] if row.cells[1:])
    found = next((row.cells for row in rows or samples[0].rows), [])
    absent = [each for each in fields if _place_of(each, found, numbers_are_names=True) is None]
    fix = "; where no row names the columns, give their numbers from 1, and `no_header`"
    return no_such_field(name, (absent or fields)[0], list(filter(None, found)), fix)


def _layout_of_records(
    samples: list[Sample], name: str, columns: Columns, options: TableOptions
) -> Layout:
    def delimiter_score(sample: Sample) -> int:
        """Return how many rows are as wide as the one that has the fields."""
        rows = [row for row in sample.rows if sample.delimiter in sample.line(row)]
        top = _row_with_fields(sample, rows, columns, options)
        return sum(len(row.cells) == len(top.cells) for row in rows) if top else 0

    sample, fields = max(samples, key=delimiter_score), columns.fields
    if (top := _row_with_fields(sample, sample.rows, columns, options)) is None:
        raise _lacks_fields(samples, name, fields)
    cells, is_headed = padded_cells(sample.line(top), sample.dialect, columns), options.header
    if is_headed is None and not (is_headed := bool(header_among(cells, [fields]))):
        raise DataError(
            f"{name}: a field is given by its number, so say by `header` or `no_header` "
            f"whether the first row ({some_of(top.cells)}) names the columns"
        )
    if is_headed and (twice := [field for field in fields if cells.count(field) > 1]):
        raise DataError(f"{name} has two columns '{twice[0]}'; give its number, and `header`")
    return Layout(
        sample.delimiter,
        first_line=top.number + is_headed,
        headings=cells if is_headed else [],
        width=len(cells),
        places=places_of(fields, cells, numbers_are_names=is_headed),
        titles=_titles_above(sample, top.number),
    )


def _best_divided(samples: list[Sample], columns: Columns) -> Sample:
    """Spaces would divide titles and names too, so they are the last resort."""
    for sample in samples:
        has_tabs_throughout = sample.delimiter == "\t" and all(row.cells[1:] for row in sample.rows)
        if columns.raw_tokens and has_tabs_throughout:  # A token may hold any other delimiter.
            return sample
    marked = [sample for sample in samples if sample.delimiter != SPACES]
    best = max(marked or samples, key=Sample.delimiter_score)
    spaced = next((sample for sample in samples if sample.delimiter == SPACES), best)
    is_headed, share, _ = best.delimiter_score()
    if not any(row.cells[1:] for row in best.rows) and not is_headed:
        return spaced
    if spaced.delimiter_score()[:2] <= (is_headed, share):
        return best
    # Where a file mixes tabs and spaces, and no name holds a space, both divide its cells.
    tabbed = [row.cells for row in best.body if row.cells[1:]] if best.delimiter == "\t" else []
    is_mixed = bool(tabbed) and all(cell and " " not in cell for row in tabbed for cell in row)
    return spaced if share < 0.5 or is_mixed else best


def _commented_header(sample: Sample, columns: Columns, options: TableOptions) -> TableRow | None:
    """Return the comment just above the rows, if it names their columns, as NumPy's does."""
    first, *below = sample.body
    above = [each for each in enumerate(sample.lines[: first.number - 1], 1) if each[1].strip()]
    if options.header is False or not above or sample.header:
        return None
    number, line = above[-1]
    cells = padded_cells(line.lstrip("#%/ "), sample.dialect, columns)
    if not is_comment(line, columns) or len(trimmed(cells)) != len(first.cells):
        return None
    is_the_given_one = options.header and is_like_the_rest(first.cells, [r.cells for r in below])
    is_header = is_the_given_one or columns.header_in(cells)
    return TableRow(number, cells) if is_header else None


def _is_headed(
    sample: Sample, lines: list[str], name: str, columns: Columns, options: TableOptions
) -> bool:
    first, *below = sample.body
    if not columns.has_header_option:
        below = []
    elif options.header is None and not (
        sample.header or is_like_the_rest(first.cells, [row.cells for row in below])
    ):
        further = lines[first.number : _LINES_TO_FIND_A_RECURRENCE]
        below = list(rows_among(further, first.number + 1, sample.dialect, columns))
    return has_header(
        first.cells,
        [row.cells for row in below],
        names=[sample.header] if sample.header else [],
        given=options.header,
        file_name=name,
    )


def _may_be_in_order(keys: list[str], columns: Columns) -> bool:
    """Return whether each column has a heading, and a known one is a number's only in its place."""
    is_of_a_number = {
        heading_key(each): place == columns.number_place
        for header in columns.headers
        for place, each in enumerate(header)
    }
    is_misplaced = any(
        is_of_a_number[key] != (place == columns.number_place)
        for place, key in enumerate(keys)
        if key in is_of_a_number
    )
    return all(keys) and len(keys) <= (columns.most or len(keys)) and not is_misplaced


def _documented_places(
    headings: Cells, rows: list[Cells], name: str, columns: Columns
) -> list[int]:
    """Return the places of the columns that the headings name, or none to take them in order."""
    keys = list(map(heading_key, trimmed(headings)))
    header = columns.header_in(trimmed(headings))
    places = [keys.index(heading_key(each)) for each in header]

    def may_hold_numbers(place: int) -> bool:
        cells = "".join(row[place] for row in rows if place < len(row))
        return bool(keys[place]) and (not cells or has_digit(cells))

    if not header:
        is_clear = columns.most is None or _may_be_in_order(keys, columns)
    elif columns.number_place == len(header):
        others = [n for n in range(len(keys)) if n not in places and may_hold_numbers(n)]
        is_clear = others in ([], [max(places) + 1])
        places += others
    else:
        is_clear = True
    if not is_clear:
        raise DataError(
            f"{name} has the columns {some_of(trimmed(headings), 20)}; choose those to read with "
            "`columns`"
        )
    return places


def _layout_of_table(
    sample: Sample, lines: list[str], name: str, columns: Columns, options: TableOptions
) -> Layout:
    quoted, wanted = sample.dialect.quoted, options.chosen_columns
    if not sample.body:
        return Layout(sample.delimiter, 1, [], 0, [], quoted=quoted)
    first = sample.body[0]
    commented = _commented_header(sample, columns, options)
    top = commented or TableRow(
        first.number, padded_cells(sample.line(first), sample.dialect, columns)
    )
    places = places_of(wanted, top.cells, numbers_are_names=False)
    if wanted and not places:
        raise DataError(
            f"{name} lacks the `columns` {','.join(wanted)}; its {len(top.cells)} are "
            f"{some_of(top.cells, 20)}"
        )
    is_headed = bool(commented) or _is_headed(sample, lines, name, columns, options)
    if is_headed and not wanted:
        rows = [row.cells for row in sample.body if row.number > top.number]
        places = _documented_places(top.cells, rows, name, columns)
    return Layout(
        sample.delimiter,
        first_line=top.number + is_headed,
        headings=top.cells if is_headed else [],
        width=len(top.cells),
        places=places,
        titles=_titles_above(sample, top.number),
        quoted=quoted,
    )
