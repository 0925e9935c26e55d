"""Telling records and markup from plain text, by the start of a file.

What is found here is refused, so each rule asks for more than prose or code shows by chance.
"""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice, pairwise

from wv_cli.io.dialect import Cells

_SAMPLED_CHARACTERS, _SAMPLED_ROWS = 1 << 16, 50
_MOST = 0.8  # of the rows; titles and notes may stand among them
_LONGEST_ITEM = 3  # words in the average field of a basket
_LONGEST_SEGMENTED = 8  # characters in the average token
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
# Without one of these near its start a file is plain, and a folder may hold a million files.
_SUSPECT = re.compile(r'[\t|{<\[]|\d::|[,;](?:[^\s"]|"\w| \w+\n)')
_KEY = r'"[^"\n]*"\s*:'
_JSON_FILE = re.compile(rf"\s*(\[\s*\{{|\{{\s*\n)\s*{_KEY}")
_JSON_LINE = re.compile(rf'\s*(\{{\s*{_KEY}.*\}}|\[\s*"[^"]*"\s*,\s*".*"\s*\]),?\s*')
_XML_FILE = re.compile(r"\s*<(\?xml |!doctype html|html[ >])", re.IGNORECASE)
_XML_LINE = re.compile(r"\s*(?=<[\w/!])(.*</(?!s>)[\w:]+>|<[\w:!-]+ [^<>]*>)")
_NAME = re.compile(r"([^\W\d][\w.:-]*)?")
_NUMBER = re.compile(r"[-+]?\d[\d.:/-]*")


def _rows(text: str, delimiter: str) -> list[Cells]:
    if delimiter == "\t":  # much TSV has stray quotes
        text = text.replace('"', "'")
    if delimiter == "::":  # as in MovieLens
        return [line.split("::") for line in text.split("\n", _SAMPLED_ROWS)[:-1] if line]
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True)
    rows: list[Cells] = []
    with suppress(csv.Error):  # the sample may end within quotes
        rows.extend(islice((row for row in reader if "".join(row).strip()), _SAMPLED_ROWS))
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
    return not (is_tagged or is_code or "\t" in line) and any(
        right[:1].strip() and not (has_spaces and left[-1:].isdigit() and right[0].isdigit())
        for left, right in pairwise(row)
    )


def _are_baskets(rows: list[Cells], delimiter: str) -> bool:
    """Rows of any length, of short fields. Walks, whose names may hold commas, have one length."""
    lengths = [len(delimiter.join(row).split()) for row in rows]
    words = sum(len(cell.split()) for row in rows for cell in row)
    if words > _LONGEST_ITEM * sum(map(len, rows)) or min(lengths) == max(lengths) > _LONGEST_ITEM:
        return False
    several = [row for row, n in zip(rows, lengths, strict=True) if row[1:] or n > _LONGEST_ITEM]
    fielded = sum(_has_fields(row, delimiter) for row in several)
    return fielded >= max(_MOST * len(several), len(rows) / 2, 3)


def _is_table(text: str, delimiter: str) -> bool:
    if len(rows := _rows(text, delimiter)) < 2:
        return False
    width, count = Counter(map(len, rows)).most_common(1)[0]
    if width == 1 or count < _MOST * len(rows):
        return delimiter != "\t" and _are_baskets(rows, delimiter)
    top, *body = (row for row in rows if len(row) == width)
    is_named = all(_NAME.fullmatch(cell.strip()) for cell in top)
    columns = zip(*(row for row in body if row != top), strict=True)
    has_numbers = any(all(_NUMBER.fullmatch(cell.strip()) for cell in each) for each in columns)
    if is_named and has_numbers:
        return True
    fielded = sum(_has_fields(row, delimiter) for row in body)
    needed = 0.5 if is_named and delimiter == "\t" else _MOST
    return fielded >= needed * len(body) and (is_named or has_numbers or fielded > 1)


def what_else(block: str, *, is_segmented: bool = False) -> str | None:
    """What the file that starts with `block` is, and the remedy; None for plain text."""
    text = block[:_SAMPLED_CHARACTERS]
    if text.startswith("__label__"):  # fastText's lines, which may have a tab and any script
        return None
    if _SUSPECT.search(text, 0, 1000):
        lines = list(islice(filter(str.strip, io.StringIO(block)), _SAMPLED_ROWS))
        lines = [line if len(line) < 2000 else line[:1000] + line[-1000:] for line in lines]

        def most_are(fits: list[object]) -> bool:
            return 3 * sum(map(bool, fits)) >= 2 * len(lines) > 0

        is_one_long_record = len(lines) == 1 and len(block) > len(text) and text.startswith('{"')
        if (
            _JSON_FILE.match(text)
            or is_one_long_record
            or most_are([*map(_JSON_LINE.fullmatch, lines)])
        ):
            return "JSON; name the field of text with `field`"
        if _XML_FILE.match(text) or most_are([*map(_XML_LINE.match, lines)]):
            return "XML or HTML; extract its text"
        for delimiter in (",", "\t", ";", "|", "::"):
            if delimiter in text and _is_table(text, delimiter):
                named = "tab" if delimiter == "\t" else f"'{delimiter}'"
                return (
                    "a table; name the column of text with `field`, or read each row as a basket "
                    f"with `delimiter` {named}"
                )
    may_be_unspaced = not (is_segmented or text.isascii()) and _UNSPACED.search(text, 0, 1000)
    if may_be_unspaced and len(_UNSPACED.findall(text)) > _LONGEST_SEGMENTED * len(text.split()):
        return "text without spaces between its words; run it through a segmenter such as jieba"
    return None
