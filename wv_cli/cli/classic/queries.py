"""The C programs `distance`, `word-analogy` and `compute-accuracy`, with their exact output."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, takewhile

from wv_cli.analysis.evaluation.scores import Hits, ScoredModel, count_hits
from wv_cli.analysis.evaluation.test_sets import Section
from wv_cli.cli.classic.flags import say
from wv_cli.cli.standard_input import waiting_lines
from wv_cli.formats.reading import read_vectors
from wv_cli.io.decoding import word_bytes, word_text
from wv_cli.io.paths import STANDARD_STREAM
from wv_cli.runtime.errors import OptionError
from wv_cli.runtime.progress import log
from wv_cli.search.index import Answer
from wv_cli.search.neighbours import answers
from wv_cli.search.queries import Query, sum_length
from wv_cli.vectors.lookup import Lookup
from wv_cli.vectors.model import Model, once_per_model
from wv_cli.vectors.order import rows_to_read

_ROWS_SHOWN = 40
_MISSING_FILE = 255


def _run(arguments: Sequence[str], usage: str, most: int, work: Callable[[], None]) -> int:
    if not arguments or arguments[0] in ("-h", "--help"):
        say(f"Usage: wv classic {usage}\nFILE holds word vectors in any format that wv reads\n")
        return 0
    if len(arguments) > most:
        raise OptionError(f"'{arguments[most]}' is one argument too many; use: {usage}")
    if arguments[0] == STANDARD_STREAM:
        raise OptionError("queries come from standard input, so FILE cannot; name a file")
    if not os.path.exists(arguments[0]):
        say("Input file not found\n")
        log.error("cannot read %s: no such file; check the path", arguments[0])
        return _MISSING_FILE
    work()
    return 0


def _words(line: str) -> list[str]:
    return re.findall(r"[^ \t]+", line)


def _prompted(prompt: str) -> Iterator[list[str]]:
    say(prompt)
    for line in chain.from_iterable(waiting_lines()):
        if line == "EXIT":
            return
        yield _words(line)
        say(prompt)


@once_per_model
def _lookup(vectors: Model) -> Lookup:
    """As in the originals, case matters even in a file without capitals."""
    return Lookup(vectors.words, vectors.settings, fold=str)


def _positions(vectors: Model, words: Sequence[str], unknown: int) -> list[int] | None:
    rows = []
    for word in words:
        row = _lookup(vectors).row(word)
        say(f"\nWord: {word}  Position in vocabulary: {unknown if row is None else row}\n")
        if row is None:
            say("Out of dictionary word!\n")
            return None
        rows.append(row)
    return rows


def _show_nearest(vectors: Model, query: Query, heading: str, above: float) -> None:
    if not vectors.lengths[list(query.left_out)].all() or not sum_length(vectors, query):
        say("Zero vector: it has no neighbours!\n")
        return
    say(f"\n{'':46}Word{heading}\n{'-' * 72}\n")
    answer = next(answers(vectors, [query], _ROWS_SHOWN))
    rows = [(word_bytes(word), cos) for word, cos in answer.named(vectors.words) if cos > above]
    say(b"".join(b"%50b\t\t%f\n" % row for row in rows))


def distance(arguments: list[str]) -> int:
    def work() -> None:
        vectors, _ = read_vectors(arguments[0], for_queries=True)
        for words in _prompted("Enter word or sentence (EXIT to break): "):
            if rows := _positions(vectors, words, unknown=-1):
                _show_nearest(vectors, Query(tuple(rows)), f"{'':7}Cosine distance", above=-2)

    return _run(arguments, "distance FILE", 1, work)


def word_analogy(arguments: list[str]) -> int:
    def work() -> None:
        vectors, _ = read_vectors(arguments[0], for_queries=True)
        for words in _prompted("Enter three words (EXIT to break): "):
            if len(words) != 3:
                start = f"{'Only ' if len(words) < 3 else ''}{len(words)} words were entered.."
                say(f"{start} three words are needed: A is to B as C is to ?\n")
            elif rows := _positions(vectors, words, unknown=0):
                a, b, c = rows
                _show_nearest(vectors, Query((b, c), (a,)), f"{'':14}Distance", above=0)

    return _run(arguments, "word-analogy FILE", 1, work)


def _sections() -> list[Section]:
    sections = [Section("", [])]
    lines = map(_words, chain.from_iterable(waiting_lines()))
    for number, words in enumerate(takewhile(lambda words: words != ["EXIT"], lines), 1):
        if words[:1] == [":"]:
            sections.append(Section(" ".join(words[1:]), []))
        elif len(words) == 4:
            sections[-1].questions.append(words)
        elif words:
            log.warning("skipped line %d of the questions: it is not four words", number)
    return sections if sections[0].questions else sections[1:]


def _ascii_upper(word: str) -> str:
    return word_text(word_bytes(word).upper())


def _best_if_positive(answer: Answer, keys: Sequence[str], given: Sequence[str]) -> str | None:
    return keys[answer.rows[0]] if len(answer.rows) and answer.scores[0] > 0 else None


def _print_accuracy(vocabulary: ScoredModel) -> None:
    semantic = syntactic = Hits()
    for section in _sections():
        part = count_hits(vocabulary, section, _best_if_positive)
        if section.name.startswith("gram"):
            syntactic += part
        else:
            semantic += part
        say(
            f"{section.name}:\n"
            f"ACCURACY TOP1: {100 * part.accuracy:.2f} %  ({part.correct} / {part.covered})\n"
            f"Total accuracy: {100 * (semantic + syntactic).accuracy:.2f} %   "
            f"Semantic accuracy: {100 * semantic.accuracy:.2f} %   "
            f"Syntactic accuracy: {100 * syntactic.accuracy:.2f} % \n"
        )
    whole = semantic + syntactic
    share = 100 * whole.covered / max(whole.total, 1)
    say(f"Questions seen / total: {whole.covered} {whole.total}   {share:.2f} % \n")


def compute_accuracy(arguments: list[str]) -> int:
    def work() -> None:
        threshold = arguments[1] if len(arguments) > 1 else "0"
        if not re.fullmatch("[0-9]{1,18}", threshold):
            raise OptionError(f"the threshold '{threshold}' is not a count of words; 0 means all")
        top = int(threshold) or None
        vectors, _ = read_vectors(arguments[0], limit=top and rows_to_read(top))
        if top and top < len(vectors):
            vectors.frequency_ranks("the threshold", "give 0, for all")
        _print_accuracy(ScoredModel(vectors, top, _ascii_upper))

    return _run(arguments, "compute-accuracy FILE [THRESHOLD] < QUESTIONS", 2, work)
