"""From the columns of records to lines of tokens, keys and labels."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.blocks import WHITESPACE
from wv_cli.corpus.labels import Labels, distinct_labels, label_key, label_name
from wv_cli.io.chunks import byte_table
from wv_cli.io.records.batch import RecordBatch
from wv_cli.kernels.spans import ENDS_SENTENCE, GROWTH, IS_TEXT, Bytes, Places, write_lines
from wv_cli.runtime.wording import some_of
from wv_cli.settings.reading import LIST_SEPARATORS, NULLS_IN_DOUBT, TextOptions
from wv_cli.text.spans import Spans
from wv_cli.text.word_table import WordTable

_TRUTHS = frozenset({"0", "1", "true", "false"})


class FieldStrings(NamedTuple):
    """One field's strings. Each is a token, or text to be cut at its spaces."""

    strings: Spans
    kinds: Bytes
    records: Places | None  # for each string; None where each record has one

    def starts(self, count: int) -> Places:
        """Return where the strings of each of `count` records begin, and where the last end."""
        edges = np.arange(count + 1)
        return edges if self.records is None else self.records.searchsorted(edges)

    def filled(self, count: int) -> NDArray[np.bool_]:
        """Return which records have a string that is not empty."""
        is_filled = self.strings.lengths > 0
        if self.records is None:
            return is_filled
        return np.bincount(self.records[is_filled], minlength=count) > 0


def _one_token_each(strings: Spans) -> FieldStrings:
    return FieldStrings(strings, np.zeros(len(strings), np.uint8), None)


def strings_in(batch: RecordBatch, field: str, options: TextOptions) -> Spans:
    with batch.naming(field):
        return Spans(*batch.columns[field].strings(options.encoding, options.errors))


def single_strings_in(batch: RecordBatch, field: str, options: TextOptions) -> Spans:
    """Return a field's one value for each record, without padding."""
    if (is_list := batch.columns[field].is_list) is not None and len(is_list):
        problem = f"the field '{field}' is a list, where one value is needed"
        raise batch.error(int(is_list.argmax()), problem)
    return strings_in(batch, field, options).trimmed()


def _refuse_nulls_in_doubt(
    batch: RecordBatch, field: str, strings: Spans, options: TextOptions
) -> None:
    column = batch.columns[field]
    if batch.has_real_nulls or options.nulls is not None:
        return
    places = strings.places_among(NULLS_IN_DOUBT)
    if isinstance(column.values, list) and column.is_list is not None:  # These stood in quotes.
        places = places[~column.is_list[column.records][places]]
    for place in places[:1].tolist():
        word = strings.text(place)
        raise batch.error(
            column.record_of(place),
            f"'{word}' may be a missing value or a name; list the missing values by `nulls` "
            f"{word}, or give `nulls` '' if there are none",
        )


def key_names_in(batch: RecordBatch, field: str, options: TextOptions) -> FieldStrings:
    strings = single_strings_in(batch, field, options)
    _refuse_nulls_in_doubt(batch, field, strings, options)
    return _one_token_each(strings)


def items_in(batch: RecordBatch, field: str, options: TextOptions) -> FieldStrings:
    """Return a field's values as whole tokens. `lists` may cut a string into several."""
    column, strings = batch.columns[field], strings_in(batch, field, options).trimmed()
    _refuse_nulls_in_doubt(batch, field, strings, options)
    records, kinds = column.records, np.zeros(len(strings), np.uint8)
    if column.ends_sentence is not None:
        kinds[column.ends_sentence] = ENDS_SENTENCE
    if options.lists not in LIST_SEPARATORS or (
        column.is_list is not None and column.is_list.all()
    ):
        return FieldStrings(strings, kinds, records)
    parts, owners = strings.cut_at(options.lists)
    return FieldStrings(
        parts.trimmed(), kinds[owners], owners if records is None else records[owners]
    )


def texts_in(
    batch: RecordBatch, field: str, options: TextOptions, lists: str | None
) -> FieldStrings:
    """Return a field's strings as text. `lists` says whether those in its lists are text too."""
    column, strings = batch.columns[field], strings_in(batch, field, options).trimmed()
    kinds = np.full(len(strings), IS_TEXT, np.uint8)
    if column.records is None:
        return FieldStrings(strings, kinds, None)
    assert column.is_list is not None and column.ends_sentence is not None
    if not column.is_list.all():  # pandas writes NaN for a missing list.
        _refuse_nulls_in_doubt(batch, field, strings, options)
    in_list = column.is_list[column.records]
    is_spaced = in_list & strings.have_spaces()
    if lists is None and is_spaced.any():
        place = int(is_spaced.argmax())
        raise batch.error(
            column.record_of(place),
            f"a list in the field '{field}' has a string with spaces "
            f"({some_of([strings.text(place)])}); say by `lists` items or `lists` text whether "
            "such strings are names or running text",
        )
    ends_sentence = column.ends_sentence
    if lists == "text":  # A list of single words is one sentence, and a list of texts is several.
        ends_sentence = ends_sentence | np.isin(column.records, column.records[is_spaced])
    else:
        kinds[in_list] = 0
    kinds[ends_sentence] |= ENDS_SENTENCE
    return FieldStrings(strings, kinds, column.records)


def ending_sentences(tokens: FieldStrings, count: int) -> FieldStrings:
    """Let a sentence end after each record's strings, so that no window reaches the next field."""
    starts, kinds = tokens.starts(count), tokens.kinds.copy()
    kinds[starts[1:][starts[1:] > starts[:-1]] - 1] |= ENDS_SENTENCE
    return tokens._replace(kinds=kinds)


@cache
def _space_table(spaces: bytes) -> NDArray[np.bool_]:
    return byte_table(b"\0" + spaces)


def lines_of(
    fields: Sequence[FieldStrings],
    count: int,
    *,
    spaces: bytes = WHITESPACE,
    paragraphs: bool = False,
    keeps_bytes: bool = False,
) -> Spans:
    """Return a line for each of `count` records, with LF after it and NUL between its tokens."""
    tokens, *others = fields
    if others:
        records = np.concatenate(
            [np.arange(count) if each.records is None else each.records for each in fields]
        )
        order, kinds = records.argsort(kind="stable"), np.concatenate([f.kinds for f in fields])
        strings = Spans.joined([each.strings for each in fields])
        tokens = FieldStrings(strings.at(order), kinds[order], records[order])
    strings, edges = tokens.strings, np.empty(count + 1, np.int64)
    out = np.empty(GROWTH * (int(strings.lengths.sum()) + len(strings) + count), np.uint8)
    spans = strings.data, strings.begins, strings.ends
    rules = _space_table(spaces), 1 + paragraphs, keeps_bytes
    write_lines(*spans, tokens.kinds, tokens.starts(count), *rules, out, edges)
    out.resize(edges[-1], refcheck=False)
    return Spans.between(out, edges)


def keys_in(batch: RecordBatch, field: str, options: TextOptions) -> list[Any]:
    """Return each record's key: a whole number, a string, or None."""
    strings = single_strings_in(batch, field, options)
    lines = lines_of([_one_token_each(strings)], len(strings))
    names = lines.data.tobytes().decode("utf-8", "surrogateescape").split("\n")[:-1]
    if not batch.has_real_nulls:
        return list(names)
    values = batch.columns[field].python_values()
    pairs = zip(values, names, strict=True)
    return [value if value is None or type(value) is int else name for value, name in pairs]


def labels_in(batch: RecordBatch, field: str, options: TextOptions) -> Labels:
    count, column = len(batch.numbers), batch.columns[field]
    strings, _, records = items_in(batch, field, options)
    records = np.arange(count) if records is None else records
    filled, table = np.flatnonzero(strings.lengths), WordTable()
    each_alone = _one_token_each(strings.at(filled))
    places = table.count(lines_of([each_alone], len(filled)).data.tobytes(), b"\n")[::2]
    names, records = list(map(label_name, table.words)), records[filled]
    if "" in names:  # It was only the prefix.
        is_named = places != names.index("")
        places, records = places[is_named], records[is_named]
    counts = np.bincount(records, minlength=count)
    is_labelled = counts > 0
    if column.records is not None:
        is_truth = np.array([label_key(name) in _TRUTHS for name in names], np.bool_)
        are_truths = (counts > 2) & (np.bincount(records, is_truth[places], count) == counts)
        if are_truths.any():
            raise batch.error(
                int(are_truths.argmax()),
                f"the field '{field}' is a row of 0 and 1; give a text's labels by name, or by "
                "their numbers",
            )
        is_labelled |= column.is_list & (np.bincount(column.records, minlength=count) == 0)
    return distinct_labels(names, records, places, is_labelled)
