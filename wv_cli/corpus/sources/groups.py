"""Records that share a field's value, wherever they stand, as one sentence of whole tokens."""

import unicodedata
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import chain, groupby, repeat
from operator import itemgetter
from typing import Any

from wv_cli.corpus.blocks import in_blocks, token_lines
from wv_cli.corpus.sources.records import Records
from wv_cli.corpus.sources.shards import Place, scattered
from wv_cli.corpus.sources.source import Shard
from wv_cli.io.fields import DUMPED_NULLS, NULLS, Columnar
from wv_cli.io.opening import open_files
from wv_cli.io.records.order import Ordering
from wv_cli.io.records.values import token_of, tokens_of
from wv_cli.io.spool import SortedRuns
from wv_cli.runtime.progress import stage
from wv_cli.runtime.workers import Ranks
from wv_cli.settings.reading import TextOptions, names_in

# A group's name, the number and id of its first record, and each record's order and tokens.
Group = tuple[str, int, Any, list[Any], list[str]]
GROUP_NAME = "\0"  # for `carry`, in place of a field
_BYTES_IN_MEMORY = 1 << 26
_BYTES_PER_RECORD, _BYTES_PER_GROUP = 120, 400  # as Python holds them, besides their text


def _name(value: Any) -> str:
    return token_of(value).strip()


def _tokens(value: Any) -> str:
    return "\0".join(tokens_of(value)) if isinstance(value, list) else _name(value)


def _both(names: list[str], others: list[str]) -> list[str]:
    return [a and b and f"{a}\0{b}" for a, b in zip(names, others, strict=True)]


def _size(group: Group) -> int:
    return _BYTES_PER_GROUP + _BYTES_PER_RECORD * len(group[4]) + sum(map(len, group[4]))


def _in_order(orders: list[Any], orderings: list[Ordering]) -> list[int]:
    """The records' places. Ties stay. Records without an order come last."""
    places = list(range(len(orders)))
    for at in reversed(range(len(orderings))):
        keys = orderings[at].settled([each[at] for each in orders] if orderings[1:] else orders)
        unknown = [place for place in places if keys[place] is None]
        known = [place for place in places if keys[place] is not None] if unknown else places
        places = sorted(known, key=keys.__getitem__) + unknown
    return places


def _moment(order: Any, orderings: list[Ordering]) -> list[tuple[bool, Any]]:
    """One record's order, in a form that sorts."""
    parts = zip(orderings, order if orderings[1:] else [order], strict=False)
    return [(key is None, each.settled([key])[0] or 0) for each, key in parts]


class Groups(Records):
    """Two sorts, each on disk once it outgrows memory: by group, then by each group's start."""

    def __init__(self, paths: Sequence[str], options: TextOptions) -> None:
        super().__init__(paths, options)
        self._orderings = [Ordering(f, options.date_order) for f in names_in(options.order_by)]
        self._carries_names = False
        self.by_time = False  # groups come by their first `order_by`, not as the file has them

    def carry(self, field: str) -> deque[Any]:
        self._carries_names = field == GROUP_NAME
        return self._ids if self._carries_names else super().carry(field)

    def _orders(self, batch: Columnar, place: int, ordering: Ordering) -> list[Any]:
        if (keys := ordering.plain_keys(batch.columns[place])) is None:
            keys = batch.converted(place, ordering.field, ordering.key)
            self._empty[ordering.field] += keys.count(None)
        return keys

    def _strings(
        self, batch: Columnar, place: int, field: str, convert: Callable[[Any], str]
    ) -> list[str]:
        values = batch.columns[place]
        kinds = set(map(type, values))
        if kinds == {int} or (kinds == {str} and "".join(values).isprintable()):
            strings = list(map(str.strip, map(str, values)))
        else:
            strings = batch.converted(place, field, convert)
        nulls = NULLS if convert is _name else DUMPED_NULLS
        if not nulls.isdisjoint(strings):
            strings = self._without(nulls, strings)
        self._empty[field] += strings.count("")
        return strings

    def _rows(self) -> Iterator[Iterator[tuple[str, Any, str, Any]]]:
        fields, keys = self.options.fields, names_in(self.options.group_by)
        wanted = [*fields, *keys, *names_in(self.options.order_by)]
        files = (file for path in self.paths for file in open_files(path, self.options.temp_dir))
        with stage("Grouping", unit="records") as advance:
            for name, stream in files:
                for batch in self._batches(stream, name, wanted):
                    tokens = [self._strings(batch, *each, _tokens) for each in enumerate(fields)]
                    names = [self._strings(batch, *e, _name) for e in enumerate(keys, len(fields))]
                    orders = [
                        self._orders(batch, *each)
                        for each in enumerate(self._orderings, len(fields) + len(keys))
                    ]
                    yield zip(
                        [unicodedata.normalize("NFC", each) for each in reduce(_both, names)],
                        zip(*orders, strict=True) if orders[1:] else [*orders, repeat(None)][0],
                        map("\0".join, zip(*tokens, strict=True)),
                        batch.columns[-1] if self._id_fields else repeat(None),
                        strict=False,
                    )
                    advance(len(batch.numbers))
        for ordering in self._orderings:
            ordering.check()

    def _parts_of_groups(self) -> Iterator[Group]:
        """A group comes in several parts if its records stand far apart."""
        held: dict[str, Group] = {}
        size = 0
        for number, (name, order, tokens, id) in enumerate(chain.from_iterable(self._rows())):
            if not name:
                continue
            if (group := held.get(name)) is None:
                group = held[name] = (name, number, id, [], [])
                size += _BYTES_PER_GROUP
            group[3].append(order)
            group[4].append(tokens)
            size += _BYTES_PER_RECORD + len(tokens)
            if size > _BYTES_IN_MEMORY:
                yield from held.values()
                held, size = {}, 0
        yield from held.values()

    def _sentences(self) -> Iterator[tuple[Any, Any, bytes]]:
        by_name = SortedRuns(self.options.temp_dir, _size, _BYTES_IN_MEMORY)
        for _, parts in groupby(by_name.sorted(self._parts_of_groups()), itemgetter(0)):
            (name, first, id, orders, tokens), *later = parts
            for part in later:
                orders += part[3]
                tokens += part[4]
            places = _in_order(orders, self._orderings)
            yield (
                (_moment(orders[places[0]], self._orderings), first) if self.by_time else first,
                name.replace("\0", ",") if self._carries_names else id,
                token_lines([[tokens[place] for place in places]]),
            )

    def _group_lines(self) -> Iterator[bytes]:
        by_start = SortedRuns(
            self.options.temp_dir, lambda each: _BYTES_PER_GROUP + len(each[2]), _BYTES_IN_MEMORY
        )
        for _, id, line in by_start.sorted(self._sentences()):
            if self._id_fields or self._carries_names:
                self._ids.append(id)
            yield line
        self._warn_of_empty_fields()

    def shards(self, ranks: Ranks) -> Iterator[Shard]:
        blocks = in_blocks(self._group_lines())
        if ranks.size == 1:
            yield Shard([(Place(0), blocks)])
        else:
            yield Shard(scattered(0, blocks, self.separators, ranks))
