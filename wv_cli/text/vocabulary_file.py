"""Reading `word count` rows, as `wv vocab` and the original programs write them."""

import re

import numpy as np

from wv_cli.base.errors import DataError
from wv_cli.base.sources import StrPath, open_bytes, read_lines, source_name
from wv_cli.base.words import word_text
from wv_cli.text.options import TextOptions
from wv_cli.text.word_table import WordTable

_LARGEST_COUNT = 2**62
_ROW = re.compile(r"[ \t]*([^ \t]+)[ \t]+([0-9]{1,30})[ \t]*")
_SPREADSHEET_ROW = re.compile(r'(?:"((?:[^"]|"")+)"|([^ \t]+?))[,;]"?([0-9]{1,30})"?[,; ]*')
_HEADER = re.compile(r'"?\w+"?[ \t,;]+"?(count|freq|frequency|n)s?"?[ \t,;]*', re.IGNORECASE)


def _lines(path: StrPath, options: TextOptions) -> list[str]:
    if not options.original_tokens:
        return read_lines(path)  # always UTF-8, as `wv vocab` writes it, whatever the corpus is in
    with open_bytes(path) as stream:
        return word_text(stream.read().replace(b"\r", b"")).split("\n")


def _parse(line: str) -> tuple[str, int] | None:
    if row := _ROW.fullmatch(line):
        return row[1], int(row[2])
    if row := _SPREADSHEET_ROW.fullmatch(line):
        return row[2] or row[1].replace('""', '"'), int(row[3])
    return None


def read_vocabulary_file(path: StrPath, options: TextOptions) -> WordTable:
    """The file's words, in NFC. The counts of a repeated word are added."""
    words, counts = [], []
    for number, line in enumerate(_lines(path, options), 1):
        if row := _parse(line):
            words.append(row[0] if options.original_tokens else TextOptions().form.apply(row[0]))
            counts.append(row[1])
        elif line.strip(" \t,;") and (words or not _HEADER.fullmatch(line)):
            raise DataError(
                f"{source_name(path)}, line {number}: expected a word and a whole count, found "
                f"{line[:60]!r}; make the file with `wv vocab`"
            )
    if sum(counts) > _LARGEST_COUNT:
        raise DataError(f"the counts in {source_name(path)} add up to over 2^62; scale them down")
    table = WordTable()
    table.add(words, np.array(counts, np.int64))
    return table
