"""`wv classic` beside the original C programs, on the same input."""

import re
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.process import Command, Failed, original_program, run_once
from benchmarks.quality import ANALOGIES, ANALOGY_WORDS
from benchmarks.report import row, table

Check = tuple[str, str, bool]  # what was compared, how much of it, whether it agreed
TIE = 1e-5
NEIGHBOURS = 40


def both(program: str) -> dict[str, Command]:
    return {"C": [original_program(program)], "wv": ["wv", "classic", program]}


def answers(output: str) -> list[dict[str, float]]:
    """The scored words after each prompt. C pads short lists with rows that have no word."""
    return [
        {word: float(cosine) for word, cosine in re.findall(r"(?m)^ *(\S+)\t\t(\S+)$", answer)}
        for answer in output.split("(EXIT to break):")[1:-1]
    ]


def same_answer(theirs: dict[str, float], ours: dict[str, float]) -> bool:
    """The same words and cosines in the same order, but for ties within rounding."""
    if not len(theirs) == len(ours) == NEIGHBOURS:
        return False
    last = min(ours.values())
    return all(
        abs(cosine - at_rank) < TIE and abs(cosine - ours.get(word, last)) < TIE
        for (word, cosine), at_rank in zip(theirs.items(), ours.values(), strict=True)
    )


def check_queries(vectors: Path, writer: str, words: list[str]) -> Iterator[Check]:
    triples = [" ".join(words[start : start + 3]) for start in range(len(words) - 2)]
    for program, queries in (("distance", words), ("word-analogy", triples)):
        stdin = "\n".join([*queries, "EXIT\n"])
        theirs, ours = (
            answers(run_once([*command, vectors], stdin).out) for command in both(program).values()
        )
        same = sum(map(same_answer, theirs, ours))
        case = f"{program}: {NEIGHBOURS} rows, from the file that {writer} wrote"
        yield case, f"{same} of {len(queries)} queries", same == len(queries)


def check_accuracy(vectors: Path) -> Check:
    totals = []
    for command in both("compute-accuracy").values():
        output = run_once([*command, vectors, ANALOGY_WORDS], ANALOGIES.read_text()).out
        correct = sum(map(int, re.findall(r"\((\d+) / \d+\)", output)))
        seen, asked = re.findall(r"Questions seen / total: (\d+) (\d+)", output)[0]
        totals.append(f"{correct} right, {seen} seen of {asked}")
    return "compute-accuracy totals", " against ".join(dict.fromkeys(totals)), len({*totals}) == 1


def check_phrases(bench: Bench) -> Check:
    # As one line, where C's counting of pairs across line ends makes no difference.
    text, output = bench.scratch / "unbroken.txt", bench.scratch / "phrases.txt"
    text.write_bytes(b" ".join(bench.corpus.read_bytes().split()) + b"\n")
    written = []
    for command in both("word2phrase").values():
        run_once([*command, "-train", text, "-output", output])
        written.append(output.read_bytes())
    joins = " against ".join(dict.fromkeys(f"{each.count(b'_'):,} joins" for each in written))
    return "word2phrase output, byte for byte", joins, written[0] == written[1]


def checks(bench: Bench) -> Iterator[Check]:
    vectors, counts = {}, {}
    for writer, command in both("word2vec").items():
        vectors[writer], saved = bench.scratch / f"{writer}.bin", bench.scratch / f"{writer}.vocab"
        files = ["-train", bench.corpus, "-output", vectors[writer], "-save-vocab", saved]
        run_once([*command, *files, "-binary", 1, "-iter", 1, "-threads", bench.threads])
        counts[writer] = dict(line.split(b" ") for line in saved.read_bytes().splitlines())
    yield "vocabulary counts", f"{len(counts['C']):,} words", counts["C"] == counts["wv"]
    words = [word.decode() for word in counts["C"]][10:1010:20]
    for writer, path in vectors.items():
        yield from check_queries(path, writer, words)
    yield check_accuracy(vectors["C"])
    yield check_phrases(bench)


def run(bench: Bench) -> None:
    original_program("word2vec")  # if it is absent, say so before the table starts
    table("Check", "Compared", "Agrees")
    all_agree = True
    for case, compared, agrees in checks(bench):
        row(case, compared, "yes" if agrees else "NO")
        all_agree &= agrees
    if not all_agree:
        raise Failed("wv classic and the C programs disagree")
