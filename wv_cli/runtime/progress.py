"""How the library reports progress without knowing what shows it.

Messages go through `log`. Long stages go through `stage`, which shows nothing until the
command line installs a display.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from typing import Protocol

from wv_cli.runtime.errors import DataError

log = logging.getLogger("wv_cli")


@cache
def warn_once(message: str) -> None:
    """A program that trains many models hears it for the first."""
    log.warning(message)


@contextmanager
def reported() -> Iterator[None]:
    """Log a `DataError` and go on to the next query. The command will exit with 1."""
    try:
        yield
    except DataError as error:
        log.error("%s", error)


@contextmanager
def _filtered(passes: Callable[[logging.LogRecord], bool]) -> Iterator[None]:
    log.addFilter(passes)
    try:
        yield
    finally:
        log.removeFilter(passes)


@contextmanager
def held_warnings() -> Iterator[list[str]]:
    """Gather the warnings of this process in place of logging them, and drop its lesser notes."""
    held: list[str] = []

    def hold(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING:
            held.append(record.getMessage())
        return False

    with _filtered(hold):
        yield held


class Advance(Protocol):
    def __call__(self, amount: float, loss: float | None = None) -> None: ...


Display = Callable[[str, float | None, str, float], AbstractContextManager[Advance]]
_display: Display | None = None
_own_display: ContextVar[Display | None] = ContextVar("own_display", default=None)
_outer_stage: ContextVar[Advance | None] = ContextVar("outer_stage", default=None)
log.addFilter(lambda record: record.levelno > logging.INFO or _outer_stage.get() is None)


def use_display(display: Display | None) -> None:
    global _display
    _display = display


def _ignore(amount: float, loss: float | None = None) -> None:
    pass


def stage(
    title: str, total: float | None = None, unit: str = "words", done: float = 0
) -> AbstractContextManager[Advance]:
    """Open a stretch of work, counted in `unit`; call the yielded function as it advances."""
    if outer := _outer_stage.get():
        return nullcontext(outer)
    display = _own_display.get() or _display
    return display(title, total, unit, done) if display else nullcontext(_ignore)


@contextmanager
def displaying(display: Display | None) -> Iterator[None]:
    """Show this thread's stages in a display of its own."""
    token = _own_display.set(display)
    try:
        yield
    finally:
        _own_display.reset(token)


@contextmanager
def within_stage(advance: Advance) -> Iterator[None]:
    """In one of many runs, count this thread's stages towards `advance`, and log only warnings."""
    token = _outer_stage.set(advance)
    try:
        yield
    finally:
        _outer_stage.reset(token)


@contextmanager
def without_notes() -> Iterator[None]:
    """Log only warnings and errors, for steps that the user did not name."""

    def is_warning(record: logging.LogRecord) -> bool:
        return record.levelno > logging.INFO

    with _filtered(is_warning):
        yield


@contextmanager
def without_repeats() -> Iterator[None]:
    """What each of many runs would say is said once."""
    said: set[str] = set()

    def is_news(record: logging.LogRecord) -> bool:
        known = (message := record.getMessage()) in said
        said.add(message)
        return not known

    with _filtered(is_news):
        yield
