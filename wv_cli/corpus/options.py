"""How a corpus is read."""

import os
from dataclasses import dataclass

from wv_cli.base.declarations import setting
from wv_cli.base.delimited import TABLES, TableOptions
from wv_cli.base.errors import DataError
from wv_cli.base.words import WordForm

READING = "Reading text"  # every command that reads a corpus has these


@dataclass(frozen=True)
class TextOptions(TableOptions):
    lowercase: bool = setting(False, READING, "Put words in lower case.")
    strip_punctuation: bool = setting(
        False, READING, "Remove punctuation from the edges of tokens."
    )
    split_sentences: bool = setting(
        False, READING, "End a window after a token that ends a sentence."
    )
    lemmatize: str | None = setting(
        None, READING, "Use dictionary forms: holds becomes hold.", metavar="LANG"
    )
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
    def form(self) -> WordForm:
        return WordForm.from_settings(vars(self))

    def check(self) -> None:
        super().check()
        if self.temp_dir is not None and not os.path.isdir(self.temp_dir):
            raise DataError(f"`temp_dir` {self.temp_dir} is not a folder; create it first")
        self.form.check()
