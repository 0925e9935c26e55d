"""What the sections share: the corpus, the job's settings, and every run measured so far."""

import random
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import median

from benchmarks.process import Command, Run, peer_script, run_once, run_warm

# The job is word2vec's defaults, on a corpus of any size: wv is told those that it would fit.
SIZE, WINDOW, NEGATIVE, SAMPLE, MIN_COUNT, EPOCHS, ALPHA = 100, 5, 5, 1e-3, 5, 5, 0.025
SUBWORD_SAMPLE = 1e-4  # fastText's
TINY_BYTES = 100_000
LONG_RUN = 10  # seconds; repeats of a longer run cost more than they tell


def as_the_peers(*flags: object) -> list[object]:
    """The flags, after the job's epochs and subsampling, unless they bring their own."""
    if {"--preset", "glove", "svd"} & set(flags):
        return list(flags)
    return [
        "--epochs",
        EPOCHS,
        "--sample",
        SUBWORD_SAMPLE if "--subwords" in flags else SAMPLE,
        *flags,
    ]


@dataclass(frozen=True)
class Trained:
    run: Run
    vectors: Path


@dataclass
class Bench:
    scratch: Path
    threads: int
    runs: int
    peer_runs: int
    big_words: int
    data: Path | None = None
    shard_megabytes: int = 1000
    earlier: Path | None = None
    long_run: float = LONG_RUN
    _history: dict[str, list[Run]] = field(default_factory=lambda: defaultdict(list))
    _outputs: dict[str, Path] = field(default_factory=dict)

    @property
    def corpus(self) -> Path:
        return self.scratch / "corpus.txt"

    @cached_property
    def tiny_corpus(self) -> Path:
        path = self.scratch / "tiny.txt"
        with self.corpus.open("rb") as file:
            path.write_bytes(file.read(TINY_BYTES).rpartition(b" ")[0] + b"\n")
        return path

    def random_lines(self, tokens: int, seed: int = 1) -> Path:
        """Lines of the corpus, up to so many tokens."""
        lines, path = (
            self.corpus.read_bytes().splitlines(True),
            self.scratch / f"{tokens}-{seed}.txt",
        )
        random.Random(seed).shuffle(lines)
        with path.open("wb") as file:
            while lines and tokens > 0:
                tokens -= len(lines[-1].split())
                file.write(lines.pop())
        return path

    def measure(self, command: Command, stdin: str = "", runs: int | None = None) -> Run:
        """The median time and highest peak. What any section has measured is not run again."""
        done = self._history[repr((command, stdin))]
        while len(done) < (runs or self.runs):
            if done and done[0].seconds > self.long_run:
                break
            done.append(run_warm(command, stdin))
        seconds, mib = median(run.seconds for run in done), max(run.mib for run in done)
        return Run(seconds, mib, done[-1].out, done[-1].err, len(done))

    def measure_peer(self, command: Command, stdin: str = "") -> Run:
        return self.measure(command, stdin, self.peer_runs)

    def _output_of(self, command: Command) -> Path:
        return self._outputs.setdefault(repr(command), self.scratch / f"{len(self._outputs)}.bin")

    def wv_train(
        self,
        *flags: object,
        threads: int | None = None,
        runs: int | None = None,
        under: Command = (),
    ) -> Trained:
        command = [
            *under,
            "wv",
            "train",
            *as_the_peers(*flags),
            "--threads",
            threads or self.threads,
        ]
        if repr(command) not in self._outputs:  # compile now, so that no long run is wasted
            run_once([*command, self.tiny_corpus, "-o", self.scratch / "warm-up.bin"])
        output = self._output_of(command)
        return Trained(self.measure([*command, self.corpus, "-o", output], runs=runs), output)

    def wv_subwords(
        self, *flags: object, threads: int | None = None, runs: int | None = None
    ) -> Trained:
        """The timed run writes the n-grams too; its words are then exported for the evaluators."""
        model = self.wv_train("--subwords", *flags, "--format", "model", threads=threads, runs=runs)
        words = model.vectors.with_suffix(".words.bin")
        run_once(["wv", "export", model.vectors, "-o", words])
        return Trained(model.run, words)

    def gensim_subwords(self, **changes: float) -> Trained:
        return self.gensim_train("gensim_fasttext", alpha=0.05, sample=SUBWORD_SAMPLE, **changes)

    def gensim_train(self, script: str = "gensim_train", **changes: float) -> Trained:
        settings = {
            "sg": 1,
            "vector_size": SIZE,
            "window": WINDOW,
            "negative": NEGATIVE,
            "sample": SAMPLE,
            "min_count": MIN_COUNT,
            "epochs": EPOCHS,
            "alpha": ALPHA,
            "workers": self.threads,
            **changes,
        }
        pairs = [f"{name}={value}" for name, value in settings.items()]
        output = self._output_of([script, *pairs])
        command = [*peer_script(script), self.corpus, output, *pairs]
        return Trained(self.measure_peer(command), output)
