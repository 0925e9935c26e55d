"""How tables and corpora are read."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.settings.declarations import setting

# Every command that reads a corpus has the settings of both groups.
READING, WORDS = "Reading the corpus", "Making words"
Joins = Sequence[Sequence[Sequence[str]]]  # for each pass, the pairs of words that it joins


TABLES = "Reading tables and lists"  # a group in the help
SPACES = " "  # as a delimiter: any run of spaces and tabs
LABEL_PREFIX = "__label__"  # marks a label among a line's tokens, as in fastText
LIST_SEPARATORS = (",", ";", "|")
DATE_ORDERS = ("dmy", "mdy", "ymd")
_NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": SPACES}


def check_encoding(encoding: str) -> None:
    try:
        "".encode(encoding)
        b"a".decode(encoding, "ignore")
    except (LookupError, UnicodeError) as error:
        raise OptionError(
            f"`encoding` {encoding} is not a known text encoding; try latin-1, cp1252 or utf-16"
        ) from error


def names_in(value: str | Sequence[str] | None) -> list[str]:
    """Of a setting that may be repeated."""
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
        shown="what a sample shows",
        recorded=False,
    )
    group_by: str | Sequence[str] | None = setting(
        None,
        READING,
        "Records that share this field are a sentence, and each --field a token. May be repeated.",
        metavar="NAME",
        repeated=True,
        inherited=False,
    )
    order_by: str | Sequence[str] | None = setting(
        None,
        READING,
        "Order each group by this number, date or time. May be repeated.",
        metavar="NAME",
        repeated=True,
        inherited=False,
    )
    date_order: str | None = setting(
        None,
        READING,
        "How --order-by reads a date such as 1/10/2020.",
        choices=DATE_ORDERS,
        recorded=False,
    )
    plain_text: bool = setting(
        False,
        READING,
        "Take the input as it is written, even if it looks like records or markup.",
        recorded=False,
    )
    paragraphs: bool = setting(False, READING, "Only a blank line ends a sentence.", recorded=False)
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
        "What to do with undecodable bytes.",
        choices=("strict", "replace", "ignore"),
        recorded=False,
    )
    temp_dir: str | os.PathLike[str] | None = setting(
        None,
        READING,
        "Where the spool goes (four bytes a token).",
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
    def reads_items(self) -> bool:
        """Whether the options show that the corpus is a log."""
        are_baskets = self.delimiter and not self.field
        return bool(self.group_by or are_baskets or self.lists not in (None, "text"))

    def _conflicts(self) -> Iterator[str]:
        if self.pairs:
            for name in ("field", "paragraphs", "token_pattern", "phrases"):
                if getattr(self, name):
                    yield f"`{name}` means nothing with `pairs`"
        elif self.header is not None and not (self.field or self.delimiter):
            yield "`header` means nothing without `field`, `delimiter` or `pairs`"
        if self.group_by is not None and not self.field:
            yield "`group_by` needs `field`, to name the items of each group"
        if self.order_by is not None and self.group_by is None:
            yield (
                "`order_by` means nothing without `group_by`; if each record is a whole session, "
                "name its id by `group_by`, or sort the file, oldest first"
            )
        if self.date_order and not self.order_by:
            yield "`date_order` means nothing without `order_by`"
        if self.lists not in (None, "items") and not self.field:
            yield "`lists` means nothing without `field`"
        if self.lists and self.group_by and self.lists not in LIST_SEPARATORS:
            yield f"`lists` {self.lists} means nothing with `group_by`"
        if self.paragraphs and (self.group_by or (self.delimiter and not self.field)):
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
