"""What `wv export` does to a model on its way from one file to another."""

from dataclasses import dataclass, fields, replace

import numpy as np

from wv_cli.analysis.alignment import align
from wv_cli.analysis.clusters import save_classes
from wv_cli.analysis.dictionary import Dictionary
from wv_cli.formats.format import format_named
from wv_cli.formats.reading import read_model, read_vectors
from wv_cli.formats.writing import check_vector_output, format_after, format_for, save
from wv_cli.io.output import check_output
from wv_cli.io.paths import check_one_stdin, expand_paths, input_name
from wv_cli.runtime.errors import OptionError
from wv_cli.runtime.progress import log
from wv_cli.settings.reading import TableOptions
from wv_cli.vectors import transforms
from wv_cli.vectors.model import Model, word_vectors
from wv_cli.vectors.order import rows_to_read
from wv_cli.vectors.trimming import subset
from wv_cli.vectors.word_lists import listed_rows


@dataclass(frozen=True)
class Steps:
    """The steps that change the vectors, in the order in which they are taken."""

    role: str | None = None
    align_to: str | None = None
    dictionary: str | None = None
    top: int | None = None
    words: str | None = None
    rename_spaced: bool = False
    drop_spaced: bool = False
    center: bool = False
    all_but_the_top: int | None = None
    normalize: bool = False
    classes: int | None = None

    def __post_init__(self) -> None:
        if self.rename_spaced and self.drop_spaced:
            raise OptionError("choose one of `rename_spaced` and `drop_spaced`")
        if self.dictionary is not None and self.align_to is None:
            raise OptionError("`dictionary` means nothing without `align_to`")

    def __bool__(self) -> bool:
        return any(getattr(self, each.name) is not each.default for each in fields(self))

    @property
    def files(self) -> list[str]:
        return [file for file in (self.words, self.align_to, self.dictionary) if file is not None]

    def _trimmed(self, vectors: Model, tables: TableOptions) -> Model:
        rows = None if self.words is None else listed_rows(vectors, self.words, tables)
        if self.top and self.top < len(vectors):
            ranks = vectors.frequency_ranks("`top`", "keep a list of words with `words`")
            rows = (
                np.flatnonzero(ranks < self.top) if rows is None else rows[ranks[rows] < self.top]
            )
        if rows is not None:
            vectors = subset(vectors, rows)
        if self.rename_spaced or self.drop_spaced:
            return transforms.without_spaced_words(vectors, rename=self.rename_spaced)
        return vectors

    def applied(self, vectors: Model, name: str, tables: TableOptions) -> Model:
        if self.role:
            vectors = transforms.with_role(vectors, self.role, name)
        if self.align_to is not None:
            pairs = None if self.dictionary is None else Dictionary.read(self.dictionary, tables)
            vectors = align(vectors, read_vectors(self.align_to)[0], pairs)
        vectors = self._trimmed(vectors, tables)
        if self.center or self.all_but_the_top is not None:
            vectors = transforms.centered(vectors, self.all_but_the_top or 0)
        return transforms.normalized(vectors) if self.normalize else vectors


def _checked_format(path: str, output: str, asked: str | None, steps: Steps) -> str:
    """Return the output's format, having refused what can be refused before any work."""
    if steps.classes and (asked or format_for(output) != "text"):
        raise OptionError("`classes` writes 'word class' text; drop `format`, and name a .txt file")
    check_one_stdin([path, *steps.files])
    expand_paths(steps.files)
    if steps.classes:
        check_output(output, [path, *steps.files])
        return "text"
    format = format_after(path, output, asked)
    check_vector_output(output, format, steps.files)  # vectors may replace their own file
    return format


def _what_fits(model: Model, output: str, format: str, steps: Steps) -> Model:
    """Return the model without the parts that the steps or the format cannot keep."""
    if model.classifier and (steps or not format_named(format).holds_labels):
        log.info(f"{output} will hold the classifier's word vectors, and no labels")
        model = word_vectors(model).finite()
    if model.subwords and not format_named(format).holds_subwords:
        log.info(f"{output} will hold the known words, and no n-grams")
        model = replace(model, subwords=None)
    return model


def export(
    path: str,
    output: str,
    asked: str | None,
    steps: Steps,
    tables: TableOptions,
    *,
    partial: bool = False,
    float16: bool = False,
) -> None:
    """Write the model in the format that was `asked`, or else in that of the output's name."""
    format = _checked_format(path, output, asked, steps)
    if float16 and format != "model":
        raise OptionError("`float16` is for the model file; name a .safetensors file")
    limit = rows_to_read(steps.top) if steps.top and not steps.files else None
    model, _ = read_model(path, partial=partial, limit=limit, encoding=tables.encoding)
    if model.classifier and not steps and asked is None and format == "binary":
        format = "fasttext"  # a classifier's .bin is fastText's
    model = steps.applied(_what_fits(model, output, format, steps), input_name(path), tables)
    if steps.classes:
        save_classes(model, steps.classes, output)
    else:
        save(replace(model, run={}), output, format, float16=float16)
