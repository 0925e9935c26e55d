"""Raw texts from a Python program or a terminal. They are records that are already in memory."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice, repeat
from typing import Any, Self

from wv_cli.corpus.blocks import WHOLE_TOKENS, Block, Fields
from wv_cli.corpus.sources.fields import labels_in, lines_of, texts_in
from wv_cli.corpus.sources.shards import Place
from wv_cli.corpus.sources.source import NO_NEEDS, Needs, Shard, Source
from wv_cli.io.records.batch import RecordBatch
from wv_cli.io.records.column import python_column
from wv_cli.runtime.progress import log
from wv_cli.runtime.workers import Ranks
from wv_cli.settings.reading import TextOptions

Text = str | list[str] | None  # a list holds tokens
_TEXTS_PER_BLOCK = 2000


class Strings(Source):
    """As in a record, a line end in a string ends a sentence."""

    separators = WHOLE_TOKENS

    def __init__(
        self, records: Iterable[tuple[Text, Any]], options: TextOptions, needs: Needs = NO_NEEDS
    ) -> None:
        """Each record is a text and its labels, which are read if `needs` names any."""
        if needs.whole_texts and options.errors == "strict":  # A classifier takes any string.
            options = replace(options, errors="replace")
        super().__init__([], options, needs)
        self._records = iter(records)

    @classmethod
    def of(cls, texts: Iterable[Text], options: TextOptions, needs: Needs = NO_NEEDS) -> Self:
        return cls(zip(texts, repeat(None)), options, needs)

    def _block(self, texts: list[Text], labels: list[Any], first: int) -> Block:
        options, needs = self.options, self.needs
        columns = {"text": python_column(texts), "labels": python_column(labels)}
        batch = RecordBatch(columns, range(first, first + len(texts)), "text")
        lines = lines_of(
            [texts_in(batch, "text", options, "text" if needs.whole_texts else "items")],
            len(texts),
            spaces=self.spaces,
            paragraphs=options.paragraphs,
            keeps_bytes=needs.verbatim,
        )
        about = Fields(
            labels=labels_in(batch, "labels", options) if needs.label else None,
            without_text=[place for place, text in enumerate(texts) if text is None],
        )
        return Block(lines.data.data, about)

    def _blocks(self) -> Iterator[Block]:
        done = missing = 0
        while records := list(islice(self._records, _TEXTS_PER_BLOCK)):
            texts, labels = zip(*records, strict=True)
            yield (block := self._block(list(texts), list(labels), done + 1))
            done, missing = done + len(records), missing + len(block.fields.without_text)
        if missing:
            log.warning(f"{missing:,} of {done:,} texts are missing (None or NaN)")

    def shards(self, ranks: Ranks) -> Iterator[Shard]:
        yield Shard([(Place(0), self._blocks())])
