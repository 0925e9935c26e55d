"""How a corpus is read."""

import os
from dataclasses import dataclass

from wv_cli.base.errors import DataError, OptionError
from wv_cli.base.sources import StrPath, check_encoding
from wv_cli.base.words import WordForm


@dataclass(frozen=True)
class TextOptions:
    encoding: str = "utf-8"
    errors: str = "strict"
    split_sentences: bool = False
    strip_punctuation: bool = False
    lemmatize: str | None = None
    lowercase: bool = False
    temp_dir: StrPath | None = None
    original_tokens: bool = False  # the C programs' rules: raw bytes, split at space, tab and LF

    @property
    def form(self) -> WordForm:
        return WordForm(self.lowercase, self.strip_punctuation, self.lemmatize)

    def check_fit_for_pairs(self) -> None:
        if self.split_sentences:
            raise OptionError("--split-sentences means nothing with --pairs")

    def check(self) -> None:
        check_encoding(self.encoding)
        if self.errors not in ("strict", "replace", "ignore"):
            raise OptionError(f"--errors must be strict, replace or ignore, not {self.errors}")
        if self.temp_dir is not None and not os.path.isdir(self.temp_dir):
            raise DataError(f"--temp-dir {self.temp_dir} is not a folder; create it first")
        self.form.check()
