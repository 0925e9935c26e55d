"""Microseconds for a text, by `predict` from Python with fastText's own models. No text comes
twice. A sentence has about 130 bytes and a document 3 kB, and a batch may use all cores. Labels
are the same, and probabilities within 0.0001."""

import json
import random
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.items import data_file
from benchmarks.process import HERE, find, run_once
from benchmarks.report import row, summarise_call, table
from benchmarks.sections.classify import LABEL, language_model, lines_in, written

SENTENCE_BYTES, DOCUMENT_BYTES = 130, 3000
CORPUS_BYTES = 6_000_000  # for each of training, sentences and documents
CALLS = "one sentence", "sentences", "one document", "documents"


def joined(parts: Iterable[str], size: int) -> Iterator[str]:
    held, length = list[str](), 0
    for part in parts:
        held.append(part)
        if (length := length + len(part.encode()) + 1) >= size:
            yield " ".join(held)
            held, length = [], 0


def shuffled(texts: Iterable[str]) -> list[str]:
    random.Random(1).shuffle(found := list(texts))
    return found


def trained(bench: Bench, text: Path, flags: str) -> Path:
    program = find("fasttext", install="apt install fasttext")
    stem = bench.scratch / f"predict-{text.stem}"
    run_once([program, "supervised", "-input", text, "-output", stem, *flags.split()])
    return stem.with_suffix(".bin")


def english_case(bench: Bench) -> tuple[Path, list[Path]]:
    with bench.corpus.open(encoding="utf-8", errors="replace") as file:
        words = file.read(3 * CORPUS_BYTES).split()
    parts = [words[n * len(words) // 3 : (n + 1) * len(words) // 3] for n in range(3)]
    lines = list(joined(parts[0], SENTENCE_BYTES))
    labelled = (f"__label__{2 * n < len(lines)} {line}" for n, line in enumerate(lines))
    model = trained(bench, written(bench.scratch / "two.txt", shuffled(labelled)), "-wordNgrams 2")
    return model, [
        written(bench.scratch / f"english-{size}.txt", shuffled(joined(part, size)))
        for part, size in zip(parts[1:], (SENTENCE_BYTES, DOCUMENT_BYTES), strict=True)
    ]


def language_texts(bench: Bench) -> list[Path]:
    lines = [n for end in ("train", "test") for n in lines_in(data_file(bench, f"lang.{end}.xz"))]
    by_language = [LABEL.sub("", line) for line in sorted(lines, key=lambda n: n.split()[0])]
    documents = joined(by_language, DOCUMENT_BYTES)
    return [
        written(bench.scratch / "sentences.txt", shuffled(by_language)),
        written(bench.scratch / "documents.txt", shuffled(documents)),
    ]


def cases(bench: Bench) -> Iterator[tuple[str, Path, list[Path]]]:
    languages = language_texts(bench)
    if published := language_model(bench):
        yield "`lid.176.ftz`", published, languages
    yield "two labels, word pairs, size 100", *english_case(bench)
    text = written(bench.scratch / "lang.txt", lines_in(data_file(bench, "lang.train.xz")))
    flags = "-dim 256 -minn 2 -maxn 5 -bucket 1000000 -minCount 2 -epoch 3 -lr 1"
    yield "75 labels, n-grams, size 256", trained(bench, text, flags), languages


def run(bench: Bench) -> None:
    python = find("fasttext-python", install="make peers")
    where = "import fasttext_new as peer, os; print(os.path.dirname(peer.__path__[0]))"
    peer_folder = run_once([python, "-c", where]).out.strip()
    table("Model", "Call", "fasttext-new", "The drop-in", "Speed-up", "`Classifier`", "Speed-up")
    for name, model, texts in cases(bench):
        command = [sys.executable, HERE / "predict_calls.py", peer_folder, model, *texts]
        times = json.loads(run_once(command).out)
        for call, (peer, *ours) in zip(CALLS, times, strict=True):
            cells = [cell for own in ours for cell in (f"{own:.1f}", f"{peer / own:.1f}×")]
            row(name * (call == CALLS[0]), call, f"{peer:.1f}", *cells)
        if model.name == "lid.176.ftz":
            job = f"`predict` of one sentence with {name}, by the drop-in"
            summarise_call(job, "fasttext-new", *times[0][:2])
        if model.parent == bench.scratch:
            model.unlink()
