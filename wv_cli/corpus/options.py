"""How a corpus is read."""

import os
from dataclasses import dataclass

from wv_cli.base.declarations import setting
from wv_cli.base.errors import DataError
from wv_cli.base.inputs import check_encoding
from wv_cli.base.words import WordForm

READING = "Reading text"  # every command that reads a corpus has these


@dataclass(frozen=True)
class TextOptions:
    lowercase: bool = setting(False, READING, "Put words in lower case.", inherited=True)
    strip_punctuation: bool = setting(
        False, READING, "Remove punctuation from the edges of tokens.", inherited=True
    )
    split_sentences: bool = setting(
        False, READING, "End a window after a token that ends in . ! or ?", inherited=True
    )
    lemmatize: str | None = setting(
        None, READING, "Use dictionary forms: holds becomes hold.", metavar="LANG", inherited=True
    )
    encoding: str = setting(
        "utf-8", READING, "Encoding of the text.", metavar="NAME", recorded=False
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
        False, "Reading pairs", "The input is rows of word, context and perhaps count."
    )

    @property
    def form(self) -> WordForm:
        return WordForm.from_settings(vars(self))

    def check(self) -> None:
        check_encoding(self.encoding)
        if self.temp_dir is not None and not os.path.isdir(self.temp_dir):
            raise DataError(f"`temp_dir` {self.temp_dir} is not a folder; create it first")
        self.form.check()
