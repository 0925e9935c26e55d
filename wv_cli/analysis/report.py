"""What a study of drift or bias takes and gives, for its command and for Python alike."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from wv_cli.analysis.plots.pictures import Picture, plan_picture
from wv_cli.analysis.series import NamedTexts, Period, short_names
from wv_cli.io.paths import check_one_stdin
from wv_cli.runtime.errors import OptionError
from wv_cli.settings.declarations import refuse_without
from wv_cli.settings.studies import REPLICATES

if TYPE_CHECKING:
    from wv_cli.analysis.replicates.study import Study


class Report(NamedTuple):
    columns: tuple[str, ...]
    rows: list[tuple[Any, ...]]


class Chart(NamedTuple):
    picture: Picture
    captions: Callable[[Sequence[str]], list[str]]  # from the periods' names


@dataclass(frozen=True, kw_only=True)
class StudyOptions:
    """They are named as the flags. `given` holds the checked settings of training and reading."""

    given: Mapping[str, Any]
    top: int | None = None
    min_count: int | None = None
    train: bool = False
    replicates: int | None = None
    by_file: bool | None = None
    period: str | None = None
    cut_at: Sequence[str] = ()
    plot: str | None = None
    title: str | None = None
    font: str | None = None

    @property
    def replicate_count(self) -> int:
        return self.replicates or REPLICATES

    def check_training(self, own: Mapping[str, Any], allowed: Collection[str]) -> None:
        """`own` are further options that need `train`, and `allowed` are settings that do not."""
        if not self.train:
            shared = {"replicates": self.replicates, "by_file": self.by_file, "period": self.period}
            refuse_without("`train`", {**self.given, **shared, **own}, [*allowed, "min_count"])
        if self.cut_at and self.period is None:
            raise OptionError("`cut_at` means nothing without `period`")

    def planned_chart(
        self, periods: Sequence[Period], lists: Sequence[object] = ()
    ) -> Chart | None:
        """Check the files before any work. Periods and `lists` that are strings are paths."""
        check_one_stdin(paths := [each for each in (*periods, *lists) if isinstance(each, str)])
        if self.plot is None:
            return None
        are_paths = self.period is None and all(isinstance(each, str) for each in periods)
        picture = plan_picture(self.plot, paths, font=self.font, title=self.title)
        return Chart(picture, short_names if are_paths else list)

    def study_of(self, periods: Sequence[Period], *, keeps_text: bool = False) -> "Study":
        # These load Numba, which the scores of finished vectors do not need.
        from wv_cli.analysis.replicates.period_field import PeriodField
        from wv_cli.analysis.replicates.study import Study

        given, field = dict(self.given), None
        if self.period is not None:
            field = PeriodField(
                self.period, self.cut_at, given.get("date_order"), given.get("nulls")
            )
            if "order_by" not in given:
                given.pop("date_order", None)
        corpora = [each for each in periods if isinstance(each, str | NamedTexts)]
        return Study(corpora, given, field=field, by_file=self.by_file, keeps_text=keeps_text)
