"""Errors that users can act on. A message gives the cause, the place and the fix.

Messages name a setting as `min_count`, in backticks; the command line spells it as its flag.
"""

import signal
from importlib import import_module
from types import ModuleType


class DataError(ValueError):
    """A problem with data or files; the command exits with 1."""


class CorpusGiven(DataError):
    """Text where vectors are wanted. A command that can train by itself has another fix."""

    cause: str
    options: str  # that reading it as a corpus needs

    @classmethod
    def of(cls, cause: str, fix: str, options: str = "") -> "CorpusGiven":
        error = cls(f"{cause}; {fix}{options}")
        error.cause, error.options = cause, options
        return error


class Diverged(DataError):
    """Training gave numbers that grow without bound."""


class NoPairs(DataError):
    """Subsampling left nothing of a corpus to learn from."""


class NotFinite(DataError):
    """A model's numbers gave no probability."""


class OptionError(ValueError):
    """Options that are out of range or contradict each other; the command exits with 2."""


class FileChanged(ValueError):
    """A mapped file was overwritten. A `DataError` may cost one query; this ends them all."""


class Stopped(KeyboardInterrupt):
    """A signal that has waited for its checkpoint."""

    def __init__(self, number: int) -> None:
        self.number = number

    def __str__(self) -> str:
        return "the checkpoint holds the work so far, and `resume` continues it"


def stop_signals() -> list[int]:
    """Return those that end a run, less any that this process was told to ignore, as by nohup."""
    numbers = [getattr(signal, name, None) for name in ("SIGINT", "SIGTERM", "SIGHUP")]
    return [number for number in numbers if number and signal.getsignal(number) != signal.SIG_IGN]


def exit_status(error: BaseException) -> int:
    if isinstance(error, KeyboardInterrupt):
        return 128 + getattr(error, "number", signal.SIGINT)
    if isinstance(error, BrokenPipeError):  # the reader has all that it wants
        return 0
    return 2 if isinstance(error, OptionError) else 1


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module of an optional extra, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise DataError(
            f"this needs the '{extra}' extra ({error}); in wv's source folder run: "
            f"pip install '.[{extra}]'  (from git: 'wv-toolkit[{extra}] @ git+URL'; or the same "
            "with `pipx install -f` or `uv tool install`)"
        ) from error
