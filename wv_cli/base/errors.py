"""Errors that users can act on. A message gives the cause, the place and the fix.

Messages name a setting as `min_count`, in backticks; the command line spells it as its flag.
"""

import re
import signal

NAMED_SETTING = re.compile(r"(?<![^\s(])`([a-z_]+)`")  # users' words stand in quotes


class DataError(ValueError):
    """A problem with data or files; the command exits with 1."""


class OptionError(ValueError):
    """Options that are out of range or contradict each other; the command exits with 2."""


class Terminated(KeyboardInterrupt):
    """SIGTERM, raised like Ctrl-C so that the same clean-up runs."""


def exit_status(error: BaseException) -> int:
    if isinstance(error, KeyboardInterrupt):
        return 128 + (signal.SIGTERM if isinstance(error, Terminated) else signal.SIGINT)
    if isinstance(error, BrokenPipeError):  # the reader has all that it wants
        return 0
    return 2 if isinstance(error, OptionError) else 1
