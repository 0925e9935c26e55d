"""Errors that users can act on. A message gives the cause, the place and the fix."""


class DataError(ValueError):
    """A problem with data or files; the command exits with 1."""


class OptionError(ValueError):
    """Options that are out of range or contradict each other; the command exits with 2."""


class Terminated(KeyboardInterrupt):
    """SIGTERM, raised like Ctrl-C so that the same clean-up runs."""
