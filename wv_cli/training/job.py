"""One training job, from the user's options to vectors."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, NamedTuple

from wv_cli.base.errors import DataError, OptionError
from wv_cli.base.output import check_output, is_stream
from wv_cli.base.progress import log
from wv_cli.base.sources import StrPath, expand_sources
from wv_cli.text.options import TextOptions
from wv_cli.training.checkpoint import check_resumable
from wv_cli.training.continuing import EarlierModel
from wv_cli.training.examples import Data
from wv_cli.training.iterative import train_in_epochs
from wv_cli.training.models import computed_at_once, new_learner, own_threads_only
from wv_cli.training.preset import QUALITY, centred, quality_epochs
from wv_cli.training.reading import Input, TokenLists, read_data, read_held_out, vocabulary_rule
from wv_cli.training.settings import Settings, resolve_settings
from wv_cli.training.team import Team
from wv_cli.vectors.files import check_words, save
from wv_cli.vectors.vectors import Vectors, Weights, from_weights


class Output(NamedTuple):
    path: StrPath
    format: str


@dataclass(frozen=True)
class Job:
    given: Mapping[str, Any]  # the settings that the user chose
    settings: Settings
    text: TextOptions
    earlier: EarlierModel | None

    @classmethod
    def from_options(cls, options: Mapping[str, Any], team: Team) -> "Job":
        """Options are named as the flags; None means the default."""
        given = {name: value for name, value in options.items() if value is not None}
        earlier = EarlierModel(given["init"]) if "init" in given else None
        inherited = earlier.defaults(given) if earlier else {}
        text_names = [field.name for field in fields(TextOptions)]
        text = TextOptions(
            **{name: inherited.pop(name) for name in text_names if name in inherited}
            | {name: given.pop(name) for name in text_names if name in given}
        )
        racing_is_ruled_out = given.get("mpi") and given.get("deterministic")
        threads = 1 if racing_is_ruled_out else team.cores
        preset = QUALITY if "preset" in given else {}
        settings = resolve_settings(given, inherited | preset | {"threads": threads})
        text.check()
        if settings.pairs:
            text.check_fit_for_pairs()
        if earlier and earlier.size != settings.size:
            raise DataError(
                f"--size {settings.size} differs from the size of {settings.init}, "
                f"{earlier.size}; leave out --size"
            )
        return cls(given, settings, text, earlier)

    def other_inputs(self) -> list[str]:
        """Files besides the corpus that no output may replace."""
        paths = (self.settings.vocab, self.settings.validate)
        return expand_sources(path for path in paths if path is not None)

    def recorded(self) -> dict[str, Any]:
        form = asdict(self.text.form) | {"split_sentences": self.text.split_sentences}
        return self.settings.recorded() | {k: v for k, v in form.items() if v is not None}

    def run(self, corpus: Input, team: Team, output: Output | None = None) -> Vectors:
        """Train. The output is written before the checkpoint is marked as finished."""
        if self.settings.checkpoint is not None and team.leads:
            self._check_checkpoint(self.settings.checkpoint, corpus)
        data = self._read(corpus, team)
        if output:
            contexts = data.context_words if self.settings.vectors == "c" else None
            fix = "write a .safetensors file, which `wv export --rename-spaced` can convert"
            check_words(contexts or data.vocabulary.words, output.format, fix)
        return self.fitted_to(data).train_on(data, team, output)

    def _check_checkpoint(self, path: StrPath, corpus: Input) -> None:
        if is_stream(path):
            raise OptionError("--checkpoint must name a file, so that it can be read again")
        inputs = [] if isinstance(corpus, TokenLists) else list(corpus)
        if self.settings.init is not None:
            inputs.append(str(self.settings.init))
        check_output(path, [*inputs, *self.other_inputs()])
        unsettled = {"epochs": self.settings.preset, "vectors": self.settings.pairs}
        check_resumable(self.settings, self.recorded(), {n for n in unsettled if unsettled[n]})

    def _read(self, corpus: Input, team: Team) -> Data:
        # Only the leader chooses the vocabulary, so only it reads --vocab, which may be a pipe.
        settings = self.settings if team.leads else replace(self.settings, vocab=None)
        choose = choose_contexts = vocabulary_rule(settings, self.text)
        if self.earlier:
            choose, choose_contexts = self.earlier.extending(choose)
        data = read_data(corpus, settings, self.text, team, choose, choose_contexts)
        total = data.vocabulary.counts.sum(dtype=float)
        log.info(f"vocabulary: {len(data.vocabulary):,} words, counted {total:,.0f} times")
        return data

    def fitted_to(self, data: Data) -> "Job":
        """Settle the defaults that depend on the data."""
        settings = self.settings
        if settings.preset and "epochs" not in self.given:
            words = data.vocabulary.counts.sum(dtype=float)
            settings = replace(settings, epochs=quality_epochs(words))
        if data.context_words is not None:
            if settings.tied or self.given.get("vectors") == "w+c":
                raise DataError(
                    "the contexts are a vocabulary of their own, so they cannot be tied or added "
                    "to the words; leave out --tied and --vectors w+c"
                )
            if settings.vectors == "w+c":
                settings = replace(settings, vectors="w")
        return replace(self, settings=settings)

    def train_on(self, data: Data, team: Team, output: Output | None = None) -> Vectors:
        weights, finish = computed_at_once(data, self.settings), None
        if weights is None:
            with own_threads_only(self.settings):
                weights, finish = self._train_in_epochs(data, team)
        if self.earlier:
            weights = self.earlier.merged_into(weights)
        if self.settings.preset:
            weights = centred(weights)
        vectors = from_weights(weights, self.recorded())
        if output and team.leads:
            save(vectors, *output)
        if finish:
            finish()
        return vectors

    def _train_in_epochs(self, data: Data, team: Team) -> tuple[Weights, Callable[[], None]]:
        settings = self.settings
        held_out = read_held_out(data, settings, self.text) if team.leads else None
        judge = None if held_out is None else new_learner(held_out, settings)
        learner = new_learner(data, settings)
        return train_in_epochs(learner, data, settings, self.recorded(), team, self.earlier, judge)
