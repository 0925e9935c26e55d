"""Every training setting, declared once. The help lists them in this order."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

from wv_cli.settings.declarations import ABOVE_ZERO, setting
from wv_cli.settings.models import MODELS
from wv_cli.settings.reading import TextOptions

COMMON, _WORDS, _LEARNING = "Common options", "Vocabulary", "Learning"
_LABELS, _SUBWORDS, _COUNTS, _RUNNING = "Classifier", "Subwords", "Count models", "Long runs"
_HUGE = 2**62
_RATE = (ABOVE_ZERO, 1e30)


_FILE: dict[str, Any] = {"metavar": "FILE", "recorded": False}


@dataclass(frozen=True)
class Settings(TextOptions):
    """Named as the flags of `wv train`. Build one with `resolve_settings`."""

    model: str = setting("sgns", COMMON, "What to train.", choices=MODELS)
    preset: str | None = setting(
        None, COMMON, "Spend more time on better vectors.", choices=["quality"], inherited=False
    )
    size: int = setting(
        100, COMMON, "Numbers in each vector.", range=(1, 100_000), shown="100; 300 for lsa"
    )
    window: int = setting(5, COMMON, "Largest reach on each side.", range=(1, 1_000_000))
    epochs: int = setting(
        5, COMMON, "Passes over the corpus.", range=(1, 10**9), shown="fitted to the corpus"
    )
    seed: int = setting(1, COMMON, "Seed of the random choices.", range=(0, 2**63 - 1))

    min_count: int = setting(
        5,
        _WORDS,
        "Leave out words seen fewer times.",
        range=(0, _HUGE),
        shown="5; 2 for lsa; for classifier 2, in texts that are not near copies",
    )
    max_vocab: int | None = setting(
        None, _WORDS, "Keep only this many of the most frequent words.", range=(1, _HUGE)
    )
    vocab: str | PathLike[str] | None = setting(
        None, _WORDS, "Take words and counts from `wv vocab`'s output.", **_FILE
    )

    sample: float = setting(
        1e-3,
        _LEARNING,
        "Thin out words more frequent than this.",
        range=(0, 1),
        shown="fitted to the corpus; 0 for softmax and --pairs",
    )
    fixed_window: bool = setting(
        False, _LEARNING, "Always use the whole window (baskets, graph walks)."
    )
    negative: int = setting(5, _LEARNING, "Negatives for each pair.", range=(0, 10_000))
    ns_exponent: float = setting(
        0.75, _LEARNING, "Draw negatives by count to this power.", range=(-10, 10)
    )
    hs: bool = setting(False, _LEARNING, "Add hierarchical softmax; alone with --negative 0.")
    alpha: float = setting(
        0.025,
        _LEARNING,
        "Learning rate at the start.",
        range=_RATE,
        shown="0.025, up to 0.04 on short text; 0.05 for cbow, glove and --subwords; "
        "0.5 for classifier",
    )
    min_alpha: float = setting(1e-4, _LEARNING, "Learning rate at the end.", range=(0, 1e30))
    weight_decay: float = setting(
        0.0,
        _LEARNING,
        "Shrink vectors, so that they learn less by chance; 0 for none.",
        range=(0, 1000),
        shown="fitted to the corpus",
    )
    # For `classic`: W starts in half the range, and all words have one rate.
    as_original: bool = setting(False, None, "", recorded=False)
    tied: bool = setting(False, _LEARNING, "Use one matrix for words and contexts.")
    vectors: str = setting(
        "w",
        _LEARNING,
        "Write word vectors, context vectors or sums.",
        choices=("w", "c", "w+c"),
        shown="w; w+c for glove",
    )
    cbow_gradient: str = setting(
        "original",
        _LEARNING,
        "cbow: what context words receive.",
        choices=("original", "corrected"),
    )

    label: str | None = setting(
        None,
        _LABELS,
        "With --field: learn to give the labels in this field.",
        metavar="NAME",
        inherited=False,
    )
    word_ngrams: int = setting(2, _LABELS, "Words in the longest run that counts.", range=(1, 100))

    subwords: bool = setting(
        False, _SUBWORDS, "Learn character n-grams too, so that any word has a vector."
    )
    min_n: int = setting(
        3,
        _SUBWORDS,
        "Characters in the shortest n-gram.",
        range=(1, 100),
        shown="3; 2 for classifier",
    )
    max_n: int = setting(
        6,
        _SUBWORDS,
        "Characters in the longest n-gram.",
        range=(0, 100),
        shown="6; 5 for classifier, which takes 0 for none",
    )
    buckets: int = setting(
        2_000_000,
        _SUBWORDS,
        "N-grams are hashed to this many.",
        range=(1, 2**31 - 1),
        shown="2000000; fitted for classifier",
    )

    distance: str = setting(
        "flat",
        _COUNTS,
        "A pair counts 1, or 1/distance.",
        choices=("flat", "harmonic"),
        shown="flat; harmonic for glove",
    )
    memory: int = setting(
        1 << 30,
        _COUNTS,
        "Spill to disk past this.",
        range=(1, _HUGE),
        shown="1G",
        metavar="SIZE",
        recorded=False,
    )
    x_max: float = setting(100.0, _COUNTS, "glove: the count that gets full weight.", range=_RATE)
    smoothing: float = setting(0.75, _COUNTS, "PMI: power of the context counts.", range=(0, 1))
    shift: float = setting(1.0, _COUNTS, "PMI: subtract the log of this.", range=_RATE)
    power: float = setting(
        0.5,
        _COUNTS,
        "svd, lsa: power of the singular values.",
        range=(-1, 2),
        shown="0.5; 0.25 for lsa",
    )

    checkpoint: str | PathLike[str] | None = setting(
        None, _RUNNING, "Save the run here each epoch, at intervals and when stopped.", **_FILE
    )
    checkpoint_every: float = setting(
        10.0, _RUNNING, "Minutes between checkpoints.", range=(0, 1e9), recorded=False
    )
    resume: bool = setting(
        False, _RUNNING, "Continue the checkpoint's run, if it is unfinished.", recorded=False
    )
    init: str | PathLike[str] | None = setting(
        None, _RUNNING, "Start from this model, and add new words to it.", **_FILE
    )
    keep_rows: bool = setting(
        False, _RUNNING, "With --init: old words keep their row numbers.", recorded=False
    )
    freeze: bool = setting(
        False, _RUNNING, "With --init: old words keep their vectors.", inherited=False
    )
    validate: str | PathLike[str] | None = setting(
        None, _RUNNING, "Report the loss on this held-out text.", **_FILE
    )
    deterministic: bool = setting(
        False, _RUNNING, "Give the same bytes for a seed and thread count.", inherited=False
    )
    mpi: bool = setting(False, _RUNNING, "Train as one rank of an mpiexec job.", inherited=False)
