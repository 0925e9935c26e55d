"""How a corpus is read."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from wv_cli.base.declarations import setting
from wv_cli.base.delimited import TABLES, TableOptions
from wv_cli.base.errors import DataError, OptionError
from wv_cli.base.words import Joins, WordForm
from wv_cli.corpus.phrase_file import phrase_settings

# Every command that reads a corpus has the settings of both groups.
READING, WORDS = "Reading the corpus", "Making words"


@dataclass(frozen=True)
class TextOptions(TableOptions):
    field: str | Sequence[str] | None = setting(
        None,
        READING,
        "Read this field of JSON Lines, CSV, TSV or Parquet. May be repeated.",
        metavar="NAME",
        repeated=True,
        inherited=False,
    )
    group_by: str | None = setting(
        None,
        READING,
        "Records that share this field are a sentence, and each --field a token.",
        metavar="NAME",
        inherited=False,
    )
    order_by: str | None = setting(
        None, READING, "Order each group by this field.", metavar="NAME", inherited=False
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
        supplies=phrase_settings,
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
    # Models and checkpoints keep the rules that they were made by. By 1, words were put in lower
    # case before lemmatising, İ kept its dot, and only a last . ! or ? ended a sentence.
    text_rules: int = setting(2, None, "", range=(1, 2))

    @property
    def fields(self) -> list[str]:
        return [self.field] if isinstance(self.field, str) else list(self.field or ())

    @cached_property
    def form(self) -> WordForm:
        return WordForm.from_settings(vars(self))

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
            yield "`order_by` means nothing without `group_by`"
        if self.paragraphs and (self.group_by or (self.delimiter and not self.field)):
            yield "`paragraphs` means nothing for baskets and groups"
        for name in ("field", "group_by", "order_by", "token_pattern"):
            if getattr(self, name) == "" or (name == "field" and "" in self.fields):
                yield f"`{name}` is empty"

    def check(self) -> None:
        super().check()
        if problem := next(self._conflicts(), None):
            raise OptionError(problem)
        if self.temp_dir is not None and not os.path.isdir(self.temp_dir):
            raise DataError(f"`temp_dir` {self.temp_dir} is not a folder; create it first")
        self.form.check()
