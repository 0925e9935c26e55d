"""Searching documents by tf-idf, by skip-gram's vectors and by LSA, and the time that LSA takes."""

import csv
import json
import pickle
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from xopen import xopen

from benchmarks.bench import Bench, Trained
from benchmarks.items import data_file
from benchmarks.process import peer_script, run_once
from benchmarks.quality import score
from benchmarks.report import figure, mib, note, row, seconds, speed_up, summarise, table

LSA_SIZE, ANSWERS = 300, 10
LONG_TEXT_TOKENS = 2_000_000
WORDS = ("--lowercase", "--strip-punctuation")  # as LSA cuts them by default
Rankings = Sequence[Sequence[int]]  # for each query, the places of its best documents


class Collection(NamedTuple):
    documents: Path  # one on each line
    queries: list[str]
    relevant: list[set[int]]  # for each query

    def ndcg(self, rankings: Rankings) -> float:
        gains = 1 / np.log2(np.arange(ANSWERS) + 2)
        scores = [
            gains[: len(found)] @ [each in wanted for each in found] / gains[: len(wanted)].sum()
            for found, wanted in zip(rankings, self.relevant, strict=True)
        ]
        return float(np.mean(scores))

    def precision(self, rankings: Rankings) -> float:
        pairs = zip(rankings, self.relevant, strict=True)
        return float(np.mean([len(wanted & {*found}) for found, wanted in pairs])) / ANSWERS


def one_line(text: str) -> str:
    return " ".join(text.split())


def written(path: Path, texts: Iterable[str]) -> Path:
    path.write_text("".join(f"{one_line(text)}\n" for text in texts), "utf-8")
    return path


def lines_of(bench: Bench, name: str) -> list[str]:
    with xopen(data_file(bench, name), newline="", threads=0) as file:
        return list(file)


def cranfield(bench: Bench) -> Collection:
    documents = list(map(json.loads, lines_of(bench, "cranfield_documents.jsonl.xz")))
    queries = list(map(json.loads, lines_of(bench, "cranfield_queries.jsonl")))
    places, relevant = {each["id"]: n for n, each in enumerate(documents)}, defaultdict(set)
    for query, document, grade in map(str.split, lines_of(bench, "cranfield_judgements.tsv")[1:]):
        if int(grade):
            relevant[query].add(places[document])
    return Collection(
        written(bench.scratch / "cranfield.txt", (each["text"] for each in documents)),
        [one_line(each["text"]) for each in queries],
        [relevant[each["id"]] for each in queries],
    )


def banking77(bench: Bench) -> Collection:
    """Each test question is a query, and the training questions with its intent are relevant."""
    train, test = (
        list(csv.reader(lines_of(bench, f"banking77_{part}.csv.xz")))[1:]
        for part in ("train", "test")
    )
    by_intent = defaultdict(set)
    for place, (_, intent) in enumerate(train):
        by_intent[intent].add(place)
    return Collection(
        written(bench.scratch / "banking77.txt", (text for text, _ in train)),
        [one_line(text) for text, _ in test],
        [by_intent[intent] for _, intent in test],
    )


def searched(collection: Collection, *flags: object) -> Rankings:
    queries = "".join(f"{query}\n" for query in dict.fromkeys(collection.queries))
    command = ["wv", "search", collection.documents, "--lines", "--show-query", *flags]
    found = defaultdict(list)
    for line in run_once(command, queries).out.splitlines():
        query, document, _ = line.split("\t")
        found[query].append(int(document.rpartition(":")[2]) - 1)
    return [found[query] for query in collection.queries]


def searched_by_peer(collection: Collection, fitted: Path) -> Rankings:
    pipeline = pickle.loads(fitted.read_bytes())
    documents = pipeline.transform(collection.documents.read_text("utf-8").splitlines())
    documents /= np.maximum(np.linalg.norm(documents, axis=1, keepdims=True), 1e-30)
    scores = pipeline.transform(collection.queries) @ documents.T
    return list(np.argsort(-scores, axis=1)[:, :ANSWERS].tolist())


def trained(bench: Bench, text: Path, model: str, *more: str, runs: int | None = None) -> Trained:
    output = text.with_suffix(f".{model}{len(more)}.safetensors")
    flags = ["--model", model, *WORDS, *more, "--threads", bench.threads]
    return Trained(bench.measure(["wv", "train", text, *flags, "-o", output], runs=runs), output)


def trained_by_peer(bench: Bench, text: Path) -> Trained:
    output = text.with_suffix(".pickle")
    return Trained(
        bench.measure_peer([*peer_script("sklearn_lsa"), text, output, LSA_SIZE]), output
    )


def rankings_of(bench: Bench, collection: Collection) -> dict[str, Rankings]:
    text = collection.documents
    skipgram = "--vectors", trained(bench, text, "sgns", runs=1).vectors
    unhyphenated = trained(bench, text, "lsa", "--token-pattern", r"\w+", runs=1).vectors
    return {
        "tf-idf": searched(collection, *WORDS),
        "skip-gram": searched(collection, *skipgram),
        "skip-gram, `--weight sif`": searched(collection, *skipgram, "--weight", "sif"),
        "LSA": searched(collection, "--vectors", trained(bench, text, "lsa").vectors),
        r"LSA, `--token-pattern '\w+'`": searched(collection, "--vectors", unhyphenated),
        "scikit-learn's LSA": searched_by_peer(collection, trained_by_peer(bench, text).vectors),
    }


def quality_of_words(bench: Bench, text: Path, model: str) -> float:
    words = text.with_suffix(f".{model}.bin")
    run_once(["wv", "export", trained(bench, text, model, runs=1).vectors, "-o", words])
    return score(words).q


def run(bench: Bench) -> None:
    abstracts, questions = cranfield(bench), banking77(bench)
    ndcg = {name: abstracts.ndcg(own) for name, own in rankings_of(bench, abstracts).items()}
    table("Search by", "Cranfield: nDCG@10", "banking77: precision@10")
    for name, own in rankings_of(bench, questions).items():
        row(name, figure(ndcg[name]), figure(questions.precision(own)))

    long_text = bench.random_lines(LONG_TEXT_TOKENS)
    table("LSA of", "scikit-learn", "MiB", "`wv`", "MiB", "Speed-up")
    for name, text in (("Cranfield", abstracts.documents), ("the corpus's lines", long_text)):
        peer, ours = trained_by_peer(bench, text).run, trained(bench, text, "lsa").run
        size = f"{name}, {len(text.read_bytes().split()):,} tokens"
        row(size, seconds(peer), mib(peer), seconds(ours), mib(ours), speed_up(ours, peer))
        if text == abstracts.documents:
            scores = ", ".join(figure(ndcg[each]) for each in ("scikit-learn's LSA", "LSA"))
            summarise("LSA of 1,400 abstracts", "scikit-learn", peer, ours, f"nDCG@10 {scores}")
    lsa, skipgram = (figure(quality_of_words(bench, long_text, each)) for each in ("lsa", "sgns"))
    note(f"The words of those lines score Q {lsa} by LSA, and {skipgram} by skip-gram.")
