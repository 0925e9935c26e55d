"""Reading the text of each period: from its own files, from a program, or by a field."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.analysis.replicates.period_field import PeriodField
from wv_cli.analysis.series import NamedTexts
from wv_cli.corpus.documents import Documents
from wv_cli.corpus.passages import KeptDocuments
from wv_cli.corpus.punctuation import point_out_punctuation
from wv_cli.corpus.sources.source import Needs, Source, source_of
from wv_cli.corpus.sources.strings import Strings
from wv_cli.io.paths import expand_paths
from wv_cli.io.spool import Spool, spooled
from wv_cli.kernels.tokens import LINE_END
from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.settings.reading import names_in
from wv_cli.settings.training import Settings
from wv_cli.text.joins import in_first_seen_order
from wv_cli.text.word_table import Ids, WordTable

FEWEST_DOCUMENTS = 10


class PeriodText(NamedTuple):
    name: str
    documents: Documents  # Periods that come from a field share these.
    numbers: NDArray[np.intp]  # of its own among them
    words: WordTable
    ids: Spool


def _read(name: str, source: Source, settings: Settings, keeps_text: bool) -> PeriodText:
    kind, words = KeptDocuments if keeps_text else Documents, WordTable()
    documents = kind(source, keeps_names=keeps_text or bool(source.needs.key))
    ids = spooled(documents.in_ids_of(words), settings.temp_dir)
    point_out_punctuation(words, settings)
    return PeriodText(name, documents, np.arange(len(documents)), words, ids)


def _own_text(corpus: str | NamedTexts, settings: Settings, keeps_text: bool) -> PeriodText:
    if isinstance(corpus, str):
        return _read(corpus, source_of(expand_paths([corpus]), settings), settings, keeps_text)
    for name in ("field", "delimiter"):
        if getattr(settings, name):
            raise OptionError(f"`{name}` is for reading files; give their paths")
    return _read(corpus.name, Strings.of(corpus.texts, settings), settings, keeps_text)


def _part_of(whole: PeriodText, name: str, is_own: NDArray[np.bool_]) -> PeriodText:
    """Return these documents just as they would be read from a file of their own."""

    def blocks() -> Iterator[Ids]:
        done = 0
        for ids in whole.ids.blocks():
            ends = ids == LINE_END
            if len(own := ids[is_own[done + np.cumsum(ends) - ends]]):
                yield own
            done += int(ends.sum())

    ids = spooled(blocks(), whole.ids.folder)
    counts = np.zeros(len(whole.words), np.int64)
    for block in ids.blocks():
        np.add.at(counts, block[block >= 0], 1)
    lexicon = in_first_seen_order(whole.words, ids.blocks())
    present = np.flatnonzero(counts)
    lexicon.words.counts[lexicon.word_of[present]] = counts[present]
    ids = spooled(map(lexicon.word_ids, ids.blocks()), ids.folder)
    return PeriodText(name, whole.documents, np.flatnonzero(is_own), lexicon.words, ids)


def _check_field(field: PeriodField, settings: Settings) -> None:
    if not settings.field:
        raise OptionError("`period` needs `field`, to name the field of text")
    if field.name in settings.fields:
        raise OptionError(f"`period` and `field` both name '{field.name}'; they are two fields")
    if settings.reads_log and field.name not in names_in(settings.group_by):
        raise OptionError(f"a sequence must lie in one period, so add `group_by` {field.name}")


def _texts_by_field(
    paths: Sequence[str], field: PeriodField, settings: Settings, keeps_text: bool
) -> list[PeriodText]:
    _check_field(field, settings)
    source = source_of(expand_paths(paths), settings, Needs(key=field.name))
    whole = _read("", source, settings, keeps_text)
    names, places = field.split(whole.documents.names.take_keys())
    sizes = np.bincount(places[places >= 0])
    if sizes.min() < FEWEST_DOCUMENTS:
        fix = "choose other values for `cut_at`" if field.cuts else "join values by `cut_at`"
        raise DataError(
            f"the field '{field.name}' gives {len(names):,} periods, and {names[sizes.argmin()]} "
            f"has too few documents to resample ({sizes.min()}, and {FEWEST_DOCUMENTS} are "
            f"needed); {fix}, or list those to leave out by `nulls`"
        )
    return [_part_of(whole, name, places == place) for place, name in enumerate(names)]


def read_periods(
    corpora: Sequence[str | NamedTexts],
    settings: Settings,
    field: PeriodField | None,
    *,
    keeps_text: bool,
) -> list[PeriodText]:
    """Each corpus is a period; or all are read as one, and the `field` divides them."""
    # Files may be resampled, but their lines stay apart.
    settings = replace(settings, by_file=None)
    if field is None:
        return [_own_text(corpus, settings, keeps_text) for corpus in corpora]
    paths = [corpus for corpus in corpora if isinstance(corpus, str)]
    if len(paths) < len(corpora):
        raise OptionError("`period` is for reading files; give their paths")
    return _texts_by_field(paths, field, settings, keeps_text)
