"""Records that share a field's value, wherever they stand, as one sentence of whole tokens."""

import unicodedata
from collections.abc import Callable, Iterator
from itertools import chain, groupby, repeat
from operator import itemgetter
from typing import Any

from wv_cli.corpus.blocks import in_blocks, token_lines
from wv_cli.corpus.sources.records import Records, converted
from wv_cli.corpus.sources.shards import Place, scattered
from wv_cli.corpus.sources.source import Shard
from wv_cli.io.fields import Columnar
from wv_cli.io.opening import open_files
from wv_cli.io.records.values import order_of, plain_orders, token_of, tokens_of
from wv_cli.io.spool import SortedRuns
from wv_cli.runtime.progress import stage
from wv_cli.runtime.workers import Ranks

# A group's name, the number and id of its first record, and each record's order and tokens.
Group = tuple[str, int, Any, list[Any], list[str]]
_BYTES_IN_MEMORY = 1 << 26
_BYTES_PER_RECORD, _BYTES_PER_GROUP = 120, 400  # as Python holds them, besides their text


def _name(value: Any) -> str:
    return token_of(value).strip()


def _tokens(value: Any) -> str:
    return "\0".join(tokens_of(value)) if isinstance(value, list) else _name(value)


def _size(group: Group) -> int:
    return _BYTES_PER_GROUP + _BYTES_PER_RECORD * len(group[4]) + sum(map(len, group[4]))


def _in_order(orders: list[Any], tokens: list[str]) -> list[str]:
    """Ties stay as they stand, and records without an order come last."""
    known = [place for place, order in enumerate(orders) if order is not None]
    unknown = [place for place, order in enumerate(orders) if order is None]
    return [tokens[place] for place in sorted(known, key=orders.__getitem__) + unknown]


class Groups(Records):
    """Two sorts, each on disk once it outgrows memory: by group, then by each group's start."""

    _kind: str | None = None  # of the values that give the order

    def _order(self, value: Any) -> Any:
        if (order := order_of(value)) is None:
            return None
        if order[0] != (kind := self._kind or order[0]):
            raise ValueError(
                f"is {order[0]} ('{str(value)[:60]}'), but {kind} in earlier records; "
                "give all of them one form"
            )
        self._kind = kind
        return order[1]

    def _orders(self, batch: Columnar, place: int, field: str) -> list[Any]:
        if (plain := plain_orders(batch.columns[place])) and self._kind in (None, plain[0]):
            self._kind = plain[0]
            return plain[1]
        orders = converted(batch, place, field, self._order)
        self._empty[field] += orders.count(None)
        return orders

    def _strings(
        self, batch: Columnar, place: int, field: str, convert: Callable[[Any], str]
    ) -> list[str]:
        values = batch.columns[place]
        kinds = set(map(type, values))
        if kinds == {int} or (kinds == {str} and "".join(values).isprintable()):
            strings = list(map(str.strip, map(str, values)))
        else:
            strings = converted(batch, place, field, convert)
        self._empty[field] += strings.count("")
        return strings

    def _rows(self) -> Iterator[Iterator[tuple[str, Any, str, Any]]]:
        fields, group, order = self.options.fields, self.options.group_by, self.options.order_by
        assert group is not None
        files = (file for path in self.paths for file in open_files(path, self.options.temp_dir))
        with stage("Grouping", unit="records") as advance:
            for name, stream in files:
                for batch in self._batches(stream, name, [*fields, group, *filter(None, [order])]):
                    tokens = [self._strings(batch, *each, _tokens) for each in enumerate(fields)]
                    names = self._strings(batch, len(fields), group, _name)
                    yield zip(
                        [unicodedata.normalize("NFC", each) for each in names],
                        self._orders(batch, len(fields) + 1, order) if order else repeat(None),
                        map("\0".join, zip(*tokens, strict=True)),
                        batch.columns[-1] if self._id_fields else repeat(None),
                        strict=False,
                    )
                    advance(len(batch.numbers))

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

    def _sentences(self) -> Iterator[tuple[int, Any, bytes]]:
        by_name = SortedRuns(self.options.temp_dir, _size, _BYTES_IN_MEMORY)
        for _, parts in groupby(by_name.sorted(self._parts_of_groups()), itemgetter(0)):
            (_, first, id, orders, tokens), *later = parts
            for part in later:
                orders += part[3]
                tokens += part[4]
            yield first, id, token_lines([_in_order(orders, tokens)])

    def _group_lines(self) -> Iterator[bytes]:
        by_start = SortedRuns(
            self.options.temp_dir, lambda each: _BYTES_PER_GROUP + len(each[2]), _BYTES_IN_MEMORY
        )
        for _, id, line in by_start.sorted(self._sentences()):
            if self._id_fields:
                self._ids.append(id)
            yield line
        self._warn_of_empty_fields()

    def shards(self, ranks: Ranks) -> Iterator[Shard]:
        blocks = in_blocks(self._group_lines())
        if ranks.size == 1:
            yield Shard([(Place(0), blocks)])
        else:
            yield Shard(scattered(0, blocks, self.separators, ranks))
