"""The user's own text, kept as documents are read and cut into passages that can be quoted."""

import re
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.blocks import in_blocks
from wv_cli.corpus.documents import BATCH_BYTES, Batch, Documents, Result
from wv_cli.corpus.sources.shards import Place
from wv_cli.corpus.sources.source import Shard, Source
from wv_cli.io.decoding import SENTENCE_BREAK, word_bytes, word_text
from wv_cli.io.spool import Spool
from wv_cli.runtime.workers import Ranks
from wv_cli.text.forms import ends_sentence
from wv_cli.text.tokenizer import LONGEST_TOKEN

_LONGEST = 280  # characters
_LOOK_BACK = 30  # at the end of a sentence, for an abbreviation
_DOCUMENTS_PER_READ = 1024


class _Passages(Source):
    """Passages of a source, each as a document of its own."""

    def __init__(self, passages: Iterable[str], origin: Source) -> None:
        super().__init__([], replace(origin.options, threads=1, by_file=None))
        self.separators, self.tokenizer = origin.separators, origin.tokenizer
        self._passages = passages

    def shards(self, ranks: Ranks) -> Iterator[Shard]:
        yield Shard([(Place(0), in_blocks(word_bytes(each) + b"\n" for each in self._passages))])


class KeptDocuments(Documents):
    """Their text goes to a temporary file as they are read, since stdin cannot be read again.

    A passage is a line; or a sentence of a long line; or a stretch of a long sentence.
    """

    def __init__(self, source: Source, *, keeps_names: bool = True) -> None:
        super().__init__(source, keeps_names=keeps_names)
        self._kept, self._ends = Spool(source.options.temp_dir, np.uint8), [np.zeros(1, np.intp)]
        self._spaces = source.separators.decode()
        spaces = re.escape(self._spaces)
        self._last_mark = re.compile(rf"[^\w{spaces}](?=[{spaces}])")
        self._gap = re.compile(f"[{spaces}](?=[^{spaces}])")
        self._stretch = re.compile(
            rf".{{1,{_LONGEST}}}(?![^{spaces}])|[^{spaces}]+", flags=re.DOTALL
        )

    def map(
        self, work: Callable[[Batch], Result], most: int = BATCH_BYTES
    ) -> Generator[Result, None, None]:
        for text, result in super().map(lambda batch: (batch.text, work(batch)), most):
            data = np.frombuffer(text, np.uint8)
            self._ends.append(np.flatnonzero(data == ord("\n")) + (self._kept.append(data) + 1))
            yield result

    @cached_property
    def _edges(self) -> NDArray[np.intp]:
        edges, self._ends = np.concatenate(self._ends), []
        return edges

    def _texts(self, first: int, stop: int) -> list[str]:
        start, end = self._edges[[first, stop]].tolist()
        return word_text(self._kept.read(start, end - 1).tobytes()).split("\n")

    def _sentences(self, line: str) -> Iterator[str]:
        marks = (mark.end() for mark in self._last_mark.finditer(line))
        ends = [end for end in marks if ends_sentence(line[max(end - _LOOK_BACK, 0) : end])]
        return (line[start:end].strip(self._spaces) for start, end in pairwise([0, *ends, None]))

    def _stretches(self, sentence: str) -> Iterator[str]:
        """They overlap by half, so that words which are close stand together in one."""
        start = 0
        while stretch := self._stretch.match(sentence, start):
            if len(stretch[0]) <= _LONGEST or len(word_bytes(stretch[0])) <= LONGEST_TOKEN:
                yield stretch[0].rstrip(self._spaces)
            gap = self._gap.search(sentence, (start + stretch.end()) // 2)
            if stretch.end() == len(sentence) or not gap:
                return
            start = gap.end()

    def _cut(self, text: str) -> Iterator[str]:
        for line in text.split(SENTENCE_BREAK):
            if len(line := line.strip(self._spaces)) > _LONGEST:
                for sentence in self._sentences(line):
                    yield from self._stretches(sentence)
            elif line:
                yield line

    def passages(self, number: int) -> list[str]:
        """Return those of one document, once all have been read."""
        return list(self._cut(*self._texts(number, number + 1)))

    def all_passages(self, numbers: NDArray[np.intp]) -> Iterator[tuple[int, str]]:
        """Yield each with the number of its document, once all have been read. `numbers` rise."""
        for _, run in groupby(numbers.tolist(), lambda number: number // _DOCUMENTS_PER_READ):
            own = list(run)
            texts = self._texts(own[0], own[-1] + 1)
            for number in own:
                yield from ((number, passage) for passage in self._cut(texts[number - own[0]]))

    def as_documents(self, passages: Iterable[str]) -> Documents:
        """Return passages that are cut into words just as these documents were."""
        return Documents(_Passages(passages, self.source))

    def as_written(self, passage: str) -> str:
        """Some sources part their tokens by NUL, in place of a space or a basket's delimiter."""
        options = self.source.options
        return passage.replace("\0", (options.separator or " ") if options.reads_baskets else " ")

    def best_passage(self, number: int, score: Callable[[Documents], NDArray[np.floating]]) -> str:
        """Return the first of a document's passages with the highest score, as it was written."""
        passages = self.passages(number) or [""]
        best = int(score(self.as_documents(passages)).argmax()) if passages[1:] else 0
        return self.as_written(passages[best])
