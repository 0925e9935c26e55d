"""The program `fasttext`: its list of commands, and those that write a model."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from wv_cli.cli.classic.fasttext_queries import QUERIES, UsageError, numbers_text
from wv_cli.cli.classic.flags import wants_usage
from wv_cli.cli.console import start_reporting
from wv_cli.io.decoding import word_bytes
from wv_cli.io.output import check_output, open_output
from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.runtime.progress import warn_once

if TYPE_CHECKING:
    from wv_cli.vectors.rows import Floats

_WRITERS = {
    "supervised": "train a supervised classifier",
    "skipgram": "train a skipgram model",
    "cbow": "train a cbow model",
    "quantize": "quantize a model to reduce the memory usage",
}
_SWITCHES = ("saveOutput", "qnorm", "qout", "retrain")
_OWN_KINDS = {"output": str, "cutoff": int, "dsub": int}
_AUTOTUNE = {
    "autotune-validation": "autotuneValidationFile",
    "autotune-metric": "autotuneMetric",
    "autotune-predictions": "autotunePredictions",
    "autotune-duration": "autotuneDuration",
    "autotune-modelsize": "autotuneModelSize",
}


def _usage() -> str:
    commands = _WRITERS | {name: query.meaning for name, query in QUERIES.items()}
    listed = "".join(f"  {name:<24}{meaning}\n" for name, meaning in commands.items())
    return f"usage: wv classic fasttext <command> <args>\n\nThe commands are:\n\n{listed}"


def _flags() -> dict[str, tuple[str, type]]:
    """Return, by flag, the setting's name and its type."""
    from wv_cli.dropin.fasttext.arguments import KINDS

    kinds = {name: kind if kind in (int, float) else str for name, kind in KINDS.items()}
    kinds |= _OWN_KINDS | dict.fromkeys(_SWITCHES, bool)
    names = {name: name for name in kinds if name not in ("model", *_AUTOTUNE.values())}
    return {f"-{flag}": (name, kinds[name]) for flag, name in (names | _AUTOTUNE).items()}


def _flags_usage(command: str) -> str:
    from wv_cli.dropin.fasttext.arguments import SUPERVISED_DEFAULTS, Args

    defaults = vars(Args()) | {"loss": "ns", "cutoff": 0, "dsub": 2}
    defaults |= SUPERVISED_DEFAULTS if command in ("supervised", "quantize") else {}
    lines = [f"usage: wv classic fasttext {command} -input FILE -output STEM [FLAG [VALUE]]...", ""]
    for flag, (name, kind) in _flags().items():
        if name not in ("input", "output"):
            lines.append(f"  {flag:<24}[{'false' if kind is bool else defaults[name]}]")
    return "\n".join(lines) + "\n"


def _parsed(command: str, arguments: Sequence[str]) -> dict[str, Any]:
    """Return the settings that were given. Of a repeated flag, the last counts."""
    flags, given, rest = _flags(), dict[str, Any](), iter(arguments)

    def refusal(problem: str) -> UsageError:
        return UsageError(f"{problem}\n\n{_flags_usage(command)}")

    for flag in rest:
        if flag in ("-h", "-help", "--help"):
            raise refusal("Here is the help!")
        if flag not in flags:
            raise refusal(f"Unknown argument: {flag}")
        name, kind = flags[flag]
        if (value := "on" if kind is bool else next(rest, None)) is None:
            raise refusal(f"{flag} is missing an argument")
        try:
            given[name] = kind(value)
        except ValueError:
            raise refusal(f"{flag} needs a number of its kind, not {value!r}") from None
    if not (given.get("input") and given.get("output")):
        raise refusal("Empty input or output path.")
    if given.get("loss") == "one-vs-all":
        given["loss"] = "ova"
    return given


def _settings(given: Mapping[str, Any]) -> dict[str, Any]:
    return {name: given[name] for name in given if name not in (*_SWITCHES, *_OWN_KINDS)}


def _save_rows(
    path: str, shape: tuple[int, int], parts: Iterable[tuple[Sequence[str], "Floats"]]
) -> None:
    with open_output(path) as file:
        file.write(b"%d %d\n" % shape)
        for names, rows in parts:
            lines = zip(map(word_bytes, names), numbers_text(rows), strict=True)
            file.writelines(b"%b %b\n" % line for line in lines)


def _train(command: str, arguments: Sequence[str]) -> None:
    from wv_cli.analysis.fasttext_model import FastTextModel
    from wv_cli.dropin.fasttext.training import trained
    from wv_cli.formats.fasttext_whole import save_whole

    given = _parsed(command, arguments)
    stem = given["output"]
    is_small = given.get("autotuneValidationFile") and given.get("autotuneModelSize")
    suffixes = ["ftz" if is_small else "bin", "vec", *["output"] * ("saveOutput" in given)]
    inputs = [given.get(name) for name in ("input", "pretrainedVectors", "autotuneValidationFile")]
    for suffix in suffixes:
        check_output(f"{stem}.{suffix}", filter(None, inputs))
    if unused := [f"-{name}" for name in ("cutoff", "dsub", *_SWITCHES[1:]) if name in given]:
        warn_once(f"only quantize takes {', '.join(unused)}")
    stored, _ = trained({**_settings(given), "model": command})
    save_whole(stored, f"{stem}.{suffixes[0]}")
    model, size = FastTextModel(stored), stored.arguments.size
    _save_rows(f"{stem}.vec", (len(stored.words), size), model.word_vectors())
    if "saveOutput" in given:
        names = stored.labels if model.is_classifier else stored.words
        _save_rows(f"{stem}.output", (len(names), size), [(names, stored.outputs)])


def _quantize(arguments: Sequence[str]) -> None:
    from wv_cli.dropin.fasttext.arguments import Args
    from wv_cli.dropin.fasttext.training import quantised
    from wv_cli.formats.fasttext_whole import read_whole, save_whole

    given = _parsed("quantize", arguments)
    stem = given["output"]
    check_output(f"{stem}.ftz", [given["input"], f"{stem}.bin"])
    options = {name: name in given for name in ("retrain", "qnorm", "qout")}
    numbers = given.get("cutoff", 0), given.get("dsub", 2)
    args = Args.of(_settings(given))
    stored = quantised(read_whole(f"{stem}.bin"), args, given, *numbers, **options)
    save_whole(stored, f"{stem}.ftz")


def _run(command: str, arguments: list[str]) -> None:
    if command in QUERIES:
        QUERIES[command].run_with(command, arguments)
    elif command in _WRITERS:
        (_quantize if command == "quantize" else partial(_train, command))(arguments)
    else:
        raise UsageError(_usage())


def fasttext(arguments: list[str]) -> int:
    """As the original does, it prints its usage on stderr, and exits with 1 for any mistake."""
    start_reporting(quiet=True)
    try:
        _run("" if wants_usage(arguments) else arguments[0], arguments[1:])
    except UsageError as error:
        print(error, file=sys.stderr)
        return 1
    except (OptionError, RuntimeError, TypeError) as error:
        if type(error) not in (OptionError, RuntimeError, TypeError):
            raise
        raise DataError(str(error)) from error
    return 0
