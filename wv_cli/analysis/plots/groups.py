"""The file that colours a plot: a word and its group on each line."""

from wv_cli.base.delimited import SPACES, Cells, Columns, Table, TableOptions
from wv_cli.base.errors import DataError
from wv_cli.base.inputs import input_name, read_lines

_WORD_HEADINGS = {"word", "words", "term", "token"}
_GROUP_HEADINGS = {"group", "groups", "category", "class", "cluster", "label"}
_FIX = "put a word and its group on each line, separated by a tab, a comma or a semicolon"


def _headed(cells: Cells) -> list[int]:
    """The places of the word and group columns, if these cells head both."""
    word, group = (
        [place for place, cell in enumerate(cells) if cell.lower() in headings]
        for headings in (_WORD_HEADINGS, _GROUP_HEADINGS)
    )
    return [word[0], group[0]] if word and group else []


_COLUMNS = Columns(lambda cells: sum(map(bool, cells)) > 1, lambda cells, _: bool(_headed(cells)))


def read_groups(path: str, options: TableOptions) -> dict[str, str]:
    """Each word's group, in the file's order."""
    groups: dict[str, str] = {}
    table = Table(read_lines(path, options.encoding), input_name(path), _COLUMNS, options)
    for row in table:
        cells = row.cells
        if table.delimiter == SPACES and len(table.headings) < 3:  # a group's name may hold some
            cells = [cells[0], " ".join(cells[1:])]
        if _headed(table.headings):
            cells = [cells[place] for place in _headed(table.headings) if place < len(cells)]
        if len(filled := list(filter(None, cells))) != 2:
            raise table.error(
                row,
                f"'{' '.join(filled)[:60]}' is not one word and one group; {_FIX}, "
                "or choose the two with `columns`",
            )
        word, group = filled
        if groups.setdefault(word, group) != group:
            raise table.error(
                row,
                f"'{word}' is in the groups '{groups[word]}' and '{group}'; "
                "give each word one group, with the word first on its line",
            )
    if not groups:
        raise DataError(f"{table.name} holds no groups; {_FIX}")
    return groups
