"""The C program `word2vec`."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from wv_cli.cli import console
from wv_cli.cli.classic.flags import Flag, parse_flags, remark, usage, wants_usage
from wv_cli.cli.console import start_reporting
from wv_cli.cli.rows import print_rows
from wv_cli.io.output import check_output, open_output, same_file
from wv_cli.io.paths import expand_paths
from wv_cli.runtime.errors import OptionError
from wv_cli.runtime.progress import Advance, use_display
from wv_cli.settings.declarations import checked
from wv_cli.settings.training import Settings

if TYPE_CHECKING:
    from wv_cli.vectors.model import Model

FLAGS = {
    "-train": Flag(str, None, "the corpus"),
    "-output": Flag(str, None, "where to write; without it, stop after the vocabulary"),
    "-size": Flag(int, 100, "numbers in each vector"),
    "-window": Flag(int, 5, "largest reach on each side"),
    "-sample": Flag(float, 1e-3, "thin out words more frequent than this; 0 keeps all"),
    "-hs": Flag(int, 0, "1 adds hierarchical softmax"),
    "-negative": Flag(int, 5, "negatives for each prediction"),
    "-threads": Flag(int, 12, "threads to train with"),
    "-iter": Flag(int, 5, "passes over the corpus"),
    "-min-count": Flag(int, 5, "leave out words seen fewer times"),
    "-cbow": Flag(int, 1, "1 for CBOW, 0 for skip-gram"),
    "-alpha": Flag(float, None, "rate at the start (default 0.05 for CBOW, 0.025 for skip-gram)"),
    "-classes": Flag(int, 0, "write this many word classes instead of vectors"),
    "-binary": Flag(int, 0, "1 writes binary vectors"),
    "-save-vocab": Flag(str, None, "write the words and their counts"),
    "-read-vocab": Flag(str, None, "take the words and their counts from this file"),
    "-debug": Flag(int, 2, "1 prints totals; 2 adds progress"),
}
_LAST_RATE = 1e-4  # as a share of the first


def _options(flags: Mapping[str, Any]) -> dict[str, Any]:
    alpha = flags["-alpha"]
    if alpha is None:
        alpha = 0.05 if flags["-cbow"] else 0.025
    return {
        **{name: flags[f"-{name}"] for name in ("size", "window", "negative", "threads")},
        "model": "cbow" if flags["-cbow"] else "sgns",
        "cbow_gradient": "original" if flags["-cbow"] else None,
        "sample": min(flags["-sample"], 1),
        "hs": flags["-hs"] > 0,
        "epochs": flags["-iter"],
        "alpha": alpha,
        "min_alpha": alpha * _LAST_RATE,
        "weight_decay": 0,
        "as_original": True,
    }


@contextmanager
def _progress_line(
    alpha: float, threads: int, title: str, total: float | None, unit: str, done: float
) -> Iterator[Advance]:
    began = shown = time.monotonic()

    def advance(amount: float, loss: float | None = None) -> None:
        nonlocal done, shown
        done, now = done + amount, time.monotonic()
        if title == "Training" and total and (now - shown > 0.2 or done >= total):
            shown, speed = now, done / max(now - began, 1e-6) / threads / 1000
            remark(
                f"\rAlpha: {alpha * max(1 - done / total, _LAST_RATE):f}  "
                f"Progress: {100 * done / total:.2f}%  Words/thread/sec: {speed:.2f}k  "
            )

    yield advance


def _write(trained: "Model", flags: Mapping[str, Any]) -> None:
    import numpy as np

    from wv_cli.analysis.clusters import save_classes
    from wv_cli.corpus.classic import SENTENCE_MARK
    from wv_cli.formats.text import write_rows
    from wv_cli.formats.writing import save
    from wv_cli.vectors.model import Model

    size = flags["-size"]
    untrained = np.random.default_rng(1).uniform(-0.5 / size, 0.5 / size, (1, size))
    matrix = np.concatenate((untrained, trained.matrix), dtype=np.float32)
    vectors = Model([SENTENCE_MARK, *trained.words], matrix)
    if flags["-classes"]:
        save_classes(vectors, flags["-classes"], flags["-output"])
    elif flags["-binary"]:
        save(vectors, flags["-output"], "binary")
    else:
        with open_output(flags["-output"]) as file:
            write_rows(vectors, file, row_end=b" \n")


def _run(flags: Mapping[str, Any]) -> None:
    from wv_cli.corpus.classic import SENTENCE_MARK, read_original
    from wv_cli.corpus.encoded import require_pairs
    from wv_cli.runtime.workers import Ranks
    from wv_cli.training.run import Run

    run = Run(checked(Settings, _options(flags)), Ranks())
    remark(f"Starting training using file {flags['-train']}\n")
    inputs = expand_paths(filter(None, (flags["-train"], flags["-read-vocab"])))
    if flags["-save-vocab"] is not None:
        check_output(flags["-save-vocab"], inputs)
        if flags["-output"] is not None and same_file(flags["-save-vocab"], flags["-output"]):
            raise OptionError("-save-vocab and -output name one file; give each its own")
    if flags["-output"] is not None:
        check_output(flags["-output"], inputs)
    start_reporting(quiet=True)
    corpus, marks = read_original(flags["-train"], flags["-min-count"], flags["-read-vocab"])
    words = [SENTENCE_MARK, *corpus.vocabulary.words]
    counts = [marks, *corpus.vocabulary.counts.tolist()]
    if flags["-debug"] > 0:
        remark(f"Vocab size: {len(words)}\nWords in train file: {sum(counts)}\n")
    if flags["-save-vocab"] is not None:
        rows = zip(words, counts, strict=True)
        print_rows(("word", "count"), rows, output=flags["-save-vocab"], separator=" ")
    if flags["-output"] is None:
        return
    require_pairs(len(corpus), corpus.sentences)
    if flags["-debug"] > 1:
        use_display(partial(_progress_line, run.settings.alpha, run.settings.threads))
    _write(run.train(corpus), flags)


def word2vec(arguments: list[str]) -> int:
    if wants_usage(arguments):
        remark(usage("word2vec", FLAGS))
        return 0
    console.flags.update(
        {name[1:].replace("-", "_"): name for name in FLAGS}, epochs="-iter", hs="-hs 1"
    )
    _run(parse_flags(arguments, FLAGS))
    return 0
