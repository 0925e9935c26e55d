"""Records, each of which is one document: that of its fields which `field` names."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from io import BufferedReader
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, TypeVar

import numpy as np

from wv_cli.corpus.blocks import WHOLE_TOKENS, Block, Fields
from wv_cli.corpus.sources.fields import (
    FieldStrings,
    ending_sentences,
    items_in,
    keys_in,
    labels_in,
    lines_of,
    strings_in,
    texts_in,
)
from wv_cli.corpus.sources.plain_text import UNSPACED, lacks_spaces
from wv_cli.corpus.sources.shards import Part, Place
from wv_cli.corpus.sources.source import NO_NEEDS, Needs, Shard, Source
from wv_cli.io.chunks import line_chunks
from wv_cli.io.records.baskets import ITEMS, basket_jobs
from wv_cli.io.records.batch import ParseJob, RecordBatch
from wv_cli.io.records.recognition import record_jobs
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.machine import keep_freed_memory
from wv_cli.runtime.progress import log
from wv_cli.runtime.workers import Ranks
from wv_cli.settings.reading import LIST_SEPARATORS, TextOptions

Result = TypeVar("Result")
_SAMPLED_TEXTS, _SAMPLED_CHARACTERS = 100, 1000


class Gaps(NamedTuple):
    """What some records lacked."""

    records: int
    skipped: int
    empty: dict[str, int]  # by field

    @classmethod
    def of(cls, batch: RecordBatch, fields: dict[str, FieldStrings]) -> "Gaps":
        count = len(batch.numbers)
        empty = {name: count - np.count_nonzero(own.filled(count)) for name, own in fields.items()}
        return cls(count, batch.skipped, {name: int(n) for name, n in empty.items()})


class Records(Source):
    """This thread cuts the files into jobs. Any thread parses one, and makes its documents."""

    separators = WHOLE_TOKENS

    def __init__(self, paths: Sequence[str], options: TextOptions, needs: Needs = NO_NEEDS) -> None:
        super().__init__(paths, options, needs)
        self._records, self._skipped, self._empty = 0, 0, Counter[str]()

    @property
    def _wanted(self) -> list[str]:
        return [*self.options.fields, *filter(None, (self.needs.key, self.needs.label))]

    def _jobs(self, stream: BufferedReader, name: str) -> Iterator[ParseJob]:
        fields = list(dict.fromkeys(self._wanted))
        return record_jobs(stream, name, fields, self.options, keeps_stored=self.needs.stored)

    def converted(
        self, files: Iterable[int], convert: Callable[[RecordBatch], tuple[Result, Gaps]]
    ) -> Iterator[tuple[Place, Result | None]]:
        """Yield what `convert` makes of each batch, in order, and None for a file without any."""

        def tasks() -> Iterator[tuple[Place, ParseJob | None, bool]]:
            for place, name, stream in (each for file in files for each in self.opened(file)):
                jobs = self._jobs(stream, name)
                yield place, next(jobs, None), True
                yield from ((place, job, False) for job in jobs)

        def work(task: tuple[Place, ParseJob | None, bool]) -> tuple[Place, Result | None, Gaps]:
            place, job, opens_file = task
            if job is None:
                return place, None, Gaps(0, 0, {})
            batch = job()
            if opens_file and not (self.needs.whole_texts or self.options.reads_items):
                self._check_spaces(batch, self.name_of(place))
            return place, *convert(batch)

        keep_freed_memory()
        with self.advising_on_encodings():
            for place, result, gaps in self.in_order(work, tasks()):
                self._records += gaps.records
                self._skipped += gaps.skipped
                self._empty.update(gaps.empty)
                yield place, result

    def _check_spaces(self, batch: RecordBatch, name: str) -> None:
        for field in self.options.fields:
            strings = strings_in(batch, field, self.options).at(slice(_SAMPLED_TEXTS))
            texts = (strings.text(place)[:_SAMPLED_CHARACTERS] for place in range(len(strings)))
            if lacks_spaces("".join(f"{text}\n" for text in texts), self.options):
                raise DataError(
                    f"{name}: the field '{field}' is {UNSPACED}; or keep its tokens as they are "
                    r"with `token_pattern` '\S+'"
                )

    def _tokens(self, batch: RecordBatch, field: str) -> FieldStrings:
        if self.needs.whole_texts:  # `lists` is about their labels.
            return texts_in(batch, field, self.options, "text")
        if self.options.lists in LIST_SEPARATORS:
            return items_in(batch, field, self.options)
        return texts_in(batch, field, self.options, self.options.lists)

    def _block(self, batch: RecordBatch) -> tuple[Block, Gaps]:
        options, needs, count = self.options, self.needs, len(batch.numbers)
        fields = {field: self._tokens(batch, field) for field in options.fields}
        *earlier, last = fields.values()
        lines = lines_of(
            [*(ending_sentences(each, count) for each in earlier), last],
            count,
            spaces=self.spaces,
            paragraphs=options.paragraphs,
            keeps_bytes=needs.verbatim,
        )
        about = Fields(
            lines=batch.numbers,
            keys=keys_in(batch, needs.key, options) if needs.key else None,
            labels=labels_in(batch, needs.label, options) if needs.label else None,
            without_text=np.flatnonzero(lines.lengths == 1).tolist() if needs.whole_texts else (),
            stored=batch.stored if needs.stored else None,
        )
        return Block(lines.data.data, about), Gaps.of(batch, fields)

    def _parts(self, files: Iterable[int]) -> Iterator[Part]:
        for place, own in groupby(self.converted(files, self._block), itemgetter(0)):
            yield place, (block for _, block in own if block is not None)

    def parts(self, file: int) -> Iterator[Part]:
        return self._parts([file])

    def warn_of_gaps(self) -> None:
        if self._skipped:
            log.warning(f"skipped {self._skipped:,} broken records, as `errors` ignore allows")
        if counts := [f"'{field}' in {count:,}" for field, count in self._empty.items() if count]:
            log.warning(f"null or empty fields: {', '.join(counts)} of {self._records:,} records")

    def shards(self, ranks: Ranks) -> Iterator[Shard]:
        if ranks.size == 1:  # The threads go on from one file to the next without waiting.
            yield Shard(self._parts(range(len(self.paths))))
        else:
            yield from super().shards(ranks)
        self.warn_of_gaps()


class Baskets(Records):
    """Each line is a sentence, and each of its cells one token."""

    def _jobs(self, stream: BufferedReader, name: str) -> Iterator[ParseJob]:
        return basket_jobs(line_chunks(stream, name, self.options), name, self.options)

    def _block(self, batch: RecordBatch) -> tuple[Block, Gaps]:
        lines = lines_of([items_in(batch, ITEMS, self.options)], len(batch.numbers))
        return Block(lines.data.data, Fields(lines=batch.numbers)), Gaps.of(batch, {})
