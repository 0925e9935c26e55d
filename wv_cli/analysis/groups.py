"""The file that colours a plot: a word and its group on each line."""

import csv
import re

from wv_cli.base.errors import DataError
from wv_cli.base.sources import read_lines, source_name

_WORD_HEADINGS = {"word", "words", "term", "token"}
_GROUP_HEADINGS = {"group", "groups", "category", "class", "cluster", "label"}
_FIX = "put a word and its group on each line, parted by a tab, a comma or a semicolon"


def _table(path: str, encoding: str) -> dict[int, list[str]]:
    """The cells of each line that has any, by line number."""
    lines = {
        number: line
        for number, line in enumerate(read_lines(path, encoding), 1)
        if line.strip() and not line.startswith("# ") and not re.fullmatch("sep=.", line)
    }
    uses = {mark: sum(mark in line for line in lines.values()) for mark in "\t;,"}
    delimiter = max(uses, key=uses.__getitem__)
    if 2 * uses[delimiter] < len(lines):  # typed with spaces
        return {number: line.strip().split(maxsplit=1) for number, line in lines.items()}
    table = {}
    for number, line in lines.items():
        try:
            quoted = line.count('"') % 2 == 0  # a lone quotation mark is a word
            reader = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
            cells = next(reader) if quoted else line.split(delimiter)
        except csv.Error as error:
            raise DataError(f"{source_name(path)}, line {number}: {error}; {_FIX}") from error
        if any(cell.strip() for cell in cells):
            table[number] = [cell.strip() for cell in cells]
    return table


def _below_headings(table: dict[int, list[str]]) -> dict[int, list[str]]:
    """The word and group columns of the rows under a row of headings, if the table has one."""
    for start, cells in table.items():
        word, group = (
            [column for column, cell in enumerate(cells) if cell.lower() in headings]
            for headings in (_WORD_HEADINGS, _GROUP_HEADINGS)
        )
        if word and group:
            return {
                number: [row[column] for column in (word[0], group[0]) if column < len(row)]
                for number, row in table.items()
                if number > start and row != cells
            }
        if sum(map(bool, cells)) > 1:  # past any title
            break
    return table


def read_groups(path: str, encoding: str) -> dict[str, str]:
    """Each word's group, in the file's order."""
    groups: dict[str, str] = {}
    for number, cells in _below_headings(_table(path, encoding)).items():
        place = f"{source_name(path)}, line {number}"
        filled = [cell for cell in cells if cell]
        if len(filled) != 2:
            raise DataError(
                f"{place}: '{' '.join(filled)[:60]}' is not one word and one group; {_FIX}, "
                "or head the two columns 'word' and 'group'"
            )
        word, group = filled
        if groups.setdefault(word, group) != group:
            raise DataError(
                f"{place}: '{word}' is in the groups '{groups[word]}' and '{group}'; "
                "give each word one group, with the word first on its line"
            )
    if not groups:
        raise DataError(f"{source_name(path)} holds no groups; {_FIX}")
    return groups
