"""One update: check the sessions, learn all but the latest, test on those, and then learn all."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from wv_cli.analysis.evaluation.comparison import SectionScore, main_of
from wv_cli.analysis.evaluation.next_items import NoKnownSteps
from wv_cli.analysis.evaluation.scoring import Evaluation, Named
from wv_cli.analysis.updates.noise import UsualRate, are_random_to
from wv_cli.analysis.updates.robots import find_copies
from wv_cli.corpus.splitting import Sessions
from wv_cli.formats.reading import read_model
from wv_cli.formats.writing import check_vector_output, save
from wv_cli.io.output import scratch_file, wrap_write_errors
from wv_cli.io.paths import expand_paths, input_name
from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.runtime.progress import log, without_notes, without_repeats
from wv_cli.runtime.workers import Ranks
from wv_cli.settings.declarations import declared
from wv_cli.settings.reading import LOGS, READING, WORDS, TableOptions, TextOptions
from wv_cli.settings.resolve import resolve_settings
from wv_cli.training.run import Run
from wv_cli.vectors.model import Model
from wv_cli.vectors.successors import Successors

# It is told the sessions that were scored, and each model's name and scores.
Report = Callable[[str, str, list[SectionScore]], None]

_EARLIER, _LATEST = "earlier", "latest"
_AS_WRITTEN = {"delimiter": "tab", "header": False}  # by `Sessions`
_MOST_SCORED = 20_000  # of the earlier sessions, which only have to show that they are sane
_FEWEST_HITS = 10  # Where fewer are to be expected, to have none says little.
_FEWEST_STEPS = 20  # The rate of fewer is mostly chance.
_TOLERATED_LOSS = 0.02  # An interval from a few sessions is too narrow.


class Limits(NamedTuple):
    """Named as the flags."""

    k: int
    repeats: bool
    share: float
    least_known: float
    least_hits: float
    most_copies: int


def _of_main(scores: list[SectionScore], metric: str) -> float:
    """Sessions of nothing but repeats have no steps, and so no interval."""
    section = main_of(scores).section
    return next((s.value for s in scores if (s.section, s.metric) == (section, metric)), math.inf)


def _in_groups(given: Mapping[str, Any], *groups: str) -> dict[str, Any]:
    of_text = declared(TextOptions)
    return {n: value for n, value in given.items() if n in of_text and of_text[n].group in groups}


class Update:
    def __init__(
        self,
        path: str,
        inputs: Sequence[str],
        given: Mapping[str, Any],
        limits: Limits,
        report: Report,
    ) -> None:
        """`given` holds options of reading and of training."""
        self.path, self.inputs, self.given, self.limits, self.report = (
            path,
            inputs,
            given,
            limits,
            report,
        )
        self._name = input_name(inputs[0]) + " and the others" * bool(inputs[1:])
        self._model = read_model(self.path)[0]
        if self._model.classifier:
            raise DataError(f"{self.path} is a classifier; train it again on all its texts")
        self._table = Successors.stored(self._model.extra, len(self._model.w_words))
        # The log is read once, and the sessions are then read as `wv split` writes them.
        reading = _in_groups(self.given, READING, LOGS).keys() | declared(TableOptions).keys()
        self._options = resolve_settings({n: given[n] for n in reading & given.keys()}, {})
        others = self.given.keys() - (reading - {"threads", "temp_dir"})
        self._training = {name: self.given[name] for name in others} | _AS_WRITTEN

    def _set_aside(self, reason: str) -> DataError:
        return DataError(f"{self._name} is set aside: {reason}")

    def _without_robots(self, sessions: Sessions) -> Sessions:
        most = self.limits.most_copies
        if not (is_copy := find_copies(sessions, self._model, self._table, most)).any():
            return sessions
        some = f"{is_copy.sum():,} of its {len(is_copy):,} sessions"
        why = (
            "copies of a few, as from robots; if they are customers, give a higher number than "
            f"`most_copies` {most}"
        )
        if is_copy.mean() > 0.5:
            raise self._set_aside(f"{some} are {why}")
        log.warning(f"{self._name}: left out {some}, which are {why}")
        return sessions.only(~is_copy)

    @contextmanager
    def _written(self, sessions: Sessions) -> Iterator[str]:
        with scratch_file(self._options.temp_dir, ".tsv") as path:
            with wrap_write_errors(path), open(path, "wb") as file:
                sessions.write(file)
            yield path

    def _scores(self, models: list[Named], sessions: Sessions, part: str) -> list[SectionScore]:
        """Return those of the last model, once they have shown that the sessions are sane."""
        of_words = _in_groups(self.given, WORDS).keys() | {"joins", "threads", *_AS_WRITTEN}
        evaluation = Evaluation(
            next_item=True,
            repeats=self.limits.repeats,
            k=self.limits.k,
            intervals=True,
            given={name: self._training[name] for name in of_words & self._training.keys()},
            threads=self._options.threads,
        )
        what = f"its {part} sessions"
        with self._written(sessions) as path:
            try:
                [(_, scores)] = evaluation.score_tables(models, [path])
            except NoKnownSteps as error:
                raise DataError(
                    f"{self._name} cannot be used: the model knows none of the steps in {what}, "
                    "so they cannot be tested; check that the log is read as in training, or "
                    "learn it untested by `wv train --init`"
                ) from error
            except DataError as error:
                raise DataError(str(error).replace(path, f"{self._name} ({what})")) from error
        for (name, _), own in zip(models, scores, strict=True):
            self.report(part, name, own)
        self._check_sane(scores[-1], what)
        return scores[-1]

    def _check_sane(self, scores: list[SectionScore], what: str) -> None:
        main, limits, usual = main_of(scores), self.limits, self._usual.value
        if 100 * main.covered < limits.least_known * main.total:
            raise DataError(
                f"{self._name} cannot be used: the model knows {main.covered:,} of the "
                f"{main.total:,} steps in {what}; if that is right, give a lower percentage than "
                f"`least_known` {limits.least_known:g}"
            )
        is_low = 100 * _of_main(scores, "ci_high") < limits.least_hits * usual
        if is_low and main.total * usual >= _FEWEST_HITS:
            raise self._set_aside(
                f"{main.metric} is {main.value:.6f} on {what}, and usually {usual:.6f}, so they "
                "look like noise; if that is right, give a lower percentage than `least_hits` "
                f"{limits.least_hits:g}"
            )

    def _run(self) -> Run:
        return Run({**self._training, "init": self.path}, Ranks())

    def _trained(self, sessions: Sessions) -> Model:
        run = self._run()
        with self._written(sessions) as path:
            return run.train(run.read(run.source([path])))

    def _trial(self, earlier: Sessions, latest: Sessions) -> str:
        """Return what learning the earlier sessions does to the score on the latest."""
        if not latest.has_steps:
            return "it has no latest sessions to test on"
        models = [("before", self._model), ("after", self._trained(earlier))]
        main = main_of(scores := self._scores(models, latest, _LATEST))
        before = main.value - (_of_main(scores, "difference") if main.total else 0)
        change = f"{main.metric} on its latest sessions went from {before:.6f} to {main.value:.6f}"
        if _of_main(scores, "difference_high") < -_TOLERATED_LOSS * before:
            raise self._set_aside(f"learning it makes the model clearly worse: {change}")
        return change

    def _learned(self, sessions: Sessions) -> tuple[Model, str]:
        sessions = self._without_robots(sessions)
        limits = self.limits
        self._usual = UsualRate(self._model, self._table, sessions, limits.k, limits.repeats)
        earlier, latest = sessions.cut(limits.share)
        is_scored = np.arange(len(earlier.stops)) % -(-len(earlier.stops) // _MOST_SCORED) == 0
        main = main_of(self._scores([("before", self._model)], earlier.only(is_scored), _EARLIER))
        if limits.least_hits and not self._usual.value and are_random_to(self._model, sessions):
            raise self._set_aside(
                "the model cannot tell its steps from random ones, so they look like noise; if "
                "that is right, give `least_hits` 0"
            )
        verdict, model = self._trial(earlier, latest), self._trained(sessions)
        history = self._usual.provenance([main.value] * (main.total >= _FEWEST_STEPS))
        return replace(model, provenance={**model.provenance, **history}), verdict

    def write(self, output: str, format: str | None) -> None:
        """Raise a `DataError` that says why, if the sessions are not to be learned."""
        paths = expand_paths(self.inputs)
        with without_notes(), without_repeats():
            target = self._run().output(output, format)
            check_vector_output(*target, paths)
            if self._table and format is None and target.format != "model":
                raise OptionError(
                    f"the {target.format} format would drop what `wv recommend` needs; name a "
                    f".safetensors file, or choose `format` {target.format} for the vectors alone"
                )
            model, verdict = self._learned(Sessions.read(paths, self._options))
        save(model, *target)
        log.info(f"{self._name} is learned: {verdict}")
