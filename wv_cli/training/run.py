"""One run, from the user's options to vectors."""

import os
from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any, NamedTuple

from wv_cli import __version__
from wv_cli.corpus.encoded import Corpus, Data
from wv_cli.corpus.sources.source import Source, source_of
from wv_cli.corpus.training_data import read_data, vocabulary_rule
from wv_cli.formats.format import word_file
from wv_cli.formats.writing import (
    check_keeps_ngrams,
    check_vector_output,
    check_words,
    format_after,
    save,
)
from wv_cli.io.guard import allow_rewriting, holds_input
from wv_cli.io.output import check_output, is_stream, same_file
from wv_cli.io.paths import StrPath, expand_paths, input_name
from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.runtime.progress import log
from wv_cli.runtime.wording import brief
from wv_cli.runtime.workers import Ranks
from wv_cli.settings.models import MODELS
from wv_cli.settings.reading import LABEL_PREFIX
from wv_cli.settings.resolve import recorded, resolve_settings
from wv_cli.settings.training import Settings
from wv_cli.text.tokenizer import Tokenizer
from wv_cli.training.checkpoint import UnfinishedRun
from wv_cli.training.epochs import Epochs
from wv_cli.training.fitted import FITTED, fitted
from wv_cli.training.fitted_decay import edge_repeats
from wv_cli.training.preset import QUALITY, centred
from wv_cli.training.successors import can_blend, count_successors
from wv_cli.training.warm_start import EarlierModel
from wv_cli.vectors.model import Model

OnEpoch = Callable[[int, float, Model], bool]  # says whether to go on


class Output(NamedTuple):
    path: StrPath
    format: str


def _provenance(data: Data) -> dict[str, Any]:
    size, crc32 = data.text
    return {"release": __version__, "corpus_bytes": size, "corpus_crc32": f"{crc32:08x}"}


class Run:
    learns_labels = False

    def __init__(self, given: Mapping[str, Any], ranks: Ranks) -> None:
        """`given` holds the checked settings that the user chose."""
        self._given, self._ranks = given, ranks
        self._earlier = earlier = EarlierModel(given["init"]) if "init" in given else None
        racing_is_ruled_out = given.get("mpi") and given.get("deterministic")
        defaults: dict[str, Any] = {"threads": 1 if racing_is_ruled_out else ranks.cores}
        defaults |= (QUALITY if "preset" in given else {}) | (
            {"size": earlier.size} if earlier else {}
        )
        inherited = earlier.inherited(given.get("model")) if earlier else {}
        self._unfinished = UnfinishedRun(given.get("checkpoint"), resume=bool(given.get("resume")))
        if resumed := self._unfinished.settings():  # it may have been started with other defaults
            inherited = {name: resumed[name] for name in inherited if name in resumed}
            kept = {*FITTED, *self._unfinished.fitted().split(", ")}
            defaults |= {name: resumed[name] for name in kept & resumed.keys()}
        self.settings = resolve_settings(given, defaults, inherited)
        if self.settings.model == "classifier" and not self.learns_labels:
            raise OptionError(
                "`model` classifier gives labels, and this needs word vectors; for a classifier "
                "use `wv train`, or in Python Classifier.train"
            )
        if self.settings.folder_labels and not self.learns_labels:
            raise OptionError("`folder_labels` is for a classifier, which `wv train` makes")
        # Nothing is fitted for a resumed run: what its checkpoint lacks has the plain default.
        self._chosen = {*given, *inherited, *((*resumed, *FITTED) if resumed else ())}
        Tokenizer.of(vars(self.settings)).check()
        carried = [
            f"`{name}`" if value is True else f"`{name}` {brief(name, value)}"
            for name, value in inherited.items()
            if name not in given
            and value == getattr(self.settings, name) != getattr(Settings, name)
        ]
        if carried and earlier:
            log.info(f"carried over from {earlier.name}: {', '.join(carried)}")
        if earlier:
            earlier.check_fit(self.settings)

    def output(self, path: StrPath, format: str | None) -> Output:
        """Settle the format, and refuse one that would not hold what the run learns."""
        settings = self.settings
        output = Output(path, format_after(settings.init, path, format))
        if output.format == "ftz" and not self.learns_labels:
            raise OptionError("a .ftz file holds a classifier; add `model` classifier")
        if MODELS[settings.model].sparse and output.format != "model":
            raise OptionError(
                "this `model` gives sparse vectors; write them to a .safetensors file"
            )
        if format is None and settings.subwords:
            check_keeps_ngrams(output.format)
        if self._earlier and settings.init is not None and holds_input(path, settings.init):
            self._earlier.check_replaceable(settings)
        if settings.checkpoint is not None and any(
            same_file(settings.checkpoint, each) for each in (path, word_file(path))
        ):
            raise OptionError("`checkpoint` and `output` name one file; give each its own")
        return output

    def source(self, paths: Iterable[StrPath]) -> Source:
        return source_of(expand_paths(paths, without=self.settings.checkpoint), self.settings)

    def read(self, source: Source, output: Output | None = None) -> Data:
        """Read the corpus, after everything that can be checked without it."""
        settings, leads = self.settings, self._ranks.leads
        if leads:
            self._check_files(source, output)
        # Only the leader chooses the vocabulary, so only it reads --vocab, which may be a pipe.
        rule = vocabulary_rule(
            settings.min_count,
            settings.max_vocab,
            settings.vocab if leads else None,
            spaced=source.has_whole_tokens,
        )
        if self._earlier:
            rule = self._earlier.extending(rule)
        if kept := self._unfinished.vocabulary():
            rule = rule._replace(fixed=(kept, kept))
        rule = rule._replace(keeps_rest=self._keeps_rare_items(output))
        if MODELS[settings.model].has_windows:
            data = read_data(source, rule, self._ranks)
        else:
            from wv_cli.counts.term_documents import read_term_documents  # which loads SciPy

            data = read_term_documents(source, rule)
        total = data.vocabulary.counts.sum(dtype=float)
        log.info(f"vocabulary: {len(data.vocabulary):,} words, counted {total:,.0f} times")
        if any(word.startswith(LABEL_PREFIX) for word in data.vocabulary.words[:1000]):
            log.warning("labels are taken as words here; to learn them, add `model` classifier")
        if output:
            contexts = data.context_words if settings.vectors == "c" else None
            fix = "write a .safetensors file, which `wv export --rename-spaced` can convert"
            check_words(contexts or data.vocabulary.words, output.format, fix)
        return data

    def train(
        self, data: Data, output: Output | None = None, on_epoch: OnEpoch | None = None
    ) -> Model:
        data, values = self._fitted_to(data)
        settings, provenance = self._for_contexts(data, values), _provenance(data)
        if names := ", ".join(values) or self._unfinished.fitted():
            provenance["fitted"] = names
        held_out = self._read_held_out(data)
        built = self._built(data, settings)
        is_computed = isinstance(built, Model)
        has_contexts = "c" in (built.tables if is_computed else built.shapes) or settings.tied
        if settings.vectors != "w" and not has_contexts:
            raise OptionError(f"`model` {settings.model} has no context vectors for `vectors`")
        if is_computed:
            return self._delivered(replace(built, provenance=provenance), settings, output)
        if settings.weight_decay:  # it grows with the root of a row's uses
            built.scale_decay(dict.fromkeys(built.shapes, self._uses_per_count(data) ** 0.5))
        successors = {}
        if isinstance(data, Corpus) and self._counts_successors(output):
            successors = count_successors(data, settings, self._ranks).as_extra()
        epochs = Epochs(
            built,
            data,
            settings,
            self._ranks,
            self._earlier,
            self._unfinished.take(),
            provenance,
            on_epoch is not None,
        )

        def trained() -> Model:
            return replace(model := epochs.model(), extra={**model.extra, **successors})

        def goes_on(epoch: int, loss: float) -> bool:
            assert on_epoch is not None
            so_far = self._delivered(deepcopy(trained()), settings)
            return all(self._ranks.gather(on_epoch(epoch, loss, so_far)))

        finished = epochs.run(
            None if held_out is None else self._built(held_out, settings),
            goes_on if on_epoch else None,
        )
        vectors = self._delivered(self._result(trained(), epochs, settings), settings, output)
        if finished:
            epochs.checkpoints.finish()
        return vectors

    def _counts_successors(self, output: Output | None) -> bool:
        """Only a model file can keep them. An update does if the model before it did."""
        if not can_blend(self.settings) or (output and output.format != "model"):
            return False
        if self._earlier:
            return self._earlier.successors is not None
        return self.settings.reads_items

    def _keeps_rare_items(self, output: Output | None) -> bool:
        """Declared items are kept among the successors, unless the user has chosen which.

        A rare token of any other text may be a secret.
        """
        earlier = self._earlier and self._earlier.successors
        is_chosen = self._given.keys() & {"min_count", "max_vocab", "vocab"}
        if is_chosen or not self.settings.reads_items:
            return False
        return self._counts_successors(output) and not (earlier and earlier.rare is None)

    def _built(self, data: Data, settings: Settings) -> Any:
        """Return a `Learner`, or the `Model` itself if it is computed at once."""
        return resolve_name(f"wv_cli.models.{MODELS[settings.model].builder}")(data, settings)

    def _result(self, trained: Model, epochs: Epochs, settings: Settings) -> Model:
        return trained

    def _delivered(self, model: Model, settings: Settings, output: Output | None = None) -> Model:
        if self._earlier:
            model = self._earlier.merged_into(model, settings)
        if settings.preset:
            model = centred(model)
        vectors = replace(model, settings=recorded(settings))
        if output and self._ranks.leads:
            save(vectors, *output)
        return vectors

    def _check_files(self, source: Source, output: Output | None) -> None:
        settings = self.settings
        inputs = [*source.paths, *expand_paths(filter(None, (settings.vocab, settings.validate)))]
        if output:
            check_vector_output(*output, inputs)
        if settings.checkpoint is not None:
            if is_stream(settings.checkpoint):
                raise OptionError("`checkpoint` must name a file, so that it can be read again")
            if isinstance(settings.init, str | os.PathLike):  # a program may give the vectors
                inputs.append(os.fspath(settings.init))
            allow_rewriting(settings.checkpoint)
            check_output(settings.checkpoint, inputs, is_checkpoint=True)
            self._unfinished.check(settings)

    def _read_held_out(self, data: Data) -> Data | None:
        if (path := self.settings.validate) is None or not self._ranks.leads:
            return None
        rule = vocabulary_rule(0)._replace(fixed=(data.vocabulary, data.contexts))
        return read_data(
            source_of(expand_paths([path]), self.settings), rule, name=input_name(path)
        )

    def _uses_per_count(self, data: Data) -> float:
        """The counts of a given vocabulary may be those of a longer or shorter text."""
        if self.settings.vocab is None or self._earlier:
            return 1.0
        uses = sum(self._ranks.gather(len(data))) / max(int(data.vocabulary.counts.sum()), 1)
        return min(2 * uses, 1) if self.settings.pairs else uses  # both words may be counted

    def _fitted_to(self, data: Data) -> tuple[Data, dict[str, Any]]:
        counts = data.vocabulary.counts.astype(float) * self._uses_per_count(data)

        def repeats() -> float:
            return edge_repeats(data, self._ranks) if isinstance(data, Corpus) else 0.0

        return data, fitted(counts, self.settings, self._chosen, repeats)

    def _for_contexts(self, data: Data, values: Mapping[str, Any]) -> Settings:
        settings = replace(self.settings, **values)
        if data.context_words is None:
            return settings
        if settings.tied or self._given.get("vectors") == "w+c":
            raise DataError(
                "the contexts are a vocabulary of their own, so they cannot be tied or added "
                "to the words; leave out `tied` and `vectors` w+c"
            )
        return replace(settings, vectors="w") if settings.vectors == "w+c" else settings
