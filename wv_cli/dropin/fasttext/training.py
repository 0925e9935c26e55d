"""What the settings of fastText's module and program mean to training and quantising."""

import os
import re
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from wv_cli.api.interrupts import interruptible
from wv_cli.dropin.fasttext.arguments import Args, fasttext_errors, loss_name, model_name
from wv_cli.formats import fasttext_quantising as quantising
from wv_cli.formats.fasttext_classifier import tables_of
from wv_cli.formats.parsing.fasttext_layout import SUPERVISED, Stored
from wv_cli.io.paths import STANDARD_STREAM
from wv_cli.runtime.errors import DataError, Diverged, OptionError
from wv_cli.runtime.progress import Advance, displaying, warn_once
from wv_cli.text.ngrams import LONGEST_NGRAM
from wv_cli.training import fasttext_models
from wv_cli.training.fasttext_models import Job

_OF_ITS_LEARNER = ("lr", "epoch", "lrUpdateRate", "neg")
_OF_AUTOTUNE = (
    "autotuneValidationFile",
    "autotuneMetric",
    "autotunePredictions",
    "autotuneDuration",
)
# Autotuning also looks for n-grams, so it gets those that suit most texts.
_TUNED_SHAPE = {"wordNgrams": 2, "minn": 2, "maxn": 5, "bucket": 500_000}
_SIZE = re.compile(r"(\d+)([kmg]?)", re.IGNORECASE)
_METRIC = re.compile(r"(f1|(precisionAtRecall|recallAtPrecision):[\d.]+)(:.+)?")


def _require_file(path: str, purpose: str) -> None:
    if path == STANDARD_STREAM:
        raise DataError("Cannot use stdin for training!")
    if not os.path.exists(path) or os.path.isdir(path):
        raise DataError(f"{path} cannot be opened for {purpose}!")


def _say_not_needed(names: Collection[str]) -> None:
    if names:
        warn_once(
            f"not needed, as wv fits a classifier's learning to its texts: {', '.join(names)}"
        )


def _report_counts(tokens: int, words: int, labels: int) -> None:
    counts = f"Number of words:  {words}\nNumber of labels: {labels}"
    print(f"Read {tokens // 1_000_000}M words\n{counts}", file=sys.stderr)


@contextmanager
def _progress_line(
    verbose: int, title: str, total: float | None, unit: str, done: float
) -> Iterator[Advance]:
    began = shown = time.monotonic()

    def advance(amount: float, loss: float | None = None) -> None:
        nonlocal done, shown
        done, now = done + amount, time.monotonic()
        is_due = verbose > 1 and now - shown > 0.1
        if title == "Training" and total and (is_due or (verbose > 0 and done >= total)):
            shown, speed = now, done / max(now - began, 1e-6)
            line = f"Progress: {100 * done / total:5.1f}% {unit}/sec: {speed:7.0f}"
            end = "\n" if done >= total else ""
            print(f"\r{line} avg.loss: {loss or 0:9.6f}", end=end, file=sys.stderr, flush=True)

    yield advance


def _job(args: Args) -> Job:
    seed = args.seed % 2**32
    job = Job(args.input, args.label, args.threads, seed, args.lr, args.minCountLabel)
    job = job._replace(pretrained=args.pretrainedVectors)
    return job._replace(on_read=_report_counts) if args.verbose > 0 else job


def _check_shape(args: Args) -> None:
    for name in ("minn", "maxn", "wordNgrams"):
        if not 0 <= getattr(args, name) <= LONGEST_NGRAM:
            raise OptionError(f"{name} must be from 0 to {LONGEST_NGRAM}")
    if args.bucket < 0 or (args.bucket == 0 and (args.maxn or args.wordNgrams > 1)):
        raise OptionError("n-grams need a bucket of 1 or more; for none, give maxn 0")
    if not args.label:
        raise OptionError("label must not be empty, or every word would be a label")


def model_bytes(args: Args) -> int | None:
    """Return the size that autotuning is to keep a file within, if any."""
    if not (args.autotuneValidationFile and args.autotuneModelSize):
        return None
    if not (size := _SIZE.fullmatch(args.autotuneModelSize)):
        raise OptionError(f"Unable to parse model size {args.autotuneModelSize}")
    return int(size[1]) * int(1000 ** " kmg".index(size[2].lower() or " "))


def _classifier(args: Args, given: Collection[str]) -> Stored:
    if args.autotuneValidationFile:
        _require_file(args.autotuneValidationFile, "validation")
        if not _METRIC.fullmatch(args.autotuneMetric):
            raise RuntimeError(f"Unknown metric : {args.autotuneMetric}")
    most_bytes = model_bytes(args)
    unused = [name for name in (*_OF_ITS_LEARNER, *_OF_AUTOTUNE) if name in given]
    unused += [f"loss {args.loss.name}"] * (args.loss in (loss_name.hs, loss_name.ns))
    unused += ["autotuneModelSize"] * (bool(args.autotuneModelSize) and most_bytes is None)
    _say_not_needed(unused)
    stored = fasttext_models.train_classifier(args.stored, _job(args))
    if most_bytes is None:
        return stored
    return _quantised(stored, args, most_bytes=most_bytes, retrain=True, qnorm=None)


def _vectors(args: Args) -> Stored:
    if args.autotuneValidationFile:
        raise OptionError("Autotune is only supported for supervised models")
    if args.lr > 1:
        raise Diverged(f"training would diverge at lr {args.lr:g}; it may be up to 1")
    if args.loss in (loss_name.softmax, loss_name.ova):
        warn_once(f"word vectors are trained with loss ns, in place of {args.loss.name}")
    if args.lrUpdateRate != Args.lrUpdateRate:
        warn_once("lrUpdateRate is not needed, as the rate falls smoothly")
    return fasttext_models.train_vectors(args.stored, _job(args))


def trained(given: dict[str, object]) -> tuple[Stored, Args]:
    """Return the model for the settings that a caller gave, and all settings as they were used."""
    if given.get("autotuneValidationFile"):
        is_shaped = given.keys() & {"minn", "maxn"} or given.get("bucket") == 0
        shape = {"bucket": _TUNED_SHAPE["bucket"]} if is_shaped else _TUNED_SHAPE
        given = {**shape, **given}
    args = Args.of(given)

    def work() -> Stored:
        _check_shape(args)
        _require_file(args.input, "training")
        if args.pretrainedVectors:
            _require_file(args.pretrainedVectors, "loading")
        with displaying(partial(_progress_line, args.verbose)):
            if args.model == model_name.supervised:
                return _classifier(args, given)
            return _vectors(args)

    with fasttext_errors():
        stored = interruptible(work)
    args.take(stored.arguments)
    return stored, args


def _quantised(
    stored: Stored,
    args: Args,
    *,
    cutoff: int = 0,
    most_bytes: int | None = None,
    retrain: bool = False,
    dsub: int = 2,
    qnorm: bool | None = False,
    qout: bool = False,
) -> Stored:
    """A `qnorm` of None is whatever suits the model."""
    job = _job(replace(args, verbose=0))
    if most_bytes is not None or 0 < cutoff < len(stored.inputs):
        uses = fasttext_models.row_uses(stored, job) if args.input else None
        rows = quantising.rows_by_worth(stored, uses)
        if most_bytes is not None:
            cutoff = quantising.rows_that_fit(stored, rows, dsub, most_bytes)
        quantising.require_rows(min(cutoff, len(rows)), "the pruned input matrix")
        stored = quantising.pruned(stored, rows[:cutoff])
        stored = fasttext_models.retrained(stored, job) if retrain else stored
    has_offset = bool(tables_of(stored).constant)
    if qnorm and has_offset:
        warn_once("qnorm is left out, as it would blur the offset of this one-vs-all model")
    with_lengths = qnorm is not False and not has_offset
    return quantising.quantised(
        stored, dsub, with_lengths=with_lengths, with_outputs=qout, threads=args.threads
    )


def quantised(
    stored: Stored,
    args: Args,
    given: Collection[str],
    cutoff: int,
    dsub: int,
    *,
    retrain: bool,
    qnorm: bool,
    qout: bool,
) -> Stored:
    """`args` has the text that rows are chosen by and retrained on, if there is one."""
    if stored.arguments.model != SUPERVISED:
        raise DataError("For now we only support quantization of supervised models")
    if stored.coded:
        raise DataError("the model is quantized already")
    if dsub < 1 or cutoff < 0:
        raise OptionError("dsub must be 1 or more, and cutoff 0 or more")
    if args.input and cutoff:
        _require_file(args.input, "training")
    quantising.require_rows(len(stored.inputs), "the input matrix")
    if qout:
        quantising.require_rows(len(stored.outputs), "the output matrix")
    _say_not_needed([name for name in _OF_ITS_LEARNER if name in given and retrain])
    options = {"retrain": retrain, "qnorm": qnorm, "qout": qout}
    work = partial(_quantised, stored, args, cutoff=cutoff, dsub=dsub, **options)
    with fasttext_errors(), displaying(partial(_progress_line, args.verbose)):
        return interruptible(work)
