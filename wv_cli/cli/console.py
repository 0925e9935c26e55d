"""Standard error: messages, and progress bars on a terminal."""

import logging
import os
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from wv_cli.io.output import discard_writes_to
from wv_cli.runtime.progress import Advance, log, use_display
from wv_cli.runtime.wording import printable

flags: dict[str, str] = {}  # for the settings that the running command spells in its own way
_NAMED_SETTING = re.compile(r"(?<![^\s(])`([a-z_]+)`")  # users' words stand in quotes


def _as_flag(setting: re.Match[str]) -> str:
    dashes = "-" if setting[1] == "k" else "--"
    return flags.get(setting[1]) or dashes + setting[1].replace("_", "-")


class _StderrHandler(logging.Handler):
    saw_error = False

    def emit(self, record: logging.LogRecord) -> None:
        self.saw_error |= record.levelno >= logging.ERROR
        label = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        # sys.stderr is looked up each time: a live progress bar replaces it.
        try:
            print(
                label + printable(_NAMED_SETTING.sub(_as_flag, record.getMessage())),
                file=sys.stderr,
                flush=True,
            )
        except OSError:  # a log that nobody can read is no reason to lose the work
            discard_writes_to(2)


messages = _StderrHandler()


@contextmanager
def _progress_bar(title: str, total: float | None, unit: str, done: float) -> Iterator[Advance]:
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn(title, markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[status]}", markup=False),
        progress.TimeRemainingColumn() if total else progress.TimeElapsedColumn(),
        progress.TextColumn("left" if total else ""),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        # While input is piped in, the command before this one may be drawing a bar of its own.
        disable=total is None and stat.S_ISFIFO(os.fstat(0).st_mode),
        redirect_stdout=False,
    )
    task_id = bar.add_task(title, total=total, completed=int(done), status="")
    task = bar.tasks[0]

    def advance(amount: float, loss: float | None = None) -> None:
        speed = (task.completed + amount - done) / max(task.elapsed or 0, 1e-3)
        status = f"{speed:,.0f} {unit}/s" + ("" if loss is None else f"  loss {loss:.4f}")
        bar.update(task_id, advance=amount, status=status)

    with bar:
        yield advance


def start_reporting(*, quiet: bool = False) -> None:
    """Send the library's messages to stderr. `quiet` leaves only warnings and errors."""
    log.handlers = [messages]
    log.propagate = False
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    use_display(_progress_bar if sys.stderr.isatty() and not quiet else None)
