"""Telling records and markup from plain text, by the start of a file.

What is found here is refused, so each rule asks for more than prose or code shows by chance.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import islice, pairwise

from wv_cli.io.dialect import Cells
from wv_cli.io.records.delimited import NUMBER
from wv_cli.io.records.json_records import LISTS_REMEDY
from wv_cli.settings.reading import LABEL_PREFIX, TextOptions

_SAMPLED_CHARACTERS = 1 << 16
_SAMPLED_ROWS = 20, 1000  # a few rule most files out, and many confirm the rest
_MOST = 0.8  # of the rows; titles and notes may stand among them
_LONGEST_ITEM = 3  # words in the average field of a basket
_LONGEST_SEGMENTED = 8  # characters in the average token
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
# Most files are settled by one search near their start; a folder may hold a million of them.
_MARKUP = re.compile(r"(.{1,200}\n){0,2}\s*[\[{<]")
_DELIMITED = re.compile(r'[\t|]|::\w|[,;](?:[^\s"]|"\w| \w+\n)')
_LABELLED = re.compile(rf"\s*(.*[ \t])?{LABEL_PREFIX}")
_KEY = r'"[^"\n]*"\s*:'
_JSON_FILE = re.compile(rf"\s*(\[\s*\{{|\{{\s*\n)\s*{_KEY}")
_JSON_LINE = re.compile(rf"\s*\{{\s*{_KEY}.*\}},?\s*")
_DICT_FILE = re.compile(r"\s*\[\s*\{\s*'[^'\n]*':")
_DICT_LINE = re.compile(r"\s*\{u?'[^']*':.*\},?\s*")
_LIST_FILE = re.compile(r"""\s*\[(\s*\[\s*|\n\s*)("[^"\n]*"|'[^'\n]*')\s*[,\]]""")
_LIST_LINE = re.compile(r"""\s*\[+ ?(u?["'].*["']|\d+,.*\d|) ?\]+,?\s*""")
_CONLL = re.compile(r"^1(?=.*\t_)(\t[^\t\n]+){9}\n(\d+-\d+\t.*\n)?2\t", re.MULTILINE)
_XML_FILE = re.compile(r"\s*<(\?xml |!doctype html|html[ >])", re.IGNORECASE)
_XML_LINE = re.compile(r"\s*(?=<[\w/!])(.*</(?!s>)[\w:]+>|<[\w:!-]+ [^<>]*>)")
_NAME = re.compile(r"([^\W\d][\w.:-]*)?")
_TIME = re.compile(r"1?\d{9}(\d{3}|\.\d+)?|\d{1,4}([-/])\d\d?\2\d{1,4}(T\S+)?")
_RATING = re.compile(r"\d(\.\d+)?|10")
_PRONOUN = re.compile(r" (i|you|he|she|it|we|they)\b|\b(i|you|he|she|it|we|they) ")


def _rows(text: str, delimiter: str, most: int) -> list[Cells]:
    if delimiter in ("\t", "::"):  # much TSV has stray quotes, and MovieLens has none
        return [line.split(delimiter) for line in text.split("\n", most)[:most] if line.strip()]
    reader = csv.reader(io.StringIO(text), delimiter=delimiter)
    rows: list[Cells] = []
    with suppress(csv.Error):
        rows.extend(islice((row for row in reader if "".join(row).strip()), most))
    return rows


def _has_fields(row: Cells, delimiter: str) -> bool:
    """Whether the delimiter stands where prose, code and tagged words would not have it."""
    if delimiter == "\t":  # which may just separate tokens, or indent them
        filled = [cell.strip() for cell in row if cell.strip()]
        return len(filled) > 1 and any(" " in cell for cell in filled)
    line = delimiter.join(row)
    has_spaces = len(tokens := line.split()) > 1
    is_tagged = has_spaces and len({token.count(delimiter) for token in tokens}) == 1  # a|DET b|N
    is_code = any(row[0].count(opens) > row[0].count(shuts) for opens, shuts in ("()", "[]", "{}"))
    return not (is_tagged or is_code or "\t" in line or row[0].strip() != row[0]) and any(
        right[:1].strip() and not (has_spaces and left[-1:].isdigit() and right[0].isdigit())
        for left, right in pairwise(row)
    )


def _is_talk(rows: list[Cells]) -> bool:
    """Typed without a space after its commas: it has pronouns, or few commas and no repeats."""
    distinct = set(map(tuple, rows))
    cells = [cell for row in distinct for cell in row]
    if 4 * sum(any(map(_PRONOUN.search, row)) for row in distinct) >= len(distinct):
        return True
    return len(set(cells)) == len(cells) and 2 * sum(len(r) > 1 for r in distinct) <= len(distinct)


def _is_log(rows: list[Cells]) -> bool:
    """One column holds times or ratings. In walks, every column holds the same kind of token."""
    columns = [set(map(str.strip, each)) for each in zip(*rows, strict=True)]
    times = [sum(bool(_TIME.fullmatch(cell)) for cell in each) / len(each) for each in columns]
    has_ratings = (
        len(columns) == 3
        and all(map(_RATING.fullmatch, columns[2]))
        and len(columns[1]) >= max(2 * len(columns[2]), 10)
    )
    return len(rows) > 2 and ((max(times) == 1 and min(times) == 0) or has_ratings)


def _are_baskets(rows: list[Cells], delimiter: str) -> bool:
    """Rows of any length, of short fields. Walks, whose names may hold commas, have one length."""
    if 2 * sum(len(row) > 1 for row in rows) < len(rows) or _is_talk(rows):
        return False
    lengths = [len(delimiter.join(row).split()) for row in rows]
    words = sum(len(cell.split()) for row in rows for cell in row)
    if words > _LONGEST_ITEM * sum(map(len, rows)) or min(lengths) == max(lengths) > _LONGEST_ITEM:
        return False
    several = [row for row, n in zip(rows, lengths, strict=True) if row[1:] or n > _LONGEST_ITEM]
    fielded = sum(_has_fields(row, delimiter) for row in several)
    return fielded >= max(_MOST * len(several), len(rows) / 2, 3)


def _are_tabbed_names(rows: list[Cells]) -> bool:
    """As `wv split` writes sessions. Unlike pieces of prose, names are short, titles, or recur."""
    distinct = set(map(tuple, rows))
    several = sum(len(row) > 1 and all(map(str.strip, row)) for row in distinct)
    cells = [cell.strip() for row in distinct for cell in row]
    spaced = [cell for cell in cells if " " in cell]
    if several < max(len(distinct) / 4, 3) or 20 * len(spaced) < len(cells):
        return False
    if 4 * sum(bool(cell[-1] in ".!?,;:" or _PRONOUN.search(cell)) for cell in spaced) > len(
        spaced
    ):
        return False
    words = [word for cell in spaced for word in cell.split()]
    return (
        len(words) <= _LONGEST_ITEM * len(spaced)
        or 2 * sum(word[0].isupper() for word in words) > len(words)
        or len(set(spaced)) < _MOST * len(spaced)
    )


def are_piped_lists(values: list[str]) -> bool:
    """Whether a field's strings are such as `milk|rye bread`."""
    rows = [value.split("|") for value in values[: _SAMPLED_ROWS[1]] if value]
    return bool(rows) and _are_baskets(rows, "|")


def _is_table(rows: list[Cells], delimiter: str) -> bool:
    if len(rows) < 2:
        return False
    width, count = Counter(map(len, rows)).most_common(1)[0]
    if width == 1 or count < _MOST * len(rows):
        return delimiter != "\t" and _are_baskets(rows, delimiter)
    top, *body = (row for row in rows if len(row) == width)
    is_named = all(_NAME.fullmatch(cell.strip()) for cell in top)
    columns = zip(*(row for row in body if row != top), strict=True)
    has_numbers = any(all(NUMBER.fullmatch(cell.strip()) for cell in each) for each in columns)
    if (is_named and has_numbers) or (delimiter == "\t" and _is_log([top, *body])):
        return True
    fielded = sum(_has_fields(row, delimiter) for row in body)
    needed = 0.5 if is_named and delimiter == "\t" else _MOST
    return fielded >= needed * len(body) and (is_named or has_numbers or fielded > 1)


def _most_lines(block: str, fit: Callable[[str], object]) -> bool:
    lines = list(filter(str.strip, block.split("\n", _SAMPLED_ROWS[1])[: _SAMPLED_ROWS[1]]))
    ends = (line if len(line) < 2000 else line[:1000] + line[-1000:] for line in lines)
    return 3 * sum(bool(fit(line)) for line in ends) >= 2 * len(lines)


def _is_unspaced(text: str) -> bool:
    if text.isascii() or not _UNSPACED.search(text, 0, 1000):
        return False
    count = len(_UNSPACED.findall(text))
    is_enough = count > 500 or text.count("\n") > 2  # a line or two may be of any language
    return is_enough and count > _LONGEST_SEGMENTED * len(text.split())


def lacks_spaces(block: str, options: TextOptions) -> str | None:
    """As `what_else`, for the text of a field too."""
    if options.token_pattern in (None, "words") and _is_unspaced(block[:_SAMPLED_CHARACTERS]):
        return "text without spaces between its words; run it through a segmenter such as jieba"
    return None


def what_records(block: str, *, baskets: bool = False) -> str | None:
    """What the file that starts with `block` is, and the remedy; None if it has no structure."""
    text = block[:_SAMPLED_CHARACTERS]
    if _LABELLED.match(text):  # fastText's lines, which may have a tab
        return None
    if _MARKUP.match(text):
        is_one_long_record = text.startswith('{"') and block != text and "\n" not in text
        if _JSON_FILE.match(text) or is_one_long_record or _most_lines(block, _JSON_LINE.fullmatch):
            return "JSON; name the field of text with `field`"
        if _DICT_FILE.match(text) or _most_lines(block, _DICT_LINE.fullmatch):
            return "printed Python dicts; write them with json.dumps, and give `field`"
        if _LIST_FILE.match(text) or _most_lines(block, _LIST_LINE.fullmatch):
            return f"lists of tokens; {LISTS_REMEDY}"
        if _XML_FILE.match(text) or _most_lines(block, _XML_LINE.match):
            return "XML or HTML; extract its text"
    if "\t_" in text and _CONLL.search(text):
        return (
            "CoNLL-U; put each sentence on a line, as by "
            r"""awk -F'\t' '$1 ~ /^[0-9]+$/ {printf "%s ", $2} !NF {print ""}'"""
        )
    for delimiter in (",", "\t", ";", "|", "::") if _DELIMITED.search(text, 0, 1000) else ():
        if delimiter in text and all(
            _is_table(_rows(text, delimiter, most), delimiter) for most in _SAMPLED_ROWS
        ):
            named = "tab" if delimiter == "\t" else f"'{delimiter}'"
            or_else = baskets * (
                ", or that of a log's items with `field` and of its sessions with `group_by`, "
                f"or read each row as a basket with `delimiter` {named}"
            )
            return f"a table; name the column of text with `field`{or_else}"
    if baskets and "\t" in text and _are_tabbed_names(_rows(text, "\t", _SAMPLED_ROWS[1])):
        return "names with tabs between them; keep their spaces with `delimiter` tab"
    return None


def what_else(block: str, options: TextOptions) -> str | None:
    """As `what_records`, for a corpus of words; None for plain text."""
    if block.startswith(LABEL_PREFIX):  # in any script
        return None
    return what_records(block, baskets=True) or lacks_spaces(block, options)
