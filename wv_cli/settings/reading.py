"""How tables and corpora are read."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.settings.declarations import declared, setting

# Every command that reads a corpus has the settings of these groups.
READING, LOGS, WORDS = "Reading the corpus", "Reading a log", "Making words"
DOCUMENTS = "What a document is"  # Only the commands that name these settings have them.
Joins = Sequence[Sequence[Sequence[str]]]  # for each pass, the pairs of words that it joins


TABLES = "Reading tables and lists"  # a group in the help
SPACES = " "  # as a delimiter: any run of spaces and tabs
LABEL_PREFIX = "__label__"  # marks a label among a line's tokens, as in fastText
LIST_SEPARATORS = (",", ";", "|")
DATE_ORDERS = ("dmy", "mdy", "ymd")
TIME_UNITS = ("s", "ms", "us", "ns")
NULLS_IN_DOUBT = ("NA", "NaN", "nan")  # Namibia and Min Nan, or missing values
_USUAL_NULLS = "NULL,\\N"
_PROSE = {"lowercase": True, "token_pattern": "words", "split_sentences": True}
_NEEDED = {
    "date_order": "order_by",
    "session_gap": "order_by",
    "time_unit": "session_gap",
}
_NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": SPACES}


def check_encoding(encoding: str) -> None:
    try:
        "".encode(encoding)
        b"a".decode(encoding, "ignore")
    except (LookupError, UnicodeError) as error:
        raise OptionError(
            f"`encoding` {encoding} is not a known text encoding; try latin-1, cp1252 or utf-16"
        ) from error


def with_prose(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return these settings over those that `prose` stands for."""
    return (_PROSE if given.get("prose") else {}) | dict(given)


def names_in(value: str | Sequence[str] | None) -> list[str]:
    """Return the values of a setting that may be repeated."""
    return [value] if isinstance(value, str) else list(value or ())


@dataclass(frozen=True)
class TableOptions:
    encoding: str = setting(
        "utf-8", TABLES, "Encoding of the input.", metavar="NAME", recorded=False
    )
    delimiter: str | None = setting(
        None,
        TABLES,
        "What separates the columns; or tab, or space.",
        metavar="TEXT",
        recorded=False,
    )
    header: bool | None = setting(
        None, TABLES, "Whether the first row names the columns.", recorded=False
    )
    columns: str | None = setting(
        None, TABLES, "Use these columns: names, or numbers from 1.", metavar="A,B", recorded=False
    )

    @staticmethod
    def among(given: Mapping[str, Any]) -> "TableOptions":
        """Return those of the given settings that are about tables, checked."""
        options = TableOptions(**{n: given[n] for n in declared(TableOptions) if n in given})
        options.check()
        return options

    @property
    def separator(self) -> str | None:
        return self.delimiter and _NAMED_DELIMITERS.get(self.delimiter, self.delimiter)

    @property
    def chosen_columns(self) -> list[str]:
        return [name.strip() for name in self.columns.split(",")] if self.columns else []

    def check(self) -> None:
        check_encoding(self.encoding)
        if self.delimiter is not None and not re.fullmatch('[^"\r\n\0]+', self.separator or ""):
            raise OptionError(
                f"`delimiter` must be tab, space, or characters that are no quote or line end, "
                f"not {self.delimiter!r}"
            )
        if self.columns is not None and not all(
            name.strip("0") for name in self.chosen_columns or [""]
        ):
            raise OptionError(f"`columns` takes names, or numbers from 1, not {self.columns!r}")


@dataclass(frozen=True)
class TextOptions(TableOptions):
    field: str | Sequence[str] | None = setting(
        None,
        READING,
        "Read this field of JSON, CSV, TSV or Parquet; . for a list on each line. May be repeated.",
        metavar="NAME",
        repeated=True,
        inherited=False,
    )
    lists: str | None = setting(
        None,
        READING,
        "What the strings in a field's lists are; or what separates the items in its string.",
        choices=("text", "items", *LIST_SEPARATORS),
        recorded=False,
    )
    group_by: str | Sequence[str] | None = setting(
        None,
        LOGS,
        "Records that share this field are a sentence, and each --field a token. May be repeated.",
        metavar="NAME",
        repeated=True,
        inherited=False,
    )
    order_by: str | Sequence[str] | None = setting(
        None,
        LOGS,
        "Order each group by this number, date or time. May be repeated.",
        metavar="NAME",
        repeated=True,
        inherited=False,
    )
    date_order: str | None = setting(
        None,
        LOGS,
        "How --order-by reads a date such as 1/10/2020.",
        choices=DATE_ORDERS,
        recorded=False,
    )
    session_gap: float | None = setting(
        None,
        LOGS,
        "With --order-by: a longer pause, in minutes, starts a new sequence.",
        metavar="MINUTES",
        range=(0, 1e15),
        inherited=False,
    )
    time_unit: str | None = setting(
        None,
        LOGS,
        "For --session-gap: the unit of times that are numbers.",
        choices=TIME_UNITS,
        shown="s",
        recorded=False,
    )
    shuffle: bool | None = setting(
        None,
        LOGS,
        "Whether to shuffle the records of a group that no --order-by tells apart.",
        shown="no",
        recorded=False,
    )
    nulls: str | None = setting(
        None,
        READING,
        "What stands for a missing value in CSV, besides the empty cell.",
        metavar="A,B",
        shown=_USUAL_NULLS,
        recorded=False,
    )
    quotes: bool | None = setting(
        None, READING, "Whether quotes enclose fields in TSV or CSV, or are text.", recorded=False
    )
    plain_text: bool = setting(
        False, READING, "Read the input as lines of text, whatever its name.", recorded=False
    )
    by_file: bool | None = setting(
        None, DOCUMENTS, "Each file is one document, and its path is its key.", recorded=False
    )
    folder_labels: bool = setting(
        False,
        DOCUMENTS,
        "For a classifier: a document's label is the name of its folder, and a text file is one.",
        recorded=False,
    )
    paragraphs: bool = setting(False, READING, "Only a blank line ends a sentence.", recorded=False)
    prose: bool = setting(
        False,
        WORDS,
        "For running text: --lowercase --token-pattern words --split-sentences.",
        recorded=False,
    )
    token_pattern: str | None = setting(
        None, WORDS, "Each match in a token is a word; for prose, give: words.", metavar="REGEX"
    )
    lowercase: bool = setting(False, WORDS, "Put words in lower case.")
    strip_punctuation: bool = setting(False, WORDS, "Remove punctuation from the edges of tokens.")
    split_sentences: bool = setting(
        False, WORDS, "End a window after a token that ends a sentence."
    )
    lemmatize: str | None = setting(
        None, WORDS, "Use dictionary forms: holds becomes hold.", metavar="LANG"
    )
    phrases: str | os.PathLike[str] | None = setting(
        None,
        WORDS,
        "Join what `wv phrases --save` learned, with its text options.",
        metavar="FILE",
        recorded=False,
    )
    joins: Joins | None = setting(None, None, "")  # what that file holds
    errors: str = setting(
        "strict",
        READING,
        "What to do with undecodable bytes; ignore also skips broken records.",
        choices=("strict", "replace", "ignore"),
        recorded=False,
    )
    temp_dir: str | os.PathLike[str] | None = setting(
        None,
        READING,
        "Where temporary files go (four bytes a token).",
        metavar="FOLDER",
        recorded=False,
    )
    pairs: bool = setting(
        False, TABLES, "The input is rows of word, context and perhaps count.", inherited=False
    )

    threads: int = setting(
        1,
        READING,
        "Threads to work with.",
        range=(1, 1024),
        shown="all usable cores",
        recorded=False,
    )

    @property
    def fields(self) -> list[str]:
        return names_in(self.field)

    @property
    def null_spellings(self) -> list[str]:
        listed = _USUAL_NULLS if self.nulls is None else self.nulls
        return ["", *map(str.strip, listed.split(","))]

    @property
    def reads_log(self) -> bool:
        """Whether records are gathered into sequences."""
        return bool(self.group_by or self.order_by)

    @property
    def reads_baskets(self) -> bool:
        return bool(self.delimiter and not self.field and not self.pairs)

    @property
    def reads_items(self) -> bool:
        """Whether the options declare that the tokens are items, and no words."""
        return self.reads_log or self.reads_baskets or self.lists not in (None, "text")

    def _conflicts(self) -> Iterator[str]:
        if self.pairs:
            for name in ("field", "paragraphs", "token_pattern", "phrases"):
                if getattr(self, name):
                    yield f"`{name}` means nothing with `pairs`"
        elif self.header is not None and not (self.field or self.delimiter):
            yield "`header` means nothing without `field`, `delimiter` or `pairs`"
        for name in ("field", "delimiter", "pairs"):
            if self.plain_text and getattr(self, name):
                yield f"`plain_text` reads lines of text, so it cannot be had with `{name}`"
        for name in ("nulls", "quotes"):
            if getattr(self, name) is not None and not (self.field or self.reads_baskets):
                yield f"`{name}` is for records and baskets, which `field` or `delimiter` reads"
        for name in ("group_by", "order_by"):
            if getattr(self, name) is not None and not self.field:
                yield f"`{name}` needs `field`, to name the items of each sequence"
        for name, needed in _NEEDED.items():
            if getattr(self, name) is not None and getattr(self, needed) is None:
                yield f"`{name}` means nothing without `{needed}`"
        if self.lists not in (None, "items") and not self.field:
            yield "`lists` means nothing without `field`"
        if self.shuffle is not None and not self.reads_log:
            yield "`shuffle` means nothing without `group_by` or `order_by`"
        if self.lists and self.reads_log and self.lists not in LIST_SEPARATORS:
            yield f"`lists` {self.lists} means nothing with `group_by` or `order_by`"
        if self.by_file and self.reads_log:
            yield "`by_file` cannot be had with `group_by` or `order_by`, which join the files"
        if self.paragraphs and (self.reads_log or self.reads_baskets):
            yield "`paragraphs` means nothing for baskets and groups"
        for name in ("field", "group_by", "order_by", "token_pattern"):
            if "" in names_in(getattr(self, name)):
                yield f"`{name}` is empty"

    def check(self) -> None:
        super().check()
        if problem := next(self._conflicts(), None):
            raise OptionError(problem)
        if self.temp_dir is not None and not os.path.isdir(self.temp_dir):
            raise DataError(f"`temp_dir` {self.temp_dir} is not a folder; create it first")
