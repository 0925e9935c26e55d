"""The commands of the program `fasttext` that read a model."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from io import BufferedReader
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from wv_cli.cli.classic.flags import say
from wv_cli.io.decoding import word_bytes
from wv_cli.io.paths import STANDARD_STREAM

if TYPE_CHECKING:
    from wv_cli.analysis.fasttext_model import FastTextModel
    from wv_cli.vectors.rows import Floats


class UsageError(Exception):
    """Its message is all that the program prints."""


def numbers_text(rows: "Floats") -> Iterator[bytes]:
    """Yield each row's numbers, to five significant digits and each with a space after it."""
    layout = b"%.5g " * rows.shape[1]
    return (layout % tuple(row.tolist()) for row in rows)


def _say_lines(lines: Iterable[bytes]) -> None:
    say(b"\n".join([*lines, b""]))


@contextmanager
def _opened(path: str) -> Iterator[BufferedReader]:
    """Standard input is not searched for a compressor's mark, which would wait for more of it."""
    from wv_cli.io.opening import open_bytes

    if path == STANDARD_STREAM:
        yield sys.stdin.buffer  # type: ignore[misc]
        return
    with open_bytes(path) as stream:
        yield stream


def _arriving(path: str = STANDARD_STREAM) -> Iterator[bytes]:
    from wv_cli.analysis.fasttext_model import whole_lines

    with _opened(path) as stream:
        yield from whole_lines(stream)


def _predict(
    with_probabilities: bool, model: "FastTextModel", path: str, k: int = 1, threshold: float = 0.0
) -> None:
    from wv_cli.analysis.fasttext_model import texts_in

    names = list(map(word_bytes, model.rarest_first))
    _ = model.labeller, model.how_many(k)

    def with_numbers(labels: list[int], numbers: list[float]) -> bytes:
        pairs = zip(labels, numbers, strict=True)
        return b" ".join([b"%b %g" % (names[label], own) for label, own in pairs if label >= 0])

    for lines in _arriving(path):
        for labels, probabilities, counts in model.labelled(texts_in(lines), k, threshold):
            if with_probabilities:
                _say_lines(map(with_numbers, labels.tolist(), probabilities.tolist()))
            elif labels.shape[1] == 1 and counts.min() == 1:
                _say_lines(map(names.__getitem__, labels[:, 0].tolist()))
            else:
                _say_lines(b" ".join([names[n] for n in row if n >= 0]) for row in labels.tolist())


def _test(
    by_label: bool, model: "FastTextModel", path: str, k: int = 1, threshold: float = 0.0
) -> None:
    def figure(name: str, value: float) -> str:
        return f"{name} : {f'{value:.6f}' if math.isfinite(value) else '--------'}  "

    with _opened(path) as stream:
        meter = model.measured(stream, k, threshold)
    lines, layout = [], ".3f" if by_label else ".3g"
    for number, label in enumerate(model.stored.labels if by_label else ()):
        own = meter.counts(number)
        figures = map(
            figure, ("F1-Score", "Precision", "Recall"), (own.f1, own.precision, own.recall)
        )
        lines.append(f"{''.join(figures)} {label}")
    total = meter.counts()
    lines += [f"N\t{meter.texts}", f"P@{k}\t{total.precision:{layout}}"]
    _say_lines(map(word_bytes, [*lines, f"R@{k}\t{total.recall:{layout}}"]))


def _say_named(names: Sequence[bytes], rows: "Floats") -> None:
    _say_lines(b"%b %b" % pair for pair in zip(names, numbers_text(rows), strict=True))


def _print_word_vectors(model: "FastTextModel") -> None:
    from wv_cli.vectors.rows import row_slices

    for words in map(bytes.split, _arriving()):
        for part in row_slices(len(words), model.stored.arguments.size):
            _say_named(words[part], model.reader.word_means(words[part]))


def _print_sentence_vectors(model: "FastTextModel") -> None:
    from wv_cli.analysis.fasttext_model import texts_in
    from wv_cli.vectors.rows import row_slices

    for lines in _arriving():
        texts = texts_in(lines) if model.is_classifier else lines.removesuffix(b"\n").split(b"\n")
        for part in row_slices(len(texts), model.stored.arguments.size):
            _say_lines(numbers_text(model.sentence_vectors(texts[part])))


def _print_ngrams(model: "FastTextModel", word: str) -> None:
    _say_named(*model.ngram_vectors(word_bytes(word)))


def _answer(model: "FastTextModel", prompt: str, terms: int, k: int) -> None:
    say(prompt)
    words = chain.from_iterable(map(bytes.split, _arriving()))
    for first, *others in zip(*[words] * terms, strict=False):
        found = model.nearest([first, *others[1:]], others[0] if others else None, k)
        say("".join(f"{word} {cosine:g}\n" for cosine, word in found) + prompt)


def _nn(model: "FastTextModel", k: int = 10) -> None:
    _answer(model, "Query word? ", 1, k)


def _analogies(model: "FastTextModel", k: int = 10) -> None:
    _answer(model, "Query triplet (A - B + C)? ", 3, k)


def _dump(model: "FastTextModel", option: str) -> None:
    from wv_cli.dropin.fasttext.arguments import STORED_NAMES
    from wv_cli.vectors.rows import row_slices

    stored = model.stored
    if option == "args":
        given: dict[str, Any] = stored.arguments._asdict()
        given["loss"] = ("hs", "ns", "softmax", "one-vs-all")[given["loss"] - 1]
        given["model"] = ("cbow", "sg", "sup")[given["model"] - 1]
        given["sample"] = f"{given['sample']:g}"
        say("".join(f"{STORED_NAMES[name]} {value}\n" for name, value in given.items()))
    elif option == "dict":
        kinds = ["word"] * len(stored.words) + ["label"] * len(stored.labels)
        entries = zip(stored.words + stored.labels, stored.counts.tolist(), kinds, strict=True)
        say(f"{len(kinds)}\n" + "".join(f"{token} {n} {kind}\n" for token, n, kind in entries))
    elif stored.coded:
        raise UsageError("Not supported for quantized models.")
    else:
        matrix = model.matrices()[option == "output"]
        layout = b" ".join([b"%g"] * matrix.shape[1])
        say(b"%d %d\n" % matrix.shape)
        for part in row_slices(*matrix.shape):
            _say_lines(layout % tuple(row) for row in matrix[part].tolist())


def _dump_option(text: str) -> str:
    if text not in ("args", "dict", "input", "output"):
        raise ValueError(text)
    return text


class Query(NamedTuple):
    meaning: str
    run: Callable[..., None]
    usage: str = ""  # of the arguments after the model; those in brackets may be left out
    kinds: Sequence[Callable[[str], Any]] = ()

    def run_with(self, name: str, arguments: list[str]) -> None:
        usage = UsageError(f"usage: wv classic fasttext {name} <model> {self.usage}".rstrip())
        if not len(self.kinds) - self.usage.count("[") < len(arguments) <= len(self.kinds) + 1:
            raise usage
        path, *rest = arguments
        try:
            values = [kind(text) for kind, text in zip(self.kinds, rest, strict=False)]
        except ValueError:
            raise usage from None
        from wv_cli.analysis.fasttext_model import FastTextModel
        from wv_cli.formats.fasttext_whole import read_whole

        if self.run is _analogies:
            say(f"Loading model {path}\n")
        self.run(FastTextModel(read_whole(path)), *values)


_ON_TEXTS = "<test-data or -> [<k>] [<threshold>]", (str, int, float)
QUERIES = {
    "test": Query("evaluate a supervised classifier", partial(_test, False), *_ON_TEXTS),
    "test-label": Query(
        "print each label's precision and recall", partial(_test, True), *_ON_TEXTS
    ),
    "predict": Query("predict most likely labels", partial(_predict, False), *_ON_TEXTS),
    "predict-prob": Query("the same, with probabilities", partial(_predict, True), *_ON_TEXTS),
    "print-word-vectors": Query("print the vectors of words on stdin", _print_word_vectors),
    "print-sentence-vectors": Query("print the vectors of lines on stdin", _print_sentence_vectors),
    "print-ngrams": Query(
        "print a word's n-grams with their vectors", _print_ngrams, "<word>", [str]
    ),
    "nn": Query("query for nearest neighbors", _nn, "[<k>]", [int]),
    "analogies": Query("query for analogies", _analogies, "[<k>]", [int]),
    "dump": Query("print a part of a model", _dump, "args|dict|input|output", [_dump_option]),
}
