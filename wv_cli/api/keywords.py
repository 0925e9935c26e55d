"""The options that read files, as keywords."""

from collections.abc import Sequence
from typing import TypedDict

from wv_cli.io.paths import StrPath
from wv_cli.settings.reading import Joins


class ReadingKeywords(TypedDict, total=False):
    """This serves editors and type checkers. None is the default."""

    encoding: str | None
    delimiter: str | None
    header: bool | None
    columns: str | None
    field: str | Sequence[str] | None
    lists: str | None
    group_by: str | Sequence[str] | None
    order_by: str | Sequence[str] | None
    date_order: str | None
    session_gap: float | None
    time_unit: str | None
    shuffle: bool | None
    nulls: str | None
    quotes: bool | None
    plain_text: bool | None
    prose: bool | None
    paragraphs: bool | None
    token_pattern: str | None
    phrases: StrPath | None
    joins: Joins | None
    lowercase: bool | None
    strip_punctuation: bool | None
    split_sentences: bool | None
    lemmatize: str | None
    errors: str | None
    temp_dir: StrPath | None
    pairs: bool | None
    threads: int | None
