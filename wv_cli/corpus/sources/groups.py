"""Records that share a field's value, wherever they stand, as one sentence of whole tokens.

There are two sorts on disk, on all threads. The first goes by a hash of each record's key, which
brings a group's records together. The second puts the finished groups in the order in which they
began.
"""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import pairwise
from operator import and_
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.blocks import Block, Fields
from wv_cli.corpus.sorted_runs import Numbers, SortedRuns, SortRows
from wv_cli.corpus.sources.fields import items_in, key_names_in, keys_in, lines_of
from wv_cli.corpus.sources.ordering import Ordering, Parsed
from wv_cli.corpus.sources.records import Gaps, Records
from wv_cli.corpus.sources.shards import Place, scattered
from wv_cli.corpus.sources.source import GROUP_NAME, NO_NEEDS, Needs, Shard
from wv_cli.io.decoding import word_bytes, word_text
from wv_cli.io.opening import BLOCK_CHARACTERS
from wv_cli.io.records.batch import RecordBatch
from wv_cli.io.records.rows import places_of
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import stage
from wv_cli.runtime.random_streams import stream_key
from wv_cli.runtime.workers import Ranks, in_threads
from wv_cli.settings.reading import TextOptions, names_in
from wv_cli.text.spans import Spans
from wv_cli.text.word_table import WordTable

_BYTES_AT_ONCE = 1 << 23  # of rows; a thread takes several times that to sort them
_FEWEST_STEPS, _SAMPLED_STEPS = 20, 5000  # by which to tell that items come sorted
_HASH, _RECORD, _ORDERS = 0, 1, 2  # the columns of the first sort
_ITEMS, _NAME, _KEY = 0, 1, 2  # and its strings


class _Steps(NamedTuple):
    """Those from one record of a group to the next."""

    total: int
    tied: int  # that no `order_by` decides
    sample: list[tuple[str, str]]  # the items of tied ones


def _lines_in(text: bytes) -> Spans:
    data = np.frombuffer(text, np.uint8)
    return Spans.between(data, np.append(0, places_of(text, ord("\n")) + 1))


def by_numbers(item: str) -> list[Any]:
    """Return a key under which ep2 sorts before ep10."""
    return [int(p) if at % 2 else p for at, p in enumerate(re.split(r"(\d{1,100})", item))]


def _are_sorted(steps: list[tuple[str, str]]) -> bool:
    """Return whether nearly all of these steps go one way, as text or by their numbers."""
    steps = [(a, b) for a, b in steps if a and b and a != b]
    for form in (str, str.casefold, by_numbers) if len(steps) >= _FEWEST_STEPS else ():
        keys: dict[str, Any] = {item: form(item) for step in steps for item in step}
        rising = sum(keys[a] < keys[b] for a, b in steps) / len(steps)
        if max(rising, 1 - rising) >= 0.99:
            return True
    return False


def _stable_order(columns: Sequence[NDArray[Any]]) -> Numbers:
    """Sort by the first column, then by the next. As many as fit are packed into one number."""
    order = places = np.arange(len(columns[0]))
    place_bits = len(order).bit_length()
    # With its place in its last bits each number is distinct, so the fast sort is stable too.
    packed, used = places.copy(), place_bits
    for column in reversed(columns):
        lowest = int(column.min())
        if (bits := (int(column.max()) - lowest).bit_length()) + place_bits > 63:
            column, lowest, bits = np.unique(column, return_inverse=True)[1], 0, place_bits
        if used + bits > 63:
            order = order.take(np.sort(packed) & (1 << place_bits) - 1)
            packed, used = places.copy(), place_bits
        if bits:
            own = column if order is places else column.take(order)
            packed |= (own.astype(np.int64) - lowest) << used
            used += bits
    return order.take(np.sort(packed) & (1 << place_bits) - 1)


def _order_in_groups(groups: NDArray[Any], columns: list[Numbers]) -> Numbers:
    """Most logs come in the order of their times, which a sort by group alone then keeps."""
    order = _stable_order([groups])
    is_tied = np.diff(groups.take(order)) == 0
    for column in columns:
        own = column.take(order)
        if (is_tied & (own[1:] < own[:-1])).any():
            return _stable_order([groups, *columns])
        is_tied &= own[1:] == own[:-1]
    return order


class Groups(Records):
    def __init__(self, paths: Sequence[str], options: TextOptions, needs: Needs = NO_NEEDS) -> None:
        super().__init__(paths, options, needs)
        self._orderings = [Ordering(field, options) for field in names_in(options.order_by)]
        self._key_field = None if needs.key == GROUP_NAME else needs.key
        self.by_time = False  # Groups come by their first `order_by`, not as the file has them.

    @property
    def _wanted(self) -> list[str]:
        options, key = self.options, filter(None, [self._key_field])
        return [*options.fields, *names_in(options.group_by), *names_in(options.order_by), *key]

    def _parsed(
        self, batch: RecordBatch
    ) -> tuple[tuple[RecordBatch, list[Spans], list[Parsed], Numbers], Gaps]:
        """Return the strings and the orders of the records, and those that belong to a group."""
        options, count = self.options, len(batch.numbers)
        items = {field: items_in(batch, field, options) for field in options.fields}
        keys = {field: key_names_in(batch, field, options) for field in names_in(options.group_by)}
        names = lines_of(list(keys.values()), count) if keys else _lines_in(b"1\n" * count)
        if names.data.max(initial=0) > 0x7F:
            text = unicodedata.normalize("NFC", word_text(names.data.tobytes()))
            names = _lines_in(word_bytes(text))
        strings = [lines_of(list(items.values()), count), names]
        if self._key_field:  # As JSON, a number stays a number.
            own = keys_in(batch, self._key_field, options)
            strings.append(_lines_in("".join(f"{json.dumps(key)}\n" for key in own).encode()))
        has_key = reduce(and_, (key.filled(count) for key in keys.values()), np.ones(count, bool))
        orders, gaps = [each.parse(batch) for each in self._orderings], Gaps.of(batch, items | keys)
        for ordering, parsed in zip(self._orderings, orders, strict=True):
            gaps.empty[ordering.field] = count - len(parsed.filled)
        return (batch._replace(columns={}), strings, orders, np.flatnonzero(has_key)), gaps

    def _runs(self) -> Iterator[list[SortRows]]:
        """Yield the records in the order of the files, as many at a time as are sorted at once."""
        run, size, done = list[SortRows](), 0, 0
        with stage("Grouping", unit="records") as advance:
            for _, found in self.converted(range(len(self.paths)), self._parsed):
                if found is None:
                    continue
                batch, strings, orders, kept = found
                numbers = np.empty((len(batch.numbers), _ORDERS + 2 * len(orders)), np.int64)
                numbers[:, _RECORD] = np.arange(done, done := done + len(numbers))
                for at, (ordering, parsed) in enumerate(zip(self._orderings, orders, strict=True)):
                    numbers[:, _ORDERS + 2 * at :][:, :2] = ordering.pairs(parsed, batch)
                rows = SortRows(numbers, strings)
                if len(kept):
                    run.append(rows if len(kept) == len(numbers) else rows.at(kept))
                advance(len(numbers))
                if (size := size + rows.size) >= _BYTES_AT_ONCE and run:
                    yield run
                    run, size = [], 0
        yield from filter(None, [run])

    def _by_key(self) -> SortedRuns:
        runs = SortedRuns(self.options.temp_dir, 2 + bool(self._key_field))

        def add(task: tuple[int, list[SortRows]]) -> None:
            rows = SortRows.joined(task[1])
            rows.numbers[:, _HASH] = hashes = rows.strings[_NAME].hashes()
            runs.add(task[0], rows.at(_stable_order([hashes])))

        for _ in in_threads(add, enumerate(self._runs()), self.options.threads):
            pass
        for ordering in self._orderings:
            ordering.settle()
        return runs

    def _sessions(self, rows: SortRows, number: int, sampled: int) -> tuple[SortRows, _Steps]:
        """Return a row for each session of these whole groups, in the corpus's order."""
        groups = WordTable().count(rows.strings[_NAME].data.tobytes(), b"\n")[::2]
        records, times = rows.numbers[:, _RECORD], list[Numbers]()
        for at, ordering in enumerate(self._orderings):
            times += list(ordering.settled(rows.numbers[:, _ORDERS + 2 * at :][:, :2]).T.copy())
        ties = []
        if self.options.shuffle:
            ties = [np.random.default_rng(stream_key(number, "ties")).permutation(len(groups))]
        order = _order_in_groups(groups, [*times, *ties])
        first_rows = np.maximum.accumulate(groups).searchsorted(np.arange(groups.max() + 1))
        groups, times = groups[order], [column[order] for column in times]
        goes_on = groups[1:] == groups[:-1]
        tied = np.flatnonzero(reduce(and_, (each[1:] == each[:-1] for each in times), goes_on))
        items = rows.strings[_ITEMS].at(order)
        chosen = tied[:: len(tied) // sampled + 1].tolist() if self.options.shuffle is None else []
        sample = [(items.text(at)[:-1], items.text(at + 1)[:-1]) for at in chosen]
        steps = _Steps(int(goes_on.sum()), len(tied), sample)
        if (gap := self.options.session_gap) is not None:
            goes_on &= self._orderings[0].pauses(np.column_stack(times[:2])) <= gap
        starts = np.flatnonzero(np.append(True, ~goes_on))
        text, edges = items.packed(), items.packed_edges()
        text[edges[1:-1][goes_on] - 1] = 0
        first_rows = first_rows[groups[starts]]
        ranks = [*(each[starts] for each in times if self.by_time), records[first_rows]]
        strings = [Spans.between(text, edges[np.append(starts, len(order))])]
        if self.needs.key:
            strings.append(rows.strings[_KEY if self._key_field else _NAME].at(first_rows))
        sessions = SortRows(np.column_stack(ranks), strings)
        return sessions.at(_stable_order(ranks[:1])), steps

    def _check_order(self, steps: list[_Steps]) -> None:
        """An export is often sorted by item, and a window would then pair only like names."""
        is_mostly_tied = 2 * sum(each.tied for each in steps) > sum(each.total for each in steps)
        if is_mostly_tied and _are_sorted([step for each in steps for step in each.sample]):
            which = "that tie in `order_by`" if self._orderings else "of each group"
            raise DataError(
                f"the records {which} come sorted by item; give `no_shuffle` if that is their true "
                "order, or `shuffle` if they have none, as in a basket"
            )

    def _by_start(self) -> SortedRuns:
        by_key, runs = self._by_key(), SortedRuns(self.options.temp_dir, 1 + bool(self.needs.key))
        ranges = by_key.ranges(_BYTES_AT_ONCE)

        def add(number: int) -> _Steps:
            rows = by_key.read(*ranges[number])
            sessions, steps = self._sessions(rows, number, _SAMPLED_STEPS // len(ranges) + 1)
            runs.add(number, sessions)
            return steps

        self._check_order(list(in_threads(add, range(len(ranges)), self.options.threads)))
        return runs

    def _keys(self, strings: Spans) -> list[Any]:
        lines = word_text(strings.packed().tobytes())[:-1]
        if self._key_field:
            return list(map(json.loads, lines.split("\n")))
        return lines.replace("\0", ",").split("\n")

    def _blocks(self) -> Iterator[Block]:
        runs = self._by_start()

        def blocks(ranks: tuple[int | None, int | None]) -> list[Block]:
            rows = runs.read(*ranks)
            lines, *keys = rows.at(_stable_order(list(rows.numbers.T))).strings
            cuts = np.flatnonzero(np.diff(lines.lengths.cumsum() // BLOCK_CHARACTERS)) + 1
            parts = (slice(*edges) for edges in pairwise([0, *cuts.tolist(), len(lines)]))
            return [
                Block(
                    lines.at(part).packed().data,
                    Fields(keys=self._keys(keys[0].at(part)) if keys else None),
                )
                for part in parts
            ]

        for own in in_threads(blocks, runs.ranges(_BYTES_AT_ONCE), self.options.threads, True):
            yield from own
        self.warn_of_gaps()

    def shards(self, ranks: Ranks) -> Iterator[Shard]:
        if ranks.size == 1:
            yield Shard([(Place(0), self._blocks())])
        else:
            yield Shard(scattered(0, self._blocks(), self.separators, ranks))
