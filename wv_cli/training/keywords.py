"""The keywords of `train`, for editors and type checkers. A test holds them to the declarations."""

from collections.abc import Sequence
from typing import TypedDict

from wv_cli.base.inputs import StrPath
from wv_cli.base.words import Joins
from wv_cli.vectors.vectors import Vectors


class Keywords(TypedDict, total=False):
    """None asks for the default."""

    encoding: str | None
    delimiter: str | None
    header: bool | None
    columns: str | None
    field: str | Sequence[str] | None
    group_by: str | None
    order_by: str | None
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
    text_rules: int | None
    model: str | None
    preset: str | None
    size: int | None
    window: int | None
    epochs: int | None
    seed: int | None
    min_count: int | None
    max_vocab: int | None
    vocab: StrPath | None
    sample: float | None
    fixed_window: bool | None
    negative: int | None
    ns_exponent: float | None
    hs: bool | None
    alpha: float | None
    min_alpha: float | None
    start_range: float | None
    tied: bool | None
    vectors: str | None
    cbow_gradient: str | None
    subwords: bool | None
    min_n: int | None
    max_n: int | None
    buckets: int | None
    distance: str | None
    memory: int | str | None
    x_max: float | None
    smoothing: float | None
    shift: float | None
    power: float | None
    checkpoint: StrPath | None
    checkpoint_every: float | None
    resume: bool | None
    init: StrPath | Vectors | None
    keep_rows: bool | None
    freeze: bool | None
    validate: StrPath | None
    deterministic: bool | None
    mpi: bool | None
