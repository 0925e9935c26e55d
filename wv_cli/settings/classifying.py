"""What `wv classify` is asked about each text."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wv_cli.runtime.errors import OptionError
from wv_cli.settings.reading import TextOptions


class Request(NamedTuple):
    """Named as the flags. With a filter, the threshold is the filter's."""

    k: int = 1
    threshold: float | None = None
    keep: Sequence[str] = ()
    drop: Sequence[str] = ()
    score: str | None = None
    annotate: str | None = None
    explain: int = 0

    @property
    def filters(self) -> bool:
        return bool(self.keep or self.drop)

    @property
    def writes_records(self) -> bool:
        return self.filters or self.annotate is not None

    def _conflicts(self, options: TextOptions) -> Iterator[str]:
        if self.k == 0:
            yield "-k must be 1 or more, or -1 for all labels"
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            yield f"`threshold` is a probability, from 0 to 1, not {self.threshold:g}"
        for name in ("score", "annotate"):
            if getattr(self, name) == "":
                yield f"`{name}` is empty"
        if self.score and self.k != 1:
            yield "-k means nothing with `score`, which gives one label's probability"
        if self.score and self.threshold is not None and not self.filters:
            yield "`threshold` means nothing with `score`; to filter by it, add `keep` or `drop`"
        for name in ("score", "explain"):
            if getattr(self, name) and self.filters and not self.annotate:
                yield f"a filter writes no rows, so `{name}` needs `annotate` to name its field"
        if self.annotate and (options.fields in ([], ["."]) or options.by_file):
            yield (
                "`annotate` adds fields to records, so it needs `field`, to name that of text; "
                "lines and whole files get rows without it"
            )

    def check(self, options: TextOptions) -> None:
        if problem := next(self._conflicts(options), None):
            raise OptionError(problem)
