"""`evaluate` of `Vectors` and `Classifier`: from a program's arguments to those of `wv eval`."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from wv_cli.api.arguments import count, listed, wrong_kind
from wv_cli.api.keywords import ReadingKeywords
from wv_cli.runtime.errors import OptionError
from wv_cli.runtime.machine import usable_cores
from wv_cli.settings.declarations import checked, declared
from wv_cli.settings.reading import TableOptions, TextOptions
from wv_cli.settings.training import Settings
from wv_cli.text.phrase_file import with_phrases
from wv_cli.vectors.model import Model


class Score(NamedTuple):
    """A row of `wv eval`. `covered` of the `total` items had words that the vectors know."""

    file: str
    section: str
    metric: str
    value: float
    covered: int
    total: int


def _paths(given: Any) -> list[str]:
    wanted = "the path of a test file, or several"
    paths = [given] if isinstance(given, str | os.PathLike) else listed(given, wanted)
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise wrong_kind(given, wanted)
    return [os.fspath(path) for path in paths]


def scores_of(model: Model, paths: Any, reading: Mapping[str, Any], **options: Any) -> list[Score]:
    """`options` are those of an `Evaluation`."""
    from wv_cli.analysis.evaluation.scoring import Evaluation  # which a query need not load

    if unknown := sorted(reading.keys() - ReadingKeywords.__optional_keys__):
        raise TypeError(f"evaluate() has no option {unknown[0]!r}; they are named as the flags")
    given = with_phrases(checked(Settings, reading))
    tables = TableOptions.among(given)
    options |= {n: count(options[n], n) for n in ("k", "top") if options[n] is not None}
    if not options["next_item"]:
        of_sequences = [name for name in ("k", "repeats") if options[name]]
        for name in (*of_sequences, *sorted(given.keys() - {*declared(TableOptions), "threads"})):
            raise OptionError(f"`{name}` means nothing without `next`")
    evaluation = Evaluation(
        **options, tables=tables, given=given, threads=given.get("threads", usable_cores())
    )
    scored = evaluation.score_tables([("the model", model)], _paths(paths))
    return [Score(file, *score) for file, [scores] in scored for score in scores]


def classifier_scores(
    model: Model, examples: Iterable[tuple[str | None, Any]], k: int, threshold: float, lists: Any
) -> list[Score]:
    """`examples` are texts with their true labels. They are in no file, so `file` is empty."""
    # These load Numba, which a query does not need.
    from wv_cli.analysis.evaluation.labels import label_scores
    from wv_cli.corpus.documents import Documents
    from wv_cli.corpus.sources.source import options_for
    from wv_cli.corpus.sources.strings import Strings
    from wv_cli.search.labels import Labeller

    labeller = Labeller(model)
    k = len(labeller.labels) if k == -1 else count(k, "k")
    if not 0 <= threshold <= 1:
        raise OptionError(f"threshold is a probability, from 0 to 1, not {threshold}")
    reading = TextOptions(threads=usable_cores(), **checked(Settings, {"lists": lists}))
    options, needs = options_for(model.tokenizer, reading, ()), labeller.needs
    texts = Documents(Strings(examples, options, needs._replace(label="labels")))
    scores, _ = label_scores(labeller, texts, k, threshold, "the test set")
    return [Score("", *score) for score in scores]
